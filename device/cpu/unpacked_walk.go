package cpu

import (
	"math"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// A shallower product goes in one block.
const deepestWholeUnpacked = 256

// A single row of narrow tiles waits for B more than for anything. It gains 4 to 18% from shallow blocks, if B's rows are this long.
const longRowBytes = 1 << 10

// unpackedWalk is the order in which tiles take a B that is not packed: one band of its columns after
// another, each in blocks of its rows. Every order gives the same bits.
type unpackedWalk struct {
	bandBytes, deepestBlock int
	tilePanels              int // bands are cut at multiples of so many
	tallest                 int // of the tiles
}

// walkUnpacked is for so many rows of A, and a B that spans so many bytes.
//
// With few rows, tiles wait for B, which comes fastest in long stretches of its rows. A block must then be shallow, so that
// a tile's column of it stays in the first-level cache. With more, what counts is that each block costs a pass over C and a
// new start for every tile. So blocks are deep and two tiles wide, and tall tiles read them from the second-level cache.
// Memory serves such short stretches so slowly that it takes many more rows to hide that.
func walkUnpacked(g *kernels.Geometry, rows, bytesOfB int) unpackedWalk {
	const mostWaitingRows, fewestDeepRows, fewestDeepRowsFromAfar = 20, 24, 80
	if !hasWideTiles(g) {
		return unpackedWalk{bandBytes: math.MaxInt, deepestBlock: 128, tallest: g.MR}
	}
	walk, isFar := unpackedWalk{tilePanels: g.NR[g.MR], tallest: max(g.MR, g.TallMR)}, bytesOfB > surelySharedBytes
	switch {
	case rows >= fewestDeepRowsFromAfar || rows >= fewestDeepRows && !isFar:
		walk.tilePanels = g.Widest(walk.tallest)
		walk.bandBytes, walk.deepestBlock = 2*walk.tilePanels*kernels.PanelBytes, 512
		return walk
	case rows > mostWaitingRows:
		walk.bandBytes, walk.deepestBlock = 1<<10, 128
	default:
		walk.bandBytes, walk.deepestBlock = 8<<10, 80
	}
	if isFar { // the shorter tiles are wider
		walk.tallest = g.MR
	}
	return walk
}

// block gives the depth of a band's blocks. Two of them, one in use and one on its way, stay in the second-level cache.
func (u unpackedWalk) block(g *kernels.Geometry, rows, rowBytes, depth int) int {
	const mostBytes = 512 << 10
	switch {
	case depth <= deepestWholeUnpacked:
		return depth
	case hasWideTiles(g):
		return evenPart(depth, 2, checked.CeilDiv(depth, min(u.deepestBlock, mostBytes/rowBytes)), 0).count()
	case rows <= g.MR && rowBytes >= longRowBytes:
		return u.deepestBlock / 2
	}
	return u.deepestBlock
}
