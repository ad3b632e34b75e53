package cpu

import (
	"slices"

	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute"
)

// CarriesStates implements [compute.StateCarrier]. Fused kernels work on the states' own matrices.
func (b *backend) CarriesStates(plan *compute.Plan) bool {
	c, ok := plan.Choices.(*choices)
	return ok && c.alone().first.forward.fused.fusion == unfused && c.alone().later.forward.fused.fusion == unfused
}

// state is where a pass finds a state or its gradient, and where it leaves it. An absent source stands for zeros.
type state struct{ source, target operand }

func stateOf(m compute.Matrix, ends compute.StateEnds) state {
	s := state{operandOf(m), operandOf(m)}
	if ends.From != 0 || ends.FromZeros {
		s.source.Addr = ends.From
	}
	if ends.To != 0 {
		s.target.Addr = ends.To
	}
	return s
}

func hOf(pass *compute.Pass) state { return stateOf(pass.H, pass.Ends[0]) }
func cOf(pass *compute.Pass) state { return stateOf(pass.C, pass.Ends[1]) }

// loadState copies the worker's positions and some columns to where it keeps them, unless they are there.
func (r *recurrence) loadState(kept operand, s state, cols span) {
	rows, bytes := r.positions.count(), cols.count()*r.size
	switch source := s.source.At(r.positions.first, cols.first*r.size); {
	case source == kept:
	case source.Addr != 0:
		copyRows(kept, source, rows, bytes)
	default:
		for row := range rows {
			clear(raw.Slice[byte](kept.At(row, 0).Addr, bytes))
		}
	}
}

func (r *recurrence) storeState(kept operand, s state, cols span) {
	if target := s.target.At(r.positions.first, cols.first*r.size); target != kept {
		copyRows(target, kept, r.positions.count(), cols.count()*r.size)
	}
}

// placeC leaves c in its own matrix if the plan has no room for it.
func (r *recurrence) placeC(room area) {
	if r.c = r.at(&r.C, r.positions.first, r.units.first); room.pitch != 0 {
		r.c = r.w.area(room)
	}
}

func (r *recurrence) loadC() {
	if r.c.Addr != 0 {
		r.loadState(r.c, cOf(r.Pass), r.units)
	}
}

func (r *recurrence) storeC() {
	if r.c.Addr != 0 {
		r.storeState(r.c, cOf(r.Pass), r.units)
	}
}

// defersFinalH reports whether the final h must wait for the end of the job, since it takes
// the place of an initial one that other workers read.
func defersFinalH(pass *compute.Pass, dividesUnits bool) bool {
	h := hOf(pass)
	return dividesUnits && h.source == h.target
}

// finishStates is for a pass that has taken its last step. A fused kernel stores its own h.
func (f *forwardPass) finishStates() {
	f.storeC()
	if f.plan.fused.fusion == unfused && !defersFinalH(f.Pass, f.divided) {
		storeFinalH(f.Layer, f.direction, f.positions, f.outputs)
	}
}

// storeFinalH copies some columns of some sequences' last h from y.
func storeFinalH(l *compute.Layer, direction int, positions, cols span) {
	size := l.Type.Size()
	h, y := hOf(&l.Passes[direction]).target.At(0, cols.first*size), operandOf(l.Y).At(0, (direction*l.Output+cols.first)*size)
	if l.RunsInReverse(direction) {
		copyRows(h.At(positions.first, 0), y.At(positions.first, 0), positions.count(), cols.count()*size)
		return
	}
	for _, run := range slices.Backward(l.Schedule.Runs) {
		ending := positions.below(run.Active)
		copyRows(h.At(ending.first, 0), y.At(run.FirstRow+(run.Steps-1)*run.Active+ending.first, 0), ending.count(), cols.count()*size)
		positions = positions.from(run.Active)
	}
}

// storeDeferredH is for the end of a forward job.
func (p *layerPlan) storeDeferredH(layer *compute.Layer) {
	for direction := range layer.Directions {
		if defersFinalH(&layer.Passes[direction], p.split.units > 1) {
			storeFinalH(layer, direction, span{0, layer.Schedule.Runs[0].Active}, span{0, layer.Output})
		}
	}
}
