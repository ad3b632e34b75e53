package onnx

import (
	"slices"
	"strings"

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

// axisOf gives the place of the steps or the batch in X.
func (l *layer) axisOf(r role) int {
	if first, _ := l.sequenceRoles(); r == first {
		return 0
	}
	return 1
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
		learn(batchAxis, h.shape[l.axisOf(batchAxis)])
	}
	y.shape = y.carried.shape()
}

// trimLengths drops sequence_lens if it says that every sequence is whole.
func (c *call) trimLengths(l *layer) {
	lengths := l.in[inputLengths]
	if lengths == nil {
		return
	}
	steps := c.length(l.in[inputX], l.axisOf(stepAxis))
	each := lengths.sizes()
	if lengths.fill != nil {
		each = shape{lengths.fill.size()}
	}
	if each != nil && !slices.ContainsFunc(each, func(length size) bool { return !length.equals(steps) }) {
		l.in[inputLengths] = nil
	}
}
