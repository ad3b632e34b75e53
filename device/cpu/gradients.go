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
	inPlace bool // the tiles read both sides unpacked
	room    gradientRoom
}

type gradientRoom struct {
	scratchPlan
	strips, edge area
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
// another way, as for very wide or narrow operands, or where packing is little beside the rest.
// And only MatMul makes long sums in blocks.
func (j *gradientJob) plan(g *compute.Gradients, float *kernels.Float, threads int) bool {
	const leastDepth = 32
	// Rows that lie further apart compete for cache sets, and are so long that packing is little beside the rest.
	const widestInPlace = 3 << 10
	var room gradientRoom
	gates, depth := g.DResult.Cols, g.DResult.Rows
	cols, padded := 0, 0
	for i, term := range g.Terms {
		if term.Operand.Cols > gates {
			return false
		}
		room.operands[i] = room.take(panelsOf(term.Operand.Cols, float.Size), matMulDepth*kernels.PanelBytes)
		cols, padded = cols+term.Operand.Cols, padded+checked.RoundUp(term.Operand.Cols, float.Lanes)
	}
	if cols == 0 || padded > cols+cols/4 || depth < leastDepth || depth > longestChain {
		return false
	}
	room.strips = room.take(checked.CeilDiv(matMulRows, float.MR), matMulDepth*float.MR*float.Size)
	room.edge = room.take(matMulRows, kernels.PanelBytes)
	j.Gradients, j.room = *g, room
	j.inPlace = float.HasOuter && max(g.Terms[0].Operand.Stride, g.Terms[1].Operand.Stride)*float.Size <= widestInPlace
	j.workers = threadsFor(j.cycles(), threads)
	return true
}

func (j *gradientJob) cycles() (cycles float64) {
	bytes := float64(j.DResult.Rows) * float64(j.DResult.Cols*j.DResult.Type.Size())
	return bytes * (1.0/packBytesPerCycle + float64(j.Terms[0].Operand.Cols+j.Terms[1].Operand.Cols)/productBytesPerCycle)
}

func (j *gradientJob) run(w *worker) {
	own := evenPart(j.DResult.Cols, w.float.MR, j.workers, w.index)
	if own.count() == 0 {
		return
	}
	blocks := checked.CeilDiv(own.count(), matMulRows)
	for k := 0; k < j.DResult.Rows; k += matMulDepth {
		b := gradientBlock{gradientJob: j, w: w, depth: span{k, k + matMulDepth}.below(j.DResult.Rows)}
		b.packOperands()
		for block := range blocks {
			part := evenPart(own.count(), w.float.MR, blocks, block)
			b.gates = span{own.first + part.first, own.first + part.end}
			if j.inPlace {
				b.multiplyInPlace(own)
			} else {
				b.multiplyPacked()
			}
			if j.Sums.Addr != 0 {
				b.addToSums()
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

// packedFrom gives the first of an operand's columns that must be packed. In place, that is only
// those of a last panel which is not whole, since a tile would read past their end.
func (j *gradientJob) packedFrom(cols, lanes int) int {
	if j.inPlace {
		return cols - cols%lanes
	}
	return 0
}

func (b *gradientBlock) packOperands() {
	for i := range b.Terms {
		x := b.Terms[i].Operand
		if first := b.packedFrom(x.Cols, b.w.float.Lanes); first < x.Cols {
			b.w.packPanels(b.w.area(b.room.operands[i]), b.rowsOf(x, first), b.depth.count(), x.Cols-first)
		}
	}
}

// addToSums moves the ends of the block on to whole panels, since a masked store in every row
// would take several times as long as the rest.
func (b *gradientBlock) addToSums() {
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

func (b *gradientBlock) multiplyPacked() {
	w, strips := b.w, b.w.area(b.room.strips)
	w.packStrips(strips, b.rowsOf(b.DResult, b.gates.first), b.depth.count(), b.gates.count())
	for i, term := range b.Terms {
		c := operandOf(term.Gradient).At(b.gates.first, 0)
		p := packedProduct{c: c, init: b.initOf(c), a: strips, b: w.area(b.room.operands[i]), rows: b.gates.count(), depth: b.depth.count(), aInStrips: true}
		w.multiplyInto(&p, term.Operand.Cols, w.area(b.room.edge))
	}
}

// fetchList is the first so many cache lines of some rows, which tiles fetch a column each.
type fetchList struct {
	rows  operand
	lines int
}

// multiplyInPlace gives the bits of multiplyPacked. Between them its tiles fetch the worker's next
// block of gates, and after the last of those, the operands' next rows.
func (b *gradientBlock) multiplyInPlace(own span) {
	w, float, isLast := b.w, b.w.float, b.gates.end == own.end
	nextGates := fetchList{b.rowsOf(b.DResult, b.gates.end), panelsOf(b.gates.count(), float.Size) + 1}
	if isLast {
		nextGates.rows = b.rowsOf(b.DResult, own.first).At(b.depth.count(), 0)
	}
	for i, term := range b.Terms {
		c, panels := operandOf(term.Gradient).At(b.gates.first, 0), term.Operand.Cols/float.Lanes
		for panel, width := 0, 0; panel < panels; panel += width {
			width = nextWidth(float.NR[float.MR], panels-panel)
			x := b.rowsOf(term.Operand, panel*float.Lanes)
			var nextRows fetchList
			if isLast {
				nextRows = fetchList{x.At(b.depth.count(), 0), width}
			}
			b.tilesDown(c.At(0, panel*kernels.PanelBytes), x, width, &nextRows, &nextGates)
		}
		if edgeBytes := term.Operand.Cols % float.Lanes * float.Size; edgeBytes > 0 {
			edge, scratch := c.At(0, panels*kernels.PanelBytes), w.area(b.room.edge)
			if b.initOf(edge).Addr != 0 {
				copyRows(scratch, edge, b.gates.count(), edgeBytes)
			}
			b.tilesDown(scratch, operand{Addr: w.area(b.room.operands[i]).Addr, Pitch: kernels.PanelBytes}, 1, &nextGates)
			copyRows(edge, scratch, b.gates.count(), edgeBytes)
		}
	}
}

// tilesDown makes a column of tiles. They fetch from each list in turn, and then a line that they have anyway.
func (b *gradientBlock) tilesDown(c, x operand, panels int, lists ...*fetchList) {
	args, float := &b.w.product, b.w.float
	args.C, args.A, args.B = c, b.rowsOf(b.DResult, b.gates.first), x
	args.Depth, args.NextC = b.depth.count(), float.MR*c.Pitch
	for left := b.gates.count(); left > 0; left -= float.MR {
		args.Init, args.Fetch = b.initOf(args.C), operand{Addr: args.C.Addr}
		for _, list := range lists {
			if list.lines > 0 {
				args.Fetch, *list = list.rows, fetchList{list.rows.At(0, kernels.PanelBytes), list.lines - 1}
				break
			}
		}
		float.Outer[min(left, float.MR)][panels](args)
		args.C, args.A = args.C.At(float.MR, 0), args.A.At(0, float.MR*float.Size)
	}
}
