package cpu

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
)

// Dot products would make a long sum in one chain.
func TestALongSumHasNoBackwardEdge(t *testing.T) {
	float := &kernels.Available()[0].Float32
	longest, longer := lstm(longestChain/4-15, 8, 9), lstm(longestChain/4+1, 8, 9)
	require.Equal(t, 1, backwardEdge(&longest, float))
	require.Zero(t, backwardEdge(&longer, float))
}

func TestABackwardEdgeIsRightHoweverTheLayerIsDivided(t *testing.T) {
	short, long := slices.Repeat([]int{4}, 13), slices.Repeat([]int{9}, 8)
	for name, c := range map[string]struct {
		config  rnn.Config
		lengths []int
		split   division
		masks   problem.Masks
		cols    int
	}{
		"R as it lies":              {config: rnn.Config{Cell: rnn.LSTM, HiddenSize: 35}, lengths: short, split: division{1, 3, 2}, cols: 3},
		"R packed":                  {config: rnn.Config{Cell: rnn.Tanh, HiddenSize: 68}, lengths: long, split: division{1, 8, 1}, cols: 4},
		"a GRU adds to dh":          {config: rnn.Config{Cell: rnn.GRU, HiddenSize: 33, Bidirectional: true}, lengths: []int{11, 11, 9, 7, 7, 4, 2, 1}, split: division{2, 2, 2}, cols: 1},
		"a worker has nothing else": {config: rnn.Config{Cell: rnn.LSTM, HiddenSize: 18, Type: descriptor.Float64}, lengths: short, split: division{1, 1, 3}, cols: 2},
		"held masks":                {config: rnn.Config{Cell: rnn.GRU, HiddenSize: 34}, lengths: long, split: division{1, 1, 3}, masks: problem.Masks{Rate: 0.3, Generator: dropout.Philox}, cols: 2},
		"none with a late gate":     {config: rnn.Config{Cell: rnn.GRU, HiddenSize: 34, ResetBefore: true}, lengths: long, split: division{1, 1, 2}},
		"none with a projection":    {config: rnn.Config{Cell: rnn.LSTM, HiddenSize: 34, ProjectionSize: 18}, lengths: long, split: division{1, 1, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			p := problem.RNN{Config: c.config, Layout: descriptor.Packed, Lengths: c.lengths, RecurrentMasks: c.masks}
			p.Config.InputSize, p.Config.Layers = 3, 1
			b := dividedBackend(kernels.Available()[0], c.split)
			verifyShared(t, b.kernels, p, handleOn(t, b, c.split.workers()))
			require.Equal(t, c.cols, b.backward.backward.edgeCols)
		})
	}
}
