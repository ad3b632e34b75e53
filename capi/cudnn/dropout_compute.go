package cudnn

import (
	"cmp"
	"slices"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/capi/compat"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
)

func cudnnDropoutForward(handle device.Handle, desc dropout.Descriptor, xDesc tensor, x device.Addr, yDesc tensor, y, reserve device.Addr, reserveBytes boundary.Size) error {
	return applyDropout(handle, desc, xDesc, x, yDesc, y, boundary.Buffer(reserve, reserveBytes), false)
}

func cudnnDropoutBackward(handle device.Handle, desc dropout.Descriptor, dyDesc tensor, dy device.Addr, dxDesc tensor, dx, reserve device.Addr, reserveBytes boundary.Size) error {
	return applyDropout(handle, desc, dyDesc, dy, dxDesc, dx, boundary.Buffer(reserve, reserveBytes), true)
}

// dropoutCall is a stand-alone dropout call. It must be closed.
type dropoutCall struct {
	dropout.Call
	in, out *descriptor.TensorShape
}

const noStatesLimit = "the dropout descriptor has no states buffer, which cuDNN refuses"

func applyDropout(handle device.Handle, desc dropout.Descriptor, inDesc tensor, in device.Addr, outDesc tensor, out device.Addr, mask device.Buffer, backward bool) (err error) {
	var c dropoutCall
	defer c.Close(&err)
	if err := c.find(handle, desc, inDesc, outDesc, mask); err != nil {
		return err
	}
	if err := c.matchDims(); err != nil {
		return err
	}
	if !backward && c.Config().States.IsNull() {
		compat.WarnUnportable(desc, noStatesLimit)
	}
	return c.Run(c.in, c.out, &dropout.Args{In: boundary.Bare(in), Out: boundary.Bare(out), Mask: mask, MaskFormat: dropout.BitMask}, backward)
}

func (c *dropoutCall) find(handle device.Handle, desc dropout.Descriptor, inDesc, outDesc tensor, mask device.Buffer) error {
	tx := registry.Begin()
	defer tx.End()
	if err := c.Pin(tx, handle); err != nil {
		return err
	}
	var badIn, badOut error
	c.in, badIn = inDesc.shape(tx, "the input's descriptor")
	c.out, badOut = outDesc.shape(tx, "the output's descriptor")
	return cmp.Or(compat.CheckStreamOf(tx, c.Handle()), badIn, badOut, compat.CheckGiven("reserveSpace", mask.Addr()), c.Hold(tx, desc))
}

// matchDims reshapes a dense side to the other's dimensions, since cuDNN asks only for the
// same number of elements.
func (c *dropoutCall) matchDims() (err error) {
	switch {
	case c.in.Elements() != c.out.Elements() || slices.Equal(c.in.Dims, c.out.Dims):
	case isRowMajor(c.out):
		c.out, err = descriptor.NewTensorShape(descriptor.TensorConfig{Type: c.out.Type, Dims: c.in.Dims})
	case isRowMajor(c.in):
		c.in, err = descriptor.NewTensorShape(descriptor.TensorConfig{Type: c.in.Type, Dims: c.out.Dims})
	}
	return err
}

func isRowMajor(shape *descriptor.TensorShape) bool {
	inner := 1
	for axis, length := range slices.Backward(shape.Dims) {
		if length > 1 && shape.Strides[axis] != inner {
			return false
		}
		inner *= length
	}
	return true
}
