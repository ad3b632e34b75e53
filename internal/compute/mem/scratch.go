package mem

import (
	"math/bits"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/objects/object"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
	"github.com/rnnshim/rnnshim/status"
)

// Scratch is a block that a handle owns and keeps between calls.
type Scratch struct {
	memory *Manager
	holder object.ID
	label  string
	slot   registry.Slot
	block  *Block
	beside *Scratch

	isCaptured bool
	outgrown   []registry.Slot // of a captured scratch, which its graph still uses
}

// NewScratch makes an empty scratch, whose blocks the holder will own.
func (m *Manager) NewScratch(holder object.ID, label string) Scratch {
	return Scratch{memory: m, holder: holder, label: label}
}

// NewCapturedScratch is NewScratch for work that is captured into a graph. It keeps every block
// until Free, and to make room for one it frees nothing, since that would ruin the capture.
func (m *Manager) NewCapturedScratch(holder object.ID, label string) Scratch {
	return Scratch{memory: m, holder: holder, label: label, isCaptured: true}
}

// IsCaptured reports whether the scratch is from NewCapturedScratch.
func (s *Scratch) IsCaptured() bool { return s.isCaptured }

// Beside gives a second scratch, which is freed with this one. A large part of steady size
// belongs there, or it would be allocated anew whenever the rest grew.
func (s *Scratch) Beside() *Scratch {
	if s.beside == nil {
		s.beside = &Scratch{memory: s.memory, holder: s.holder, label: s.label, isCaptured: s.isCaptured}
	}
	return s.beside
}

// Ensure gives the address of at least that many bytes, with any contents.
//
// It does not wait for a GPU. So it takes no pooled block, and leaves the one that
// it outgrows in the pool, whatever that holds already.
func (s *Scratch) Ensure(bytes int) (Addr, error) {
	switch {
	case s.block != nil && bytes >= 0 && bytes <= s.block.bytes:
		return s.block.addr, nil
	case bytes == 0:
		return 0, nil
	}
	onGPU := s.memory.accelerator != nil
	if onGPU && s.block != nil && bytes > 0 {
		// With two sizes to each power of two, all outgrown blocks come to under three times the last.
		bytes = checked.RoundUp(bytes, 1<<(bits.Len(uint(bytes))-2))
	}
	if bytes < 0 {
		return 0, status.OutOfMemory.Errorf("the size of the %s overflows 64 bits", s.label)
	}
	if !s.isCaptured {
		s.clear()
	}
	block, err := s.memory.provide(&Block{memory: s.memory, bytes: bytes, label: s.label, neverWaits: onGPU, isCaptured: s.isCaptured})
	if err != nil {
		return 0, err
	}
	tx := registry.Begin()
	defer tx.End()
	if !s.slot.IsEmpty() {
		s.outgrown, s.slot = append(s.outgrown, s.slot), registry.Slot{}
	}
	s.slot.Own(tx, s.holder, object.Memory, block)
	s.block = block
	return block.addr, nil
}

// OwnBytes gives the size of the block that Ensure gave.
func (s *Scratch) OwnBytes() int {
	if s.block == nil {
		return 0
	}
	return s.block.bytes
}

// Bytes gives the size of the block and of the one beside it.
func (s *Scratch) Bytes() int {
	if s.beside == nil {
		return s.OwnBytes()
	}
	return s.OwnBytes() + s.beside.Bytes()
}

// Free gives the blocks back. On a GPU it may wait.
func (s *Scratch) Free() {
	if s.beside != nil {
		s.beside.clear()
	}
	s.clear()
	if s.memory.accelerator != nil {
		s.memory.dropScratch()
	}
}

func (s *Scratch) clear() {
	tx := registry.Begin()
	defer tx.End()
	s.slot.Clear(tx)
	for i := range s.outgrown {
		s.outgrown[i].Clear(tx)
	}
	s.block, s.outgrown = nil, nil
}
