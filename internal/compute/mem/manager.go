// Package mem manages a device's memory, and checks the buffers that calls are given.
package mem

import (
	"cmp"
	"container/list"
	"math"
	"sync"
	"sync/atomic"

	"github.com/google/btree"

	"github.com/rnnshim/rnnshim/internal/host/env"
	"github.com/rnnshim/rnnshim/internal/objects/object"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/status"
)

// Allocator is a device's own memory calls, which a [Manager] manages. It is
// called by one goroutine at a time, except for Copy and Fill.
type Allocator interface {
	// Allocate gives an address that is a multiple of [Alignment].
	Allocate(bytes int) (Addr, error)
	// Retire gives a block's memory back but keeps its addresses from reuse until
	// Free, so that a stale pointer is recognised. It reports whether it could.
	Retire(addr Addr, bytes int) bool
	Free(addr Addr, bytes int)
	// Copy takes the host's addresses as well as the device's.
	Copy(dst, src Addr, bytes int) error
	Fill(dst Addr, value byte, bytes int) error
}

// Alignment divides the address of every managed block.
const Alignment = 256

// Manager manages one device's memory: labelled blocks, a pool of freed ones, a
// limit, statistics, and bounds checks. It is safe for concurrent use.
type Manager struct {
	allocator   Allocator
	accelerator Accelerator // the allocator, if it is one
	badSetting  error       // from the environment

	standsInForGPU atomic.Bool
	admitted       admitted

	published atomic.Pointer[index] // a copy of blocks, for the checks

	mutex     sync.RWMutex
	blocks    *index // live, pooled and retired
	pool      pool
	retired   retired
	limit     int
	failAfter int // allocations until one fails on purpose; 0 for never
	total     Usage
	labels    map[string]*Usage
	counters  Counters
}

// NewManager makes the manager for a device. RNNSHIM_MEMORY_LIMIT,
// RNNSHIM_POOL_LIMIT and RNNSHIM_FAIL_ALLOCATION give its first settings; if one
// is malformed, allocating and making a handle fail and say so.
func NewManager(allocator Allocator) *Manager {
	limit, badLimit := env.Bytes("RNNSHIM_MEMORY_LIMIT", 0)
	poolLimit, badPoolLimit := env.Bytes("RNNSHIM_POOL_LIMIT", DefaultPoolLimit)
	failAfter, badFailAfter := env.Count("RNNSHIM_FAIL_ALLOCATION", math.MaxInt, 0)
	m := &Manager{
		allocator: allocator,
		blocks:    btree.NewG(16, func(a, b indexed) bool { return a.addr < b.addr }),
		pool:      pool{limit: poolLimit, bySize: map[int][]*Block{}},
		limit:     limit,
		failAfter: failAfter,
		labels:    map[string]*Usage{},
	}
	m.publish()
	m.accelerator, _ = allocator.(Accelerator)
	m.badSetting = cmp.Or(badLimit, badPoolLimit, badFailAfter)
	return m
}

// CheckSettings reports a malformed variable. It makes a new error each time, since a
// call writes its name in it.
func (m *Manager) CheckSettings() error {
	if m.badSetting == nil {
		return nil
	}
	return status.BadParameter.Errorf("%v", m.badSetting)
}

// Block is one allocation, as an object of kind memory.
type Block struct {
	registry.Header
	memory *Manager
	addr   Addr
	bytes  int
	label  string
	// A compute call allocates or frees it, and so must not wait for the device.
	neverWaits bool
	isCaptured bool // it is allocated while a graph is captured
	guards     guards
	mark       mark

	freed   atomic.Bool
	guarded atomic.Bool // its guards are filled, and have not been reported

	// The manager's mutex guards the rest.
	usage     *Usage
	queued    *list.Element // in the pool
	unwritten []sighting    // that have been warned of
}

// Buffer gives the block's memory.
func (b *Block) Buffer() Buffer { return BufferAt(b.addr, b.bytes) }

// Footprint implements [registry.Sized].
func (b *Block) Footprint() (bytes int64, label string) { return int64(b.bytes), b.label }

// Allocate gives a buffer that the caller owns, with any contents; while leaks
// are tracked it is filled with NaNs. The label names it in statistics and
// reports. Size 0 allocates nothing and gives NULL.
func (m *Manager) Allocate(bytes int, label string) (Buffer, error) {
	if bytes == 0 {
		return Buffer{}, nil
	}
	if bytes < 0 {
		return Buffer{}, status.BadParameter.Errorf("the size is %d bytes, want 0 or more", bytes).About(object.Memory, 0)
	}
	block := &Block{memory: m, bytes: bytes, label: tidyLabel(label)}
	if trace.Tracking() {
		block.mark = nextMark()
	}
	if _, err := m.provide(block); err != nil {
		return Buffer{}, err
	}
	tx := registry.Begin()
	defer tx.End()
	tx.Add(object.Memory, block)
	return block.Buffer(), nil
}

// NewBlock allocates a block for a slot to own. Until one does, it is given
// back with Release.
func (m *Manager) NewBlock(bytes int, label string) (*Block, error) {
	if bytes < 1 {
		return nil, status.BadParameter.Errorf("the size is %d bytes, want 1 or more", bytes).About(object.Memory, 0)
	}
	return m.provide(&Block{memory: m, bytes: bytes, label: tidyLabel(label)})
}

