package onnx

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/rnn"
)

// RNN is a recurrent node, or a stack of them. It may be faulty.
type RNN struct {
	// Network checks the RNN, and reads no weights. Its callers share what it gives.
	Network func() (*Network, error)

	*evaluator
	layers    []*layer
	twins     []*layer       // other nodes that compute the same
	operators map[string]int // the model's RNNs, counted by their operator
}

// Network is an RNN in the library's terms.
type Network struct {
	Config rnn.Config
	// BatchFirst is set if the graph holds X as (batch, steps, width): by the node's layout, or up to a Transpose before it.
	BatchFirst bool
	// Blocks has one gate each. What they leave out is zero.
	Blocks []Block
	// H0 and C0 are the constant initial states, (layers·directions, batch, hidden), or nil.
	H0, C0 *arrayfile.Tensor

	Uses     []string // the tensors that it is made from, and those that are no weights
	Skipped  []string // the other operators that compute on the model's inputs
	Warnings []string
}

// Block is the weights of one parameter.
type Block struct {
	At     rnn.Parameter
	Tensor *arrayfile.Tensor
}

func (r *RNN) network() (n *Network, err error) {
	first := r.layers[0]
	if first.fault != nil {
		return nil, first.blame(first.fault)
	}
	n = &Network{Config: first.config, Skipped: r.skippedOperators(), Warnings: r.warnings()}
	n.BatchFirst = first.batchFirst != first.in[inputX].isSwapped
	n.Config.Layers, n.Config.Bias = len(r.layers), rnn.NoBias
	elements := 0
	for index, l := range r.layers {
		if l.in[inputB] != nil {
			n.Config.Bias = rnn.DoubleBias
		}
		n.Config.Peepholes = n.Config.Peepholes || l.config.Peepholes
		n.Blocks = append(n.Blocks, l.blocks(index)...)
		elements = checked.Add(elements, l.in[inputW].data.count, l.in[inputR].data.count)
	}
	if elements < 0 || elements > r.mostElements() {
		return nil, first.blame(fmt.Errorf("its layers have more than %d weights, which is out of proportion to the file", r.mostElements()))
	}
	if n.H0, err = r.initialState(inputH); err != nil {
		return nil, err
	}
	if n.C0, err = r.initialState(inputC); err != nil {
		return nil, err
	}
	var used []*value
	for _, l := range slices.Concat(r.layers, r.twins) {
		used = append(used, l.in[inputW:]...)
	}
	n.Uses = append(tensorsBehind(used), r.plumbing...)
	return n, nil
}

func (l *layer) blame(cause error) error {
	return fmt.Errorf("the %v node %s: %w", l.node.operator, l.node.label(), cause)
}

// peepholePlaces has the place in P of the library's gates. The candidate has none.
var peepholePlaces = []int{0, 2, -1, 1}

func (l *layer) blocks(index int) (blocks []Block) {
	hidden, gates := l.config.HiddenSize, len(l.gates)
	for _, part := range []struct {
		rnn.Part
		input, skipped, columns int
		places                  []int
	}{
		{rnn.InputMatrix, inputW, 0, l.config.InputSize, l.gates},
		{rnn.RecurrentMatrix, inputR, 0, hidden, l.gates},
		{rnn.InputBias, inputB, 0, 1, l.gates},
		{rnn.RecurrentBias, inputB, gates, 1, l.gates},
		{rnn.PeepholeVector, inputP, 0, 1, peepholePlaces},
	} {
		v := l.in[part.input]
		if v == nil {
			continue
		}
		name := fmt.Sprintf("the %s of %s", inputNames[part.input], l.node.label())
		for direction := range l.config.Directions() {
			for gate, place := range part.places {
				if place >= 0 {
					start := direction*v.data.count/l.config.Directions() + (part.skipped+place)*hidden*part.columns
					at := rnn.Parameter{Layer: index, Direction: direction, Part: part.Part, Gate: gate}
					blocks = append(blocks, Block{at, v.data.tensor(name, start, arrayfile.Shape{hidden, part.columns})})
				}
			}
		}
	}
	return blocks
}

// initialState joins the layers' constant states. A layer that has none, or takes it from the
// model's inputs, starts from zeros.
func (r *RNN) initialState(input int) (*arrayfile.Tensor, error) {
	first := r.layers[0]
	states, batch, isSet := make([]*value, len(r.layers)), 1, false
	for i, l := range r.layers {
		state, err := r.constantState(l, input)
		if err != nil {
			return nil, l.blame(fmt.Errorf("its %s %w", inputNames[input], err))
		}
		if own := state.shape.kept()[1]; batch == 1 {
			batch = own
		} else if own != 1 && own != batch {
			return nil, l.blame(fmt.Errorf("its %s is for %d sequences, and that of the layer below for %d", inputNames[input], own, batch))
		}
		states[i], isSet = state, isSet || !state.isZero()
	}
	if !isSet {
		return nil, nil
	}
	each := arrayfile.Shape{first.config.Directions(), batch, first.config.HiddenSize}
	all := arrayfile.Shape{len(states) * each[0], each[1], each[2]}
	if all.Elements() < 0 || all.Elements() > r.mostElements() {
		return nil, first.blame(fmt.Errorf("its initial states have shape %v, which is out of proportion to the file", all))
	}
	sources := make([]*constant, len(states))
	for i, state := range states {
		sources[i] = r.broadcast(state.data, state.shape.kept(), each)
	}
	return r.joined(sources, 1).tensor("the "+inputNames[input]+" of "+first.node.label(), 0, all), nil
}

// constantState gives a state as (directions, batch, hidden), or with 1 for an axis along which it is repeated.
func (r *RNN) constantState(l *layer, input int) (*value, error) {
	filled := func(x element) *value { return &value{shape: fixedShape(1, 1, 1), fill: &x, data: repeated(x, 1)} }
	v := l.in[input]
	switch {
	case v == nil || v.onInput:
		return filled(element{}), nil
	case v.fill != nil:
		return filled(*v.fill), nil
	case v.data == nil:
		return nil, errors.New(v.why)
	case len(v.shape) != 3:
		return nil, fmt.Errorf("has shape %v, want three axes", v.shape.kept())
	case l.batchFirst:
		v = r.transposed(v, []int{1, 0, 2})
	}
	suits := func(length size, want int) bool { return !length.isFixed() || length.factor == want }
	if !suits(v.shape[0], l.config.Directions()) || !suits(v.shape[2], l.config.HiddenSize) || v.data.count == 0 {
		return nil, fmt.Errorf("has shape %v, want %d directions and %d units", l.in[input].shape.kept(), l.config.Directions(), l.config.HiddenSize)
	}
	return v, nil
}

func (r *RNN) warnings() (warnings []string) {
	first := r.layers[0]
	warn := func(l *layer, text string) { warnings = append(warnings, l.blame(errors.New(text)).Error()) }
	if lengths := first.in[inputLengths]; lengths != nil && !lengths.onInput {
		warn(first, "it has sequence_lens of its own, but every step is run unless lengths are given")
	}
	for _, input := range [...]int{inputH, inputC} {
		isComputed := func(l *layer) bool { return l.in[input] != nil && l.in[input].onInput && l.in[input].onWeights }
		if index := slices.IndexFunc(r.layers, isComputed); index >= 0 {
			warn(r.layers[index], "other nodes compute its "+inputNames[input]+", which is zero unless it is given")
		}
	}
	return warnings
}
