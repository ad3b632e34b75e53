package conformance

import (
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
)

func testSizes(t *testing.T, b Backend) {
	target, other := b.target(t, 1), b.target(t, 7)
	problems := slices.Concat(b.variety(), randomRNNs(20, descriptor.Float16), randomRNNs(20, descriptor.Float32))
	b.eachRNN(t, problems, func(t *testing.T, p problem.RNN) {
		p.Lengths, p.Steps = make([]int, len(p.Lengths)), 0
		var before map[problem.Tensor]int
		for row := range 18 * len(p.Lengths) {
			sizes, err := p.Sizes(target)
			require.NoError(t, err)
			for name, size := range sizes {
				require.GreaterOrEqual(t, size, before[name], "%s at lengths %v", name, p.Lengths)
				if name != problem.W {
					require.Zero(t, size%4, "%s at lengths %v", name, p.Lengths)
				}
			}
			if row%16 == 0 {
				same, err := p.Sizes(other)
				require.NoError(t, err)
				require.Equal(t, sizes, same, "the sizes depend on the threads")
			}
			before = sizes
			p.Lengths[row%len(p.Lengths)]++
		}
	})
}

func testReserveIgnoresBiasMode(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	b.eachRNN(t, b.variety(), func(t *testing.T, p problem.RNN) {
		want, err := p.Sizes(target)
		require.NoError(t, err)
		p.Config.WeightLayout = rnn.CuDNNLayout
		for _, p.Config.Bias = range biasModes {
			got, err := p.Sizes(target)
			require.NoError(t, err)
			assert.Equal(t, want[problem.Reserve], got[problem.Reserve])
		}
	})
}

func testOverflow(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	p := fit(b.FitRNN, typical(rnn.LSTM))
	p.Config.InputSize, p.Config.HiddenSize, p.Config.Layers, p.Config.Bidirectional = 1<<16, 1<<16, 1, false
	sizes, err := p.Sizes(target)
	require.NoError(t, err)
	assert.Equal(t, 4*(8<<32+8<<16), sizes[problem.W])

	for _, p.Config.HiddenSize = range []int{1 << 30, 1<<31 - 1} {
		_, err = p.Sizes(target)
		assert.ErrorContains(t, err, "overflow")
	}
}

// used lists the buffers that a stage needs in full.
var used = map[problem.Stage][]problem.Tensor{
	problem.Forward:         {problem.X, problem.Y, problem.W, problem.HX, problem.CX, problem.HY, problem.CY, problem.CSteps, problem.Work, problem.Reserve},
	problem.BackwardData:    {problem.DX, problem.DY, problem.DHX, problem.DCX, problem.DHY, problem.DCY, problem.DCSteps, problem.Work, problem.Reserve},
	problem.BackwardWeights: {problem.X, problem.DW, problem.Work, problem.Reserve},
	problem.DropoutForward:  {problem.X, problem.Y, problem.Reserve},
	problem.DropoutBackward: {problem.DX, problem.DY, problem.Reserve},

	problem.AttentionForward:         {problem.X, problem.KV, problem.V, problem.Residual, problem.Y, problem.W, problem.Work, problem.Reserve},
	problem.AttentionBackwardData:    {problem.DX, problem.DKV, problem.DV, problem.DResidual, problem.DY, problem.Work, problem.Reserve},
	problem.AttentionBackwardWeights: {problem.X, problem.KV, problem.V, problem.DW, problem.Work, problem.Reserve},
}

func testShortBuffers(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	eachLoader(t, b.everyKind(t), func(t *testing.T, l loader) {
		instance := l.on(t, target)
		sizes := instance.Sizes()
		for _, stage := range instance.Stages() {
			before := snapshot(t, instance)
			for _, name := range used[stage] {
				if sizes[name] == 0 {
					continue
				}
				short, buffers := sizes[name]-l.dataType.Size(), maps.Clone(instance.Buffers)
				short = max(short, 1)
				buffers[name] = buffers[name].Slice(0, short)
				err := instance.Calls.Run(stage, buffers)
				require.ErrorIs(t, err, status.BufferTooSmall, "%s with a short %s", stage, name)
				require.ErrorContains(t, err, strconv.Itoa(short))
				require.ErrorContains(t, err, strconv.Itoa(sizes[name]))
			}
			assertUnchanged(t, instance, before, "a refused "+string(stage))
			run(t, instance, stage)
		}
	})
}

func testBeyond16Bits(t *testing.T, b Backend) {
	const many = 1<<16 + 3
	long, wide := typical(rnn.LSTM), typical(rnn.GRU)
	long.Lengths, long.Layout = []int{many}, descriptor.Packed
	long.Config.Layers, long.Config.Bidirectional, long.Masks.Rate = 1, false, 0
	wide.Lengths, wide.Steps, wide.Layout = slices.Repeat([]int{1}, many), 2, descriptor.BatchMajor
	wide.Lengths[many-1], wide.Config.Bidirectional = 2, false
	for _, p := range []*problem.RNN{&long, &wide} {
		p.Config.InputSize, p.Config.HiddenSize = 1, 2
	}
	verifyAll(t, b, []problem.RNN{long, wide})

	tall := fit(b.FitDropout, typicalDropout(generators[0]))
	tall.Dims, tall.XStrides = []int{many, 2}, []int{3, 1}
	dropoutLoader(tall).verify(t, b.target(t, defaultThreads))
}
