package model_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/leakcheck"
	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/modeltest"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

type shapes = map[string][]int

// header lays out float32 tensors, but for those whose shape is nil.
func header(tensors shapes) (text string, dataBytes int) {
	type entry struct {
		DType   string `json:"dtype"`
		Shape   []int  `json:"shape"`
		Offsets [2]int `json:"data_offsets"`
	}
	entries := map[string]entry{}
	for name, shape := range tensors {
		if shape != nil {
			end := dataBytes + 4*arrayfile.Shape(shape).Elements()
			entries[name], dataBytes = entry{DType: "F32", Shape: shape, Offsets: [2]int{dataBytes, end}}, end
		}
	}
	encoded, _ := json.Marshal(entries) // these types always encode
	return string(encoded), dataBytes
}

func stateDict(tensors shapes) []byte { return modeltest.Safetensors(header(tensors)) }

// gruWith is a sound GRU with some tensors changed.
func gruWith(changes shapes) []byte {
	tensors := shapes{"gru.weight_ih_l0": {6, 5}, "gru.weight_hh_l0": {6, 2}, "gru.bias_ih_l0": {6}, "gru.bias_hh_l0": {6}}
	maps.Copy(tensors, changes)
	return stateDict(tensors)
}

func TestListAndInspect(t *testing.T) {
	names, err := model.List(zoo)
	require.NoError(t, err)
	assert.Equal(t, modeltest.Zoo, names)
	for _, want := range []model.Info{
		{Name: "projected_both_ways", Config: rnn.Config{Cell: rnn.LSTM, InputSize: 4, HiddenSize: 6, ProjectionSize: 3, Layers: 2, Bidirectional: true}},
		{Name: "gru_cell", SavedAsCell: true, Config: rnn.Config{Cell: rnn.GRU, InputSize: 4, HiddenSize: 6, Layers: 1, Bias: rnn.NoBias}},
		{Name: "bfloat16", Config: rnn.Config{Cell: rnn.GRU, Type: descriptor.BFloat16, InputSize: 4, HiddenSize: 6, Layers: 1}},
	} {
		info, err := model.Inspect(zoo, model.Options{Name: want.Name})
		require.NoError(t, err)
		assert.Equal(t, want, info)
	}
}

// Pruning and parametrizations rename tensors. If a parameter cannot be derived, what is left
// may look like a whole, smaller RNN, which must not be run in place of the real one.
func TestParametersThatCannotBeDerivedAreRefused(t *testing.T) {
	for _, rename := range []string{"gru.%s_orig", "gru.%s_v", "gru.parametrizations.%s.original", "gru.parametrizations.%s.original1"} {
		for _, renamed := range [][]string{
			{"weight_hh_l0"},
			{"bias_ih_l0", "bias_hh_l0"},
			{"weight_ih_l1", "weight_hh_l1", "bias_ih_l1", "bias_hh_l1"},
			{"weight_ih_l0_reverse", "weight_hh_l0_reverse", "bias_ih_l0_reverse", "bias_hh_l0_reverse"},
			{"weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0"},
		} {
			changes := shapes{}
			for _, name := range renamed {
				changes["gru."+name], changes[fmt.Sprintf(rename, name)] = nil, []int{6}
			}
			_, err := model.Parse[float32](gruWith(changes), model.Options{})
			require.ErrorContains(t, err, "gru."+renamed[0]+" is saved as "+fmt.Sprintf(rename, renamed[0]))
		}
	}
	m, err := model.Parse[float32](gruWith(shapes{"gru.weight_hh_l0_orig": {6, 2}}), model.Options{})
	require.NoError(t, err, "the parameter itself is there too")
	require.NoError(t, m.Close())
}

func TestASoundRNNLoadsBesideABrokenOne(t *testing.T) {
	leakcheck.Verify(t)
	file := gruWith(shapes{"weight_ih": {2, 3}, "weight_hh": {2, 2}, "other.weight_ih_l3": {1}})
	for _, name := range []string{"gru", model.TopLevel} {
		m, err := model.Parse[float32](file, model.Options{Name: name})
		require.NoError(t, err)
		assert.Equal(t, name, m.Info().Name)
		require.NoError(t, m.Close())
	}
}

