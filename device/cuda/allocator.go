//go:build cuda

package cuda

/*
#include <cuda.h>

// This form, unlike the singular one, succeeds for memory that the driver does not know.
static CUresult describe_pointer(CUdeviceptr address, CUdeviceptr *on_device, unsigned *type) {
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_MEMORY_TYPE};
    void *results[] = {on_device, type};
    return cuPointerGetAttributes(2, attributes, results, address);
}
*/
import "C"

import (
	"cmp"

	"gorgonia.org/cu"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
)

// allocator is the [mem.Accelerator] of a GPU.
type allocator struct {
	*gpu
	retired      map[device.Addr]struct{}
	retiredBytes int
}

// maxRetiredBytes bounds the freed memory that tracking holds back.
const maxRetiredBytes = 256 << 20

func (a *allocator) Allocate(bytes int) (device.Addr, error) {
	var pointer cu.DevicePtr
	err := a.within(func() (err error) {
		pointer, err = cu.MemAlloc(int64(bytes))
		return check("cuMemAlloc", err)
	})
	if err != nil && pointer != 0 {
		a.Free(device.Addr(pointer), bytes)
	}
	return device.Addr(pointer), err
}

// Retire can keep a block's addresses only by keeping its memory, which is worth it while tracking.
func (a *allocator) Retire(addr device.Addr, bytes int) bool {
	if !trace.Tracking() || bytes > maxRetiredBytes-a.retiredBytes {
		return false
	}
	a.retired[addr] = struct{}{}
	a.retiredBytes += bytes
	return true
}

func (a *allocator) Free(addr device.Addr, bytes int) {
	if _, found := a.retired[addr]; found {
		delete(a.retired, addr)
		a.retiredBytes -= bytes
	}
	a.reportLater(a.within(func() error {
		return cmp.Or(waitForDevice(), check("cuMemFree", cu.MemFree(cu.DevicePtr(addr))))
	}))
}

func (a *allocator) Copy(dst, src device.Addr, bytes int) error {
	return a.alone(func() error {
		return check("cuMemcpy", cu.Memcpy(cu.DevicePtr(dst), cu.DevicePtr(src), int64(bytes)))
	})
}

func (a *allocator) Fill(dst device.Addr, value byte, bytes int) error {
	return a.alone(func() error {
		return check("cuMemsetD8", cu.MemsetD8(cu.DevicePtr(dst), value, int64(bytes)))
	})
}

// alone waits before and after an operation. The driver would order it with blocking streams only,
// and may return before it is done.
func (a *allocator) alone(operation func() error) error {
	if err := a.Synchronize(); err != nil {
		return err
	}
	return a.within(func() error { return cmp.Or(operation(), waitForDevice()) })
}

func (a *allocator) Synchronize() error {
	if earlier := a.unreported.Swap(nil); earlier != nil {
		return *earlier
	}
	return a.within(waitForDevice)
}

func waitForDevice() error { return check("cuCtxSynchronize", cu.Synchronize()) }

// Reaches wants memory that the driver allocated or mapped, which is what has a type. A driver with
// heterogeneous memory management reaches all the host's, but that may be freed while work is queued.
func (a *allocator) Reaches(addr device.Addr) (bool, error) {
	var found struct {
		onDevice   C.CUdeviceptr
		memoryType C.uint
	}
	err := a.within(func() error {
		return checkResult("cuPointerGetAttributes", C.describe_pointer(C.CUdeviceptr(addr), &found.onDevice, &found.memoryType))
	})
	return device.Addr(found.onDevice) == addr && found.memoryType != 0, err
}
