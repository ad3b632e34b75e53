package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"codeberg.org/sbinet/npyio/npy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/tests/modeltest"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// enterRunFolder moves to a new folder that has the fixtures under short names.
func enterRunFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for short, name := range map[string]string{
		"zoo": "zoo.safetensors", "lstm": "lstm.safetensors", "lstm.pt": "lstm.pt",
		"x.npy": "npy/x.npy", "odd.npy": "npy/x_big_endian_fortran_float16.npy", "lengths.npy": "npy/lengths.npy",
	} {
		require.NoError(t, os.WriteFile(short, modeltest.Bytes(t, name), 0o600))
	}
}

func mustRun(t *testing.T, line string) string {
	t.Helper()
	got := invoke(t, strings.Fields("run "+line)...)
	require.Zero(t, got.code, got.stderr)
	return got.stdout
}

func saveArray(t *testing.T, path string, a modeltest.Array) {
	var file bytes.Buffer
	require.NoError(t, arrayfile.WriteNpy(&file, a.Shape, a.Values))
	require.NoError(t, os.WriteFile(path, file.Bytes(), 0o600))
}

func contentOf(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// assertArray reads a result with npyio, and gives its type.
func assertArray(t *testing.T, want modeltest.Array, path string) string {
	t.Helper()
	var got npy.Array
	require.NoError(t, npy.Read(strings.NewReader(contentOf(t, path)), &got))
	require.Equal(t, want.Shape, got.Shape(), path)
	if values, double := got.Data().([]float64); double {
		testkit.Near(t, want.Values, values, 1e-13, path)
		return "float64"
	}
	var widened []float64
	for _, value := range got.Data().([]float32) {
		widened = append(widened, float64(value))
	}
	testkit.Near(t, want.Values, widened, 1e-6, path)
	return "float32"
}

func TestRunAgreesWithPyTorch(t *testing.T) {
	enterRunFolder(t)
	for _, name := range modeltest.Zoo {
		line := "zoo odd.npy -o y.npy --rnn " + name
		if modeltest.IsReLU(name) {
			line += " --relu"
		}
		mustRun(t, line)
		assert.Equal(t, name == "float64", assertArray(t, modeltest.Expected(t, name+"/y"), "y.npy") == "float64", name)

		finals := map[string]modeltest.Array{}
		for _, state := range []string{"h", "c"} {
			initial, final := modeltest.Expected(t, name+"/"+state+"0"), modeltest.Expected(t, name+"/"+state+"n")
			if initial.Values == nil {
				continue
			}
			if strings.HasSuffix(name, "_cell") {
				initial.Shape, final.Shape = initial.Shape[1:], final.Shape[1:]
			}
			saveArray(t, state, initial)
			line += strings.ReplaceAll(" --S0 S --Sn S", "S", state)
			finals[state] = final
		}
		mustRun(t, line+" --lengths 2,4,1 --threads 2")
		assertArray(t, modeltest.Expected(t, name+"/ragged_y"), "y.npy")
		for path, want := range finals {
			assertArray(t, want, path)
		}
	}
}

func TestRunGivesPyTorchsShapes(t *testing.T) {
	enterRunFolder(t)
	expected := func(key string) modeltest.Array { return modeltest.Expected(t, "encoder.lstm/"+key) }
	x := modeltest.Expected(t, "x")

	saveArray(t, "x.npy", x.Swapped())
	saveArray(t, "h", expected("h0"))
	saveArray(t, "c", expected("c0"))
	mustRun(t, "lstm x.npy -o y.npy --batch-first --lengths lengths.npy --h0 h --c0 c --hn hn")
	assertArray(t, expected("ragged_y").Swapped(), "y.npy")
	assertArray(t, expected("hn"), "hn")

	saveArray(t, "x.npy", x.Column(1))
	saveArray(t, "h", expected("h0").Column(1))
	saveArray(t, "c", expected("c0").Column(1))
	mustRun(t, "lstm x.npy -o y.npy --batch-first --lengths 4 --h0 h --c0 c --cn cn")
	assertArray(t, expected("ragged_y").Column(1), "y.npy")
	assertArray(t, expected("cn").Column(1), "cn")

	saveArray(t, "x.npy", modeltest.Array{Shape: []int{4}, Values: x.Values[:4]})
	mustRun(t, "zoo x.npy -o y.npy --rnn lstm_cell --hn hn")
	firstStep := modeltest.Array{Shape: []int{6}, Values: modeltest.Expected(t, "lstm_cell/y").Values[:6]}
	assertArray(t, firstStep, "y.npy")
	assertArray(t, firstStep, "hn")

	saveArray(t, "x.npy", modeltest.Array{Shape: []int{1 << 40, 0, 4}})
	assert.Contains(t, mustRun(t, "lstm x.npy -o -"), "'shape': (1099511627776, 0, 6)")
}

func TestARefusedRunGetsOneLineAndChangesNoFile(t *testing.T) {
	enterRunFolder(t)
	for path, shape := range map[string][]int{"wide.npy": {1, 5}, "rank4.npy": {1, 1, 1, 4}, "empty.npy": {0, 1 << 40, 4}} {
		saveArray(t, path, modeltest.Array{Shape: shape, Values: make([]float64, arrayfile.Shape(shape).Elements())})
	}
	require.NoError(t, os.WriteFile("cut", []byte(contentOf(t, "lstm")[:2000]), 0o600))
	require.NoError(t, os.WriteFile("cut.npy", []byte(contentOf(t, "x.npy")[:200]), 0o600))
	require.NoError(t, os.WriteFile("y.npy", []byte("precious"), 0o600))
	require.NoError(t, os.Symlink("y.npy", "link"))
	listing, err := os.ReadDir(".")
	require.NoError(t, err)

	for line, want := range map[string]string{
		"lstm":                           "want 2 files, a model and its input, and got 1",
		"lstm x.npy --output=":           "no output given",
		"lstm wide.npy":                  "wide.npy: the shape is (1, 5), want a last axis of 4",
		"lstm rank4.npy":                 "rank4.npy: the shape is (1, 1, 1, 4), want (steps, batch, 4) or (steps, 4)",
		"lstm empty.npy":                 "empty.npy: the shape is (0, 1099511627776, 4), want at least one step",
		"lstm cut.npy":                   "cut.npy: the file is cut off: it has 200 bytes, and its header calls for 368",
		"lstm lengths.npy":               "if these integers are token IDs",
		"lstm absent.npy":                "rnnshim: absent.npy: no such file or directory",
		"lstm .":                         ".: is a directory",
		"cut x.npy":                      "cut: the file is cut off",
		"x.npy lstm":                     "x.npy: the file is a .npy array, want a model saved as",
		"zoo x.npy":                      "relu and 2 more; choose one with --rnn NAME",
		"zoo x.npy --rnn tanh --cn c":    "zoo: --c0 and --cn are for " + cells.Names((*cells.Spec).HasC) + ", but the cell is tanh",
		"lstm x.npy --relu":              "lstm: ReLU is for an nn.RNN",
		"lstm x.npy --threads -1":        "--threads is -1, want 0 to 1024",
		"lstm x.npy --h0 x.npy":          "x.npy: the shape is (5, 3, 4), want (2, 3, 6)",
		"lstm x.npy --lengths 1,2":       "--lengths: the number of lengths is 2, want the batch size, 3",
		"lstm x.npy --lengths 1,6,2":     "--lengths: sequence 1 has length 6, want 0 to the number of steps, 5",
		"lstm x.npy --lengths 1,two,3":   `--lengths: "two" is not a length`,
		"lstm x.npy --lengths wide.npy":  "wide.npy: the array holds floating-point numbers",
		"lstm x.npy --hn absent/h.npy":   "absent/h.npy: no such file or directory",
		"lstm x.npy --hn .":              ".: is a directory",
		"lstm x.npy --hn link":           "link: it is given for two outputs",
		"lstm x.npy --hn h --cn ./h":     "./h: it is given for two outputs",
		"lstm x.npy --hn lstm":           "lstm: it is an input",
		"lstm x.npy --h0 y.npy --hn h.0": "y.npy: it is an input",
	} {
		assertRefused(t, invoke(t, strings.Fields("run -o y.npy "+line)...), want)
		assert.Equal(t, "precious", contentOf(t, "y.npy"), line)
		now, err := os.ReadDir(".")
		require.NoError(t, err)
		assert.Len(t, now, len(listing), line)
	}
}

func TestRunOutOfMemoryLeavesNothing(t *testing.T) {
	enterRunFolder(t)
	t.Cleanup(func() { assert.NoError(t, device.HostMemory().FailAllocation(0)) })
	for nth := 1; nth <= 3; nth++ {
		require.NoError(t, device.HostMemory().FailAllocation(nth))
		assertRefused(t, invoke(t, "run", "lstm", "x.npy", "-o", "y.npy"), "alloc")
		assert.NoFileExists(t, "y.npy")
	}
}

func TestAFailedWriteReplacesNoOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("y.npy", []byte("precious"), 0o600))
	partly := func(err error) func(io.Writer) error {
		return func(w io.Writer) error {
			_, written := io.WriteString(w, "new")
			return errors.Join(written, err)
		}
	}
	err := writeOutputs([]outputFile{{"y.npy", partly(nil)}, {"h.npy", partly(syscall.ENOSPC)}}, io.Discard)
	require.EqualError(t, err, "h.npy: no space left on device")
	assert.Equal(t, "precious", contentOf(t, "y.npy"))
	left, err := os.ReadDir(".")
	require.NoError(t, err)
	assert.Len(t, left, 1)
}

