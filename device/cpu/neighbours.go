package cpu

import (
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// A core fetches some lines beyond those that it reads, and so takes them from the worker whose rows
// come next. That worker's store must then wait to have them back: for 50 ns within one cache, and for
// 250 between two of a server's dies, which is as long as a narrow layer's step. So workers keep c,
// which they write at every step, apart in scratch. And they ask for their part of y a step early.

// takeC makes room for a worker's c, unless it has no neighbours or too few steps to pay for the copies.
func (p *scratchPlan) takeC(shape *compute.Shape, part share, workers int) area {
	const fewestSteps = 4
	if workers == 1 || !shape.Row().HasC() || shape.Schedule.Steps() < fewestSteps {
		return area{}
	}
	return p.take(part.positions.count(), part.units.count()*shape.Type.Size())
}

// claimsOutput reports whether a worker's part of a step's y is short and in one piece, which it is
// not with two directions. A longer step would not notice the wait, and loses 1% by asking.
func claimsOutput(shape *compute.Shape, part share) bool {
	const mostBytes = 2 << 10
	rows := part.positions.count()
	return rows < shape.Schedule.Runs[0].Active && shape.Directions == 1 && shape.Hidden <= narrowUnits && rows*shape.Output*shape.Type.Size() <= mostBytes
}

// claimOutput asks for the worker's rows of y in the step after the one at a row.
func (f *forwardPass) claimOutput(row int, positions span) {
	kernels.FetchToWrite(f.y.At(row+f.w.ahead+positions.first, 0).Addr, positions.count()*f.Output*f.size)
}
