package cpu

import (
	"cmp"
	"math/bits"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// Two such blocks of an unpacked B, one in use and one on its way, stay in the first-level cache.
const dotBlockBytes = 8 << 10

// Long rows of B do not fit the first-level cache beside those of A. Tall tiles then do better to keep
// their rows of A, and to pass a large block of B by them from the second-level cache.
const longDotRowBytes, largeDotBlockBytes = 2 << 10, 128 << 10

// So much of A does fit there beside small blocks.
const nearDotRowsBytes = 30 << 10

// dotProduct is c = init + a·bᵀ, straight from the rows of b. In c there is a gap
// after each panel.
type dotProduct struct {
	c, init, a, b          operand
	rows, cols, depth, gap int
	halves                 *kernels.Reduced // if b has a 16-bit type

	piece int // of the depth, or 0 for all of it: see [dotPiece]

	ahead, tiles, pace int // kept from the first use
}

// takesTallDotTiles reports whether so many rows take several tiles, of a kind that is taller than it is wide.
func takesTallDotTiles(float *kernels.Float, rows int) bool {
	return rows > float.DotRows && float.DotRows > float.DotCols
}

// spillsTallDotTiles reports whether they do, and are too many to stay in the first-level cache.
func spillsTallDotTiles(float *kernels.Float, rows, depth int) bool {
	return takesTallDotTiles(float, rows) && rows*depth*float.Size > nearDotRowsBytes
}

// dotPiece gives the terms that are summed at a time, for so many rows in all, or 0 if those are all.
//
// Once a tall tile's rows of a outgrow the first-level cache, it would load both sides from the second. So
// the tiles of a block go through one piece of the depth after another. That changes the order of the sums.
func dotPiece(float *kernels.Float, rows, depth int) int {
	const longestWholeBytes, pieceBytes = 4 << 10, 1536
	if !takesTallDotTiles(float, rows) || depth*float.Size <= longestWholeBytes {
		return 0
	}
	return evenPart(depth, float.Lanes, checked.CeilDiv(depth*float.Size, pieceBytes), 0).count()
}

// planDots is apart because a narrow layer's gates would notice its divisions.
func (w *worker) planDots(p *dotProduct) {
	size := w.float.Size
	if p.halves != nil {
		size /= p.halves.Terms
	}
	blockBytes := dotBlockBytes
	if spillsTallDotTiles(w.float, p.rows, p.depth) && p.depth*size >= longDotRowBytes {
		blockBytes = largeDotBlockBytes
	}
	// A power of two, so that no block starts within one panel and ends in another.
	p.ahead = 1 << (bits.Len(uint(max(w.float.DotCols, blockBytes/(p.depth*size)))) - 1)
	if p.piece > 0 {
		p.ahead = min(p.ahead, w.float.Lanes) // a later piece starts from c, and an init has no gaps
	}
	p.tiles = (p.rows + w.float.DotRows - 1) / w.float.DotRows
	p.pace = w.float.DotCols * w.float.VectorBytes * size / (w.float.Size * p.tiles)
}

func (w *worker) dots(p *dotProduct) {
	if p.tiles == 0 {
		w.planDots(p)
	}
	tiles, block, piece := p.tiles, p.ahead, cmp.Or(p.piece, p.depth)
	if tiles == 1 && p.piece == 0 { // nothing is read twice, and fewer calls are cheaper
		block *= 8
	}
	for first := 0; first < p.cols; first += block {
		// The tiles fetch the next block between them, at an even pace.
		w.product.Fetch = operand{Addr: p.b.At(first+p.ahead, 0).Addr, Pitch: p.pace}
		for k := 0; k < p.depth; k += piece {
			for tile, row := 0, 0; tile < tiles; tile++ {
				height := checked.CeilDiv(p.rows-row, tiles-tile)
				w.dotTiles(p, row, height, span{first, first + block}.below(p.cols), span{k, k + piece}.below(p.depth))
				row += height
			}
		}
	}
}

func (w *worker) dotTiles(p *dotProduct, row, height int, cols, terms span) {
	args, size, lanes, dot := &w.product, w.float.Size, w.float.Lanes, w.float.Dot[height]
	if p.halves != nil {
		dot = p.halves.Dot[height]
	}
	for col := cols.first; col < cols.end; {
		args.C, args.Init = p.c.At(row, col*size+col/lanes*p.gap), p.init.At(row, col*size)
		args.A, args.B, args.Depth, args.Gap = p.a.At(row, terms.first*size), p.b.At(col, terms.first*size), terms.count(), 0
		if terms.first > 0 {
			args.Init = args.C
		}
		count, width := cols.end-col, w.float.DotCols
		switch {
		case count >= lanes:
			count, args.Gap = count&^(lanes-1), p.gap
		case count >= width:
			count &^= width - 1
		default:
			width = 1
		}
		args.Count = count / width
		dot[width](args)
		col += count
	}
}
