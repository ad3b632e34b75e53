//go:build cuda

package cuda

import "github.com/rnnshim/rnnshim/internal/compute"

// This is the general path, whose kernels are in kernels/steps.cuh. A step is a product for each
// direction and a kernel for both, and once more for a late gate or a projection.

// goTo makes current each direction's step, after so many.
func (r *recurrence) goTo(done int) {
	for direction := range r.Directions {
		step, p := rowsAt(r.Schedule, r.stepAfter(done, direction)), &r.arguments.passes[direction]
		r.current[direction], p.row, p.active = step, word(step.first), word(step.count)
	}
}

func (r *recurrence) eachDirection(do func(direction int, step rows)) {
	for direction, step := range r.current[:r.Directions] {
		do(direction, step)
	}
}

// launchStep takes a thread for each of so many columns in the current rows.
func (r *recurrence) launchStep(k *kernel, cols int) {
	e := r.spread(max(r.current[0].count, r.current[1].count)*cols, blockThreads)
	e.passes = r.Directions
	launch(r.backend, k, e, &r.arguments)
}

func (r *recurrence) launchPhase(phase int) {
	r.arguments.kernel = r.plan.phases[phase].code
	r.launchStep(r.plan.kernel, r.Hidden)
}

func (r *recurrence) launchProjected() {
	r.launchStep(r.kernels.projected.of(r.backward, r.Type), r.Output)
}

func (r *recurrence) hasLateGate() bool { return len(r.plan.phases) > 1 }

// earlyAndLate gives the rows of R that a step's first product takes, and the rest. A late gate
// is the last in every layout.
func (r *recurrence) earlyAndLate(direction int) (early, late compute.Matrix) {
	all := r.weights(r.Passes[direction].R, r.Cell.Gates()*r.Hidden, r.Output)
	lateRows := (len(r.plan.phases) - 1) * r.Hidden
	return all.RowRange(0, all.Rows-lateRows), all.RowRange(all.Rows-lateRows, lateRows)
}

func (r *recurrence) products(direction int) compute.Matrix {
	return r.inScratch(r.plan.products, direction)
}

func (r *recurrence) stepForward(done int) {
	r.goTo(done)
	r.eachDirection(r.sumStates)
	r.launchPhase(0)
	switch {
	case r.hasLateGate():
		r.eachDirection(r.sumLateGate)
		r.launchPhase(1)
	case r.Projects():
		r.eachDirection(r.project)
		r.launchProjected()
	}
}

func (r *recurrence) sumStates(direction int, step rows) {
	early, _ := r.earlyAndLate(direction)
	r.applyWeights(step.positionsOf(r.products(direction)).ColRange(0, early.Rows), r.operandOfR(direction, step.positionsOf(r.besideR(direction))), early)
}

func (r *recurrence) sumLateGate(direction int, step rows) {
	early, late := r.earlyAndLate(direction)
	r.applyWeights(step.positionsOf(r.products(direction)).ColRange(early.Rows, late.Rows), r.midway(direction, step), late)
}

func (r *recurrence) project(direction int, step rows) {
	r.applyWeights(step.positionsOf(r.products(direction)).ColRange(0, r.Output), r.midway(direction, step), r.projection(direction))
}

func (r *recurrence) projection(direction int) compute.Matrix {
	return r.weights(r.Passes[direction].Projection, r.Output, r.Hidden)
}

func (r *recurrence) midway(direction int, step rows) compute.Matrix {
	if r.training() {
		return step.of(r.Passes[direction].Midway)
	}
	return step.positionsOf(r.Passes[direction].Midway)
}

func (r *recurrence) stepBack(done int) {
	r.goTo(done)
	switch {
	case r.hasLateGate():
		r.launchPhase(1)
		r.eachDirection(r.passLateGateBack)
	case r.Projects():
		r.launchProjected()
		r.eachDirection(r.unproject)
	}
	r.launchPhase(0)
	r.eachDirection(r.passBack)
}

func (r *recurrence) passLateGateBack(direction int, step rows) {
	early, late := r.earlyAndLate(direction)
	r.MatMul(compute.Product{
		C: step.positionsOf(r.products(direction)), A: step.of(r.Passes[direction].DRecurrent).ColRange(early.Rows, late.Rows), B: late,
	})
}

func (r *recurrence) unproject(direction int, step rows) {
	r.MatMul(compute.Product{C: step.positionsOf(r.products(direction)), A: step.of(r.Passes[direction].DOutput), B: r.projection(direction)})
}

// passBack gives the gradient of the h that R saw, or adds to what the kernels have left in its place.
func (r *recurrence) passBack(direction int, step rows) {
	early, _ := r.earlyAndLate(direction)
	bypassesR := r.plan.phases[0].bypassesR || r.Masks == compute.Zoneout
	r.MatMul(compute.Product{
		C: step.positionsOf(r.besideR(direction)), A: r.operandOfR(direction, step.of(r.Passes[direction].DRecurrent).ColRange(0, early.Rows)), B: early,
		Accumulate: r.hasLateGate() || bypassesR && !r.masksApart(),
	})
}

// operandOfR gives a step's operand, or the rounded copy of it that the last kernel has left.
func (r *recurrence) operandOfR(direction int, exact compute.Matrix) compute.Matrix {
	if r.plan.rounded.Rows == 0 {
		return exact
	}
	return r.inScratch(r.plan.rounded, direction).RowRange(0, exact.Rows)
}

func (r *recurrence) roundInitialStates() {
	for direction := 0; direction < r.Directions && r.plan.rounded.Rows > 0; direction++ {
		r.Copy(r.inScratch(r.plan.rounded, direction), r.besideR(direction))
	}
}

// masksApart reports whether the h that R sees has a matrix of its own.
func (r *recurrence) masksApart() bool { return r.plan.besideR.Rows > 0 }

// besideR gives that h, or going back its gradient, by position.
func (r *recurrence) besideR(direction int) compute.Matrix {
	if r.masksApart() {
		return r.inScratch(r.plan.besideR, direction)
	}
	return r.Passes[direction].H
}

// eachMasked gives each direction's matrix beside R, if it has one, with as many rows of h and of the factors.
func (r *recurrence) eachMasked(do func(masked, h, factors compute.Matrix)) {
	for direction := 0; direction < r.Directions && r.masksApart(); direction++ {
		p, masked := &r.Passes[direction], r.besideR(direction)
		do(masked, p.H.RowRange(0, masked.Rows), p.Factors.RowRange(0, masked.Rows))
	}
}

func (r *recurrence) maskInitialStates() {
	r.eachMasked(func(masked, h, factors compute.Matrix) {
		r.Multiply(compute.Scaling{Dst: masked, Src: h, Factors: factors})
	})
}

func (r *recurrence) clearMaskedGradients() {
	r.eachMasked(func(masked, _, _ compute.Matrix) { r.Fill(masked, 0) })
}

// addMaskedGradients takes up what each sequence's last product has left.
func (r *recurrence) addMaskedGradients() {
	r.eachMasked(func(masked, dh, factors compute.Matrix) {
		r.Multiply(compute.Scaling{Dst: masked, Src: masked, Factors: factors})
		r.Add(dh, masked)
	})
}
