package rnn

import (
	"slices"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/compute/shapes"
	"github.com/rnnshim/rnnshim/status"
)

// stateBuffers is h and c, or their gradients, on the way into and out of a call.
type stateBuffers struct {
	in, out [cells.MaxStates]*device.Buffer
}

// stateNames is what a call's arguments call its [stateBuffers].
type stateNames struct{ in, out [cells.MaxStates]string }

var (
	stateRoles    = [cells.MaxStates]string{"h descriptor", "c descriptor"}
	forwardNames  = stateNames{in: [...]string{"hx", "cx"}, out: [...]string{"hy", "cy"}}
	backwardNames = stateNames{in: [...]string{"dhy", "dcy"}, out: [...]string{"dhx", "dcx"}}
)

func (c *Call) stateShape(state int) *descriptor.TensorConfig {
	if state == 0 {
		return &c.H
	}
	return &c.C
}

// uses reports whether the cell has a state, and the call a buffer of it. Otherwise the
// state's descriptor is not looked at.
func (c *Call) uses(state int, buffers *stateBuffers) bool {
	return cells.IsValid(c.Config.Cell) && state < len(c.Config.spec().States) && (!buffers.in[state].IsNull() || !buffers.out[state].IsNull())
}

// planWithStates is findPlan for a call that has states.
func (c *Call) planWithStates(v variant, buffers *stateBuffers) (*plan, error) {
	for state := range cells.MaxStates {
		if shape := c.stateShape(state); shape.Dims != nil {
			if v.writes[state] = !buffers.out[state].IsNull(); !c.uses(state, buffers) {
				*shape = descriptor.TensorConfig{}
			}
		}
	}
	return c.findPlan(v)
}

// statePlan is how a state travels between the caller's buffers and the workspace, where
// it lies by position in the schedule. It is zero for a state that the cell lacks.
type statePlan struct {
	bytes int
	grid  compute.Grid
	// asStaged says that the caller's buffer is laid out as the workspace's region is.
	asStaged bool
}

func (p *plan) describeStates() error {
	for state := range p.spec().States {
		passes, batch, width := p.Layers*p.Directions(), p.x.Batch, p.states[state].Cols
		dense := compute.Grid{
			Type: p.Type, Steps: passes, Schedule: &p.schedule, Unpadded: true,
			StepStride: batch * width, SequenceStride: width, ElementStride: 1,
		}
		s := &p.statePlans[state]
		s.bytes, s.grid = checked.Mul(passes, batch, width, p.Type.Size()), dense
		if p.stateShapes[state].Dims != nil {
			if err := p.describeStrides(state, []int{passes, batch, width}); err != nil {
				return err
			}
		}
		s.asStaged = s.grid == dense && p.schedule.Order == nil
	}
	return nil
}

// describeStrides checks a state's descriptor, and takes its strides.
func (p *plan) describeStrides(state int, dims []int) error {
	s, role := &p.statePlans[state], stateRoles[state]
	shape, err := descriptor.NewTensorShape(p.stateShapes[state])
	switch {
	case err != nil:
		return err
	case shape.Type != p.Type:
		return status.BadParameter.Errorf("the %s's type is %v, want the RNN's, %v", role, shape.Type, p.Type)
	case len(shape.Dims) < len(dims) || !slices.Equal(shape.Dims[:len(dims)], dims) || shape.Elements() != checked.Mul(dims...):
		return status.BadParameter.Errorf("the %s's dimensions are %v, want %v", role, shape.Dims, dims)
	}
	given := &p.stateShapes[state]
	given.Dims, given.Strides = shape.Dims, slices.Clone(given.Strides) // the plan's own
	s.bytes = shape.Bytes()
	s.grid.StepStride, s.grid.SequenceStride, s.grid.ElementStride = shape.Strides[0], shape.Strides[1], shape.Strides[2]
	if !p.writes[state] {
		return nil
	}
	return shapes.CheckWritable(shape, role)
}

func (r *run) allowStates(buffers *stateBuffers, names *stateNames) {
	for state := range r.statePlans {
		if bytes := r.statePlans[state].bytes; bytes != 0 {
			r.session.Allow(names.in[state], *buffers.in[state], bytes, r.Type.Size())
			r.session.Allow(names.out[state], *buffers.out[state], bytes, r.Type.Size())
		}
	}
}

func (r *run) loadStates(buffers *stateBuffers) {
	for state := range r.statePlans {
		s, in, staged := &r.statePlans[state], buffers.in[state].Addr(), &r.states[state]
		switch {
		case s.bytes == 0 || r.ends[state].From != 0 || r.ends[state].FromZeros:
		case in == 0:
			r.backend.Fill(r.inWorkspace(*staged), 0)
		case s.asStaged && r.Type == r.compute:
			r.backend.Move(r.workspace.Plus(staged.Offset), in, s.bytes)
		default:
			r.backend.Gather(r.inWorkspace(*staged), s.grid.At(in))
		}
	}
}

// fillEmptyStates acts on the staged states, where the sequences with no steps come last.
func (r *run) fillEmptyStates(value float64) {
	active, batch := 0, r.x.Batch
	if r.schedule.Rows > 0 {
		active = r.schedule.Runs[0].Active
	}
	for state := 0; state < len(r.spec().States) && active < batch; state++ {
		for pass := range r.Layers * r.Directions() {
			r.backend.Fill(r.inWorkspace(r.states[state]).RowRange(pass*batch+active, batch-active), value)
		}
	}
}

func (r *run) storeStates(buffers *stateBuffers) {
	for state := range r.statePlans {
		s, out, staged := &r.statePlans[state], buffers.out[state].Addr(), &r.states[state]
		switch {
		case s.bytes == 0 || out == 0 || r.ends[state].To != 0:
		case s.asStaged && r.Type == r.compute:
			r.backend.Move(out, r.workspace.Plus(staged.Offset), s.bytes)
		default:
			r.backend.Scatter(s.grid.At(out), r.inWorkspace(*staged))
		}
	}
}

func (p *plan) nullStates(buffers *stateBuffers, names *stateNames) (null []string) {
	for state := range p.spec().States {
		if buffers.in[state].IsNull() {
			null = append(null, names.in[state])
		}
		if buffers.out[state].IsNull() {
			null = append(null, names.out[state])
		}
	}
	return null
}
