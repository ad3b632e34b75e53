package cpu

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
)

func TestADenseGroupIsRightHoweverTheLayerIsDivided(t *testing.T) {
	for i, c := range []struct {
		config  rnn.Config
		lengths []int
		split   division
	}{
		{rnn.Config{Cell: rnn.LSTM, InputSize: 150, HiddenSize: 3}, slices.Repeat([]int{25}, 4), division{1, 4, 1}},                    // the only group
		{rnn.Config{Cell: rnn.LSTM, InputSize: 150, HiddenSize: 27, Bias: rnn.NoBias}, slices.Repeat([]int{11}, 9), division{1, 9, 1}}, // gates straddle panels
		{rnn.Config{Cell: rnn.GRU, InputSize: 130, HiddenSize: 26, Bidirectional: true}, []int{19, 19, 19, 17, 11, 11, 9, 5, 1}, division{2, 3, 2}},
		{rnn.Config{Cell: rnn.LSTM, InputSize: 150, HiddenSize: 19}, slices.Repeat([]int{11}, 9), division{1, 1, 2}}, // only one worker has it
		{rnn.Config{Cell: rnn.LSTM, InputSize: 140, HiddenSize: 14, Type: descriptor.Float64}, slices.Repeat([]int{12}, 9), division{1, 3, 2}},
		{rnn.Config{Cell: rnn.LSTM, InputSize: longestChain + 5, HiddenSize: 1}, slices.Repeat([]int{46}, 3), division{1, 3, 1}},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			if testing.Short() && c.config.InputSize > longestChain {
				t.Skip("the reference is slow")
			}
			p := problem.RNN{Config: c.config, Layout: descriptor.Packed, Lengths: c.lengths, Inference: i != 0, Seed: uint64(i)}
			p.Config.Layers = 1
			whole := watchPlans(t, dividedBackend(packingSet(), division{1, 1, 1}))
			whole.machine.secondCacheBytes = 1 // so that raw weights are packed in turns with the product
			verifyShared(t, whole.kernels, p, handleOn(t, whole, 1))
			require.NotZero(t, whole.first.weights[inputSide].dense)
			verifyFenced(t, whole.kernels, p, c.split)
		})
	}
}

func TestRsDenseGroupIsRightHoweverTheLayerIsDivided(t *testing.T) {
	for name, c := range map[string]struct {
		config  rnn.Config
		lengths []int
		split   division
	}{
		"a row of tiles, down to one sequence": {rnn.Config{Cell: rnn.LSTM, HiddenSize: 67, Bidirectional: true}, []int{24, 23, 23, 20, 9}, division{2, 1, 2}},
		"workers with too few rows for it":     {rnn.Config{Cell: rnn.GRU, HiddenSize: 69}, slices.Repeat([]int{9}, 15), division{1, 5, 1}},
		"gates straddle panels":                {rnn.Config{Cell: rnn.LSTM, HiddenSize: 107, Bias: rnn.NoBias}, slices.Repeat([]int{9}, 13), division{1, 2, 3}},
		"a worker has nothing else":            {rnn.Config{Cell: rnn.LSTM, HiddenSize: 50, Type: descriptor.Float64}, slices.Repeat([]int{9}, 10), division{1, 1, 7}},
		"a projection":                         {rnn.Config{Cell: rnn.LSTM, HiddenSize: 52, ProjectionSize: 41}, slices.Repeat([]int{9}, 10), division{1, 1, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			p := problem.RNN{Config: c.config, Layout: descriptor.Packed, Lengths: c.lengths, Inference: c.config.Cell != rnn.GRU}
			p.Config.InputSize, p.Config.Layers = 3, 1
			set := packingSet()
			set.Float32.LeftTile, set.Float64.LeftTile = nil, nil // which narrow tiles would prefer
			whole := watchPlans(t, dividedBackend(set, division{1, 1, 1}))
			whole.machine.secondCacheBytes = 1
			verifyShared(t, set, p, handleOn(t, whole, 1))
			require.NotZero(t, whole.first.weights[recurrentSide].dense)
			verifyFenced(t, set, p, c.split)
		})
	}
}

// undense plans every layer without a dense group.
type undense struct{ *backend }

func (b undense) Forward(layer *compute.Layer) {
	plan := *b.planOf(layer)
	plan.forward.weights[inputSide].dense, plan.forward.weights[recurrentSide].dense = area{}, area{}
	b.forwardLayer(layer, &plan)
}

func TestADenseGroupHasThePaddedOnesBits(t *testing.T) {
	const steps = 20
	for _, size := range [][2]int{{3, 3}, {3, 19}, {3, 27}, {3, 36}, {4, 100}} {
		batch, hidden := size[0], size[1]
		c := rnn.Config{Cell: rnn.LSTM, InputSize: 150, HiddenSize: hidden, Layers: 1}
		weights, x := weightsFor(t, &c), uniform(2, steps*batch*c.InputSize, 1)
		dense := watchPlans(t, newBackend(packingSet()))
		got := inferPrepared(t, handleOn(t, dense, 1), c, weights, x, batch)
		require.NotZero(t, dense.first.weights[inputSide].dense, hidden)
		require.Equal(t, batch > fewRows, dense.first.weights[recurrentSide].dense != area{}, hidden)
		require.Equal(t, inferPrepared(t, handleOn(t, undense{newBackend(dense.kernels)}, 1), c, weights, x, batch), got, hidden)
	}
}

func TestADenseGroupFollowsPacedShares(t *testing.T) {
	p := problem.RNN{Config: rnn.Config{Cell: rnn.LSTM, InputSize: 150, HiddenSize: 131, Layers: 1}, Layout: descriptor.Packed, Lengths: slices.Repeat([]int{6}, 16), Inference: true}
	for fast := range 2 {
		cores := newUnevenCores(t, division{1, 1, 2}, fast)
		verifyShared(t, cores.kernels, p, handleOn(t, cores, 2))
		require.Positive(t, *cores.paced)
		require.NotZero(t, cores.team.workers[1].forward.weights[inputSide].dense)
	}
}

// The layer is one that has a dense group in full precision.
func TestReducedWeightsHaveNoDenseGroupAndCanBeFed(t *testing.T) {
	const batch, steps = 3, 40
	c := rnn.Config{Cell: rnn.LSTM, InputSize: 150, HiddenSize: 75, Layers: 1}
	weights, x := weightsFor(t, &c), uniform(2, steps*batch*c.InputSize, 1)
	for c.Precision = range roundings {
		parts, fed := division{1, batch, 1}, fedBackend(7)
		want := inferPrepared(t, dividedHandle(t, parts), c, weights, x, batch)
		require.Equal(t, want, inferPrepared(t, dividedHandle(t, division{1, 1, 1}), c, weights, x, batch), c.Precision)
		require.Equal(t, want, inferPrepared(t, handleOn(t, fed, 3), c, weights, x, batch), c.Precision)
		require.NotZero(t, fed.fed.claimed.Load(), "no layer was fed")
	}
}
