package cpu

import "github.com/rnnshim/rnnshim/internal/basics/checked"

// A large gradient is in no cache, and tiles that go down its columns wait for it. So a band of the operand's
// columns stays in the second-level cache while the tiles go along it, for one row of gates after
// another. Memory then serves the gradient in long stretches.

const deepestBand, gradientBandBytes = 768, 512 << 10

func (r *gradientRoom) planBands(rows int) {
	r.depth, r.copied = min(rows, deepestBand), r.take(1, gradientBandBytes)
}

// gradientBand is some columns of a term, for all of a worker's gates.
type gradientBand struct {
	*gradientBlock
	gradient  operand
	x         operand // the first tile's width of the band, as it lies or in a copy
	nextTile  int     // the bytes from there to the second
	cols      int
	width     int // of a tile
	nextBand  fetchList
	gatesNext operand // the gates' gradients that the next band starts on
	isFirst   bool    // and so makes the edges and the biases' sums
}

func (b *gradientBlock) multiplyByBands() {
	float, lastTerm := b.w.float, len(b.terms)-1
	if b.terms[lastTerm].Operand.Cols == 0 {
		lastTerm--
	}
	band := gradientBand{gradientBlock: b, width: b.tile.panels * float.Lanes, gatesNext: b.rowsOf(b.DResult, b.gates.first), isFirst: true}
	widest := gradientBandBytes / (b.depth.count() * float.Size) / band.width * band.width
	for i, term := range b.terms {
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
			band.open(b.rowsOf(term.Operand, cols.first))
			band.multiply()
			band.isFirst = false
		}
	}
}

// open copies the band if tiles would read it slowly, and enough of them do.
func (b *gradientBand) open(x operand) {
	const fewestGates = 192
	size := b.w.float.Size
	if readsWellInPlace(x) || b.gates.count() < fewestGates || b.depth.count() < fewestDeepRows {
		b.x, b.nextTile = x, b.width*size
		return
	}
	b.x, b.nextTile = operand{Addr: b.w.area(b.room.copied).Addr, Pitch: b.width * size}, b.width*size*b.depth.count()
	b.copy(x)
}

// copy takes some rows at a time, which memory serves faster than whole columns.
func (b *gradientBand) copy(x operand) {
	const rowsAtOnce = 64
	w := b.w
	for row := 0; row < b.depth.count(); row += rowsAtOnce {
		for col := 0; col < b.cols; col += b.width {
			w.block.Dst, w.block.Src = b.x.At(row, col/b.width*b.nextTile), x.At(row, col*w.float.Size)
			w.block.Rows, w.block.Count = min(rowsAtOnce, b.depth.count()-row), min(b.width, b.cols-col)
			w.float.Copy(&w.block)
		}
	}
}

// multiply sums the gates' gradients a few lines at a time, just after the tiles have read them.
func (b *gradientBand) multiply() {
	const fewestTilesInTurn, termsInTurn = 8, 1024
	rows := b.tile.rows
	inTurn := rows * max(fewestTilesInTurn, termsInTurn/b.depth.count())
	for first := b.gates.first; first < b.gates.end; first += inTurn {
		gates := span{first, first + inTurn}.below(b.gates.end)
		for gate := first; gate < gates.end; gate += rows {
			b.tilesAlong(span{gate, gate + rows}.below(gates.end))
		}
		if b.isFirst {
			b.finish(gates)
		}
	}
}

// tilesAlong makes a row of tiles. The first fetches gates that are soon to come. In the last rows, the second
// fetches a line of the next band. The others fetch a line that they have anyway.
func (b *gradientBand) tilesAlong(gates span) {
	args, float := &b.w.product, b.w.float
	a := b.w.transposed(b.rowsOf(b.DResult, gates.first))
	args.A, args.AStep, args.Depth = a.operand, a.step, b.depth.count()
	args.C, args.B, args.LastLanes, args.NextC = b.gradient.At(gates.first, 0), b.x, float.Lanes, b.width*float.Size
	if soon := gates.first + 2*float.Lanes; soon < b.gates.end {
		args.FetchDownRows(b.rowsOf(b.DResult, soon))
	} else {
		args.FetchDownRows(b.gatesNext.At(0, (soon-b.gates.end)*float.Size))
	}
	tiles := float.Unpacked[gates.count()]
	tile := tiles[b.tile.panels]
	for col := 0; col < b.cols; col += b.width {
		if left := b.cols - col; left <= b.width {
			panels := panelsOf(left, float.Size)
			tile, args.LastLanes, args.NextC = tiles[panels], b.w.lastLanes(left, panels), b.tile.rows*args.C.Pitch-col*float.Size
		}
		args.Init = b.initOf(args.C)
		tile(args)
		args.C.Addr, args.B.Addr = args.C.Addr.Plus(b.width*float.Size), args.B.Addr.Plus(b.nextTile)
		args.FetchDownRows(operand{Addr: args.C.Addr})
		if col == 0 && b.cols > b.width && b.gates.end-gates.first <= b.nextBand.lines*b.tile.rows {
			args.FetchDownRows(b.nextBand.take())
		}
	}
}
