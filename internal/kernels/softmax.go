package kernels

import (
	"math"

	"github.com/rnnshim/rnnshim/internal/basics/raw"
)

// Softmax is a step of a softmax down each lane of Rows rows, which are one panel wide.
// The addresses are each of one panel, with a value for each lane.
type Softmax struct {
	Rows int
	X    Operand

	// Exponentiate takes in more logits X. It raises Max, which must be finite, to the
	// greatest of them, and sets Powers to exp(X − Max), which is exactly 0 for −∞.
	// It sets Factor to what earlier exponentials must be multiplied by to match, and
	// brings their Sum up to date. Rescale multiplies X by Factor.
	Max, Sum, Factor raw.Addr
	Powers           Operand

	// SoftmaxBackward replaces the logits X with the weights, exp(X − Max)·Factor, and
	// the weights' gradient DX with the logits', weights·(DX − Mean).
	DX   Operand
	Mean raw.Addr
}

func exp[T float](x T) T { return T(math.Exp(float64(x))) }

func panelAt[T float](addr raw.Addr) []T { return raw.Slice[T](addr, lanesOf[T]()) }

func exponentiate[T float](s *Softmax) {
	greatest, sums, factors := panelAt[T](s.Max), panelAt[T](s.Sum), panelAt[T](s.Factor)
	for lane, before := range greatest {
		for i := range s.Rows {
			if logit := row[T](s.X, i, lane, 1)[0]; logit > greatest[lane] {
				greatest[lane] = logit
			}
		}
		factors[lane] = exp(before - greatest[lane])
		sums[lane] *= factors[lane]
	}
	for i := range s.Rows {
		powers := panelAt[T](s.Powers.At(i, 0).Addr)
		for lane, logit := range panelAt[T](s.X.At(i, 0).Addr) {
			powers[lane] = exp(logit - greatest[lane])
			sums[lane] += powers[lane]
		}
	}
}

func rescale[T float](s *Softmax) {
	for i := range s.Rows {
		x := panelAt[T](s.X.At(i, 0).Addr)
		for lane, factor := range panelAt[T](s.Factor) {
			x[lane] *= factor
		}
	}
}

func softmaxBackward[T float](s *Softmax) {
	greatest, factors, means := panelAt[T](s.Max), panelAt[T](s.Factor), panelAt[T](s.Mean)
	for i := range s.Rows {
		x, dx := panelAt[T](s.X.At(i, 0).Addr), panelAt[T](s.DX.At(i, 0).Addr)
		for lane := range x {
			x[lane] = exp(x[lane]-greatest[lane]) * factors[lane]
			dx[lane] = x[lane] * (dx[lane] - means[lane])
		}
	}
}
