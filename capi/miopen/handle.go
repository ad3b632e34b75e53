package miopen

import (
	"cmp"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/capi/compat"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/device/devices"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
)

func miopenCreate(handle boundary.Out[device.Handle]) error { return miopenCreateWithStream(handle, 0) }

func miopenCreateWithStream(handle boundary.Out[device.Handle], stream device.Stream) error {
	if err := compat.CheckStream(stream); err != nil {
		return err
	}
	return handle.Give(func() (device.Handle, error) {
		created, err := devices.NewCurrentHandle()
		if err != nil {
			return 0, err
		}
		return created, created.SetStream(stream)
	})
}

func miopenDestroy(handle device.Handle) error { return handle.Destroy() }

func miopenSetStream(handle device.Handle, stream device.Stream) error {
	return compat.SetStream(handle, stream)
}

func miopenGetStream(handle device.Handle, stream boundary.Out[device.Stream]) error {
	return stream.Give(handle.Stream)
}

func miopenSetAllocator(handle device.Handle, allocator, _, _ device.Addr) error {
	if allocator != 0 {
		trace.Warn(trace.NoEffect, descriptor.KindHandle, descriptor.ID(handle), "the allocator is never called: a handle's scratch memory comes from rnnshim's own manager")
	}
	return compat.CheckHandle(handle)
}

func miopenGetVersion(major, minor, patch boundary.Out[boundary.Size]) error {
	if err := cmp.Or(major.CheckOptional(), minor.CheckOptional(), patch.CheckOptional()); err != nil {
		return err
	}
	major.Store(3)
	minor.Store(3)
	patch.Store(0)
	return nil
}
