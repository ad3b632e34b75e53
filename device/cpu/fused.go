package cpu

import (
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/sched"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// A step of a narrow layer is a few hundred cycles of arithmetic, which is about what it
// costs to call a GEMM microkernel and a cell's kernel from Go. So such a layer goes to a
// fused kernel, which takes one sequence through many whole steps: both products, the
// biases and the cell. It reads the same packed weights as the microkernels do, and updates
// the sequence's rows of H and C in place.
//
// It multiplies by one vector at a time, so it loads each weight once for every row, where
// a GEMM loads it once for MR rows. That decides when it is used. A batch must be small
// enough that the calls saved outweigh the loads. And where W is large and there are many
// rows, W·x is still made ahead by a GEMM, and the kernel starts from those sums.

// fusion is how much of a step a fused kernel does. The three round differently, so the
// choice depends on the shape alone.
type fusion int

const (
	unfused fusion = iota
	fusedRecurrence
	fusedStep
)

// The limits of fusion, as measured with a first-level cache of 32 KiB. They are constants
// and not the machine's, since they change the order of sums.
const (
	// A wider layer gains more from threads that share its units out, and its sums from a GEMM.
	narrowUnits = 64
	// But a lone step with so few weights would notice the calls. Two threads can still share it.
	loneStepBytes = 640 << 10
	// Several sequences are fused only if R stays in the cache, and they are few or short.
	fusedBatchBytes       = 28 << 10
	fusedBatch, fusedRows = 3, 16
	// With a tiny R, the calls are most of a step for more sequences than that.
	tinyBytes, tinyBatch = 16 << 10, 8
	// With a larger W, threads do better to share the units out.
	fusedInputBytes = 128 << 10
	// A W of this size is multiplied as fast in the kernel as by a GEMM. What the kernel
	// reads beyond that, after the first row, must cost less than to set the GEMM up.
	freeInputBytes, gemmStartBytes = 8 << 10, 64 << 10
)

// fusionOf chooses for a layer whose step is one stage with a fused kernel.
func fusionOf(shape *compute.Shape) fusion {
	if shape.Hidden > kernels.FusedRowBytes/shape.Type.Size() || !packs(shape, recurrentSide) ||
		formatOf(shape, recurrentSide) != compute.FullPrecision || formatOf(shape, inputSide) != compute.FullPrecision {
		return unfused
	}
	if !isNarrow(shape) {
		if shape.Schedule.Rows == 1 && packs(shape, inputSide) && shape.Input <= loneStepBytes/lineBytes(shape)-shape.Hidden {
			return fusedStep
		}
		return unfused
	}
	batch, rows := shape.Schedule.Runs[0].Active, shape.Schedule.Rows
	recurrentBytes := shape.Cell.Gates() * shape.Hidden * shape.Hidden * shape.Type.Size()
	mostSequences := fusedBatch
	if recurrentBytes <= tinyBytes {
		mostSequences = tinyBatch
	}
	switch {
	case batch > 1 && recurrentBytes > fusedBatchBytes, batch > mostSequences && rows > fusedRows:
		return unfused
	case !packs(shape, inputSide), rows > 1 && shape.Input*lineBytes(shape)-freeInputBytes > gemmStartBytes/(rows-1):
		return fusedRecurrence
	}
	return fusedStep
}

func isNarrow(shape *compute.Shape) bool {
	return shape.Hidden <= narrowUnits && shape.Input <= fusedInputBytes/lineBytes(shape)
}

// fusedPlan is a layer's way to its fused kernel.
type fusedPlan struct {
	fusion      fusion
	kernel      func(*kernels.Sequence)
	stepsInCall int
}

func planFused(shape *compute.Shape, stages []stage) fusedPlan {
	// Go cannot preempt assembly, so a call is kept to some tens of microseconds.
	const callCycles, latencyCycles = 100_000, 200
	if len(stages) > 1 || stages[0].cell.Fused == nil {
		return fusedPlan{}
	}
	p := fusedPlan{fusion: fusionOf(shape), kernel: stages[0].cell.Fused}
	if p.fusion != unfused {
		depth := shape.Hidden
		if p.fusion == fusedStep {
			depth += shape.Input
		}
		p.stepsInCall = max(1, callCycles/(latencyCycles+lineBytes(shape)*depth/nearBytesPerCycle))
	}
	return p
}

// lineBytes gives the bytes that packed W or R has for each element of the depth.
func lineBytes(shape *compute.Shape) int {
	return shape.Cell.Gates() * panelsOf(shape.Hidden, shape.Type.Size()) * kernels.PanelBytes
}

// describe gives a kernel's arguments a pass's settings, and its weights in some room.
// The struct is large, so it is written a field at a time.
func (p *fusedPlan) describe(s *kernels.Sequence, layer *compute.Layer, pass *compute.Pass, plans *sidePlans, room compute.Addr) {
	s.Units, s.Plane = layer.Hidden, layer.Hidden*layer.Type.Size()
	s.Clip, s.ClipOnRead = clipModes(&layer.Clip)
	s.Low, s.High = layer.Clip.Min, layer.Clip.Max
	s.Entered = 1
	s.R, s.Bias = plans[recurrentSide].packed.in(room), 0
	if pass.BiasR != 0 {
		s.Bias = room.Plus(plans[recurrentSide].bias.offset)
	}
	s.Depth, s.W, s.Init, s.Saved = 0, plans[inputSide].packed.in(room), operand{}, operand{}
	s.Held, s.Renewal, s.CSteps = 0, operand{}, operand{}
	if p.fusion == fusedStep {
		s.Depth = layer.Input
		if pass.BiasW != 0 {
			s.Init.Addr = room.Plus(plans[inputSide].bias.offset)
		}
	}
}

// run takes so many steps from where the arguments stand.
func (p *fusedPlan) run(s *kernels.Sequence, steps int) {
	for ; steps > 0; steps -= p.stepsInCall {
		s.Steps = min(steps, p.stepsInCall)
		p.kernel(s)
	}
}

// track is the rows of one sequence in a stretch of steps, in the order in which they are taken.
type track struct{ first, stride, steps int }

// trackOf gives the track through some steps whose rows are a stride apart, from the earliest on.
func trackOf(earliest, stride, steps int, reverse bool) track {
	if reverse {
		return track{earliest + (steps-1)*stride, -stride, steps}
	}
	return track{earliest, stride, steps}
}

func (t track) in(m operand) operand {
	return operand{Addr: m.At(t.first, 0).Addr, Pitch: t.stride * m.Pitch}
}

// follow takes the sequence at a position along a track.
func (p *fusedPlan) follow(s *kernels.Sequence, layer *compute.Layer, direction, position int, t track) {
	pass, size := &layer.Passes[direction], layer.Type.Size()
	rows := func(m *compute.Matrix) operand { return operand{Addr: m.Addr, Pitch: m.Stride * size} }
	bytes := layer.Hidden * size
	y := t.in(rows(&layer.Y).At(0, direction*bytes))
	s.X, s.Y = t.in(rows(&layer.X)), y
	s.H, s.C = rows(&pass.H).At(position, 0).Addr, rows(&pass.C).At(position, 0).Addr
	s.CSteps = t.in(rows(&layer.CSteps).At(0, direction*bytes))
	switch layer.Masks {
	case compute.HeldMasks:
		s.Held = rows(&pass.Factors).At(position, 0).Addr
	case compute.Zoneout:
		s.Renewal = t.in(rows(&pass.Factors))
	}
	if pass.Saved.Addr == 0 {
		p.run(s, t.steps)
		return
	}
	previous := t.in(rows(&pass.Previous))
	copyBytes(previous.Addr, s.H, bytes)
	s.Saved = t.in(rows(&pass.Saved))
	p.run(s, t.steps)
	copyRows(previous.At(1, 0), y, t.steps-1, bytes)
}

// wholeSteps takes some sequences through all their steps in one direction, for a [fusedStep].
func (p *fusedPlan) wholeSteps(s *kernels.Sequence, layer *compute.Layer, direction int, positions span) {
	runs, reverse := layer.Schedule.Runs, layer.RunsInReverse(direction)
	for place := range runs {
		run := &runs[inOrder(place, len(runs), reverse)]
		for position := positions.first; position < min(positions.end, run.Active); position++ {
			p.follow(s, layer, direction, position, trackOf(run.FirstRow+position, run.Active, run.Steps, reverse))
		}
	}
}

// alone runs a [fusedStep] on prepared weights, on the calling thread. There is nothing to
// pack or to share out, and to start a job would cost as much as a step.
func (p *fusedPlan) alone(s *kernels.Sequence, layer *compute.Layer, plans *sidePlans) {
	for direction := range layer.Directions {
		pass := &layer.Passes[direction]
		p.describe(s, layer, pass, plans, pass.Prepared)
		if layer.Schedule.Rows > 1 || pass.Saved.Addr != 0 || layer.Masks != compute.NoMasks || layer.CSteps.Addr != 0 {
			p.wholeSteps(s, layer, direction, span{0, layer.Schedule.Batch})
			continue
		}
		s.Steps, s.X.Addr, s.Y.Addr, s.H, s.C = 1, layer.X.Addr, layer.Y.Addr.Plus(direction*s.Plane), pass.H.Addr, pass.C.Addr
		p.kernel(s)
	}
}

// fusedChunk takes a worker's sequences through a chunk of a run's steps, for a
// [fusedRecurrence]. The sums have a row for each of those sequences in each step.
func (f *forwardPass) fusedChunk(sums operand, run *sched.Run, firstRow, steps int, positions span) {
	s := &f.w.sequence
	for position := positions.first; position < positions.end; position++ {
		s.Init = trackOf(position-positions.first, positions.count(), steps, f.reverse).in(sums)
		f.plan.fused.follow(s, f.Layer, f.direction, position, trackOf(firstRow+position, run.Active, steps, f.reverse))
	}
}
