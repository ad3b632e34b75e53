//go:build cuda

package cuda

/*
#include <cuda.h>
#include <stdint.h>

// What is used of cuBLAS is declared here, so that building needs none of its headers.
typedef struct blas *blas;

static int create(void *function, blas *handle) { return ((int (*)(blas *))function)(handle); }
static int destroy(void *function, blas handle) { return ((int (*)(blas))function)(handle); }
static int set_stream(void *function, blas handle, CUstream stream) { return ((int (*)(blas, CUstream))function)(handle, stream); }
static int set_workspace(void *function, blas handle, CUdeviceptr at, size_t bytes) {
    return ((int (*)(blas, CUdeviceptr, size_t))function)(handle, at, bytes);
}
static int set_math_mode(void *function, blas handle, int mode) { return ((int (*)(blas, int))function)(handle, mode); }
static const char *status_name(void *function, int status) { return ((const char *(*)(int))function)(status); }

typedef struct {
    CUdeviceptr at;
    int64_t leading;
    int type, transposed;
} operand;

typedef int gemm_function(blas, int, int, int64_t, int64_t, int64_t, const void *, CUdeviceptr, int, int64_t,
                          CUdeviceptr, int, int64_t, const void *, CUdeviceptr, int, int64_t, int, int);

static int gemm(void *function, blas handle, _Bool wide, int compute, int64_t m, int64_t n, int64_t k, operand a, operand b, int beta, operand c) {
    enum { DEFAULT_ALGORITHM = -1 };
    static const float floats[] = {0, 1};
    static const double doubles[] = {0, 1};
    const void *one = wide ? (const void *)&doubles[1] : &floats[1];
    const void *scale = wide ? (const void *)&doubles[beta] : &floats[beta];
    return ((gemm_function *)function)(handle, a.transposed, b.transposed, m, n, k, one, a.at, a.type, a.leading, b.at, b.type, b.leading,
                                       scale, c.at, c.type, c.leading, compute, DEFAULT_ALGORITHM);
}
*/
import "C"

import (
	"cmp"
	"strings"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/host/env"
	"github.com/rnnshim/rnnshim/status"
)

type blasLibrary struct {
	create, destroy, setStream, statusName unsafe.Pointer
	setWorkspace, setMathMode              unsafe.Pointer
	gemm, batchedGemm                      unsafe.Pointer
}

var loadedBLAS lazy[*blasLibrary]

func loadBLAS() (*blasLibrary, error) {
	names := []string{"libcublas.so.13", "libcublas.so.12"}
	if version := cu.Version(); version > 0 && version < 13000 {
		names = names[1:] // cuBLAS 13 would load, and then refuse this driver
	}
	if path := env.Get("RNNSHIM_CUBLAS"); path != "" {
		names = []string{path}
	}
	var reasons []string
	for _, name := range names {
		loaded, err := openRealLibrary(name)
		if err == nil {
			return findBLAS(loaded, name)
		}
		reasons = append(reasons, err.Error())
	}
	return nil, status.NotSupported.Errorf("cuBLAS 12 or 13 cannot be loaded; RNNSHIM_CUBLAS may give its path: %s", strings.Join(reasons, "; "))
}

func findBLAS(loaded library, name string) (*blasLibrary, error) {
	l := new(blasLibrary)
	for symbol, function := range map[string]*unsafe.Pointer{
		"cublasCreate_v2": &l.create, "cublasDestroy_v2": &l.destroy, "cublasSetStream_v2": &l.setStream,
		"cublasGetStatusName": &l.statusName, "cublasGemmEx_64": &l.gemm,
		"cublasSetWorkspace_v2": &l.setWorkspace, "cublasSetMathMode": &l.setMathMode, "cublasGemmStridedBatchedEx_64": &l.batchedGemm,
	} {
		if *function = loaded.symbol(symbol); *function == nil {
			return nil, status.NotSupported.Errorf("%s has no %s, want cuBLAS 12 or 13", name, symbol)
		}
	}
	return l, nil
}

