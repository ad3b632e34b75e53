package kernels

import (
	"math"

	"github.com/rnnshim/rnnshim/internal/compute/cells"
)

func plainElementwise[T float]() Elementwise {
	binary := func(op func(a, b T) T) func(*Map) {
		return eachElement(func(e element[T]) { *e.in(e.Dst) = op(*e.in(e.A), *e.in(e.B)) })
	}
	kernels := Elementwise{
		SumGate:    sumGate[T],
		Sum:        binary(func(a, b T) T { return a + b }),
		Difference: binary(func(a, b T) T { return a - b }),
		Multiply:   binary(func(a, b T) T { return a * b }),
		Keep: binary(func(a, b T) T {
			if b <= 0 {
				return 0
			}
			return a
		}),
		MultiplyAdd: eachElement(func(e element[T]) { *e.in(e.Dst) = *e.in(e.A)**e.in(e.B) + *e.in(e.C) }),
		Mix: eachElement(func(e element[T]) {
			share := *e.in(e.C)
			*e.in(e.Dst) = share**e.in(e.A) + (1-share)**e.in(e.B)
		}),
		Split: eachElement(func(e element[T]) {
			whole, share := *e.in(e.A)+*e.in(e.B), *e.in(e.C)
			*e.in(e.Dst), *e.in(e.Second) = share*whole, (1-share)*whole
		}),
	}
	for f := cells.Usual + 1; f < cells.FunctionCount; f++ {
		kernels.Activate[f] = eachElement(func(e element[T]) { *e.in(e.Dst), *e.in(e.Second) = e.activate(f) })
	}
	for _, f := range []cells.Function{cells.Sigmoid, cells.TanhFunction} {
		kernels.ActivateOnly[f] = eachElement(func(e element[T]) { *e.in(e.Dst), _ = e.activate(f) })
	}
	return kernels
}

func sumGate[T float](s *GateSums) {
	lanes := lanesOf[T]()
	for i := range s.Rows {
		for panel := range s.Panels {
			a, b := row[T](s.A.At(0, panel*s.AStep), i, 0, lanes), row[T](s.B.At(0, panel*s.BStep), i, 0, lanes)
			sums := row[T](s.Dst, i, panel*lanes, lanes)
			for lane := range sums {
				sums[lane] = a[lane] + b[lane]
			}
		}
	}
}

// element is one place in each operand of a [Map].
type element[T float] struct {
	*Map
	row, index int
}

func (e element[T]) in(o Operand) *T { return &row[T](o, e.row, e.index, 1)[0] }

func eachElement[T float](body func(element[T])) func(*Map) {
	return func(m *Map) {
		for i := range m.Rows {
			for j := range m.Units {
				body(element[T]{m, i, j})
			}
		}
	}
}

func (e element[T]) activate(f cells.Function) (value, slope T) {
	given := *e.in(e.A)
	x := bound(given, e.Clip, e.Low, e.High)
	y, dy := function(f, float64(x), float64(T(e.Alpha)), float64(T(e.Beta)))
	if e.Clip != NoClip && x != given {
		dy = 0
	}
	return T(y), T(dy)
}

// function gives a value and its slope. At a kink the slope is that of the flatter side, or of the left.
func function(f cells.Function, x, alpha, beta float64) (y, slope float64) {
	switch f {
	case cells.Sigmoid:
		y = sigmoid(x)
		return y, y * (1 - y)
	case cells.TanhFunction:
		y = math.Tanh(x)
		return y, 1 - y*y
	case cells.HardSigmoid:
		if y = alpha*x + beta; y <= 0 || y >= 1 {
			return min(max(y, 0), 1), 0
		}
		return y, alpha
	case cells.Affine:
		return alpha*x + beta, alpha
	case cells.ScaledTanh:
		y = math.Tanh(beta * x)
		return alpha * y, alpha * beta * (1 - y*y)
	case cells.Softsign:
		x = min(max(x, -softsignLimit), softsignLimit)
		scale := 1 / (1 + math.Abs(x))
		return x * scale, scale * scale
	case cells.Softplus:
		return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))), sigmoid(x)
	}
	return rectifier(f, x, alpha)
}

// softsignLimit is where softsign has long been ±1. An infinity would give NaN.
const softsignLimit = 1e30

// rectifier is function for those that are x itself above some point.
func rectifier(f cells.Function, x, alpha float64) (y, slope float64) {
	switch {
	case f == cells.ReLUFunction && x <= 0, f == cells.ThresholdedReLU && x <= alpha:
		return 0, 0
	case f == cells.LeakyReLU && x <= 0:
		return alpha * x, alpha
	case f == cells.ELU && x <= 0:
		return alpha * math.Expm1(x), alpha * math.Exp(x)
	}
	return x, 1
}
