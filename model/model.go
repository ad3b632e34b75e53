package model

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
)

// Model is an RNN with its weights. Any number of goroutines may run it and
// stream from it at once.
type Model[T Float] struct {
	info    Info
	config  rnn.Config
	threads int
	device  string
	memory  *device.Memory // the device's

	inUse   sync.RWMutex // keeps the weights from being freed under Run
	closed  atomic.Bool
	runners *runners
	network rnn.Descriptor
	weights ownedBuffer      // prepared
	given   ownedBuffer      // the weights in their layout, on the host
	initial *initialState[T] // behind a pointer, since a Model is comparable
}

// Info describes the RNN as it was saved.
func (m *Model[T]) Info() Info { return m.info }

// InputSize gives the width of x.
func (m *Model[T]) InputSize() int { return m.config.InputSize }

// OutputSize gives the width of y: the forward direction's h, then the reverse's.
func (m *Model[T]) OutputSize() int { return m.config.OutputSize() }

// Close frees the model, once the calls of Run have ended. Its streams can no longer
// step, and must still be closed; the last of them gives the weights' memory back.
// Closing again does nothing.
func (m *Model[T]) Close() (err error) {
	defer trace.Enter("model.Model.Close").Exit(&err)
	m.inUse.Lock()
	defer m.inUse.Unlock()
	if m.closed.Swap(true) {
		return nil
	}
	m.weights.free()
	m.given.free()
	m.runners.free()
	return m.network.Destroy()
}

// State is the states of a batch: [layers·directions][batch][width], as in
// PyTorch. Only an LSTM has a C. Either may be nil.
type State[T Float] struct{ H, C []T }

// Batch is the operands of [Model.Run].
type Batch[T Float] struct {
	Size int // the number of sequences

	// X is [steps][Size][InputSize] and Y is [steps][Size][OutputSize]. BatchFirst
	// swaps the first two axes of both. Y may be nil if only the final states are wanted.
	X, Y       []T
	BatchFirst bool
	// Lengths has each sequence's steps, in any order; nil means all of them.
	// Beyond a sequence's end X is not read, and Y is set to 0.
	Lengths []int

	// Where Initial is nil it is the file's own, or else zeros. Final, where it is not nil,
	// receives the states after each sequence's last step. The two may be the same.
	Initial, Final State[T]
}

// Run computes a batch of whole sequences. The model keeps the threads and plans
// of a call for the next, until it is closed.
func (m *Model[T]) Run(batch Batch[T]) (err error) {
	defer trace.Enter("model.Model.Run").Exit(&err)
	if err := checkBatchSize(batch.Size); err != nil {
		return err
	}
	steps, err := m.countSteps(batch.Size, batch.X)
	if wantsOnlyStates := batch.Y == nil && (batch.Final.H != nil || batch.Final.C != nil); err == nil && !wantsOnlyStates {
		err = m.checkOutput(steps, batch.Size, batch.Y)
	}
	if err := cmp.Or(err, m.checkState("initial", batch.Size, batch.Initial), m.checkState("final", batch.Size, batch.Final)); err != nil {
		return err
	}
	if batch.Initial, err = m.initial.complete(batch.Initial, batch.Size); err != nil {
		return err
	}
	sequences := descriptor.SequenceConfig{Type: m.config.Type, Steps: steps, Batch: batch.Size, Width: m.InputSize(), Lengths: batch.Lengths}
	if batch.BatchFirst {
		sequences.Layout = descriptor.BatchMajor
	}

	m.inUse.RLock()
	defer m.inUse.RUnlock()
	if err := m.checkOpen(); err != nil {
		return err
	}
	r, isNew, err := m.takeRunner()
	if err != nil {
		return err
	}
	defer func() {
		if isNew && err != nil { // a call that fails leaves no object behind
			r.free()
		} else {
			m.runners.giveBack(r)
		}
	}()
	if err := r.describe(sequences, m.OutputSize()); err != nil {
		return err
	}
	args := rnn.ForwardArgs{
		XDesc: r.x, X: device.BufferOf(batch.X), HX: device.BufferOf(batch.Initial.H), CX: device.BufferOf(batch.Initial.C),
		YDesc: r.y, Y: device.BufferOf(batch.Y), HY: device.BufferOf(batch.Final.H), CY: device.BufferOf(batch.Final.C),
		Weights: m.weights.Buffer, IsPrepared: true,
	}
	if batch.Y == nil {
		unwanted, err := (*mem.Manager)(m.memory).NewBlock(r.y.Bytes(), "model operands")
		if err != nil {
			return err
		}
		defer unwanted.Release()
		args.Y = unwanted.Buffer()
	}
	if m.memory != device.HostMemory() {
		return m.forwardOnGPU(r.handle, args, batch.Y != nil)
	}
	return m.network.Forward(r.handle, args)
}

// forwardOnGPU is apart so that the CPU's arguments stay off the heap.
func (m *Model[T]) forwardOnGPU(handle device.Handle, args rnn.ForwardArgs, wantsY bool) error {
	inputs, outputs := []*device.Buffer{&args.X, &args.HX, &args.CX}, []*device.Buffer{&args.HY, &args.CY}
	if wantsY {
		outputs = append(outputs, &args.Y)
	}
	return onDevice(m.memory, inputs, outputs, func() error { return m.network.Forward(handle, args) })
}

func (m *Model[T]) checkOpen() error {
	if m.closed.Load() {
		return status.UseAfterDestroy.Errorf("the model has been closed").About(descriptor.KindRNN, descriptor.ID(m.network))
	}
	return nil
}

func checkBatchSize(batch int) error {
	if batch < 1 {
		return status.BadParameter.Errorf("the batch size is %d, want 1 or more", batch)
	}
	return nil
}

func (m *Model[T]) countSteps(batch int, x []T) (int, error) {
	perStep := checked.Mul(batch, m.InputSize())
	if len(x) == 0 || len(x)%perStep != 0 {
		return 0, status.BadParameter.Errorf("x has %d elements, want one or more steps of %d by %d", len(x), batch, m.InputSize())
	}
	return len(x) / perStep, nil
}

func (m *Model[T]) checkOutput(steps, batch int, y []T) error {
	if want := checked.Mul(steps, batch, m.OutputSize()); len(y) != want {
		return status.BadParameter.Errorf("y has %d elements, want %d (%d by %d by %d)", len(y), want, steps, batch, m.OutputSize())
	}
	return nil
}

// stateElements gives the sizes of h and c.
func (m *Model[T]) stateElements(batch int) (h, c int) {
	vectors := checked.Mul(m.config.Layers, m.config.Directions(), batch)
	if cells.Of(m.config.Cell).HasC() {
		c = checked.Mul(vectors, m.config.HiddenSize)
	}
	return checked.Mul(vectors, m.config.StateSize()), c
}

func (m *Model[T]) checkState(role string, batch int, state State[T]) error {
	switch h, c := m.stateElements(batch); {
	case state.H != nil && len(state.H) != h:
		return status.BadParameter.Errorf("the %s h has %d elements, want %d", role, len(state.H), h)
	case state.C != nil && c == 0:
		return status.BadParameter.Errorf("the cell is %v, which has no %s c", m.config.Cell, role)
	case state.C != nil && len(state.C) != c:
		return status.BadParameter.Errorf("the %s c has %d elements, want %d", role, len(state.C), c)
	}
	return nil
}
