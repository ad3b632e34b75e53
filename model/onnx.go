package model

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/rnnshim/rnnshim/internal/files/onnx"
	"github.com/rnnshim/rnnshim/rnn"
)

var errNoRecurrentNode = errors.New("the graph has no LSTM, GRU or RNN node; " +
	"if its exporter unrolled the steps into other operators, use the weights that it was exported from")

func readONNX(o *origin) (*contents, error) {
	graph, err := onnx.Read(o.SectionReader, o.sibling)
	if err != nil {
		return nil, err
	}
	c := &contents{format: ONNX, tensors: graph.Tensors, rnns: map[string]savedRNN{}}
	if err := checkSomeRNNIsSound(graph.RNNs); err != nil {
		if c.whyNoRNN = err.Error(); len(graph.RNNs) == 0 {
			c.rnns = unrolledCells(graph)
		}
		return c, nil
	}
	for name, found := range graph.RNNs {
		c.rnns[name] = onnxRNN{name, found}
	}
	return c, nil
}

// checkSomeRNNIsSound spares the user a choice among nodes that all fail, as a quantized model's do.
func checkSomeRNNIsSound(rnns map[string]*onnx.RNN) (first error) {
	for _, name := range slices.Sorted(maps.Keys(rnns)) {
		_, err := rnns[name].Network()
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return cmp.Or(first, errNoRecurrentNode)
}

type onnxRNN struct {
	name string
	*onnx.RNN
}

func (o onnxRNN) recipe() (*recipe, error) {
	n, err := o.Network()
	if err != nil {
		return nil, err
	}
	r := &recipe{
		Info: Info{Name: o.name, Config: n.Config}, h0: n.H0, c0: n.C0, batchFirst: n.BatchFirst,
		uses: n.Uses, skipped: slices.Clone(n.Skipped), warnings: slices.Clone(n.Warnings),
	}
	for _, block := range n.Blocks {
		r.pieces = append(r.pieces, piece{block.At, block.Tensor})
	}
	return r, r.Config.Validate()
}

// unrolledCells finds PyTorch's Cell modules, which it exports as products of tensors that keep their names. An
// exporter drops the name of a tensor that it folds, so only a cell with all four is known to be whole.
func unrolledCells(graph *onnx.Model) map[string]savedRNN {
	d := &stateDict{tensors: maps.Clone(graph.Tensors), fileBytes: graph.Bytes}
	for _, name := range graph.Plumbing {
		delete(d.tensors, name)
	}
	cells := map[string]savedRNN{}
	for name, named := range d.contents().rnns {
		if r, err := named.recipe(); err == nil && r.SavedAsCell && r.Config.Bias == rnn.DoubleBias {
			cells[name] = unrolledCell{named, graph.Plumbing}
		}
	}
	return cells
}

type unrolledCell struct {
	savedRNN
	plumbing []string
}

func (u unrolledCell) recipe() (*recipe, error) {
	r, err := u.savedRNN.recipe()
	if err != nil {
		return nil, err
	}
	r.uses = append(r.uses, u.plumbing...)
	r.warnings = append(r.warnings, "the graph has no recurrent node, so "+r.Name+" is known only by its tensors' names, "+
		"and is run as PyTorch's cell with no initial state of its own")
	return r, nil
}
