// Package examples_test builds the examples as a user does, and runs them briefly.
package examples_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/leakcheck"
)

// tree is the directory that make has filled.
type tree string

type result struct {
	code           int
	stdout, stderr string
}

func (b tree) path(name string) string { return filepath.Join(string(b), name) }

func run(t *testing.T, program string, args ...string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	command := exec.Command(program, args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	command.Env = append(os.Environ(), "MAKEFLAGS=", "RNNSHIM_SUPPRESSIONS=")
	if err := command.Run(); command.ProcessState == nil {
		require.NoError(t, err)
	}
	return result{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// clean runs an example under rnnshim check, which must have nothing to say.
func (b tree) clean(t *testing.T, example string, args ...string) string {
	t.Helper()
	got := run(t, b.path("bin/rnnshim"), append([]string{"check", "--fail-on", "warning", "--", b.path("examples/" + example)}, args...)...)
	require.Zero(t, got.code, got.stderr)
	return got.stdout
}

func TestExamples(t *testing.T) {
	t.Chdir("../..")
	// Opening the source folders makes go test drop its cached result when they change.
	_, err := filepath.Glob("[a-z]*/*/*/*")
	require.NoError(t, err)
	b := tree(t.TempDir())
	for _, command := range [][]string{
		{"make", "BUILD=" + string(b), "CFLAGS=-O2 -g", "all", "examples"},
		{"go", "build", "-o", b.path("examples/train-go"), "./examples/go/train"},
	} {
		got := run(t, command[0], command[1:]...)
		require.Zero(t, got.code, got.stderr)
	}
	t.Run("ownership", b.testOwnership)
	t.Run("train", b.testTrain)
	t.Run("leaky", b.testLeaky)
	t.Run("driver", b.testDriverReportsAtExit)
}

func (b tree) testDriverReportsAtExit(t *testing.T) {
	t.Setenv("RNNSHIM_REPORT", "stderr")
	t.Setenv("RNNSHIM_PROFILE", "stderr")
	got := run(t, b.path("bin/rnnshim"), "run", "model/testdata/lstm.safetensors", "model/testdata/npy/x.npy", "-o", b.path("y.npy"))
	assert.Zero(t, got.code)
	assert.Regexp(t, `(?s)model\.Model\.Run +1 .*clean: no findings`, got.stderr)
}

func (b tree) testOwnership(t *testing.T) {
	const longestCarry = uint64(1<<63 - 1)
	out := b.clean(t, "ownership", fmt.Sprint(longestCarry), "1")
	assert.Regexp(t, `get its dropout .* the caller owns the dropout.*\n +destroy the RNN +live: 0 RNN, 1 dropout\n`, out)
	assert.Contains(t, out, "123456789 + 987654321 = 1111111110\n")
	assert.Contains(t, out, fmt.Sprintf("%d + 1 = %d\n", longestCarry, longestCarry+1))
	assert.True(t, strings.HasSuffix(out, "live objects: 0\n"), out)
}

func (b tree) testTrain(t *testing.T) {
	// Each letter is followed equally often by each letter, so a model that sees only
	// the last one cannot do better than 2 bits.
	const deBruijn = "aabacadbbcbdccdd"
	text := b.path("text")
	require.NoError(t, os.WriteFile(text, []byte(strings.Repeat(deBruijn, 20)), 0o600))
	for _, out := range []string{b.clean(t, "train", text, "120"), b.clean(t, "train-go", "-updates", "120", text)} {
		var losses []float64
		for _, match := range regexp.MustCompile(`loss (\S+)`).FindAllStringSubmatch(out, -1) {
			loss, err := strconv.ParseFloat(match[1], 64)
			require.NoError(t, err)
			losses = append(losses, loss)
		}
		require.NotEmpty(t, losses, out)
		assert.Greater(t, losses[0], 5.0, out)
		assert.Less(t, losses[len(losses)-1], 0.5, out)
		assert.True(t, strings.HasSuffix(out, "live objects: 0\n"), out)
	}
	for _, example := range []string{"examples/train", "examples/train-go"} {
		for path, want := range map[string]string{b.path("absent"): "o such file", os.DevNull: "has 0 characters"} {
			got := run(t, b.path(example), path)
			assert.Equal(t, 1, got.code)
			assert.Contains(t, got.stderr, want)
		}
	}
}

func (b tree) testLeaky(t *testing.T) {
	got := run(t, b.path("bin/rnnshim"), "check", "--json", b.path("leaks.json"), "--", b.path("examples/leaky"))
	assert.Equal(t, 23, got.code, got.stderr)
	var report leakcheck.Report
	require.NoError(t, json.Unmarshal([]byte(read(t, b.path("leaks.json"))), &report))

	source := strings.Split(read(t, "examples/leaky.c"), "\n")
	var blamed []string
	for _, leak := range report.Findings {
		assert.EqualValues(t, 1000, leak.Count)
		frame := append(leak.Stacks.Transferred, leak.Stacks.Created...)[0]
		require.Equal(t, "examples/leaky.c", frame.File)
		blamed = append(blamed, fmt.Sprint(leak.Rule, " ", leak.Kind, " in ", frame.Function, ": ", strings.TrimSpace(source[frame.Line-1])))
	}
	assert.ElementsMatch(t, []string{
		`leak memory in set_up_dropout: CHECK(rnnshimMalloc(handle, &config.states, config.statesBytes, "dropout states"));`,
		`leak memory in clear_gradients: CHECK(rnnshimMalloc(handle, &gradients, bytes, "weight gradients"));`,
		`leak dropout in look_at_dropout: CHECK(rnnshimGetRNNDescriptor(rnn, NULL, &dropout));`,
	}, blamed)
	assert.Contains(t, read(t, "docs/leaks.md"), got.stderr, "the manual shows this report")

	b.clean(t, "leaky", "--mended")
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}
