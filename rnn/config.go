// Package rnn defines the RNN descriptor and runs recurrent networks, forward
// and backward.
//
// With s the logistic function, a = W·x + bW and u = R·h + bR for each gate:
//
//	ReLU, Tanh  h' = f(a + u)
//	LSTM        c' = s(a_f+u_f)*c + s(a_i+u_i)*tanh(a_g+u_g)
//	            h' = s(a_o+u_o)*tanh(c'), then the projection if there is one
//	GRU         r = s(a_r+u_r), z = s(a_z+u_z), n = tanh(a_n + r*u_n)
//	            h' = (1-z)*n + z*h
//
// [Config] has their variants, and docs/rnn.md the formulas of those.
//
// # Internal names
//
// These serve the library's other packages, and any release may change them, with
// their methods and constants: [Call], [Sole], [Stepper.Sole], [Face] and [Held].
package rnn

import (
	"cmp"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/enum"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/status"
)

// Cell is the function applied at each step.
type Cell = device.Cell

// The cells. Gates are numbered as in PyTorch and cuDNN, in every weight layout.
const (
	ReLU = cells.ReLU
	Tanh = cells.Tanh
	LSTM = cells.LSTM // input, forget, candidate, output
	GRU  = cells.GRU  // reset, update, candidate
)

// Clip bounds an LSTM's cell state, before its tanh, to Min and Max if it is Enabled. The
// gradient is 0 where a bound bites. ClampNaN turns a NaN into Min; otherwise it stays a NaN.
//
// OnRead keeps the state as it is, and bounds it wherever it is read, as cuDNN does. So the initial
// state is bounded too, and the final one is not. That is for the usual LSTM, and not its variants.
type Clip = device.Clip

// Bias says which biases the weights include.
type Bias int

// The bias modes.
const (
	DoubleBias Bias = iota // bW and bR, as in PyTorch
	NoBias
	InputBiasOnly
	RecurrentBiasOnly
)

func (b Bias) String() string { return enum.Name(b, "double", "none", "input", "recurrent") }

// MaxLayers is the most layers that a network can have.
const MaxLayers = 1 << 20

// Config is an RNN descriptor's settings.
type Config struct {
	Cell          Cell
	Type          descriptor.DataType // of the data, states, weights and gradients
	InputSize     int
	HiddenSize    int
	Layers        int
	Bidirectional bool
	Bias          Bias
	WeightLayout  WeightLayout

	// SkipInput adds x itself to every gate of the first layer, which then has no
	// input matrices. InputSize must equal HiddenSize.
	SkipInput bool
	// ProjectionSize narrows an LSTM's h. 0 and HiddenSize both mean no projection.
	ProjectionSize int
	Clip           Clip

	// Reverse runs the one direction from each sequence's last step to its first.
	Reverse bool
	// ResetBefore makes a GRU apply its reset gate before the product with R, as ONNX's does by
	// default, and Keras's with reset_after=False.
	ResetBefore bool
	// Peepholes lets an LSTM's gates see c, through the weights of [PeepholeVector].
	Peepholes bool
	// CoupledGates makes an LSTM's forget gate 1 − i. The forget gate's weights keep their
	// place, have no effect, and get zero gradients.
	CoupledGates bool
	// GateClip, if above 0, bounds the input of each gate's function, the candidate's too, to ±GateClip.
	GateClip float64
	// Activations replaces the cell's functions. ReverseActivations replaces them once more, in
	// the second direction of a bidirectional network.
	Activations, ReverseActivations Activations

	// Zoneout makes the recurrent dropout keep each unit's old state at the dropout's rate,
	// drawn anew at each step. Otherwise it masks the h that R sees, with a mask that is
	// held across all steps of a sequence.
	Zoneout bool
	// HoldMasks holds each mask between layers across all steps of a sequence.
	HoldMasks bool

	// Precision is what [Config.PrepareWeights] keeps of the matrices. If it is reduced, the
	// RNN runs only inference, on the CPU and on prepared weights.
	Precision Precision
	// Math says what a GPU may round the factors of products to.
	Math device.Math
}

