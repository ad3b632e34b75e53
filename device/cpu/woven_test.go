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

func TestWovenRowsAreRightAndStayInTheirBuffers(t *testing.T) {
	set := kernels.Available()[0]
	if set.Float32.Weave == nil {
		t.Skip("needs AVX-512")
	}
	of := func(count, steps int) []int { return slices.Repeat([]int{steps}, count) }
	for i, c := range []struct {
		config  rnn.Config
		lengths []int
		sides   []int
	}{
		{rnn.Config{Cell: rnn.LSTM, InputSize: 101, HiddenSize: 71}, of(17, 1), []int{inputSide, recurrentSide}},
		{rnn.Config{Cell: rnn.GRU, InputSize: 18, HiddenSize: 67, Bias: rnn.NoBias}, append(of(27, 2), of(30, 1)...), []int{inputSide, recurrentSide}},
		{rnn.Config{Cell: rnn.GRU, InputSize: 3, HiddenSize: 38, ResetBefore: true}, of(22, 2), []int{recurrentSide, lateSide}},
		{rnn.Config{Cell: rnn.LSTM, InputSize: 16, HiddenSize: 41, ProjectionSize: 23}, of(19, 2), []int{recurrentSide, projectionSide}},
		{rnn.Config{Cell: rnn.Tanh, InputSize: 523, HiddenSize: 21}, of(3, 8), []int{inputSide}},
		{rnn.Config{Cell: rnn.LSTM, InputSize: 95, HiddenSize: 66}, of(7, 5), []int{inputSide}},
		{rnn.Config{Cell: rnn.Tanh, InputSize: longestChain + 7, HiddenSize: 5}, of(16, 1), []int{inputSide}},
	} {
		c.config.Layers, c.config.Bidirectional = 1, i%2 == 1
		p := problem.RNN{Config: c.config, Layout: descriptor.Packed, Lengths: c.lengths, Inference: true}
		for _, d := range []division{{1, 1, 2}, {1, 3, 1}} {
			t.Run(fmt.Sprint(i, d), func(t *testing.T) {
				b := watchPlans(t, dividedBackend(set, d))
				verifyShared(t, set, p, handleOn(t, b, d.workers()))
				for _, side := range c.sides {
					require.Equal(t, byWovenRows, b.first.weights[side].form, "side %d", side)
				}
			})
		}
	}
}

// packingSet is the best set without its woven and turned kernels, for tests of packed weights on few rows.
func packingSet() *kernels.Set {
	set := *kernels.Available()[0]
	set.Float32.Weave = nil
	clear(set.Float32.Turned[:])
	return &set
}
