package compute

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/compute/sched"
)

// Clip bounds an LSTM's cell state, before its tanh. The gradient is 0 where a
// bound bites.
type Clip struct {
	Enabled  bool
	Min, Max float64
	// ClampNaN turns a NaN into Min. Otherwise it stays a NaN.
	ClampNaN bool
	// OnRead keeps the state as it is, and bounds it wherever it is read, as cuDNN does.
	OnRead bool
}

// Masks is how dropout acts on a layer's recurrence, through each pass's Factors.
type Masks uint8

// The kinds of mask.
const (
	NoMasks Masks = iota
	// HeldMasks multiplies the h that R sees, and nothing else, by the factors. They have
	// Output columns, and a row for each position.
	HeldMasks
	// Zoneout makes each state d∘new + (1−d)∘old at the end of a step, where d is the factors. They have
	// Output columns for h, then Hidden for any c, and a row for each row. Their stride may be 0.
	Zoneout
)

// Shape is the sizes of one layer's work.
type Shape struct {
	Cell       cells.Cell
	Variant    *cells.Variant // nil for the usual cell
	Type       descriptor.DataType
	Input      int // columns of W; 0 if x itself is added to every gate
	Hidden     int
	Output     int // below Hidden if the layer projects
	Directions int
	Schedule   *sched.Schedule // has at least one row
	// IsPrepared makes Forward take each pass's Prepared for its weights. Which of
	// the others are 0 still tells which are absent.
	IsPrepared bool
	// Precision is that of prepared matrices. Given is that of the caller's, which for Forward in inference
	// may be a 16-bit type's. Both are full unless the back end is a [Reducer]. But see [HalfMultiplier].
	Precision, Given Precision
	Reverse          bool // the one direction runs from the last step to the first
	Masks            Masks
	// HasCSteps says that the call's last layer has [Layer.CSteps].
	HasCSteps bool
	// Trains says that the passes write or read what is kept for the gradients.
	Trains bool
}

// Row gives the row of the cell table by which the layer runs.
func (s *Shape) Row() *cells.Spec { return cells.Row(s.Cell, s.Variant) }

// MatrixType gives the type of the matrices that are not prepared.
func (s *Shape) MatrixType() descriptor.DataType {
	if s.Given == FullPrecision {
		return s.Type
	}
	return HalfType(s.Given)
}

// RunsInReverse reports whether a direction's forward pass goes against time.
func (s *Shape) RunsInReverse(direction int) bool { return s.Reverse || direction == 1 }

// Projects reports whether the cell's output goes through a projection matrix.
func (s Shape) Projects() bool { return s.Output != s.Hidden }

// Layer is one layer of an RNN at work. Its matrices have a row for each row of
// the schedule, but for the states, which have one for each position.
type Layer struct {
	Shape
	// Later says that the shape is the second of [Work.Layers], and not the first.
	Later bool
	Clip  Clip
	// GatePlace gives each gate's place among the blocks of Hidden rows that make
	// up W, R and the biases, and among the column blocks of the gate gradients.
	GatePlace [cells.MaxGates]int

	X Matrix // Forward's input
	Y Matrix // Forward's output, or Backward's dy: Output columns for each direction
	// CSteps, unless it is zero, is Forward's c after each step, or Backward's gradient of that:
	// Hidden columns for each direction.
	CSteps Matrix

	Passes [2]Pass // forward in time, then in reverse
}

// Pass is one direction of a [Layer].
type Pass struct {
	// The weights are dense, and an absent one is 0.
	W, R         Addr // [gates·Hidden][Input] and [gates·Hidden][Output]
	BiasW, BiasR Addr // [gates·Hidden]
	Projection   Addr // [Output][Hidden]
	Peepholes    Addr // [3][Hidden], in the order of [cells.Peepholes]; Backward has none
	Prepared     Addr // all of them, in a [Preparer]'s form

	// Forward turns the initial states into the final ones. Backward turns the
	// gradients of the final states into those of the initial ones.
	H, C    Matrix
	Ends    [cells.MaxStates]StateEnds // only for a [StateCarrier]
	Factors Matrix                     // as [Shape.Masks] says

	// Forward fills these in training. In inference they are zero, except that a
	// layer whose step has a second product gets a Midway with a row for each position, to work in.
	Saved    Matrix // a block of Hidden columns for each of its row's saved planes
	Previous Matrix // the h that each row started from, without any mask
	Midway   Matrix // the operand of a second product: the cell's output before a projection, or r∘h

	// Backward fills these, and changes none of the above three.
	DInput     Matrix // the gradient of W·x + BiasW
	DRecurrent Matrix // of R·h + BiasR; the same matrix as DInput unless the cell splits the gradient
	DOutput    Matrix // of h', if the layer projects
}
