package reference

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Signals is one sequence's input (x, hx, cx), its output (y, hy, cy), or the
// gradient of either. Steps has a row for each step. H and C have a row for each
// unit; nil means zeros. Only an LSTM has C.
type Signals struct {
	Steps, H, C Matrix
	// CSteps is the last layer's c after each step, in an output or its gradient.
	CSteps Matrix
}

// Run is a finished forward pass over one sequence.
type Run struct {
	Output Signals
	// Margin is how near the pass came to a function's corner or a clipping bound.
	// If that is within rounding, another precision may rightly find another
	// gradient. Exact hits, such as a ReLU with no input at all, do not count.
	Margin float64

	network Network
	weights Weights
	masks   Masks
	steps   [][]step // by unit, in the order taken
}

// Forward runs one sequence, which may be empty.
func (n Network) Forward(weights Weights, in Signals, masks Masks) *Run {
	r := &Run{
		Margin:  math.Inf(1),
		network: n, weights: weights, masks: masks,
		steps: make([][]step, len(weights)),
	}
	width, x := n.Output(), in.Steps
	r.Output = n.newStates()
	for layer := range n.Layers {
		if layer > 0 && masks.Between != nil {
			x = x.scaled(masks.Between[layer-1])
		}
		y, cs := NewMatrix(len(x), n.Directions*width), NewMatrix(len(x), n.Directions*n.Hidden)
		for direction := range n.Directions {
			unit, f := layer*n.Directions+direction, n.formulas(direction)
			h, c := in.H.row(unit, width), in.C.row(unit, n.Hidden)
			for t := range x {
				if direction == 1 || n.Reverse {
					t = len(x) - 1 - t
				}
				h, c = r.advance(unit, step{formulas: f, time: t, x: x[t], h: h, c: c})
				copy(y[t][direction*width:], h)
				copy(cs[t][direction*n.Hidden:], c)
			}
			r.Output.setState(unit, h, c)
		}
		if x = y; n.CSteps {
			r.Output.CSteps = cs
		}
	}
	r.Output.Steps = x
	return r
}

// Backward takes the gradient of the output, gives that of the input, and adds
// that of the weights to dw.
func (r *Run) Backward(dout Signals, dw Weights) Signals {
	n := r.network
	width, dy := n.Output(), dout.Steps
	din := n.newStates()
	for layer := n.Layers - 1; layer >= 0; layer-- {
		dx := NewMatrix(len(dy), n.Directions*width)
		if layer == 0 {
			dx = NewMatrix(len(dy), n.Input)
		}
		for direction := range n.Directions {
			unit := layer*n.Directions + direction
			dh, dc := dout.H.row(unit, width), dout.C.row(unit, n.Hidden)
			for _, s := range slices.Backward(r.steps[unit]) {
				floats.Add(dh, dy[s.time][direction*width:][:width])
				if layer == n.Layers-1 && dout.CSteps != nil {
					floats.Add(dc, dout.CSteps[s.time][direction*n.Hidden:][:n.Hidden])
				}
				dh, dc = r.retreat(unit, s, dh, dc, dx[s.time], dw[unit])
			}
			din.setState(unit, dh, dc)
		}
		if layer > 0 && r.masks.Between != nil {
			dx = dx.scaled(r.masks.Between[layer-1])
		}
		dy = dx
	}
	din.Steps = dy
	return din
}

func (n Network) newStates() Signals {
	s := Signals{H: make(Matrix, n.Layers*n.Directions)}
	if n.Cell.HasC() {
		s.C = make(Matrix, len(s.H))
	}
	return s
}

func (s Signals) setState(unit int, h, c []float64) {
	s.H[unit] = h
	if s.C != nil {
		s.C[unit] = c
	}
}
