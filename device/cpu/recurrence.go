package cpu

import (
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/sched"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// recurrence is what a worker knows of one direction of a layer, forward or backward.
type recurrence struct {
	*compute.Layer
	*compute.Pass
	share
	stages  []stage
	w       *worker
	size    int
	y       operand // this direction's columns
	c       operand // the worker's positions and units of the second state, or of its gradient
	divided bool    // other workers have other units of the same rows

	// Where the worker stands, so that it can stop at a barrier and any thread can go on.
	direction                       int
	runsDone, stepsDone, stagesDone int // in the direction, the run and the step
}

func newRecurrence(w *worker, j *layerJob, direction int) recurrence {
	layer, split := &j.layer, j.split
	r := recurrence{
		Layer: layer, Pass: &layer.Passes[direction], share: split.share(&layer.Shape, w.index),
		stages: j.stages, w: w, size: w.float.Size, divided: split.units > 1, direction: direction,
	}
	if w.stint.isPaced() {
		r.share = split.recut(&layer.Shape, r.share, w.part)
	}
	r.y = operandOf(layer.Y).At(0, direction*layer.Output*r.size)
	w.step = kernels.Step{Plane: layer.Hidden * r.size, Low: layer.Clip.Min, High: layer.Clip.Max}
	w.step.Clip, w.step.ClipOnRead = clipModes(&layer.Clip)
	for gate, place := range layer.GatePlace {
		w.step.GateAt[gate] = place * layer.Hidden * r.size
	}
	return r
}

// openWorkshop readies a variant's kernels.
func (r *recurrence) openWorkshop(room area) {
	if w := r.w; r.Variant != nil {
		w.workshop.Open(w.float, w.area(room).Addr, r.Variant, r.direction)
		w.step.Workshop = &w.workshop
	}
}

// takeWorkshop makes the room for that.
func (p *scratchPlan) takeWorkshop(shape *compute.Shape) area {
	if shape.Variant == nil {
		return area{}
	}
	return p.take(1, kernels.WorkshopBytes)
}

func clipModes(clip *compute.Clip) (result, onRead kernels.ClipMode) {
	mode := kernels.ClipKeepingNaN
	if clip.ClampNaN {
		mode = kernels.ClipClampingNaN
	}
	switch {
	case !clip.Enabled:
		return kernels.NoClip, kernels.NoClip
	case clip.OnRead:
		return kernels.NoClip, mode
	}
	return mode, kernels.NoClip
}

// at gives a matrix from a row and a column on.
func (r *recurrence) at(m *compute.Matrix, row, col int) operand {
	return operand{Addr: m.Addr, Pitch: m.Stride * r.size}.At(row, col*r.size)
}

// fetchShared asks for all of a short row that other workers have just written parts of. A product
// would wait for its lines one after another, each for a trip between cores.
func (r *recurrence) fetchShared(x operand, rows, cols int) {
	const longestBytes = 4 << 10
	if bytes := cols * r.size; r.divided && rows == 1 && bytes <= longestBytes {
		kernels.Fetch(x.Addr, bytes)
	}
}

// wantNextStep has the coming product fetch the worker's part of the step after the one at a row:
// of y, and of some matrices whose columns are planes of the units.
func (r *recurrence) wantNextStep(row, rows int, matrices ...*compute.Matrix) {
	w := r.w
	if rows == 1 || r.divided && rows <= w.float.MR { // so few lines are not worth the list
		return
	}
	row += w.ahead
	list := w.newWishList()
	for _, m := range matrices {
		if !r.divided {
			list = list.withRows(r.at(m, row, 0), rows, m.Cols*r.size)
			continue
		}
		for plane := 0; plane+r.Hidden <= m.Cols; plane += r.Hidden { // a projected h has none
			list = list.withRows(r.at(m, row, plane+r.units.first), rows, r.units.count()*r.size)
		}
	}
	w.want(list.withRows(r.y.At(row, r.outputs.first*r.size), rows, r.outputs.count()*r.size))
}

// endStage moves on to the next stage, and reports whether that is in the next step.
func (r *recurrence) endStage() (endsStep bool) {
	if r.stagesDone++; r.stagesDone < len(r.stages) {
		return false
	}
	r.stagesDone = 0
	r.stepsDone++
	return true
}

// inOrder gives the index at a place in the order of time, or in its reverse.
func inOrder(place, count int, reverse bool) int {
	if reverse {
		return count - 1 - place
	}
	return place
}

func rowsToNextStep(run *sched.Run, reverse bool) int {
	if reverse {
		return -run.Active
	}
	return run.Active
}

func (r *recurrence) runAt(place int, reverse bool) *sched.Run {
	return &r.Schedule.Runs[inOrder(place, len(r.Schedule.Runs), reverse)]
}

// layerPlan is how to run a layer of some shape on some threads.
type layerPlan struct {
	set      *kernels.Set
	stages   []stage
	split    division
	feeding  feeding // in place of any division
	isPaced  bool    // the shares follow the threads' paces, and are not even
	cycles   float64 // on one thread
	forward  forwardPlan
	backward backwardPlan
}

// layerJob is a layer with its plan.
type layerJob struct {
	layer compute.Layer
	*layerPlan
}

// planOf gives the undivided plan if the helpers are not worth calling on.
func (b *backend) planOf(layer *compute.Layer) *layerPlan {
	plan := b.layers.of(layer)
	if plan.workers() > 1 && !b.team.worthSharing(plan.cycles) {
		return b.alone.of(layer)
	}
	return plan
}

func (p *layerPlan) workers() int { return max(p.split.workers(), p.feeding.workers) }

func (p *layerPlan) trades() bool { return p.isPaced && p.split.directions > 1 }

// largestShare is what each worker must have room for.
func (p *layerPlan) largestShare(shape *compute.Shape) share {
	if p.isPaced {
		return p.split.recut(shape, p.split.share(shape, 0), largestPart)
	}
	return p.split.largestShare(shape)
}

// runLayer does a forward or backward job by its plan.
func (b *backend) runLayer(j job, layer *layerJob, scratchBytes int) {
	float, split := floatKernels(b.kernels, layer.layer.Type), layer.split
	if !layer.isPaced {
		b.team.runInGroups(j, float, split.workers(), split.units, scratchBytes)
		return
	}
	b.team.setUp(j, float, split.workers(), scratchBytes)
	b.team.sharePaced(split.workers(), split.directions*split.units) // those that trade directions meet too
}

func (j *layerJob) setUp(layer *compute.Layer, plan *layerPlan) {
	update(&j.layer, layer)
	update(&j.layerPlan, &plan)
}
