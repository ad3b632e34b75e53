package cudnn

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/capi/compat"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/compute/shapes"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/status"
)

// steps is an array with a descriptor for each step.
type steps = boundary.Array[tensor]

// batch is the descriptor of x, y or their gradients in an old call. It is an RNN data
// descriptor in the Ex calls, and one tensor descriptor for each step in the others.
type batch struct {
	steps steps
	count int32
	data  descriptor.Sequence
	role  string // of data; empty with steps
}

func stepsOf(array steps, count int32) batch { return batch{steps: array, count: count} }

func dataOf(desc descriptor.Sequence, role string) batch { return batch{data: desc, role: role} }

// oldState is a state or its gradient, each of which has a descriptor of its own.
type oldState struct {
	role string
	desc tensor
	addr device.Addr
}

// oldOperands is the descriptors of an old compute call. In backward data, x and y are dx and dy.
type oldOperands struct {
	handle device.Handle
	desc   network
	x, y   batch
	w      filter
	h, c   [3]oldState
	// forwardY is backward data's descriptor of y, which must agree with that of dy.
	forwardY batch
}

// oldCall is a call whose input size and data type come with x. It must be closed, and finished.
type oldCall struct {
	call
	settings settings
	lengths  *compat.StepLengths
}

// spareLengths is nil while a call has it. One that overlaps that call makes its own.
var spareLengths atomic.Pointer[compat.StepLengths]

func (c *oldCall) finish() {
	if c.lengths != nil {
		spareLengths.Store(c.lengths)
	}
}

// find reads all of a call's descriptors, and is the only time that it takes the registry's lock.
func (c *oldCall) find(o *oldOperands) error {
	tx := registry.Begin()
	defer tx.End()
	if err := c.findThroughX(tx, o.handle, o.desc, o.x); err != nil {
		return err
	}
	if o.forwardY != (batch{}) {
		if err := c.findY(tx, o.forwardY); err != nil {
			return err
		}
	}
	w, badW := o.w.find(tx, "the weights' descriptor")
	if err := cmp.Or(compat.CheckStreamOf(tx, c.Handle()), c.findY(tx, o.y), badW); err != nil {
		return err
	}
	if trace.Tracking() {
		if bytes, err := c.Config.WeightBytes(); err == nil {
			warnOfSmallFilter(o.w, w.elements(), bytes/c.Config.Type.Size())
		}
	}
	for i := range o.h {
		if err := cmp.Or(c.checkState(tx, &o.h[i], c.Config.StateSize()), c.checkCellState(tx, &o.c[i])); err != nil {
			return err
		}
	}
	return c.settings.checkPlan(tx, c.X.Batch)
}

// findInput is find for a size query.
func (c *oldCall) findInput(handle device.Handle, desc network, x batch) error {
	tx := registry.Begin()
	defer tx.End()
	return c.findThroughX(tx, handle, desc, x)
}

func (c *oldCall) findThroughX(tx *registry.Tx, handle device.Handle, desc network, x batch) error {
	if err := c.Pin(tx, handle); err != nil {
		return err
	}
	held, err := networks.Find(tx, descriptor.ID(desc))
	if err != nil {
		return err
	}
	if c.settings = *held.Settings; !c.settings.isSet() {
		return desc.notSet()
	}
	if c.lengths = spareLengths.Swap(nil); c.lengths == nil {
		c.lengths = new(compat.StepLengths)
	}
	if err := x.find(tx, &c.X, &c.lengths.X); err != nil {
		return err
	}
	s := &c.settings
	if err := s.takeInput(computable[c.X.Type], c.X.Width); err != nil {
		return err
	}
	if err := s.dataType.checkPrecision("mathPrec", s.mathPrec); err != nil {
		return err
	}
	if s.dataType == CUDNN_DATA_BFLOAT16 {
		compat.WarnUnportable(desc, "the data type is CUDNN_DATA_BFLOAT16, which cuDNN 7 and 8 refuse in an RNN")
	}
	c.takeSettings(s)
	return held.Lend(tx, &c.Call)
}

func (c *oldCall) findY(tx *registry.Tx, y batch) error {
	if err := y.find(tx, &c.Y, &c.lengths.Y); err != nil {
		return err
	}
	if y.role == "" && !shapes.SameLengths(&c.Y, &c.X) {
		return status.BadParameter.Errorf("the batch sizes of %s differ from the input's, want the same at each step", y.steps.Name)
	}
	return cmp.Or(c.checkLayouts(), c.checkUnusedY())
}

func (b *batch) find(tx *registry.Tx, config *descriptor.SequenceConfig, room *[]int) error {
	if b.role != "" {
		_, err := findSequences(tx, b.data, b.role, config)
		return err
	}
	*config = descriptor.SequenceConfig{Layout: descriptor.Packed}
	var first *array
	return compat.WalkSteps(config, b.steps, b.count, room, func(id tensor) (batch, width int, err error) {
		step, err := id.packed(tx, b.steps.Name)
		if err != nil {
			return 0, 0, err
		}
		if first == nil {
			first = step
			config.Type, err = step.dataType.computed()
		} else if step.dataType != first.dataType || step.dims[1] != first.dims[1] {
			err = status.BadParameter.Errorf("a step of %s has vectors of %d %v, want those of the first, %d %v",
				b.steps.Name, step.dims[1], step.dataType, first.dims[1], first.dataType)
		}
		return step.dims[0], step.dims[1], err
	})
}

// checkState looks at a descriptor only if there is a buffer. As in cuDNN, its type does not matter.
func (c *oldCall) checkState(tx *registry.Tx, s *oldState, width int) error {
	if s.addr == 0 {
		return s.checkLive(tx)
	}
	a, err := s.desc.packed(tx, s.role)
	if want := [...]int{c.Config.Layers * c.Config.Directions(), c.X.Batch, width}; err == nil && !slices.Equal(a.dims[:min(len(a.dims), len(want))], want[:]) {
		return status.BadParameter.Errorf("the dimensions of %s are %v, want %v", s.role, a.dims, want)
	}
	return err
}

func (c *oldCall) checkCellState(tx *registry.Tx, s *oldState) error {
	if !cells.Of(c.Config.Cell).HasC() {
		return s.checkLive(tx)
	}
	return c.checkState(tx, s, c.Config.HiddenSize)
}

func (s *oldState) checkLive(tx *registry.Tx) (err error) {
	if s.desc != 0 {
		_, err = s.desc.find(tx, s.role)
	}
	return err
}

// checkRereadDense is checkReread with dense states.
func (c *oldCall) checkRereadDense(desc network, y, hx, cx device.Addr) error {
	elementBytes := c.Config.Type.Size()
	perUnit := checked.Mul(c.Config.Layers, c.Config.Directions(), c.X.Batch, elementBytes)
	vectors := c.Y.Steps * c.Y.Batch
	if c.Y.Layout == descriptor.Packed {
		vectors = shapes.Rows(&c.Y)
	}
	return c.checkRereadBytes(desc, extent{y, vectors * c.Y.Width * elementBytes, elementBytes},
		extent{hx, checked.Mul(perUnit, c.Config.StateSize()), elementBytes}, extent{cx, checked.Mul(perUnit, c.Config.HiddenSize), elementBytes})
}
