package cpu

import (
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// gradientOrder is how tiles go through the gradients. All give the same bits.
type gradientOrder int

const (
	packedBlocks gradientOrder = iota // for narrow tiles; the others read both sides in place
	downColumns                       // see gradients_in_place.go
	alongBands                        // see gradients_by_bands.go
)

// With fewer rows, a tile's time is mostly that of its stores. From the greater number on, a tile's
// width of an operand no longer stays in the first-level cache.
const fewestMiddlingRows, fewestDeepRows = 24, 144

// A narrower operand has so few tiles in a row that they all stay in the cache.
const mostNarrowCols = 192

// tileShape is a tile's gates, and its panels of an operand.
type tileShape struct{ rows, panels int }

type gradientRoom struct {
	scratchPlan
	gates, depth int // the most in a block
	strips, edge area
	edgeSums     area // one tile's, for tiles that read in place
	copied       area // a column or a band of an operand, for tiles that read in place
	operands     [len(gradientTerms{})]area
}

func readsInPlace(g *kernels.Geometry) bool { return g.HasUnpacked && hasWideTiles(g) }

// beatsMatMul is false where MatMul might turn the product another way, as for operands that fill little of their
// panels. Tiles that pack also lose on operands that are wider than the gates, and on a few rows. And only MatMul makes long sums in blocks.
func beatsMatMul(g *compute.Gradients, float *kernels.Float) bool {
	const fewestPackedRows = 32
	cols, padded := totalCols(&g.Terms), 0
	for _, term := range g.Terms {
		padded += checked.RoundUp(term.Operand.Cols, float.Lanes)
	}
	switch depth := g.DResult.Rows; {
	case cols == 0 || depth == 0 || depth > longestChain:
		return false
	case readsInPlace(&float.Geometry):
		return padded <= 4*cols
	default:
		return padded <= cols+cols/4 && depth >= fewestPackedRows && widestCols(&g.Terms) <= g.DResult.Cols
	}
}

// plan reports whether the job is to be done at all.
func (j *gradientJob) plan(g *compute.Gradients, float *kernels.Float, threads int) bool {
	if !beatsMatMul(g, float) {
		return false
	}
	*j = gradientJob{Gradients: *g, tile: tileShape{rows: float.MR}, room: gradientRoom{gates: matMulRows, depth: matMulDepth}}
	j.workers = threadsFor(j.cycles(), threads)
	if !readsInPlace(&float.Geometry) {
		j.planPacked(float)
		return true
	}
	j.cutEdges(float)
	j.chooseOrder(&float.Geometry)
	if j.order == alongBands {
		j.room.planBands(g.DResult.Rows)
	} else {
		j.room.planInPlace(g.DResult.Rows, j.tile)
	}
	return true
}

// chooseOrder has workers divide a wide operand's columns, so that each reads and copies only its own. Taller
// tiles load less of an operand that comes from the second-level cache.
func (j *gradientJob) chooseOrder(g *kernels.Geometry) {
	const tallRows = 8 // so many gates divide a cache line
	depth := j.DResult.Rows
	j.dividesCols = depth >= fewestMiddlingRows && widestCols(&j.Terms) > max(j.DResult.Cols, mostNarrowCols)
	if j.order = downColumns; !j.dividesCols && j.goesByBands() {
		j.order = alongBands
	}
	if depth >= fewestDeepRows || j.dividesCols {
		j.tile.rows = max(g.MR, min(g.TallMR, tallRows))
	}
	j.tile.panels = g.Widest(j.tile.rows)
}

// goesByBands is for a few long rows. It is also for many, if there are gates enough to hide the wait for each band,
// unless the rows are long and need no copy.
func (j *gradientJob) goesByBands() bool {
	const fewestGates = 96
	isNarrow := widestCols(&j.Terms) <= mostNarrowCols
	switch depth := j.DResult.Rows; {
	case depth < fewestMiddlingRows:
		return !isNarrow
	case depth < fewestDeepRows || j.DResult.Cols < fewestGates*j.workers || widestCols(&j.Terms) == 0: // it may be all edges
		return false
	}
	return isNarrow || !readsWellInPlace(operandOf(j.Terms[0].Operand)) || !readsWellInPlace(operandOf(j.Terms[1].Operand))
}

func (j *gradientJob) planPacked(float *kernels.Float) {
	room := &j.room
	room.gates = checked.RoundUp(room.gates, float.MR) // blocks are cut at whole tiles
	room.strips = room.take(room.gates/float.MR, room.depth*float.MR*float.Size)
	for i, term := range j.Terms {
		room.operands[i] = room.take(panelsOf(term.Operand.Cols, float.Size), room.depth*kernels.PanelBytes)
	}
	room.edge = room.take(room.gates, kernels.PanelBytes)
}

func (j *gradientJob) cycles() (cycles float64) {
	rows, cols := float64(j.DResult.Rows), float64(totalCols(&j.Terms)+totalCols(&j.edges))
	return float64(j.DResult.Cols*j.DResult.Type.Size()) * (rows/packBytesPerCycle + rows*cols/productBytesPerCycle + cols/farBytesPerCycle)
}
