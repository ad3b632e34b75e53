package capi_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestClients(t *testing.T) {
	for _, name := range []string{"ownership", "arguments", "process", "forward", "training", "dropout", "memory", "injection", "reports"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program := client(t, name)
			cases := strings.Fields(output(t, command(program)))
			require.NotEmpty(t, cases)
			for _, testCase := range cases {
				t.Run(testCase, func(t *testing.T) {
					cmd := command(program, testCase)
					var stdout, stderr strings.Builder
					cmd.Stdout, cmd.Stderr = &stdout, &stderr
					require.NoError(t, cmd.Run(), stderr.String())
					assert.Empty(t, stdout.String())
				})
			}
		})
	}
}

// make soak runs the same program for ten million cycles.
func TestCyclesKeepMemoryFlat(t *testing.T) {
	t.Parallel()
	assert.Contains(t, output(t, command(client(t, "soak"), "500000")), "0 live objects")
}

func TestLoadsWithDlopen(t *testing.T) {
	t.Parallel()
	cmd := command(compile(t, cc, "testdata/loader.c", "-ldl"), built(t, "lib/librnnshim.so"))
	cmd.Env = append(cmd.Env, "RNNSHIM_REPORT=stderr")
	assert.Regexp(t, `1 handle was not destroyed(?s:.*)main at .*loader\.c:\d+`, output(t, cmd))
}

func TestPkgConfigServesAMovedTree(t *testing.T) {
	t.Parallel()
	need(t, "pkg-config")
	moved := t.TempDir()
	for _, dir := range []string{"lib", "include"} {
		output(t, exec.Command("cp", "-a", built(t, dir), moved))
	}
	query := command("pkg-config", "--cflags", "--libs", "rnnshim")
	query.Env = append(query.Env, "PKG_CONFIG_PATH="+filepath.Join(moved, "lib/pkgconfig"))
	flags := output(t, query)
	assert.NotContains(t, flags, buildDir)

	source, program := filepath.Join(moved, "main.c"), filepath.Join(moved, "main")
	require.NoError(t, os.WriteFile(source, []byte("#include <rnnshim.h>\nint main(void) { return rnnshimDestroy(0); }\n"), 0o600))
	output(t, command(cc, append([]string{"-o", program, source}, strings.Fields(flags)...)...))
	output(t, command(program))
}

func TestTheManualsProgramRunsClean(t *testing.T) {
	t.Parallel()
	_, rest, _ := strings.Cut(read(t, root+"/docs/c-api.md"), "```c\n")
	source, _, _ := strings.Cut(rest, "```")
	output(t, command(built(t, "bin/rnnshim"), "check", "--fail-on", "warning", "--", compileSource(t, cc, "c99", "main.c", source)))
}
