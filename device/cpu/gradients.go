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
// divide the gates, so each sum is one worker's.
type gradientJob struct {
	compute.Gradients
	workers int
	inPlace bool                                                 // the tiles read both sides unpacked
	byBands bool                                                 // and go along the gradients' rows
	edges   [len(compute.Gradients{}.Terms)]compute.GradientTerm // cut off the terms: see gradients_edges.go
	room    gradientRoom
}

type gradientRoom struct {
	scratchPlan
	gates, depth int // the most in a block
	strips, edge area
	edgeSums     area // one tile's, for tiles that read in place
	copied       area // a column or a band of an operand, for tiles that read in place
	operands     [len(compute.Gradients{}.Terms)]area
}

// MakeGradients leaves it to MatMul where the packed operands are too wide for its scratch.
func (b *backend) MakeGradients(g compute.Gradients) bool {
	j, float := &b.gradients, floatKernels(b.kernels, g.DResult.Type)
	if !j.plan(&g, float, b.threads) || j.room.bytes > b.matMulScratch {
		return false
	}
	b.team.run(j, float, j.workers, j.room.bytes)
	return true
}

// plan reports whether the job would beat MatMul. It would not where that might turn the product
// another way, as for most operands that are wider than the gates or fill little of their panels,
// nor where it would pack only a few rows. And only MatMul makes long sums in blocks.
func (j *gradientJob) plan(g *compute.Gradients, float *kernels.Float, threads int) bool {
	gates, depth := g.DResult.Cols, g.DResult.Rows
	inPlace, cols, padded := readsInPlace(g, float), 0, 0
	for _, term := range g.Terms {
		if term.Operand.Cols > gates && (!inPlace || !hasGatesEnough(gates, term.Operand)) {
			return false
		}
		cols, padded = cols+term.Operand.Cols, padded+checked.RoundUp(term.Operand.Cols, float.Lanes)
	}
	mostPadded, leastDepth := cols+cols/4, 32
	if inPlace { // it saves the packing that MatMul would need
		mostPadded, leastDepth = 4*cols, 1
	}
	if cols == 0 || padded > mostPadded || depth < leastDepth || depth > longestChain {
		return false
	}
	*j = gradientJob{Gradients: *g, inPlace: inPlace, room: gradientRoom{gates: matMulRows, depth: matMulDepth}}
	j.workers = threadsFor(j.cycles(), threads)
	room := &j.room
	if inPlace {
		j.cutEdges(float)
		if j.byBands = j.goesByBands(); j.byBands {
			room.planBands(depth)
		} else {
			room.planInPlace(depth, float)
		}
		return true
	}
	room.gates = checked.RoundUp(room.gates, float.MR) // blocks are cut at whole tiles
	room.strips = room.take(room.gates/float.MR, room.depth*float.MR*float.Size)
	for i, term := range g.Terms {
		room.operands[i] = room.take(panelsOf(term.Operand.Cols, float.Size), room.depth*kernels.PanelBytes)
	}
	room.edge = room.take(room.gates, kernels.PanelBytes)
	return true
}

func (j *gradientJob) cycles() (cycles float64) {
	rows, cols := float64(j.DResult.Rows), float64(j.Terms[0].Operand.Cols+j.Terms[1].Operand.Cols+j.edges[0].Operand.Cols+j.edges[1].Operand.Cols)
	return float64(j.DResult.Cols*j.DResult.Type.Size()) * (rows/packBytesPerCycle + rows*cols/productBytesPerCycle + cols/farBytesPerCycle)
}

func (j *gradientJob) run(w *worker) {
	own := w.part(j.DResult.Cols, w.float.MR, j.workers)
	if own.count() == 0 {
		return
	}
	blocks, stages := checked.CeilDiv(own.count(), j.room.gates), checked.CeilDiv(j.DResult.Rows, j.room.depth)
	for stage := range stages {
		b := gradientBlock{gradientJob: j, w: w, depth: evenPart(j.DResult.Rows, kernels.FetchLines, stages, stage), gates: own}
		if j.byBands {
			b.multiplyByBands()
			continue
		}
		if !j.inPlace {
			b.packOperands()
		}
		for block := range blocks {
			part := evenPart(own.count(), w.float.MR, blocks, block)
			b.gates = span{own.first + part.first, own.first + part.end}
			if j.inPlace {
				b.multiplyInPlace(own)
				b.multiplyEdges()
				b.addToSums()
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
	depth, gates span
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

// addToSums moves the ends of the block on to whole panels, since a masked store in every row
// would take several times as long as the rest.
func (b *gradientBlock) addToSums() {
	if b.Sums.Addr == 0 {
		return
	}
	float := b.w.float
	gates := span{checked.RoundUp(b.gates.first, float.Lanes), checked.RoundUp(b.gates.end, float.Lanes)}.below(b.DResult.Cols)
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
	b.addToSums() // before the products push these rows out of the cache
	for i, term := range b.Terms {
		c := operandOf(term.Gradient).At(b.gates.first, 0)
		p := packedProduct{c: c, init: b.initOf(c), a: strips, b: w.area(b.room.operands[i]), rows: b.gates.count(), depth: b.depth.count(), aInStrips: true}
		w.multiplyInto(&p, term.Operand.Cols, w.area(b.room.edge))
	}
}
