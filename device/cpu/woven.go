package cpu

import (
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// Packing raw weights takes as long as multiplying 20 to 60 rows by them, and dot products lose a tenth to summing
// across their vectors. For the numbers of rows in between, x is woven as it is copied, which leaves a quarter as much to sum.

// With fewer in a product, too much of the last band is padding.
const fewestWovenRows = 16

// weaves reports whether a side multiplies woven rows.
func weaves(shape *compute.Shape, side int, fusion fusion, float *kernels.Float) bool {
	// With more rows in a product, or more products, packing is as good wherever it beats dot products.
	const mostRows, mostProducts = 128, 2
	products, isFused := shape.Schedule.Steps(), fusion != unfused
	if side == inputSide {
		products, isFused = 1, fusion == fusedStep
	}
	if float.Weave == nil || !hasFewRawSteps(shape) || isFused || depthOf(shape, side) == 0 {
		return false
	}
	rows := meanRows(shape, side)
	return rows >= fewestWovenRows && (rows <= mostRows && products <= mostProducts || !packs(shape, side))
}

func (p *scratchPlan) takeBands(rows, rowBytes int) area {
	return p.take(checked.CeilDiv(rows, kernels.BandRows), kernels.BandRows*checked.RoundUp(rowBytes, kernels.PanelBytes))
}

func (w *worker) weave(bands, x operand, rows, depth int) operand {
	for row := 0; row < rows; row += kernels.BandRows {
		w.block = kernels.Block{Dst: bands.At(row/kernels.BandRows, 0), Src: x.At(row, 0), Rows: min(rows-row, kernels.BandRows), Count: depth}
		w.float.Weave(&w.block)
	}
	return bands
}

// multiplyWoven takes bands for the product's a. It goes a panel at a time, whose tiles fetch the next one between them.
// After the last comes nextB.
func (w *worker) multiplyWoven(p *dotProduct, nextB operand) {
	args, size, lanes, bands := &w.product, w.float.Size, w.float.Lanes, checked.CeilDiv(p.rows, kernels.BandRows)
	tiles := checked.CeilDiv(bands, kernels.WovenBands)
	for col := 0; col < p.cols; col += lanes {
		cols, next := min(lanes, p.cols-col), nextB
		if col+lanes < p.cols {
			next = p.b.At(col+lanes, 0)
		}
		args.Depth, args.Fetch = p.depth, operand{Addr: next.Addr, Pitch: checked.CeilDiv(kernels.PanelBytes, tiles)}
		for tile, band := 0, 0; tile < tiles; tile++ {
			height := checked.CeilDiv(bands-band, tiles-tile)
			args.C, args.Init = p.c.At(band*kernels.BandRows, col*size+col/lanes*p.gap), p.init.At(0, col*size)
			args.A, args.B = p.a.At(band, 0), p.b.At(col, 0)
			band += height
			args.LastRows = p.rows - (band-1)*kernels.BandRows
			if args.Count = cols / kernels.WovenCols; args.Count > 0 {
				w.float.Woven[height][kernels.WovenCols](args)
			}
			if rest := cols % kernels.WovenCols; rest > 0 {
				args.Count = 1
				w.float.Woven[height][rest](args)
			}
		}
	}
}
