package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/rnn"
)

// configure takes the settings from the attributes, and the sizes from W and R.
func (l *layer) configure(c *call) (err error) {
	if l.cell == nil {
		if strings.Contains(l.node.operator.name, "Quant") {
			return errors.New("it is quantized; use the model from before quantization")
		}
		return errors.New("it is not one of the standard operators LSTM, GRU and RNN")
	}
	for _, a := range c.attributes {
		if !slices.Contains(commonAttributes, a.name) && !slices.Contains(l.attributes, a.name) {
			return fmt.Errorf("it has the unknown attribute %s", a.name)
		}
	}
	if len(c.in) > l.inputs || l.in[inputX] == nil || l.in[inputW] == nil || l.in[inputR] == nil {
		return fmt.Errorf("its inputs are %q, want X, W, R and up to %d more", l.node.inputs, l.inputs-inputB)
	}
	l.config = rnn.Config{
		Cell: l.Cell, Layers: 1, Peepholes: l.in[inputP] != nil, GateClip: c.float("clip"),
		ResetBefore: l.Cell == rnn.GRU && c.intOr("linear_before_reset", 0) == 0, CoupledGates: c.intOr("input_forget", 0) != 0,
	}
	switch direction := c.string("direction"); direction {
	case "", "forward":
	case "reverse":
		l.config.Reverse = true
	case "bidirectional":
		l.config.Bidirectional = true
	default:
		return fmt.Errorf("its direction is %q, want forward, reverse or bidirectional", direction)
	}
	layout := c.intOr("layout", 0)
	switch l.batchFirst = layout == 1; {
	case layout != 0 && layout != 1:
		return fmt.Errorf("its layout is %d, want 0 or 1", layout)
	case c.has("clip") && !(l.config.GateClip > 0):
		return fmt.Errorf("its clip is %v, want more than 0", l.config.GateClip)
	}
	return cmp.Or(l.findActivations(c), l.findSizes(c))
}

func (l *layer) findSizes(c *call) (err error) {
	for _, input := range [...]int{inputW, inputR} {
		if err := l.checkConstant(input); err != nil {
			return err
		}
		if s := l.in[input].shape.kept(); len(s) != 3 || s.Elements() < 1 {
			return fmt.Errorf("its %s has shape %v, want three axes that are not empty", inputNames[input], s)
		}
	}
	l.config.InputSize = l.in[inputW].shape[2].factor
	l.config.HiddenSize = c.intOr("hidden_size", l.in[inputR].shape[2].factor)
	if l.config.HiddenSize != l.in[inputR].shape[2].factor {
		return fmt.Errorf("its hidden_size is %d, but its R has shape %v", l.config.HiddenSize, l.in[inputR].shape.kept())
	}
	if l.config.HiddenSize > c.mostElements() {
		return fmt.Errorf("its hidden size is %d, which is out of proportion to the file", l.config.HiddenSize)
	}
	l.config.Type, err = (&arrayfile.Tensor{Name: "its W", Type: l.in[inputW].kind}).FloatType()
	return err
}

func (l *layer) checkConstant(input int) error {
	switch v := l.in[input]; {
	case !v.isConstant():
		return fmt.Errorf("its %s must be a constant, but %s", inputNames[input], v.why)
	case v.data == nil || !v.shape.isFixed():
		return fmt.Errorf("its %s has a shape that is not known until the model runs", inputNames[input])
	case !v.kind.IsFloat():
		return fmt.Errorf("its %s has type %s, want floating-point numbers", inputNames[input], v.kind)
	}
	return nil
}

func (l *layer) checkInputs() error {
	directions, hidden := l.config.Directions(), l.config.HiddenSize
	rows := len(l.gates) * hidden
	for input, want := range [inputCount]arrayfile.Shape{
		inputW: {directions, rows, l.config.InputSize}, inputR: {directions, rows, hidden},
		inputB: {directions, 2 * rows}, inputP: {directions, 3 * hidden},
	} {
		if want == nil || l.in[input] == nil {
			continue
		}
		if err := l.checkConstant(input); err != nil {
			return err
		}
		if has := l.in[input].shape.kept(); !slices.Equal(has, want) {
			return fmt.Errorf("its %s has shape %v, want %v", inputNames[input], has, want)
		}
	}
	return nil
}
