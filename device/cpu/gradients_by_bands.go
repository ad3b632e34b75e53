package cpu

import "github.com/rnnshim/rnnshim/internal/basics/checked"

// A large gradient is in no cache, and tiles that go down its columns wait for it. So a band of the operand's
// columns is copied, and stays in the second-level cache while the tiles go along it, for one row of gates after
// another. Memory then serves the gradient in long stretches. Either order gives the same bits.

const fewestBandRows, deepestBand, gradientBandBytes = 256, 768, 512 << 10

// goesByBands is for operands that would be copied anyway. With few gates or rows, the gradient stays in the
// cache or the operand's column in the first level.
func (j *gradientJob) goesByBands() bool {
	const fewestGates = 192
	copies := !readsWellInPlace(operandOf(j.Terms[0].Operand)) || !readsWellInPlace(operandOf(j.Terms[1].Operand))
	hasBands := j.Terms[0].Operand.Cols+j.Terms[1].Operand.Cols > 0 // and not only edges
	return copies && hasBands && j.DResult.Cols >= fewestGates*j.workers && j.DResult.Rows >= fewestBandRows
}

func (r *gradientRoom) planBands(rows int) {
	r.depth, r.copied = min(rows, deepestBand), r.take(1, gradientBandBytes)
}

// gradientBand is some columns of a term, for all of a worker's gates.
type gradientBand struct {
	*gradientBlock
	gradient  operand
	cols      int
	width     int // of a tile
	nextBand  fetchList
	gatesNext operand // the gates' gradients that the next band starts on
	isFirst   bool    // and so makes the edges and the biases' sums
}

func (b *gradientBlock) multiplyByBands() {
	float, lastTerm := b.w.float, len(b.Terms)-1
	if b.Terms[lastTerm].Operand.Cols == 0 {
		lastTerm--
	}
	band := gradientBand{gradientBlock: b, width: float.NR[float.MR] * float.Lanes, gatesNext: b.rowsOf(b.DResult, b.gates.first), isFirst: true}
	widest := gradientBandBytes / (b.depth.count() * float.Size) / band.width * band.width
	for i, term := range b.Terms {
		bands := checked.CeilDiv(term.Operand.Cols, widest)
		for place := range bands {
			cols := evenPart(term.Operand.Cols, band.width, bands, place)
			band.gradient, band.cols = operandOf(term.Gradient).At(0, cols.first*float.Size), cols.count()
			band.nextBand = fetchList{b.rowsOf(term.Operand, cols.end), panelsOf(band.cols, float.Size) + 1}
			if place+1 == bands {
				band.nextBand.rows = b.operandAfter(i, true)
				if i == lastTerm {
					band.gatesNext = b.gatesAfter(b.gates)
				}
			}
			band.copy(b.rowsOf(term.Operand, cols.first))
			band.multiply()
			band.isFirst = false
		}
	}
}

// column gives the copy of a tile's width of the band.
func (b *gradientBand) column(col int) operand {
	size := b.w.float.Size
	return operand{Addr: b.w.area(b.room.copied).Addr.Plus(col * size * b.depth.count()), Pitch: b.width * size}
}

// copy takes some rows at a time, which memory serves faster than whole columns.
func (b *gradientBand) copy(x operand) {
	const rowsAtOnce = 64
	w := b.w
	for row := 0; row < b.depth.count(); row += rowsAtOnce {
		for col := 0; col < b.cols; col += b.width {
			w.block.Dst, w.block.Src = b.column(col).At(row, 0), x.At(row, col*w.float.Size)
			w.block.Rows, w.block.Count = min(rowsAtOnce, b.depth.count()-row), min(b.width, b.cols-col)
			w.float.Copy(&w.block)
		}
	}
}

// multiply sums the gates' gradients a few lines at a time, just after the tiles have read them.
func (b *gradientBand) multiply() {
	const tilesInTurn = 8
	mr, summed := b.w.float.MR, *b.gradientBlock
	for first := b.gates.first; first < b.gates.end; first += tilesInTurn * mr {
		summed.gates = span{first, first + tilesInTurn*mr}.below(b.gates.end)
		for gate := first; gate < summed.gates.end; gate += mr {
			b.tilesAlong(span{gate, gate + mr}.below(b.gates.end))
		}
		if b.isFirst {
			summed.multiplyEdges()
			summed.addToSums()
		}
	}
}

// tilesAlong makes a row of tiles. The first fetches gates that are soon to come. In the last rows, the second
// fetches a line of the next band. The others fetch a line that they have anyway.
func (b *gradientBand) tilesAlong(gates span) {
	args, float := &b.w.product, b.w.float
	a := b.w.transposed(b.rowsOf(b.DResult, gates.first))
	args.A, args.AStep, args.Depth = a.operand, a.step, b.depth.count()
	args.C, args.B, args.LastLanes, args.NextC = b.gradient.At(gates.first, 0), b.column(0), float.Lanes, b.width*float.Size
	if soon := gates.first + 2*float.Lanes; soon < b.gates.end {
		args.FetchDownRows(b.rowsOf(b.DResult, soon))
	} else {
		args.FetchDownRows(b.gatesNext.At(0, (soon-b.gates.end)*float.Size))
	}
	tiles := float.Unpacked[gates.count()]
	tile, columnBytes := tiles[len(tiles)-1], args.B.Pitch*args.Depth
	for col := 0; col < b.cols; col += b.width {
		if left := b.cols - col; left <= b.width {
			panels := panelsOf(left, float.Size)
			tile, args.LastLanes, args.NextC = tiles[panels], b.w.lastLanes(left, panels), float.MR*args.C.Pitch-col*float.Size
		}
		args.Init = b.initOf(args.C)
		tile(args)
		args.C.Addr, args.B.Addr = args.C.Addr.Plus(b.width*float.Size), args.B.Addr.Plus(columnBytes)
		args.FetchDownRows(operand{Addr: args.C.Addr})
		if col == 0 && b.cols > b.width && b.gates.end-gates.first <= b.nextBand.lines*float.MR {
			args.FetchDownRows(b.nextBand.take())
		}
	}
}
