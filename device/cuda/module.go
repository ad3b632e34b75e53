//go:build cuda

package cuda

/*
#include <cuda.h>

#cgo noescape launch
#cgo nocallback launch
// gorgonia.org/cu's Launch copies 8 bytes of each argument, and ours is a struct.
static CUresult launch(CUfunction function, unsigned blocks, unsigned passes, unsigned threads,
                       unsigned shared, CUstream stream, void *arguments) {
    return cuLaunchKernel(function, blocks, passes, 1, threads, 1, 1, shared, stream, &arguments, 0);
}
*/
import "C"

import (
	"cmp"
	_ "embed"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/status"
)

//go:embed kernels/kernels.ptx
var ptx string

// module is the kernels of kernels/entries.cuh, loaded on one GPU.
type module struct {
	processors, generation int // the second is the compute capability's major number
	maxBlocks, maxPasses   int // the grid's x and y
	maxThreads, maxShared  int
	store, copy            kernel
	transfer, ragged       kernel
	reserve                kernel
	add, sumRows, product  typedKernel
	multiply               typedKernel
	step, sequence         [formCount]twoWayKernel
	projected              twoWayKernel
	dropout, xorwowDropout typedKernel

	attend, dotOutputs           typedKernel
	queryGradients, keyGradients typedKernel
}

// The generations that brought tensor cores for bfloat16 and TF32, and a larger workspace for cuBLAS.
const ampereGeneration, hopperGeneration = 8, 9

type kernel struct {
	name                  string
	function              C.CUfunction
	maxThreads, maxShared int
}

// typedKernel is indexed by a compute type.
type typedKernel [descriptor.Float64 + 1]kernel

// twoWayKernel is a kernel and then its gradient.
type twoWayKernel [2]typedKernel

func (k *twoWayKernel) of(backward bool, dataType descriptor.DataType) *kernel {
	return &k[flag(backward)][dataType]
}

// loadModule has the driver compile the PTX. The context is current.
func loadModule(gpu cu.Device) (*module, error) {
	m := new(module)
	if err := m.readLimits(gpu); err != nil {
		return nil, err
	}
	image, err := cu.LoadData(ptx)
	if err != nil {
		return nil, check("cuModuleLoadData", err)
	}
	find := func(k *kernel, name string) {
		if err == nil {
			*k, err = m.findKernel(image, name)
		}
	}
	for name, k := range map[string]*kernel{
		"store": &m.store, "copy": &m.copy, "transfer": &m.transfer, "ragged": &m.ragged, "reserve": &m.reserve,
	} {
		find(k, name)
	}
	for name, typed := range map[string]*typedKernel{
		"add": &m.add, "sum_rows": &m.sumRows, "product": &m.product, "multiply": &m.multiply,
		"forward_step": &m.step[plainForm][0], "backward_step": &m.step[plainForm][1],
		"full_forward_step": &m.step[fullForm][0], "full_backward_step": &m.step[fullForm][1],
		"forward_projected": &m.projected[0], "backward_projected": &m.projected[1],
		"forward_sequence": &m.sequence[plainForm][0], "backward_sequence": &m.sequence[plainForm][1],
		"full_forward_sequence": &m.sequence[fullForm][0], "full_backward_sequence": &m.sequence[fullForm][1],
		"dropout": &m.dropout, "xorwow_dropout": &m.xorwowDropout,
		"attend": &m.attend, "dot_outputs": &m.dotOutputs, "query_gradients": &m.queryGradients, "key_gradients": &m.keyGradients,
	} {
		for dataType := range typed {
			find(&typed[dataType], name+"_"+descriptor.DataType(dataType).String())
		}
	}
	if err != nil {
		return nil, cmp.Or(err, check("cuModuleUnload", image.Unload()))
	}
	return m, nil
}

func (m *module) readLimits(gpu cu.Device) (err error) {
	for attribute, limit := range map[cu.DeviceAttribute]*int{
		cu.MultiprocessorCount:    &m.processors,
		cu.ComputeCapabilityMajor: &m.generation,
		cu.MaxGridDimX:            &m.maxBlocks,
		cu.MaxGridDimY:            &m.maxPasses,
		cu.MaxBlockDimX:           &m.maxThreads,
		C.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: &m.maxShared,
	} {
		if *limit, err = gpu.Attribute(attribute); err != nil {
			return check("cuDeviceGetAttribute", err)
		}
	}
	return nil
}

func (m *module) findKernel(image cu.Module, name string) (kernel, error) {
	function, err := image.Function(name)
	if err != nil {
		return kernel{}, check("cuModuleGetFunction of "+name, err)
	}
	threads, threadsErr := function.Attribute(cu.FnMaxThreadsPerBlock)
	static, staticErr := function.Attribute(cu.SharedSizeBytes)
	if err := cmp.Or(threadsErr, staticErr); err != nil {
		return kernel{}, check("cuFuncGetAttribute of "+name, err)
	}
	// A cu.Function is a struct of one CUfunction.
	k := kernel{name, *(*C.CUfunction)(unsafe.Pointer(&function)), min(threads, m.maxThreads), m.maxShared - static}
	result := C.cuFuncSetAttribute(k.function, C.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, C.int(k.maxShared))
	return k, checkResult("cuFuncSetAttribute of "+name, result)
}

// extent is the size of a launch. The grid is blocks by passes.
type extent struct{ blocks, passes, threads, sharedBytes int }

func (m *module) fits(k *kernel, e extent) bool {
	return e.blocks <= m.maxBlocks && e.passes <= m.maxPasses && e.threads <= k.maxThreads && e.sharedBytes <= k.maxShared
}

func (m *module) launch(k *kernel, e extent, stream cu.Stream, arguments unsafe.Pointer) error {
	if !m.fits(k, e) {
		return status.NotSupported.Errorf(
			"the kernel %s needs %d by %d blocks of %d threads and %d bytes of shared memory, and the GPU allows %d by %d of %d and %d",
			k.name, e.blocks, e.passes, e.threads, e.sharedBytes, m.maxBlocks, m.maxPasses, k.maxThreads, k.maxShared)
	}
	result := C.launch(k.function, C.uint(e.blocks), C.uint(e.passes), C.uint(e.threads), C.uint(e.sharedBytes), rawStream(stream), arguments)
	if result != C.CUDA_SUCCESS {
		return checkResult("cuLaunchKernel of "+k.name, result)
	}
	return nil
}

func rawStream(stream cu.Stream) C.CUstream { return *(*C.CUstream)(unsafe.Pointer(&stream)) }
