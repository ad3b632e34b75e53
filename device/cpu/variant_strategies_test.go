package cpu

import (
	"fmt"
	"math/rand/v2"
	"testing"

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
