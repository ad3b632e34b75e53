//go:build cuda

package cuda

// #include "arguments.h"
import "C"

import (
	"sort"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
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
	current   [2]rows // each direction's step, on the general path
}

func (r *recurrence) start(b *backend, l *compute.Layer, backward bool) {
	r.backend, r.Layer, r.backward, r.plan = b, l, backward, &b.choices.layers[flag(l.Later)]
	trace.Path(string(r.plan.path))
	spec, cell := l.Row(), r.plan.phases[0]
	r.arguments = C.LayerArguments{
		kernel: cell.code, hasC: flag(spec.HasC()), splitsGradient: flag(spec.SplitsGradient), bypassesR: flag(cell.bypassesR), savedPlanes: word(cell.saved),
		gates: word(len(spec.Gates)), hidden: word(l.Hidden), output: word(l.Output),
		skipInput: flag(l.Input == 0), training: flag(r.training()), reverse: flag(l.Reverse), masks: word(l.Masks),
		clip: clipOf(&l.Clip), clampNaN: flag(l.Clip.ClampNaN), low: C.double(l.Clip.Min), high: C.double(l.Clip.Max),
		schedule: b.schedule(l.Schedule), packs: word(r.plan.packs), matrixType: word(l.MatrixType()), team: r.plan.team,
	}
	r.arguments.team.mail += address(b.scratch.layer)
	for gate, place := range l.GatePlace {
		r.arguments.gatePlace[gate] = word(place)
	}
	for direction := range l.Directions {
		p := &l.Passes[direction]
		r.arguments.passes[direction] = C.Pass{
			r: address(p.R), biasW: address(p.BiasW), biasR: address(p.BiasR), peepholes: address(p.Peepholes),
			y: matrixOf(r.y(direction)), h: matrixOf(p.H), c: matrixOf(p.C),
			saved: matrixOf(p.Saved), previous: matrixOf(p.Previous), midway: matrixOf(p.Midway),
			dInput: matrixOf(p.DInput), dRecurrent: matrixOf(p.DRecurrent), dOutput: matrixOf(p.DOutput),
			factors:  matrixOf(p.Factors),
			products: matrixOf(r.products(direction)), besideR: matrixOf(r.besideR(direction)), endStep: word(l.Schedule.Steps()),
		}
		if r.plan.rounded.Rows > 0 {
			r.arguments.passes[direction].rounded = matrixOf(r.inScratch(r.plan.rounded, direction))
		}
		if l.CSteps.Addr != 0 {
			r.arguments.passes[direction].cSteps = matrixOf(l.CSteps.ColRange(direction*l.Hidden, l.Hidden))
		}
	}
	if l.Variant != nil {
		r.describeVariant()
	}
}

func clipOf(clip *compute.Clip) word {
	switch {
	case !clip.Enabled:
		return C.NO_CLIP
	case clip.OnRead:
		return C.CLIP_ON_READ
	}
	return C.CLIP_RESULT
}

func (r *recurrence) describeVariant() {
	r.arguments.coupled = flag(r.Variant.Coupled)
	for direction, functions := range r.Variant.Activations {
		p, bound := &r.arguments.passes[direction], r.Variant.GateClip
		p.gate, p.candidate, p.squash = activationOf(functions.Gate, bound), activationOf(functions.Candidate, bound), activationOf(functions.Output, 0)
	}
}

func (r *recurrence) training() bool { return r.Passes[0].Saved.Addr != 0 }

func (r *recurrence) y(direction int) compute.Matrix {
	return r.Y.ColRange(direction*r.Output, r.Output)
}

func (r *recurrence) weights(at device.Addr, rows, cols int) compute.Matrix {
	return compute.Dense(at, r.MatrixType(), rows, cols)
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
	if r.backward != r.RunsInReverse(direction) {
		return r.Schedule.Steps() - 1 - done
	}
	return done
}

func (r *recurrence) launchSequence() { launch(r.backend, r.plan.kernel, r.plan.extent, &r.arguments) }

func (b *backend) Forward(layer *compute.Layer) {
	var r recurrence
	r.start(b, layer, false)
	r.maskInitialStates()
	r.roundInitialStates()
	steps := layer.Schedule.Steps()
	for done := 0; done < steps && b.failure == nil; done += r.plan.windowSteps {
		end := min(done+r.plan.windowSteps, steps)
		for direction := range layer.Directions {
			from, to := r.stepAfter(done, direction), r.stepAfter(end-1, direction)
			r.sumInputs(direction, min(from, to), max(from, to))
		}
		if r.plan.path != generalPath {
			r.launchSequence()
			continue
		}
		for step := done; step < end && b.failure == nil; step++ {
			r.stepForward(step)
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
		r.applyWeights(sums, window.of(r.X), r.weights(r.Passes[direction].W, sums.Cols, r.Input))
	}
	p := &r.arguments.passes[direction]
	p.inputSums, p.firstStep, p.endStep, p.firstRow = matrixOf(sums), word(firstStep), word(lastStep+1), word(window.first)
}

func (b *backend) Backward(layer *compute.Layer) {
	var r recurrence
	r.start(b, layer, true)
	if r.plan.path != generalPath {
		r.launchSequence()
		return
	}
	r.clearMaskedGradients()
	for done := 0; done < layer.Schedule.Steps() && b.failure == nil; done++ {
		r.stepBack(done)
	}
	r.addMaskedGradients()
}
