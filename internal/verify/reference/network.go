// Package reference is the plain float64 RNN and attention, and the scalar random
// generators, that the library is checked against. It follows the formulas one sequence
// and one step at a time, and shares no code or memory layout with the library.
package reference

import (
	"fmt"
	"iter"
	"maps"
	"slices"
)

// Cell is a kind of recurrence.
type Cell string

// The cells. LSTM gates are in the order input, forget, candidate, output, and
// GRU gates in the order reset, update, candidate.
const (
	ReLU Cell = "relu"
	Tanh Cell = "tanh"
	LSTM Cell = "lstm"
	GRU  Cell = "gru"
)

// Cells lists the cells that have formulas here.
func Cells() []Cell { return slices.Sorted(maps.Keys(cells)) }

// HasC reports whether the cell has a second state.
func (c Cell) HasC() bool { return cells[c].hasC }

// Gates gives the number of gates.
func (c Cell) Gates() int { return cells[c].gates }

// Range is a closed interval.
type Range struct{ Low, High float64 }

// Network is the shape of an RNN.
type Network struct {
	Cell          Cell
	Input, Hidden int
	Projection    int // LSTM only; 0 for none
	Layers        int
	Directions    int
	InputBias     bool
	RecurrentBias bool
	SkipInput     bool   // the first layer adds x itself to every gate
	Clip          *Range // limits an LSTM's cell state, before its tanh
	ReadClip      *Range // limits it wherever it is read, and not as it is kept

	Reverse      bool    // the one direction runs from the last step to the first
	ResetBefore  bool    // a GRU's reset gate comes before the product with R
	Peepholes    bool    // an LSTM's gates see c
	CoupledGates bool    // an LSTM's forget gate is 1 − i
	GateClip     float64 // bounds the input of each gate's function; 0 for none
	// The second direction takes from Activations what ReverseActivations leaves empty.
	Activations, ReverseActivations Activations

	Zoneout   bool // the recurrent dropout is zoneout, and not a held mask
	HoldMasks bool // a mask between layers is the same at every step
	CSteps    bool // the output has an LSTM's c at every step
}

// HasCorner reports whether the gradient jumps somewhere.
func (n Network) HasCorner() bool {
	return n.Clip != nil || n.ReadClip != nil || n.GateClip > 0 || slices.ContainsFunc(n.functions(), Activation.hasCorner)
}

// HasJump reports whether the output itself jumps somewhere.
func (n Network) HasJump() bool {
	return slices.ContainsFunc(n.functions(), func(a Activation) bool { return a.Function == ThresholdedReLU })
}

func (n Network) functions() (used []Activation) {
	for direction := range n.Directions {
		f := n.formulas(direction)
		used = append(used, f.Gate, f.Candidate, f.Output)
	}
	return slices.DeleteFunc(used, func(a Activation) bool { return a.Function == "" })
}

// Output gives the width of one direction's output and hidden state.
func (n Network) Output() int {
	if n.Projection > 0 {
		return n.Projection
	}
	return n.Hidden
}

// Unit is the weights of one direction of one layer. The slices are indexed by
// gate, and a bias or a peephole is a matrix of one row. What a network lacks is nil.
type Unit struct {
	W, R                     []Matrix
	InputBias, RecurrentBias []Matrix
	Projection               Matrix
	Peephole                 []Matrix
}

// Weights holds a network's weights or their gradients, indexed by
// layer*Directions + direction.
type Weights []Unit

// NewWeights gives zeroed weights.
func (n Network) NewWeights() Weights {
	perGate := func(present bool, rows, cols int) []Matrix {
		gates := make([]Matrix, n.Cell.Gates())
		for g := range gates {
			if present {
				gates[g] = NewMatrix(rows, cols)
			}
		}
		return gates
	}
	weights := make(Weights, n.Layers*n.Directions)
	for i := range weights {
		first, width := i < n.Directions, n.Directions*n.Output()
		if first {
			width = n.Input
		}
		weights[i] = Unit{
			W:             perGate(!first || !n.SkipInput, n.Hidden, width),
			R:             perGate(true, n.Hidden, n.Output()),
			InputBias:     perGate(n.InputBias, 1, n.Hidden),
			RecurrentBias: perGate(n.RecurrentBias, 1, n.Hidden),
		}
		if n.Projection > 0 {
			weights[i].Projection = NewMatrix(n.Projection, n.Hidden)
		}
		if n.Peepholes {
			weights[i].Peephole = perGate(true, 1, n.Hidden)
			weights[i].Peephole[candidateGate] = nil
		}
	}
	return weights
}

// Role is what a matrix does in its unit.
type Role string

// The roles.
const (
	InputMatrix      Role = "input matrix"
	RecurrentMatrix  Role = "recurrent matrix"
	ProjectionMatrix Role = "projection"
	InputBias        Role = "input bias"
	RecurrentBias    Role = "recurrent bias"
	Peephole         Role = "peephole"
)

// Part names one matrix of Weights.
type Part struct {
	Unit int
	Role Role
	Gate int
}

func (p Part) String() string {
	return fmt.Sprintf("%s of unit %d, gate %d", p.Role, p.Unit, p.Gate)
}

// At gives a part, or nil if the network lacks it.
func (w Weights) At(p Part) Matrix {
	if gates := w[p.Unit].gates(p.Role); p.Gate < len(gates) {
		return gates[p.Gate]
	}
	return nil
}

// All yields every part that the network has.
func (w Weights) All() iter.Seq2[Part, Matrix] {
	return func(yield func(Part, Matrix) bool) {
		for i, unit := range w {
			for _, role := range []Role{InputMatrix, RecurrentMatrix, ProjectionMatrix, InputBias, RecurrentBias, Peephole} {
				for g, m := range unit.gates(role) {
					if m != nil && !yield(Part{i, role, g}, m) {
						return
					}
				}
			}
		}
	}
}

func (u Unit) gates(role Role) []Matrix {
	switch role {
	case InputMatrix:
		return u.W
	case RecurrentMatrix:
		return u.R
	case InputBias:
		return u.InputBias
	case RecurrentBias:
		return u.RecurrentBias
	case Peephole:
		return u.Peephole
	default:
		return []Matrix{u.Projection}
	}
}
