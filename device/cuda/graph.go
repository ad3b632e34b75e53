//go:build cuda

package cuda

/*
#include <cuda.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct {
    CUresult result;
    CUstreamCaptureStatus status;
    cuuint64_t id;
    uintptr_t graph;
} capture_info;

static capture_info capture_of(uintptr_t stream) {
    capture_info info = {0};
    CUgraph graph = NULL;
    info.result = cuStreamGetCaptureInfo((CUstream)stream, &info.status, &info.id, &graph, NULL, NULL);
    info.graph = (uintptr_t)graph;
    return info;
}

// A watch is a count of its two owners, the handle and the graph. The driver lets go on a thread
// of its own, perhaps after the handle has, so this is not in Go.
static void let_go(void *owners) {
    if (__atomic_sub_fetch((int *)owners, 1, __ATOMIC_ACQ_REL) == 0) free(owners);
}
static int count_owners(int *owners) { return __atomic_load_n(owners, __ATOMIC_ACQUIRE); }

static CUresult create_object(CUuserObject *object, int *owners) {
    return cuUserObjectCreate(object, owners, let_go, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
}
static CUresult retain_object(uintptr_t graph, CUuserObject object) { return cuGraphRetainUserObject((CUgraph)graph, object, 1, 0); }
*/
import "C"

import (
	"cmp"
	"syscall"
	"unsafe"

	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/status"
)

// CaptureOf implements [compute.Capturer]. It refuses a stream on which the driver would refuse work.
func (b *backend) CaptureOf(stream compute.Stream) (capture compute.Capture, err error) {
	err = b.gpu.within(func() error {
		switch info := C.capture_of(C.uintptr_t(stream)); {
		case info.result == C.CUDA_ERROR_STREAM_CAPTURE_IMPLICIT:
			return status.DeviceError.Errorf("the default stream cannot be used while a blocking stream is being captured, want the handle on another stream")
		case info.result != C.CUDA_SUCCESS:
			return checkResult("cuStreamGetCaptureInfo", info.result)
		case info.status == C.CU_STREAM_CAPTURE_STATUS_INVALIDATED:
			return status.DeviceError.Errorf("the stream's capture has been invalidated by an earlier error, want it ended")
		case info.status == C.CU_STREAM_CAPTURE_STATUS_ACTIVE:
			capture = compute.Capture{ID: uint64(info.id), Graph: uintptr(info.graph), Stream: stream}
			if stream == perThreadStream {
				capture.Thread = syscall.Gettid()
			}
		}
		return nil
	})
	return capture, err
}

type graphWatch struct{ owners *C.int }

func (w graphWatch) IsGone() bool { return C.count_owners(w.owners) == 1 }

func (w graphWatch) Close() { C.let_go(unsafe.Pointer(w.owners)) }

// Watch implements [compute.Capturer] with a user object, which the driver keeps for as long as the
// graph, a copy of it, an executable made from it or a launch is left.
func (b *backend) Watch(capture compute.Capture) (compute.GraphWatch, error) {
	w := graphWatch{(*C.int)(C.malloc(C.sizeof_int))}
	*w.owners = 1
	err := b.gpu.within(func() error {
		var object C.CUuserObject
		if err := checkResult("cuUserObjectCreate", C.create_object(&object, w.owners)); err != nil {
			return err
		}
		*w.owners++
		retained := checkResult("cuGraphRetainUserObject", C.retain_object(C.uintptr_t(capture.Graph), object))
		return cmp.Or(retained, checkResult("cuUserObjectRelease", C.cuUserObjectRelease(object, 1)))
	})
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}
