package rnn_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/device/cpu"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// parts copies each parameter, with all its gates, to a buffer of just its size.
func (n *network) parts() []rnn.PassWeights {
	c, size := &n.config, n.config.Type.Size()
	passes := make([]rnn.PassWeights, c.Layers*c.Directions())
	for pass := range passes {
		for part := range passes[pass] {
			first, elements := n.weights.Bytes(), 0
			for gate := range c.Cell.Gates() {
				at, err := c.Locate(rnn.Parameter{Layer: pass / c.Directions(), Direction: pass % c.Directions(), Part: rnn.Part(part), Gate: gate})
				if err == nil && at.Rows > 0 { // a projection has only gate 0
					first, elements = min(first, at.Offset), elements+at.Elements()
				}
			}
			if elements > 0 {
				passes[pass][part] = device.BufferOf(contents(n.weights.Slice(first*size, elements*size)))
			}
		}
	}
	return passes
}

// results gives the bytes of all that inference, a training forward and backward data write.
func (n *network) results(t *testing.T, weights device.Buffer, parts []rnn.PassWeights) []byte {
	f := n.forwardArgs(descriptor.SequenceConfig{Steps: 3, Batch: 2, Lengths: []int{2, 3}})
	f.Weights, f.WeightParts = weights, parts
	require.NoError(t, n.Forward(n.handle, f))
	inferred := contents(f.Y, f.HY, f.CY)

	f.Mode, f.Reserve = rnn.Training, testkit.Bytes(testkit.Must(n.TempSizes(rnn.Training, f.XDesc)).Reserve)
	require.NoError(t, n.Forward(n.handle, f))
	require.NoError(t, n.BackwardData(n.handle, rnn.BackwardDataArgs{
		XDesc: f.XDesc, DX: f.X, YDesc: f.YDesc, DY: f.Y, DHX: f.HX, DCX: f.CX, Weights: weights, WeightParts: parts, Reserve: f.Reserve,
	}))
	return append(inferred, contents(f.Y, f.HY, f.CY, f.X, f.HX, f.CX)...)
}

func TestWeightsInPartsGiveTheBitsOfOneBuffer(t *testing.T) {
	handle := testkit.UntilEnd(t, testkit.Must(cpu.NewHandle()))
	for i, config := range []rnn.Config{
		{Cell: rnn.LSTM, InputSize: 3, HiddenSize: 8, Layers: 3, Bidirectional: true, ProjectionSize: 4, Peepholes: true},
		{Cell: rnn.GRU, InputSize: 4, HiddenSize: 4, Layers: 2, Bidirectional: true, SkipInput: true, WeightLayout: rnn.MIOpenLayout},
		{Cell: rnn.Tanh, InputSize: 2, HiddenSize: 72, Layers: 1, Bias: rnn.RecurrentBiasOnly},
	} {
		for _, config.Type = range []descriptor.DataType{descriptor.Float32, descriptor.Float64, descriptor.Float16, descriptor.BFloat16} {
			t.Run(fmt.Sprint(i, config.Type), func(t *testing.T) {
				n := newNetwork(t, handle, config)
				// The parts go first, or a wide copy of the weights might be left in the workspace.
				got := n.results(t, device.Buffer{}, n.parts())
				assert.Equal(t, n.results(t, n.weights, nil), got)
			})
		}
	}
}

func TestFaultyPartsAreRefused(t *testing.T) {
	handle := testkit.UntilEnd(t, testkit.Must(cpu.NewHandle()))
	n := newNetwork(t, handle, rnn.Config{Cell: rnn.GRU, InputSize: 2, HiddenSize: 4, Layers: 2})
	for _, c := range []struct {
		spoil   func(*rnn.ForwardArgs)
		code    error
		message string
	}{
		{func(f *rnn.ForwardArgs) { f.Weights = n.weights }, status.BadParameter, "want one form"},
		{func(f *rnn.ForwardArgs) { f.IsPrepared = true }, status.BadParameter, "want one form"},
		{func(f *rnn.ForwardArgs) { f.WeightParts = f.WeightParts[:1] }, status.BadParameter, "for 1 passes, want 2"},
		{func(f *rnn.ForwardArgs) { f.WeightParts[1][rnn.InputBias] = device.Buffer{} }, status.BadParameter, "input bias is NULL"},
		{func(f *rnn.ForwardArgs) { f.WeightParts[1][rnn.InputMatrix] = testkit.Bytes(8) }, status.BufferTooSmall, "input matrix"},
	} {
		f := n.forwardArgs(descriptor.SequenceConfig{Steps: 1, Batch: 1})
		f.Weights, f.WeightParts = device.Buffer{}, n.parts()
		c.spoil(&f)
		err := n.Forward(handle, f)
		require.ErrorIs(t, err, c.code)
		require.ErrorContains(t, err, c.message)
		assert.Equal(t, make([]byte, f.Y.Bytes()), contents(f.Y))
	}
}
