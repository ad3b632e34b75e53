package cpu

import "github.com/rnnshim/rnnshim/internal/kernels"

// A block of A, this tall and this deep, stays in the second-level cache beside two of B's panels.
const blockRows, depthBlockBytes = 96, 2 << 10

// packedProduct is the GEMM c = init + a·b, where b is whole panels and so is c.
type packedProduct struct {
	c, init, a, b       operand
	partialSums         operand // where unpacked tiles keep a band between blocks of the depth; without it they use c
	rows, panels, depth int
	nextPanel           int  // of b, at which the next product is likely to start
	aInStrips           bool // a comes from packStrips
	descends            bool // a single row of tiles is made last tile first
	bIsNear             bool // see [staysNear]
}

// multiply is the outer loops around the microkernel, over blocks of a's rows and of the depth.
// Each block of the depth goes on from the sums that the one before left in c, so neither
// blocks nor tiles change the bits.
func (w *worker) multiply(p *packedProduct) {
	if p.panels == 0 { // a narrow projection leaves some workers no columns
		return
	}
	tallTiles := p.tallTiles(&w.float.Geometry)
	if tallTiles > 1 {
		w.stackTallTiles(p, tallTiles)
		return
	}
	size, mr := w.float.Size, w.float.MR
	a, rowBlock := w.asItLies(p.a), p.rows
	if p.aInStrips { // which come a block at a time
		a = factor{operand: operand{Addr: p.a.Addr, Pitch: size}, step: mr * size, stripPitch: p.a.Pitch}
	} else if p.rows > blockRows {
		rowBlock = evenPart(p.rows, mr, 1+(p.rows-1)/(blockRows+blockRows/3), 0).count()
	}
	if p.rows <= mr || tallTiles == 1 {
		args := &w.product
		args.C, args.Init, args.A, args.AStep, args.B, args.Depth, args.Fetch = p.c, p.init, a.operand, a.step, p.b, p.depth, operand{}
		if tallTiles == 1 && !p.bIsNear {
			args.Fetch = p.b
		}
		w.runEitherWay(w.float.Tile[p.rows], p.panels, p.descends)
		return
	}
	depthBlock := evenPart(p.depth, kernels.FetchLines, 1+(p.depth*size-1)/w.deepestBytes(p.rows), 0).count()
	for row := 0; row < p.rows; row += rowBlock {
		block := productBlock{c: p.c.At(row, 0), init: p.init.At(row, 0), a: a, rows: min(rowBlock, p.rows-row), panels: p.panels, bIsNear: p.bIsNear}
		for k := 0; k < p.depth; k += depthBlock {
			block.a.operand, block.b, block.depth = a.At(row, k*a.step), p.b.At(0, k*kernels.PanelBytes), min(depthBlock, p.depth-k)
			switch {
			case k+depthBlock < p.depth:
				block.after = block.b.At(0, depthBlock*kernels.PanelBytes).Addr
			case row+rowBlock < p.rows:
				block.after = p.b.Addr
			default:
				block.after = p.b.At(p.nextPanel, 0).Addr
			}
			w.multiplyBlock(&block)
			block.init = block.c
		}
	}
}

// deepestBytes gives the depth of a block. Fewer rows leave room for more, which spares the tiles a pass over c.
// Narrow tiles keep a block's whole depth of b in the cache, and so stop at twice as much.
func (w *worker) deepestBytes(rows int) int {
	switch {
	case hasWideTiles(&w.float.Geometry):
		return max(depthBlockBytes, blockRows*depthBlockBytes/rows)
	case rows <= blockRows/2:
		return 2 * depthBlockBytes
	}
	return depthBlockBytes
}

// multiplyInto is multiply for a c of so many columns, and an init that is as wide. Tiles
// take whole panels, so the last few columns go through a panel of scratch.
func (w *worker) multiplyInto(p *packedProduct, cols int, scratch operand) {
	p.panels = cols / w.float.Lanes
	w.multiply(p)
	edgeBytes := cols % w.float.Lanes * w.float.Size
	if edgeBytes == 0 {
		return
	}
	wholeBytes := p.panels * kernels.PanelBytes
	edge := p.c.At(0, wholeBytes)
	p.c, p.b, p.panels = scratch, p.b.At(p.panels, 0), 1
	if p.init.Addr != 0 {
		copyRows(scratch, p.init.At(0, wholeBytes), p.rows, edgeBytes)
		p.init = scratch
	}
	w.multiply(p)
	copyRows(edge, scratch, p.rows, edgeBytes)
}

// factor is a product's left side.
type factor struct {
	operand
	step       int // from one column to the next
	stripPitch int // from one strip of MR rows to the next, if it is in strips
}

func (w *worker) asItLies(m operand) factor { return factor{operand: m, step: w.float.Size} }

func (w *worker) transposed(m operand) factor {
	return factor{operand: operand{Addr: m.Addr, Pitch: w.float.Size}, step: m.Pitch}
}

// cachedProduct is c = init + a·b in whole panels, for operands that are already in the cache.
func (w *worker) cachedProduct(c, init operand, a factor, b operand, rows, panels, depth int) {
	w.multiplyBlock(&productBlock{c: c, init: init, a: a, b: b, rows: rows, panels: panels, depth: depth})
}
