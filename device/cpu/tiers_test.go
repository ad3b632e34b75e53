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
	"github.com/rnnshim/rnnshim/internal/compute/sched"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
)

func pairingBackend(set *kernels.Set, d division, pairs bool) *backend {
	b := dividedBackend(set, d)
	b.pairs = func(*compute.Shape, tiers, division) bool { return pairs }
	return b
}

// tieredSet has wide tiles, which tiers of several sequences need, even if the processor has none.
func tieredSet(sequences int) *kernels.Set {
	if set := kernels.Available()[0]; sequences == 1 || hasWideTiles(&set.Float32.Geometry) {
		return set
	}
	return kernels.Plain(otherGeometries[0])
}

// verifyTiers holds a backend to the bits of one thread, which always pairs its steps.
func verifyTiers(t *testing.T, p problem.RNN, b *backend, threads int) tiers {
	t.Helper()
	p.Layout = descriptor.Packed
	watcher := watchPlans(t, b)
	verifyShared(t, b.kernels, p, handleOn(t, watcher, threads))
	return watcher.first.tiers
}

func TestTiersAreRightAndKeepTheirBitsInEveryDivision(t *testing.T) {
	for i, c := range []struct {
		problem.RNN
		sequences, steps, tiers int
	}{
		{problem.RNN{Config: rnn.Config{Cell: rnn.LSTM, HiddenSize: 185}, Inference: true}, 1, 13, 2},
		{problem.RNN{Config: rnn.Config{Cell: rnn.GRU, HiddenSize: 150, Bidirectional: true}}, 2, 17, 2},
		{problem.RNN{Config: rnn.Config{Cell: rnn.Tanh, HiddenSize: 520, Bias: rnn.NoBias, Type: descriptor.Float64}, Inference: true}, 3, 12, 4},
		// Its last tier has five groups, so two of seven workers have no part in it.
		{problem.RNN{Config: rnn.Config{Cell: rnn.LSTM, HiddenSize: 365, Peepholes: true, Reverse: true}, CSteps: true, Inference: true}, 3, 11, 4},
		{problem.RNN{Config: rnn.Config{Cell: rnn.LSTM, HiddenSize: 371, Bidirectional: true, Type: descriptor.Float64}, Absent: []problem.Tensor{problem.HX}, Inference: true}, 1, 16, 8},
	} {
		if testing.Short() && i > 0 {
			break
		}
		p, set := c.RNN, tieredSet(c.sequences)
		p.Config.InputSize, p.Config.Layers, p.Lengths = 40, 1, slices.Repeat([]int{c.steps}, c.sequences)
		for _, way := range []struct {
			division
			pairs bool
		}{{division{1, 1, 2}, true}, {division{1, 1, 3}, false}, {division{2, 2, 1}, true}, {division{1, 2, 7}, true}} {
			t.Run(fmt.Sprint(i, way), func(t *testing.T) {
				got := verifyTiers(t, p, pairingBackend(set, way.division, way.pairs), way.workers())
				require.Equal(t, tiers{c.tiers, got.units, way.pairs, way.pairs && way.units > 1}, got)
			})
		}
	}
}

func TestTiersGoOnFromLapToLap(t *testing.T) {
	if testing.Short() {
		t.Skip("the reference is slow")
	}
	piped := dividedBackend(kernels.Available()[0], division{1, 1, 1})
	piped.pipe = func(_ compute.Work, _ *layerPlans, threads int) pipeline {
		return pipeline{depth: threads &^ 1, lapSteps: 3}
	}
	p := problem.RNN{Config: rnn.Config{Cell: rnn.GRU, InputSize: 30, HiddenSize: 215, Layers: 2, Reverse: true}, Lengths: []int{14}, Inference: true}
	for _, b := range []*backend{fedBackend(3), piped} {
		require.True(t, verifyTiers(t, p, b, 2).isPaired)
		require.True(t, b.fed.claimed.Load() > 0 || b.pipelined.lapSteps > 0, "no layer went by laps")
	}
}

// A stepper's initial h is also its final one, and pieces of under eight steps have no tiers.
func TestAStepperCarriesItsStatesThroughTiers(t *testing.T) {
	c, b := rnn.Config{Cell: rnn.LSTM, InputSize: 20, HiddenSize: 200, Layers: 2}, pairingBackend(kernels.Available()[0], division{1, 1, 2}, true)
	alone := dividedHandle(t, division{1, 1, 1})
	got := streamInPieces(t, handleOn(t, b, 2), c, 1, 9, 1, 10)
	require.True(t, b.layers.first.forward.tiers.isShared)
	require.Equal(t, streamInPieces(t, alone, c, 1, 9, 1, 10), got)
	require.InDeltaSlice(t, streamInPieces(t, alone, c, 1, 5, 5, 5, 5), got, 1e-5)
}

