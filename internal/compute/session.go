package compute

import (
	"cmp"
	"encoding/binary"
	"runtime/debug"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/internal/objects/object"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
	"github.com/rnnshim/rnnshim/status"
)

// Session is one compute call's turn on a handle:
//
//	session.Pin(tx, handle) // in the transaction that reads the call's descriptors
//	...
//	defer session.Close(&err)
//	session.Wait()
//	plan := FindPlan(...)   // or else session.Plan and session.Keep
//	session.Require(...)    // for each buffer
//	backend, err := session.Begin(plan)
//
// The zero Session has no handle, and closing it does nothing.
type Session struct {
	handle         *Handle
	room           *room // with the stream, once the call has needed either
	stream         Stream
	threads        int
	operands       uint        // checked so far
	blocks         mem.Version // when the turn began
	refusal        error
	hasTurn, begun bool
	catchesFaults  bool // the goroutine did not before
}

// Pin keeps a handle until the session is closed.
func (s *Session) Pin(tx *registry.Tx, id object.ID) error {
	h, err := FindHandle(tx, id)
	if err == nil {
		tx.Pin(h)
		s.handle = h
	}
	return err
}

// TryPin is Pin without the registry's lock. It fails if the handle has been destroyed.
func (s *Session) TryPin(h *Handle) bool {
	if !h.TryPin() {
		return false
	}
	s.handle = h
	return true
}

// Wait waits for the handle's turn, unless the session has it. It belongs outside any transaction.
func (s *Session) Wait() {
	if !s.hasTurn {
		s.handle.turn.Lock()
		s.hasTurn, s.threads, s.blocks = true, s.handle.Threads(), s.handle.memory.Version()
	}
}

// Open is Pin and Wait, for a call that reads no descriptor.
func Open[ID ~uint64](id ID) (s Session, err error) {
	tx := registry.Begin()
	err = s.Pin(tx, object.ID(id))
	tx.End()
	if err == nil {
		s.Wait()
	}
	return s, err
}

// Threads gives the most CPU threads that the call uses.
func (s *Session) Threads() int { return s.threads }

// Handle gives the handle that is pinned.
func (s *Session) Handle() *Handle { return s.handle }

// Require checks that a buffer has the given bytes and alignment, which is the size of its
// elements unless it is [mem.Buffer.Untyped]. The first failure is kept for Begin to return.
func (s *Session) Require(name string, buffer mem.Buffer, bytes, alignment int) {
	// A program tends to pass the same memory in the same place, so each place has a hint.
	hint := &s.handle.hints[s.operands%maxOperands]
	if s.operands++; !hint.Vouches(s.blocks, &buffer, bytes, alignment) && s.refusal == nil {
		s.refusal = s.handle.memory.Require(hint, name, &buffer, bytes, alignment)
	}
}

// Allow is Require for a buffer that may be NULL.
func (s *Session) Allow(name string, buffer mem.Buffer, bytes, alignment int) {
	if !buffer.IsNull() {
		s.Require(name, buffer, bytes, alignment)
	}
}

// Workspace is Require for a workspace, and gives its address. For the zero
// Buffer it gives one that the handle keeps. Call it after the other checks.
func (s *Session) Workspace(given mem.Buffer, bytes, alignment int) (addr Addr) {
	if given != (mem.Buffer{}) {
		s.Require("the workspace", given.Untyped(), bytes, alignment)
		return given.Addr()
	}
	if s.findRoom(); s.refusal == nil {
		addr, s.refusal = s.room.workspace.Ensure(bytes)
	}
	return addr
}

func (s *Session) findRoom() {
	if s.room != nil {
		return
	}
	h := s.handle
	if s.room, s.stream = &h.room, h.Stream().forDriver(); h.capturer != nil && s.refusal == nil {
		s.room, s.refusal = h.roomOn(s.stream)
	}
}

// IsCaptured reports whether the call's work goes into a graph, to be run any number of times.
func (s *Session) IsCaptured() bool {
	s.findRoom()
	return s.room.scratch.IsCaptured()
}

