package cpu

import (
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// Masks on the recurrence, and c at every step, are work around a step's stages, so they serve
// every cell. Each worker does that of its own units.

// mapRows runs an elementwise kernel, whose third operand and second output have been set if it has them.
func (w *worker) mapRows(kernel func(*kernels.Map), dst, a, b operand, rows, cols int) {
	if m := &w.elementwise; rows > 0 && cols > 0 {
		m.Rows, m.Units, m.Dst, m.A, m.B, m.Ahead = rows, cols, dst, a, b, w.ahead
		kernel(m)
	}
}

// scalingJob divides the rows.
type scalingJob struct {
	compute.Scaling
	workers int
}

func (b *backend) Multiply(s compute.Scaling) {
	j := &b.scaling
	j.Scaling = s
	j.workers = threadsFor(j.cycles(), b.threads)
	b.team.run(j, floatKernels(b.kernels, s.Dst.Type), j.workers, 0)
}

func (j *scalingJob) cycles() float64 {
	return float64(j.Src.Rows) * float64(j.Src.Cols*j.Src.Type.Size()) / farBytesPerCycle
}

func (j *scalingJob) run(w *worker) {
	own := evenPart(j.Src.Rows, 1, j.workers, w.index)
	scale := func(rows span, factors operand) {
		w.mapRows(w.float.Multiply, operandOf(j.Dst).At(rows.first, 0), operandOf(j.Src).At(rows.first, 0), factors, rows.count(), j.Src.Cols)
	}
	if j.ByPosition == nil {
		scale(own, operandOf(j.Factors).At(own.first, 0))
		return
	}
	for _, run := range j.ByPosition.Runs {
		for rows := own.from(run.FirstRow).below(run.FirstRow + run.Steps*run.Active); rows.count() > 0; {
			position := (rows.first - run.FirstRow) % run.Active
			step := rows.below(rows.first + run.Active - position)
			scale(step, operandOf(j.Factors).At(position, 0))
			rows.first = step.end
		}
	}
}

// seenByR gives some sequences' h with any held mask on it.
func (f *forwardPass) seenByR(h operand, positions span) operand {
	if f.Masks != compute.HeldMasks {
		return h
	}
	masked := f.w.area(f.plan.masked)
	f.w.mapRows(f.w.float.Multiply, masked, h, f.at(&f.Factors, positions.first, 0), positions.count(), f.Output)
	return masked
}

// beginStep keeps the c that zoneout will need.
func (f *forwardPass) beginStep(positions span) {
	if f.Masks == compute.Zoneout && f.C.Addr != 0 {
		copyRows(f.w.area(f.plan.masked), f.c, positions.count(), f.units.count()*f.size)
	}
}

// finishStep mixes the old states into the new, and gives c out.
func (f *forwardPass) finishStep(row int, positions span) {
	w, c := f.w, f.c
	if f.Masks == compute.Zoneout {
		for _, part := range f.previous(positions) {
			y, column := f.y.At(row+part.first, 0), f.outputs.first*f.size
			w.elementwise.C = f.at(&f.Factors, row+part.first, f.outputs.first)
			w.mapRows(w.float.Mix, y.At(0, column), y.At(0, column), part.h.At(0, column), part.count(), f.outputs.count())
		}
		if c.Addr != 0 {
			w.elementwise.C = f.at(&f.Factors, row+positions.first, f.Output+f.units.first)
			w.mapRows(w.float.Mix, c, c, w.area(f.plan.masked), positions.count(), f.units.count())
		}
	}
	if f.CSteps.Addr != 0 {
		copyRows(f.ownCSteps(row+positions.first), c, positions.count(), f.units.count()*f.size)
	}
}

func (r *recurrence) ownCSteps(row int) operand {
	return r.at(&r.CSteps, row, r.direction*r.Hidden+r.units.first)
}

// beginStep adds the gradient of this step's c to dc, and gives dy. Under zoneout it sets
// aside what goes straight to the old states, and what is left of dy is then in dh.
func (b *backwardPass) beginStep(row, rows int) (dy operand) {
	w, dc := b.w, b.c
	if dy = b.y.At(row, b.outputs.first*b.size); b.CSteps.Addr != 0 {
		w.addRows(dc, b.ownCSteps(row), rows, b.units.count())
	}
	if b.Masks != compute.Zoneout {
		return dy
	}
	split := func(gradient, more operand, aside area, factors, cols int) {
		w.elementwise.Second, w.elementwise.C = w.area(aside), b.at(&b.Factors, row, factors)
		w.mapRows(w.float.Split, gradient, gradient, more, rows, cols)
	}
	split(w.area(b.plan.dh), dy, b.plan.asideH, b.outputs.first, b.outputs.count())
	if dc.Addr != 0 {
		split(dc, b.zeros(), b.plan.asideC, b.Output+b.units.first, b.units.count())
	}
	return b.zeros()
}

// finishStep completes the gradients of the old states, after the step's last product.
func (b *backwardPass) finishStep() {
	w, dh, rows, cols := b.w, b.w.area(b.plan.dh), b.product.rows, b.outputs.count()
	switch throughR := b.product.c; {
	case b.Masks == compute.HeldMasks && b.Projects(): // nothing passes R by
		w.mapRows(w.float.Multiply, dh, throughR, b.at(&b.Factors, b.positions.first, b.outputs.first), rows, cols)
	case b.Masks == compute.HeldMasks:
		w.elementwise.C = dh
		w.mapRows(w.float.MultiplyAdd, dh, throughR, b.at(&b.Factors, b.positions.first, b.outputs.first), rows, cols)
	case throughR != dh:
		w.addRows(dh, throughR, rows, cols)
	}
	if b.Masks == compute.Zoneout {
		w.addRows(dh, w.area(b.plan.asideH), rows, cols)
		if b.C.Addr != 0 {
			w.addRows(b.c, w.area(b.plan.asideC), rows, b.units.count())
		}
	}
}
