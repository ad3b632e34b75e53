// Package examples_test builds the examples as a user does, and runs them briefly.
package examples_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/rnnshim/rnnshim/leakcheck"
	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/tests/facetest"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

type result struct {
	code           int
	stdout, stderr string
}

func run(t *testing.T, program string, args ...string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	command := facetest.Command(program, args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	command.Dir = facetest.Root
	if err := command.Run(); command.ProcessState == nil {
		require.NoError(t, err)
	}
	return result{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// clean runs an example under rnnshim check, which must have nothing to say.
func clean(t *testing.T, example string, args ...string) string {
	t.Helper()
	got := run(t, facetest.Built(t, "bin/rnnshim"), append([]string{"check", "--fail-on", "warning", "--", example}, args...)...)
	require.Zero(t, got.code, got.stderr)
	return got.stdout
}

func TestDriverReportsAtExit(t *testing.T) {
	got := run(t, "env", "RNNSHIM_REPORT=stderr", "RNNSHIM_PROFILE=stderr", facetest.Built(t, "bin/rnnshim"),
		"run", "model/testdata/lstm.safetensors", "model/testdata/npy/x.npy", "-o", filepath.Join(t.TempDir(), "y.npy"))
	assert.Zero(t, got.code)
	assert.Regexp(t, `(?s)model\.Model\.Run +1 .*clean: no findings`, got.stderr)
}

func TestOwnership(t *testing.T) {
	const longestCarry = uint64(1<<63 - 1)
	out := clean(t, facetest.Built(t, "examples/ownership"), fmt.Sprint(longestCarry), "1")
	assert.Regexp(t, `get its dropout .* the caller owns the dropout.*\n +destroy the RNN +live: 0 RNN, 1 dropout\n`, out)
	assert.Contains(t, out, "123456789 + 987654321 = 1111111110\n")
	assert.Contains(t, out, fmt.Sprintf("%d + 1 = %d\n", longestCarry, longestCarry+1))
	assert.True(t, strings.HasSuffix(out, "live objects: 0\n"), out)
}

func lossesIn(t *testing.T, out string) (losses []float64) {
	t.Helper()
	for _, match := range regexp.MustCompile(`loss (\S+)`).FindAllStringSubmatch(out, -1) {
		loss, err := strconv.ParseFloat(match[1], 64)
		require.NoError(t, err)
		losses = append(losses, loss)
	}
	require.NotEmpty(t, losses, out)
	require.True(t, testkit.IsFinite(losses...), out)
	return losses
}

// predictions gives the character that a trained network expects after each of a text.
func predictions(t *testing.T, path, text string) (next string) {
	t.Helper()
	const symbols, hidden = 96, 128
	file := testkit.Must(model.Open(path))
	defer file.Close()
	lstm := testkit.Must(model.LoadFrom[float64](file, model.Options{Name: "lstm"}))
	defer lstm.Close()
	x, y := make([]float64, len(text)*symbols), make([]float64, len(text)*hidden)
	for step, character := range text {
		x[step*symbols+int(character-' ')+1] = 1
	}
	require.NoError(t, lstm.Run(model.Batch[float64]{Size: 1, X: x, Y: y}))
	weight := testkit.Must(model.ReadTensor[float64](file, "fc.weight"))
	for h := range slices.Chunk(y, hidden) {
		scores := testkit.Must(model.ReadTensor[float64](file, "fc.bias"))
		for s := range scores {
			scores[s] += floats.Dot(weight[s*hidden:][:hidden], h)
		}
		next += string(rune(floats.MaxIdx(scores) - 1 + ' '))
	}
	return next
}

func TestTrain(t *testing.T) {
	trainC, trainGo := facetest.Built(t, "examples/train"), filepath.Join(t.TempDir(), "train-go")
	facetest.Run(t, "go", "build", "-C", facetest.Root, "-o", trainGo, "./examples/go/train")
	// Each letter is followed equally often by each letter, so a model that sees only
	// the last one cannot do better than 2 bits.
	const deBruijn = "aabacadbbcbdccdd"
	text := facetest.Write(t, "text", strings.Repeat(deBruijn, 20))
	savedC, savedGo := filepath.Join(t.TempDir(), "c.safetensors"), filepath.Join(t.TempDir(), "go.safetensors")
	for saved, out := range map[string]string{
		savedC:  clean(t, trainC, "-o", savedC, text, "120"),
		savedGo: clean(t, trainGo, "-updates", "120", "-o", savedGo, text),
	} {
		const settling = 4 // steps before the place in the text can be known
		assert.Equal(t, deBruijn[settling+1:], predictions(t, saved, deBruijn[:len(deBruijn)-1])[settling:])
		losses := lossesIn(t, out)
		assert.Greater(t, losses[0], 5.0, out)
		assert.Less(t, losses[len(losses)-1], 0.5, out)
		assert.True(t, strings.HasSuffix(out, "live objects: 0\n"), out)
	}
	for _, example := range []string{trainC, trainGo} {
		for path, want := range map[string]string{filepath.Join(t.TempDir(), "absent"): "o such file", os.DevNull: "has 0 characters"} {
			got := run(t, example, path)
			assert.Equal(t, 1, got.code)
			assert.Contains(t, got.stderr, want)
		}
	}
	for option, want := range map[string]string{"-dx": "want a number", "-d2": "rate is 2", "-o/": "is a directory", "-z": "usage:"} {
		got := run(t, trainC, option, text, "1")
		assert.Equal(t, 1, got.code)
		assert.Contains(t, got.stderr, want)
	}
}

func TestFromPython(t *testing.T) {
	facetest.Need(t, "python3")
	saved := filepath.Join(t.TempDir(), "saved")
	losses := lossesIn(t, clean(t, "python3", "examples/from_python.py", facetest.Built(t, "lib/librnnshim.so"), saved))
	// Without a memory of its input, a network cannot do better than 0.75.
	assert.Greater(t, losses[0], 0.5)
	assert.Less(t, losses[1], 0.05)

	file := testkit.Must(model.Open(saved))
	defer file.Close()
	lstm := testkit.Must(model.LoadFrom[float64](file, model.Options{}))
	defer lstm.Close()
	x, readout := []float64{1, -1, -1, 1, 1}, testkit.Must(model.ReadTensor[float64](file, "fc.weight"))
	y := make([]float64, len(x)*len(readout))
	require.NoError(t, lstm.Run(model.Batch[float64]{Size: 1, X: x, Y: y}))
	for step, want := range x[:3] {
		assert.InDelta(t, want, floats.Dot(readout, y[(step+2)*len(readout):][:len(readout)]), 0.5, "two steps late")
	}
}

func TestLeaky(t *testing.T) {
	path := filepath.Join(t.TempDir(), "leaks.json")
	got := run(t, facetest.Built(t, "bin/rnnshim"), "check", "--json", path, "--", facetest.Built(t, "examples/leaky"))
	assert.Equal(t, 23, got.code, got.stderr)
	var report leakcheck.Report
	require.NoError(t, json.Unmarshal([]byte(facetest.Read(t, path)), &report))

	source := strings.Split(facetest.Read(t, facetest.Root+"/examples/leaky.c"), "\n")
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

	clean(t, facetest.Built(t, "examples/leaky"), "--mended")
}
