package cpu

import (
	"math"
	"math/bits"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

const (
	// This much of the operands stays in the first-level cache while the Small kernels pass over it.
	seriesBytes = 16 << 10
	// The processor can fetch ahead along this many rows of B at once.
	streamedRows = 8
	// What a Small kernel takes for a call, for each tile, and for each step of a tile's depth.
	smallCallCycles, smallStartCycles, smallStepCycles = 40, 14, 4.25
)

// smallWidth gives the most columns that a Small kernel can take at once.
func (l *matMulLayout) smallWidth() int {
	if cols := l.Cols.Inner(); !cols.IsDense(l.b) || !cols.IsDense(compute.OperandC) {
		return 1
	}
	return kernels.PanelBytes / l.Type.Compute().Size()
}

func (l *matMulLayout) smallTileCount() float64 {
	width := l.smallWidth()
	return float64(checked.CeilDiv(l.rows, l.geometry.SmallRows) * (l.cols/width + bits.OnesCount(uint(l.cols%width))))
}

// productBytes is the size of one product's operands in the compute type.
func (l *matMulLayout) productBytes() float64 {
	rows, cols, depth := float64(l.rows), float64(l.cols), float64(l.Depth.Length)
	return (rows*depth + depth*cols + rows*cols) * float64(l.Type.Compute().Size())
}

// isPacked reports whether the products' matrices follow one another with no gap in any operand.
func (l *matMulLayout) isPacked() bool {
	rows, cols, next := l.Rows.Inner(), l.Cols.Inner(), l.Batch.Inner().Strides
	fills := func(of compute.Operand, x, y compute.Axis) bool {
		extent := 1 + (x.Length-1)*x.Strides[of] + (y.Length-1)*y.Strides[of]
		return extent == x.Length*y.Length && next[of] == extent
	}
	return len(l.Rows) <= 1 && len(l.Cols) <= 1 && fills(l.a, rows, l.Depth) && fills(l.b, l.Depth, cols) && fills(compute.OperandC, rows, cols)
}

// smallCycles is the cost of one product whose tiles come in series of some length.
func (l *matMulLayout) smallCycles(series float64) float64 {
	return l.smallTileCount() * (smallCallCycles/series + smallStartCycles + smallStepCycles*float64(l.Depth.Length))
}

func (l *matMulLayout) seriesCycles() float64 {
	bytes := l.productBytes()
	cycles := l.smallCycles(min(seriesBytes/bytes, float64(l.Batch.Inner().Length)))
	switch {
	case bytes > seriesBytes:
	case l.isPlain():
		return cycles
	case l.isPacked():
		return cycles + bytes/nearBytesPerCycle
	}
	return math.Inf(1)
}

func (l *matMulLayout) seriesDownCycles() float64 {
	if !l.isPlain() || float64(l.cols)*float64(l.Depth.Length*l.Type.Size()) > seriesBytes {
		return math.Inf(1)
	}
	return dotsCallCycles + l.smallCycles(float64(checked.CeilDiv(l.rows, l.geometry.SmallRows)))
}

func (l *matMulLayout) streamCycles() float64 {
	if !l.isPlain() || l.rows > l.geometry.SmallRows || l.smallWidth() == 1 || l.Depth.Length/streamedRows > longestChain {
		return math.Inf(1)
	}
	perPass := dotsCallCycles + l.smallTileCount()*(smallStartCycles+streamedRows*float64(l.rows))
	cycles := perPass * float64(checked.CeilDiv(l.Depth.Length, streamedRows))
	if bytes := l.productBytes(); bytes > nearMatrixBytes { // unlike unpacked tiles, it fetches nothing ahead
		cycles += bytes / nearBytesPerCycle
	}
	return cycles
}

// runSeries shares out whole products, of which a series takes as many as the cache holds.
func (p *matMulPart) runSeries() {
	mine, inner := p.w.part(p.Batch.Length(), 1, p.workers), p.Batch.Inner()
	most := int(seriesBytes / p.productBytes())
	for index, count := mine.first, 0; index < mine.end; index += count {
		p.addrs, count = p.At(index), min(mine.end-index, inner.Length-index%inner.Length, most)
		if p.isPlain() {
			p.series(count)
		} else {
			p.widenedSeries(count)
		}
	}
}

func (p *matMulPart) series(count int) {
	for row := 0; row < p.rows; row += p.geometry.SmallRows {
		p.smallTiles(span{row, row + p.geometry.SmallRows}.below(p.rows), span{0, p.cols}, span{0, p.Depth.Length}, count, p.Batch.Inner().Strides)
	}
}

// widenedSeries runs packed products of a 16-bit type in scratch.
func (p *matMulPart) widenedSeries(count int) {
	var given, wide [compute.Operands]vector
	next := p.Batch.Inner().Strides
	for of := range compute.Operands {
		given[of], wide[of] = vector{p.addrs[of], p.Type, 1}, vector{p.w.area(p.room.gathered).At(int(of), 0).Addr, p.Type.Compute(), 1}
		if p.addrs[of] = wide[of].addr; of != compute.OperandC || p.Beta != 0 {
			p.w.convert(p.set, wide[of], given[of], count*next[of])
		}
	}
	p.series(count)
	p.w.convert(p.set, given[compute.OperandC], wide[compute.OperandC], count*next[compute.OperandC])
}

// seriesDown takes the tiles of one tall product as the series.
func (p *matMulPart) seriesDown(rows, cols span) {
	var next compute.Strides
	for _, of := range [...]compute.Operand{p.a, compute.OperandC} {
		next[of] = p.geometry.SmallRows * p.Rows.Inner().Strides[of]
	}
	most := max(seriesBytes/(p.geometry.SmallRows*(p.Depth.Length+p.cols)*p.w.float.Size), p.geometry.SmallRows)
	for row := rows.first; row < rows.end; {
		tile, tiles := span{row, row + p.geometry.SmallRows}.below(rows.end), min(max((rows.end-row)/p.geometry.SmallRows, 1), most)
		p.smallTiles(tile, cols, span{0, p.Depth.Length}, tiles, next)
		row += tiles * tile.count()
	}
}

// stream passes once along each row of B, for a product of few rows.
func (p *matMulPart) stream(rows, cols span) {
	var next compute.Strides
	lanes := p.w.float.Lanes
	next[p.b], next[compute.OperandC] = lanes, lanes
	panels := cols.count() / lanes
	for k := 0; k < p.Depth.Length; k += streamedRows {
		depth := span{k, k + streamedRows}.below(p.Depth.Length)
		if panels > 0 {
			p.smallTiles(rows, span{cols.first, cols.first + lanes}, depth, panels, next)
		}
		p.smallTiles(rows, cols.from(cols.first+panels*lanes), depth, 1, next)
	}
}

// smallTiles adds some terms for a few rows, and does the same at count-1 more places.
func (p *matMulPart) smallTiles(rows, cols, depth span, count int, next compute.Strides) {
	size, down, across, s := p.w.float.Size, p.Rows.Inner(), p.Cols.Inner(), &p.w.series
	a, widest := p.matrix(p.a, down, rows.first, p.Depth, depth.first), p.smallWidth()
	s.AStep, s.Depth, s.Alpha, s.Beta = p.Depth.Strides[p.a]*size, depth.count(), p.Alpha, p.Beta+0 // -0 becomes 0
	if depth.first > 0 {
		s.Beta = 1
	}
	s.NextA, s.NextB, s.NextC = next[p.a]*size, next[p.b]*size, next[compute.OperandC]*size
	for col := cols.first; col < cols.end; {
		n := bits.Len(uint(min(cols.end-col, widest))) - 1
		s.A, s.B, s.C = a, p.matrix(p.b, p.Depth, depth.first, across, col), p.matrix(compute.OperandC, down, rows.first, across, col)
		s.Count = count
		p.w.float.Small[rows.count()][n](s)
		col += 1 << n
	}
}
