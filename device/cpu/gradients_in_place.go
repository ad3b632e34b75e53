package cpu

import (
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// With nothing packed, a block may be larger than MatMul's, and the gradients pass through the cache less often.
const inPlaceGates, inPlaceDepth = 144, 384

func readsInPlace(g *compute.Gradients, float *kernels.Float) bool {
	// Rows that lie further apart compete for cache sets, and are so long that packing is little beside the rest.
	const widestBytes = 3 << 10
	return float.HasUnpacked && hasWideTiles(&float.Geometry) && max(g.Terms[0].Operand.Pitch(), g.Terms[1].Operand.Pitch()) <= widestBytes
}

// fetchList is the first so many cache lines of some rows, which tiles fetch a column each.
type fetchList struct {
	rows  operand
	lines int
}

// multiplyInPlace gives the bits of multiplyPacked. Between them its tiles fetch the next column of
// the operands, and the worker's next block of gates.
func (b *gradientBlock) multiplyInPlace(own span) {
	float, isLast := b.w.float, b.gates.end == own.end
	nextGates := fetchList{b.gatesAfter(own), panelsOf(b.gates.count(), float.Size) + 1}
	for i, term := range b.Terms {
		c, panels := operandOf(term.Gradient).At(b.gates.first, 0), panelsOf(term.Operand.Cols, float.Size)
		for panel, width := 0, 0; panel < panels; panel += width {
			width = nextWidth(float.NR[float.MR], panels-panel)
			x := b.rowsOf(term.Operand, panel*float.Lanes)
			nextColumn := fetchList{x.At(0, width*kernels.PanelBytes), width + 1}
			if panel+width == panels {
				nextColumn.rows = b.operandAfter(i, isLast)
			}
			b.w.product.LastLanes = b.w.lastLanes(term.Operand.Cols, panel+width)
			b.tilesDown(c.At(0, panel*kernels.PanelBytes), x, width, &nextColumn, &nextGates)
		}
	}
}

// operandAfter gives the rows that are multiplied after a term's.
func (b *gradientBlock) operandAfter(term int, endsRows bool) operand {
	next := (term + 1) % len(b.Terms)
	if b.Terms[next].Operand.Cols == 0 {
		next = term
	}
	rows := b.rowsOf(b.Terms[next].Operand, 0)
	if next <= term && endsRows {
		return rows.At(b.depth.count(), 0)
	}
	return rows
}

// tilesDown makes a column of tiles. They fetch from each list in turn, and then a line that they have anyway.
func (b *gradientBlock) tilesDown(c, x operand, panels int, lists ...*fetchList) {
	args, float := &b.w.product, b.w.float
	a := b.w.transposed(b.rowsOf(b.DResult, b.gates.first))
	args.C, args.A, args.AStep, args.B = c, a.operand, a.step, x
	args.Depth, args.NextC = b.depth.count(), float.MR*c.Pitch
	for left := b.gates.count(); left > 0; left -= float.MR {
		args.Init = b.initOf(args.C)
		args.FetchDownRows(operand{Addr: args.C.Addr})
		for _, list := range lists {
			if list.lines > 0 {
				args.FetchDownRows(list.rows)
				*list = fetchList{list.rows.At(0, kernels.PanelBytes), list.lines - 1}
				break
			}
		}
		float.Unpacked[min(left, float.MR)][panels](args)
		args.C, args.A = args.C.At(float.MR, 0), args.A.At(float.MR, 0)
	}
}
