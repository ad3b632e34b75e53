package cpu

import "github.com/rnnshim/rnnshim/internal/kernels"

// With nothing packed, a block may be larger than MatMul's, and the gradients pass through the cache less often.
const inPlaceGates, inPlaceDepth = 288, 384

// Rows that lie further apart compete for cache sets.
const widestInPlaceBytes = 3 << 10

// planInPlace gives a shallow block more gates, among which to share the copying of a column.
func (r *gradientRoom) planInPlace(rows int, tile tileShape) {
	r.depth = min(rows, inPlaceDepth)
	r.gates = inPlaceGates * inPlaceDepth / r.depth
	r.copied = r.take(1, r.depth*tile.panels*kernels.PanelBytes)
}

// readsWellInPlace reports whether an operand is not worth a copy, which costs about 2%. Every vector of
// a row that starts within a cache line lies in two, which slows the tiles by a tenth.
func readsWellInPlace(x operand) bool {
	return x.Addr%kernels.PanelBytes == 0 && x.Pitch%kernels.PanelBytes == 0 && x.Pitch <= widestInPlaceBytes
}

// column gives a tile's width of an operand where tiles read it fastest.
func (b *gradientBlock) column(x operand, cols int) operand {
	const fewestTiles = 8
	w := b.w
	if readsWellInPlace(x) || b.gates.count() < fewestTiles*b.tile.rows {
		return x
	}
	copied := operand{Addr: w.area(b.room.copied).Addr, Pitch: panelsOf(cols, w.float.Size) * kernels.PanelBytes}
	w.block = kernels.Block{Dst: copied, Src: x, Rows: b.depth.count(), Count: cols}
	w.float.Copy(&w.block)
	return copied
}

// fetchList is the first so many cache lines of some rows, which tiles fetch a column each.
type fetchList struct {
	rows  operand
	lines int
}

// take gives the next column of lines.
func (l *fetchList) take() operand {
	rows := l.rows
	l.rows, l.lines = rows.At(0, kernels.PanelBytes), l.lines-1
	return rows
}

// multiplyInPlace gives the bits of multiplyPacked. Between them its tiles fetch the next column of
// the operands, and the worker's next block of gates.
func (b *gradientBlock) multiplyInPlace(own span) {
	float, isLast := b.w.float, b.gates.end == own.end
	nextGates := fetchList{b.gatesAfter(own), panelsOf(b.gates.count(), float.Size) + 1}
	for i, term := range b.terms {
		c, panels := operandOf(term.Gradient).At(b.gates.first, 0), panelsOf(term.Operand.Cols, float.Size)
		for panel, width := 0, 0; panel < panels; panel += width {
			width = nextWidth(b.tile.panels, panels-panel)
			x := b.rowsOf(term.Operand, panel*float.Lanes)
			nextColumn := fetchList{x.At(0, width*kernels.PanelBytes), width + 1}
			if panel+width == panels {
				nextColumn.rows = b.operandAfter(i, isLast)
			}
			b.w.product.LastLanes = b.w.lastLanes(term.Operand.Cols, panel+width)
			b.tilesDown(c.At(0, panel*kernels.PanelBytes), b.column(x, (width-1)*float.Lanes+b.w.product.LastLanes), width, &nextColumn, &nextGates)
		}
	}
}

// operandAfter gives the rows that are multiplied after a term's.
func (b *gradientBlock) operandAfter(term int, endsRows bool) operand {
	next := (term + 1) % len(b.terms)
	if b.terms[next].Operand.Cols == 0 {
		next = term
	}
	rows := b.rowsOf(b.terms[next].Operand, 0)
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
	args.Depth, args.NextC = b.depth.count(), b.tile.rows*c.Pitch
	tile := float.Unpacked[b.tile.rows][panels] // looked up once, since each tile pushes the table out of the cache
	for left := b.gates.count(); left > 0; left -= b.tile.rows {
		args.Init = b.initOf(args.C)
		args.FetchDownRows(operand{Addr: args.C.Addr})
		for _, list := range lists {
			if list.lines > 0 {
				args.FetchDownRows(list.take())
				break
			}
		}
		if left < b.tile.rows {
			tile = float.Unpacked[left][panels]
		}
		tile(args)
		args.C, args.A = args.C.At(b.tile.rows, 0), args.A.At(b.tile.rows, 0)
	}
}
