package frame

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/dropout"
)

func _(h device.Handle, d dropout.Descriptor, shape *descriptor.TensorShape, x, y, dx, dy, mask device.Buffer, saved []byte) (err error) {
	/* FRAGMENT */
	return err
}
