package rnn

import "github.com/rnnshim/rnnshim/internal/compute/cells"

// Function is an elementwise function of x, and of up to two constants, α and β.
type Function = cells.Function

// The functions, which are ONNX's.
const (
	UsualFunction   = cells.Usual           // the one that the cell has in that place
	Sigmoid         = cells.Sigmoid         // 1 / (1 + e⁻ˣ)
	TanhFunction    = cells.TanhFunction    // tanh x
	ReLUFunction    = cells.ReLUFunction    // max(x, 0)
	HardSigmoid     = cells.HardSigmoid     // min(max(αx + β, 0), 1)
	Affine          = cells.Affine          // αx + β
	LeakyReLU       = cells.LeakyReLU       // x if x ≥ 0, else αx
	ThresholdedReLU = cells.ThresholdedReLU // x if x > α, else 0
	ScaledTanh      = cells.ScaledTanh      // α tanh βx
	ELU             = cells.ELU             // x if x ≥ 0, else α(eˣ − 1)
	Softsign        = cells.Softsign        // x / (1 + |x|)
	Softplus        = cells.Softplus        // log(1 + eˣ)
)

// Activation is a Function with its Alpha and Beta. These have no defaults, and one that the
// function does not take must be 0.
type Activation = cells.Activation

// Activations is the functions in a cell's three places: Gate, for an LSTM's i, f and o and a
// GRU's r and z; Candidate, for an LSTM's g, a GRU's n and a plain RNN's h; and Output, for an
// LSTM's c on its way to h.
type Activations = cells.Activations