// blas is a cuBLAS handle that never rounds a partial sum to 16 bits.
// Its methods need the context to be current.
type blas struct {
	library   *blasLibrary
	handle    C.blas
	stream    cu.Stream
	workspace device.Buffer
}

func newBLAS() (*blas, error) {
	library, err := loadedBLAS.get(loadBLAS)
	if err != nil {
		return nil, err
	}
	var handle C.blas
	if err := library.check("cublasCreate", C.create(library.create, &handle)); err != nil {
		return nil, err
	}
	const disallowReducedPrecisionReduction = 16
	b := &blas{library: library, handle: handle}
	if err := library.check("cublasSetMathMode", C.set_math_mode(library.setMathMode, handle, disallowReducedPrecisionReduction)); err != nil {
		return nil, cmp.Or(err, b.destroy())
	}
	return b, nil
}

func (b *blas) destroy() error {
	return b.library.check("cublasDestroy", C.destroy(b.library.destroy, b.handle))
}

// blasWorkspaceBytes is what NVIDIA recommends for the GPU.
func (m *module) blasWorkspaceBytes() int {
	if m.generation >= hopperGeneration {
		return 32 << 20
	}
	return smallBLASWorkspace
}

const smallBLASWorkspace = 4 << 20

func (b *blas) use(stream cu.Stream, workspace device.Buffer) error {
	if stream != b.stream {
		b.workspace = device.Buffer{} // setting the stream takes cuBLAS back to its own
		if err := b.library.check("cublasSetStream", C.set_stream(b.library.setStream, b.handle, rawStream(stream))); err != nil {
			return err
		}
		b.stream = stream
	}
	if workspace != b.workspace {
		result := C.set_workspace(b.library.setWorkspace, b.handle, C.CUdeviceptr(workspace.Addr()), C.size_t(workspace.Bytes()))
		if err := b.library.check("cublasSetWorkspace", result); err != nil {
			return err
		}
		b.workspace = workspace
	}
	return nil
}

// blasTypes has each type's cudaDataType.
var blasTypes = [...]C.int{descriptor.Float32: 0, descriptor.Float64: 1, descriptor.Float16: 2, descriptor.BFloat16: 14}

// computeType is a cublasComputeType_t.
type computeType C.int

const (
	compute32F         computeType = 68
	compute32FPedantic computeType = 69
	compute64F         computeType = 70
	compute32FFastTF32 computeType = 77
)

// computeTypeOf gives the arithmetic for factors of a type.
func (m *module) computeTypeOf(factors descriptor.DataType, math compute.Math) computeType {
	switch {
	case factors == descriptor.Float64:
		return compute64F
	case factors == descriptor.Float32 && math == compute.TF32Math && m.generation >= ampereGeneration:
		return compute32FFastTF32
	case factors != descriptor.Float32 && math == compute.FMAMath:
		return compute32FPedantic
	}
	return compute32F
}

func operandOf(m compute.Matrix, transposed bool) C.operand {
	return C.operand{at: C.CUdeviceptr(m.Addr), leading: word(m.Stride), _type: blasTypes[m.Type], transposed: C.int(flag(transposed))}
}

// multiply asks for Cᵀ = Bᵀ·Aᵀ, since cuBLAS reads a row-major matrix as its transpose. The factors have one type.
func (b *blas) multiply(p *compute.Product, sums computeType, stream cu.Stream, workspace device.Buffer) error {
	if err := b.use(stream, workspace); err != nil {
		return err
	}
	return b.library.check("cublasGemmEx", C.gemm(b.library.gemm, b.handle, sums == compute64F, C.int(sums),
		word(p.C.Cols), word(p.C.Rows), word(p.Depth()),
		operandOf(p.B, p.TransposeB), operandOf(p.A, p.TransposeA), C.int(flag(p.Accumulate)), operandOf(p.C, false)))
}

func (l *blasLibrary) check(call string, result C.int) error {
	const success, allocationFailed = 0, 3
	code := status.DeviceError
	switch result {
	case success:
		return nil
	case allocationFailed:
		code = status.OutOfMemory
	}
	return code.Errorf("%s failed with %s", call, C.GoString(C.status_name(l.statusName, result)))
}
