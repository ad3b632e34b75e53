package device

import (
	"fmt"

	"github.com/rnnshim/rnnshim/descriptor"
)

// Cell is the function that an RNN applies at each step. Package rnn gives the
// formulas.
type Cell int

// The cells.
const (
	ReLU Cell = iota
	Tanh
	LSTM
	GRU

	CellCount = iota
)

// MaxGates is the most gates that a cell has.
const MaxGates = 4

var cells = [CellCount]struct {
	name         string
	gates, saved int
}{
	ReLU: {"relu", 1, 1}, // saves h'
	Tanh: {"tanh", 1, 1}, // saves h'
	LSTM: {"lstm", 4, 5}, // gates i, f, g, o; saves them and the previous c
	GRU:  {"gru", 3, 4},  // gates r, z, n; saves them and the recurrent term of n
}

func (c Cell) String() string {
	if c < 0 || c >= CellCount {
		return fmt.Sprint(int(c))
	}
	return cells[c].name
}

// Gates gives the number of gates.
func (c Cell) Gates() int { return cells[c].gates }

// Saved gives the number of values that training keeps for each hidden unit
// and row.
func (c Cell) Saved() int { return cells[c].saved }

// Clip bounds an LSTM's cell state, before its tanh. The gradient is 0 where a
// bound bites.
type Clip struct {
	Enabled  bool
	Min, Max float64
	// ClampNaN turns a NaN into Min. Otherwise it stays a NaN.
	ClampNaN bool
}

// Shape is the sizes of one layer's work.
type Shape struct {
	Cell       Cell
	Type       descriptor.DataType
	Input      int // columns of W; 0 if x itself is added to every gate
	Hidden     int
	Output     int // below Hidden if the layer projects
	Directions int
	Schedule   *descriptor.Schedule // has at least one row
	// IsPrepared makes Forward take each pass's Prepared for its weights. Which of
	// the others are 0 still tells which are absent.
	IsPrepared bool
}

// Projects reports whether the cell's output goes through a projection matrix.
func (s Shape) Projects() bool { return s.Output != s.Hidden }

// Layer is one layer of an RNN at work. Its matrices have a row for each row of
// the schedule, but for the states, which have one for each rank.
type Layer struct {
	Shape
	Clip Clip
	// GatePlace gives each gate's place among the blocks of Hidden rows that make
	// up W, R and the biases, and among the column blocks of the gate gradients.
	GatePlace [MaxGates]int

	X Matrix // Forward's input
	Y Matrix // Forward's output, or Backward's dy: Output columns for each direction

	Passes [2]Pass // forward in time, then in reverse
}

// Pass is one direction of a [Layer].
type Pass struct {
	// The weights are dense, and an absent one is 0.
	W, R         Addr // [gates·Hidden][Input] and [gates·Hidden][Output]
	BiasW, BiasR Addr // [gates·Hidden]
	Projection   Addr // [Output][Hidden]
	Prepared     Addr // all of them, in a [Preparer]'s form

	// Forward turns the initial states into the final ones. Backward turns the
	// gradients of the final states into those of the initial ones.
	H, C Matrix

	// Forward fills these in training. In inference they are zero, except that a
	// layer that projects gets an Unprojected with a row for each rank, to work in.
	Saved       Matrix // Cell.Saved blocks of Hidden columns
	Previous    Matrix // the h that each row started from
	Unprojected Matrix // the cell's output, if the layer projects

	// Backward fills these, and changes none of the above three.
	DInput     Matrix // the gradient of W·x + BiasW
	DRecurrent Matrix // of R·h + BiasR; the same matrix as DInput except in a GRU
	DOutput    Matrix // of h', if the layer projects
}
