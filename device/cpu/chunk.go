package cpu

import (
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/sched"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// So many rows pay for reading W.
const minChunkRows = blockRows

// chunkRows gives the most rows for which a worker computes the input side at once: as many as keep
// their sums in its cache, but at least one step's.
func (m *machine) chunkRows(positions, sumBytes, workers int) int {
	return max(positions, minChunkRows, m.chunkBytes(workers)/sumBytes)
}

// longChunkRows gives more rows than that, or 0, for a worker that needs so much scratch for each.
//
// Large weights do not fit the last-level cache together. Each chunk's pass over W then pushes R out, and the next few
// steps wait for memory. So a few sequences take long chunks, which between all the workers are no larger than one R.
func longChunkRows(shape *compute.Shape, positions, rowBytes, workers int) int {
	const mostRows, mostWaitingSequences = 8 * minChunkRows, 32
	recurrentBytes := weightBytes(shape, recurrentSide)
	if shape.Schedule.Runs[0].Active > mostWaitingSequences || weightBytes(shape, inputSide)+recurrentBytes <= surelySharedBytes {
		return 0
	}
	rowsInR := recurrentBytes / float64(shape.Directions*workers) / float64(rowBytes)
	return min(int(min(mostRows, rowsInR)), positions*shape.Schedule.Steps())
}

// chunkRowBytes gives the most scratch that a row of a chunk takes: its sums, and any copies of those and of x.
func chunkRowBytes(shape *compute.Shape, ofW form, sumBytes int, gathers bool) int {
	bytes, xBytes := sumBytes, shape.Input*shape.Type.Size()
	if hasLongSums(shape) {
		bytes += sumBytes
	}
	if gathers {
		bytes += xBytes
	}
	if stagesX(shape, ofW) {
		bytes += xBytes
	}
	return bytes
}

// stagesX reports whether each product by W makes a copy of its rows: see [weights.staged].
func stagesX(shape *compute.Shape, ofW form) bool {
	return ofW != byPanels || formatOf(shape, inputSide) == compute.Int8Precision
}

func hasLongSums(shape *compute.Shape) bool {
	return max(shape.Input, shape.Output, shape.Hidden) > longestChain
}

// gathers reports whether to copy together a worker's rows of x, which lie apart from step to step, for
// a W of so many lines. That saves reading W for each step. But if W has few panels, each element
// of x is used so few times that the copy would take a tenth of the time.
func (m *machine) gathers(lines, lineBytes int) bool {
	const fewestPanels = 16
	return lineBytes >= fewestPanels*kernels.PanelBytes && lines > m.firstCacheBytes/lineBytes
}

// sumChunk applies W to the worker's rows of as many steps as it has room for, from the one at a row on.
func (f *forwardPass) sumChunk(run *sched.Run, row int, positions span) {
	if f.divided && f.lastActive > 0 {
		f.w.beginLongWork()
	}
	own := positions.count()
	steps := min(f.plan.chunkRows/own, run.Steps-f.stepsDone)
	rows := steps * run.Active
	if f.stepsDone+steps == run.Steps && f.chunksSpanRuns() {
		rows += f.rowsOfLaterRuns(f.plan.chunkRows - rows)
	}
	if f.chunk = (span{row, row + rows}); f.reverse {
		f.chunk = span{row + run.Active - rows, row + run.Active}
	}

	// Its rows go in the fewest products.
	sums, x := f.sums, f.at(&f.X, f.chunk.first+positions.first, 0)
	switch {
	case own == run.Active:
		f.applyWhole(inputSide, sums, x, rows)
	case f.plan.gathers && steps > 1:
		gathered := f.w.area(f.plan.gathered)
		for step := range steps {
			copyRows(gathered.At(step*own, 0), x.At(step*run.Active, 0), own, f.Input*f.size)
		}
		f.applyWhole(inputSide, sums, gathered, steps*own)
	case own >= steps:
		for step := range steps {
			f.applyWhole(inputSide, sums.At(step*own, 0), x.At(step*run.Active, 0), own)
		}
	default:
		for i := range own {
			f.applyWhole(inputSide, operand{Addr: sums.At(i, 0).Addr, Pitch: own * sums.Pitch}, operand{Addr: x.At(i, 0).Addr, Pitch: run.Active * x.Pitch}, steps)
		}
	}
}

// chunksSpanRuns reports whether the worker's rows lie together from one run to the next. Sequences
// of different lengths make runs of a few rows, each of which would otherwise read all of W.
func (f *forwardPass) chunksSpanRuns() bool {
	return f.positions.count() == f.Schedule.Runs[0].Active && f.plan.fused.fusion == unfused
}

// rowsOfLaterRuns counts the rows of the whole steps after the run at hand that fit in some room.
func (f *forwardPass) rowsOfLaterRuns(room int) (rows int) {
	for place := f.runsDone + 1; place < len(f.Schedule.Runs); place++ {
		run := f.runAt(place, f.reverse)
		steps := min(run.Steps, (room-rows)/run.Active)
		if rows += steps * run.Active; steps < run.Steps {
			break
		}
	}
	return rows
}

// inputSums gives the worker's sums for the step at a row.
func (f *forwardPass) inputSums(run *sched.Run, row int, positions span) operand {
	before := row - f.chunk.first
	if positions.count() < run.Active {
		before = before / run.Active * positions.count()
	}
	return f.sums.At(before, 0)
}
