package model_test

import (
	"encoding/binary"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/modeltest"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

type storedTensor struct {
	DType   string
	Shape   []int
	Offsets []int `json:"data_offsets"`
	data    []byte
}

// stored reads a file without the loader. The tensors must fill it, each aligned.
func stored(t *testing.T, path string) (tensors map[string]storedTensor) {
	t.Helper()
	content := testkit.Must(os.ReadFile(path))
	start := 8 + int(binary.LittleEndian.Uint64(content))
	require.NoError(t, json.Unmarshal(content[8:start], &tensors))
	delete(tensors, "__metadata__")
	end := start
	for name, tensor := range tensors {
		data, elements := content[start+tensor.Offsets[0]:start+tensor.Offsets[1]], checked.Mul(tensor.Shape...)
		require.True(t, elements == 0 || (start+tensor.Offsets[0])%(len(data)/elements) == 0, "%s is not aligned", name)
		tensors[name], end = storedTensor{DType: tensor.DType, Shape: tensor.Shape, data: data}, end+len(data)
	}
	require.Len(t, content, end)
	return tensors
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "saved") }

func reloaded(t *testing.T, path, name string) *model.Model[float32] {
	t.Helper()
	m, err := model.Load[float32](path, model.Options{Name: name})
	require.NoError(t, err)
	return closedAtEnd(t, m)
}

var smallGRU = rnn.Config{Cell: rnn.GRU, InputSize: modeltest.Input, HiddenSize: modeltest.Input, Layers: 2}

// That is more than a strict load_state_dict asks.
func TestAnRNNSavedWithTheRestOfItsFileGivesPyTorchsTensors(t *testing.T) {
	source := modeltest.Path("zoo.safetensors")
	file := testkit.Must(model.Open(source))
	defer file.Close()
	for _, name := range modeltest.Zoo {
		if strings.Contains(name, "float") { // which would be widened or narrowed
			continue
		}
		path, options := newPath(t), model.Options{Name: name, ReLU: modeltest.IsReLU(name)}
		rest := testkit.Must(file.Export(testkit.Must(file.Describe(options)).Unapplied...))
		require.NoError(t, load[float32](t, name).Save(path, rest...))
		assert.Equal(t, stored(t, source), stored(t, path), name)
		assertNear(t, expected[float32](t, name+"/y"), outputOf(t, reloaded(t, path, name)), 1e-5)
	}
}

func TestAnONNXModelIsSavedAsItIsOrNotAtAll(t *testing.T) {
	outcomes := map[status.Code][]string{}
	eachONNX(t, "whole", func(t *testing.T, name string, f *model.File) {
		loaded, path := closedAtEnd(t, testkit.Must(model.LoadFrom[float32](f, model.Options{}))), newPath(t)
		err := closedAtEnd(t, testkit.Must(loaded.WithWeights(testkit.Must(loaded.Weights())))).Save(path)
		if outcomes[status.Of(err)] = append(outcomes[status.Of(err)], name); err == nil {
			assertONNXComputes(t, openONNX(t, testkit.Must(os.ReadFile(path))), name)
		}
	})
	assert.Len(t, outcomes, 2)
	assert.Subset(t, outcomes[status.Success], []string{"script_lstm", "script_relu"})
	assert.Contains(t, outcomes[status.NotSupported], "state_for_each_sequence")
}

func TestAReLUStaysOneWhenItIsOnlyCarriedOver(t *testing.T) {
	first, second := newPath(t), newPath(t)
	require.NoError(t, load[float32](t, "relu").Save(first))
	file := testkit.Must(model.Open(first))
	defer file.Close()
	var names []string
	for _, tensor := range file.Tensors() {
		names = append(names, tensor.Name)
	}
	require.NoError(t, load[float32](t, "tanh").Save(second, testkit.Must(file.Export(names...))...))
	assert.Equal(t, rnn.ReLU, reloaded(t, second, "relu").Config().Cell)
	_, err := model.Load[float32](second, model.Options{Name: "tanh", ReLU: true})
	require.ErrorContains(t, err, "the cell is tanh")
}

