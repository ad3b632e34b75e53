//go:build cuda

package devices

// #include <stdlib.h>
import "C"

import "unsafe"

// getenv asks C, since Go sees only what the process started with. A program that
// chose a GPU with setenv would otherwise get the CPU.
func getenv(name string) string {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	return C.GoString(C.getenv(text))
}
