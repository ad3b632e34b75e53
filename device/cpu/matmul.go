package cpu

import (
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// A worker packs a block of B and passes blocks of A's rows over it.
const (
	matMulDepth  = 256
	matMulPanels = 64
	matMulRows   = 16 * kernels.TileRows
)

var matMulPlan = func() (p struct {
	scratchPlan
	b, a, edge area
}) {
	const largestElement = 8
	p.b = p.take(matMulPanels, matMulDepth*kernels.PanelBytes)
	p.a = p.take(matMulRows/kernels.TileRows, matMulDepth*kernels.TileRows*largestElement)
	p.edge = p.take(matMulRows, kernels.PanelBytes)
	return p
}()

var matMulScratchBytes = matMulPlan.bytes

type matMulJob struct {
	device.Product
	rowParts, colParts int
}

func (b *backend) MatMul(p device.Product) {
	cycles := float64(p.C.Rows) * float64(p.C.Cols) * float64(p.Depth()*p.C.Type.Size()) / productBytesPerCycle
	threads := threadsFor(cycles, b.threads)
	// Every worker packs the whole of the side that is not divided.
	b.matMul = matMulJob{p, threads, 1}
	if p.C.Cols > p.C.Rows {
		b.matMul = matMulJob{p, 1, threads}
	}
	b.team.run(&b.matMul, floatKernels(b.kernels, p.C.Type), threads, matMulScratchBytes)
}

func (j *matMulJob) run(w *worker) {
	rows := evenPart(j.C.Rows, kernels.TileRows, j.rowParts, w.index%j.rowParts)
	cols := evenPart(j.C.Cols, w.float.Lanes, j.colParts, w.index%j.colParts)
	colBlock := matMulPanels * w.float.Lanes
	for col := cols.first; col < cols.end; col += colBlock {
		width := min(colBlock, cols.end-col)
		for k := 0; k < j.Depth(); k += matMulDepth {
			depth := span{k, k + matMulDepth}.below(j.Depth())
			j.packB(w, span{col, col + width}, depth)
			for row := rows.first; row < rows.end; row += matMulRows {
				j.block(w, span{row, row + matMulRows}.below(rows.end), span{col, col + width}, depth)
			}
		}
	}
}

func (j *matMulJob) packB(w *worker, cols, depth span) {
	packed, size, lanes := w.area(matMulPlan.b), w.float.Size, w.float.Lanes
	if !j.TransposeB {
		w.packPanels(packed, operandOf(j.B).At(depth.first, cols.first*size), depth.count(), cols.count())
		return
	}
	for col := cols.first; col < cols.end; col += lanes {
		w.packTransposed(packed.At((col-cols.first)/lanes, 0).Addr, operandOf(j.B).At(col, depth.first*size), min(lanes, cols.end-col), depth.count())
	}
}

// block multiplies some of A by the packed block of B.
func (j *matMulJob) block(w *worker, rows, cols, depth span) {
	size := w.float.Size
	c := operandOf(j.C).At(rows.first, cols.first*size)
	p := packedProduct{
		c: c, a: operandOf(j.A).At(rows.first, depth.first*size), b: w.area(matMulPlan.b),
		rows: rows.count(), panels: cols.count() / w.float.Lanes, depth: depth.count(),
	}
	if j.TransposeA {
		p.a, p.aInStrips = w.area(matMulPlan.a), true
		w.packStrips(p.a, operandOf(j.A).At(depth.first, rows.first*size), p.depth, p.rows)
	}
	adds := j.Accumulate || depth.first > 0
	if adds {
		p.init = c
	}
	w.multiply(&p)

	// Tiles write whole panels, so the last few columns go through scratch.
	if edgeBytes := cols.count() % w.float.Lanes * size; edgeBytes > 0 {
		c = c.At(0, p.panels*kernels.PanelBytes)
		p.c, p.b, p.panels = w.area(matMulPlan.edge), p.b.At(p.panels, 0), 1
		if adds {
			p.init = p.c
			copyRows(p.c, c, p.rows, edgeBytes)
		}
		w.multiply(&p)
		copyRows(c, p.c, p.rows, edgeBytes)
	}
}