func TestSeveralRNNsAndTheCallersTensorsShareAFile(t *testing.T) {
	path := newPath(t)
	require.NoError(t, model.Save(path, slices.Concat(
		testkit.Must(load[float64](t, "float64").StateDict("net.encoder")),
		testkit.Must(load[float32](t, "lstm_cell").StateDict(model.TopLevel)),
		[]model.Tensor{
			model.NewTensor("odd", []int{1, 3}, []float32{1, 2, 3}),
			model.NewTensor("steps", nil, []int64{1<<62 + 1}),
			model.NewTensor[float64]("none <\"é\">", []int{0, 2}, nil),
		},
	)...))
	assert.Equal(t, []string{".", "net.encoder"}, testkit.Must(model.List(path)))
	tensors, zoo := stored(t, path), stored(t, modeltest.Path("zoo.safetensors"))
	assert.Equal(t, zoo["float64.weight_hh_l0"], tensors["net.encoder.weight_hh_l0"])
	assert.Equal(t, zoo["lstm_cell.bias_ih"], tensors["bias_ih"])
	assert.Equal(t, storedTensor{DType: "F64", Shape: []int{0, 2}, data: []byte{}}, tensors["none <\"é\">"])
	assert.Equal(t, storedTensor{DType: "F32", Shape: []int{1, 3}, data: []byte("\x00\x00\x80?\x00\x00\x00@\x00\x00@@")}, tensors["odd"])
	assert.Equal(t, storedTensor{DType: "I64", Shape: []int{}, data: []byte{1, 0, 0, 0, 0, 0, 0, 0x40}}, tensors["steps"])
	_, err := safetensors.Deserialize(testkit.Must(os.ReadFile(path)))
	require.NoError(t, err, "another reader")
}

func changed(config rnn.Config, change func(*rnn.Config)) rnn.Config {
	change(&config)
	return config
}

func TestWhatPyTorchHasInAnotherFormComputesTheSameOnceSaved(t *testing.T) {
	for name, change := range map[string]func(*rnn.Config){
		"MIOpen's GRU":      func(c *rnn.Config) { c.WeightLayout, c.Bidirectional = rnn.MIOpenLayout, true },
		"MIOpen's LSTM":     func(c *rnn.Config) { c.WeightLayout, c.Cell = rnn.MIOpenLayout, rnn.LSTM },
		"an input bias":     func(c *rnn.Config) { c.Bias = rnn.InputBiasOnly },
		"a recurrent bias":  func(c *rnn.Config) { c.Bias = rnn.RecurrentBiasOnly },
		"a full projection": func(c *rnn.Config) { c.Cell, c.ProjectionSize = rnn.LSTM, c.HiddenSize },
		"unused bounds":     func(c *rnn.Config) { c.Cell, c.Clip.Max = rnn.LSTM, 0.01 },
		"held masks":        func(c *rnn.Config) { c.HoldMasks = true },
		"ReLU":              func(c *rnn.Config) { c.Cell = rnn.ReLU },
	} {
		t.Run(name, func(t *testing.T) {
			m, path := seededModel(t, changed(smallGRU, change), ""), newPath(t)
			require.NoError(t, m.Save(path))
			assertNear(t, outputOf(t, m), outputOf(t, reloaded(t, path, "")), 1e-6)
		})
	}
}

func TestWhatPyTorchLacksIsNotSaved(t *testing.T) {
	softsign := rnn.Activations{Candidate: rnn.Activation{Function: rnn.Softsign}}
	for fields, change := range map[string]func(*rnn.Config){
		"SkipInput":               func(c *rnn.Config) { c.SkipInput = true },
		"Clip":                    func(c *rnn.Config) { c.Cell, c.Clip = rnn.LSTM, rnn.Clip{Enabled: true, Max: 1} },
		"Reverse":                 func(c *rnn.Config) { c.Reverse = true },
		"ResetBefore":             func(c *rnn.Config) { c.ResetBefore = true },
		"Peepholes, CoupledGates": func(c *rnn.Config) { c.Cell, c.Peepholes, c.CoupledGates = rnn.LSTM, true, true },
		"GateClip":                func(c *rnn.Config) { c.GateClip = 3 },
		"Activations":             func(c *rnn.Config) { c.Activations = softsign },
		"ReverseActivations":      func(c *rnn.Config) { c.Bidirectional, c.ReverseActivations = true, softsign },
	} {
		path := newPath(t)
		testkit.Refused(t, seededModel(t, changed(smallGRU, change), "").Save(path), status.NotSupported, "cannot express "+fields+", so")
		assert.NoFileExists(t, path)
	}
}

