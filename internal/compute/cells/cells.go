// Package cells is the table of recurrent cells. Plans, back ends, faces and tests
// read a cell's row here, and none of them asks for a cell by name. Only the float64
// reference keeps its own formulas, so that it stays independent.
package cells

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// Cell is the function that an RNN applies at each step, and the number of its row.
type Cell int

// The cells. The values are part of the Go and C APIs.
const (
	ReLU Cell = iota
	Tanh
	LSTM
	GRU

	Count = iota
)

// The most that any row has.
const (
	MaxGates  = 4
	MaxStates = 2
)

// Spec is a row of the table.
type Spec struct {
	Name string
	// Gates is in the order of PyTorch and cuDNN, and MIOpenGates in that of MIOpen's weights.
	Gates, MIOpenGates []string
	// States is what a step hands to the next. The first is h, which is also the output.
	States []string
	// Saved is the planes that training keeps: each has a value for each hidden unit and row.
	Saved []string
	// Parts is the parameters that a layer can have. The settings may leave some out.
	Parts []Part
	// Phases is a forward step. The backward step takes the same phases in reverse.
	// W·x is not among them, since it does not wait for the step before.
	Phases []Phase
	// Usual is the functions that a [Variant] may replace. It is zero in a place that the cell lacks.
	Usual Activations

	// Clips says that the second state can be bounded.
	Clips bool
	// SplitsGradient says that a gate treats W·x + bW and R·h + bR differently. Each then
	// has a gradient of its own, and the two biases cannot be added up in advance.
	SplitsGradient bool
}

var (
	gateParts = []Part{InputMatrix, RecurrentMatrix, InputBias, RecurrentBias}
	lstmParts = []Part{InputMatrix, RecurrentMatrix, ProjectionMatrix, InputBias, RecurrentBias, PeepholeVector}

	sigmoid, tanh = Activation{Function: Sigmoid}, Activation{Function: TanhFunction}
)

var table = [Count]Spec{
	ReLU: {
		Name: "relu", Gates: []string{"h"}, MIOpenGates: []string{"h"},
		States: []string{"h"}, Saved: []string{"h'"}, Parts: gateParts,
		Phases: []Phase{product(RecurrentMatrix), elementwise(ReLUKernel)},
		Usual:  Activations{Candidate: Activation{Function: ReLUFunction}},
	},
	Tanh: {
		Name: "tanh", Gates: []string{"h"}, MIOpenGates: []string{"h"},
		States: []string{"h"}, Saved: []string{"h'"}, Parts: gateParts,
		Phases: []Phase{product(RecurrentMatrix), elementwise(TanhKernel)},
		Usual:  Activations{Candidate: tanh},
	},
	LSTM: {
		Name: "lstm", Gates: []string{"i", "f", "g", "o"}, MIOpenGates: []string{"i", "f", "o", "g"},
		States: []string{"h", "c"}, Saved: []string{"i", "f", "g", "o", "c"}, Parts: lstmParts,
		Phases: []Phase{product(RecurrentMatrix), elementwise(LSTMKernel), product(ProjectionMatrix)},
		Usual:  Activations{Gate: sigmoid, Candidate: tanh, Output: tanh},
		Clips:  true,
	},
	GRU: {
		Name: "gru", Gates: []string{"r", "z", "n"}, MIOpenGates: []string{"z", "r", "n"},
		States: []string{"h"}, Saved: []string{"r", "z", "n", "u_n"}, Parts: gateParts,
		Phases:         []Phase{product(RecurrentMatrix), elementwise(GRUKernel)},
		Usual:          Activations{Gate: sigmoid, Candidate: tanh},
		SplitsGradient: true,
	},
}

// Of gives the row of a valid cell. It must not be changed.
func Of(c Cell) *Spec { return &table[c] }

// IsValid reports whether the table has a row for a value.
func IsValid(c Cell) bool { return c >= 0 && c < Count }

// All gives each cell with its row.
func All() iter.Seq2[Cell, *Spec] {
	return func(yield func(Cell, *Spec) bool) {
		for c := range Cell(Count) {
			if !yield(c, &table[c]) {
				return
			}
		}
	}
}

// Names lists the cells for a message, as in "relu, tanh or gru". With a test, it
// lists those that pass.
func Names(passes func(*Spec) bool) string {
	var names []string
	for _, spec := range All() {
		if passes == nil || passes(spec) {
			names = append(names, spec.Name)
		}
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " or " + names[last]
	}
	return strings.Join(names, "")
}

func (c Cell) String() string {
	if !IsValid(c) {
		return fmt.Sprint(int(c))
	}
	return table[c].Name
}

// Gates gives the number of gates.
func (c Cell) Gates() int { return len(table[c].Gates) }

// Saved gives the number of values that training keeps for each hidden unit and row.
func (c Cell) Saved() int { return len(table[c].Saved) }

// HasC reports whether the cell has a second state, which is Hidden wide.
func (s *Spec) HasC() bool { return len(s.States) > 1 }

// Projects reports whether a layer of this cell can narrow h with a projection.
func (s *Spec) Projects() bool { return slices.Contains(s.Parts, ProjectionMatrix) }

// HasLateGate reports whether the last gate's product with R is a phase of its own.
func (s *Spec) HasLateGate() bool { return slices.Contains(s.Phases, lateProduct()) }

// GatePlaces gives each gate's place in a weight buffer that has the gates in the given order.
func (s *Spec) GatePlaces(order []string) (places [MaxGates]int) {
	for gate, name := range s.Gates {
		places[gate] = slices.Index(order, name)
	}
	return places
}
