package cpu

import (
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// form is how a matrix is multiplied. They do not all round alike, so the choice must not depend on the threads,
// unless it is between panels and turned rows.
type form int

const (
	byDotProducts form = iota
	byPanels           // it is packed
	byWovenRows
	byTurnedRows
)

// forms has one for each side.
type forms [sideCount]form

func usualForms(shape *compute.Shape) (f forms) {
	for side := range f {
		if packs(shape, side) {
			f[side] = byPanels
		}
	}
	return f
}

// formsOf is for raw weights.
func formsOf(shape *compute.Shape, fusion fusion, float *kernels.Float) forms {
	f := usualForms(shape)
	if dotsWouldSpill(shape, float) {
		f[recurrentSide] = byPanels
	}
	for side := range f {
		if float.HasTurned() && turns(shape, side) {
			f[side] = byTurnedRows
		} else if weaves(shape, side, fusion, float) {
			f[side] = byWovenRows
		}
	}
	return f
}

// rearrangesRows reports whether each product begins with a copy of its rows in another order.
func (f form) rearrangesRows() bool { return f == byWovenRows || f == byTurnedRows }

// hasFewRawSteps reports whether a layer may weave or turn its rows. A longer one may be fed or pipelined, a few rows at a time.
func hasFewRawSteps(shape *compute.Shape) bool {
	const mostSteps = 8
	return !shape.IsPrepared && shape.Given == compute.FullPrecision && shape.Precision == compute.FullPrecision && shape.Schedule.Steps() <= mostSteps
}

// meanRows gives the rows of a product by a side, on one thread.
func meanRows(shape *compute.Shape, side int) int {
	if side == inputSide {
		return shape.Schedule.Rows
	}
	return shape.Schedule.Rows / shape.Schedule.Steps()
}

// dotsWouldSpill reports whether a step's h is too large for the first-level cache, and has too few rows to be woven. Tall tiles
// of dot products then lose up to a quarter, which soon pays for packing an R whose copy stays in the last-level cache.
func dotsWouldSpill(shape *compute.Shape, float *kernels.Float) bool {
	const fewestRows, largestBytes = 48, 5 << 20
	rows := rowsAtOnce(shape, recurrentSide)
	return spillsTallDotTiles(float, rows, shape.Output) && rows < fewestWovenRows &&
		shape.Schedule.Rows >= fewestRows && weightBytes(shape, recurrentSide) <= largestBytes
}

// packs reports whether one of a pass's matrices is packed as a rule. Only a plan, which knows the kernels, has the
// exceptions in [formsOf]. With no schedule to go by, every matrix is packed.
func packs(shape *compute.Shape, side int) bool {
	depth := depthOf(shape, side)
	switch schedule := shape.Schedule; {
	case depth == 0 || side == projectionSide && !shape.Projects() || side == lateSide && lateGates(shape) == 0:
		return false
	case schedule == nil || shape.IsPrepared:
		return true
	default:
		return worthPacking(depth*shape.Type.Size(), schedule.Rows, rowsAtOnce(shape, side))
	}
}

// rowsAtOnce gives the most rows that one product by a side could have, on one thread.
func rowsAtOnce(shape *compute.Shape, side int) int {
	if side == inputSide {
		return shape.Schedule.Rows
	}
	return shape.Schedule.Runs[0].Active
}

// worthPacking weighs the cost of packing, counted in rows multiplied, against
// what each row loses without: the time to sum across a vector, and if there are
// several rows, to load more for each multiplication. With few rows at once, the
// time is that of reading the weights, which takes a third longer as they lie.
func worthPacking(depthBytes, rows, rowsAtOnce int) bool {
	const packingInRows, reductionBytes, extraLoads, slowerReading = 16, 128, 0.12, 1.1
	loss := reductionBytes / float64(depthBytes)
	if rowsAtOnce > 1 {
		loss += extraLoads
	}
	if rowsAtOnce > 0 && rowsAtOnce <= fewRows {
		loss += slowerReading / float64(rowsAtOnce)
	}
	return float64(rows)*loss > packingInRows
}
