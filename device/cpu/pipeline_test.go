package cpu

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/testkit/allocs"
	"github.com/rnnshim/rnnshim/tests/testkit/pages"
)

func TestPipelinedLayersKeepTheirBitsAndBuffers(t *testing.T) {
	masks := problem.Masks{Rate: 0.3, Generator: dropout.Philox}
	for name, c := range map[string]struct {
		problem.RNN
		refused bool
	}{
		"fused":               {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.LSTM, InputSize: 3, HiddenSize: 9}, Lengths: []int{23, 23}, CSteps: true}},
		"fused, in reverse":   {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.Tanh, InputSize: 5, HiddenSize: 17, Reverse: true}, Lengths: []int{20}}},
		"W·x made ahead":      {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.GRU, InputSize: 200, HiddenSize: 19, Reverse: true}, Lengths: []int{19}}},
		"unfused":             {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.GRU, InputSize: 7, HiddenSize: 11, Type: descriptor.Float64}, Lengths: slices.Repeat([]int{9}, tinyBatch+1)}},
		"zoneout, in reverse": {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.LSTM, InputSize: 4, HiddenSize: 5, Zoneout: true, Reverse: true}, Lengths: slices.Repeat([]int{8}, tinyBatch+1), RecurrentMasks: masks}},
		"peepholes":           {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.LSTM, InputSize: 4, HiddenSize: 5, Peepholes: true}, Lengths: []int{10}}},
		"shorter than a lap":  {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.LSTM, InputSize: 4, HiddenSize: 5}, Lengths: []int{1}}},

		"different lengths": {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.GRU, InputSize: 4, HiddenSize: 5}, Lengths: []int{9, 2}}, refused: true},
		"a projection":      {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.LSTM, InputSize: 4, HiddenSize: 5, ProjectionSize: 3}, Lengths: []int{9}}, refused: true},
		"training":          {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.GRU, InputSize: 4, HiddenSize: 5}, Lengths: []int{9}, Masks: masks}, refused: true},
		"two directions":    {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.Tanh, InputSize: 4, HiddenSize: 5, Bidirectional: true}, Lengths: []int{9}}, refused: true},
	} {
		t.Run(name, func(t *testing.T) {
			p, set := c.RNN, kernels.Available()[0]
			p.Layout, p.Config.Layers, p.Inference = descriptor.Packed, 5, name != "training"
			for _, want := range []pipeline{{0, 2, 4}, {1, 3, 1}, {0, 5, 3}, {0, 3, 7}} {
				b := dividedBackend(set, division{1, 1, 1})
				b.pipe = func(_ compute.Work, _ *layerPlans, threads int) pipeline {
					if threads < want.depth {
						return pipeline{}
					}
					return want
				}
				fusions := verifyShared(t, set, p, handleOn(t, fencedScratch{b, t, map[fusion]bool{}}, want.depth))
				if len(p.Lengths) > fusedBatch {
					require.Equal(t, map[fusion]bool{unfused: true}, fusions)
				}
				require.Equal(t, c.refused, b.pipelined.lapSteps == 0, "whether a pipeline ran")
			}
		})
	}
}

func TestAPipelineRecoversFromAFaultAndAllocatesNothing(t *testing.T) {
	b := dividedBackend(kernels.Available()[0], division{1, 1, 1})
	b.pipe = func(_ compute.Work, _ *layerPlans, threads int) pipeline {
		if threads == 1 {
			return pipeline{}
		}
		return pipeline{depth: threads, lapSteps: 4}
	}
	tr := newTraining(t, rnn.Config{Cell: rnn.LSTM, InputSize: 16, HiddenSize: 16, Layers: 5}, descriptor.SequenceConfig{Steps: 20, Batch: 1})
	tr.forward.Mode = rnn.Inference
	tr.requireRecoveryFromAFault(t, handleOn(t, b, 3), 0, func() { require.NotZero(t, b.pipelined.lapSteps, "no pipeline ran") })
}

// requireRecoveryFromAFault runs forward soundly and checks how it ran, then on an x of which only
// so many bytes can be read, and then soundly again, with no allocation.
func (tr *training) requireRecoveryFromAFault(t *testing.T, h device.Handle, readableBytes int, checkFirstRun func()) {
	t.Helper()
	sound, y := tr.forward, device.View[float32](tr.forward.Y)
	require.NoError(t, tr.net.Forward(h, sound))
	checkFirstRun()
	want, faulty := slices.Clone(y), sound

	x := pages.Map(sound.X.Bytes(), pages.None)
	defer pages.Unmap(x)
	if readableBytes > 0 {
		pages.Protect(x[:readableBytes], pages.ReadWrite)
	}
	faulty.X = device.BufferOf(x)
	require.ErrorIs(t, tr.net.Forward(h, faulty), status.MemoryFault)

	clear(y)
	require.NoError(t, tr.net.Forward(h, sound))
	require.Equal(t, want, y)
	require.Zero(t, allocs.PerCall(func() { _ = tr.net.Forward(h, sound) }))
}

// The rows for more than two threads are what the model says, and have not been measured.
func TestWhichLayersArePipelined(t *testing.T) {
	for _, c := range []struct {
		reason          string
		bottom          compute.Shape
		layers, threads int
		first, depth    int
	}{
		{"narrow layers cannot share their units", lstm(64, 1, 500), 2, 2, 0, 2},
		{"each has a thread", lstm(64, 1, 500), 4, 16, 0, 4},
		{"or they take turns", lstm(64, 1, 500), 6, 4, 0, 4},
		{"a short sequence is over before the top layer starts", lstm(32, 1, 10), 2, 2, 0, 0},
		{"a wide input would hold the others up", shapeOf(cells.GRU, 257, 96, 1, 300), 3, 2, 1, 2},
		{"wide layers do better to share their units", lstm(256, 1, 100), 2, 2, 0, 0},
		{"and a batch to share its sequences", lstm(64, 16, 100), 2, 2, 0, 0},
	} {
		b := newBackend(kernels.Available()[0])
		b.machine = *iceLake(c.threads)
		later := c.bottom
		later.Input = later.Output
		chosen, err := b.Choose(compute.Work{Layers: [2]compute.Shape{c.bottom, later}, Chain: c.layers}, c.threads)
		require.NoError(t, err)
		got := chosen.(*choices).layers[0].pipeline
		assert.Equal(t, [2]int{c.first, c.depth}, [2]int{got.first, got.depth}, c.reason)
	}
}
