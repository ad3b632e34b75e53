package mem

import (
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
)

// retired holds the most recently freed blocks whose memory is gone, so that a
// pointer into one is still known for what it is. They take up address space only.
type retired struct {
	queue []*Block
	bytes int
}

type bounds struct{ blocks, bytes int }

// retiredBounds gives the most that may be retired. Without tracking, that is just enough
// to name a second Free that follows soon after the first.
func retiredBounds() bounds {
	if !trace.Tracking() {
		return bounds{blocks: 16, bytes: 4 << 20}
	}
	return bounds{blocks: 4096, bytes: mostRetiredBytes()}
}

func (m *Manager) retire(block *Block) {
	most := retiredBounds()
	if block.bytes > most.bytes || !m.allocator.Retire(block.allocation()) {
		m.forget(block)
		return
	}
	m.retired.queue = append(m.retired.queue, block)
	m.retired.bytes += block.bytes
	m.forgetRetired(most)
}

func (m *Manager) forgetRetired(keep bounds) {
	r := &m.retired
	for r.bytes > keep.bytes || len(r.queue) > keep.blocks {
		m.forget(r.queue[0])
		r.bytes -= r.queue[0].bytes
		r.queue = r.queue[1:]
	}
}

func (m *Manager) forget(block *Block) {
	m.blocks.Delete(indexed{addr: block.addr})
	m.publish()
	block.lowerGuards()
	m.allocator.Free(block.allocation())
}
