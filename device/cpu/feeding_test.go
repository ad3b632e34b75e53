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
)

// fedBackend feeds every layer that can be fed.
func fedBackend(lapSteps int) *backend {
	b := dividedBackend(kernels.Available()[0], division{1, 1, 1})
	b.feed = func(_ *compute.Shape, _ division, threads int) feeding {
		return feeding{workers: threads, lapSteps: lapSteps}
	}
	return b
}

func TestFedLayersKeepTheirBitsAndBuffers(t *testing.T) {
	masks, batch := problem.Masks{Rate: 0.3, Generator: dropout.Philox}, slices.Repeat([]int{8}, tinyBatch+1)
	for name, c := range map[string]struct {
		problem.RNN
		refused bool
	}{
		"fused":               {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.LSTM, InputSize: 90, HiddenSize: 18}, Lengths: []int{50, 50}, CSteps: true}},
		"fused, in reverse":   {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.GRU, InputSize: 100, HiddenSize: 19, Reverse: true}, Lengths: []int{59}, Inference: true}},
		"a W that stays raw":  {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.GRU, InputSize: 700, HiddenSize: 19}, Lengths: []int{29}, Inference: true}},
		"unfused":             {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.GRU, InputSize: 7, HiddenSize: 11, Type: descriptor.Float64}, Lengths: batch}},
		"zoneout, in reverse": {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.LSTM, InputSize: 4, HiddenSize: 5, Zoneout: true, Reverse: true}, Lengths: batch, RecurrentMasks: masks}},
		"a projection":        {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.LSTM, InputSize: 4, HiddenSize: 5, ProjectionSize: 3}, Lengths: []int{17}}},
		"shorter than a lap":  {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.GRU, InputSize: 4, HiddenSize: 5, ResetBefore: true}, Lengths: []int{2}}},

		"different lengths": {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.GRU, InputSize: 4, HiddenSize: 5}, Lengths: append(batch, 2)}, refused: true},
		"two directions":    {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.Tanh, InputSize: 4, HiddenSize: 5, Bidirectional: true}, Lengths: batch}, refused: true},
		"W·x is fused too":  {RNN: problem.RNN{Config: rnn.Config{Cell: rnn.LSTM, InputSize: 4, HiddenSize: 5}, Lengths: []int{30}}, refused: true},
	} {
		t.Run(name, func(t *testing.T) {
			p := c.RNN
			p.Layout, p.Config.Layers = descriptor.Packed, 2
			for _, want := range []feeding{{workers: 2, lapSteps: 23}, {workers: 3, lapSteps: 1}, {workers: 4, lapSteps: 3}} {
				b := fedBackend(want.lapSteps)
				verifyShared(t, b.kernels, p, handleOn(t, fencedScratch{b, t, map[fusion]bool{}}, want.workers))
				require.Equal(t, c.refused, b.fed.claimed.Load() == 0, "whether a layer was fed")
			}
		})
	}
}

func TestStripsKeepTheBitsAndBuffers(t *testing.T) {
	for name, c := range map[string]struct {
		rnn.Config
		want strips
	}{
		"a dense group joins the last": {rnn.Config{Cell: rnn.LSTM, InputSize: 60, HiddenSize: 51}, strips{1, 2}},
		"in reverse":                   {rnn.Config{Cell: rnn.GRU, InputSize: 70, HiddenSize: 16, Type: descriptor.Float64, Reverse: true}, strips{1, 1}},
		"of several groups":            {rnn.Config{Cell: rnn.Tanh, InputSize: 9, HiddenSize: 117}, strips{3, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			p := problem.RNN{Config: c.Config, Layout: descriptor.Packed, Lengths: []int{23, 23, 23}, Inference: true}
			p.Config.Layers = 1
			b, crowded := fedBackend(0), machine{secondCacheBytes: 1, secondCaches: 1}
			b.feed = func(shape *compute.Shape, _ division, threads int) feeding {
				return feeding{workers: threads, lapSteps: 9, strips: crowded.stripsOf(shape, 1, threads)}
			}
			verifyShared(t, b.kernels, p, handleOn(t, fencedScratch{b, t, map[fusion]bool{}}, 3))
			require.Equal(t, c.want, b.fed.feeding.strips)
			require.EqualValues(t, 3*23*(1+c.want.laterStrips), b.fed.claimed.Load())
		})
	}
}

func TestAFedLayerMakesLongSumsInBlocks(t *testing.T) {
	if testing.Short() {
		t.Skip("the reference is slow")
	}
	b := fedBackend(4)
	p := problem.RNN{Config: rnn.Config{Cell: rnn.GRU, InputSize: longestChain + 5, HiddenSize: 2, Layers: 1}, Layout: descriptor.Packed, Lengths: []int{11, 11}, Inference: true}
	verifyShared(t, b.kernels, p, handleOn(t, fencedScratch{b, t, map[fusion]bool{}}, 3))
	require.NotZero(t, b.fed.claimed.Load(), "no layer was fed")
}

// streamInPieces gives a stepper's y for an x that is the same however it is cut.
func streamInPieces(t *testing.T, h device.Handle, c rnn.Config, batch int, pieces ...int) (all []float32) {
	t.Helper()
	network, err := rnn.Create()
	require.NoError(t, err)
	defer func() { require.NoError(t, network.Destroy()) }()
	require.NoError(t, network.Set(c, rnn.NoDropout))
	stepper, err := network.NewStepper(h, rnn.StepperConfig{Batch: batch, Weights: device.BufferOf(weightsFor(t, &c))})
	require.NoError(t, err)
	defer func() { require.NoError(t, stepper.Destroy()) }()
	done := 0
	for _, steps := range pieces {
		var x []float32
		for end := done + steps; done < end; done++ {
			x = append(x, uniform(uint64(done), batch*c.InputSize, 1)...)
		}
		y := make([]float32, steps*batch*c.HiddenSize)
		require.NoError(t, stepper.Step(device.BufferOf(y), device.BufferOf(x), steps))
		all = append(all, y...)
	}
	return all
}

