//go:build cuda

// Package control lets tests watch the stand-in for NVIDIA's libraries in
// ../standin, and make it fail. It names calls as the libraries export them, such
// as "cuMemAlloc_v2"; the empty name stands for every call. [Program] also works on a real driver.
package control

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

static void *find(const char *name) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    return driver ? dlsym(driver, name) : NULL;
}

static int present(void) { return find("standinFail") != NULL; }
static long fail(const char *name, long nth, int code) { return ((long (*)(const char *, long, int))find("standinFail"))(name, nth, code); }
static long calls(const char *name) { return ((long (*)(const char *))find("standinCalls"))(name); }
static long queued(uintptr_t stream) { return ((long (*)(void *))find("standinQueued"))((void *)stream); }
static int capture_mode(void) { return ((int (*)(void))find("standinCaptureMode"))(); }
static long events(void) { return ((long (*)(void))find("standinEvents"))(); }
static int current_device(void) { return ((int (*)(void))find("standinCurrentDevice"))(); }
static void clear_faults(void) { ((void (*)(void))find("standinClearFaults"))(); }
*/
import "C"

import (
	"fmt"
	"testing"
	"unsafe"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
)

// Present reports whether the driver is the stand-in. The other functions need that.
func Present() bool { return C.present() != 0 }

// Need skips a test that does not run on the stand-in.
func Need(t *testing.T) {
	t.Helper()
	if !Present() {
		t.Skip("needs the stand-in driver: run make test-cuda")
	}
}

// Result is a CUresult.
type Result int

// The results that tests ask for.
const (
	Success            Result = 0
	OutOfMemory        Result = 2
	IllegalAddress     Result = 700
	CaptureInvalidated Result = 901
	Unknown            Result = 999
)

// Fail makes the nth such call from now fail, once. cuBLAS fails with a status of
// its own. The function returned cancels it, and reports whether the call came.
func Fail(call string, nth int, result Result) (came func() bool) {
	set := func(nth int) C.long {
		name := C.CString(call)
		defer C.free(unsafe.Pointer(name))
		return C.fail(name, C.long(nth), C.int(result))
	}
	set(nth)
	return func() bool { return set(0) == 0 }
}

// Calls counts the calls so far that have one of the names.
func Calls(names ...string) (count int) {
	for _, call := range names {
		name := C.CString(call)
		count += int(C.calls(name))
		C.free(unsafe.Pointer(name))
	}
	return count
}

// The compute types of cuBLAS, for [Products].
const (
	Float32Sums  = 68
	PedanticSums = 69
	Float64Sums  = 70
	TF32Sums     = 77
)

// Products counts cuBLAS's products so far whose factors have a type, and whose sums a compute type.
func Products(factors descriptor.DataType, sums int) int {
	cudaDataType := map[descriptor.DataType]int{descriptor.Float32: 0, descriptor.Float64: 1, descriptor.Float16: 2, descriptor.BFloat16: 14}
	return Calls(fmt.Sprintf("gemm of %d in %d", cudaDataType[factors], sums))
}

// Queued counts what has been queued on a stream.
func Queued(stream device.Stream) int { return int(C.queued(C.uintptr_t(stream))) }

// IsRelaxed reports whether this thread has left the default capture mode.
func IsRelaxed() bool { return C.capture_mode() != 0 }

// Events counts the live events.
func Events() int { return int(C.events()) }

// HasContext reports whether a context is current on this thread.
func HasContext() bool { return C.current_device() >= 0 }

// ClearFaults forgets that a kernel faulted, which a real context never does.
func ClearFaults() { C.clear_faults() }
