//go:build cuda

package cuda

import (
	"math"
	"os"
	"sync"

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
	if uuid, err := g.device.UUID(); err == nil {
		if hardware, found := askNVML(loadNVML(), "GPU-"+uuid.String(), os.Getpid()); found {
			return hardware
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
