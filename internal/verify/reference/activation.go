package reference

import (
	"cmp"
	"math"
)

// Function is an elementwise function. The empty one stands for the cell's usual one.
type Function string

// The functions of ONNX's recurrent operators.
const (
	Sigmoid         Function = "sigmoid"
	TanhFunction    Function = "tanh"
	ReLUFunction    Function = "relu"
	HardSigmoid     Function = "hardsigmoid"
	Affine          Function = "affine"
	LeakyReLU       Function = "leakyrelu"
	ThresholdedReLU Function = "thresholdedrelu"
	ScaledTanh      Function = "scaledtanh"
	ELU             Function = "elu"
	Softsign        Function = "softsign"
	Softplus        Function = "softplus"
)

// Activation is a function with its constants.
type Activation struct {
	Function    Function
	Alpha, Beta float64
}

// Activations is the functions of the gates, of the candidate, and of an LSTM's c on its way to h.
type Activations struct{ Gate, Candidate, Output Activation }

// or fills the empty places from others.
func (a Activations) or(others Activations) Activations {
	return Activations{cmp.Or(a.Gate, others.Gate), cmp.Or(a.Candidate, others.Candidate), cmp.Or(a.Output, others.Output)}
}

// point is a function at one argument.
type point struct {
	value, slope float64
	// margin is the distance from the nearest argument where the value or the slope jumps.
	margin float64
}

var smooth = math.Inf(1)

// distance gives the margin that a corner leaves. An exact hit, such as that of a ReLU with no
// input at all, is one in every precision, and does not count.
func distance(x, corner float64) float64 { return cmp.Or(math.Abs(x-corner), smooth) }

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// at takes, right on a corner, the slope that PyTorch does.
func (a Activation) at(x float64) point {
	switch a.Function {
	case Sigmoid:
		y := sigmoid(x)
		return point{y, y * (1 - y), smooth}
	case TanhFunction:
		y := math.Tanh(x)
		return point{y, 1 - y*y, smooth}
	case ReLUFunction:
		return identityUnless(x <= 0, x, point{margin: distance(x, 0)})
	case HardSigmoid:
		return (&Range{Low: 0, High: 1}).saturate(a.Alpha*x+a.Beta, a.Alpha)
	case Affine:
		return point{a.Alpha*x + a.Beta, a.Alpha, smooth}
	case LeakyReLU:
		return identityUnless(x <= 0, x, point{a.Alpha * x, a.Alpha, distance(x, 0)})
	case ThresholdedReLU:
		return identityUnless(x <= a.Alpha, x, point{margin: distance(x, a.Alpha)})
	case ScaledTanh:
		y := math.Tanh(a.Beta * x)
		return point{a.Alpha * y, a.Alpha * a.Beta * (1 - y*y), smooth}
	case ELU:
		return identityUnless(x <= 0, x, point{a.Alpha * math.Expm1(x), a.Alpha * math.Exp(x), distance(x, 0)})
	case Softsign:
		divisor := 1 + math.Abs(x)
		return point{x / divisor, 1 / (divisor * divisor), smooth}
	case Softplus:
		return point{max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))), sigmoid(x), smooth}
	}
	panic("the reference has no function " + a.Function)
}

func identityUnless(below bool, x float64, otherwise point) point {
	if below {
		return otherwise
	}
	return point{x, 1, otherwise.margin}
}

// limit is the function that bounds x. Its slope is 1 at a bound. A nil range bounds nothing.
func (r *Range) limit(x float64) point {
	if r == nil {
		return point{x, 1, smooth}
	}
	p := point{value: min(max(x, r.Low), r.High), margin: min(distance(x, r.Low), distance(x, r.High))}
	if p.value == x {
		p.slope = 1
	}
	return p
}

// saturate bounds a line with the given slope. Like a ReLU, it is flat at a bound.
func (r *Range) saturate(y, slope float64) point {
	p := r.limit(y)
	if p.slope = 0; r.Low < y && y < r.High {
		p.slope = slope
	}
	return p
}

func (a Activation) hasCorner() bool { return a.at(math.Pi).margin != smooth }