func TestMoreSequencesGoByTiersThroughAnUncachedR(t *testing.T) {
	if testing.Short() {
		t.Skip("the reference is slow")
	}
	sets := kernels.Available()
	for _, set := range sets[:max(1, len(sets)-1)] { // the portable one is slow
		sequences := 3
		if hasWideTiles(&set.Float64.Geometry) {
			sequences = 4
		}
		c := rnn.Config{Cell: rnn.Tanh, InputSize: 5, HiddenSize: 2300, Layers: 1, Type: descriptor.Float64}
		p := problem.RNN{Config: c, Lengths: slices.Repeat([]int{8}, sequences), Inference: true}
		b := pairingBackend(set, division{1, 1, 2}, true)
		verifyTiers(t, p, b, 2)
		require.True(t, b.layers.first.forward.tiers.isShared, "%s, with prepared weights, which come last", set.Name)
	}
}

// Four sequences are enough for a dense group in R, which tiers do not read.
func TestTiersKeepThePaddedGroup(t *testing.T) {
	if testing.Short() {
		t.Skip("the reference is slow")
	}
	c := rnn.Config{Cell: rnn.LSTM, InputSize: 5, HiddenSize: 1153, Layers: 1, Type: descriptor.Float64}
	p := problem.RNN{Config: c, Lengths: slices.Repeat([]int{32}, 4), Inference: true}
	require.NotZero(t, verifyTiers(t, p, pairingBackend(tieredSet(4), division{1, 1, 2}, true), 2).count)
}

// Going in reverse, a tile of two steps starts from sums that lie some rows before those that it writes.
func TestPlainKernelsPairTheStepsOfSeveralSequences(t *testing.T) {
	if testing.Short() {
		t.Skip("the reference is slow")
	}
	p := problem.RNN{Config: rnn.Config{Cell: rnn.GRU, InputSize: 3, HiddenSize: 150, Layers: 1, Bidirectional: true}, Lengths: []int{9, 9}, Inference: true}
	b := pairingBackend(kernels.Plain(wideTiles), division{2, 1, 1}, true)
	verifyTiers(t, p, b, 2)
	require.True(t, b.layers.first.forward.tiers.isPaired, "with prepared weights, which come last")
}

func TestTiersOfASixteenBitTypeAreRight(t *testing.T) {
	p := problem.RNN{Config: rnn.Config{Cell: rnn.LSTM, InputSize: 9, HiddenSize: 185, Layers: 1, Type: descriptor.Float16}, Lengths: []int{17}}
	require.True(t, verifyTiers(t, p, pairingBackend(kernels.Available()[0], division{1, 1, 2}, true), 2).isShared)
}

func TestSharedTiersRecoverFromAFaultAndAllocateNothing(t *testing.T) {
	b := pairingBackend(kernels.Available()[0], division{1, 1, 2}, true)
	tr := newTraining(t, rnn.Config{Cell: rnn.LSTM, InputSize: 200, HiddenSize: 192, Layers: 1}, descriptor.SequenceConfig{Steps: 20, Batch: 1})
	tr.requireRecoveryFromAFault(t, handleOn(t, b, 2), 0, func() { require.True(t, b.layers.first.forward.tiers.isShared) })
}

// The rows for more than two threads are what the model says, and have not been measured.
func TestWhichLayersGoByTiers(t *testing.T) {
	ragged, lengths, masked, reduced := lstm(512, 2, 50), sched.New(0, 2, []int{50, 40}), lstm(512, 1, 50), lstm(512, 1, 50)
	ragged.Schedule, masked.Masks, reduced.Precision = &lengths, compute.Zoneout, compute.Int8Precision
	for _, c := range []struct {
		reason  string
		shape   compute.Shape
		threads int
		want    tiers
	}{
		{"a small R would gain less than a meeting costs", lstm(128, 1, 600), 2, tiers{}},
		{"a larger one gains more", lstm(256, 1, 150), 2, tiers{2, 128, true, true}},
		{"and a very large one has more tiers", lstm(1024, 1, 25), 2, tiers{8, 128, true, true}},
		{"each of which two workers can halve", shapeOf(cells.LSTM, 64, 400, 2, 60), 2, tiers{4, 128, true, true}},
		{"directions side by side need not meet", bothWays(lstm(256, 1, 150)), 2, tiers{4, 64, true, false}},
		{"many workers would meet too often", lstm(512, 1, 100), 16, tiers{4, 128, false, false}},
		{"two sequences multiply a near R no faster than it is read", lstm(256, 2, 60), 2, tiers{2, 128, false, false}},
		{"nor do four a far one", lstm(1024, 4, 25), 2, tiers{}},
		{"unless it is in no cache", lstm(2048, 4, 25), 2, tiers{8, 256, true, true}},
		{"which two directions' together do not make it", bothWays(lstm(1280, 4, 25)), 2, tiers{}},
		{"and five never do", lstm(2048, 5, 25), 2, tiers{}},
		{"a few steps save too little", lstm(1024, 1, 4), 2, tiers{}},
		{"sequences of different lengths", ragged, 2, tiers{}},
		{"zoneout changes h after the cell", masked, 2, tiers{}},
		{"int8 needs the whole of h to quantise it", reduced, 2, tiers{}},
	} {
		b := newBackend(kernels.Plain(otherGeometries[0]))
		b.machine = *iceLake(c.threads)
		var plan layerPlan
		require.NoError(t, b.planLayer(&plan, c.shape, false, c.threads))
		assert.Equal(t, c.want, plan.forward.tiers, c.reason)
	}
}
