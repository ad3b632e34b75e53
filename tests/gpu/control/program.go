//go:build cuda

package control

/*
#include <cuda.h>
#include <dlfcn.h>
#include <stdint.h>

#define QUOTED(name) #name
#define DRIVER(name) ((__typeof__(&name))dlsym(dlopen("libcuda.so.1", RTLD_LAZY), QUOTED(name)))
#define OR(first, second) ({ const CUresult result = (first); result ? result : (second); })

// As cudaSetDevice is documented to do.
static CUresult set_device(int ordinal) {
    CUcontext context;
    const CUresult outcome = OR(DRIVER(cuInit)(0), DRIVER(cuDevicePrimaryCtxRetain)(&context, ordinal));
    return OR(outcome, DRIVER(cuCtxSetCurrent)(context));
}
static CUresult unset_device(void) { return DRIVER(cuCtxSetCurrent)(NULL); }
static CUresult synchronize(void) { return DRIVER(cuCtxSynchronize)(); }

static CUresult create_stream(uintptr_t *stream, unsigned flags) { return DRIVER(cuStreamCreate)((CUstream *)stream, flags); }
static CUresult destroy_stream(uintptr_t stream) { return DRIVER(cuStreamDestroy)((CUstream)stream); }
static CUresult follow(uintptr_t later, uintptr_t earlier) {
    CUevent event;
    CUresult outcome = OR(DRIVER(cuEventCreate)(&event, CU_EVENT_DISABLE_TIMING), DRIVER(cuEventRecord)(event, (CUstream)earlier));
    outcome = OR(outcome, DRIVER(cuStreamWaitEvent)((CUstream)later, event, 0));
    return OR(outcome, DRIVER(cuEventDestroy)(event));
}

static CUresult begin_capture(uintptr_t stream) { return DRIVER(cuStreamBeginCapture)((CUstream)stream, CU_STREAM_CAPTURE_MODE_GLOBAL); }
static CUresult end_capture(uintptr_t stream, CUgraphExec *executable) {
    CUgraph graph;
    const CUresult outcome = OR(DRIVER(cuStreamEndCapture)((CUstream)stream, &graph), DRIVER(cuGraphInstantiate)(executable, graph, 0));
    return OR(outcome, DRIVER(cuGraphDestroy)(graph));
}
static CUresult launch_graph(CUgraphExec executable, uintptr_t stream) { return DRIVER(cuGraphLaunch)(executable, (CUstream)stream); }
static CUresult destroy_graph(CUgraphExec executable) { return DRIVER(cuGraphExecDestroy)(executable); }

static CUresult pin(uintptr_t *address, size_t bytes) { return DRIVER(cuMemAllocHost)((void **)address, bytes); }
static CUresult unpin(uintptr_t address) { return DRIVER(cuMemFreeHost)((void *)address); }
*/
import "C"

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/device"
)

// Program makes the calls of the driver that a program would make beside the library's. It is for
// one test's goroutine, and what it makes lasts until that test ends.
type Program struct{ t *testing.T }

// SetDevice makes a GPU the thread's current one.
func SetDevice(t *testing.T, ordinal int) Program {
	t.Helper()
	runtime.LockOSThread()
	require.Zero(t, C.set_device(C.int(ordinal)))
	t.Cleanup(func() {
		assert.Zero(t, C.unset_device())
		runtime.UnlockOSThread()
	})
	return Program{t}
}

// Synchronize waits for the GPU.
func (Program) Synchronize() Result { return Result(C.synchronize()) }

// Stream makes a stream that the legacy default stream does not wait for.
func (p Program) Stream() device.Stream { return p.stream(C.CU_STREAM_NON_BLOCKING) }

// BlockingStream makes one that it waits for.
func (p Program) BlockingStream() device.Stream { return p.stream(C.CU_STREAM_DEFAULT) }

func (p Program) stream(flags C.uint) device.Stream {
	var stream C.uintptr_t
	require.Zero(p.t, C.create_stream(&stream, flags))
	p.t.Cleanup(func() { assert.Zero(p.t, C.destroy_stream(stream)) })
	return device.Stream(stream)
}

// Follow makes a stream wait for what another holds, and so join its capture.
func (p Program) Follow(later, earlier device.Stream) {
	require.Zero(p.t, C.follow(C.uintptr_t(later), C.uintptr_t(earlier)))
}

// Pinned gives host memory that the driver has mapped.
func (p Program) Pinned(bytes int) device.Addr {
	var address C.uintptr_t
	require.Zero(p.t, C.pin(&address, C.size_t(bytes)))
	p.t.Cleanup(func() { assert.Zero(p.t, C.unpin(address)) })
	return device.Addr(address)
}

// Graph is an executable graph.
type Graph struct {
	Launch  func(device.Stream)
	Destroy func()
}

// Capture captures what is queued on a stream, in the strictest mode.
func (p Program) Capture(stream device.Stream, queue func()) Graph {
	p.t.Helper()
	graph, result := p.TryCapture(stream, queue)
	require.Equal(p.t, Success, result, "the end of the capture")
	return graph
}

// TryCapture is Capture for a capture that may fail.
func (p Program) TryCapture(stream device.Stream, queue func()) (graph Graph, result Result) {
	p.t.Helper()
	require.Zero(p.t, C.begin_capture(C.uintptr_t(stream)))
	defer func() { // so that a test that fails leaves no capture behind
		var executable C.CUgraphExec
		if result = Result(C.end_capture(C.uintptr_t(stream), &executable)); result != Success {
			return
		}
		graph.Launch = func(on device.Stream) { require.Zero(p.t, C.launch_graph(executable, C.uintptr_t(on))) }
		graph.Destroy = sync.OnceFunc(func() { assert.Zero(p.t, C.destroy_graph(executable)) })
		p.t.Cleanup(graph.Destroy)
	}()
	queue()
	return graph, result
}
