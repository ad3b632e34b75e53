package problem

import (
	"slices"

	"github.com/rnnshim/rnnshim/internal/verify/reference"
)

// Tensor names one buffer of a problem.
type Tensor string

// The buffers.
const (
	X       Tensor = "x"
	Y       Tensor = "y"
	HX      Tensor = "hx"
	CX      Tensor = "cx"
	HY      Tensor = "hy"
	CY      Tensor = "cy"
	W       Tensor = "w"
	DX      Tensor = "dx"
	DY      Tensor = "dy"
	DHX     Tensor = "dhx"
	DCX     Tensor = "dcx"
	DHY     Tensor = "dhy"
	DCY     Tensor = "dcy"
	DW      Tensor = "dw"
	A       Tensor = "a"
	B       Tensor = "b"
	C       Tensor = "c"
	Work    Tensor = "work"
	Reserve Tensor = "reserve"
	States  Tensor = "states"

	CSteps          Tensor = "csteps" // an LSTM's c at every step
	DCSteps         Tensor = "dcsteps"
	PreparedW       Tensor = "prepared"
	RecurrentStates Tensor = "recurrent-states" // of the recurrent dropout's generator

	KV  Tensor = "kv" // the keys and values of cross-attention
	DKV Tensor = "dkv"

	V         Tensor = "v" // the values, where KV has the keys alone
	DV        Tensor = "dv"
	Residual  Tensor = "residual"
	DResidual Tensor = "dresidual"
)

// OptionalTensors may be NULL: the states, their gradients, and last dx.
var OptionalTensors = []Tensor{HX, CX, HY, CY, DHX, DCX, DHY, DCY, DX}

// Values holds tensors by name, in an order that is the same for every layout:
// sequence by sequence without padding, and weights as reference.Weights.All
// yields them.
type Values map[Tensor][]float64

// InputValues flattens a problem's inputs.
func InputValues(in reference.Inputs) Values {
	v := Values{}
	v.addSignals(in.In, X, HX, CX)
	v.addSignals(in.DOut, DY, DHY, DCY)
	v.addCSteps(in.DOut, DCSteps)
	v.addWeights(in.Weights, W)
	return v
}

// ResultValues flattens a problem's results.
func ResultValues(results reference.Results) Values {
	v := Values{}
	v.addSignals(results.Out, Y, HY, CY)
	v.addCSteps(results.Out, CSteps)
	v.addSignals(results.DIn, DX, DHX, DCX)
	v.addWeights(results.DWeights, DW)
	return v
}

func (v Values) addSignals(batch []reference.Signals, steps, h, c Tensor) {
	for _, s := range batch {
		v.add(steps, s.Steps)
		v.add(h, s.H)
		v.add(c, s.C)
	}
}

func (v Values) addCSteps(batch []reference.Signals, name Tensor) {
	for _, s := range batch {
		if s.CSteps != nil {
			v.add(name, s.CSteps)
		}
	}
}

func (v Values) addWeights(weights reference.Weights, name Tensor) {
	for _, m := range weights.All() {
		v.add(name, m)
	}
}

func (v Values) add(name Tensor, m reference.Matrix) {
	v[name] = append(v[name], slices.Concat(m...)...)
}
