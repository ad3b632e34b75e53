package rnn

import (
	"slices"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/checked"
	"github.com/rnnshim/rnnshim/status"
)

// Layers work on rows in schedule order and in the compute type. A caller's
// buffer that is so already is used in place; any other goes through the workspace.

// rows gives the matrix on which layers work for a caller's sequences. The
// buffer is not used in place if it overlaps another that is still to be read.
func (c *call) rows(shape *descriptor.SequenceShape, buffer device.Buffer, staging region, overlaps bool) device.Matrix {
	if shape.Type == c.compute && shape.InScheduleOrder() && !overlaps {
		return device.Dense(buffer.Addr(), c.compute, c.schedule.Rows, shape.Width)
	}
	return c.inWorkspace(staging)
}

func (c *call) loadRows(shape *descriptor.SequenceShape, buffer device.Buffer, staging region) device.Matrix {
	rows := c.rows(shape, buffer, staging, false)
	switch {
	case rows.Addr == buffer.Addr() || rows.Rows == 0:
	case shape.InScheduleOrder():
		c.backend.Copy(rows, device.Dense(buffer.Addr(), c.Type, rows.Rows, rows.Cols))
	default:
		c.backend.Gather(rows, paddedGrid(shape, buffer))
	}
	return rows
}

func (c *call) storeRows(shape *descriptor.SequenceShape, buffer device.Buffer, rows device.Matrix) {
	switch {
	case rows.Addr == buffer.Addr() || shape.Bytes() == 0:
	case shape.InScheduleOrder():
		c.backend.Copy(device.Dense(buffer.Addr(), c.Type, rows.Rows, rows.Cols), rows)
	default:
		c.backend.Scatter(paddedGrid(shape, buffer), rows)
	}
}

func paddedGrid(shape *descriptor.SequenceShape, buffer device.Buffer) device.Grid {
	grid := device.Grid{
		Addr: buffer.Addr(), Type: shape.Type, Steps: shape.Steps, Schedule: &shape.Schedule,
		StepStride: shape.Batch * shape.Width, SequenceStride: shape.Width, ElementStride: 1,
		Fill: shape.Fill, KeepPadding: shape.KeepPadding,
	}
	if shape.Layout == descriptor.BatchMajor {
		grid.StepStride, grid.SequenceStride = shape.Width, shape.Steps*shape.Width
	}
	return grid
}

// state is h or c, or their gradients, on the way into and out of a call.
type state struct {
	in, out         device.Buffer
	inName, outName string
	grid            device.Grid
	bytes           int
	staging         region // zero for the c of a cell that has none
}

// describeState checks a state's descriptor, if there is one and it is needed.
func (c *call) describeState(s *state, source descriptor.TensorSource, role string, staging region) error {
	passes, batch, width := c.Layers*c.Directions(), c.schedule.Batch, staging.Cols
	s.staging, s.bytes = staging, checked.Mul(passes, batch, width, c.Type.Size())
	s.grid = device.Grid{
		Type: c.Type, Steps: passes, Schedule: c.schedule, Unpadded: true,
		StepStride: batch * width, SequenceStride: width, ElementStride: 1,
	}
	if source == nil || source == descriptor.Tensor(0) || width == 0 || s.in.IsNull() && s.out.IsNull() {
		return nil
	}
	shape, err := descriptor.SnapshotTensor(source, role)
	switch {
	case err != nil:
		return err
	case shape.Type != c.Type:
		return status.BadParameter.Errorf("the %s's type is %v, want the RNN's, %v", role, shape.Type, c.Type)
	case len(shape.Dims) < 3 || !slices.Equal(shape.Dims[:3], []int{passes, batch, width}) || shape.Elements() != passes*batch*width:
		return status.BadParameter.Errorf("the %s's dimensions are %v, want [%d %d %d]", role, shape.Dims, passes, batch, width)
	}
	s.bytes = shape.Bytes()
	s.grid.StepStride, s.grid.SequenceStride, s.grid.ElementStride = shape.Strides[0], shape.Strides[1], shape.Strides[2]
	if s.out.IsNull() {
		return nil
	}
	return shape.CheckWritable(role)
}

// states is h and c.
type states [2]state

func (c *call) describeStates(s *states, hDesc, cDesc descriptor.TensorSource) error {
	if err := c.describeState(&s[0], hDesc, "h descriptor", c.plan.h); err != nil {
		return err
	}
	return c.describeState(&s[1], cDesc, "c descriptor", c.plan.c)
}

func (c *call) allowStates(session *device.Session, both *states) {
	for i := range both {
		s := &both[i]
		session.Allow(s.inName, s.in, s.bytes, c.Type.Size())
		session.Allow(s.outName, s.out, s.bytes, c.Type.Size())
	}
}

func (c *call) loadStates(both *states) {
	for i := range both {
		switch s := &both[i]; {
		case s.bytes == 0:
		case s.in.IsNull():
			c.backend.Fill(c.inWorkspace(s.staging), 0)
		default:
			s.grid.Addr = s.in.Addr()
			c.backend.Gather(c.inWorkspace(s.staging), s.grid)
		}
	}
}

func (c *call) storeStates(both *states) {
	for i := range both {
		if s := &both[i]; s.bytes > 0 && !s.out.IsNull() {
			s.grid.Addr = s.out.Addr()
			c.backend.Scatter(s.grid, c.inWorkspace(s.staging))
		}
	}
}
