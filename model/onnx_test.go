package model_test

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/modeltest"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

const onnxBatch = 2 // of the fixtures' x

// onnxFixtures is what testdata/generate_onnx.py wrote.
func onnxFixtures(t testing.TB) fs.FS {
	archive, err := zip.OpenReader(modeltest.Path("onnx.zip"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, archive.Close()) })
	return archive
}

func onnxFixture(t testing.TB, name string) []byte {
	data, err := fs.ReadFile(onnxFixtures(t), name)
	require.NoError(t, err)
	return data
}

func openONNX(t *testing.T, data []byte) *model.File {
	f, err := model.OpenBytes(data)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, f.Close()) })
	return f
}

func eachONNX(t *testing.T, folder string, test func(t *testing.T, name string, f *model.File)) {
	paths, err := fs.Glob(onnxFixtures(t), folder+"/*.onnx")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, file := range paths {
		name := strings.TrimSuffix(path.Base(file), ".onnx")
		t.Run(name, func(t *testing.T) { test(t, name, openONNX(t, onnxFixture(t, file))) })
	}
}

// assertONNXComputes holds a file's one RNN to the x and y of a fixture.
func assertONNXComputes(t *testing.T, f *model.File, fixture string) {
	var want struct{ X, Y []float32 }
	require.NoError(t, json.Unmarshal(onnxFixture(t, "whole/"+fixture+".json"), &want))
	m, err := model.LoadFrom[float32](f, model.Options{Threads: 1})
	require.NoError(t, err)
	defer m.Close()
	y := make([]float32, len(want.Y))
	require.NoError(t, m.Run(model.Batch[float32]{Size: onnxBatch, X: want.X, Y: y}))
	testkit.Near(t, want.Y, y, single)
}

func TestONNXAgreesWithONNXRuntimeAndPyTorch(t *testing.T) {
	eachONNX(t, "whole", func(t *testing.T, name string, f *model.File) { assertONNXComputes(t, f, name) })
}

func TestONNXNodesStackOnlyWhereYBecomesX(t *testing.T) {
	eachONNX(t, "apart", func(t *testing.T, _ string, f *model.File) {
		require.Len(t, f.RNNs(), 2)
		for _, name := range f.RNNs() {
			description, err := f.Describe(model.Options{Name: name})
			require.NoError(t, err)
			assert.Equal(t, 1, description.Config.Layers)
			assert.NotEmpty(t, description.Skipped, "the other RNN")
		}
	})
}

func TestONNXRefusalsNameTheirCause(t *testing.T) {
	causes := map[string]string{
		"weights_as_input":   "the LSTM node y: its W must be a constant, but comes from the graph's input w",
		"dequantized":        "its W must be a constant, but is computed by DequantizeLinear",
		"quantized":          "the com.microsoft.DynamicQuantizeLSTM node a: it is quantized",
		"wrong_rows":         "its W has shape (1, 9, 2), want (1, 12, 2)",
		"wrong_bias":         "its B has shape (1, 12), want (1, 24)",
		"wrong_state":        "its initial_h has shape (2, 1, 3), want 1 directions and 3 units",
		"unknown_state":      "its initial_h is computed by Erf",
		"unknown_attribute":  "the unknown attribute proj_size",
		"unknown_activation": `the unknown activation "Gelu"`,
		"no_alpha":           "its activation ScaledTanh has no alpha",
		"unknown_direction":  `its direction is "backward"`,
		"integer_clip":       "the attribute clip of the LSTM node y has the wrong type",
		"no_rnn":             "the graph has no LSTM, GRU or RNN node",
	}
	for name, cause := range causes {
		_, err := model.Parse[float32](onnxFixture(t, "refused/"+name+".onnx"), model.Options{})
		require.ErrorIs(t, err, status.BadParameter, name)
		require.ErrorContains(t, err, cause)
	}
}

func describeONNX(t *testing.T, fixture, name string) model.Description {
	description, err := openONNX(t, onnxFixture(t, fixture+".onnx")).Describe(model.Options{Name: name})
	require.NoError(t, err)
	return description
}

func TestONNXDescription(t *testing.T) {
	lstm := describeONNX(t, "whole/script_lstm", "")
	assert.Equal(t, model.Info{Name: "/rnn/LSTM", Config: rnn.Config{
		Cell: rnn.LSTM, Type: descriptor.Float32, InputSize: 2, HiddenSize: 3, Layers: 3, Bidirectional: true,
	}}, lstm.Info)
	assert.Equal(t, []string{"Add", "MatMul"}, lstm.Skipped)
	assert.Empty(t, lstm.Warnings)

	gru := describeONNX(t, "whole/script_gru", "")
	assert.Equal(t, []string{"fc.bias", "fc.weight"}, gru.Unapplied, "h0 and the shapes are not among them")
	assert.False(t, gru.BatchFirst)

	relu := describeONNX(t, "whole/script_relu", "").Config
	assert.Equal(t, rnn.Config{Cell: rnn.ReLU, Type: descriptor.Float32, InputSize: 2, HiddenSize: 3, Layers: 2, Bias: rnn.NoBias}, relu)

	assert.True(t, describeONNX(t, "whole/layout", "").BatchFirst)
	assert.True(t, describeONNX(t, "apart/steps_and_batch_swapped", "y").BatchFirst)
	assert.Equal(t, []string{"the LSTM node y: other nodes compute its initial_h, which is zero unless it is given"},
		describeONNX(t, "apart/state_from_below", "y").Warnings)
	assert.Equal(t, []string{"the LSTM node y: it has sequence_lens of its own, but every step is run unless lengths are given"},
		describeONNX(t, "apart/other_lengths", "y").Warnings)
}