func TestBadFilesGetOneLineAndAllocateNothing(t *testing.T) {
	leakcheck.Verify(t)
	terabyte, _ := header(shapes{"weight_ih": {1 << 20, 1 << 18}, "weight_hh": {1 << 20, 1 << 18}})
	const pair = `"dtype":"F32","shape":[1,2],"data_offsets":[0,8]`
	oneTensor := func(entry string) []byte { return modeltest.Safetensors(`{"weight_ih":{`+entry+`}}`, 8) }
	for want, content := range map[string][]byte{
		"the tensor gru.weight_hh_l0 is missing":                   gruWith(shapes{"gru.weight_hh_l0": nil}),
		"the tensor gru.bias_ih_l0 is missing":                     gruWith(shapes{"gru.bias_ih_l0": nil}),
		"the tensor gru.weight_ih_l1 is missing":                   gruWith(shapes{"gru.bias_ih_l99999": {6}}),
		"the number of layers is 1000000000":                       gruWith(shapes{"gru.bias_ih_l999999999": {6}}),
		"the tensor gru.weight_ih_l0_reverse is missing":           gruWith(shapes{"gru.bias_hh_l0_reverse": {6}}),
		"gru.bias_hh_l0 has shape (5,), want (6,)":                 gruWith(shapes{"gru.bias_hh_l0": {5}}),
		"gru.weight_ih_l0 has shape (8, 5), want (6, 5)":           gruWith(shapes{"gru.weight_ih_l0": {8, 5}}),
		"gru.weight_hh_l0 has shape (6, 3), want 1 (RNN)":          gruWith(shapes{"gru.weight_hh_l0": {6, 3}}),
		"has shape (6, 0), want a matrix that is not empty":        gruWith(shapes{"gru.weight_hh_l0": {6, 0}}),
		"gru.weight_hr_l0 has shape (2, 2), want fewer rows":       gruWith(shapes{"gru.weight_hr_l0": {2, 2}}),
		"the tensor gru.weight_ih has no place":                    gruWith(shapes{"gru.weight_ih": {6, 5}}),
		"it holds several RNNs: a\uFFFD[2J, gru":                   gruWith(shapes{"a\x1b[2J.weight_ih": {6, 5}}),
		"none of its 1 tensors belongs to an RNN":                  stateDict(shapes{"linear.weight": {2, 2}}),
		"the file is cut off: it has":                              modeltest.Safetensors(terabyte, 64),
		"its header calls for 1099511627784":                       []byte("\x00\x00\x00\x00\x00\x01\x00\x00{}"),
		"8 bytes, which do not make shape (1048576, 1048576)":      oneTensor(`"dtype":"F32","shape":[1048576,1048576],"data_offsets":[0,8]`),
		"8 bytes, which do not make shape (-1, -2)":                oneTensor(`"dtype":"F32","shape":[-1,-2],"data_offsets":[0,8]`),
		"weight_ih has type int8, want float16, bfloat16":          oneTensor(`"dtype":"I8","shape":[2,4],"data_offsets":[0,8]`),
		"the header's entry for weight_ih is damaged":              oneTensor(`"dtype":"F32","shape":[1,2],"data_offsets":[8,0]`),
		"the header is damaged: invalid character":                 oneTensor(`?`),
		"weight_ih overlaps b":                                     oneTensor(pair + `},"b":{` + pair),
		"it has the name weight_ih twice":                          oneTensor(pair + `},"weight_\u0069h":{` + pair),
		"it has the name shape twice":                              oneTensor(pair + `,"shape":[2,1]`),
		"it lacks a valid dtype":                                   oneTensor(strings.Replace(pair, "dtype", "DType", 1)),
		"it lacks a valid shape":                                   oneTensor(strings.Replace(pair, "[1,2]", "[null,2]", 1)),
		"it lacks valid data_offsets":                              oneTensor(strings.Replace(pair, "[0,8]", "[0,8,9]", 1)),
		"exceeded max depth":                                       oneTensor(`"a":` + strings.Repeat("[", 10001)),
		"it is tied to gone, which the file lacks":                 oneTensor(pair + `},"__metadata__":{"weight_hh":"gone"`),
		"by a parametrization other than":                          gruWith(shapes{"gru.parametrizations.weight_hh_l0.original": {6, 2}}),
		"which weight_norm cannot combine with gru.weight_hh_l0_g": gruWith(shapes{"gru.weight_hh_l0_v": {6, 2}, "gru.weight_hh_l0_g": {5, 1}}),
		"its RNN is quantized":                                     stateDict(shapes{"lstm._all_weight_values.0.param": {1}}),
		"a Python pickle that torch.save did not write":            []byte("\x80\x04]\x94(K\x01K\x02e."),
		"JSON text with no weight_map":                             []byte(`{"state_dict": {}}`),
		"an HDF5 file, as Keras saves":                             []byte("\x89HDF\r\n\x1a\n\x00"),
		"the file is a Keras model":                                modeltest.Zip(map[string][]byte{"config.json": nil, "model.weights.h5": nil}),
		"a program from torch.export":                              modeltest.Zip(map[string][]byte{"net/archive_format": nil}),
		"a TensorFlow Lite model":                                  []byte("\x1c\x00\x00\x00TFL3\x00"),
		"a TensorFlow SavedModel":                                  []byte("\x08\x01\x12\xf3\xcb\xe9\x01\x0a\x00"),
		"the file is a web page":                                   []byte("\n<!DOCTYPE html>"),
		"the file is a .npy array":                                 modeltest.Bytes(t, "npy/x.npy"),
		"Git LFS pointer":                                          []byte("version https://git-lfs.github.com/spec/v1\n"),
		"the file is empty":                                        nil,
	} {
		path, blocks := modeltest.Write(t, "net.safetensors", content), device.HostMemory().Stats().Counters
		var err error
		assert.Less(t, modeltest.HeapAllocated(func() { _, err = model.Load[float32](path, model.Options{}) }), uint64(1<<20), want)
		assert.Equal(t, blocks, device.HostMemory().Stats().Counters, want)
		require.ErrorIs(t, err, status.BadParameter, want)
		require.ErrorContains(t, err, want)
		assert.True(t, strings.HasPrefix(err.Error(), path+": "), err)
		assert.NotContains(t, err.Error(), "\n")
	}
}

