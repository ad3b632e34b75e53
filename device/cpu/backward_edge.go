package cpu

import (
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// Going back, R's last few columns would take as long as a whole panel. So they are copied, transposed, and
// their part of dh is made by dot products. Those round in another way, so the choice must not depend on the threads.

// backwardEdge gives how many of R's columns go by dot products.
func backwardEdge(shape *compute.Shape, float *kernels.Float) int {
	// The rows pay for copying a column, the terms for summing across a vector, and the sequences for a step's further call.
	const fewestRows, fewestTerms, fewestSequences = 16, 64, 8
	cols, depth := shape.Output%float.Lanes, shape.Cell.Gates()*shape.Hidden
	pays := cols <= float.Lanes/4 && shape.Schedule.Rows >= fewestRows*cols && depth >= fewestTerms && shape.Schedule.Runs[0].Active >= fewestSequences
	if !pays || depth > longestChain || shape.Projects() || lateGates(shape) > 0 {
		return 0
	}
	return cols
}

// paddedEdge gives the columns that are multiplied. A whole tile's take no longer than two on their own, and
// the junk among them reaches only dh's unused lanes.
func paddedEdge(cols int, float *kernels.Float) int {
	if cols <= 1 {
		return cols
	}
	return checked.RoundUp(cols, float.DotCols)
}

// tiledOutputs gives the worker's columns of R that lie before the edge.
func (b *backwardPass) tiledOutputs() span { return b.outputs.below(b.Output - b.plan.edgeCols) }

func (b *backwardPass) hasEdge() bool { return b.tiledOutputs() != b.outputs }

func (b *backwardPass) turnEdge() {
	edge, first := b.w.area(b.plan.edge), b.tiledOutputs().count()
	for col := range b.outputs.count() - first {
		copyElements(operand{Addr: edge.At(col, 0).Addr, Pitch: b.size}, b.givenR().At(0, (first+col)*b.size), b.Cell.Gates()*b.Hidden, b.size)
	}
}

func (b *backwardPass) multiplyEdge() {
	p, bytes, cols := &b.product, b.tiledOutputs().count()*b.size, paddedEdge(b.plan.edgeCols, b.w.float)
	b.w.dots(&dotProduct{c: p.c.At(0, bytes), init: p.init.At(0, bytes), a: p.a, b: b.w.area(b.plan.edge), rows: p.rows, cols: cols, depth: p.depth})
}
