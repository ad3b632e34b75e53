//go:build cuda

package cuda

// #include "arguments.h"
import "C"

import (
	"sort"

	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/compute/sched"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
)

// recurrence is one layer on its way through the steps. Its directions share each launch.
type recurrence struct {
	*backend
	*compute.Layer
	plan      *layerPlan
	backward  bool
	arguments C.LayerArguments
}

func (r *recurrence) start(b *backend, l *compute.Layer, backward bool) {
	r.backend, r.Layer, r.backward, r.plan = b, l, backward, &b.choices.layers[flag(l.Later)]
	trace.Path(r.plan.path)
	spec := cells.Of(l.Cell)
	r.arguments = C.LayerArguments{
		kernel: r.plan.cell.code, hasC: flag(spec.HasC()), splitsGradient: flag(spec.SplitsGradient), bypassesR: flag(r.plan.cell.bypassesR),
		gates: word(len(spec.Gates)), hidden: word(l.Hidden), output: word(l.Output),
		skipInput: flag(l.Input == 0), training: flag(r.training()),
		clip: flag(l.Clip.Enabled), clampNaN: flag(l.Clip.ClampNaN), low: C.double(l.Clip.Min), high: C.double(l.Clip.Max),
		schedule: b.schedule(l.Schedule),
	}
	for gate, place := range l.GatePlace {
		r.arguments.gatePlace[gate] = word(place)
	}
	for direction := range l.Directions {
		p := &l.Passes[direction]
		r.arguments.passes[direction] = C.Pass{
			r: address(p.R), biasW: address(p.BiasW), biasR: address(p.BiasR),
			y: matrixOf(r.y(direction)), h: matrixOf(p.H), c: matrixOf(p.C),
			saved: matrixOf(p.Saved), previous: matrixOf(p.Previous), unprojected: matrixOf(p.Midway),
			dInput: matrixOf(p.DInput), dRecurrent: matrixOf(p.DRecurrent),
			products: matrixOf(r.inScratch(r.plan.products, direction)), endStep: word(l.Schedule.Steps()),
		}
	}
}

func (r *recurrence) training() bool { return r.Passes[0].Saved.Addr != 0 }

func (r *recurrence) y(direction int) compute.Matrix {
	return r.Y.ColRange(direction*r.Output, r.Output)
}

func (r *recurrence) inScratch(m compute.Matrix, direction int) compute.Matrix {
	m.Addr += r.scratch.layer.Plus(direction * r.plan.passBytes)
	return m
}

// rows is the rows of one step, or of several.
type rows struct{ first, count int }

func (s rows) of(m compute.Matrix) compute.Matrix { return m.RowRange(s.first, s.count) }

// positionsOf is for a matrix that has a row for each position.
func (s rows) positionsOf(m compute.Matrix) compute.Matrix { return m.RowRange(0, s.count) }

func rowsAt(s *sched.Schedule, step int) rows {
	run := &s.Runs[sort.Search(len(s.Runs), func(i int) bool { return s.Runs[i].FirstStep > step })-1]
	return rows{run.FirstRow + (step-run.FirstStep)*run.Active, run.Active}
}

// stepAfter gives the step that a direction takes when it has done so many.
func (r *recurrence) stepAfter(done, direction int) int {
	if r.backward == (direction == 0) {
		return r.Schedule.Steps() - 1 - done
	}
	return done
}

func (r *recurrence) launchSequence() { launch(r.backend, r.plan.kernel, r.plan.extent, &r.arguments) }

// takeStep runs the cells of one step, between the products before and after them.
func (r *recurrence) takeStep(done int, before, after func(direction int, step rows)) {
	var steps [len(r.Passes)]rows
	for direction := range r.Directions {
		step, p := rowsAt(r.Schedule, r.stepAfter(done, direction)), &r.arguments.passes[direction]
		steps[direction], p.row, p.active = step, word(step.first), word(step.count)
		before(direction, step)
	}
	e := r.spread(max(steps[0].count, steps[1].count)*r.Hidden, blockThreads)
	e.passes = r.Directions
	launch(r.backend, r.plan.kernel, e, &r.arguments)
	for direction := range r.Directions {
		after(direction, steps[direction])
	}
}

func (b *backend) Forward(layer *compute.Layer) {
	var r recurrence
	r.start(b, layer, false)
	steps := layer.Schedule.Steps()
	for done := 0; done < steps && b.failure == nil; done += r.plan.windowSteps {
		end := min(done+r.plan.windowSteps, steps)
		for direction := range layer.Directions {
			from, to := r.stepAfter(done, direction), r.stepAfter(end-1, direction)
			r.sumInputs(direction, min(from, to), max(from, to))
		}
		if r.plan.path == sequencePath {
			r.launchSequence()
			continue
		}
		for step := done; step < end && b.failure == nil; step++ {
			r.takeStep(step, r.sumStates, r.project)
		}
	}
}

// sumInputs makes the given steps the direction's window.
func (r *recurrence) sumInputs(direction, firstStep, lastStep int) {
	first, last := rowsAt(r.Schedule, firstStep), rowsAt(r.Schedule, lastStep)
	window := rows{first.first, last.first + last.count - first.first}
	sums := window.of(r.X)
	if r.Input > 0 {
		sums = r.inScratch(r.plan.inputSums, direction).RowRange(0, window.count)
		r.applyWeights(sums, window.of(r.X), r.Passes[direction].W)
	}
	p := &r.arguments.passes[direction]
	p.inputSums, p.firstStep, p.endStep, p.firstRow = matrixOf(sums), word(firstStep), word(lastStep+1), word(window.first)
}

func (r *recurrence) sumStates(direction int, step rows) {
	p := &r.Passes[direction]
	r.applyWeights(step.positionsOf(r.inScratch(r.plan.products, direction)), step.positionsOf(p.H), p.R)
}

func (r *recurrence) project(direction int, step rows) {
	if !r.Projects() {
		return
	}
	p := &r.Passes[direction]
	unprojected := step.positionsOf(p.Midway)
	if r.training() {
		unprojected = step.of(p.Midway)
	}
	r.applyWeights(step.positionsOf(p.H), unprojected, p.Projection)
	r.Copy(step.of(r.y(direction)), step.positionsOf(p.H))
}

func (b *backend) Backward(layer *compute.Layer) {
	var r recurrence
	r.start(b, layer, true)
	if r.plan.path == sequencePath {
		r.launchSequence()
		return
	}
	for done := 0; done < layer.Schedule.Steps() && b.failure == nil; done++ {
		r.takeStep(done, r.unproject, r.passBack)
	}
}

// unproject keeps dy + dh for the projection's gradient, and takes it back to the cells.
func (r *recurrence) unproject(direction int, step rows) {
	if !r.Projects() {
		return
	}
	p := &r.Passes[direction]
	total := step.of(p.DOutput)
	r.Copy(total, step.of(r.y(direction)))
	r.Add(total, step.positionsOf(p.H))
	r.MatMul(compute.Product{
		C: step.positionsOf(r.inScratch(r.plan.products, direction)), A: total, B: compute.Dense(p.Projection, r.Type, r.Output, r.Hidden),
	})
}

// passBack gives the gradient of the previous h. A kernel that bypasses R has left a part of it there.
func (r *recurrence) passBack(direction int, step rows) {
	p := &r.Passes[direction]
	r.MatMul(compute.Product{
		C: step.positionsOf(p.H), A: step.of(p.DRecurrent), B: compute.Dense(p.R, r.Type, r.Cell.Gates()*r.Hidden, r.Output),
		Accumulate: r.plan.cell.bypassesR,
	})
}
