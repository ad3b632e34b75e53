package cpu

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
)

func TestWorkersKeepCApartAndGiveItBack(t *testing.T) {
	for i, c := range []struct {
		config  rnn.Config
		lengths []int
		split   division
	}{
		{rnn.Config{HiddenSize: 13}, []int{5, 5, 5, 4, 4, 2, 1, 1, 1, 0}, division{1, 3, 1}},
		{rnn.Config{HiddenSize: 37, ProjectionSize: 19, Bidirectional: true}, []int{4, 3}, division{1, 1, 2}},
		{rnn.Config{HiddenSize: 11, Type: descriptor.Float64, Bidirectional: true}, slices.Repeat([]int{4}, 9), division{2, 2, 2}},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			p := problem.RNN{Config: c.config, Layout: descriptor.Packed, Lengths: c.lengths, Seed: uint64(i)}
			p.Config.Cell, p.Config.InputSize, p.Config.Layers = rnn.LSTM, 3, 1
			b := watchPlans(t, dividedBackend(kernels.Available()[0], c.split))
			verifyShared(t, b.kernels, p, handleOn(t, b, c.split.workers()))
			require.NotZero(t, b.first.c)
			require.Equal(t, i == 0, b.first.claimsOutput)
		})
	}
}

func TestTradedDirectionsGiveCBack(t *testing.T) {
	p := problem.RNN{
		Config: rnn.Config{Cell: rnn.LSTM, InputSize: 3, HiddenSize: 5, Layers: 1, Bidirectional: true},
		Layout: descriptor.Packed, Lengths: slices.Repeat([]int{fewestTradedSteps}, tinyBatch+1),
	}
	cores := newUnevenCores(t, division{2, 1, 1}, 0)
	verifyShared(t, cores.kernels, p, handleOn(t, cores, 2))
	require.Positive(t, *cores.paced)
}
