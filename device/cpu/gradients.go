package cpu

import (
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// gradientJob makes a pass's weight and bias gradients together. The gates' gradients are
// larger than any cache, and a product of a few hundred columns spends a tenth of its time
// reading and packing them. Here that is done once, for both matrices and the bias. Workers
// divide the gates or the operands' columns, so each sum is one worker's.
type gradientJob struct {
	compute.Gradients
	order       gradientOrder
	tile        tileShape
	workers     int
	dividesCols bool
	edges       gradientTerms // cut off the terms: see gradients_edges.go
	room        gradientRoom
}

type gradientTerms = [len(compute.Gradients{}.Terms)]compute.GradientTerm

func totalCols(t *gradientTerms) int { return t[0].Operand.Cols + t[1].Operand.Cols }

func widestCols(t *gradientTerms) int { return max(t[0].Operand.Cols, t[1].Operand.Cols) }

// MakeGradients leaves it to MatMul where the packed operands are too wide for its scratch.
func (b *backend) MakeGradients(g compute.Gradients) bool {
	j, float := &b.gradients, floatKernels(b.kernels, g.DResult.Type)
	if !j.plan(&g, float, b.threads) || j.room.bytes > b.matMulScratch {
		return false
	}
	b.team.run(j, float, j.workers, j.room.bytes)
	return true
}

func (j *gradientJob) run(w *worker) {
	b := gradientBlock{gradientJob: j, w: w, terms: j.Terms}
	own := b.takeShare()
	if own.count() == 0 {
		return
	}
	blocks, stages := checked.CeilDiv(own.count(), j.room.gates), checked.CeilDiv(j.DResult.Rows, j.room.depth)
	for stage := range stages {
		b.depth, b.gates = evenPart(j.DResult.Rows, kernels.FetchLines, stages, stage), own
		switch j.order {
		case alongBands:
			b.multiplyByBands()
			continue
		case packedBlocks:
			b.packOperands()
		case downColumns:
		}
		for block := range blocks {
			part := evenPart(own.count(), j.tile.rows, blocks, block)
			b.gates = span{own.first + part.first, own.first + part.end}
			if j.order == downColumns {
				b.multiplyInPlace(own)
				b.finish(b.gates.from(b.finished.first).below(b.finished.end))
			} else {
				b.wantNext(own, block, blocks)
				b.multiplyPacked()
			}
		}
	}
}

// gradientBlock is some gates' gradients in some rows, which stay in the cache while they are used.
type gradientBlock struct {
	*gradientJob
	w            *worker
	terms        gradientTerms // the worker's columns of them
	finished     span          // the gates whose edges and sums it makes
	depth, gates span
}

// takeShare gives the gates that the worker multiplies. Columns are divided as if the second
// term's panels came after the first's.
func (b *gradientBlock) takeShare() (gates span) {
	w, lanes := b.w, b.w.float.Lanes
	if !b.dividesCols {
		b.finished = w.part(b.DResult.Cols, b.tile.rows, b.workers)
		return b.finished
	}
	b.finished = evenPart(b.DResult.Cols, lanes, b.workers, w.index)
	second := checked.RoundUp(b.Terms[0].Operand.Cols, lanes)
	own := w.part(second+b.Terms[1].Operand.Cols, lanes, b.workers)
	for i, cols := range [...]span{own, span{own.first - second, own.end - second}.from(0)} {
		b.terms[i] = colsOf(b.Terms[i], cols.below(b.Terms[i].Operand.Cols))
	}
	return span{0, b.DResult.Cols}
}

func colsOf(term compute.GradientTerm, cols span) compute.GradientTerm {
	return compute.GradientTerm{Gradient: term.Gradient.ColRange(cols.first, cols.count()), Operand: term.Operand.ColRange(cols.first, cols.count())}
}

// finish makes what tiles that read in place have left of some gates.
func (b *gradientBlock) finish(gates span) {
	if gates.count() > 0 {
		b.multiplyEdges(gates)
		b.addToSums(gates)
	}
}

// rowsOf gives the block's rows of a matrix, from a column on.
func (b *gradientBlock) rowsOf(m compute.Matrix, col int) operand {
	return operandOf(m).At(b.depth.first, col*b.w.float.Size)
}

func (b *gradientBlock) packOperands() {
	for i, term := range b.Terms {
		b.w.packPanels(b.w.area(b.room.operands[i]), b.rowsOf(term.Operand, 0), b.depth.count(), term.Operand.Cols)
	}
}

// addToSums moves the ends of the gates on to whole panels, since a masked store in every row
// would take several times as long as the rest.
func (b *gradientBlock) addToSums(gates span) {
	if b.Sums.Addr == 0 {
		return
	}
	float := b.w.float
	gates = span{checked.RoundUp(gates.first, float.Lanes), checked.RoundUp(gates.end, float.Lanes)}.below(b.DResult.Cols)
	sums := operand{Addr: b.Sums.At(0, gates.first)}
	if b.depth.first == 0 {
		clear(raw.Slice[byte](sums.Addr, gates.count()*float.Size))
	}
	b.w.addRows(sums, b.rowsOf(b.DResult, gates.first), b.depth.count(), gates.count())
}

// initOf gives what the block's sums go on from.
func (b *gradientBlock) initOf(c operand) operand {
	if b.depth.first > 0 || b.Accumulate {
		return c
	}
	return operand{}
}

// wantNext has the tiles fetch the worker's next block of gates, and this block's part of the operands' next rows.
func (b *gradientBlock) wantNext(own span, block, blocks int) {
	const nearBytes = 1 << 20 // so few are likely to be in a cache still
	if b.DResult.Rows*b.DResult.Pitch() < nearBytes {
		return
	}
	size, depth := b.w.float.Size, b.depth.count()
	list := b.w.newWishList().withRows(b.gatesAfter(own), depth, b.gates.count()*size)
	if rows := evenPart(depth, 1, blocks, block); b.depth.end < b.DResult.Rows {
		for _, term := range b.Terms {
			list = list.withRows(b.rowsOf(term.Operand, 0).At(depth+rows.first, 0), rows.count(), term.Operand.Cols*size)
		}
	}
	b.w.want(list)
}

// gatesAfter gives the worker's next block.
func (b *gradientBlock) gatesAfter(own span) operand {
	if b.gates.end == own.end {
		return b.rowsOf(b.DResult, own.first).At(b.depth.count(), 0)
	}
	return b.rowsOf(b.DResult, b.gates.end)
}

func (b *gradientBlock) multiplyPacked() {
	w, strips := b.w, b.w.area(b.room.strips)
	w.packStrips(strips, b.rowsOf(b.DResult, b.gates.first), b.depth.count(), b.gates.count())
	b.addToSums(b.gates) // before the products push these rows out of the cache
	for i, term := range b.Terms {
		c := operandOf(term.Gradient).At(b.gates.first, 0)
		p := packedProduct{c: c, init: b.initOf(c), a: strips, b: w.area(b.room.operands[i]), rows: b.gates.count(), depth: b.depth.count(), aInStrips: true}
		w.multiplyInto(&p, term.Operand.Cols, w.area(b.room.edge))
	}
}
