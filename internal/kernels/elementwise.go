package kernels

import "github.com/rnnshim/rnnshim/internal/compute/cells"

// Map is an elementwise operation on Rows rows of Units elements. An output may be an input too.
type Map struct {
	Rows, Units int
	Dst, Second Operand // the outputs
	A, B, C     Operand
	Ahead       int // the rows from this step to the next, whose C Mix and Split may fetch

	// For an activation: its constants, and the bounds of its input.
	Alpha, Beta float64
	Clip        ClipMode
	Low, High   float64
}

// GateSums is Dst = A + B for one gate, on Rows rows of Panels whole panels. In A and B
// the other gates' panels lie in between.
type GateSums struct {
	Rows, Panels int
	Dst, A, B    Operand
	AStep, BStep int // from one panel to the next
}

// Elementwise is the small kernels from which variants of the cells, and masks, are composed.
type Elementwise struct {
	SumGate func(*GateSums)

	Sum, Difference, Multiply func(*Map) // Dst = A + B, A − B and A·B
	MultiplyAdd               func(*Map) // Dst = A·B + C
	Mix                       func(*Map) // Dst = C·A + (1−C)·B
	Split                     func(*Map) // Dst = C·(A+B), and Second is the rest of A+B
	Keep                      func(*Map) // Dst = A where B is above 0 or NaN, and 0 elsewhere

	// Activate[f] is Dst = f(A), once A has been bounded. Second is its slope, which is 0 where a bound bites.
	Activate [cells.FunctionCount]func(*Map)
	// ActivateOnly leaves Second out, and is faster. Only the commonest functions have one.
	ActivateOnly [cells.FunctionCount]func(*Map)
}
