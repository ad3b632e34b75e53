package cpu

import (
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// An operand's last few columns cost a wide tile as much as a whole panel, which is a quarter too much at a width
// of 50. So such an edge is cut off and multiplied the other way round: its columns become the rows of tiles
// that go along the gates. Their sums are then moved into the gradient one by one. The bits are the same.

// edgeCols gives how many of an operand's columns are worth cutting off, in blocks of so many rows.
func edgeCols(cols, depth, lanes int) int {
	const fewestRows = 24 // for each column, to pay for moving its sums
	if rest := cols % lanes; rest <= lanes/2 && depth >= fewestRows*rest {
		return rest
	}
	return 0
}

// cutEdges leaves the terms with only their other columns.
func (j *gradientJob) cutEdges(float *kernels.Float) {
	for i, term := range j.Terms {
		cols := term.Operand.Cols
		first := cols - edgeCols(cols, min(j.DResult.Rows, inPlaceDepth), float.Lanes)
		j.Terms[i], j.edges[i] = colsOf(term, span{0, first}), colsOf(term, span{first, cols})
	}
	j.room.edgeSums = j.room.take(float.MR, float.NR[float.MR]*kernels.PanelBytes)
}

func (b *gradientBlock) multiplyEdges(gates span) {
	float := b.w.float
	width := float.NR[float.MR] * float.Lanes
	for first := gates.first; first < gates.end; first += width {
		for i := range b.edges {
			edge := &b.edges[i]
			tiles := checked.CeilDiv(edge.Operand.Cols, float.MR)
			for tile := range tiles {
				b.edgeTile(edge, span{first, first + width}.below(gates.end), evenPart(edge.Operand.Cols, 1, tiles, tile))
			}
		}
	}
}

func (b *gradientBlock) edgeTile(edge *compute.GradientTerm, gates, cols span) {
	w, args, size := b.w, &b.w.product, b.w.float.Size
	sums, gradient, panels := w.area(b.room.edgeSums), operandOf(edge.Gradient).At(gates.first, cols.first*size), panelsOf(gates.count(), size)
	a := w.transposed(b.rowsOf(edge.Operand, cols.first))
	args.C, args.Init, args.A, args.AStep, args.B = sums, b.initOf(sums), a.operand, a.step, b.rowsOf(b.DResult, gates.first)
	args.Depth, args.LastLanes, args.NextC = b.depth.count(), w.lastLanes(gates.count(), panels), 0
	args.FetchDownRows(operand{Addr: sums.Addr})
	if args.Init.Addr != 0 {
		for col := range cols.count() {
			copyElements(operand{Addr: sums.At(col, 0).Addr, Pitch: size}, gradient.At(0, col*size), gates.count(), size)
		}
	}
	w.float.Unpacked[cols.count()][panels](args)
	for col := range cols.count() {
		copyElements(gradient.At(0, col*size), operand{Addr: sums.At(col, 0).Addr, Pitch: size}, gates.count(), size)
	}
}
