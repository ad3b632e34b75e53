package own

import (
	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/device/cpu"
	"github.com/rnnshim/rnnshim/device/devices"
)

func rnnshimCreate(handle boundary.Out[device.Handle]) error { return handle.Give(cpu.NewHandle) }

func rnnshimCreateOnDevice(handle boundary.Out[device.Handle], deviceName boundary.String) error {
	name, err := deviceName.Read()
	if err != nil {
		return err
	}
	return handle.Give(func() (device.Handle, error) { return devices.NewHandle(name) })
}

func rnnshimDestroy(handle device.Handle) error { return handle.Destroy() }

func rnnshimSetThreads(handle device.Handle, threads int32) error {
	return handle.SetThreads(int(threads))
}

func rnnshimGetThreads(handle device.Handle, threads boundary.Out[int32]) error {
	return threads.Give(func() (int32, error) {
		count, err := handle.Threads()
		return int32(count), err
	})
}

func rnnshimSetStream(handle device.Handle, stream device.Addr) error {
	return handle.SetStream(device.Stream(stream))
}

func rnnshimGetStream(handle device.Handle, stream boundary.Out[device.Addr]) error {
	return stream.Give(func() (device.Addr, error) {
		got, err := handle.Stream()
		return device.Addr(got), err
	})
}

func rnnshimYieldProcessors(handle device.Handle) error { return handle.YieldProcessors() }

func rnnshimSynchronize(handle device.Handle) error {
	memory, err := handle.Memory()
	if err != nil {
		return err
	}
	return memory.Synchronize()
}

func rnnshimGetDeviceInfo(handle device.Handle, info boundary.Out[rnnshimDeviceInfo_t]) error {
	return info.Give(func() (result rnnshimDeviceInfo_t, err error) {
		got, err := handle.Info()
		boundary.SetText(result.Device[:], got.Device)
		boundary.SetText(result.Kernels[:], got.Kernels)
		boundary.SetText(result.Name[:], got.Hardware.Name)
		result.TotalBytes, result.FreeBytes, result.ProcessBytes = got.Hardware.Total, got.Hardware.Free, got.Hardware.Process
		return result, err
	})
}
