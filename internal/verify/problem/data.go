package problem

import (
	"math"
	"math/rand/v2"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/verify/reference"
)

// source draws test data that a data type holds exactly, so that the library
// and the reference start from the same numbers.
type source struct {
	random *rand.Rand
	round  func(float64) float64
}

func newSource(t descriptor.DataType, seed, stream uint64) source {
	return source{rand.New(rand.NewPCG(seed, stream)), elements[t].round}
}

// fill makes every element uniform in (-bound, bound).
func (s source) fill(m reference.Matrix, bound float64) reference.Matrix {
	for _, row := range m {
		for j := range row {
			row[j] = s.round(bound * (2*s.random.Float64() - 1))
		}
	}
	return m
}

// weights are scaled by their fan-in, so that gates neither saturate nor idle,
// and the recurrence contracts: otherwise it would amplify rounding without limit.
func (s source) weights(n reference.Network) reference.Weights {
	weights := n.NewWeights()
	for part, m := range weights.All() {
		bound := 1 / math.Sqrt(float64(len(m[0])))
		switch part.Role {
		case reference.InputMatrix:
			bound *= 1.5
		case reference.InputBias, reference.RecurrentBias, reference.Peephole:
			bound = 0.5
		}
		s.fill(m, bound)
	}
	return weights
}

func (s source) signals(n reference.Network, length, width int, h, c bool) reference.Signals {
	signals := reference.Signals{Steps: s.fill(reference.NewMatrix(length, width), 1)}
	units := n.Layers * n.Directions
	if h {
		signals.H = s.fill(reference.NewMatrix(units, n.Output()), 1)
	}
	if c {
		signals.C = s.fill(reference.NewMatrix(units, n.Hidden), 1)
	}
	return signals
}
