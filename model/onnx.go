package model

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/rnnshim/rnnshim/internal/files/onnx"
)

func readONNX(o *origin) (*contents, error) {
	// A missing file spoils only its own tensors, but a model that reaches out of its folder is refused whole.
	var trespass error
	graph, err := onnx.Read(o.SectionReader, func(name string) (*io.SectionReader, error) {
		file, err := o.sibling(name)
		if errors.Is(err, errOutside) {
			trespass = fmt.Errorf("its external data, %q, is outside the model's folder", name)
		}
		return file, err
	})
	if err := cmp.Or(trespass, err); err != nil {
		return nil, err
	}
	c := &contents{
		format: ONNX, tensors: graph.Tensors, rnns: map[string]savedRNN{},
		whyNoRNN: "the graph has no LSTM, GRU or RNN node; if its exporter unrolled the steps into other operators, " +
			"use the weights that it was exported from",
	}
	for name, found := range graph.RNNs {
		c.rnns[name] = onnxRNN{name, found}
	}
	return c, nil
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
	r := &recipe{Info: Info{Name: o.name, Config: n.Config}, h0: n.H0, c0: n.C0, uses: n.Uses, skipped: n.Skipped, warnings: n.Warnings}
	for _, block := range n.Blocks {
		r.pieces = append(r.pieces, piece{block.At, block.Tensor})
	}
	return r, r.Config.Validate()
}