func TestRunWritesThroughLinksAndPipesAndKeepsPermissions(t *testing.T) {
	enterRunFolder(t)
	want := mustRun(t, "lstm x.npy -o -")

	require.NoError(t, os.Mkdir("out", 0o700))
	require.NoError(t, os.Symlink("../y.npy", "out/link"))
	mustRun(t, "lstm x.npy -o out/link")
	require.NoError(t, os.Chmod("y.npy", 0o640))
	mustRun(t, "lstm x.npy -o out/link")
	info, err := os.Lstat("y.npy")
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o640), info.Mode())
	assert.Equal(t, want, contentOf(t, "y.npy"))

	held, err := os.Create("held")
	require.NoError(t, err)
	defer held.Close()
	mustRun(t, fmt.Sprint("lstm x.npy -o /dev/fd/", held.Fd()))
	written, err := io.ReadAll(held)
	require.NoError(t, err)
	assert.Equal(t, want, string(written))

	testkit.MakePipe(t, "pipe")
	pipe, err := os.OpenFile("pipe", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	require.NoError(t, err)
	defer pipe.Close()
	mustRun(t, "lstm x.npy -o pipe")
	piped, err := io.ReadAll(pipe)
	require.NoError(t, err)
	assert.Equal(t, want, string(piped))
}