// Directions gives 1 or 2.
func (c *Config) Directions() int {
	if c.Bidirectional {
		return 2
	}
	return 1
}

// StateSize gives the width of h. That of c is HiddenSize.
func (c *Config) StateSize() int { return cmp.Or(c.ProjectionSize, c.HiddenSize) }

// OutputSize gives the width of y: the forward direction's h, then the reverse's.
func (c *Config) OutputSize() int { return c.Directions() * c.StateSize() }

func (c *Config) spec() *cells.Spec { return cells.Of(c.Cell) }

// suits reports whether a cell has the options that the settings ask for.
func (c *Config) suits(cell *cells.Spec) bool {
	return (cell.Projects() || !c.projects()) && (cell.Clips || !c.Clip.Enabled)
}

func (c *Config) projects() bool { return c.StateSize() != c.HiddenSize }

// hasMidway reports whether a step has a second product, whose operand it makes midway.
func (c *Config) hasMidway() bool { return c.projects() || c.ResetBefore }

// statesSize gives the width of h and any c together.
func (c *Config) statesSize() int {
	if c.spec().HasC() {
		return c.StateSize() + c.HiddenSize
	}
	return c.StateSize()
}

// inputColumns gives the width of a layer's input matrices.
func (c *Config) inputColumns(layer int) int {
	switch {
	case layer > 0:
		return c.OutputSize()
	case c.SkipInput:
		return 0
	}
	return c.InputSize
}

// Validate tells whether Set would accept the settings.
func (c *Config) Validate() error { return c.tabulate(&weightTable{}) }

// tabulate validates the settings, and fills a zero table for them.
func (c *Config) tabulate(table *weightTable) error {
	if err := c.firstFault(); err != nil {
		return err.About(descriptor.KindRNN, 0)
	}
	if table.fill(c); table.weightBytes(c.Type.Compute()) < 0 {
		return status.BadParameter.Errorf("the size of the weights overflows 64 bits, with input size %d, hidden size %d and %d layers", c.InputSize, c.HiddenSize, c.Layers).About(descriptor.KindRNN, 0)
	}
	return c.Type.Validate()
}

func (c *Config) firstFault() *status.Error {
	bad := status.BadParameter.Errorf
	switch {
	case !cells.IsValid(c.Cell):
		return bad("the cell is %v, want %s", c.Cell, cells.Names(nil))
	case c.InputSize < 1:
		return bad("the input size is %d, want 1 or more", c.InputSize)
	case c.HiddenSize < 1:
		return bad("the hidden size is %d, want 1 or more", c.HiddenSize)
	case c.Layers < 1 || c.Layers > MaxLayers:
		return bad("the number of layers is %d, want 1 to %d", c.Layers, MaxLayers)
	case c.Bias < DoubleBias || c.Bias > RecurrentBiasOnly:
		return bad("the bias mode is %v, want double, none, input or recurrent", c.Bias)
	case c.WeightLayout != CuDNNLayout && c.WeightLayout != MIOpenLayout:
		return bad("the weight layout is %v, want cudnn or miopen", c.WeightLayout)
	case c.SkipInput && c.InputSize != c.HiddenSize:
		return bad("the input size is %d, want the hidden size, %d, in skip-input mode", c.InputSize, c.HiddenSize)
	case c.ProjectionSize < 0 || c.ProjectionSize > c.HiddenSize:
		return bad("the projection size is %d, want 0 to the hidden size, %d", c.ProjectionSize, c.HiddenSize)
	case !c.suits(c.spec()):
		return bad("the cell is %v, want %s for projection or clipping", c.Cell, cells.Names(c.suits))
	case c.Clip.Enabled && !(c.Clip.Min <= c.Clip.Max):
		return bad("the clipping bounds are %v and %v, want the lower one first", c.Clip.Min, c.Clip.Max)
	case c.WeightLayout == MIOpenLayout && (c.projects() || c.Bias == InputBiasOnly || c.Bias == RecurrentBiasOnly):
		return status.NotSupported.Errorf("MIOpen's weight layout has no place for a projection or a single bias")
	}
	return cmp.Or(c.variantFault(), c.precisionFault(), compute.MathFault(c.Math))
}
