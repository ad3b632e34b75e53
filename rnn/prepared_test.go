package rnn_test

import (
	"crypto/sha256"
	"encoding/hex"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

var preparedFor = rnn.Config{Cell: rnn.LSTM, InputSize: 6, HiddenSize: 6, Layers: 2}

// roomy gives a copy of weights in a buffer that is large enough for any settings here.
func roomy(weights device.Buffer) device.Buffer {
	room := testkit.Bytes(1 << 17)
	copy(device.View[byte](room), device.View[byte](weights))
	return room
}

func TestPreparedWeightsAreRefusedAsPlainOnes(t *testing.T) {
	for _, dataType := range []descriptor.DataType{descriptor.Float32, descriptor.Float64, descriptor.Float16, descriptor.BFloat16} {
		config := preparedFor
		config.Type = dataType
		n := newNetwork(t, testkit.Handle(t), config)
		args := n.forwardArgs(descriptor.SequenceConfig{Steps: 2, Batch: 1})
		args.Weights, args.Reserve = n.prepared, testkit.Bytes(testkit.Must(n.TempSizes(rnn.Training, args.XDesc)).Reserve)
		other := roomy(device.Buffer{})
		before := contents(args.X, args.Y, args.HY, args.CY, args.Reserve, other)
		for _, err := range []error{
			n.Forward(n.handle, args),
			n.BackwardData(n.handle, rnn.BackwardDataArgs{XDesc: args.XDesc, DX: args.X, YDesc: args.YDesc, DY: args.Y, Weights: n.prepared, Reserve: args.Reserve}),
			config.PrepareWeights(n.handle, other, n.prepared),
			config.ConvertWeights(n.handle, other, rnn.MIOpenLayout, n.prepared, rnn.CuDNNLayout),
			testkit.Error(n.NewStepper(n.handle, rnn.StepperConfig{Batch: 1, Weights: n.prepared})),
		} {
			testkit.Refused(t, err, status.BadParameter, "holds prepared weights")
		}
		assert.Equal(t, before, contents(args.X, args.Y, args.HY, args.CY, args.Reserve, other))
	}
}

func TestPlainWeightsAreRefusedAsPreparedOnes(t *testing.T) {
	n := newNetwork(t, testkit.Handle(t), preparedFor)
	args := n.forwardArgs(descriptor.SequenceConfig{Steps: 2, Batch: 1})
	args.Weights, args.IsPrepared = roomy(n.weights), true
	testkit.Refused(t, n.Forward(n.handle, args), status.BadParameter, "lack the header")
}

func TestWeightsPreparedForOtherSettingsAreRefused(t *testing.T) {
	testkit.Balanced(t)
	handle := testkit.Handle(t)
	weights := roomy(newNetwork(t, handle, preparedFor).prepared)
	forward := func(config rnn.Config) (*network, error) {
		n := newNetwork(t, handle, config)
		args := n.forwardArgs(descriptor.SequenceConfig{Steps: 2, Batch: 1})
		args.Weights, args.IsPrepared = weights, true
		return n, n.Forward(handle, args)
	}
	for message, change := range map[string]func(*rnn.Config){
		"cell lstm, want the RNN's cell gru":                 func(c *rnn.Config) { c.Cell = rnn.GRU },
		"type float32, want the RNN's type float64":          func(c *rnn.Config) { c.Type = descriptor.Float64 },
		"bias mode double, want the RNN's bias mode none":    func(c *rnn.Config) { c.Bias = rnn.NoBias },
		"weight layout cudnn, want the RNN's weight layout ": func(c *rnn.Config) { c.WeightLayout = rnn.MIOpenLayout },
		"bidirectional false, want":                          func(c *rnn.Config) { c.Bidirectional = true },
		"skip-input false, want":                             func(c *rnn.Config) { c.SkipInput = true },
		"input size 6, want the RNN's input size 5":          func(c *rnn.Config) { c.InputSize = 5 },
		"hidden size 6, want the RNN's hidden size 5":        func(c *rnn.Config) { c.HiddenSize = 5 },
		"projection size 6, want":                            func(c *rnn.Config) { c.ProjectionSize = 2 },
		"layers 2, want the RNN's layers 1":                  func(c *rnn.Config) { c.Layers = 1 },
	} {
		config := preparedFor
		change(&config)
		n, err := forward(config)
		testkit.Refused(t, err, status.BadParameter, "the weights were prepared for "+message)
		if !config.Bidirectional {
			testkit.Refused(t, testkit.Error(n.NewStepper(handle, rnn.StepperConfig{Batch: 1, Weights: weights, IsPrepared: true})), status.BadParameter, message)
		}
	}

	same := preparedFor
	same.Clip, same.ProjectionSize = rnn.Clip{Enabled: true, Max: 1}, same.HiddenSize
	require.NoError(t, testkit.Error(forward(same)))

	for _, formerPanelForm := range []uint16{2, 4} {
		device.View[uint16](weights)[4] = formerPanelForm
		testkit.Refused(t, testkit.Error(forward(same)), status.BadParameter, "another device or by another version")
	}
}

// The digest does not say that a packing is right, only that it is the one which has had that number.
func TestANewPackingTakesANewFormNumber(t *testing.T) {
	handle, digest := testkit.Handle(t), sha256.New()
	var form uint16
	for _, cell := range []rnn.Cell{rnn.Tanh, rnn.GRU, rnn.LSTM} {
		for _, hidden := range []int{19, 64, 100} {
			config := rnn.Config{Cell: cell, InputSize: 59, HiddenSize: hidden, Layers: 2}
			bytes, err := config.WeightBytes()
			require.NoError(t, err)
			weights := make([]float32, bytes/4)
			for i := range weights {
				weights[i] = float32(i)
			}
			size, err := config.PreparedBytes(handle)
			require.NoError(t, err)
			prepared := testkit.Bytes(size)
			require.NoError(t, config.PrepareWeights(handle, prepared, device.BufferOf(weights)))
			digest.Write(device.View[byte](prepared))
			form = device.View[uint16](prepared)[4]
		}
	}
	digests := map[uint16]string{5: "108de80c743ad8b4"}
	require.Equal(t, digests[form], hex.EncodeToString(digest.Sum(nil)[:8]), "give panelForm the next number, and add its digest")
}
