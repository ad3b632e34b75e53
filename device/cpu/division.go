package cpu

import (
	"time"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// division is how a layer is shared out: the number of parts along each axis.
// Only outputs are divided, never a sum, so it has no effect on the results.
//
// It cannot race. Each element of y, of the states, of the saved values and of the gradients
// belongs to one direction, one position and one unit, and so has one writer. Workers with
// different directions or positions read nothing of each other's, and meet only to trade directions
// whole, as trade.go shows. Those with different units must meet: a product needs whole rows, of h
// going forward and of the gates' gradients going back, so they meet before each, at their group's
// barrier. That is enough, because every step writes rows of its own: a worker that runs ahead
// cannot overwrite what a slower one still reads. Two things are reused. The row that a projection
// reads in inference has a barrier on either side, the projection's and the next step's. And all
// workers read the initial h, so a final one in its place is stored only when all have finished. A fused
// kernel does update h in place, and that is why no division divides its units.
type division struct{ directions, positions, units int }

func (d division) workers() int { return d.directions * d.positions * d.units }

// share is one worker's part of a layer.
type share struct {
	directions, positions span
	units, outputs        span // of Hidden and of Output
}

// share gives a worker's part. A short last group costs less going forward, where it is dense. Backward
// is cut in the same places, so that a worker finds what it saved in its own cache.
func (d division) share(shape *compute.Shape, worker int) share {
	lanes := kernels.PanelBytes / shape.Type.Size()
	return share{
		directions: evenPart(shape.Directions, 1, d.directions, worker/(d.positions*d.units)),
		positions:  evenPart(shape.Schedule.Runs[0].Active, 1, d.positions, worker/d.units%d.positions),
		units:      fairPart(shape.Hidden, lanes, d.units, worker%d.units),
		outputs:    fairPart(shape.Output, lanes, d.units, worker%d.units),
	}
}

// largestShare gives a part that is as large as any worker's, along each axis.
func (d division) largestShare(shape *compute.Shape) share {
	s, lanes := d.share(shape, 0), kernels.PanelBytes/shape.Type.Size()
	s.units, s.outputs = evenPart(shape.Hidden, lanes, d.units, 0), evenPart(shape.Output, lanes, d.units, 0)
	return s
}

// canPace reports whether a layer of so many cycles is worth dividing by its threads' paces.
// It must be divided along one axis, along which the work is even. Each worker then needs more room.
func (d division) canPace(shape *compute.Shape, cycles float64) bool {
	const fewestRows = 8 // with fewer, the time goes by tiles and not by rows
	workers, each := d.workers(), durationOf(cycles/float64(d.workers()))
	switch runs := shape.Schedule.Runs; {
	case workers == 1 || each < shortestStint:
		return false
	case workers == d.directions:
		return len(runs) == 1 && runs[0].Steps >= fewestTradedSteps
	case workers == d.positions:
		return len(runs) == 1 && runs[0].Active >= fewestRows*workers
	default:
		phases := time.Duration(shape.Schedule.Steps() * shape.Directions)
		return workers == d.units && !shape.Projects() && each/phases >= shortestTimedPhase &&
			panelsOf(shape.Hidden, shape.Type.Size()) >= fewestPacedUnits*workers
	}
}

// recut gives a share anew along the one axis of a division that can be paced.
func (d division) recut(shape *compute.Shape, s share, part func(total, unit, workers int) span) share {
	if d.positions > 1 {
		s.positions = part(shape.Schedule.Runs[0].Active, 1, d.positions)
	} else if d.units > 1 {
		s.units = part(shape.Hidden, kernels.PanelBytes/shape.Type.Size(), d.units)
		s.outputs = s.units
	}
	return s
}

// passKind is what a division must know of a layer beside its shape.
type passKind int

const (
	unfusedKind  passKind = iota
	fusedKind             // it updates h in place, so its units cannot be divided
	backwardKind          // it has no tiers, and turns no rows
)

func (m *machine) modelOf(kind passKind) *machine {
	model := *m
	model.hasTurned = m.hasTurned && kind != backwardKind
	return &model
}

func (m *machine) cheapestDivision(shape compute.Shape, threads int, kind passKind) division {
	best := division{1, 1, 1}
	if threads == 1 {
		return best
	}
	m = m.modelOf(kind)
	least := m.cycles(&shape, best)
	batch, panels := shape.Schedule.Runs[0].Active, 1
	if kind != fusedKind {
		panels = panelsOf(shape.Hidden, shape.Type.Size())
	}
	fewestDirections := 1
	if kind != backwardKind && m.prefersDirections(&shape, threads) {
		fewestDirections = shape.Directions
	}
	for directions := fewestDirections; directions <= shape.Directions; directions++ {
		for units := 1; directions*units <= threads && units <= largestGroup; units = finerParts(panels, units) {
			for positions := 1; directions*units*positions <= threads; positions = finerParts(batch, positions) {
				d := division{directions, positions, units}
				if cycles := m.cycles(&shape, d); cycles < least {
					best, least = d, cycles
				}
			}
		}
	}
	return best
}

// prefersDirections is for two threads and one sequence going forward, whose [tiers] the model does not count.
// Side by side, the directions pair their steps with no meetings, which is better than to halve R.
func (m *machine) prefersDirections(shape *compute.Shape, threads int) bool {
	bytes := weightBytes(shape, recurrentSide)
	return threads == shape.Directions && tiersOf(shape, 1).count > 0 && !m.directionsCrowd(bytes/2, bytes)
}

// finerParts gives the next number of parts that makes the largest one smaller, or more than
// there can be threads if none does.
func finerParts(total, parts int) int {
	largest := checked.CeilDiv(total, parts)
	if largest <= 1 {
		return compute.MaxThreads + 1
	}
	return checked.CeilDiv(total, largest-1)
}

// cycles estimates the time of the worker that has the most to do.
func (m *machine) cycles(shape *compute.Shape, d division) float64 {
	part, first, last := d.largestShare(shape), d.share(shape, 0), d.share(shape, d.units-1)
	panels := float64(shape.Cell.Gates() * panelsOf(part.units.count(), shape.Type.Size()))
	column, outputLines := panels*kernels.PanelBytes, float64(panelsOf(shape.Output, shape.Type.Size()))
	input, recurrent := max(inputLineBytes(shape, first.units), inputLineBytes(shape, last.units))*float64(shape.Input), column*float64(shape.Output)
	inputBytes, recurrentBytes := input/shrinkage(shape, inputSide), recurrent/shrinkage(shape, recurrentSide)
	if shape.Precision == compute.Int8Precision { // a multiplier takes four times as many of those
		input, recurrent = inputBytes, recurrentBytes
	}
	read := m.readCycles(recurrentBytes, d.workers())
	isCrowded := d.positions > 1 && m.crowds(shape, recurrentBytes, d.positions) ||
		d.directions > 1 && m.directionsCrowd(recurrentBytes, weightBytes(shape, recurrentSide))
	ofW, ofR := m.formOf(shape, inputSide, part.positions), m.formOf(shape, recurrentSide, part.positions)
	cycles := inputBytes/loadBytesPerCycle(shape, ofW) + recurrentBytes/loadBytesPerCycle(shape, ofR)
	for _, run := range shape.Schedule.Runs {
		rows := float64(part.positions.below(run.Active).count())
		recurrentRows := rows
		if ofR == byTurnedRows {
			recurrentRows = float64(turnedTime(int(rows)))
		}
		step := rows*input/m.productBytesPerCycle + max(recurrentRows*recurrent/m.productBytesPerCycle, read) + rows*panels*cellCycles
		if d.units > 1 {
			step = step*straggling + meetingCycles(d.units) + exchangeCycles*min(rows*outputLines, mostAwaitedLines)
			step += rows * keptRowCycles(shape, panels)
		}
		if isCrowded {
			step *= crowding
		}
		cycles += float64(run.Steps) * step
	}
	return cycles*float64(part.directions.count()) + cyclesToStart(d.workers())
}

// formOf leaves out the forms that cost about as much as the usual ones.
func (m *machine) formOf(shape *compute.Shape, side int, positions span) form {
	switch {
	case !m.turns(shape, side):
		return usualForms(shape)[side]
	case side == recurrentSide:
		return turnedOrPacked(shape, positions)
	}
	return byTurnedRows
}

// loadBytesPerCycle gives the pace at which a call first reads a matrix.
func loadBytesPerCycle(shape *compute.Shape, f form) float64 {
	if !shape.IsPrepared && f == byPanels {
		return packBytesPerCycle
	}
	return farBytesPerCycle
}

// keptRowCycles gives what a worker with so many panels loses on a row of training, by sharing it with others.
func keptRowCycles(shape *compute.Shape, panels float64) float64 {
	if !shape.Trains {
		return 0
	}
	cycles := panels * keptLineCycles
	if shape.Hidden*shape.Type.Size()%kernels.PanelBytes != 0 {
		cycles += float64(shape.Cell.Gates()) * falseSharingCycles
	}
	return cycles
}

func meetingCycles(workers int) float64 { return barrierCycles + arrivalCycles*float64(workers) }

func cyclesToStart(workers int) float64 {
	switch workers {
	case 1:
		return 0
	case 2:
		return pairCycles
	default:
		return startCycles + inviteCycles*float64(workers-2)
	}
}

// threadsFor gives the threads worth using on work that divides evenly.
func threadsFor(cycles float64, threads int) int {
	if cycles < 2*2*pairCycles {
		return 1
	}
	return int(min(max(2, cycles/(2*startCycles)), float64(threads)))
}
