package cpu

import (
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/sched"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

type backwardPlan struct {
	scratchPlan
	recurrent, dh, dc          area
	projection, dMidway, zeros area
	throughR                   area // R's part of dh, if more is to be done with it than to add it
	asideH, asideC             area // what zoneout passes straight to the old states
	workshop                   area
	partial                    area // for one block of a long sum
	edge                       area // see [backwardEdge]
	edgeCols                   int
	readsRInPlace, staysNear   bool
}

func readsRInPlace(shape *compute.Shape, g *kernels.Geometry) bool {
	return shape.Hidden <= longestChain/shape.Cell.Gates() && !shape.Projects() && shape.Schedule.Steps() <= mostUnpackedSteps &&
		staysUnpacked(g, shape.Schedule.Rows, shape.Cell.Gates()*shape.Hidden, shape.Output*shape.Type.Size())
}

func planBackward(shape *compute.Shape, part share, workers int, float *kernels.Float) (p backwardPlan) {
	size, depth := shape.Type.Size(), checked.Mul(shape.Cell.Gates(), shape.Hidden)
	p.readsRInPlace = readsRInPlace(shape, &float.Geometry)
	p.staysNear = staysNear(shape, &float.Geometry)
	if !p.readsRInPlace {
		p.recurrent = p.take(panelsOf(part.outputs.count(), size), checked.Mul(depth, kernels.PanelBytes))
	}
	p.edgeCols = backwardEdge(shape, float)
	p.edge = p.take(paddedEdge(p.edgeCols, float), depth*size)
	p.dh, p.dc = p.take(part.positions.count(), part.outputs.count()*size), p.takeC(shape, part, workers)
	if shape.Projects() {
		p.projection = p.take(panelsOf(part.units.count(), size), checked.Mul(shape.Output, kernels.PanelBytes))
		p.dMidway = p.take(part.positions.count(), part.units.count()*size)
	}
	p.zeros, p.workshop = p.take(1, max(part.units.count(), part.outputs.count())*size), p.takeWorkshop(shape)
	if p.throughR = p.dh; shape.Masks == compute.HeldMasks || lateGates(shape) > 0 {
		p.throughR = p.take(part.positions.count(), part.outputs.count()*size)
	}
	if shape.Masks == compute.Zoneout {
		p.asideH, p.asideC = p.take(part.positions.count(), part.outputs.count()*size), p.take(part.positions.count(), part.units.count()*size)
	}
	if max(depth, shape.Output) > longestChain {
		p.partial = p.take(part.positions.count(), max(part.outputs.count(), part.units.count())*size)
	}
	return p
}

type backwardJob struct{ layerJob }

func (b *backend) Backward(layer *compute.Layer) {
	j := &b.backward
	j.setUp(layer, b.planOf(layer))
	b.runLayer(j, &j.layerJob, j.backward.bytes)
}

func (j *backwardJob) run(w *worker) {
	if j.trades() {
		j.runTrading(w)
		return
	}
	b := &w.backward
	if w.resumed() {
		b.multiply()
	} else {
		b.begin(w, j, j.split.share(&j.layer.Shape, w.index).directions.first)
	}
	for b.proceed() {
		if b.direction+1 == b.directions.end {
			return
		}
		w.beginLongWork()
		b.begin(w, j, b.direction+1)
	}
	w.meet()
}

// backwardPass keeps the gradient of its own columns of h in scratch. A sequence
// that is not running leaves its row alone, so dhy enters at the sequence's last
// step and what is left at the end is dhx.
type backwardPass struct {
	recurrence
	plan *backwardPlan
	// product ends the stage at hand. It reads whole rows, so a barrier may come before it.
	product packedProduct
}

func (b *backwardPass) begin(w *worker, j *backwardJob, direction int) {
	b.recurrence, b.plan = newRecurrence(w, &j.layerJob, direction), &j.backward
	b.packWeights()
	b.openWorkshop(b.plan.workshop)
	b.placeC(b.plan.dc)
	b.loadC()
	clear(raw.Slice[byte](b.zeros().Addr, max(b.units.count(), b.outputs.count())*b.size))
	b.loadState(b.w.area(b.plan.dh), hOf(b.Pass), b.outputs)
}

func (b *backwardPass) multiply() {
	b.fetchShared(b.product.a, b.product.rows, b.product.depth)
	if b.plan.readsRInPlace {
		p := &b.product
		b.w.multiplyUnpacked(p, b.tiledOutputs().count(), walkUnpacked(&b.w.float.Geometry, p.rows, p.depth*p.b.Pitch))
	} else {
		b.w.multiplyInBlocks(&b.product, b.w.area(b.plan.partial))
	}
	if b.hasEdge() {
		b.multiplyEdge()
	}
	if b.stagesDone == 0 {
		b.finishStep()
	}
}

func (b *backwardPass) zeros() operand { return operand{Addr: b.w.area(b.plan.zeros).Addr} }

// proceed works up to the next barrier, and reports whether it reached the direction's end first.
func (b *backwardPass) proceed() (finished bool) {
	for ; b.runsDone < len(b.Schedule.Runs); b.runsDone++ {
		if run := b.runAt(b.runsDone, !b.RunsInReverse(b.direction)); !b.proceedIn(run, run.Steps) {
			return false
		}
		b.stepsDone = 0
	}
	b.storeState(b.w.area(b.plan.dh), hOf(b.Pass), b.outputs)
	b.storeC()
	return true
}

// proceedIn is proceed until so many of a run's steps are done.
func (b *backwardPass) proceedIn(run *sched.Run, steps int) (finished bool) {
	dh, reverse, rows := b.w.area(b.plan.dh), !b.RunsInReverse(b.direction), b.positions.below(run.Active).count()
	b.w.ahead = rowsToNextStep(run, reverse)
	for b.stepsDone < steps && rows > 0 {
		b.beginStage(dh, run.FirstRow+inOrder(b.stepsDone, run.Steps, reverse)*run.Active+b.positions.first, rows)
		if b.endStage(); b.divided {
			return false
		}
		b.multiply()
	}
	return true
}

// ownR gives the worker's columns of R from a row on, as its product reads them.
func (b *backwardPass) ownR(row int) operand {
	if b.plan.readsRInPlace {
		return b.givenR().At(row, 0)
	}
	return b.w.area(b.plan.recurrent).At(0, row*kernels.PanelBytes)
}

func (b *backwardPass) givenR() operand {
	return operand{Addr: b.R.Plus(b.outputs.first * b.size), Pitch: b.Output * b.size}
}

func (b *backwardPass) packWeights() {
	if !b.plan.readsRInPlace {
		b.w.packPanels(b.w.area(b.plan.recurrent), b.givenR(), b.Cell.Gates()*b.Hidden, b.tiledOutputs().count())
	}
	b.turnEdge()
	if b.Projects() {
		projection := operand{Addr: b.Projection.Plus(b.units.first * b.size), Pitch: b.Hidden * b.size}
		b.w.packPanels(b.w.area(b.plan.projection), projection, b.Output, b.units.count())
	}
}

// beginStage takes so many rows back through a stage, up to its product. Stages go last first.
func (b *backwardPass) beginStage(dh operand, row, rows int) {
	// The gradient of a stage's output is dy + carried.
	dy, carried := b.product.c, b.zeros() // all of it is in the product of the stage before
	if b.stagesDone == 0 {
		dy, carried = b.beginStep(row, rows), dh
		if b.DRecurrent.Addr == b.DInput.Addr {
			b.wantNextStep(row, rows, &b.Saved, &b.DInput)
		} else { // a GRU, which reads h as well
			b.wantNextStep(row, rows, &b.Saved, &b.DInput, &b.DRecurrent, &b.Previous)
		}
	}
	if s := b.stages[len(b.stages)-1-b.stagesDone]; s.side == projectionSide {
		b.unproject(dy, carried, row, rows)
	} else {
		b.gates(s, dy, carried, row, rows)
	}
}

// gates writes the gates' gradients. Its product takes them back through the stage's part of R.
func (b *backwardPass) gates(s stage, dy, carried operand, row, rows int) {
	w, args, unit := b.w, &b.w.step, b.units.first
	args.Rows, args.Units, args.DY, args.DH = rows, b.units.count(), dy, carried
	args.Saved, args.Previous, args.C = b.at(&b.Saved, row, unit), b.at(&b.Previous, row, unit), b.c
	args.DInput, args.DRecurrent = b.at(&b.DInput, row, unit), b.at(&b.DRecurrent, row, unit)
	s.cell.Backward(args)
	p := &b.product // filled in place, since copying a literal would stall a narrow layer's step
	p.c, p.init, p.a, p.b = w.area(b.plan.throughR), operand{}, b.at(&b.DRecurrent, row, 0), b.ownR(0)
	p.rows, p.panels, p.depth = rows, panelsOf(b.tiledOutputs().count(), b.size), b.Cell.Gates()*b.Hidden
	p.bIsNear = b.plan.staysNear
	p.descends = b.stepsDone%2 == 0 // the first follows the packing, which ends on the last panel
	switch early := p.depth - b.Hidden; {
	case s.side == lateSide: // its gate is the last in every layout
		p.a, p.b, p.depth = p.a.At(0, early*b.size), b.ownR(early), b.Hidden
	case dy == p.c: // the kernel left there what came through the late product
		p.init, p.depth = dy, early
	case carried == p.c: // the kernel left there what does not pass through R
		p.init = carried
	}
}

// unproject keeps dy + dh for the projection's gradient. Its product takes that back to
// the worker's units.
func (b *backwardPass) unproject(dy, dh operand, row, rows int) {
	total, dMidway := b.at(&b.DOutput, row, b.outputs.first), b.w.area(b.plan.dMidway)
	copyRows(total, dy, rows, b.outputs.count()*b.size)
	b.w.addRows(total, dh, rows, b.outputs.count())
	b.product = packedProduct{
		c: dMidway, a: b.at(&b.DOutput, row, 0), b: b.w.area(b.plan.projection),
		rows: rows, panels: panelsOf(b.units.count(), b.size), depth: b.Output,
	}
}
