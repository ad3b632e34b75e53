package cpu

import (
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/sched"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

type forwardJob struct{ layerJob }

func (b *backend) Forward(layer *compute.Layer) {
	b.chain.first++
	if p := &b.layers.pipeline; p.depth > 0 && b.chain.first > p.first {
		b.enqueue(layer, b.chain.count() == 0)
		return
	}
	b.forwardLayer(layer, b.planOf(layer))
}

func (b *backend) forwardLayer(layer *compute.Layer, plan *layerPlan) {
	if fused := &plan.forward.fused; fused.fusion == fusedStep && layer.IsPrepared && plan.split.workers() == 1 {
		fused.alone(&b.team.workers[0].sequence, layer, &plan.forward.weights)
		return
	}
	if plan.feeding.workers > 0 {
		b.feedLayer(layer, plan)
	} else {
		j := &b.forward
		j.setUp(layer, plan)
		b.runLayer(j, &j.layerJob, j.forward.workerBytes())
	}
	plan.storeDeferredH(layer)
}

func (j *forwardJob) run(w *worker) {
	if j.trades() {
		j.runTrading(w)
		return
	}
	if j.forward.tiers.isShared {
		j.runSharedTiers(w)
		return
	}
	f := &w.forward
	if !w.resumed() {
		f.begin(w, j, j.split.share(&j.layer.Shape, w.index).directions.first)
	}
	for f.proceed() {
		if f.direction+1 == f.directions.end {
			return
		}
		w.beginLongWork()
		f.begin(w, j, f.direction+1)
	}
	w.meet()
}

// forwardPass reads each step's h from the rows of y that the step before wrote,
// or from the initial state for a sequence that starts there.
type forwardPass struct {
	recurrence
	plan      *forwardPlan
	reverse   bool
	weights   sides
	peepholes operand
	tierSums  tierSums

	sums                operand // of the input side
	chunk               span    // the rows of the steps that those are for
	lastRow, lastActive int     // of the step before
	backAndForth        bool
	isLoaded            bool // W and R
	lap                 int  // in a pipeline or when fed; below 0 while that fills
}

func (f *forwardPass) begin(w *worker, j *forwardJob, direction int) {
	f.recurrence = newRecurrence(w, &j.layerJob, direction)
	f.open(j, 0)
}

// open keeps what must outlast a step at an offset in the worker's scratch.
func (f *forwardPass) open(j *forwardJob, offset int) {
	w, scratch := f.w, f.w.scratch.Plus(offset)
	f.plan, f.reverse = &j.forward, j.layer.RunsInReverse(f.direction)
	f.chunk, f.lastActive, f.backAndForth, f.isLoaded = span{}, 0, false, !f.plan.loadsLate
	if f.sums = f.plan.inputSums.in(scratch); f.plan.tiers.count > 0 {
		f.placeTierSums(f.plan.recurrentSums.in(scratch))
	}
	room, fused := f.loadWeights(j.set, scratch), &f.plan.fused
	for side := range f.weights {
		f.weights[side].partial = w.area(f.plan.partial)
	}
	f.weights[recurrentSide].narrowsTiles, f.weights[recurrentSide].isNear = f.plan.narrowsTiles, f.plan.staysNear
	f.openWorkshop(f.plan.workshop)
	f.placeC(area{offset + f.plan.c.offset, f.plan.c.pitch})
	if j.feeding.workers == 0 || w.index == 0 { // those that feed take no steps
		f.loadC()
	}
	if f.peepholes = (operand{Addr: f.Peepholes, Pitch: f.Hidden * f.size}); f.IsPrepared && f.Peepholes != 0 {
		f.peepholes.Addr = f.plan.peepholes.in(room).Addr
	}
	if fused.fusion != unfused {
		fused.describe(&f.w.sequence, f.Layer, f.Pass, &f.plan.weights, room)
	}
}

// proceed works up to the next barrier, and reports whether it reached the direction's end first.
func (f *forwardPass) proceed() (finished bool) {
	if fused := &f.plan.fused; fused.fusion == fusedStep {
		fused.wholeSteps(&f.w.sequence, f.Layer, f.direction, f.positions)
		return true
	}
	for ; f.runsDone < len(f.Schedule.Runs); f.runsDone++ {
		run := f.runAt(f.runsDone, f.reverse)
		positions := f.positions.below(run.Active)
		for f.stepsDone < run.Steps && positions.count() > 0 {
			f.advance(run, positions)
			if f.divided && (f.stepsDone < run.Steps || f.runsDone+1 < len(f.Schedule.Runs)) {
				return false
			}
		}
		f.stepsDone = 0
	}
	f.finishStates()
	return true
}

// loadWeights gives the room that the packed weights are in.
func (f *forwardPass) loadWeights(set *kernels.Set, scratch compute.Addr) compute.Addr {
	if f.IsPrepared {
		f.weights.place(f.w, set, f.Layer, f.Pass, f.share, &f.plan.weights, f.Prepared, true)
		return f.Prepared
	}
	f.weights.place(f.w, set, f.Layer, f.Pass, f.share, &f.plan.weights, scratch, false)
	firstSide := inputSide
	if f.plan.loadsLate {
		firstSide = recurrentSide + 1
	}
	f.weights.load(f.w, firstSide, f.w.area(f.plan.conversion))
	return scratch
}

// advance takes the worker's sequences through the next stage of a run, or if they are
// fused, through the next chunk of steps.
func (f *forwardPass) advance(run *sched.Run, positions span) {
	row := run.FirstRow + inOrder(f.stepsDone, run.Steps, f.reverse)*run.Active
	if !f.chunk.has(span{row, row + run.Active}) {
		f.sumChunk(run, row, positions)
	}
	if f.plan.fused.fusion == fusedRecurrence {
		steps := f.chunk.count() / run.Active
		f.fusedChunk(f.sums, run, f.chunk.first, steps, positions)
		f.stepsDone += steps
		return
	}
	f.w.ahead = rowsToNextStep(run, f.reverse)
	if f.stagesDone == 0 {
		if f.plan.claimsOutput {
			f.claimOutput(row, positions)
		}
		f.beginStep(positions)
	}
	if s := f.stages[f.stagesDone]; s.side == projectionSide {
		f.project(row, positions)
	} else {
		f.recur(s, f.inputSums(run, row, positions), row, positions)
	}
	if f.endStage() {
		f.finishStep(row, positions)
		f.lastRow, f.lastActive = row, run.Active
	}
}

func (f *forwardPass) applyWhole(side int, sums, x operand, rows int) {
	m := &f.weights[side]
	if !f.isLoaded || m.window.Addr != 0 { // so it is W: that comes first, and a projection has no window
		f.loadWhileApplying(sums, x, rows)
		return
	}
	m.apply(f.w, sums, m.staged(f.w, f.plan.staged[side], x, rows), rows, span{0, m.groups(f.w)}, 0)
}

// recur computes the positions of the step that starts at a row.
func (f *forwardPass) recur(s stage, inputSums operand, row int, positions span) {
	if f.plan.tiers.count > 0 {
		f.gatesByTiers(s, inputSums, row)
		return
	}
	// Weights too large for the cache are walked back and forth, so that each
	// step starts on those that the last one left there.
	f.backAndForth = !f.backAndForth
	if positions.end <= f.lastActive { // as at most steps, which would notice the copying of the parts
		f.gates(s, inputSums, f.y.At(f.lastRow+positions.first, 0), row, positions)
		return
	}
	for _, part := range f.previous(positions) {
		if part.count() > 0 {
			f.gates(s, inputSums.At(part.first-positions.first, 0), part.h, row, part.span)
		}
	}
}

// sequences is some positions, with the h that they start a step from.
type sequences struct {
	span
	h operand
}

// previous divides positions into those that go on from the step before, and those that start.
func (f *forwardPass) previous(positions span) [2]sequences {
	going, starting := positions.below(f.lastActive), positions.from(f.lastActive)
	return [...]sequences{{going, f.y.At(f.lastRow+going.first, 0)}, {starting, hOf(f.Pass).source.At(starting.first, 0)}}
}

func (f *forwardPass) project(row int, positions span) {
	projected := f.w.area(f.plan.projected)
	f.applyWhole(projectionSide, projected, f.midway(row, positions.first), positions.count())
	copyRows(f.y.At(row+positions.first, f.outputs.first*f.size), projected, positions.count(), f.outputs.count()*f.size)
}

func (f *forwardPass) training() bool { return f.Saved.Addr != 0 }

// midway gives the rows that pass from a step's first stage to its second.
func (f *forwardPass) midway(row, position int) operand {
	if f.training() {
		return f.at(&f.Midway, row+position, 0)
	}
	return f.at(&f.Midway, position, 0)
}

// operands gives what a stage multiplies by R, the h that its kernel is to take, and where that writes.
func (f *forwardPass) operands(s stage, h operand, row int, positions span) (x, previous, output operand) {
	output = f.y.At(row+positions.first, 0)
	if s.side == lateSide {
		x = f.midway(row, positions.first)
		f.fetchShared(x, positions.count(), f.Hidden)
		return x, h, output
	}
	f.fetchShared(h, positions.count(), f.Output)
	if f.training() {
		f.keepPrevious(h, row, positions)
	}
	if x = f.seenByR(h, positions); len(f.stages) > 1 { // what the kernel makes of h is for a product too
		return x, x, f.midway(row, positions.first)
	}
	return x, h, output
}

// keepPrevious saves for the gradients the h that a step starts from.
func (f *forwardPass) keepPrevious(h operand, row int, positions span) {
	f.wantNextStep(row+positions.first, positions.count(), &f.Previous, &f.Saved)
	copyRows(f.at(&f.Previous, row+positions.first, f.outputs.first), h.At(0, f.outputs.first*f.size), positions.count(), f.outputs.count()*f.size)
}

// gates multiplies by a stage's part of R, and applies its kernel to each slice of the sums.
func (f *forwardPass) gates(s stage, inputSums, h operand, row int, positions span) {
	w, sums, recurrent := f.w, f.w.area(f.plan.recurrentSums), &f.weights[s.side]
	x, h, output := f.operands(s, h, row, positions)
	x = recurrent.staged(w, f.plan.staged[s.side], x, positions.count())
	groups, width := recurrent.groups(w), f.plan.sliceGroups
	count := (groups + width - 1) / width
	for place := range count {
		first := inOrder(place, count, f.backAndForth) * width
		slice, next := span{first, min(first+width, groups)}, inOrder(min(place+1, count-1), count, f.backAndForth)*width
		switch {
		case recurrent.window.Addr != 0:
			needed := recurrent.listRows(w, w.newWishList(), span{next, next + width}.below(groups))
			recurrent.loadAndApply(w, sums, x, positions.count(), slice, needed)
		case positions.count() < min(len(recurrent.tiles), w.float.MR+1):
			recurrent.applyTileRow(w, &sums, &x, positions.count(), slice, f.backAndForth)
		default:
			recurrent.apply(w, sums, x, positions.count(), slice, next)
		}
		f.applyCell(s, inputSums, sums, h, output, row, positions, slice)
	}
}

// applyCell runs a stage's kernel on some of the worker's groups, whose recurrent sums begin at sums.
func (f *forwardPass) applyCell(s stage, inputSums, sums, h, output operand, row int, positions, groups span) {
	w, args, first := f.w, &f.w.step, groups.first
	unit := f.units.first + first*w.float.Lanes
	args.Rows, args.Units = positions.count(), min(groups.count()*w.float.Lanes, f.units.end-unit)
	args.Input, args.Recurrent = inputSums.At(0, first*len(f.weights[inputSide].gates)*kernels.PanelBytes), sums
	args.H, args.Previous = output.At(0, unit*f.size), h.At(0, unit*f.size)
	args.C, args.Saved = f.c.At(positions.first-f.positions.first, first*kernels.PanelBytes), f.at(&f.Saved, row+positions.first, unit)
	if f.Variant != nil {
		w.workshop.Peepholes = f.peepholes.At(0, unit*f.size)
		w.workshop.Update = w.area(f.plan.update).At(positions.first-f.positions.first, first*kernels.PanelBytes)
	}
	s.cell.Forward(args)
}
