package cpu

import (
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// matMulJob is a batch of products with its plan. Only outputs are shared out.
type matMulJob struct {
	matMulLayout
	set     *kernels.Set
	workers int
	room    matMulRoom
	axes    [2]compute.Axis // of a single product
	bias    operand         // a row that the sums start from; it may be absent
}

func (b *backend) MatMul(p compute.Product) {
	products := p.Products(&b.matMul.axes)
	b.matMul.plan(&products, b.threads)
	b.MatMulBatch(&products)
}

// MatMulBiased implements [compute.BiasAdder].
func (b *backend) MatMulBiased(p compute.Product, bias compute.Matrix) {
	j := &b.matMul
	products := p.Products(&j.axes)
	j.plan(&products, b.threads)
	if j.method == byTiles && j.inPlace && !p.Accumulate && j.a == compute.OperandA {
		b.runMatMul(operand{Addr: bias.Addr})
		return
	}
	b.runMatMul(operand{})
	b.Add(p.C, bias)
}

// MatMulBatch runs the plan that Begin made in order to size the scratch.
func (b *backend) MatMulBatch(*compute.Products) { b.runMatMul(operand{}) }

func (b *backend) runMatMul(bias operand) {
	j := &b.matMul
	update(&j.bias, &bias)
	b.team.run(j, floatKernels(b.kernels, j.Type), j.workers, j.room.bytes)
}

// run takes a part of all the products' rows, or of their columns: every
// worker packs the whole of the side that is not divided.
func (j *matMulJob) run(w *worker) {
	p := matMulPart{matMulJob: j, w: w}
	if j.method == bySeries {
		p.runSeries()
		return
	}
	rows, cols := span{0, j.rows}, span{0, j.cols}
	divided, unit := &rows, w.float.MR
	if j.dividesByEachRow() {
		unit = 1
	} else if j.cols > j.rows {
		divided, unit = &cols, w.float.Lanes
	}
	length := divided.end
	each := checked.CeilDiv(length, unit)
	units := w.part(j.Batch.Length()*each, 1, j.workers)
	for index := units.first / each; index*each < units.end; index++ {
		*divided = span{max(units.first-index*each, 0) * unit, min(units.end-index*each, each) * unit}.below(length)
		p.addrs = j.At(index)
		switch j.method {
		case byUnpackedTiles:
			p.unpacked(rows, cols)
		case bySeriesDown:
			p.seriesDown(rows, cols)
		case byStreaming:
			p.stream(rows, cols)
		default:
			p.byBlocks(rows, cols)
		}
	}
}

// dividesByEachRow reports whether the rows are cut anywhere, and not at whole tiles. Tiles that pack nothing
// share rows evenly, and every worker may as well read all of a narrow B, whose few panels would divide unevenly.
func (j *matMulJob) dividesByEachRow() bool {
	const fewestRows, mostCols = 12, 256 // for each worker
	if j.method != byUnpackedTiles || !hasWideTiles(j.geometry) {
		return false
	}
	return j.rows >= fewestRows*j.workers && j.cols < mostCols*j.workers && j.Depth.Length <= nearMatrixBytes/(j.cols*j.Type.Size())
}

// matMulPart is a worker's place in a job: one product of the batch.
type matMulPart struct {
	*matMulJob
	w     *worker
	addrs [compute.Operands]device.Addr
}

func (p *matMulPart) unpacked(rows, cols span) {
	product := packedProduct{
		c: p.matrix(compute.OperandC, p.Rows.Inner(), rows.first, p.Cols.Inner(), cols.first),
		a: p.matrix(p.a, p.Rows.Inner(), rows.first, p.Depth, 0), b: p.matrix(p.b, p.Depth, 0, p.Cols.Inner(), cols.first),
		rows: rows.count(), depth: p.Depth.Length,
	}
	if p.Beta != 0 {
		product.init = product.c
	}
	if p.room.sums.pitch != 0 {
		product.partialSums = p.w.area(p.room.sums)
	}
	p.w.multiplyUnpacked(&product, cols.count(), p.walk())
}

// byBlocks packs a block of B and passes blocks of A's rows over it.
func (p *matMulPart) byBlocks(allRows, allCols span) {
	room := &p.room
	for col := allCols.first; col < allCols.end; col += room.cols {
		cols := span{col, col + room.cols}.below(allCols.end)
		for first := allRows.first; first < allRows.end; first += room.band {
			band := span{first, first + room.band}.below(allRows.end)
			for k := 0; k == 0 || k < p.Depth.Length; k += room.depth {
				depth := span{k, k + room.depth}.below(p.Depth.Length)
				if p.method == byTiles {
					p.packB(cols, depth)
				}
				for row := band.first; row < band.end; row += matMulRows {
					p.wantRows(span{row + matMulRows, row + 2*matMulRows}.below(band.end), depth)
					p.block(span{row, row + matMulRows}.below(band.end), cols, depth, (row-first)%room.sumRows)
				}
			}
		}
	}
}

// wantRows has the tiles fetch a block of A, if its rows are read as they lie.
func (p *matMulPart) wantRows(rows, depth span) {
	if w := p.w; p.tilesReadA() && rows.count() > 0 {
		a := p.matrix(p.a, p.Rows.Inner(), rows.first, p.Depth, depth.first)
		w.want(w.newWishList().withRows(a, rows.count(), depth.count()*w.float.Size))
	}
}

// block adds some terms to some sums. If they are not made in C, they start at sumRow of the scratch.
func (p *matMulPart) block(rows, cols, depth span, sumRow int) {
	sums, adds := p.w.area(p.room.sums).At(sumRow, 0), depth.first%p.room.sumBlock > 0
	if p.inPlace {
		sums, adds = p.matrix(compute.OperandC, p.Rows.Inner(), rows.first, p.Cols.Inner(), cols.first), adds || p.Beta != 0
	}
	init := p.bias.At(0, cols.first*p.w.float.Size)
	if adds {
		init = sums
	}
	switch p.method {
	case byTiles:
		p.tiles(sums, init, rows, cols.count(), depth)
	case byDots:
		p.w.dots(&dotProduct{
			c: sums, init: init, a: p.matrix(p.a, p.Rows.Inner(), rows.first, p.Depth, depth.first), b: p.matrix(p.b, p.Cols.Inner(), cols.first, p.Depth, depth.first),
			rows: rows.count(), cols: cols.count(), depth: depth.count(),
		})
	default:
		clear(raw.Slice[byte](sums.Addr, rows.count()*sums.Pitch))
	}
	isLast := depth.end == p.Depth.Length
	if p.isLong() && (isLast || depth.end%p.room.sumBlock == 0) {
		totals := p.w.area(p.room.totals).At(sumRow, 0)
		if depth.first < p.room.sumBlock {
			copyRows(totals, sums, rows.count(), cols.count()*p.w.float.Size)
		} else {
			p.w.addRows(totals, sums, rows.count(), cols.count())
		}
		sums = totals
	}
	if !p.inPlace && isLast {
		p.store(sums, rows, cols)
	}
}

// matrix gives an operand from a row and a column on, for axes that are evenly spaced.
func (p *matMulPart) matrix(of compute.Operand, rows compute.Axis, row int, cols compute.Axis, col int) operand {
	size := p.w.float.Size
	return operand{Addr: p.addrs[of].Plus((row*rows.Strides[of] + col*cols.Strides[of]) * size), Pitch: rows.Strides[of] * size}
}

// tiles multiplies some of A by the packed block of B.
func (p *matMulPart) tiles(sums, init operand, rows span, cols int, depth span) {
	w := p.w
	packed := packedProduct{c: sums, init: init, b: w.area(p.room.b), rows: rows.count(), depth: depth.count()}
	packed.a, packed.aInStrips = p.readyA(rows, depth)
	if !p.inPlace { // scratch has whole panels
		cols = checked.RoundUp(cols, w.float.Lanes)
	}
	w.multiplyInto(&packed, cols, w.area(p.room.sums))
}
