package own

import (
	"cmp"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/status"
)

// withMemory calls use on the manager of the handle's device, or of the host.
func withMemory(handle device.Handle, use func(*device.Memory) error) error {
	if handle == 0 {
		return use(device.HostMemory())
	}
	memory, err := handle.Memory()
	if err != nil {
		return err
	}
	return use(memory)
}

func rnnshimMalloc(handle device.Handle, block boundary.Out[device.Addr], bytes boundary.Size, label boundary.String) error {
	return withMemory(handle, func(m *device.Memory) error {
		text, err := label.Read()
		if err := cmp.Or(err, block.Check()); err != nil {
			return err
		}
		buffer, err := m.Allocate(bytes.Int(), text)
		if err == nil {
			block.Store(buffer.Addr())
		}
		return err
	})
}

func rnnshimFree(handle device.Handle, block device.Addr) error {
	return withMemory(handle, func(m *device.Memory) error { return m.Free(boundary.Bare(block)) })
}

func rnnshimMemcpy(handle device.Handle, dst, src device.Addr, bytes boundary.Size) error {
	return withMemory(handle, func(m *device.Memory) error { return m.Copy(boundary.Bare(dst), boundary.Bare(src), bytes.Int()) })
}

func rnnshimMemset(handle device.Handle, dst device.Addr, value int32, bytes boundary.Size) error {
	return withMemory(handle, func(m *device.Memory) error { return m.Fill(boundary.Bare(dst), byte(value), bytes.Int()) })
}

func rnnshimSetMemoryLimit(handle device.Handle, bytes boundary.Size) error {
	return withMemory(handle, func(m *device.Memory) error { return m.SetLimit(bytes.Int()) })
}

func rnnshimSetPoolLimit(handle device.Handle, bytes boundary.Size) error {
	return withMemory(handle, func(m *device.Memory) error { return m.SetPoolLimit(bytes.Int()) })
}

func rnnshimTrimPool(handle device.Handle, keepBytes boundary.Size) error {
	return withMemory(handle, func(m *device.Memory) error { return m.Trim(keepBytes.Int()) })
}

func rnnshimFailAllocation(handle device.Handle, nth int) error {
	return withMemory(handle, func(m *device.Memory) error { return m.FailAllocation(nth) })
}

func rnnshimGetMemoryStats(handle device.Handle, stats boundary.Out[rnnshimMemoryStats_t]) error {
	return withMemory(handle, func(m *device.Memory) error {
		return stats.Give(func() (rnnshimMemoryStats_t, error) {
			s := m.Stats()
			result := rnnshimMemoryStats_t{
				LiveBytes: boundary.Size(s.Live), PooledBytes: boundary.Size(s.Pooled), PeakBytes: boundary.Size(s.Peak),
				Limit: boundary.Size(s.Limit), PoolLimit: boundary.Size(s.PoolLimit), PooledBlocks: s.PooledBlocks,
				Allocations: s.Allocations, Reuses: s.Reuses, Failures: s.Failures, Labels: len(s.Labels),
				TotalBytes: s.Hardware.Total, FreeBytes: s.Hardware.Free, ProcessBytes: s.Hardware.Process,
			}
			boundary.SetText(result.Name[:], s.Hardware.Name)
			return result, nil
		})
	})
}

func rnnshimGetLabelStats(handle device.Handle, index int, stats boundary.Out[rnnshimLabelStats_t]) error {
	return withMemory(handle, func(m *device.Memory) error {
		return stats.Give(func() (result rnnshimLabelStats_t, err error) {
			labels := m.Stats().Labels
			if index < 0 || index >= len(labels) {
				return result, status.BadParameter.Errorf("the index is %d, want one below the number of labels, %d", index, len(labels))
			}
			l := labels[index]
			result = rnnshimLabelStats_t{LiveBytes: boundary.Size(l.Live), PooledBytes: boundary.Size(l.Pooled), PeakBytes: boundary.Size(l.Peak)}
			boundary.SetText(result.Label[:], l.Label)
			return result, nil
		})
	})
}
