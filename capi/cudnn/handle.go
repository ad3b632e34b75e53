// Package cudnn serves include/compat/cudnn.h. Each function that bears the name
// of a C function implements it, and the header documents it.
//
// What cuDNN refuses as a bad parameter is refused here too, so that a program
// that passes here passes there. What it refuses as not supported, but the
// library can compute, runs with a portability warning.
package cudnn

import (
	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/capi/compat"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/device/devices"
	"github.com/rnnshim/rnnshim/status"
)

func cudnnCreate(handle boundary.Out[device.Handle]) error {
	return handle.Give(func() (device.Handle, error) {
		h, err := devices.NewCurrentHandle()
		if err != nil && status.Of(err) != status.OutOfMemory {
			err = notInitialized(err)
		}
		return h, err
	})
}

func cudnnDestroy(handle device.Handle) error { return handle.Destroy() }

func cudnnSetStream(handle device.Handle, stream device.Stream) error {
	return compat.SetStream(handle, stream)
}

func cudnnGetStream(handle device.Handle, stream boundary.Out[device.Stream]) error {
	return stream.Give(handle.Stream)
}