// Refuse adds a failure to the checks.
func (s *Session) Refuse(err error) { s.refusal = cmp.Or(s.refusal, err) }

// Refusal gives the first failure of the checks so far.
func (s *Session) Refusal() error { return s.refusal }

// Preparer gives the back end if it is one, and otherwise nil.
func (s *Session) Preparer() Preparer {
	preparer, _ := s.handle.backend.(Preparer)
	return preparer
}

// Reducer gives the back end if it is one, and otherwise nil.
func (s *Session) Reducer() Reducer {
	reducer, _ := s.handle.backend.(Reducer)
	return reducer
}

// MultipliesHalves reports whether the back end is a [HalfMultiplier] for a type.
func (s *Session) MultipliesHalves(dataType descriptor.DataType) bool {
	multiplier, ok := s.handle.backend.(HalfMultiplier)
	return ok && multiplier.MultipliesHalves(dataType)
}

// Binder gives the back end if it is one, and otherwise nil.
func (s *Session) Binder() Binder {
	binder, _ := s.handle.backend.(Binder)
	return binder
}

// Plan asks the back end how it will do some work.
func (s *Session) Plan(work Work) (Plan, error) {
	choices, err := s.handle.backend.Choose(work, s.threads)
	return Plan{Work: work, Threads: s.threads, Choices: choices}, err
}

// Begin ends the checks and starts the work. If it succeeds, nothing but a
// memory fault or a device error can fail the call.
func (s *Session) Begin(plan *Plan) (Backend, error) {
	if s.findRoom(); s.refusal != nil {
		return nil, s.refusal
	}
	h := s.handle
	if err := h.backend.Begin(plan, s.stream, &s.room.scratch); err != nil {
		return nil, err
	}
	s.begun = true
	return h.backend, nil
}

// BeginOnHost is Begin for work that is all done by a [Bound] and by the caller's own copies.
func (s *Session) BeginOnHost() error {
	if !debug.SetPanicOnFault(true) {
		s.catchesFaults = true
	}
	return s.refusal
}

// PlanAndBegin is Plan and Begin, for work whose plan is quicker to make than to find.
func (s *Session) PlanAndBegin(work Work) (_ Backend, err error) {
	if s.refusal != nil {
		return nil, s.refusal
	}
	if s.handle.unkept, err = s.Plan(work); err != nil {
		return nil, err
	}
	return s.Begin(&s.handle.unkept)
}

// Layer gives a copy of a plan's layer for the call to put its addresses in. A layer is large,
// so the handle keeps the last copy, with the addresses that it was given then.
func (s *Session) Layer(template *Layer) *Layer {
	h := s.handle
	if h.template != template {
		h.layer, h.template = *template, template
	}
	return &h.layer
}

// WriteWords writes part of a [Header] to the device, once the work has begun.
func (s *Session) WriteWords(dst Addr, words ...uint64) {
	bytes := s.handle.outgoing[:0]
	for _, word := range words {
		bytes = binary.LittleEndian.AppendUint64(bytes, word)
	}
	s.handle.backend.Write(dst, bytes)
}

// Peek is [Backend.Peek], once the work has begun.
func (s *Session) Peek(src Addr, words int) (Header, bool) { return s.handle.backend.Peek(src, words) }

// Close ends the turn. It must be deferred, since it turns a memory fault into
// *err, as it does a back end's failure.
func (s *Session) Close(err *error) { s.End(recover(), err) }

// End is Close for a deferred function that has called recover itself.
func (s *Session) End(recovered any, err *error) {
	if recovered != nil {
		*err = status.FromPanic(recovered)
	}
	h := s.handle
	if h == nil {
		return
	}
	if s.begun {
		if failure := h.backend.End(); *err == nil {
			*err = failure
		}
	}
	if s.catchesFaults {
		debug.SetPanicOnFault(false)
	}
	if s.hasTurn {
		h.turn.Unlock()
	}
	s.handle, s.room, s.hasTurn, s.begun, s.catchesFaults = nil, nil, false, false, false
	registry.Unpin(h)
}
