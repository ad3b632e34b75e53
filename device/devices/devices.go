// Package devices opens a device by name: "cpu", "cuda" for the first NVIDIA GPU,
// or "cuda:1" and so on. The empty name stands for the default device, which is
// the one that RNNSHIM_DEVICE names, or else the CPU.
//
// A device that is absent gives an error with the reason, never another device.
package devices

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/device/cpu"
	"github.com/rnnshim/rnnshim/device/cuda"
	"github.com/rnnshim/rnnshim/internal/host/env"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/status"
)

// NewHandle makes a handle on a device. The caller owns it.
func NewHandle(name string) (h device.Handle, err error) {
	defer trace.Enter("devices.NewHandle").Exit(&err)
	gpu, err := parse(name)
	switch {
	case err != nil:
		return 0, err
	case gpu == noGPU:
		return cpu.NewHandle()
	}
	return cuda.NewHandle(gpu)
}

// NewCurrentHandle is NewHandle for the default device, except that "cuda" there stands for the
// calling thread's GPU, as [cuda.Current] gives it. That is how cudnnCreate chooses.
func NewCurrentHandle() (h device.Handle, err error) {
	defer trace.Enter("devices.NewCurrentHandle").Exit(&err)
	if env.Get("RNNSHIM_DEVICE") != "cuda" {
		return NewHandle("")
	}
	gpu, err := cuda.Current()
	if err != nil {
		return 0, err
	}
	return cuda.NewHandle(gpu)
}

// Memory gives a device's memory manager, which all its handles share.
func Memory(name string) (memory *device.Memory, err error) {
	defer trace.Enter("devices.Memory").Exit(&err)
	gpu, err := parse(name)
	switch {
	case err != nil:
		return nil, err
	case gpu == noGPU:
		return device.HostMemory(), nil
	}
	return cuda.Memory(gpu)
}

// List names the devices that are present, the CPU first. [cuda.Count] says why
// there is no GPU among them.
func List() []string {
	names := []string{"cpu"}
	count, _ := cuda.Count()
	for gpu := range count {
		names = append(names, "cuda:"+strconv.Itoa(gpu))
	}
	return names
}

const noGPU = -1

func parse(name string) (gpu int, err error) {
	source := "the device"
	if name == "" {
		source, name = "RNNSHIM_DEVICE", cmp.Or(env.Get("RNNSHIM_DEVICE"), "cpu")
	}
	switch name {
	case "cpu":
		return noGPU, nil
	case "cuda":
		return 0, nil
	}
	if digits, found := strings.CutPrefix(name, "cuda:"); found {
		if number, err := strconv.ParseUint(digits, 10, 31); err == nil {
			return int(number), nil
		}
	}
	return 0, status.BadParameter.Errorf("%s is %q, want cpu, cuda or cuda:N", source, name)
}