func TestOnlyTheRNNIsRead(t *testing.T) {
	const start = `{"weight_ih":{"dtype":"F32","shape":[1,1],"data_offsets":[0,4]},"weight_hh":{"dtype":"F32","shape":[1,1],"data_offsets":[4,8]},`
	path := modeltest.Write(t, "big.safetensors", modeltest.Safetensors(start+`"big":{"dtype":"U8","shape":[50000000],"data_offsets":[8,50000008]}}`, 8))
	require.NoError(t, os.Truncate(path, 50_001_000))
	assert.Less(t, modeltest.HeapAllocated(func() {
		m, err := model.Load[float32](path, model.Options{})
		require.NoError(t, err)
		require.NoError(t, m.Close())
	}), uint64(1<<20))
}

func TestBadOptionsAndPaths(t *testing.T) {
	leakcheck.Verify(t)
	for want, options := range map[string]model.Options{
		"it holds several RNNs: bfloat16, deep,": {},
		`it has no RNN named "encoder"`:          {Name: "encoder"},
		"but the cell is gru":                    {Name: "no_bias", ReLU: true},
		"the number of threads is -1":            {Name: "tanh", Threads: -1},
	} {
		_, err := model.Load[float32](zoo, options)
		require.ErrorContains(t, err, want)
	}
	pipe := filepath.Join(t.TempDir(), "pipe")
	_, err := model.Load[float32](pipe, model.Options{})
	require.ErrorIs(t, err, fs.ErrNotExist)
	testkit.MakePipe(t, pipe)
	_, err = model.Load[float32](pipe, model.Options{})
	require.ErrorContains(t, err, "not a regular file")
}
