package cpu

import (
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// The lines of a piece. Four panels of a short one take 24 KiB, and so stay in any first-level cache.
const shortPieceLines, longPieceLines = 96, 512

// goesByPieces reports whether wide tiles are to take several rows of a through a b that comes from afar.
func (p *productBlock) goesByPieces(g *kernels.Geometry) bool {
	return hasWideTiles(g) && p.rows > g.MR && p.a.stripPitch == 0 && p.after != 0
}

// pieceLines cuts the depth evenly. Each piece costs a pass over c, so short ones pay only in a product of few
// tiles. Those use each line of b so little that they would otherwise wait for the second-level cache.
func pieceLines(tiles, depth int) int {
	const fewTiles = 3
	most := longPieceLines
	if tiles <= fewTiles {
		most = shortPieceLines
	}
	return evenPart(depth, kernels.FetchLines, checked.CeilDiv(depth, most), 0).count()
}

// tilesByPieces finishes a tile's width of panels before it begins the next, so b is read from end to end, as memory
// serves it best. It takes all the rows, shared evenly among the tiles, through one piece of the depth after another.
// Between them the tiles fetch the next piece.
func (w *worker) tilesByPieces(p *productBlock) {
	args, tiles := &w.product, checked.CeilDiv(p.rows, w.float.MR)
	pace, lines := fetchPace(tiles), pieceLines(tiles, p.depth)
	for panels := (span{}); panels.end < p.panels; {
		panels = span{panels.end, panels.end + nextWidth(w.float.NR[checked.CeilDiv(p.rows, tiles)], p.panels-panels.end)}
		c, init := p.c.At(0, panels.first*kernels.PanelBytes), p.init.At(0, panels.first*kernels.PanelBytes)
		for k := 0; k < p.depth; k, init = k+lines, c {
			args.C, args.Init, args.A, args.B = c, init, p.a.At(0, k*p.a.step), p.b.At(panels.first, k*kernels.PanelBytes)
			args.Depth, args.Fetch = min(lines, p.depth-k), operand{Addr: args.B.Addr.Plus(lines * kernels.PanelBytes), Pitch: pace}
			if k+lines >= p.depth {
				args.Fetch.Addr = p.panelsAfter(panels).Addr
			}
			w.runEvenlyDown(p.rows, tiles, panels.count())
		}
	}
}
