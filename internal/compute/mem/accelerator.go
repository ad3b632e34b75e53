package mem

import (
	"fmt"

	"github.com/rnnshim/rnnshim/status"
)

// Accelerator is the [Allocator] of a device that has memory of its own and
// works while the host goes on. Any goroutine may call what it adds.
type Accelerator interface {
	Allocator
	Hardware() Hardware
	// Reaches reports whether the device can use an address that the manager did
	// not give out.
	Reaches(addr Addr) (bool, error)
	// Synchronize waits for the work on all the device's streams.
	Synchronize() error
}

// Hardware is a GPU and its memory at one moment. It is zero for the CPU.
type Hardware struct {
	Name string
	// These are in bytes, or Unknown. Process is all that this process holds, the
	// driver's and other libraries' share included.
	Total, Free, Process int
}

// Unknown stands for a figure that the driver does not give.
const Unknown = -1

func (h Hardware) String() string {
	size := func(bytes int) string {
		if bytes == Unknown {
			return "unknown"
		}
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%s: total %s, free %s, this process %s", h.Name, size(h.Total), size(h.Free), size(h.Process))
}

// Hardware describes the GPU whose memory this is.
func (m *Manager) Hardware() Hardware {
	if m.accelerator == nil {
		return Hardware{}
	}
	return m.accelerator.Hardware()
}

// Synchronize waits until the device has done all that it was given, on any
// stream, and reports a failure of that work. Copy and Fill do so by themselves.
// On the CPU there is never anything to wait for.
func (m *Manager) Synchronize() error {
	if m.accelerator != nil {
		m.mutex.Lock()
		m.shrinkPool(m.pool.limit) // outgrown scratch may have overfilled it
		m.mutex.Unlock()
	}
	return m.wait()
}

func (m *Manager) wait() error {
	if m.accelerator == nil {
		return nil
	}
	return m.accelerator.Synchronize()
}

// checkReach refuses host memory as an operand of a GPU, where one access to it
// would spoil the context for the whole process, or might come after it has been freed.
func (m *Manager) checkReach(name string, buffer Buffer) error {
	if block := m.BlockAt(buffer.addr); block != nil {
		return nil
	}
	reaches, err := m.accelerator.Reaches(buffer.addr)
	if err == nil && !reaches {
		return status.BadParameter.Errorf("%s is at %#x, which the GPU cannot reach; want device memory", name, buffer.addr)
	}
	return err
}