func (m *Manager) provide(block *Block) (*Block, error) {
	block.guards = m.guardsFor(block.bytes)
	live, err := m.place(block)
	if err != nil {
		return nil, err
	}
	trace.Allocated(int64(block.bytes), int64(live))
	if err = block.raiseGuards(); err == nil && trace.Tracking() && !block.neverWaits {
		err = block.fillFresh()
	}
	if err != nil {
		block.Release()
		return nil, err
	}
	return block, nil
}

// place gives a block its address, and returns the bytes that are then live.
func (m *Manager) place(block *Block) (live int, err error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if err := m.CheckSettings(); err != nil {
		return 0, err
	}
	if block.addr, err = m.obtain(block); err != nil {
		m.counters.Failures++
		return 0, m.refusal(block, err)
	}
	m.counters.Allocations++
	m.blocks.ReplaceOrInsert(indexed{block.addr, block})
	m.publish()
	block.usage = m.usageOf(block.label)
	m.account(block, block.bytes, 0)
	return m.total.Live, nil
}

func (m *Manager) refusal(block *Block, cause error) error {
	err := status.OutOfMemory.Errorf("cannot allocate %d bytes for %q with %d live: %v", block.bytes, block.label, m.total.Live, cause)
	if status.Of(cause) == status.DeviceError {
		err.Code = status.DeviceError
	} else if m.accelerator != nil {
		err.Message += " (" + m.Hardware().String() + ")"
	}
	return err.About(object.Memory, 0)
}

func (m *Manager) obtain(block *Block) (Addr, error) {
	bytes := block.bytes
	if m.failAfter > 0 {
		if m.failAfter--; m.failAfter == 0 {
			return 0, status.OutOfMemory.Errorf("this allocation was set to fail")
		}
	}
	if block.isCaptured { // the pool cannot be given back without a wait
		if m.limit > 0 && bytes > m.limit-m.total.Live-m.total.Pooled {
			return 0, status.OutOfMemory.Errorf("the limit is %d, and %d are pooled", m.limit, m.total.Pooled)
		}
		return m.allocator.Allocate(bytes)
	}
	if m.limit > 0 && bytes > m.limit-m.total.Live {
		m.shrinkPool(0)
		return 0, status.OutOfMemory.Errorf("the limit is %d", m.limit)
	}
	if same := m.pool.bySize[bytes]; len(same) > 0 && same[len(same)-1].guards == block.guards && !block.neverWaits {
		// Work that was queued before the pooled block was freed may still use it.
		if err := m.wait(); err != nil {
			return 0, err
		}
		return m.reuse(bytes), nil
	}
	if m.limit > 0 {
		m.shrinkPool(m.limit - m.total.Live - bytes)
	}
	_, withGuards := block.allocation()
	addr, err := m.allocator.Allocate(withGuards)
	if err != nil {
		m.shrinkPool(0)
		m.forgetRetired(bounds{})
		addr, err = m.allocator.Allocate(withGuards)
	}
	return addr.Plus(block.guards.before), err
}

// Free frees a buffer from Allocate. Freeing NULL succeeds.
func (m *Manager) Free(buffer Buffer) error {
	if buffer.IsNull() {
		return nil
	}
	block := m.BlockAt(buffer.addr)
	tx := registry.Begin()
	defer tx.End()
	if block == nil || block.ID() == 0 { // a block without an ID was never handed out
		return status.UnknownHandle.Errorf("the address %#x is not that of a block from this library", buffer.addr).About(object.Memory, 0)
	}
	if block.addr != buffer.addr {
		return status.UnknownHandle.Errorf("the address %#x is %d bytes into the block %q, want its start", buffer.addr, buffer.addr-block.addr, block.label).About(object.Memory, block.ID())
	}
	return tx.Destroy(block.ID(), object.Memory)
}

// Copy copies bytes within the device, or between it and the host. On the host
// the two may overlap.
func (m *Manager) Copy(dst, src Buffer, bytes int) error {
	defer dst.KeepAlive()
	defer src.KeepAlive()
	if err := cmp.Or(m.Check("the destination", dst, bytes, 1), m.Check("the source", src, bytes, 1)); err != nil || bytes == 0 {
		return err
	}
	return m.allocator.Copy(dst.addr, src.addr, bytes)
}

// Fill sets bytes to a value.
func (m *Manager) Fill(dst Buffer, value byte, bytes int) error {
	defer dst.KeepAlive()
	if err := m.Check("the destination", dst, bytes, 1); err != nil || bytes == 0 {
		return err
	}
	return m.allocator.Fill(dst.addr, value, bytes)
}

// SetLimit bounds the live and pooled bytes together. An allocation that would
// pass the limit fails, once the pool has been given back. 0 means no limit.
func (m *Manager) SetLimit(bytes int) error {
	return m.set("the limit", bytes, func() {
		if m.limit = bytes; bytes > 0 {
			m.shrinkPool(bytes - m.total.Live)
		}
	})
}

// FailAllocation makes the nth allocation from now fail, once, to test what
// happens then. 0 cancels it.
func (m *Manager) FailAllocation(nth int) error {
	return m.set("the number of the allocation", nth, func() { m.failAfter = nth })
}

func (m *Manager) set(name string, value int, apply func()) error {
	if value < 0 {
		return status.BadParameter.Errorf("%s is %d, want 0 or more", name, value)
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	apply()
	return nil
}
