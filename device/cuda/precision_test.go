//go:build cuda

package cuda

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

func TestAReducedPrecisionIsRefusedByName(t *testing.T) {
	handle := open(t, 0, defaultTuning).Handle
	config := rnn.Config{Cell: rnn.GRU, InputSize: 3, HiddenSize: 4, Layers: 1}
	n := newDeviceRNN(t, handle, config)
	args := n.forwardArgs(3, 1)
	args.Weights, args.IsPrepared = n.prepared, true
	for name, precision := range map[string]rnn.Precision{"float16": rnn.Float16Precision, "bfloat16": rnn.BFloat16Precision, "int8": rnn.Int8Precision} {
		config.Precision = precision
		require.NoError(t, n.Set(config, rnn.NoDropout))
		for _, err := range []error{
			testkit.Error(config.PreparedBytes(handle)),
			config.PrepareWeights(handle, n.prepared, n.weights),
			n.Forward(handle, args),
			testkit.Error(n.NewStepper(handle, rnn.StepperConfig{Batch: 1, Weights: n.weights})),
			testkit.Error(n.NewStepper(handle, rnn.StepperConfig{Batch: 1, Weights: n.prepared, IsPrepared: true})),
		} {
			testkit.Refused(t, err, status.NotSupported, "no kernels for "+name+" weights")
		}
	}
}
