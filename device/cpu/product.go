package cpu

import (
	"math/bits"

	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/internal/raw"
)

const (
	// A tile's rows of A, this deep, stay in the first-level cache.
	depthBlockBytes = 2 << 10
	// This much of B stays in the second-level cache while the tiles pass over it.
	panelBlockBytes = 128 << 10
	// Two such blocks of an unpacked B, one in use and one on its way, stay in the first.
	dotBlockBytes = 8 << 10
	// What a Dot kernel reads of B for each step of its Fetch.
	dotStepBytes = 32 * kernels.DotCols
)

// packedProduct is c = init + a·b, where b is whole panels and so is c.
type packedProduct struct {
	c, init, a, b       operand
	rows, panels, depth int
	nextPanel           int  // of b, at which the next product is likely to start
	aInStrips           bool // a comes from packStrips
}

func (w *worker) multiply(p *packedProduct) {
	size := w.float.Size
	depthBlock, panelBlock := p.depth, p.panels
	if p.rows > kernels.TileRows {
		depthBlock = evenPart(p.depth, 1, 1+(p.depth*size-1)/depthBlockBytes, 0).count()
		panelBlock = max(kernels.TilePanels, panelBlockBytes/(depthBlock*kernels.PanelBytes)&^(kernels.TilePanels-1))
	}
	init := p.init
	for k := 0; k < p.depth; k += depthBlock {
		for panel := 0; panel < p.panels; panel += panelBlock {
			// While the tiles pass over one block of b, each fetches a part of the next.
			b, next := p.b.At(panel, k*kernels.PanelBytes), p.b.At(p.nextPanel, 0)
			if panel+panelBlock < p.panels {
				next = b.At(panelBlock, 0)
			} else if k+depthBlock < p.depth {
				next = p.b.At(0, (k+depthBlock)*kernels.PanelBytes)
			}
			for tile, row, rows := 0, 0, 0; row < p.rows; tile, row = tile+1, row+rows {
				rows = tileHeight(p.rows-row, p.aInStrips)
				args := &w.product
				args.C, args.Init = p.c.At(row, panel*kernels.PanelBytes), init.At(row, panel*kernels.PanelBytes)
				args.A, args.AStep = p.a.At(row, k*size), size
				if p.aInStrips {
					args.AStep = kernels.TileRows * size
					args.A = operand{Addr: p.a.At(row/kernels.TileRows, k*args.AStep).Addr, Pitch: size}
				}
				args.B, args.Depth, args.Ahead = b, min(depthBlock, p.depth-k), 0
				if tile > 0 && tile <= 4 {
					args.Ahead = int(next.Addr-b.Addr) + (tile-1)*kernels.PanelBytes
				}
				w.tiles(rows, min(panelBlock, p.panels-panel))
			}
		}
		init = p.c
	}
}

// tileHeight evens out the last tiles, since a short one leaves the multipliers idle.
func tileHeight(rowsLeft int, inStrips bool) int {
	if inStrips || rowsLeft > 3*kernels.TileRows {
		return min(rowsLeft, kernels.TileRows)
	}
	tiles := (rowsLeft + kernels.TileRows - 1) / kernels.TileRows
	return (rowsLeft + tiles - 1) / tiles
}

var widestTile = [kernels.TileRows + 1]int{1: 4, 2: 2, 3: 2, 4: 1, 5: 1, 6: 1}

// tiles runs w.product over so many panels.
func (w *worker) tiles(rows, panels int) {
	width := min(widestTile[rows], panels)
	whole, rest := panels/width, panels%width
	args := &w.product
	c, init, b := args.C, args.Init, args.B
	args.Count = whole
	w.float.Tile[rows][width](args)
	if done := panels - rest; rest > 0 {
		args.C, args.Init, args.B = c.At(0, done*kernels.PanelBytes), init.At(0, done*kernels.PanelBytes), b.At(done, 0)
		args.Count = 1
		w.float.Tile[rows][rest](args)
	}
}

// dotProduct is c = init + a·bᵀ, straight from the rows of b. In c there is a gap
// after each panel.
type dotProduct struct {
	c, init, a, b          operand
	rows, cols, depth, gap int
}

