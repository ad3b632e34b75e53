package problem

import (
	"math"
	"slices"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/verify/reference"
	"github.com/rnnshim/rnnshim/rnn"
)

// int8Allowance is for the rounding of x and h, which the reference does not copy: a last bit would
// decide between two levels. An element moves by up to 1/255, uniformly, so with a problem's weights
// a gate's sum moves by 2.4e-3 in RMS at any width. This is 6 times that, for the worst of a billion
// sums, and twice again for what other steps and layers pass on.
const int8Allowance = 3e-2

// Allowance gives what a precision adds to [Limit]. The reference rounds its matrices alike, so
// 16 bits add nothing.
func Allowance(p rnn.Precision) float64 {
	if p == rnn.Int8Precision {
		return int8Allowance
	}
	return 0
}

// reduced gives weights as the problem's precision keeps them.
func (p RNN) reduced(weights reference.Weights) reference.Weights {
	if p.Config.Precision == rnn.FullPrecision {
		return weights
	}
	kept := Network(p.Config).NewWeights()
	for part, m := range kept.All() {
		for i, row := range m {
			copy(row, weights.At(part)[i])
			if slices.Contains(matrixRoles, part.Role) {
				roundRow(row, p.Config.Precision)
			}
		}
	}
	return kept
}

func roundRow(row []float64, p rnn.Precision) {
	round := elements[descriptor.Float16].round
	switch p {
	case rnn.BFloat16Precision:
		round = elements[descriptor.BFloat16].round
	case rnn.Int8Precision:
		step := max(slices.Max(row), -slices.Min(row), math.SmallestNonzeroFloat32) / 127
		round = func(weight float64) float64 { return step * math.RoundToEven(weight/step) }
	}
	for k, weight := range row {
		row[k] = round(weight)
	}
}
