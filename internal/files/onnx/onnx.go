// Package onnx finds the RNNs in an ONNX model, and reads its tensors.
//
// It is no runtime. It goes through the graph once, and works out for each value as much as holds
// for every input: its shape, its elements if it is a constant, and its order if it is an RNN's y
// in another shape. Whatever cannot be proved is unknown, so that a doubt leads to a refusal or to
// two RNNs in place of one, and never to a wrong answer.
//
// The file is walked field by field, since unmarshalling it would hold every tensor in memory.
package onnx

import (
	"fmt"
	"io"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

// The limits on a file.
const (
	maxDepth   = 64      // of subgraphs and function calls
	maxEntries = 1 << 20 // nodes, tensors and declared values
	maxText    = 1 << 16 // bytes of a name
	maxRank    = 32
	maxList    = 1 << 12 // numbers in an attribute that is followed
	maxRNNs    = 1 << 10
	maxCost    = 200 // operators behind one element of a constant
)

// Model is what a file holds.
type Model struct {
	// Tensors has the initializers and the Constant nodes' values, of subgraphs too.
	Tensors map[string]*arrayfile.Tensor
	RNNs    map[string]*RNN
	// Plumbing names the tensors that are shapes, axes or lone numbers, and no weights.
	Plumbing []string
	Bytes    int // of the file and its external data
}

// Sibling opens a file of external data, by the name that the model gives it.
type Sibling func(name string) (*io.SectionReader, error)

// Read goes through a model, and reads no tensor but for a few scalars and lists of sizes.
func Read(file *io.SectionReader, sibling Sibling) (*Model, error) {
	w := &wire{file: file}
	p := parser{wire: w}
	main, functions := p.model()
	if w.err != nil {
		return nil, w.err
	}
	e := newEvaluator(newStore(w, sibling), functions)
	e.run(main)
	rnns := e.rnns()
	if w.err != nil {
		return nil, w.err
	}
	return &Model{Tensors: e.tensors.byName, RNNs: rnns, Plumbing: e.plumbing, Bytes: e.held}, nil
}

// namespace gives each thing a name of its own, since those in a model are unique only within a graph.
type namespace[T any] struct {
	byName map[string]*T
	uses   map[string]int
}

func newNamespace[T any]() namespace[T] { return namespace[T]{map[string]*T{}, map[string]int{}} }

func (n namespace[T]) add(wanted string, thing *T) (name string) {
	for name = wanted; n.byName[name] != nil; name = fmt.Sprintf("%s#%d", wanted, n.uses[wanted]+1) {
		n.uses[wanted]++
	}
	n.byName[name] = thing
	return name
}
