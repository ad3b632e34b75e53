//go:build cuda

package cuda

// #include <cuda.h>
import "C"

import (
	"fmt"
	"math"
	"os"
	"sync"
	"unsafe"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"gorgonia.org/cu"

	"github.com/rnnshim/rnnshim/device"
)

// loadNVML gives nil where NVML is missing, as it is in some containers.
var loadNVML = sync.OnceValue(func() nvml.Interface {
	if bindNVML() != nil {
		return nil
	}
	if library := nvml.New(); library.Init() == nvml.SUCCESS {
		return library
	}
	return nil
})

// Hardware asks NVML, and the driver if NVML cannot say. What neither gives stays unknown, since
// this also serves to explain a failure.
func (g *gpu) Hardware() device.Hardware {
	// NVML numbers GPUs in its own way, and ignores CUDA_VISIBLE_DEVICES.
	// A UUID does not say whether it is a whole GPU's or a MIG instance's, and NVML wants to be told.
	if uuid, known := g.uuid(); known {
		for _, kind := range [...]string{"GPU-", "MIG-"} {
			if hardware, found := askNVML(loadNVML(), kind+uuid, os.Getpid()); found {
				return hardware
			}
		}
	}
	hardware := device.Hardware{Name: "unknown GPU", Total: device.Unknown, Free: device.Unknown, Process: device.Unknown}
	if name, err := g.device.Name(); err == nil {
		hardware.Name = name
	}
	_ = g.within(func() error {
		free, total, err := cu.MemInfo()
		if err == nil {
			hardware.Total, hardware.Free = int(total), int(free)
		}
		return err
	})
	return hardware
}

// uuid gives that of a MIG instance, where the first version of the call gives that of its GPU.
func (g *gpu) uuid() (_ string, known bool) {
	var id [C.sizeof_CUuuid]byte
	result := C.cuDeviceGetUuid_v2((*C.CUuuid)(unsafe.Pointer(&id)), C.CUdevice(g.device))
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]), result == C.CUDA_SUCCESS
}

func askNVML(library nvml.Interface, uuid string, pid int) (_ device.Hardware, found bool) {
	if library == nil {
		return device.Hardware{}, false
	}
	card, result := library.DeviceGetHandleByUUID(uuid)
	if result != nvml.SUCCESS {
		return device.Hardware{}, false
	}
	name, named := card.GetName()
	memory, measured := card.GetMemoryInfo()
	if named != nvml.SUCCESS || measured != nvml.SUCCESS {
		return device.Hardware{}, false
	}
	return device.Hardware{Name: name, Total: int(memory.Total), Free: int(memory.Free), Process: processMemory(card, pid)}, true
}

// processMemory cannot tell a process with no context from one that a container knows by another number.
func processMemory(card nvml.Device, pid int) int {
	processes, result := card.GetComputeRunningProcesses()
	if result != nvml.SUCCESS {
		return device.Unknown
	}
	for _, process := range processes {
		if int(process.Pid) == pid && process.UsedGpuMemory <= math.MaxInt {
			return int(process.UsedGpuMemory)
		}
	}
	return device.Unknown
}
