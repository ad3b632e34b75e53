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
	var name, meaning *C.char
	if C.cuGetErrorName(result, &name) != C.CUDA_SUCCESS || C.cuGetErrorString(result, &meaning) != C.CUDA_SUCCESS {
		return code.Errorf("%s failed with CUDA error %d", call, result)
	}
	return code.Errorf("%s failed with %s: %s", call, C.GoString(name), C.GoString(meaning))
}
