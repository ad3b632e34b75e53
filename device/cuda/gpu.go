//go:build cuda

package cuda

/*
#include <cuda.h>

#cgo noescape cuThreadExchangeStreamCaptureMode
#cgo nocallback cuThreadExchangeStreamCaptureMode

// gorgonia.org/cu's PopCurrentCtx allocates, and every compute call ends with this.
static CUresult pop_context(void) {
    CUcontext popped;
    return cuCtxPopCurrent(&popped);
}
*/
import "C"

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"

	"gorgonia.org/cu"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/status"
)

// gpu is what all handles on one GPU share. It lasts as long as the process.
type gpu struct {
	ordinal int
	device  cu.Device
	memory  *mem.Manager
	// Listing a GPU needs neither of these, and each takes time and memory.
	context lazy[cu.CUContext]
	module  lazy[*module]

	unreported atomic.Pointer[error]
}

// lazy is made at first use, and made again only if that failed.
type lazy[T any] struct {
	mutex sync.Mutex
	made  bool
	value T
}

func (l *lazy[T]) get(create func() (T, error)) (_ T, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !l.made {
		l.value, err = create()
		l.made = err == nil
	}
	return l.value, err
}

var gpus = struct {
	sync.Mutex
	byOrdinal map[int]*gpu
}{byOrdinal: map[int]*gpu{}}

func openGPU(ordinal int) (*gpu, error) {
	gpus.Lock()
	defer gpus.Unlock()
	if g := gpus.byOrdinal[ordinal]; g != nil {
		return g, nil
	}
	count, err := countGPUs()
	if err != nil {
		return nil, err
	}
	if ordinal < 0 || ordinal >= count {
		return nil, status.NotSupported.Errorf("there is no CUDA device %d, want 0 to %d", ordinal, count-1)
	}
	g := &gpu{ordinal: ordinal}
	if g.device, err = cu.GetDevice(ordinal); err != nil {
		return nil, check("cuDeviceGet", err)
	}
	g.memory = mem.NewManager(&allocator{gpu: g, retired: map[device.Addr]struct{}{}})
	gpus.byOrdinal[ordinal] = g
	return g, nil
}

func memoryOf(ordinal int) (*device.Memory, error) {
	g, err := openGPU(ordinal)
	if err != nil {
		return nil, err
	}
	return (*device.Memory)(g.memory), nil
}

// reportLater keeps the failure of a call that returns nothing, for the next wait to return.
func (g *gpu) reportLater(err error) {
	if err != nil {
		g.unreported.CompareAndSwap(nil, &err)
	}
}

type captureMode = C.CUstreamCaptureMode

func exchangeMode(mode captureMode) (captureMode, error) {
	result := C.cuThreadExchangeStreamCaptureMode(&mode)
	return mode, checkResult("cuThreadExchangeStreamCaptureMode", result)
}

// enter makes the GPU's primary context current until leave, which restores the caller's own.
//
// It also relaxes the thread's capture mode. Otherwise, while any stream is captured, an allocation
// or a wait for another stream would fail and ruin the capture, since a graph does not replay those.
func (g *gpu) enter() (outer captureMode, err error) {
	context, err := g.context.get(func() (cu.CUContext, error) {
		context, err := g.device.RetainPrimaryCtx()
		return context, check("cuDevicePrimaryCtxRetain", err)
	})
	if err != nil {
		return 0, err
	}
	runtime.LockOSThread()
	if err = check("cuCtxPushCurrent", cu.PushCurrentCtx(context)); err != nil {
		runtime.UnlockOSThread()
		return 0, err
	}
	if outer, err = exchangeMode(C.CU_STREAM_CAPTURE_MODE_RELAXED); err != nil {
		return 0, cmp.Or(err, popContext())
	}
	return outer, nil
}

func popContext() error {
	defer runtime.UnlockOSThread()
	return checkResult("cuCtxPopCurrent", C.pop_context())
}

func (g *gpu) leave(outer captureMode) error {
	_, err := exchangeMode(outer)
	return cmp.Or(err, popContext())
}

func (g *gpu) within(use func() error) (err error) {
	outer, err := g.enter()
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, g.leave(outer)) }()
	return use()
}