func TestAStepperCarriesItsStatesThroughFedLayers(t *testing.T) {
	const batch = tinyBatch + 1 // a stepper takes fewer through a narrow layer by itself
	c, b := rnn.Config{Cell: rnn.LSTM, InputSize: 150, HiddenSize: 18, Layers: 1}, fedBackend(7)
	require.Equal(t, streamInPieces(t, dividedHandle(t, division{1, 1, 1}), c, batch, 30, 1, 17), streamInPieces(t, handleOn(t, b, 2), c, batch, 30, 1, 17))
	require.NotZero(t, b.fed.claimed.Load(), "no layer was fed")
}

func TestAFedLayerCanLieUnderAPipeline(t *testing.T) {
	b := fedBackend(5)
	b.pipe = func(_ compute.Work, _ *layerPlans, threads int) pipeline {
		if threads == 1 {
			return pipeline{}
		}
		return pipeline{first: 1, depth: 2, lapSteps: 4}
	}
	p := problem.RNN{Config: rnn.Config{Cell: rnn.GRU, InputSize: 200, HiddenSize: 9, Layers: 3}, Layout: descriptor.Packed, Lengths: []int{31}, Inference: true}
	verifyShared(t, b.kernels, p, handleOn(t, fencedScratch{b, t, map[fusion]bool{}}, 2))
	require.NotZero(t, b.fed.claimed.Load(), "no layer was fed")
	require.NotZero(t, b.pipelined.lapSteps, "no pipeline ran")
}

// The first worker needs R even if the others claim every row of x, which only timing decides.
func TestAFedLayerLoadsItsWeightsAtOnce(t *testing.T) {
	b, shape := fedBackend(8), shapeOf(cells.LSTM, 300, 40, 1, 100)
	b.kernels, b.machine.secondCacheBytes, shape.IsPrepared = packingSet(), 1, false
	for threads, loadsLate := range map[int]bool{1: true, 2: false} {
		var plan layerPlan
		require.NoError(t, b.planLayer(&plan, shape, false, threads))
		require.Equal(t, loadsLate, plan.forward.loadsLate, "on %d threads", threads)
	}
}

func TestAShortLayerWakesNoFeeder(t *testing.T) {
	b := fedBackend(8)
	b.team.turnout.steady = false
	tr := newTraining(t, rnn.Config{Cell: rnn.LSTM, InputSize: 100, HiddenSize: 18, Layers: 1}, descriptor.SequenceConfig{Steps: 40, Batch: 1})
	require.NoError(t, tr.net.Forward(handleOn(t, b, 2), tr.forward))
	require.Equal(t, 2, b.layers.first.feeding.workers)
	require.Zero(t, b.fed.claimed.Load())
}

func TestFeedingRecoversFromAFaultAndAllocatesNothing(t *testing.T) {
	b := fedBackend(16)
	tr := newTraining(t, rnn.Config{Cell: rnn.LSTM, InputSize: 200, HiddenSize: 18, Layers: 1}, descriptor.SequenceConfig{Steps: 100, Batch: 1})
	tr.requireRecoveryFromAFault(t, handleOn(t, b, 3), tr.forward.X.Bytes()/2, func() { require.NotZero(t, b.fed.claimed.Load(), "no layer was fed") })
}

// The rows for more than two threads are what the model says, and have not been measured.
func TestWhichLayersAreFed(t *testing.T) {
	for _, c := range []struct {
		reason           string
		shape            compute.Shape
		threads, workers int
	}{
		{"a fused layer cannot share its units", shapeOf(cells.GRU, 257, 32, 1, 300), 2, 2},
		{"three groups of units do not divide evenly", shapeOf(cells.GRU, 2048, 48, 1, 100), 2, 2},
		{"even if W is larger than the cache", shapeOf(cells.LSTM, 2854, 69, 1, 100), 2, 2},
		{"six groups do", shapeOf(cells.LSTM, 2132, 96, 2, 100), 2, 0},
		{"three sequences do not", shapeOf(cells.LSTM, 300, 40, 3, 100), 2, 2},
		{"eight do", shapeOf(cells.LSTM, 300, 40, 8, 100), 2, 0},
		{"and so does an odd number, if it is large", shapeOf(cells.LSTM, 1359, 10, 147, 13), 2, 0},
		{"where R is most of the work, the units are shared", lstm(128, 1, 600), 2, 0},
		{"a short sequence has no second lap", shapeOf(cells.LSTM, 300, 32, 1, 8), 2, 0},
		{"more feeders than the steps can keep up with are no use", shapeOf(cells.GRU, 257, 32, 1, 3000), 64, 3},
	} {
		b := newBackend(kernels.Available()[0])
		b.machine, c.shape.IsPrepared = *zen3(c.threads), true
		var plan layerPlan
		require.NoError(t, b.planLayer(&plan, c.shape, false, c.threads))
		assert.Equal(t, c.workers, plan.feeding.workers, c.reason)
		assert.Equal(t, c.workers > 0 && c.shape.Input > 2000, plan.feeding.laterStrips > 0, "strips, where %s", c.reason)
	}
}