func (w *worker) dots(p *dotProduct) {
	// A power of two, so that no block starts within one panel and ends in another.
	ahead := 1 << (bits.Len(uint(max(kernels.DotCols, dotBlockBytes/(p.depth*w.float.Size)))) - 1)
	tiles, block := (p.rows+kernels.DotRows-1)/kernels.DotRows, ahead
	if tiles == 1 { // nothing is read twice, and fewer calls are cheaper
		block *= 8
	}
	for first := 0; first < p.cols; first += block {
		// The tiles fetch the next block between them, at an even pace.
		w.product.Fetch = operand{Addr: p.b.At(first+ahead, 0).Addr, Pitch: dotStepBytes / tiles}
		for tile, row := 0, 0; tile < tiles; tile++ {
			height := (p.rows - row + tiles - tile - 1) / (tiles - tile)
			w.dotTiles(p, row, height, span{first, first + block}.below(p.cols))
			row += height
		}
	}
}

func (w *worker) dotTiles(p *dotProduct, row, height int, cols span) {
	args, size, lanes := &w.product, w.float.Size, w.float.Lanes
	for col := cols.first; col < cols.end; {
		args.C, args.Init = p.c.At(row, col*size+col/lanes*p.gap), p.init.At(row, col*size)
		args.A, args.B, args.Depth, args.Gap = p.a.At(row, 0), p.b.At(col, 0), p.depth, 0
		count, width := cols.end-col, kernels.DotCols
		switch {
		case count >= lanes:
			count, args.Gap = count&^(lanes-1), p.gap
		case count >= width:
			count &^= width - 1
		default:
			width = 1
		}
		args.Count = count / width
		w.float.Dot[height][width](args)
		col += count
	}
}

// The packing functions leave junk in the unused lanes of a last panel. It
// reaches only the same lanes of a product, which nothing reads.

// packPanels packs the columns of src, a panel to each row of dst.
func (w *worker) packPanels(dst, src operand, depth, cols int) {
	w.cut(w.float.Panels, w.float.Lanes, dst, src, depth, cols)
}

// packStrips packs the columns of src as the rows of a product's a.
func (w *worker) packStrips(dst, src operand, depth, cols int) {
	w.cut(w.float.Strips, kernels.TileRows, dst, src, depth, cols)
}

func (w *worker) cut(kernel func(*kernels.Block), width int, dst, src operand, depth, cols int) {
	whole, pieceBytes := cols/width, width*w.float.Size
	if whole > 0 {
		w.block = kernels.Block{Dst: dst, Src: src, Rows: depth, Count: whole}
		kernel(&w.block)
	}
	copyRows(operand{Addr: dst.At(whole, 0).Addr, Pitch: pieceBytes}, src.At(0, whole*pieceBytes), depth, cols%width*w.float.Size)
}

// packTransposed makes one panel of up to a panel's width of the rows of src.
func (w *worker) packTransposed(panel raw.Addr, src operand, rows, depth int) {
	size, half := w.float.Size, w.float.Lanes/2
	for row := 0; row < rows; row += half {
		done := 0
		if rows >= half && depth >= 8 {
			first := min(row, rows-half) // a short group overlaps the one before
			done = depth &^ 7
			w.block = kernels.Block{Dst: operand{Addr: panel.Plus(first * size)}, Src: src.At(first, 0), Count: done}
			w.float.Transpose(&w.block)
		}
		for lane := row; lane < min(row+half, rows); lane++ {
			copyElements(
				operand{Addr: panel.Plus(done*kernels.PanelBytes + lane*size), Pitch: kernels.PanelBytes},
				operand{Addr: src.At(lane, done*size).Addr, Pitch: size}, depth-done, size)
		}
	}
}

func (w *worker) addRows(dst, src operand, rows, cols int) {
	if rows > 0 && cols > 0 {
		w.block = kernels.Block{Dst: dst, Src: src, Rows: rows, Count: cols}
		w.float.Add(&w.block)
	}
}
