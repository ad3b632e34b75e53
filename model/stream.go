package model

import (
	"cmp"
	"errors"
	"runtime"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
)

// Stream feeds a model its input as it arrives, and carries the states from one
// call to the next. It is for one goroutine at a time.
type Stream[T Float] struct {
	model *Model[T]
	batch int
	// xStep and yStep are the elements in one step.
	xStep, yStep int
	onHost       bool

	closed  bool
	stepper rnn.Stepper
	sole    rnn.Sole
	handle  part // the stream's own, so that streams run side by side
}

// NewStream starts a stream of so many sequences side by side, from the file's initial states
// or else zeros. The caller owns it, and frees it with [Stream.Close].
func (m *Model[T]) NewStream(batch int) (_ *Stream[T], err error) {
	defer trace.Enter("model.Model.NewStream").Exit(&err)
	m.inUse.RLock()
	defer m.inUse.RUnlock()
	if err := cmp.Or(m.checkOpen(), checkBatchSize(batch)); err != nil {
		return nil, err
	}
	if m.config.Bidirectional {
		return nil, status.NotSupported.Errorf("a bidirectional RNN needs each sequence whole, so use Run")
	}
	if m.config.Reverse {
		return nil, status.NotSupported.Errorf("a reversed RNN starts at each sequence's end, so use Run")
	}
	handle, err := m.newHandle()
	if err != nil {
		return nil, err
	}
	stepper, err := m.network.NewStepper(handle, rnn.StepperConfig{Batch: batch, Weights: m.weights.Buffer, IsPrepared: true})
	if err != nil {
		return nil, errors.Join(err, handle.Destroy())
	}
	s := &Stream[T]{
		model: m, batch: batch, xStep: batch * m.InputSize(), yStep: batch * m.OutputSize(),
		onHost: m.memory == device.HostMemory(), stepper: stepper, sole: stepper.Sole(),
	}
	s.handle.adopt(descriptor.ID(stepper), descriptor.ID(handle))
	// A step shares no lock with the model, which may be closed under it. So the weights' memory
	// stays until the stream is closed too.
	m.weights.pin()
	if m.initial.isSet() {
		if err := s.Reset(); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// Step reads x, which is [batch][InputSize], and writes y, which is
// [batch][OutputSize]. The two may also hold several steps, one after another.
// On the CPU it shares no lock with other streams, and allocates nothing while the
// number of steps stays the same.
func (s *Stream[T]) Step(y, x []T) (err error) {
	call := trace.Enter("model.Stream.Step")
	if yAt, xAt := raw.Of(y), raw.Of(x); len(x) == s.xStep && len(y) == s.yStep && s.sole.Takes(yAt, xAt) {
		err = s.sole.Step(yAt, xAt)
	} else {
		err = s.stepWithChecks(y, x)
	}
	runtime.KeepAlive(x)
	runtime.KeepAlive(y)
	call.Exit(&err)
	return err
}

func (s *Stream[T]) stepWithChecks(y, x []T) error {
	if err := cmp.Or(s.checkOpen(), s.model.checkOpen()); err != nil {
		return err
	}
	steps, err := s.model.countSteps(s.batch, x)
	if err == nil {
		err = s.model.checkOutput(steps, s.batch, y)
	}
	if err != nil {
		return err
	}
	if !s.onHost {
		return s.stepOnGPU(device.BufferOf(y), device.BufferOf(x), steps)
	}
	return s.stepper.Step(device.BufferOf(y), device.BufferOf(x), steps)
}

// stepOnGPU is apart so that the CPU's arguments stay off the heap.
func (s *Stream[T]) stepOnGPU(y, x device.Buffer, steps int) error {
	return onDevice(s.model.memory, []*device.Buffer{&x}, []*device.Buffer{&y}, func() error { return s.stepper.Step(y, x, steps) })
}

// Reset puts back the states that the stream started from, to begin new sequences.
func (s *Stream[T]) Reset() (err error) {
	defer trace.Enter("model.Stream.Reset").Exit(&err)
	return s.Restore(State[T]{})
}

// Save copies the states into those of dst that are not nil.
func (s *Stream[T]) Save(dst State[T]) (err error) {
	defer trace.Enter("model.Stream.Save").Exit(&err)
	if err := cmp.Or(s.checkOpen(), s.model.checkState("given", s.batch, dst)); err != nil {
		return err
	}
	h, c := device.BufferOf(dst.H), device.BufferOf(dst.C)
	if !s.onHost {
		return s.saveFromGPU(h, c)
	}
	return s.stepper.Save(h, c)
}

func (s *Stream[T]) saveFromGPU(h, c device.Buffer) error {
	return onDevice(s.model.memory, nil, []*device.Buffer{&h, &c}, func() error { return s.stepper.Save(h, c) })
}

// Restore replaces the states with a copy of src, or where that is nil, as [Stream.Reset] does.
func (s *Stream[T]) Restore(src State[T]) (err error) {
	defer trace.Enter("model.Stream.Restore").Exit(&err)
	if err := cmp.Or(s.checkOpen(), s.model.checkState("given", s.batch, src)); err != nil {
		return err
	}
	if src, err = s.model.initial.complete(src, s.batch); err != nil {
		return err
	}
	h, c := device.BufferOf(src.H), device.BufferOf(src.C)
	if !s.onHost {
		return s.restoreToGPU(h, c)
	}
	return s.stepper.Restore(h, c)
}

func (s *Stream[T]) restoreToGPU(h, c device.Buffer) error {
	return onDevice(s.model.memory, []*device.Buffer{&h, &c}, nil, func() error { return s.stepper.Restore(h, c) })
}

// Close frees the stream, and not its model. Closing again does nothing.
func (s *Stream[T]) Close() (err error) {
	defer trace.Enter("model.Stream.Close").Exit(&err)
	if s.closed {
		return nil
	}
	s.closed = true
	defer s.model.weights.unpin()
	s.handle.free()
	return s.stepper.Destroy()
}

func (s *Stream[T]) checkOpen() error {
	if s.closed {
		return status.UseAfterDestroy.Errorf("the stream has been closed").About(descriptor.KindStepper, descriptor.ID(s.stepper))
	}
	return nil
}
