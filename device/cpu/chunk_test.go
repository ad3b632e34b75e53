package cpu

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
)

func TestGatheringXLeavesTheBitsAlone(t *testing.T) {
	for i, c := range []struct {
		config  rnn.Config
		lengths []int
		workers int
	}{
		{rnn.Config{Cell: rnn.LSTM, InputSize: 9, HiddenSize: 53, Bidirectional: true}, slices.Repeat([]int{31}, 9), 2}, // several chunks
		{rnn.Config{Cell: rnn.GRU, InputSize: 13, HiddenSize: 45, Type: descriptor.Float64}, []int{12, 12, 11, 7, 7, 3, 1}, 3},
		{rnn.Config{Cell: rnn.LSTM, InputSize: 200, HiddenSize: 29, Type: descriptor.Float64}, []int{40, 40, 17}, 2},    // the rest is fused
		{rnn.Config{Cell: rnn.GRU, InputSize: 301, HiddenSize: 21, Bidirectional: true}, []int{4, 4, 4, 4, 3, 3, 1}, 2}, // W is not packed
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			p := problem.RNN{Config: c.config, Layout: descriptor.Packed, Lengths: c.lengths, Seed: uint64(i)}
			p.Config.Layers = 1
			b := watchPlans(t, dividedBackend(kernels.Available()[0], division{1, c.workers, 1}))
			b.machine.firstCacheBytes, b.machine.secondCacheBytes = 1, 1
			verifyShared(t, b.kernels, p, handleOn(t, b, c.workers))
			require.True(t, b.first.gathers)
		})
	}
}

func planOnZen3(shape *compute.Shape, d division) forwardPlan {
	return zen3(d.workers()).planForward(shape, d.share(shape, 0), d, feeding{}, fusedPlan{}, tiers{}, &kernels.Portable.Float32)
}

func quantized(shape compute.Shape) compute.Shape {
	shape.Precision = compute.Int8Precision
	return shape
}

func TestOnlyFewSequencesThroughLargeWeightsTakeLongChunks(t *testing.T) {
	whole := division{1, 1, 1}
	for _, c := range []struct {
		reason string
		shape  compute.Shape
		split  division
		want   int
	}{
		{"W and R fit the cache together", lstm(384, 4, 500), whole, 96},
		{"larger ones do not", lstm(1024, 4, 500), whole, 768},
		{"unless they are reduced", quantized(lstm(768, 4, 500)), whole, 96},
		{"the sums are no larger than R", shapeOf(cells.LSTM, 2048, 400, 4, 500), whole, 400},
		{"nor than the worker's own", lstm(1024, 4, 60), division{1, 2, 1}, 120},
		{"many sequences hide the wait for R", lstm(1024, 64, 50), whole, 96},
		{"even when they are divided", lstm(1024, 64, 50), division{1, 2, 1}, 96},
	} {
		assert.Equal(t, c.want, planOnZen3(&c.shape, c.split).chunkRows, c.reason)
	}
}

// Every worker may have its own copy of x, so the rows alone do not bound the scratch.
func TestLongChunksAddNoMoreScratchThanROnManyThreads(t *testing.T) {
	for _, shape := range []compute.Shape{
		lstm(1024, 32, 500), shapeOf(cells.LSTM, 4096, 768, 32, 500), shapeOf(cells.LSTM, longestChain+1, 768, 4, 500),
		quantized(shapeOf(cells.LSTM, 8192, 768, 4, 500)),
	} {
		for _, split := range []division{{1, 1, 1}, {1, 1, 16}, {1, 2, 1}, {1, 4, 16}} {
			batch, short := shape.Schedule.Runs[0].Active, shape
			usualRows := zen3(split.workers()).chunkRows(1, lineBytes(&shape)/split.units, split.workers())
			short.Schedule = lstm(1, batch, usualRows*split.positions/batch+1).Schedule // one usual chunk for each worker
			added := (planOnZen3(&shape, split).bytes - planOnZen3(&short, split).bytes) * split.workers()
			assert.LessOrEqual(t, float64(added), weightBytes(&shape, recurrentSide), "input %d, %v", shape.Input, split)
		}
	}
}

func TestLongChunksKeepTheirBitsAndBuffers(t *testing.T) {
	if testing.Short() {
		t.Skip("the reference is slow")
	}
	p := problem.RNN{
		Config: rnn.Config{Cell: rnn.Tanh, Type: descriptor.Float64, InputSize: 300, HiddenSize: 900, Layers: 1},
		Layout: descriptor.Packed, Lengths: []int{130, 120, 9}, Inference: true,
	}
	b := watchPlans(t, dividedBackend(kernels.Available()[0], division{1, 2, 1}))
	verifyShared(t, b.kernels, p, handleOn(t, b, 2))
	require.Greater(t, b.first.chunkRows, 2*minChunkRows)
}
