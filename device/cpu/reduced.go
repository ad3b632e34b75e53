package cpu

import (
	"math"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

const (
	// Fewer inputs than this tend to be measurements with scales of their own, which one scale for
	// the row would round away. They are also too few for integers to gain anything.
	leastInt8Depth = 32
	// Up to this width a fused float32 kernel takes a step as fast as the int8 kernels do.
	mostUnitsWithoutInt8 = 32
	// With more rows than this to a step, a product is bound by its multiplications and not by reading weights.
	mostRowsForHalves = 16
)

// formatOf gives the precision of a side's panels. Where that is full though less was asked for,
// they hold the rounded weights, widened. A narrow layer's are, since it stays in the cache
// and does better by a fused kernel. For prepared weights this does not look at the schedule.
func formatOf(shape *compute.Shape, side int) compute.Precision {
	switch depth := depthOf(shape, side); {
	case shape.Precision == compute.FullPrecision && shape.Given == compute.FullPrecision:
		return compute.FullPrecision
	case isNarrow(shape) && (shape.Precision != compute.Int8Precision || shape.Hidden <= mostUnitsWithoutInt8):
		return compute.FullPrecision
	case shape.Precision == compute.Int8Precision && (depth < leastInt8Depth || depth > kernels.Int8Depth):
		return compute.FullPrecision
	case shape.Given == compute.FullPrecision:
		return shape.Precision
	case side == inputSide || shape.Schedule.Runs[0].Active > mostRowsForHalves:
		return compute.FullPrecision
	}
	return shape.Given
}

// reducedKernels gives nil for full precision.
func reducedKernels(set *kernels.Set, p compute.Precision) *kernels.Reduced {
	switch p {
	case compute.Float16Precision:
		return &set.Float16.Reduced
	case compute.BFloat16Precision:
		return &set.BFloat16.Reduced
	case compute.Int8Precision:
		return &set.Int8
	}
	return nil
}

// panelLines gives the lines in a panel of some depth.
func panelLines(format compute.Precision, depth int) int {
	switch format {
	case compute.FullPrecision:
		return depth
	case compute.Int8Precision:
		return kernels.Int8HeaderWords + checked.CeilDiv(depth, 4)
	}
	return checked.CeilDiv(depth, 2)
}

// shrinkage gives the size of a side's full panels over that of its own.
func shrinkage(shape *compute.Shape, side int) float64 {
	return [...]float64{compute.FullPrecision: 1, compute.Float16Precision: 2, compute.BFloat16Precision: 2, compute.Int8Precision: 4}[formatOf(shape, side)]
}

func quantizedBytes(depth int) int { return 4*kernels.Int8HeaderWords + depth + kernels.QuantizedSlack }

func (b *backend) FirstUnfit(weights compute.Matrix, p compute.Precision) int {
	// The least sizes that round to infinity.
	limit := [...]float64{compute.Float16Precision: 0x1.ffep15, compute.BFloat16Precision: 0x1.ffp127, compute.Int8Precision: math.Inf(1), compute.FullPrecision: math.Inf(1)}[p]
	for i, weight := range raw.Slice[float32](weights.Addr, weights.Rows*weights.Cols) {
		if !(math.Abs(float64(weight)) < limit) {
			return i
		}
	}
	return -1
}

// multiplyBy is [worker.multiply] with tiles of reduced panels, or of half panels. These are small enough to
// need no blocks of the depth: a few of them stay in the second-level cache while a block of rows passes by.
func (w *worker) multiplyBy(byRows [][]func(*kernels.Product), p *packedProduct) {
	args, mr, group := &w.product, len(byRows)-1, w.float.NR[1]
	if p.rows <= mr {
		group = p.panels
	}
	args.Depth = p.depth
	blocks := checked.CeilDiv(p.rows, blockRows)
	for block := range blocks {
		rows := evenPart(p.rows, mr, blocks, block)
		tiles := checked.CeilDiv(rows.count(), mr)
		for panel, width := 0, 0; panel < p.panels; panel += width {
			width = nextWidth(group, p.panels-panel)
			for tile, row := 0, rows.first; tile < tiles; tile++ {
				height := checked.CeilDiv(rows.end-row, tiles-tile)
				args.C, args.Init = p.c.At(row, panel*kernels.PanelBytes), p.init.At(row, panel*kernels.PanelBytes)
				args.A, args.B = p.a.At(row, 0), p.b.At(panel, 0)
				w.runAcross(byRows[height], width)
				row += height
			}
		}
	}
}

// quantize gives rows of x as the int8 kernels take them.
func (w *worker) quantize(r *kernels.Reduced, room, x operand, rows, depth int) operand {
	w.block = kernels.Block{Dst: room, Src: x, Rows: rows, Count: depth}
	r.Quantize(&w.block)
	return room
}
