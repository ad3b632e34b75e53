package cpu

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
)

// edgeVariant is an edgeProblem with variants, all of them without corners.
func edgeVariant(seed uint64) problem.RNN {
	const firstSeed = 1 << 32
	p, r := edgeProblem(firstSeed+seed), rand.New(rand.NewPCG(seed, 1))
	c, often := &p.Config, func() bool { return r.IntN(2) == 0 }
	switch c.Cell {
	case rnn.LSTM:
		c.Peepholes, c.CoupledGates, p.CSteps, p.DCSteps = often(), often(), often(), often()
	case rnn.GRU:
		c.ResetBefore = often()
	}
	if c.Cell == rnn.ReLU || r.IntN(4) == 0 {
		c.Activations.Candidate.Function = rnn.Softsign
	}
	c.Reverse, c.Zoneout = !c.Bidirectional && often(), often()
	p.RecurrentMasks = problem.Masks{Rate: pick(r, 0, 0.3, 0.3), Seed: seed}
	return p
}

// The cost model seldom divides a problem as small as the conformance suite's.
func TestVariantsAreRightInEveryDivision(t *testing.T) {
	count := uint64(24)
	if testing.Short() {
		count = 4
	}
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			verifyFenced(t, kernels.Available()[0], edgeVariant(seed), divisions[seed%uint64(len(divisions))])
		})
	}
}

// These have kernels of their own. The widths end in every size of bundle, and in a part of a vector.
func TestInferenceOfVariantLSTMsIsRightInEverySet(t *testing.T) {
	for _, set := range kernels.Available() {
		for i, hidden := range []int{3, 16, 35, 64, 83, 120, 21} {
			c := rnn.Config{Cell: rnn.LSTM, InputSize: 4, HiddenSize: hidden, Layers: 1, Peepholes: i&1 == 0, CoupledGates: i&2 == 0}
			if i >= 3 {
				c.GateClip = 0.3
			}
			for _, c.Type = range []descriptor.DataType{descriptor.Float32, descriptor.Float64} {
				t.Run(fmt.Sprint(set.Name, "/", hidden, c.Type), func(t *testing.T) {
					p := problem.RNN{Config: c, Layout: descriptor.Packed, Lengths: []int{3, 2}, Inference: true, Seed: uint64(i)}
					verifyFenced(t, set, p, division{1, 1, 1 + i%2})
				})
			}
		}
	}
}

func TestVariantLSTMKernelsGiveTheComposedStepsBits(t *testing.T) {
	for _, set := range kernels.Available() {
		composed := *set
		composed.Float32.InferLSTM, composed.Float32.InferCoupledLSTM = nil, nil
		for _, coupled := range []bool{false, true} {
			c := rnn.Config{Cell: rnn.LSTM, InputSize: 4, HiddenSize: 115, Layers: 1, Peepholes: true, CoupledGates: coupled, GateClip: 0.3}
			weights, x := weightsFor(t, &c), uniform(2, 6*c.InputSize, 2)
			want := inferPrepared(t, handleOn(t, newBackend(&composed), 1), c, weights, x, 2)
			require.Equal(t, want, inferPrepared(t, handleOn(t, newBackend(set), 1), c, weights, x, 2), set.Name)
		}
	}
}
