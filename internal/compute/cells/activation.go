package cells

import "github.com/rnnshim/rnnshim/internal/basics/enum"

// Function is an elementwise function of x, and of up to two constants, α and β.
type Function int

// The functions, which are ONNX's. The values are part of the Go and C APIs.
const (
	Usual           Function = iota // the one that the cell has in that place
	Sigmoid                         // 1 / (1 + e⁻ˣ)
	TanhFunction                    // tanh x
	ReLUFunction                    // max(x, 0)
	HardSigmoid                     // min(max(αx + β, 0), 1)
	Affine                          // αx + β
	LeakyReLU                       // x if x ≥ 0, else αx
	ThresholdedReLU                 // x if x > α, else 0
	ScaledTanh                      // α tanh βx
	ELU                             // x if x ≥ 0, else α(eˣ − 1)
	Softsign                        // x / (1 + |x|)
	Softplus                        // log(1 + eˣ)

	FunctionCount = iota
)

func (f Function) String() string {
	return enum.Name(f, "usual", "sigmoid", "tanh", "relu", "hardsigmoid", "affine", "leakyrelu", "thresholdedrelu",
		"scaledtanh", "elu", "softsign", "softplus")
}

// Constants gives how many of α and β, in that order, the function takes.
func (f Function) Constants() int {
	switch f {
	case HardSigmoid, Affine, ScaledTanh:
		return 2
	case LeakyReLU, ThresholdedReLU, ELU:
		return 1
	}
	return 0
}

// Activation is a function with its constants. One that the function does not take must be 0.
type Activation struct {
	Function    Function
	Alpha, Beta float64
}

// Activations is the functions in a cell's three places. A cell may lack some of the places.
type Activations struct {
	Gate      Activation // of an LSTM's i, f and o, and a GRU's r and z
	Candidate Activation // of an LSTM's g, a GRU's n, and a plain RNN's h
	Output    Activation // of an LSTM's c, on its way to h
}
