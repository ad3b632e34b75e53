package cpu

import (
	"cmp"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// A recurrence walks R once for each step, and a packed one faster.
const mostUnpackedSteps = 8

// A shallower product goes in one block.
const deepestWholeUnpacked = 256

// A single row of narrow tiles waits for B more than for anything. It gains 4 to 18% from shallow blocks, if B's rows are this long.
const longRowBytes = 1 << 10

// A larger B is likely to come from memory, where the processor's own fetching is too slow for rows that are read in part.
const nearMatrixBytes = 2 << 20

// staysUnpacked reports whether a B is better read as it lies, by so many rows in all. To pack it costs as
// much as to multiply a dozen rows, or more if it leaves the cache.
func staysUnpacked(g *kernels.Geometry, rows, pitch int) bool {
	// Rows of B that lie further apart compete for cache sets, which matters once many narrow tiles read them.
	const widestBytes, mostRows, mostRowsForWideTiles = 4 << 10, 48, 256
	if hasWideTiles(g) {
		return g.HasUnpacked && rows <= mostRowsForWideTiles
	}
	return g.HasUnpacked && (rows <= 2*g.MR || rows <= mostRows && pitch <= widestBytes)
}

// hasWideTiles reports whether the tallest tile takes several cache lines from each row of B. Those of
// AVX2 take one, and lose 10 to 25% if it is unpacked.
func hasWideTiles(g *kernels.Geometry) bool { return g.NR[g.MR] > 1 }

// lastLanes gives how many of some columns are in the last of the first so many panels.
func (w *worker) lastLanes(cols, panels int) int {
	return min(w.float.Lanes, cols-(panels-1)*w.float.Lanes)
}

// multiplyUnpacked is multiply for a b and a c of so many columns, as they lie. It ignores p.panels.
// Wide tiles take at most a band of so many bytes at once, for which any p.partialSums must have room.
func (w *worker) multiplyUnpacked(p *packedProduct, cols, widestBytes int) {
	size := w.float.Size
	if cols == 0 {
		return
	}
	if !hasWideTiles(&w.float.Geometry) || cols*size <= widestBytes {
		w.multiplyBand(p, cols, p.b.At(p.depth, 0))
		return
	}
	band, bands := *p, checked.CeilDiv(cols*size, widestBytes)
	for i := range bands {
		part := evenPart(cols, w.float.NR[w.float.MR]*w.float.Lanes, bands, i)
		band.c, band.init, band.b = p.c.At(0, part.first*size), p.init.At(0, part.first*size), p.b.At(0, part.first*size)
		w.multiplyBand(&band, part.count(), p.b.At(0, part.end*size))
	}
}

// bandBytes gives the most of each of b's rows that wide tiles take at once, so that two blocks of them and their
// part of c stay in the cache. With few rows, tiles wait for memory instead, which serves longer stretches faster.
func bandBytes(rows int) int {
	const mostWaitingRows = 20
	if rows <= mostWaitingRows {
		return 8 << 10
	}
	return 1 << 10
}

// unpackedBlock gives the depth of a block. Two blocks, one in use and one on its way, stay in the second-level
// cache, and a wide tile's column of one stays in the first.
func unpackedBlock(g *kernels.Geometry, rows, rowBytes, depth int) int {
	const narrowDepth, wideDepth, mostBytes = 128, 80, 512 << 10
	switch {
	case depth <= deepestWholeUnpacked:
		return depth
	case hasWideTiles(g):
		return evenPart(depth, 2, checked.CeilDiv(depth, min(wideDepth, mostBytes/rowBytes)), 0).count()
	case rows <= g.MR && rowBytes >= longRowBytes:
		return narrowDepth / 2
	}
	return narrowDepth
}

// tallestUnpacked keeps to the wider tiles if b comes from memory, which serves their longer rows faster.
func (p *packedProduct) tallestUnpacked(g *kernels.Geometry) int {
	if p.depth*p.b.Pitch > surelySharedBytes {
		return g.MR
	}
	return max(g.MR, fittingRows(g.TallMR, p.a))
}

// multiplyBand is multiplyUnpacked for all the columns at once. It ends by fetching the rows of b that come after.
//
// A tile goes down b's rows, each on a page of its own, which memory serves at a fraction of its
// speed. So between them the tiles of one block of rows fetch the next block, along each row in turn.
func (w *worker) multiplyBand(p *packedProduct, cols int, after operand) {
	args, float := &w.product, w.float
	panels, tiles := panelsOf(cols, float.Size), checked.CeilDiv(p.rows, p.tallestUnpacked(&float.Geometry))
	height := checked.CeilDiv(p.rows, tiles)
	tallRows := height * (p.rows - tiles*(height-1)) // the others are in tiles of one row fewer
	widest, block := len(float.Unpacked[height])-1, unpackedBlock(&float.Geometry, p.rows, cols*float.Size, p.depth)
	args.AStep, args.NextC = float.Size, 0
	partialSums := cmp.Or(p.partialSums, p.c)
	for k, init := 0, p.init; k < p.depth; k, init = k+block, partialSums {
		args.Depth = min(block, p.depth-k)
		c, next := p.c, after
		if k+block < p.depth {
			c, next = partialSums, p.b.At(k+block, 0)
		}
		args.FetchAlongRows(next, panels*kernels.PanelBytes, tiles*checked.CeilDiv(panels, widest), p.depth*p.b.Pitch > nearMatrixBytes)
		for panel, width := 0, 0; panel < panels; panel += width {
			width = nextWidth(widest, panels-panel)
			bytes := panel * kernels.PanelBytes
			args.B, args.LastLanes = p.b.At(k, bytes), w.lastLanes(cols, panel+width)
			// The kernel is looked up only when it changes, since each tile pushes the table out of the cache.
			for row, rows, tile := 0, height, float.Unpacked[height][width]; row < p.rows; row += rows {
				if row == tallRows {
					rows, tile = height-1, float.Unpacked[height-1][width]
				}
				args.C, args.Init, args.A = c.At(row, bytes), init.At(row, bytes), p.a.At(row, k*float.Size)
				tile(args)
			}
		}
	}
}