func TestONNXTensorsAreReadByName(t *testing.T) {
	f := openONNX(t, onnxFixture(t, "whole/listed.onnx"))
	assert.Equal(t, model.ONNX, f.Format())
	numbers, err := model.ReadTensor[float64](f, "k")
	require.NoError(t, err)
	require.Len(t, numbers, 24)
	for i, number := range numbers {
		assert.Equal(t, float64(i)/32, number)
	}
	integers, err := model.ReadTensor[int64](f, "ints0")
	require.NoError(t, err)
	assert.Equal(t, []int64{1, -1, 2}, integers)
}

func TestGoroutinesLoadFromOneONNXFile(t *testing.T) {
	for _, name := range []string{"layout", "transposed", "float16_as_varints"} {
		f := openONNX(t, onnxFixture(t, "whole/"+name+".onnx"))
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() { assertONNXComputes(t, f, name) })
		}
		group.Wait()
	}
}

func TestONNXExternalData(t *testing.T) {
	graph, data := onnxFixture(t, "external/net.onnx"), onnxFixture(t, "external/net.data")
	beside := func(graph []byte, place func(data string) error) string {
		file := modeltest.Write(t, "net.onnx", graph)
		require.NoError(t, place(filepath.Join(filepath.Dir(file), "net.data")))
		return file
	}
	f, err := model.Open(beside(graph, func(to string) error { return os.WriteFile(to, data, 0o600) }))
	require.NoError(t, err)
	defer f.Close()
	assertONNXComputes(t, f, "script_lstm")

	nothing := func(string) error { return nil }
	at := func(location string) []byte { return []byte(strings.ReplaceAll(string(graph), "net.data", location)) }
	for file, cause := range map[string]string{
		beside(graph, nothing): "net.data: no such file",
		beside(graph, func(to string) error { return os.WriteFile(to, data[:9], 0o600) }):             "net.data is cut off",
		beside(graph, func(to string) error { return os.Mkdir(to, 0o700) }):                           "not a regular file",
		beside(graph, func(to string) error { return os.Symlink(modeltest.Write(t, "a", data), to) }): "outside the model's folder",
		beside(at("../a.bin"), nothing): "outside the model's folder",
		beside(at("/a/b.bin"), nothing): "outside the model's folder",
	} {
		_, err := model.Load[float32](file, model.Options{})
		require.ErrorContains(t, err, cause)
	}
	_, err = model.Parse[float32](graph, model.Options{})
	require.ErrorContains(t, err, "must be loaded from a path")
}

func TestAnONNXFileThatIsCutOffIsRefused(t *testing.T) {
	data := onnxFixture(t, "whole/GRU_usual.onnx")
	graphName := strings.LastIndex(string(data), "main") // which follows the nodes
	require.Positive(t, graphName)
	for length := range graphName {
		_, err := model.Parse[float32](data[:length], model.Options{})
		require.ErrorIs(t, err, status.BadParameter, "%d bytes", length)
	}
}

func TestARandomONNXStateIsTheCallersToGive(t *testing.T) {
	for _, noise := range [][]byte{onnxNode("RandomNormal", "h"), onnxNode("RandomUniformLike", "h", "w")} {
		f := openONNX(t, onnxModel(onnxFloats("w", 4, 1, 1, 1), noise, onnxNode("RNN", "y", "x", "w", "w", "", "", "h")))
		description, err := f.Describe(model.Options{})
		require.NoError(t, err)
		assert.Equal(t, []string{"the RNN node y: other nodes compute its initial_h, which is zero unless it is given"}, description.Warnings)
	}
}

func TestACellThatWasExportedAsProductsIsFoundByItsNames(t *testing.T) {
	cell := func(suffix string, parts ...string) []byte {
		graph := [][]byte{onnxInts("axes", 0), onnxFloats("fc.weight", 8, 2)}
		for _, part := range parts {
			dims := []int{1}
			if strings.HasPrefix(part, "weight") {
				dims = []int{1, 1}
			}
			graph = append(graph, onnxFloats("cell."+part+suffix, 4, dims...))
		}
		return onnxModel(graph...)
	}
	all := []string{"weight_ih", "weight_hh", "bias_ih", "bias_hh"}
	f := openONNX(t, cell("", all...))
	description := testkit.Must(f.Describe(model.Options{}))
	assert.Equal(t, []string{"fc.weight"}, description.Unapplied)
	require.Len(t, description.Warnings, 1)
	assert.Contains(t, description.Warnings[0], "cell is known only by its tensors' names")

	m := testkit.Must(model.LoadFrom[float64](f, model.Options{}))
	defer m.Close()
	y, each := make([]float64, 1), float64(math.Float32frombits(0x3c3c3c3c))
	require.NoError(t, m.Run(model.Batch[float64]{Size: 1, X: []float64{5}, Y: y}))
	assert.InDelta(t, math.Tanh(5*each+each+each), y[0], 1e-12)

	for _, mayBePartial := range [][]byte{cell("", all[:2]...), cell("", all[1:]...), cell("_l0", all...)} {
		assert.Empty(t, openONNX(t, mayBePartial).RNNs())
	}
}
