package cpu

import (
	"math"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// feeding is how a layer is fed. With the zero one it is not.
type feeding struct {
	workers, lapSteps int
	cycles            float64
	strips
}

// strips is how W is cut for claims. The zero one leaves it whole.
type strips struct {
	stripGroups int // in each but the last
	laterStrips int // after the first
}

// stripsOf leaves whole a W that stays in the cache, or for which each claim must make its own copy of x.
func (m *machine) stripsOf(shape *compute.Shape, bytes float64, threads int) strips {
	const fewestPanels = 3 // for tiles that keep the multipliers busy
	if bytes <= m.weightRoom(threads) || stagesX(shape, usualForms(shape)[inputSide]) {
		return strips{}
	}
	groups := checked.CeilDiv(fewestPanels, shape.Cell.Gates())
	return strips{groups, max(0, shape.Hidden*shape.Type.Size()/kernels.PanelBytes/groups-1)}
}

// canFeed leaves out a W that is absent, or multiplied within a fused kernel.
func canFeed(shape *compute.Shape, fused fusion) bool {
	return shape.Directions == 1 && len(shape.Schedule.Runs) == 1 && shape.Input > 0 && fused != fusedStep
}

// cheapestFeeding gives the zero one unless another is likely to beat the layer's own division.
func (m *machine) cheapestFeeding(shape *compute.Shape, split division, threads int) (best feeding) {
	// Against times measured on Zen 3, the model flatters a division by this factor, unless W is large.
	const margin = 1.07
	if shape.Schedule.Runs[0].Active >= evenlyDividedRows*threads || m.turns(shape, inputSide) { // claims are too short to be turned
		return best
	}
	costs, least := m.feedingCosts(shape, threads), m.cycles(shape, split)
	if costs.laterStrips == 0 {
		least *= margin
	}
	for workers := 2; workers <= min(threads, largestGroup); workers++ {
		if f := costs.on(workers); f.cycles < least {
			best, least = f, f.cycles/margin // another worker too must gain clearly
		}
	}
	return best
}

// With so many sequences for each thread, those divide well enough, and their sums stay in one cache.
const evenlyDividedRows = 8

// claimRows is what the model takes for a lap's last claims, which are a tile of any set.
const claimRows = 6

// stripRows is the fewest in a lap that goes by strips. So many hide the reading of W.
const stripRows = 24

// feedingCosts is a layer's cycles on one thread, in parts.
type feedingCosts struct {
	steps, batch, longestLap int
	loading, step, inputRow  float64
	rowsForW                 int // that share one reading of it
	strips
}

func (m *machine) feedingCosts(shape *compute.Shape, threads int) feedingCosts {
	run, withoutW := shape.Schedule.Runs[0], *shape
	withoutW.Input = 0
	bytes, steps := float64(shape.Input)*inputLineBytes(shape, span{0, shape.Hidden}), m.cycles(&withoutW, division{1, 1, 1})
	c := feedingCosts{steps: run.Steps, batch: run.Active, step: steps / float64(run.Steps), inputRow: bytes / m.productBytesPerCycle}
	if shape.Precision == compute.Int8Precision {
		c.inputRow /= shrinkage(shape, inputSide)
	}
	c.loading = m.cycles(shape, division{1, 1, 1}) - steps - c.inputRow*float64(shape.Schedule.Rows)
	c.strips, c.rowsForW = m.stripsOf(shape, bytes/shrinkage(shape, inputSide), threads), claimRows
	if c.laterStrips > 0 {
		c.rowsForW = stripRows
	}
	c.inputRow = max(c.inputRow, m.readCycles(bytes/shrinkage(shape, inputSide), threads)/float64(c.rowsForW))
	c.longestLap = min(max(minChunkRows, m.chunkBytes(threads)/lineBytes(shape))/run.Active, int(longestLapCycles/c.step), run.Steps)
	return c
}

// on gives the best feeding on so many workers. Long laps meet less often, but no one shares the steps of the last.
func (c feedingCosts) on(workers int) feeding {
	shortestLap := checked.CeilDiv(max(claimRows*workers, c.rowsForW), c.batch)
	if shortestLap > c.longestLap {
		return feeding{cycles: math.Inf(1)}
	}
	meeting := meetingCycles(workers) + c.inputRow*claimRows/2/float64(1+c.laterStrips)
	lapSteps := min(max(shortestLap, int(math.Sqrt(float64(c.steps)*meeting/c.step))), c.longestLap)
	laps := float64(checked.CeilDiv(c.steps, lapSteps))
	steps, inputs := float64(c.steps)*c.step/laps, float64(c.steps*c.batch)*c.inputRow/laps // in a lap
	firstAndLast, between := inputs/float64(workers)+steps, max(steps, (inputs+steps)/float64(workers))
	return feeding{workers, lapSteps, cyclesToStart(workers) + c.loading + firstAndLast + (laps-1)*between + laps*meeting, c.strips}
}
