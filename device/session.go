package device

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/status"
)

// Session is one compute call's turn on a handle:
//
//	session, err := handle.Open()
//	...
//	defer session.Close(&err)
//	session.Require(...) // for each buffer
//	backend, err := session.Begin(work)
type Session struct {
	handle  *handle
	threads int
	stream  Stream
	refusal error
	begun   bool
}

// Open waits for the handle's turn.
func (h Handle) Open() (Session, error) {
	var s Session
	err := h.with(func(tx *descriptor.Tx, o *handle) {
		tx.Pin(o)
		s = Session{handle: o, threads: o.threadLimit(), stream: o.stream.forDriver()}
	})
	if err == nil {
		s.handle.turn.Lock()
	}
	return s, err
}

// Require checks that a buffer has the given bytes and alignment, which is the size of its
// elements unless it is [Buffer.Untyped]. The first failure is kept for Begin to return.
func (s *Session) Require(name string, buffer Buffer, bytes, alignment int) {
	if s.refusal != nil {
		return
	}
	if buffer.floatBytes != 0 && buffer.floatBytes != alignment && bytes != 0 {
		s.refusal = status.BadParameter.Errorf("%s is a slice of float%d, want one of its descriptor's type, which has %d bits", name, 8*buffer.floatBytes, 8*alignment)
		return
	}
	memory := s.handle.backend.Memory()
	s.refusal = memory.Check(name, buffer, bytes, alignment)
	switch {
	case s.refusal != nil || bytes == 0:
	case memory.accelerator != nil:
		s.refusal = memory.checkReach(name, buffer)
	default:
		memory.WarnIfHostPointer(name, buffer)
	}
}

// Allow is Require for a buffer that may be NULL.
func (s *Session) Allow(name string, buffer Buffer, bytes, alignment int) {
	if !buffer.IsNull() {
		s.Require(name, buffer, bytes, alignment)
	}
}

// Workspace is Require for a workspace, and gives its address. For the zero
// Buffer it gives one that the handle keeps. Call it after the other checks.
func (s *Session) Workspace(given Buffer, bytes, alignment int) (addr Addr) {
	if given != (Buffer{}) {
		s.Require("the workspace", given.Untyped(), bytes, alignment)
		return given.addr
	}
	if s.refusal == nil {
		addr, s.refusal = s.handle.workspace.Ensure(bytes)
	}
	return addr
}

// Refusal gives the first failure of the checks so far.
func (s *Session) Refusal() error { return s.refusal }

// Preparer gives the back end if it is one, and otherwise nil.
func (s *Session) Preparer() Preparer {
	preparer, _ := s.handle.backend.(Preparer)
	return preparer
}

// Begin ends the checks and starts the work. If it succeeds, nothing but a
// memory fault or a device error can fail the call.
func (s *Session) Begin(work Work) (Backend, error) {
	if s.refusal != nil {
		return nil, s.refusal
	}
	work.Stream, work.Threads, work.Scratch = s.stream, s.threads, &s.handle.scratch
	if err := s.handle.backend.Begin(work); err != nil {
		return nil, err
	}
	s.begun = true
	return s.handle.backend, nil
}

// Close ends the turn. It must be deferred, since it turns a memory fault into
// *err, as it does a back end's failure.
func (s *Session) Close(err *error) {
	if recovered := recover(); recovered != nil {
		*err = status.FromPanic(recovered)
	}
	if s.begun {
		if failure := s.handle.backend.End(); *err == nil {
			*err = failure
		}
	}
	s.handle.turn.Unlock()
	tx := descriptor.Begin()
	defer tx.End()
	tx.Unpin(s.handle)
}
