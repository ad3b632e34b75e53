//go:build cuda

package cuda

/*
// link/libcuda.a is empty. It answers the -lcuda of gorgonia.org/cu.
#cgo LDFLAGS: -L${SRCDIR}/link -Wl,--as-needed -ldl
#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>
#include "trampolines.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/rnnshim/rnnshim/status"
)

// library is a shared library, which stays loaded for good.
type library struct{ handle unsafe.Pointer }

func openLibrary(name string) (library, error) {
	runtime.LockOSThread() // dlerror is the thread's own
	defer runtime.UnlockOSThread()
	path := C.CString(name)
	defer C.free(unsafe.Pointer(path))
	handle := C.dlopen(path, C.RTLD_LAZY|C.RTLD_LOCAL)
	if handle == nil {
		return library{}, errors.New(C.GoString(C.dlerror()))
	}
	return library{handle}, nil
}

func (l library) symbol(name string) unsafe.Pointer {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	return C.dlsym(l.handle, text)
}

func bindNVML() error {
	nvml, err := openLibrary("libnvidia-ml.so.1")
	if err == nil {
		C.rnnshim_bind_nvml(nvml.handle)
	}
	return err
}

var startDriver = sync.OnceValue(func() error {
	driver, err := openLibrary("libcuda.so.1")
	if err != nil {
		return fmt.Errorf("the NVIDIA driver cannot be loaded: %w", err)
	}
	C.rnnshim_bind_driver(driver.handle)
	return checkResult("cuInit", C.cuInit(0))
})

func countGPUs() (int, error) {
	if err := startDriver(); err != nil {
		return 0, status.NotSupported.Errorf("there is no CUDA device: %v", err)
	}
	count, err := cu.NumDevices()
	if err == nil && count == 0 {
		return 0, status.NotSupported.Errorf("there is no CUDA device: the driver reports none")
	}
	return count, check("cuDeviceGetCount", err)
}

// currentGPU goes by the thread's context, which cudaSetDevice makes the device's primary one.
func currentGPU() (int, error) {
	count, err := countGPUs()
	if err != nil {
		return 0, err
	}
	var current C.CUdevice
	if result := C.cuCtxGetDevice(&current); result == C.CUDA_ERROR_INVALID_CONTEXT {
		return 0, nil
	} else if result != C.CUDA_SUCCESS {
		return 0, checkResult("cuCtxGetDevice", result)
	}
	for ordinal := range count {
		if known, err := cu.GetDevice(ordinal); err != nil || known == cu.Device(current) {
			return ordinal, check("cuDeviceGet", err)
		}
	}
	return 0, status.DeviceError.Errorf("the thread's context is on the device %d, which the driver does not list", current)
}

// check turns an error of gorgonia.org/cu, which is a CUresult under a private type, into a status.
func check(call string, err error) error {
	if err == nil {
		return nil
	}
	if code := reflect.ValueOf(err); code.CanInt() {
		return checkResult(call, C.CUresult(code.Int()))
	}
	return status.DeviceError.Errorf("%s failed: %v", call, err)
}

func checkResult(call string, result C.CUresult) error {
	if result == C.CUDA_SUCCESS {
		return nil
	}
	code := status.DeviceError
	if result == C.CUDA_ERROR_OUT_OF_MEMORY {
		code = status.OutOfMemory
	}
	if killsContext(result) {
		// The call that happens to give such an error is not its cause.
		return code.Errorf("the GPU's context is dead, and every call on it will fail until the process ends: work that was queued earlier failed with %s", describe(result))
	}
	return code.Errorf("%s failed with %s", call, describe(result))
}

// killsContext has the errors after which, cuda.h says, a context or the process cannot go on.
func killsContext(result C.CUresult) bool {
	switch result {
	case C.CUDA_ERROR_CONTAINED, C.CUDA_ERROR_ILLEGAL_ADDRESS, C.CUDA_ERROR_LAUNCH_TIMEOUT, C.CUDA_ERROR_ASSERT,
		C.CUDA_ERROR_HARDWARE_STACK_ERROR, C.CUDA_ERROR_ILLEGAL_INSTRUCTION, C.CUDA_ERROR_MISALIGNED_ADDRESS,
		C.CUDA_ERROR_INVALID_ADDRESS_SPACE, C.CUDA_ERROR_INVALID_PC, C.CUDA_ERROR_LAUNCH_FAILED,
		C.CUDA_ERROR_TENSOR_MEMORY_LEAK, C.CUDA_ERROR_MPS_CLIENT_TERMINATED, C.CUDA_ERROR_EXTERNAL_DEVICE:
		return true
	}
	return false
}

// deathOf gives the error of a dead context, or nil. The stream is not captured.
func deathOf(stream cu.Stream) error {
	if result := C.cuStreamQuery(rawStream(stream)); killsContext(result) {
		return checkResult("cuStreamQuery", result)
	}
	return nil
}

func describe(result C.CUresult) string {
	var name, meaning *C.char
	if C.cuGetErrorName(result, &name) != C.CUDA_SUCCESS || C.cuGetErrorString(result, &meaning) != C.CUDA_SUCCESS {
		return fmt.Sprintf("CUDA error %d", result)
	}
	return C.GoString(name) + ": " + C.GoString(meaning)
}
