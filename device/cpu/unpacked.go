package cpu

import (
	"cmp"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// A recurrence walks R once for each step, and a packed one faster.
const mostUnpackedSteps = 8

// A larger B is likely to come from memory, where the processor's own fetching is too slow for rows that are read in part.
const nearMatrixBytes = 2 << 20

// staysUnpacked reports whether a B is better read as it lies, by so many rows in all. To pack it costs as
// much as to multiply a dozen rows, or more if it leaves the cache.
func staysUnpacked(g *kernels.Geometry, rows, depth, pitch int) bool {
	// Rows of B that lie further apart compete for cache sets, which matters once many narrow tiles read them.
	const widestBytes, mostRows = 4 << 10, 48
	// Wide tiles take still more, unless those rows fall in very few sets, or are so few that writing C takes the time.
	const mostRowsForWideTiles, mostRowsAtBest, fewestTerms = 256, 1024, 64
	switch {
	case !g.HasUnpacked:
		return false
	case hasWideTiles(g):
		return rows <= mostRowsForWideTiles || rows <= mostRowsAtBest && depth >= fewestTerms && pitch%(wayBytes/2) != 0
	}
	return rows <= 2*g.MR || rows <= mostRows && pitch <= widestBytes
}

// hasWideTiles reports whether the tallest tile takes several cache lines from each row of B. Those of
// AVX2 take one, and lose 10 to 25% if it is unpacked.
func hasWideTiles(g *kernels.Geometry) bool { return g.NR[g.MR] > 1 }

// lastLanes gives how many of some columns are in the last of the first so many panels.
func (w *worker) lastLanes(cols, panels int) int {
	return min(w.float.Lanes, cols-(panels-1)*w.float.Lanes)
}

// multiplyUnpacked is multiply for a b and a c of so many columns, as they lie. It ignores p.panels.
// Any p.partialSums must have room for one of the walk's bands.
func (w *worker) multiplyUnpacked(p *packedProduct, cols int, walk unpackedWalk) {
	size := w.float.Size
	if cols == 0 {
		return
	}
	if cols*size <= walk.bandBytes {
		w.multiplyBand(p, cols, walk, p.b.At(p.depth, 0))
		return
	}
	band, bands := *p, checked.CeilDiv(cols*size, walk.bandBytes)
	for i := range bands {
		part := fairPart(cols, walk.tilePanels*w.float.Lanes, bands, i)
		band.c, band.init, band.b = p.c.At(0, part.first*size), p.init.At(0, part.first*size), p.b.At(0, part.first*size)
		w.multiplyBand(&band, part.count(), walk, p.b.At(0, part.end*size))
	}
}

// multiplyBand is multiplyUnpacked for all the columns at once. It ends by fetching the rows of b that come after.
//
// A tile goes down b's rows, each on a page of its own, which memory serves at a fraction of its
// speed. So between them the tiles of one block of rows fetch the next block, along each row in turn.
func (w *worker) multiplyBand(p *packedProduct, cols int, walk unpackedWalk, after operand) {
	args, float := &w.product, w.float
	panels, tiles := panelsOf(cols, float.Size), checked.CeilDiv(p.rows, max(float.MR, fittingRows(walk.tallest, p.a)))
	height := checked.CeilDiv(p.rows, tiles)
	tallRows := height * (p.rows - tiles*(height-1)) // the others are in tiles of one row fewer
	widest, block := len(float.Unpacked[height])-1, walk.block(&float.Geometry, p.rows, cols*float.Size, p.depth)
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
