package problem

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/rnnshim/rnnshim/device"
)

// Hazards makes a problem's buffers as awkward as a caller's may be. Guard
// bytes surround every buffer in any case.
type Hazards struct {
	// Shift starts each buffer this many elements past an aligned address.
	Shift int
	// Junk fills every byte that holds no input: padding, outputs, and work
	// and reserve space. Nil means 0xff, which is NaN in every type.
	Junk *byte
}

const (
	guardBytes = 256
	guardValue = 0xfb // a huge number in every type, so that reading a guard shows too
)

// Buffers is what a compute call is given. A missing entry is a NULL pointer.
type Buffers map[Tensor]device.Buffer

// Memory is a problem's device buffers.
type Memory struct {
	// Buffers may be changed between calls, to pass something else.
	Buffers Buffers

	manager *device.Memory
	element element
	shift   int
	junk    byte
	blocks  map[Tensor]*block
}

type block struct {
	whole       device.Buffer
	start, size int
	placement   placement
	gap         []byte // what an element outside the placement must hold; nil for junk
}

func newMemory(manager *device.Memory, e element, hazards Hazards) *Memory {
	m := &Memory{Buffers: Buffers{}, manager: manager, element: e, shift: hazards.Shift, junk: 0xff, blocks: map[Tensor]*block{}}
	if hazards.Junk != nil {
		m.junk = *hazards.Junk
	}
	return m
}

// allocate makes a buffer full of junk.
func (m *Memory) allocate(name Tensor, size int) error {
	b := &block{start: guardBytes + m.shift*m.element.size, size: size}
	switch name {
	case States, RecurrentStates:
		b.start = guardBytes + m.shift*4 // its elements are 32-bit words
	case PreparedW:
		b.start = guardBytes
	}
	var err error
	if b.whole, err = m.manager.Allocate(b.start+size+guardBytes, string(name)); err != nil {
		return err
	}
	m.blocks[name] = b
	m.Buffers[name] = b.whole.Slice(b.start, size)
	if err := m.manager.Fill(b.whole, guardValue, b.whole.Bytes()); err != nil {
		return err
	}
	return m.Spoil(name)
}

// place makes a tensor's buffer and, unless values is nil, writes them.
func (m *Memory) place(name Tensor, p placement, values []float64) error {
	if err := m.allocate(name, p.elements*m.element.size); err != nil {
		return err
	}
	m.blocks[name].placement = p
	if values == nil {
		return nil
	}
	return m.Write(name, values)
}

// Spoil fills those of the named buffers that exist with junk.
func (m *Memory) Spoil(names ...Tensor) (err error) {
	for _, name := range names {
		if b := m.blocks[name]; b != nil {
			err = errors.Join(err, m.manager.Fill(b.whole.Slice(b.start, b.size), m.junk, b.size))
		}
	}
	return err
}

// Write sets a tensor's values, with junk between them.
func (m *Memory) Write(name Tensor, values []float64) error {
	b := m.blocks[name]
	data := bytes.Repeat([]byte{m.junk}, b.size)
	for i, offset := range b.placement.offsets {
		m.element.store(data[offset*m.element.size:], values[i])
	}
	return m.SetBytes(name, data)
}

// SetBytes overwrites the start of a buffer.
func (m *Memory) SetBytes(name Tensor, data []byte) error {
	b := m.blocks[name]
	return m.manager.Copy(b.whole.Slice(b.start, b.size), device.BufferOf(data), len(data))
}

// Bytes copies back a whole buffer.
func (m *Memory) Bytes(name Tensor) ([]byte, error) {
	b := m.blocks[name]
	return m.download(b.whole.Slice(b.start, b.size))
}

func (m *Memory) download(buffer device.Buffer) ([]byte, error) {
	data := make([]byte, buffer.Bytes())
	return data, m.manager.Copy(device.BufferOf(data), buffer, len(data))
}

// wait copies a byte of a buffer's guard, since a copy waits for the device.
func (m *Memory) wait(name Tensor) error {
	_, err := m.download(m.blocks[name].whole.Slice(0, 1))
	return err
}

// Sizes gives the bytes of each buffer.
func (m *Memory) Sizes() map[Tensor]int {
	sizes := map[Tensor]int{}
	for name, b := range m.blocks {
		sizes[name] = b.size
	}
	return sizes
}

// Read copies back the outputs that the problem asks of these stages, and checks
// their padding and every guard.
func (m *Memory) Read(stages ...Stage) (Values, error) {
	values := Values{}
	for _, stage := range stages {
		for _, name := range stage.Outputs() {
			if m.blocks[name] == nil {
				continue
			}
			var err error
			if values[name], err = m.Values(name); err != nil {
				return nil, err
			}
		}
	}
	return values, m.CheckGuards()
}

// Values copies back one tensor, and checks what lies between its elements.
func (m *Memory) Values(name Tensor) ([]float64, error) {
	data, err := m.Bytes(name)
	if err != nil {
		return nil, err
	}
	b, size := m.blocks[name], m.element.size
	gap := b.gap
	if gap == nil {
		gap = bytes.Repeat([]byte{m.junk}, size)
	}
	values := make([]float64, len(b.placement.offsets))
	for i, offset := range b.placement.offsets {
		values[i] = m.element.load(data[offset*size:])
		copy(data[offset*size:], gap)
	}
	for i := range b.placement.elements {
		if got := data[i*size:][:size]; !bytes.Equal(got, gap) {
			return nil, fmt.Errorf("%s: element %d is padding and holds %v, want %v", name, i, m.element.load(got), m.element.load(gap))
		}
	}
	return values, nil
}

// CheckGuards fails if anything was written just outside a buffer.
func (m *Memory) CheckGuards() error {
	for name, b := range m.blocks {
		for side, start := range map[string]int{"before": b.start - guardBytes, "after": b.start + b.size} {
			guard, err := m.download(b.whole.Slice(start, guardBytes))
			if err != nil {
				return err
			}
			if bytes.Count(guard, []byte{guardValue}) != guardBytes {
				return fmt.Errorf("%s: the guard %s the buffer was overwritten", name, side)
			}
		}
	}
	return nil
}

func (m *Memory) free() (err error) {
	for _, b := range m.blocks {
		err = errors.Join(err, m.manager.Free(b.whole))
	}
	clear(m.blocks)
	return err
}
