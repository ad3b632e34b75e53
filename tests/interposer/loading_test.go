package interposer

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/tests/facetest"
)

const interposerPath = "lib/rnnshim/librnnshim-interposer.so"

func pluginHost(t *testing.T) string {
	t.Helper()
	return facetest.Compile(t, "testdata/host.c", "-ldl")
}

func releasePlugin(t *testing.T, release string) string {
	t.Helper()
	return sharedLibrary(t, "release"+release+".so", "testdata/release.c", append(mockRuntime(t, "cuda", release), "-DRELEASE="+release)...)[0]
}

func assertUnchecked(t *testing.T, got facetest.Checked, note string) {
	t.Helper()
	assert.False(t, got.Complete)
	assert.Empty(t, got.Findings)
	assert.Contains(t, strings.Join(got.Notes, "\n"), note)
	assert.Contains(t, got.Text, "NOT CHECKED")
}

// testLoading takes the flags that link to a cuDNN, starting with its path.
func testLoading(t *testing.T, cudnn []string) {
	const source = "testdata/plugin.c"
	// The name is not one of cuDNN's own, so its calls are not inner ones.
	host, plugin := pluginHost(t), sharedLibrary(t, "libcudnn_plugin.so", source, cudnn...)[0]
	t.Run("local plug-in", func(t *testing.T) {
		want := expectation{findings: one("leak tensor"), exit: exitFindings, marked: true}
		want.verify(t, checkVendor(t, host, plugin, "leak"), source, "plugin")
	})
	t.Run("tail call", func(t *testing.T) {
		assert.Equal(t, one("leak tensor"), checkVendor(t, host, plugin, "leak_by_tail_call").Summary())
	})
	t.Run("deep binding", func(t *testing.T) {
		got := checkVendor(t, "env", "DEEPBIND=1", host, plugin, "leak")
		assert.Zero(t, got.Code)
		assertUnchecked(t, got, "made no call")
	})
	t.Run("library that the user preloads", func(t *testing.T) {
		driver := facetest.Built(t, "bin/rnnshim")
		out, _ := facetest.Command("env", "LD_PRELOAD="+cudnn[0], driver, "check", "--vendor", host, plugin, "leak").CombinedOutput()
		assert.Contains(t, string(out), "1 tensor descriptor was not destroyed")
	})
	t.Run("dlsym", func(t *testing.T) {
		got := checkVendor(t, host, cudnn[0], "cudnnCreateTensorDescriptor")
		assert.Zero(t, got.Code)
		assertUnchecked(t, got, "made no call")
	})
	t.Run("dlsym beside a runtime that is seen", func(t *testing.T) {
		got := checkVendor(t, host, releasePlugin(t, "99"), "reach", cudnn[0], "cudnnCreateTensorDescriptor")
		assert.Zero(t, got.Code)
		assertUnchecked(t, got, "cuDNN was loaded, but no call to it was seen")
	})
}

func TestLoadingStyles(t *testing.T) { testLoading(t, mockCuDNN(t)) }

func TestEachPluginReachesItsOwnRuntime(t *testing.T) {
	got := checkVendor(t, pluginHost(t), releasePlugin(t, "12"), "reach", releasePlugin(t, "13"), "reach")
	expectation{}.verify(t, got, "", "")
}

func TestFunctionThatNoLibraryDefines(t *testing.T) {
	const notInitialized = 1
	want := expectation{findings: one("failed-call handle"), exit: notInitialized, message: "no loaded library defines"}
	want.verify(t, checkVendor(t, pluginHost(t), "-", "miopenCreate"), "", "")
}

func TestSurroundings(t *testing.T) {
	program := facetest.Compile(t, "testdata/cudnn.c", append(mockCuDNN(t), "-pthread")...)
	t.Run("shell alone", func(t *testing.T) {
		got := checkVendor(t, "sh", "-c", `echo one | cat; (ls -A "$RNNSHIM_VENDOR_LEDGER"); exit 7`)
		assert.Equal(t, 7, got.Code)
		assert.True(t, strings.HasPrefix(got.Text, "one\nrnnshim: "), got.Text)
		assertUnchecked(t, got, "made no call")
	})
	t.Run("seeing nothing can fail the run", func(t *testing.T) {
		assert.Equal(t, exitFindings, facetest.Check(t, "--vendor", "--fail-on", "warning", "true").Code)
	})
	t.Run("children of a shell", func(t *testing.T) {
		// The last one loads cuDNN and calls nothing.
		got := checkVendor(t, "sh", "-c", `cd /; "$0" leak & "$0" leak; wait; "$0" || true`, program)
		expectation{findings: one("leak tensor"), exit: exitFindings, count: 40000}.verify(t, got, "", "")
	})
	t.Run("no room for the ledger", func(t *testing.T) {
		for limit, note := range map[string]string{"1": "has no header", "600": "had no room"} {
			got := checkVendor(t, "sh", "-c", `ulimit -f $1; "$0" leak && echo survived`, program, limit)
			assert.False(t, got.Complete)
			assert.Contains(t, got.Text, "survived")
			assert.Contains(t, got.Text, note)
		}
	})
	t.Run("preloaded with no ledger directory", func(t *testing.T) {
		assert.Empty(t, facetest.Run(t, "env", "LD_PRELOAD="+facetest.Built(t, interposerPath), program, "clean"))
	})
	t.Run("installed under a path with a space", func(t *testing.T) {
		tree := filepath.Join(t.TempDir(), "my tools")
		install := func(path string) {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(tree, path)), 0o750))
			facetest.Run(t, "cp", facetest.Built(t, path), filepath.Join(tree, path))
		}
		command := []string{filepath.Join(tree, "bin/rnnshim"), "check", "--vendor", program, "clean"}
		install("bin/rnnshim")
		out, err := facetest.Command(command[0], command[1:]...).CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(out), "--vendor needs the interposer")
		install(interposerPath)
		assert.Contains(t, facetest.Run(t, command[0], command[1:]...), "clean: no findings")
	})
}

func TestProgramWithAddressSanitizer(t *testing.T) {
	program := filepath.Join(t.TempDir(), "client")
	args := slices.Concat([]string{"-g", "-fsanitize=address", "-pthread", "-o", program, "testdata/cudnn.c"}, mockCuDNN(t))
	if out, err := facetest.Command(facetest.CC, args...).CombinedOutput(); err != nil {
		t.Skipf("the compiler has no AddressSanitizer: %s", out)
	}
	cudnnCases["failedCall"].verify(t, checkVendor(t, program, "failedCall"), "testdata/cudnn.c", "failedCall")
}
