package cpu

import (
	"cmp"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// A shallower block's tiles are too short to be called one at a time, as they must be to fetch the next panels.
const leastFetchingDepth = 64

// staysNear reports whether a layer's R is so small that each step finds it in the last-level cache.
// Tall tiles then need fetch nothing. A full narrow tile and a short one do better to fetch only just ahead of themselves:
// Zen 3 brings the next panels in through its first-level cache, where they push out the ones in use.
func staysNear(shape *compute.Shape, g *kernels.Geometry) bool {
	const fewestSteps = 8 // the first may find R in no cache
	isJustPacked := hasWideTiles(g) && !shape.IsPrepared
	return (isJustPacked || shape.Schedule.Steps() >= fewestSteps) && weightBytes(shape, recurrentSide) <= surelySharedBytes
}

// productBlock is c = init + a·b in whole panels, for an a that stays in the cache.
type productBlock struct {
	c, init, b          operand
	a                   factor
	rows, panels, depth int
	after               raw.Addr // the panel that is read after b's last; 0 if b is in the cache
	bIsNear             bool
}

// multiplyBlock passes all the tiles down one of b's panels before it goes on to the next. So b
// comes from afar once, and at an even pace: between them, the tiles fetch the next panel.
//
// Full tiles load the least for each multiplication. The rows that they leave are taken as a
// short tile, which is wider, and so has its turn only after every few panels. With tiles of 6×1
// and 3×2, a c of 15 rows and 6 panels is made in this order:
//
//	panel        0  1  2  3 |  4  5
//	rows  0-5    1  3  5  7 | 11 13
//	rows  6-11   2  4  6  8 | 12 14
//	rows 12-14   9  9 10 10 | 15 15
//
// Narrow tiles have two other orders, where memory or the cache's sets would hold them up: [worker.evenTiles] and [worker.tilesByRows].
// Wide ones mostly go by [worker.tilesByPieces].
func (w *worker) multiplyBlock(p *productBlock) {
	args, mr := &w.product, w.float.MR
	args.AStep, args.Depth = p.a.step, p.depth
	if p.goesByPieces(&w.float.Geometry) {
		w.tilesByPieces(p)
		return
	}
	tallTiles := p.rows / mr
	if p.a.stripPitch == 0 && w.evensOut(tallTiles, p.rows%mr) {
		tallTiles--
	}
	nextA := cmp.Or(p.a.stripPitch, mr*p.a.Pitch) // from a tall tile to the one below
	goesByRows, widest := false, w.float.NR[1]
	if tallTiles > 1 && p.prefersRows(&w.float.Geometry) {
		goesByRows, widest = true, max(widest, linesByRows/max(p.depth, 1))
	} else if p.prefersEvenTiles(&w.float.Geometry) {
		w.evenTiles(p)
		return
	}
	for panels := (span{}); panels.end < p.panels; {
		panels = span{panels.end, panels.end + nextWidth(widest, p.panels-panels.end)}
		row, aBytes := 0, 0
		if tallTiles > 1 {
			if goesByRows {
				w.tilesByRows(p, tallTiles, nextA, panels)
			} else {
				w.tilesDown(p, tallTiles, nextA, panels)
			}
			row, aBytes = tallTiles*mr, tallTiles*nextA
		}
		for part := 0; row < p.rows; part++ {
			rows := p.rows - row
			p.aim(args, row, aBytes, panels.first)
			switch {
			case row < tallTiles*mr:
				rows, aBytes = mr, aBytes+nextA
			case rows > mr:
				rows -= rows / 2
				aBytes += rows * p.a.Pitch
			}
			switch {
			case p.after != 0 && tallTiles <= 1 && p.depth >= leastFetchingDepth && !p.bIsNear:
				w.tilesFetching(p, rows, panels, part, (p.rows+mr-1)/mr)
			case p.after != 0 && row == 0: // it is the first to read each line, so it can only fetch ahead of itself
				args.Fetch.Addr = 0
				fallthrough
			default:
				w.tilesAcross(rows, panels.count())
			}
			row += rows
		}
	}
}

// evensOut reports whether the last full tile should share its rows evenly with the short one,
// which would otherwise wait for b and leave the multipliers idle. A lone full tile keeps its
// rows if the short one is wider, since two of half the height would be no faster.
func (w *worker) evensOut(tallTiles, shortRows int) bool {
	if tallTiles == 0 || shortRows == 0 {
		return false
	}
	isNoWider := w.float.NR[shortRows] == w.float.NR[w.float.MR]
	return shortRows == 1 || shortRows == 2 && (isNoWider || tallTiles > 1)
}

// nextWidth gives the panels of the next tile, when so many are left. It leaves no last tile of
// one panel after wide ones, since that has too few sums to keep the multipliers busy.
func nextWidth(widest, left int) int {
	if widest > 2 && left == widest+1 {
		return widest - 1
	}
	return min(widest, left)
}

// aim points a kernel at the tile that starts at a row, which is so many bytes into a, and at a
// panel. To have it fetch nothing, it is given a line that it reads anyway, and no pace.
func (p *productBlock) aim(args *kernels.Product, row, aBytes, panel int) {
	args.C, args.Init = p.c.At(row, panel*kernels.PanelBytes), p.init.At(row, panel*kernels.PanelBytes)
	args.A, args.B = p.a.At(0, aBytes), p.b.At(panel, 0)
	args.Fetch = operand{Addr: args.B.Addr}
}

// fetchPace gives the bytes from one of a tile's fetches to its next, if so many tiles fetch a panel between them.
func fetchPace(tiles int) int { return checked.CeilDiv(kernels.FetchLines*kernels.PanelBytes, tiles) }

// tilesDown runs a column of so many full tiles down each of some panels, or down several at once
// where such tiles are that wide. Each tile fetches an equal part of the panel that comes next.
func (w *worker) tilesDown(p *productBlock, tiles, nextA int, panels span) {
	args, mr, nr := &w.product, w.float.MR, w.float.NR[w.float.MR]
	for panel := panels.first; panel < panels.end; panel += nr {
		width := min(nr, panels.end-panel)
		p.aim(args, 0, 0, panel)
		if p.after != 0 {
			args.Fetch = p.fetchPart(p.panelsAfter(span{panel, panel + width}), 0, fetchPace(tiles))
		}
		args.Count, args.NextC, args.NextInit, args.NextA, args.NextB = tiles, mr*p.c.Pitch, mr*p.init.Pitch, nextA, 0
		w.float.Tile[mr][width](args)
	}
}

// panelsAfter gives the panels that are read after some.
func (p *productBlock) panelsAfter(panels span) operand {
	if panels.end < p.panels {
		return p.b.At(panels.end, 0)
	}
	return operand{Addr: p.after, Pitch: p.b.Pitch}
}

// fetchPart has a tile fetch one of the equal parts of a panel.
func (p *productBlock) fetchPart(panel operand, part, pace int) operand {
	return operand{Addr: panel.Addr.Plus(p.depth / kernels.FetchLines * pace * part), Pitch: pace}
}

// tilesFetching is tilesAcross for a product with too few rows for tilesDown, which would otherwise
// wait for b. Its rows of tiles are so many parts, and each fetches its part of the panels that come next.
func (w *worker) tilesFetching(p *productBlock, rows int, panels span, part, parts int) {
	args, tiles := &w.product, w.float.Tile[rows]
	next, pace := p.panelsAfter(panels), fetchPace(parts)
	for done, width := 0, 0; done < panels.count(); done += width {
		width = nextWidth(len(tiles)-1, panels.count()-done)
		args.Fetch = p.fetchPart(next.At(done, 0), part, pace)
		w.pace(1, width)
		tiles[width](args)
	}
}

// runDown runs w.product over so many tiles of a size, one below the other, and leaves it at the next.
func (w *worker) runDown(count, rows, panels int) {
	args := &w.product
	args.Count, args.NextC, args.NextInit, args.NextA, args.NextB = count, rows*args.C.Pitch, rows*args.Init.Pitch, rows*args.A.Pitch, 0
	w.float.Tile[rows][panels](args)
}

// tilesAcross runs w.product, of one tile's rows, over so many panels. The kernel leaves the
// operands where the next tile starts.
func (w *worker) tilesAcross(rows, panels int) { w.runAcross(w.float.Tile[rows], panels) }

// runAcross is tilesAcross with a kernel for each width.
func (w *worker) runAcross(tiles []func(*kernels.Product), panels int) {
	for panels > 0 {
		width, count := nextTiles(len(tiles)-1, panels)
		w.pace(count, width)
		tiles[width](&w.product)
		panels -= count * width
	}
}

func (w *worker) runEitherWay(tiles []func(*kernels.Product), panels int, descends bool) {
	if descends {
		w.runBack(tiles, panels)
	} else {
		w.runAcross(tiles, panels)
	}
}

// runBack is runAcross from the last panel to the first. Weights that are walked back and forth
// are each time begun where the cache still has them.
func (w *worker) runBack(tiles []func(*kernels.Product), panels int) {
	args := &w.product
	for toEnd := panels; panels > 0; { // from where the operands stand
		width, count := nextTiles(len(tiles)-1, panels)
		skipped := toEnd - width
		args.C, args.Init, args.B = args.C.At(0, skipped*kernels.PanelBytes), args.Init.At(0, skipped*kernels.PanelBytes), args.B.At(skipped, 0)
		w.pace(count, -width)
		tiles[width](args)
		panels, toEnd = panels-count*width, width
	}
}

// nextTiles gives the most tiles of one width that can come next, when so many panels are left.
func nextTiles(widest, left int) (width, count int) {
	if width = nextWidth(widest, left); width < widest {
		return width, 1
	}
	count = left / widest
	if nextWidth(widest, left-(count-1)*widest) < widest {
		count--
	}
	return width, count
}

// pace has a kernel make so many tiles of the same rows, each some panels on from the one before.
func (w *worker) pace(count, panels int) {
	args := &w.product
	args.Count, args.NextC, args.NextInit, args.NextA, args.NextB = count, panels*kernels.PanelBytes, panels*kernels.PanelBytes, 0, panels*args.B.Pitch
}
