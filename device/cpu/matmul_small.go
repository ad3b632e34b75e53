package cpu

import (
	"math/bits"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/checked"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// seriesBytes of the operands stay in the first-level cache while the Small kernels pass over them.
const seriesBytes = 16 << 10

// seriesWidth gives the most columns that a Small kernel can take at once.
func (l *matMulLayout) seriesWidth() int {
	if cols := l.Cols.Inner(); !cols.IsDense(l.b) || !cols.IsDense(device.OperandC) {
		return 1
	}
	return kernels.PanelBytes / l.Type.Size()
}

func (l *matMulLayout) seriesCycles() float64 {
	const startCycles, stepCycles = 14, 4.25 // of a tile, whatever its size
	width := l.seriesWidth()
	tiles := checked.CeilDiv(l.rows, kernels.SmallRows) * (l.cols/width + bits.OnesCount(uint(l.cols%width)))
	return float64(tiles) * (startCycles + stepCycles*float64(l.Depth.Length))
}

// series does some of the product at an index. If that is all of it, it may go on
// to others below end. It gives the number of products.
func (p *product) series(index, end int, rows, cols span) int {
	size, batch, down := p.w.float.Size, p.Batch.Inner(), p.Rows.Inner()
	bytes := (p.rows*(p.Depth.Length+p.cols) + p.Depth.Length*p.cols) * size
	count := min(end-index, batch.Length-index%batch.Length, seriesBytes/bytes)
	if count*kernels.SmallRows > p.rows && rows.count() == p.rows && cols.count() == p.cols {
		for row := 0; row < p.rows; row += kernels.SmallRows {
			p.smallTiles(span{row, row + kernels.SmallRows}.below(p.rows), cols, count, batch.Strides)
		}
		return count
	}

	// The series runs down the one product.
	var next device.Strides
	next[p.a], next[device.OperandC] = kernels.SmallRows*down.Strides[p.a], kernels.SmallRows*down.Strides[device.OperandC]
	most := max(seriesBytes/(kernels.SmallRows*(p.Depth.Length+p.cols)*size), kernels.SmallRows)
	for row := rows.first; row < rows.end; {
		tile, tiles := span{row, row + kernels.SmallRows}.below(rows.end), min(max((rows.end-row)/kernels.SmallRows, 1), most)
		p.smallTiles(tile, cols, tiles, next)
		row += tiles * tile.count()
	}
	return 1
}

// smallTiles does a few rows, and count-1 more such tiles at even distances.
func (p *product) smallTiles(rows, cols span, count int, next device.Strides) {
	size, down, across, s := p.w.float.Size, p.Rows.Inner(), p.Cols.Inner(), &p.w.series
	a, widest := p.matrix(p.a, down, rows.first, p.Depth, 0), p.seriesWidth()
	s.AStep, s.Depth, s.Alpha, s.Beta = p.Depth.Strides[p.a]*size, p.Depth.Length, p.Alpha, p.Beta+0 // -0 becomes 0
	s.NextA, s.NextB, s.NextC = next[p.a]*size, next[p.b]*size, next[device.OperandC]*size
	for col := cols.first; col < cols.end; {
		n := bits.Len(uint(min(cols.end-col, widest))) - 1
		s.A, s.B, s.C, s.Count = a, p.matrix(p.b, p.Depth, 0, across, col), p.matrix(device.OperandC, down, rows.first, across, col), count
		p.w.float.Small[rows.count()][n](s)
		col += 1 << n
	}
}
