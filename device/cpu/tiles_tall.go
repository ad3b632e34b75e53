package cpu

import (
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// A tile of more than MR rows is narrower, and loads less of b for each multiplication. So it keeps up with a b in
// the last-level cache, and takes the whole depth at once, with no pieces and no passes over c.

// With more rows, there is so much to do with each line of b that it does not matter which tiles do it.
const mostTallRows = 64

// fittingRows bounds a tile's rows if they all fall in one set of the first-level cache, which may have only eight ways.
func fittingRows(rows int, a operand) int {
	const fewestWays = 8
	if a.Pitch%wayBytes == 0 {
		return min(rows, fewestWays)
	}
	return rows
}

// tallTiles gives how many of them take the product's rows, or 0 if others do. If b comes from
// memory, only a lone one does: the first of a stack would wait for all of it.
func (p *packedProduct) tallTiles(g *kernels.Geometry) int {
	switch {
	case p.rows <= g.MR || p.aInStrips || g.TallMR == 0:
		return 0
	case p.rows <= fittingRows(g.MR+len(g.TallNR), p.a):
		return 1
	case p.bIsNear && p.rows <= mostTallRows:
		return checked.CeilDiv(p.rows, fittingRows(g.TallMR, p.a))
	}
	return 0
}

func (w *worker) stackTallTiles(p *packedProduct, tiles int) {
	args, byWidth := &w.product, w.float.Tile[checked.CeilDiv(p.rows, tiles)]
	args.AStep, args.Depth, args.Fetch = w.float.Size, p.depth, operand{}
	for panel, width := 0, 0; panel < p.panels; panel += width {
		width = nextWidth(len(byWidth)-1, p.panels-panel)
		args.C, args.Init, args.A, args.B = p.c.At(0, panel*kernels.PanelBytes), p.init.At(0, panel*kernels.PanelBytes), p.a, p.b.At(panel, 0)
		w.runEvenlyDown(p.rows, tiles, width)
	}
}

// runEvenlyDown shares some rows among so many tiles, one below the other.
func (w *worker) runEvenlyDown(rows, tiles, panels int) {
	height, taller := rows/tiles, rows%tiles
	if taller > 0 {
		w.runDown(taller, height+1, panels)
	}
	w.runDown(tiles-taller, height, panels)
}
