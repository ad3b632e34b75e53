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

// The inputs of a recurrent node.
const (
	inputX = iota
	inputW
	inputR
	inputB
	inputLengths
	inputH
	inputC
	inputP
	inputCount
)

var inputNames = [inputCount]string{"X", "W", "R", "B", "sequence_lens", "initial_h", "initial_c", "P"}

// cell is one of the three recurrent operators.
type cell struct {
	rnn.Cell
	gates      []int // the place in the file of each of the library's gates
	inputs     int
	attributes []string // besides the common ones
	functions  []rnn.Function
}

var (
	cells = map[operatorID]*cell{
		{name: "RNN"}: {rnn.Tanh, []int{0}, inputC, nil, []rnn.Function{rnn.TanhFunction}},
		{name: "GRU"}: {rnn.GRU, []int{1, 0, 2}, inputC, []string{"linear_before_reset"}, []rnn.Function{rnn.Sigmoid, rnn.TanhFunction}},
		{name: "LSTM"}: {
			rnn.LSTM, []int{0, 2, 3, 1}, inputCount, []string{"input_forget"}, []rnn.Function{rnn.Sigmoid, rnn.TanhFunction, rnn.TanhFunction},
		},
	}
	commonAttributes = []string{
		"activation_alpha", "activation_beta", "activations", "clip", "direction", "hidden_size", "layout", "output_sequence",
	}
)

// isRecurrent also takes in other domains' recurrent operators, so that they are refused by name.
func isRecurrent(id operatorID) bool {
	return cells[id] != nil || strings.Contains(id.name, "LSTM") || strings.Contains(id.name, "GRU") || strings.Contains(id.name, "RNN")
}

// layer is a recurrent node.
type layer struct {
	*cell
	node       *node
	region     *graph
	index      int
	in         [inputCount]*value
	config     rnn.Config
	batchFirst bool
	fault      error

	below   *layer   // the one whose Y is this one's X
	above   []*layer // those whose X is this one's Y
	escapes bool     // its Y has some other use
}

func (c *call) recurrent() []*value {
	l := &layer{cell: cells[c.node.operator], node: c.node, region: c.scope.region, index: len(c.layers)}
	c.layers = append(c.layers, l)
	copy(l.in[:], c.in)
	if l.fault = l.configure(c); l.fault == nil {
		l.fault = l.checkInputs()
	}
	outputs := make([]*value, len(c.node.outputs))
	for i := range outputs {
		outputs[i] = &value{dependence: dependence{onInput: true, onWeights: true, onLayers: len(c.layers)}}
	}
	if l.fault != nil {
		escape(c.in...)
		return c.complete(outputs, c.in)
	}
	escape(c.in[1:]...)
	l.findBelow()
	if len(outputs) > 0 {
		c.describeY(outputs[0], l)
	}
	c.trimLengths(l)
	return c.complete(outputs, c.in)
}

// sequenceRoles gives the first two axes of X.
func (l *layer) sequenceRoles() (first, second role) {
	if l.batchFirst {
		return batchAxis, stepAxis
	}
	return stepAxis, batchAxis
}

func (l *layer) findBelow() {
	x := l.in[inputX]
	if first, second := l.sequenceRoles(); x.carried != nil && x.carried.isInput(x.shape, first, second) {
		l.below = x.carried.from
		l.below.above = append(l.below.above, l)
	} else {
		escape(x)
	}
}

func (c *call) describeY(y *value, l *layer) {
	y.kind = l.in[inputW].kind
	y.carried = &carried{from: l, order: []role{stepAxis, directionAxis, batchAxis, unitAxis}}
	if l.batchFirst {
		y.carried.order = []role{batchAxis, stepAxis, directionAxis, unitAxis}
	}
	lengths := &y.carried.lengths
	first, second := l.sequenceRoles()
	lengths[first], lengths[second] = c.length(l.in[inputX], 0), c.length(l.in[inputX], 1)
	lengths[directionAxis], lengths[unitAxis] = fixed(l.config.Directions()), fixed(l.config.HiddenSize)

	// Converters write lengths into reshapes that X's shape does not show, and a state's or a declaration does.
	learn := func(r role, length size) {
		if length.isFixed() && !lengths[r].isFixed() {
			lengths[r] = length
		}
	}
	if declared := c.declaredShape(c.scope.types[c.node.outputs[0]]); len(declared) == int(roleCount) {
		for axis, r := range y.carried.order {
			learn(r, declared[axis])
		}
	}
	if h := l.in[inputH]; h != nil && len(h.shape) == 3 {
		learn(batchAxis, h.shape[slices.Index([]role{first, second}, batchAxis)])
	}
	y.shape = y.carried.shape()
}

// trimLengths drops sequence_lens if it says that every sequence is whole.
func (c *call) trimLengths(l *layer) {
	lengths := l.in[inputLengths]
	if lengths == nil {
		return
	}
	first, second := l.sequenceRoles()
	steps := c.length(l.in[inputX], slices.Index([]role{first, second}, stepAxis))
	each := lengths.sizes()
	if lengths.fill != nil {
		each = shape{lengths.fill.size()}
	}
	if each != nil && !slices.ContainsFunc(each, func(length size) bool { return !length.equals(steps) }) {
		l.in[inputLengths] = nil
	}
}

// configure takes the settings from the attributes, and the sizes from W and R.
func (l *layer) configure(c *call) (err error) {
	if l.cell == nil {
		if strings.Contains(l.node.operator.name, "Quant") {
			return errors.New("it is quantised; use the model from before quantisation")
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