func TestARefusedSaveLeavesTheOldFileAndNoOther(t *testing.T) {
	m, path := seededModel(t, smallGRU, "gru"), modeltest.Write(t, "saved", []byte("old"))
	own := testkit.Must(m.StateDict(""))
	deeper := testkit.Must(seededModel(t, changed(smallGRU, func(c *rnn.Config) { c.Layers = 3 }), "gru").StateDict(""))
	scalar := func(name string) model.Tensor { return model.NewTensor(name, nil, []float32{1}) }
	var thirdLayer []model.Tensor
	for name, shape := range map[string][]int{"weight_ih": {12, 4}, "weight_hh": {12, 4}, "bias_ih": {12}, "bias_hh": {12}} {
		thirdLayer = append(thirdLayer, model.NewTensor("gru."+name+"_l2", shape, make([]float32, 12*(3*len(shape)-2))))
	}
	// This file is cut off once it is open, so that saving fails halfway.
	source := modeltest.Write(t, "source", modeltest.Bytes(t, "lstm.safetensors"))
	file := testkit.Must(model.Open(source))
	defer file.Close()
	require.NoError(t, os.Truncate(source, 0))

	for want, tensors := range map[string][]model.Tensor{
		"two tensors are named gru.bias_ih_l0":             append(own[:8:8], scalar("gru.bias_ih_l0")),
		`a tensor's name is ""`:                            {scalar("")},
		`a tensor's name is "__metadata__"`:                {scalar("__metadata__")},
		`a tensor's name is "\xff"`:                        {scalar("\xff")},
		"x has 1 elements, which do not make shape (2,)":   {model.NewTensor("x", []int{2}, []int64{1})},
		"which do not make shape (-1, -1)":                 {model.NewTensor("x", []int{-1, -1}, []int64{1})},
		"tensor 1 is the zero Tensor":                      {scalar("x"), {}},
		"the RNN gru would not load":                       append(own[:8:8], scalar("gru.weight_ih_l0_reverse")),
		"would be loaded as a part of the RNN gru":         slices.Concat(own, thirdLayer),
		"the RNN gru would load with other settings: Laye": deeper[:8],
		"reading bias_ih_l0":                               append(own[:8:8], testkit.Must(file.Export("bias_ih_l0"))...),
	} {
		err := model.Save(path, tensors...)
		testkit.Refused(t, err, status.BadParameter, want)
		assert.NotContains(t, err.Error(), ".rnnshim-")
		assert.Equal(t, "old", string(testkit.Must(os.ReadFile(path))))
		assert.Len(t, testkit.Must(os.ReadDir(filepath.Dir(path))), 1, want)
	}
}

func TestSaveFollowsLinksAndKeepsPermissions(t *testing.T) {
	m, target, link := seededModel(t, smallGRU, ""), modeltest.Write(t, "target", nil), newPath(t)
	require.NoError(t, os.Symlink(target, link))
	before := testkit.Must(os.Stat(target)).Mode()
	require.NoError(t, m.Save(link))
	assert.Len(t, stored(t, target), 8)
	assert.Equal(t, before, testkit.Must(os.Stat(target)).Mode())

	require.NoError(t, os.Chmod(target, 0o400))
	require.ErrorIs(t, m.Save(link), fs.ErrPermission)
	require.ErrorIs(t, m.Save(filepath.Join(newPath(t), "in no folder")), fs.ErrNotExist)
	require.ErrorContains(t, m.Save(t.TempDir()), "is a directory")
	require.ErrorContains(t, m.Save(""), "the path is empty")
	pipe := newPath(t)
	testkit.MakePipe(t, pipe)
	require.ErrorContains(t, m.Save(pipe), "not a regular file")
}

func TestTheMathIsNoPartOfASavedModel(t *testing.T) {
	config := rnn.Config{Cell: rnn.GRU, InputSize: 3, HiddenSize: 4, Layers: 1, Math: device.TF32Math}
	weights, path := seededWeights[float32](t, config, 1), filepath.Join(t.TempDir(), "gru.safetensors")
	require.NoError(t, closedAtEnd(t, testkit.Must(model.New(config, weights, model.Options{}))).Save(path))
	loaded := closedAtEnd(t, testkit.Must(model.Load[float32](path, model.Options{})))
	assert.Equal(t, weights, testkit.Must(loaded.Weights()))
	assert.Equal(t, device.DefaultMath, loaded.Config().Math)
}
