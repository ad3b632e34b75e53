package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/basics/version"
	"github.com/rnnshim/rnnshim/tests/modeltest"
)

type outcome struct {
	code           int
	stdout, stderr string
}

func invokeRoot(t *testing.T, root *cobra.Command, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	code := runCommandLine(root, args)
	assert.Empty(t, descriptor.Live(), "live after %v", args)
	return outcome{code, stdout.String(), stderr.String()}
}

// invoke runs the driver, and asserts that it ends with nothing live.
func invoke(t *testing.T, args ...string) outcome {
	t.Helper()
	return invokeRoot(t, newRootCommand(), args...)
}

func assertRefused(t *testing.T, got outcome, want string) {
	t.Helper()
	assert.Equal(t, 1, got.code, want)
	assert.Regexp(t, "^rnnshim: .*\n$", got.stderr)
	assert.Contains(t, got.stderr, want)
}

func TestVersion(t *testing.T) {
	assert.Equal(t, outcome{stdout: "rnnshim " + version.Version + "\n"}, invoke(t, "--version"))
}

func TestHelpListsEachCommandOnce(t *testing.T) {
	help := invoke(t).stdout
	assert.Regexp(t, `\[command\]\n\nModels and programs:\n  run .*\n  check `, help)
	for _, name := range []string{"run", "check", "rnn", "dropout", "ownership", "info"} {
		assert.Equal(t, 1, strings.Count(help, "\n  "+name+" "), name)
	}
}

func TestUnknownWords(t *testing.T) {
	assertRefused(t, invoke(t, "zebra"), `unknown command "zebra"`)
	assertRefused(t, invoke(t, "run", "--zebra"), "unknown flag: --zebra; see rnnshim run --help")
}

func TestAnErrorChoosesTheExitCode(t *testing.T) {
	for want, err := range map[outcome]error{
		{code: 23}:                           checkExit{code: 23},
		{code: 127, stderr: "rnnshim: no\n"}: checkExit{127, errors.New("no")},
	} {
		root := newRootCommand()
		root.AddCommand(&cobra.Command{Use: "fail", RunE: func(*cobra.Command, []string) error { return err }})
		assert.Equal(t, want, invokeRoot(t, root, "fail"))
	}
}

func TestInfo(t *testing.T) {
	t.Setenv("RNNSHIM_THREADS", "3")
	assert.Regexp(t, "^version  "+version.Version+` .*\ndevice   cpu\nkernels  \w+\nthreads  3\ngpu      \S`, invoke(t, "info").stdout)
	assertRefused(t, invoke(t, "info", "--device", "cuda:999"), "CUDA")
	assertRefused(t, invoke(t, "rnn", "--device", "tpu"), "want cpu, cuda or cuda:N")
	t.Setenv("RNNSHIM_THREADS", "many")
	assertRefused(t, invoke(t, "info"), "RNNSHIM_THREADS")
}

func TestInfoListsTheRNNsOfAFile(t *testing.T) {
	got := invoke(t, "info", modeltest.Path("zoo.safetensors"))
	rnns, rest, _ := strings.Cut(got.stdout, "\n\n")
	assert.Equal(t, len(modeltest.Zoo), strings.Count(rnns, "\n"))
	assert.Regexp(t, `^NOT APPLIED +TYPE +SHAPE\nembedding.weight +F8_E4M3 +\(3, 4\)\nnorm.num_batches_tracked +int64 +\(\)\nunused .*\n$`, rest)
	assert.Regexp(t, `\nprojected +lstm +4 +6 +2 +2 +1 +double +float32\n`, got.stdout)
	assertRefused(t, invoke(t, "info", modeltest.Path("expected.safetensors")), "belongs to an RNN")
}
