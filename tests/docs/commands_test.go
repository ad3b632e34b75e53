package docs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/tests/facetest"
)

// reader follows one page from the top, in a directory that has what the manual
// supposes a reader to have. Files and exported variables last from block to block.
type reader struct {
	page page
	dir  string
}

func newReader(t *testing.T, p page) *reader {
	t.Helper()
	r := &reader{page: p, dir: t.TempDir()}
	for name, target := range map[string]string{
		"build":           facetest.Built(t, ""),
		"DIR":             facetest.Built(t, ""), // an install prefix
		"net.safetensors": inRoot("model/testdata/lstm.safetensors"),
		"x.npy":           inRoot("model/testdata/npy/x.npy"),
		"prog.c":          inRoot("tests/docs/testdata/prog.c"),
		"miopen-prog.c":   inRoot("tests/docs/testdata/miopen-prog.c"),
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(r.dir, name)))
	}
	for name, pkg := range map[string]string{"prog": "rnnshim", "cudnn-prog": "rnnshim-cudnn"} {
		if strings.Contains(facetest.Read(t, inRoot(p.path)), "./"+name) {
			require.NoError(t, os.Symlink(facetest.Client(t, pkg, "testdata/"+name+".c"), filepath.Join(r.dir, name)))
		}
	}
	write(t, r.dir, ".exported", `PATH=$PWD/build/bin:$PATH`)
	return r
}

func (r *reader) shell(t *testing.T, script string) *exec.Cmd {
	t.Helper()
	facetest.Need(t, "bash")
	if strings.Contains(script, "pkg-config") {
		facetest.Need(t, "pkg-config")
	}
	command := facetest.Command("bash", "-e", "-o", "pipefail", "-c", ". ./.exported; trap 'export -p > .exported' EXIT\n"+script)
	command.Dir = r.dir
	return command
}

var driverCommand = regexp.MustCompile(`^((?:build/bin/)?rnnshim \w+)(.*)`)

// tryCommands runs a block but for its make and go lines, which are slow and of
// which it checks that the targets and packages exist. In a block that is not
// run, the driver still parses its lines' flags.
func (r *reader) tryCommands(t *testing.T, b block) {
	var script []string
	for line := range strings.Lines(strings.ReplaceAll(b.code, "\\\n", "")) {
		command, _, _ := strings.Cut(strings.TrimPrefix(line, "sudo "), " #")
		switch words := strings.Fields(command); {
		case len(words) == 0:
		case words[0] == "make":
			assertTargetsExist(t, words[1:])
		case words[0] == "go":
			assertPackagesExist(t, words[1:])
		case !b.notRun:
			script = append(script, command)
		case driverCommand.MatchString(command):
			script = append(script, driverCommand.ReplaceAllString(command, "$1 --help$2"))
		}
	}
	// bash -e alone goes on after a failure before &&.
	facetest.Output(t, r.shell(t, strings.Join(script, "\n[ $? = 0 ]\n")))
}

func (r *reader) tryTranscript(t *testing.T, b block) {
	require.False(t, b.notRun, "a transcript must be a real one")
	var got strings.Builder
	for line := range strings.Lines(b.code) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			shell := r.shell(t, command)
			out, err := shell.CombinedOutput()
			require.NotNil(t, shell.ProcessState, err)
			// A report gives paths from the working directory, which for a reader is the root.
			got.WriteString(line + strings.ReplaceAll(string(out), facetest.Root+"/", ""))
		}
	}
	assert.Equal(t, strings.TrimSpace(b.code), strings.TrimSpace(got.String()))
}

func assertTargetsExist(t *testing.T, arguments []string) {
	t.Helper()
	parts, err := filepath.Glob(inRoot("mk/*.mk"))
	require.NoError(t, err)
	var makefiles string
	for _, path := range append(parts, inRoot("Makefile")) {
		makefiles += facetest.Read(t, path)
	}
	for _, target := range arguments {
		if strings.Contains(target, "=") {
			break
		}
		rule := regexp.MustCompile(`(?m)^([\w-]+ )*` + regexp.QuoteMeta(target) + `( [\w-]+)*:`)
		assert.True(t, rule.MatchString(makefiles), "make has no target %q", target)
	}
}

func assertPackagesExist(t *testing.T, arguments []string) {
	t.Helper()
	for _, argument := range arguments {
		if strings.HasPrefix(argument, "./") {
			assert.DirExists(t, inRoot(strings.TrimSuffix(argument, "...")))
		}
	}
}
