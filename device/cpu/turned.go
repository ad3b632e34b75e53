package cpu

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// A GEMM needs only one of its sides in panels. Where raw weights are much larger than the rows that they multiply, it is those
// rows that are packed, and the weights are read as they lie. The product then comes out transposed, and each tile turns
// its part back. The sums are made in the same order as with packed weights.

// turns reports whether W or R is multiplied so, if the set has the kernels.
func turns(shape *compute.Shape, side int) bool {
	const (
		fewestBytes  = 640 << 10 // a smaller matrix is packed within the cache, at little cost
		fewestRows   = 20        // in a product; fewer are woven or go by dot products
		mostRows     = 400       // more pay for packing any
		deepest      = 3072      // or a tile's panels would leave the second-level cache
		paddingShare = 16        // the last tile may add one unit for so many
	)
	if side > recurrentSide || !hasFewRawSteps(shape) || shape.Type != descriptor.Float32 {
		return false
	}
	return weightBytes(shape, side) >= float64(fewestBytes*shape.Directions) && depthOf(shape, side) <= deepest &&
		meanRows(shape, side) >= fewestRows && shape.Schedule.Rows <= mostRows &&
		checked.RoundUp(shape.Hidden, kernels.TurnedCols)-shape.Hidden <= shape.Hidden/paddingShare
}

func (m *machine) turns(shape *compute.Shape, side int) bool {
	return m.hasTurned && turns(shape, side)
}

// turnedRows gives the rows that tiles make for so many.
func turnedRows(rows int) int {
	if rows%kernels.PanelRows > kernels.PanelRows/2 {
		return checked.RoundUp(rows, kernels.PanelRows)
	}
	return checked.RoundUp(rows, kernels.BandRows)
}

// turnedTime gives the rows of packed tiles that take as long as so many turned ones.
func turnedTime(rows int) int {
	const (
		fewestRows    = 24 // a shorter tile loads so much for each multiplication that it is little faster
		turningInRows = 2  // to turn them, and their sums back
	)
	return max(turnedRows(rows), fewestRows) + turningInRows
}

// turnedOrPacked is for an R that [turns]. It is packed after all if the steps of some sequences would lose more than
// that takes. Both give the same bits, so this may depend on the threads.
func turnedOrPacked(shape *compute.Shape, positions span) form {
	const packingInRows = 20
	lost := 0
	for _, run := range shape.Schedule.Runs {
		if rows := positions.below(run.Active).count(); rows > 0 {
			lost += run.Steps * (turnedTime(rows) - rows)
		}
	}
	if lost > packingInRows {
		return byPanels
	}
	return byTurnedRows
}

// takeTurnedRows makes room for the panels, after a spare one for [worker.padRows].
func (p *scratchPlan) takeTurnedRows(rows, depth int) area {
	return p.take(1+checked.CeilDiv(rows, kernels.PanelRows), depth*kernels.PanelBytes)
}

// padRows copies a few rows to the spare panel, where kernels that take eight can read them.
func (w *worker) padRows(spare, src operand, rows, depth int) operand {
	spare.Pitch = depth * w.float.Size
	copyRows(spare, src, rows, spare.Pitch)
	return spare
}

func (w *worker) turn(room, x operand, rows, depth int) operand {
	const fewestRows = kernels.PanelRows / 2 // that are transposed by vectors
	panels := room.At(1, 0)
	for row := 0; row < rows; row += kernels.PanelRows {
		src, count := x.At(row, 0), min(rows-row, kernels.PanelRows)
		if count < fewestRows {
			src, count = w.padRows(room, src, count, depth), fewestRows
		}
		w.packTransposed(panels.At(row/kernels.PanelRows, 0), src, count, depth)
	}
	return panels
}

// multiplyTurned takes what [worker.turn] gave for the product's a, in blocks that stay in the cache. Within a
// block it goes by panels of c, whose tiles fetch the next one's rows of b between them. After the last comes nextB.
func (w *worker) multiplyTurned(p *dotProduct, nextB operand) {
	const blockBytes, tallest = 512 << 10, kernels.TurnedPanels * kernels.PanelRows
	blocks := checked.CeilDiv(p.rows, max(tallest, blockBytes/(p.depth*w.float.Size)))
	for block := range blocks {
		rows := evenPart(p.rows, tallest, blocks, block)
		for col := 0; col < p.cols && rows.count() > 0; col += w.float.Lanes {
			cols, next := span{col, col + w.float.Lanes}.below(p.cols), nextB
			if cols.end < p.cols {
				next = p.b.At(cols.end, 0)
			} else if rows.end < p.rows {
				next = p.b
			}
			w.turnedPanel(p, rows, cols, next)
		}
	}
}

// turnedPanel makes some rows of one of c's panels. Its last few columns come from a copy of their weights and biases.
func (w *worker) turnedPanel(p *dotProduct, rows, cols span, nextB operand) {
	size, whole := w.float.Size, cols.count()&^(kernels.TurnedCols-1)
	c, b, bias := p.c.At(0, cols.first*size+cols.first/w.float.Lanes*p.gap), p.b.At(cols.first, 0), p.init.At(0, cols.first*size)
	w.product.Depth, w.product.Fetch.Addr = p.depth, nextB.Addr
	if whole > 0 {
		w.turnedTiles(c, bias, p.a, b, rows, whole/kernels.TurnedCols)
	}
	if rest := cols.count() - whole; rest > 0 {
		b = w.padRows(p.a.At(-1, 0), b.At(whole, 0), rest, p.depth)
		if given := bias; given.Addr != 0 {
			bias = b.At(kernels.TurnedCols, 0)
			copyBytes(bias.Addr, given.Addr.Plus(whole*size), rest*size)
		}
		w.turnedTiles(c.At(0, whole*size), bias, p.a, b, rows, 1)
	}
}

// turnedTiles shares a's panels evenly among rows of so many tiles. The last row gets any more, since its last panel may be short.
func (w *worker) turnedTiles(c, bias, a, b operand, rows span, count int) {
	args, tiles := &w.product, checked.CeilDiv(rows.count(), kernels.TurnedPanels*kernels.PanelRows)
	args.Fetch.Pitch = checked.CeilDiv(kernels.PanelBytes, tiles)
	for row := rows.first; row < rows.end; tiles-- {
		height := min(rows.end-row, checked.CeilDiv(rows.end-row, kernels.PanelRows)/tiles*kernels.PanelRows)
		args.C, args.Init, args.A, args.B = c.At(row, 0), bias, a.At(row/kernels.PanelRows, 0), b
		args.Count, args.LastRows = count, (height-1)%kernels.PanelRows+1
		w.float.Turned[turnedRows(height)/kernels.BandRows](args)
		row += height
	}
}
