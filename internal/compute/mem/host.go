package mem

import (
	"runtime/debug"
	"sync"

	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/status"
)

// Host gives the manager of the host's memory, which CPU handles use.
func Host() *Manager { return hostManager() }

var hostManager = sync.OnceValue(func() *Manager {
	m := NewManager(NewHostAllocator())
	trace.OnTracking(func(bool) {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.forgetRetired(retiredBounds())
	})
	return m
})

// NewHostAllocator makes an allocator of the host's memory. On Linux none of it is on the
// Go heap, where running out is fatal and C may not keep pointers.
func NewHostAllocator() Allocator {
	return &hostAllocator{newMappings(), slabs{of: map[Addr]*slab{}}}
}

type hostAllocator struct {
	mappings mappings
	slabs    slabs
}

func (h *hostAllocator) Allocate(bytes int) (Addr, error) {
	if bytes > maxSlabbed {
		return h.mappings.add(bytes)
	}
	return h.slabs.cut(&h.mappings, bytes)
}

func (h *hostAllocator) Retire(addr Addr, bytes int) bool {
	return bytes <= maxSlabbed || h.mappings.retire(addr, bytes)
}

func (h *hostAllocator) Free(addr Addr, bytes int) {
	if bytes > maxSlabbed {
		h.mappings.remove(addr, bytes)
	} else {
		h.slabs.giveBack(&h.mappings, addr)
	}
}

func (h *hostAllocator) Copy(dst, src Addr, bytes int) (err error) {
	defer catchFault(debug.SetPanicOnFault(true), &err)
	copy(raw.Slice[byte](dst, bytes), raw.Slice[byte](src, bytes))
	return nil
}

func (h *hostAllocator) Fill(dst Addr, value byte, bytes int) (err error) {
	defer catchFault(debug.SetPanicOnFault(true), &err)
	raw.Fill(raw.Slice[byte](dst, bytes), value)
	return nil
}

func catchFault(panickedOnFault bool, err *error) {
	debug.SetPanicOnFault(panickedOnFault)
	if recovered := recover(); recovered != nil {
		*err = status.FromPanic(recovered)
	}
}
