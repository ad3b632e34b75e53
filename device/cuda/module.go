//go:build cuda

package cuda

/*
#include <cuda.h>

#include "arguments.h"

typedef struct {
    unsigned blocks, passes, threads, shared, cluster;
    _Bool cooperative;
} extent;

static CUlaunchConfig configure(extent e, CUstream stream, CUlaunchAttribute *attribute) {
    if (e.cooperative) *attribute = (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    else *attribute = (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {e.cluster, 1, 1}};
    return (CUlaunchConfig){e.blocks, e.passes, 1, e.threads, 1, 1, e.shared, stream, attribute, e.cooperative || e.cluster};
}

#cgo noescape launch
#cgo nocallback launch
// gorgonia.org/cu's Launch copies 8 bytes of each argument, and ours is a struct.
static CUresult launch(CUfunction function, extent e, CUstream stream, void *arguments) {
    CUlaunchAttribute attribute;
    const CUlaunchConfig config = configure(e, stream, &attribute);
    return cuLaunchKernelEx(&config, function, &arguments, 0);
}

static CUresult count_clusters(int *count, CUfunction function, extent e) {
    CUlaunchAttribute attribute;
    const CUlaunchConfig config = configure(e, 0, &attribute);
    return cuOccupancyMaxActiveClusters(count, function, &config);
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

//go:embed kernels/hopper.ptx
var hopperPTX string

// module is the kernels of kernels/entries.cuh and hopper_entries.cuh, loaded on one GPU.
type module struct {
	processors, generation int // the second is the compute capability's major number
	maxBlocks, maxPasses   int // the grid's x and y
	maxThreads, maxShared  int
	store, copy            kernel
	transfer, ragged       kernel
	reserve, dots          kernel
	add, sumRows, product  typedKernel
	multiply               typedKernel
	step, sequence         [formCount]twoWayKernel
	projected              twoWayKernel
	dropout, xorwowDropout typedKernel

	// These are by form, and then forward and back. A path whose kernels the GPU cannot load is absent.
	persistent     map[path]*[formCount][2]kernel
	solo           map[path]*[2]kernel
	cooperates     int                    // 1 if it has cooperative launches
	clustersAtOnce [C.MAX_CLUSTER + 1]int // by their blocks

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
	m := &module{persistent: map[path]*[formCount][2]kernel{}, solo: map[path]*[2]kernel{}}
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
		"store": &m.store, "copy": &m.copy, "transfer": &m.transfer, "ragged": &m.ragged, "reserve": &m.reserve, "few_rows": &m.dots,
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
	if err == nil {
		err = cmp.Or(m.findPersistent(image, blockPath), m.findPersistent(image, persistentPath))
	}
	if err == nil && m.generation >= hopperGeneration && cu.Version() >= hopperDriver {
		err = m.loadHopper()
	}
	if err != nil {
		return nil, cmp.Or(err, check("cuModuleUnload", image.Unload()))
	}
	return m, nil
}

func (m *module) findPersistent(image cu.Module, p path) (err error) {
	kernels := new([formCount][2]kernel)
	m.persistent[p] = kernels
	for form, prefix := range [formCount]string{fullForm: "full_"} {
		err = cmp.Or(err, m.findBothWays(&kernels[form], image, prefix, p))
	}
	return err
}

func (m *module) findBothWays(kernels *[2]kernel, image cu.Module, prefix string, p path) (err error) {
	for way, name := range [...]string{"forward_", "backward_"} {
		if kernels[way], err = m.findKernel(image, prefix+name+string(p)); err != nil {
			return err
		}
	}
	return nil
}

// hopperDriver is the first to take kernels/hopper.ptx: that of CUDA 12.1.
const hopperDriver = 12010

func (m *module) loadHopper() error {
	image, err := cu.LoadData(hopperPTX)
	if err != nil {
		return check("cuModuleLoadData", err)
	}
	err = cmp.Or(m.findPersistent(image, clusterPath), m.findPersistent(image, tensorPath))
	for _, p := range [...]path{blockPath, clusterPath, persistentPath} {
		m.solo[p] = new([2]kernel)
		err = cmp.Or(err, m.findBothWays(m.solo[p], image, "solo_", p))
	}
	for blocks := 2; blocks < len(m.clustersAtOnce) && err == nil; blocks += 2 {
		// A cluster's blocks must lie close together, so some multiprocessors may stay empty.
		var count C.int
		e := extent{blocks: blocks, passes: 1, threads: blockThreads, sharedBytes: m.maxShared, cluster: blocks}
		result := C.count_clusters(&count, m.persistent[clusterPath][plainForm][0].function, e.inC())
		if result == C.CUDA_ERROR_INVALID_CLUSTER_SIZE || result == C.CUDA_ERROR_NOT_SUPPORTED {
			break // as on a small part of a GPU
		}
		err = checkResult("cuOccupancyMaxActiveClusters", result)
		m.clustersAtOnce[blocks] = int(count)
	}
	if err != nil {
		return cmp.Or(err, check("cuModuleUnload", image.Unload()))
	}
	return nil
}

// teamsAtOnce gives the teams of so many blocks that the GPU holds. A block fills a multiprocessor's registers.
func (m *module) teamsAtOnce(p path, blocks int) int {
	switch {
	case m.persistent[p] == nil:
	case p == blockPath && blocks == 1, p.hasMail() && blocks > 1 && m.cooperates != 0:
		return m.processors / blocks
	case p == clusterPath && blocks < len(m.clustersAtOnce):
		return m.clustersAtOnce[blocks]
	}
	return 0
}

func (m *module) readLimits(gpu cu.Device) (err error) {
	for attribute, limit := range map[cu.DeviceAttribute]*int{
		cu.MultiprocessorCount:                   &m.processors,
		cu.ComputeCapabilityMajor:                &m.generation,
		cu.MaxGridDimX:                           &m.maxBlocks,
		cu.MaxGridDimY:                           &m.maxPasses,
		cu.MaxBlockDimX:                          &m.maxThreads,
		C.CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH: &m.cooperates,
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
type extent struct {
	blocks, passes, threads, sharedBytes int
	cluster                              int  // the blocks in one, or 0
	isCooperative                        bool // all blocks run at once
}

func (e extent) inC() C.extent {
	return C.extent{
		blocks: C.uint(e.blocks), passes: C.uint(e.passes), threads: C.uint(e.threads), shared: C.uint(e.sharedBytes),
		cluster: C.uint(e.cluster), cooperative: C._Bool(e.isCooperative),
	}
}

func (m *module) fits(k *kernel, e extent) bool {
	return e.blocks <= m.maxBlocks && e.passes <= m.maxPasses && e.threads <= k.maxThreads && e.sharedBytes <= k.maxShared
}

func (m *module) launch(k *kernel, e extent, stream cu.Stream, arguments unsafe.Pointer) error {
	if !m.fits(k, e) {
		return status.NotSupported.Errorf(
			"the kernel %s needs %d by %d blocks of %d threads and %d bytes of shared memory, and the GPU allows %d by %d of %d and %d",
			k.name, e.blocks, e.passes, e.threads, e.sharedBytes, m.maxBlocks, m.maxPasses, k.maxThreads, k.maxShared)
	}
	result := C.launch(k.function, e.inC(), rawStream(stream), arguments)
	if result == C.CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE {
		return status.DeviceError.Errorf("the kernel %s needs %d multiprocessors at once, and the process may use fewer; RNNSHIM_CUDA_PATH=general does without", k.name, e.blocks*e.passes)
	}
	if result != C.CUDA_SUCCESS {
		return checkResult("cuLaunchKernelEx of "+k.name, result)
	}
	return nil
}

func rawStream(stream cu.Stream) C.CUstream { return *(*C.CUstream)(unsafe.Pointer(&stream)) }
