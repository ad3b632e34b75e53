package cudnn

import (
	"cmp"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/capi/compat"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/compute/shapes"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
)

// call is one of an RNN's compute calls, with the shapes that cuDNN's own rules need.
// It must be closed.
type call struct {
	rnn.Call
	paddedIO, lacksBuild bool
	y                    *descriptor.SequenceShape
	h, c                 *descriptor.TensorShape // nil for a state of which the call has no buffer
}

// state is the descriptor of h or c. Without a buffer it may be NULL or unset.
type state struct {
	desc      tensor
	hasBuffer bool
}

// find reads all of a call's descriptors, and is the only time that it takes the registry's lock.
func (c *call) find(handle device.Handle, desc network, xDesc, yDesc descriptor.Sequence, hState, cState state) (err error) {
	tx := registry.Begin()
	defer tx.End()
	if err := c.Pin(tx, handle); err != nil {
		return err
	}
	if err := cmp.Or(compat.CheckStreamOf(tx, c.Handle()), c.findNetwork(tx, desc), c.findData(tx, xDesc, yDesc)); err != nil {
		return err
	}
	if c.h, err = hState.find(tx, "hDesc", &c.H); err != nil {
		return err
	}
	c.c, err = cState.find(tx, "cDesc", &c.C)
	return err
}

// findInput is find for the size query. It reports invalid, the error from the other
// arguments, ahead of a bad x descriptor.
func (c *call) findInput(handle device.Handle, desc network, xDesc descriptor.Sequence, invalid error) error {
	tx := registry.Begin()
	defer tx.End()
	_, badX := findSequences(tx, xDesc, "x descriptor", &c.X)
	return cmp.Or(c.Pin(tx, handle), c.findNetwork(tx, desc), invalid, badX)
}

func (c *call) findNetwork(tx *registry.Tx, desc network) error {
	held, err := networks.Find(tx, descriptor.ID(desc))
	if err != nil {
		return err
	}
	if !held.Settings.isComplete() {
		return desc.incomplete(held.Settings)
	}
	c.takeSettings(held.Settings)
	return held.Lend(tx, &c.Call)
}

func (c *call) takeSettings(s *settings) {
	c.Config, c.FillsEmptyStates, c.paddedIO = s.config(), true, s.auxFlags&paddedIO != 0
	c.lacksBuild = s.algo == CUDNN_RNN_ALGO_PERSIST_DYNAMIC && !s.isBuilt
}

func findSequences(tx *registry.Tx, desc descriptor.Sequence, role string, config *descriptor.SequenceConfig) (*descriptor.SequenceShape, error) {
	shape, err := registry.RequireDescription[descriptor.SequenceShape](tx, descriptor.ID(desc), descriptor.KindSequence, nil, role)
	if err == nil {
		*config = shape.SequenceConfig
	}
	return shape, err
}

func (c *call) findData(tx *registry.Tx, xDesc, yDesc descriptor.Sequence) (err error) {
	if _, err := findSequences(tx, xDesc, "x descriptor", &c.X); err != nil {
		return err
	}
	if c.y, err = findSequences(tx, yDesc, "y descriptor", &c.Y); err != nil {
		return err
	}
	return c.checkLayouts()
}

// checkLayouts holds x and y to the rules that cuDNN has beyond the library's.
func (c *call) checkLayouts() error {
	switch x, y := &c.X, &c.Y; {
	case y.Layout != x.Layout:
		return status.BadParameter.Errorf("the y descriptor's layout is %v, want that of x, %v", y.Layout, x.Layout)
	case y.Steps != x.Steps:
		return status.BadParameter.Errorf("the y descriptor's maxSeqLength is %d, want that of x, %d", y.Steps, x.Steps)
	case !c.paddedIO && (x.Layout == descriptor.BatchMajor || !shapes.InScheduleOrder(x)):
		return status.BadParameter.Errorf("the RNN's auxFlags, its padding mode, is 0, want CUDNN_RNN_PADDED_IO_ENABLED for padded %v data", x.Layout)
	}
	return nil
}

func (s state) find(tx *registry.Tx, role string, config *descriptor.TensorConfig) (shape *descriptor.TensorShape, err error) {
	switch {
	case s.hasBuffer:
		if shape, err = s.desc.shape(tx, role); err == nil {
			*config = shape.TensorConfig
		}
	case s.desc != 0:
		_, err = s.desc.find(tx, role)
	}
	return shape, err
}

// checkUnusedY is for the call in which the library takes no y descriptor.
func (c *call) checkUnusedY() error {
	switch {
	case c.Y.Type != c.Config.Type || c.Y.Width != c.Config.OutputSize():
		return status.BadParameter.Errorf("the y descriptor's vectors are %d of %v, want %d of %v", c.Y.Width, c.Y.Type, c.Config.OutputSize(), c.Config.Type)
	case !shapes.SameLengths(&c.Y, &c.X):
		return status.BadParameter.Errorf("the y descriptor's lengths are %v, want those of x, %v", c.Y.Lengths, c.X.Lengths)
	}
	return nil
}

// checkReread checks the buffers of the forward call that cuDNN reads again in a
// backward one. The library has them in its reserve space, but a program that
// has freed them would fail on a GPU.
func (c *call) checkReread(desc network, y, hx, cx device.Addr) error {
	return c.checkRereadBytes(desc, extent{y, c.y.Bytes(), c.y.Type.Size()}, rereadState(hx, c.h), rereadState(cx, c.c))
}

type extent struct {
	addr                device.Addr
	bytes, elementBytes int
}

func rereadState(addr device.Addr, shape *descriptor.TensorShape) extent {
	if addr == 0 {
		return extent{}
	}
	return extent{addr, shape.Bytes(), shape.Type.Size()}
}

func (c *call) checkRereadBytes(desc network, y, hx, cx extent) (err error) {
	memory := c.Handle().Memory()
	if y.addr == 0 {
		compat.WarnUnportable(desc, "y is NULL, but cuDNN reads it in the backward calls")
	} else {
		err = memory.Check("y", boundary.Bare(y.addr), y.bytes, y.elementBytes)
	}
	if err == nil && hx.addr != 0 {
		err = memory.Check("hx", boundary.Bare(hx.addr), hx.bytes, hx.elementBytes)
	}
	if err == nil && cx.addr != 0 && cells.Of(c.Config.Cell).HasC() {
		err = memory.Check("cx", boundary.Bare(cx.addr), cx.bytes, cx.elementBytes)
	}
	return err
}
