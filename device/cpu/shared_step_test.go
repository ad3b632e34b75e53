package cpu

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/testkit/allocs"
)

func sharingHandle(t *testing.T, set *kernels.Set) (device.Handle, *backend) {
	b := newBackend(set)
	b.team.turnout.steady = true
	b.divide = func(compute.Shape, int, passKind) division { return division{1, 1, 1} }
	return handleOn(t, b, stepSharers), b
}

func TestASharedStepGivesTheBitsOfALoneOne(t *testing.T) {
	sets := kernels.Available()
	if testing.Short() {
		sets = sets[:1]
	}
	for _, set := range sets {
		for i, config := range []rnn.Config{
			{Cell: rnn.LSTM, InputSize: 128, HiddenSize: 128, Layers: 1},
			{Cell: rnn.LSTM, InputSize: 91, HiddenSize: 101, Layers: 3, Bias: rnn.NoBias, Clip: rnn.Clip{Enabled: true, Min: -0.3, Max: 0.4}},
			{Cell: rnn.LSTM, InputSize: 50, HiddenSize: 75, Layers: 2, Type: descriptor.Float64},
			{Cell: rnn.GRU, InputSize: 40, HiddenSize: 154, Layers: 2},
			{Cell: rnn.GRU, InputSize: 600, HiddenSize: 35, Layers: 1, Bias: rnn.InputBiasOnly},
			{Cell: rnn.Tanh, InputSize: 300, HiddenSize: 163, Layers: 1},
			{Cell: rnn.ReLU, InputSize: 500, HiddenSize: 65, Layers: 1, Type: descriptor.Float64},
		} {
			t.Run(fmt.Sprint(set.Name, i), func(t *testing.T) {
				if testing.Short() && (config.Layers > 1 || config.Type == descriptor.Float64) {
					t.Skip("an emulator has time for one layer of each width of block")
				}
				h, b := sharingHandle(t, set)
				verifyShared(t, set, problem.RNN{Config: config, Layout: descriptor.Packed, Lengths: []int{1}, Inference: true, Seed: uint64(i)}, h)
				require.NotNil(t, b.sharedStep.stack)
			})
		}
	}
}

func TestASharedStepSurvivesAFaultAndAllocatesNothing(t *testing.T) {
	config := rnn.Config{Cell: rnn.LSTM, InputSize: 100, HiddenSize: 100, Layers: 2}
	h, b := sharingHandle(t, kernels.Available()[0])
	tr := newTraining(t, config, descriptor.SequenceConfig{Steps: 1, Batch: 1})
	size, err := config.PreparedBytes(h)
	require.NoError(t, err)
	args := tr.forward
	args.Mode, args.Weights, args.IsPrepared = rnn.Inference, fenceAfter.around(t, junk(size)), true
	require.NoError(t, config.PrepareWeights(h, args.Weights, tr.forward.Weights))
	require.NoError(t, tr.net.Forward(h, args))
	want := slices.Clone(device.View[float32](args.Y))

	faulty := args
	faulty.X = device.BufferAt(fenceAfter.around(t, junk(4)).Addr(), device.Unsized)
	require.ErrorIs(t, tr.net.Forward(h, faulty), status.MemoryFault)

	clear(device.View[float32](args.Y))
	require.Zero(t, allocs.PerCall(func() { err = tr.net.Forward(h, args) }))
	require.NoError(t, err)
	require.Equal(t, want, device.View[float32](args.Y))
	require.NotNil(t, b.sharedStep.stack)
}
