package rnn_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// firstOffsets gives, for each layer and direction, where the first of the parts
// that is present begins.
func firstOffsets(c rnn.Config, parts ...rnn.Part) (offsets []int) {
	for pass := range c.Layers * c.Directions() {
		for _, part := range parts {
			at := testkit.Must(c.Locate(rnn.Parameter{Layer: pass / c.Directions(), Direction: pass % c.Directions(), Part: part}))
			if at.Elements() > 0 {
				offsets = append(offsets, at.Offset)
				break
			}
		}
	}
	return offsets
}

// The figures are cuDNN's own, for input size 3, hidden size 5 and two layers.
func TestCuDNNOffsets(t *testing.T) {
	for _, test := range []struct {
		config                        rnn.Config
		bytes                         int
		matrices, biases, projections []int
	}{
		{rnn.Config{Cell: rnn.LSTM}, 1760, []int{0, 160}, []int{360, 400}, nil},
		{rnn.Config{Cell: rnn.LSTM, Bidirectional: true}, 4320, []int{0, 160, 320, 620}, []int{920, 960, 1000, 1040}, nil},
		{rnn.Config{Cell: rnn.LSTM, ProjectionSize: 2}, 1120, []int{0, 110}, []int{200, 240}, []int{100, 190}},
		{rnn.Config{Cell: rnn.LSTM, ProjectionSize: 2, Bidirectional: true}, 2560, []int{0, 110, 220, 350}, []int{480, 520, 560, 600}, nil},
		{rnn.Config{Cell: rnn.LSTM, SkipInput: true, InputSize: 5}, 1520, []int{0, 100}, []int{300, 340}, nil},
		{rnn.Config{Cell: rnn.GRU}, 1320, []int{0, 120}, []int{270, 300}, nil},
		{rnn.Config{Cell: rnn.GRU, Bias: rnn.InputBiasOnly}, 1200, []int{0, 120}, []int{270, 285}, nil},
		{rnn.Config{Cell: rnn.GRU, Bias: rnn.RecurrentBiasOnly}, 1200, []int{0, 120}, []int{270, 285}, nil},
		{rnn.Config{Cell: rnn.GRU, Bias: rnn.NoBias}, 1080, []int{0, 120}, nil, nil},
		{rnn.Config{Cell: rnn.Tanh, Bidirectional: true}, 1080, []int{0, 40, 80, 155}, []int{230, 240, 250, 260}, nil},
	} {
		c := test.config
		c.InputSize, c.HiddenSize, c.Layers = max(c.InputSize, 3), 5, 2
		assert.Equal(t, test.bytes, testkit.Must(c.WeightBytes()), c)
		assert.Equal(t, test.matrices, firstOffsets(c, rnn.InputMatrix, rnn.RecurrentMatrix), c)
		assert.Equal(t, test.biases, firstOffsets(c, rnn.InputBias, rnn.RecurrentBias), c)
		if test.projections != nil {
			assert.Equal(t, test.projections, firstOffsets(c, rnn.ProjectionMatrix), c)
		}
	}
}

func TestMIOpenOffsets(t *testing.T) {
	c := rnn.Config{Cell: rnn.LSTM, InputSize: 2, HiddenSize: 3, Layers: 2, Bidirectional: true, WeightLayout: rnn.MIOpenLayout}
	assert.Equal(t, []int{0, 24, 120, 192}, firstOffsets(c, rnn.InputMatrix))
	assert.Equal(t, []int{48, 84, 264, 300}, firstOffsets(c, rnn.RecurrentMatrix))
	assert.Equal(t, []int{336, 348, 384, 396}, firstOffsets(c, rnn.InputBias))
	assert.Equal(t, []int{360, 372, 408, 420}, firstOffsets(c, rnn.RecurrentBias))
	for cell, places := range map[rnn.Cell][]int{rnn.LSTM: {0, 1, 3, 2}, rnn.GRU: {1, 0, 2}} {
		c.Cell = cell
		for gate, place := range places {
			assert.Equal(t, rnn.Location{Offset: 6 * place, Rows: 3, Cols: 2}, testkit.Must(c.Locate(rnn.Parameter{Gate: gate})))
		}
	}
}

func TestLocateRefusesAnIndexOutOfRange(t *testing.T) {
	for message, p := range map[string]rnn.Parameter{
		"the layer is 2, want 0 to 1":     {Layer: 2},
		"the layer is -1, want 0 to 1":    {Layer: -1},
		"the direction is 1, want 0 to 0": {Direction: 1},
		"the part is 6, want 0 to 5":      {Part: 6},
		"the gate is 4, want 0 to 3":      {Gate: 4},
		"the gate is 1, want 0 to 0":      {Part: rnn.ProjectionMatrix, Gate: 1},
	} {
		testkit.Refused(t, testkit.Error(lstm.Locate(p)), status.BadParameter, message)
	}
}

func TestConvertWeightsRefusesOverlap(t *testing.T) {
	bytes := testkit.Must(lstm.WeightBytes())
	h, both := testkit.Handle(t), testkit.Bytes(2*bytes)
	convertTo := func(offset int) error {
		return lstm.ConvertWeights(h, both.Slice(offset, bytes), rnn.MIOpenLayout, both, rnn.CuDNNLayout)
	}
	testkit.Refused(t, convertTo(bytes-4), status.BadParameter, "overlap")
	assert.NoError(t, convertTo(bytes))
}
