package rnn

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
)

// weightTable is the one definition of both weight layouts. All sizes count
// elements, and only the total is checked for overflow, since it bounds the rest.
type weightTable struct {
	layout                   WeightLayout
	directions               int
	first, later             layerTable
	matrices, weightElements int
	peepholes                Location // of the first pass; those of all passes come last
}

// layerTable is one direction of a layer. A part has all its gates together, and
// its offset counts from the layer's first matrix or its first bias.
type layerTable struct {
	parts            [partCount]Location
	matrices, biases int
}

func (t *weightTable) fill(c *Config) {
	t.layout, t.directions = c.WeightLayout, c.Directions()
	t.first.fill(c, 0)
	if c.Layers > 1 {
		t.later.fill(c, 1)
	}
	t.matrices = checked.Mul(t.directions, checked.Add(t.first.matrices, checked.Mul(c.Layers-1, t.later.matrices)))
	t.weightElements = checked.Add(t.matrices, checked.Mul(t.directions*c.Layers, t.first.biases))
	if c.Peepholes {
		t.peepholes = Location{Offset: t.weightElements, Rows: 1, Cols: checked.Mul(len(cells.Peepholes), c.HiddenSize)}
		t.weightElements = checked.Add(t.weightElements, checked.Mul(t.directions*c.Layers, t.peepholes.Cols))
	}
}

func (t *layerTable) fill(c *Config, layer int) {
	add := func(part Part, used *int, rows, cols int) {
		t.parts[part] = Location{Offset: *used, Rows: rows, Cols: cols}
		*used = checked.Add(*used, checked.Mul(rows, cols))
	}
	units := checked.Mul(c.Cell.Gates(), c.HiddenSize)
	if columns := c.inputColumns(layer); columns != 0 {
		add(InputMatrix, &t.matrices, units, columns)
	}
	add(RecurrentMatrix, &t.matrices, units, c.StateSize())
	if c.projects() {
		add(ProjectionMatrix, &t.matrices, c.StateSize(), c.HiddenSize)
	}
	if c.Bias == DoubleBias || c.Bias == InputBiasOnly {
		add(InputBias, &t.biases, 1, units)
	}
	if c.Bias == DoubleBias || c.Bias == RecurrentBiasOnly {
		add(RecurrentBias, &t.biases, 1, units)
	}
}

func (t *weightTable) weightBytes(dataType descriptor.DataType) int {
	return checked.Mul(t.weightElements, dataType.Size())
}

// locatePart locates all of a part's gates together.
func (t *weightTable) locatePart(layer, direction int, part Part) Location {
	if at := t.peepholes; part == PeepholeVector {
		at.Offset += (layer*t.directions + direction) * at.Cols
		return at
	}
	own, start := &t.first, 0
	if layer > 0 {
		own, start = &t.later, t.directions*(t.first.matrices+(layer-1)*t.later.matrices)
	}
	at, perDirection := own.parts[part], own.matrices
	if part >= InputBias {
		start, perDirection = t.matrices+layer*t.directions*own.biases, own.biases
	}
	switch {
	case at.Rows == 0:
	case t.layout == MIOpenLayout:
		at.Offset = start + t.directions*at.Offset + direction*at.Rows*at.Cols
	default:
		at.Offset += start + direction*perDirection
	}
	return at
}

// dropBiases makes it the table of the matrices alone, which come first in any mode.
func (t *weightTable) dropBiases() {
	clear(t.first.parts[InputBias:])
	clear(t.later.parts[InputBias:])
	t.weightElements, t.peepholes = t.matrices, Location{}
}
