package compute

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/internal/host/affinity"
	"github.com/rnnshim/rnnshim/internal/host/env"
	"github.com/rnnshim/rnnshim/internal/objects/object"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
)

// MaxThreads is the most threads that a handle can be set to use.
const MaxThreads = 1024

// Stream is a GPU's queue of work, such as a cudaStream_t. 0 is the default stream.
type Stream uintptr

// forDriver turns a stand-in runtime's stream, which no driver knows, into the default one.
func (s Stream) forDriver() Stream {
	if object.ID(s).Kind() == object.Stream {
		return 0
	}
	return s
}

// Handle is the object behind a device.Handle: a back end with its settings, scratch
// memory and plans.
type Handle struct {
	registry.Header
	backend        Backend
	capturer       Capturer // the back end, if it is one
	memory         *mem.Manager
	defaultThreads int

	// A call reads these without the registry's lock.
	threads atomic.Int64 // 0 means defaultThreads
	stream  atomic.Uintptr

	turn sync.Mutex // held for a compute call; guards what follows
	room
	graphs   []*graphRoom
	cache    planCache
	unkept   Plan // of the current call, if it is not worth caching
	hints    [maxOperands]mem.Hint
	layer    Layer                   // the one at work
	template *Layer                  // that it was copied from
	outgoing [len(Header{}) * 8]byte // words on their way to the device
}

// maxOperands is the most buffers that a call has.
const maxOperands = 16

// NewHandle makes a handle for a back end, which it then owns. The caller owns the handle.
func NewHandle(backend Backend) (object.ID, error) {
	memory := backend.Memory()
	threads, err := env.Count("RNNSHIM_THREADS", MaxThreads, 0)
	if err == nil {
		err = memory.CheckSettings()
	}
	if err != nil {
		backend.Close()
		return 0, err
	}
	if threads == 0 {
		threads = min(affinity.Current().Processors(), MaxThreads)
	}
	h := &Handle{backend: backend, memory: memory, defaultThreads: threads}
	h.capturer, _ = backend.(Capturer)
	tx := registry.Begin()
	defer tx.End()
	id := tx.Add(object.Handle, h)
	h.scratch, h.workspace = memory.NewScratch(id, "handle scratch"), memory.NewScratch(id, "handle workspace")
	return id, nil
}

// FindHandle gives the live handle with an ID, which may be a device.Handle.
func FindHandle[ID ~uint64](tx *registry.Tx, id ID) (*Handle, error) {
	return registry.Find[*Handle](tx, object.ID(id), object.Handle, "")
}

// Release implements [registry.Releaser].
func (h *Handle) Release() {
	h.backend.Close()
	h.free()
	for _, g := range h.graphs {
		g.watch.Close()
		g.free()
	}
}

// Shed frees whichever of the scratch and the workspace is larger than so many bytes.
func (h *Handle) Shed(keptBytes int) {
	h.turn.Lock()
	defer h.turn.Unlock()
	for _, kept := range [...]*mem.Scratch{&h.scratch, &h.workspace} {
		if kept.Bytes() > keptBytes {
			kept.Free()
		}
	}
}

// Spinner is a back end whose threads stay on their processors for a moment after a call.
type Spinner interface {
	// YieldProcessors has them sleep at once. No call is running.
	YieldProcessors()
}

// YieldProcessors waits for the handle's turn, and has its threads sleep until the next call.
func (h *Handle) YieldProcessors() {
	if spinner, spins := h.backend.(Spinner); spins {
		h.turn.Lock()
		defer h.turn.Unlock()
		spinner.YieldProcessors()
	}
}

// Info describes the back end, but not its hardware.
func (h *Handle) Info() Info { return h.backend.Info() }

// Memory gives the manager of the device's memory.
func (h *Handle) Memory() *mem.Manager { return h.memory }

// SetThreads sets the most CPU threads that a call uses. 0 restores the default.
func (h *Handle) SetThreads(threads int) { h.threads.Store(int64(threads)) }

// Threads gives the most CPU threads that a call uses.
func (h *Handle) Threads() int { return cmp.Or(int(h.threads.Load()), h.defaultThreads) }

// SetStream sets the stream on which later calls queue their work.
func (h *Handle) SetStream(stream Stream) { h.stream.Store(uintptr(stream)) }

// Stream gives what SetStream set.
func (h *Handle) Stream() Stream { return Stream(h.stream.Load()) }
