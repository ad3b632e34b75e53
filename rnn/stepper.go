package rnn

import (
	"sync"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/internal/compute/space"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/status"
)

// Stepper feeds an RNN its input as it arrives. It is bound once to its settings, weights and
// handle, and keeps the states from one call to the next, so a step checks only x and y.
// Any goroutine may use it, and its calls take turns.
//
// It borrows its handle, and prepared weights. Once either is gone, a call that needs it
// fails with [status.UseAfterDestroy], and the stepper must still be destroyed.
type Stepper descriptor.ID

// StepperConfig is what a stepper is bound to, beside its RNN and its handle.
type StepperConfig struct {
	Batch int // the number of sequences that run side by side
	// Prepared weights are borrowed, so many steppers can share them. Of any others the
	// stepper prepares a copy, and it does not look at the buffer again.
	Weights    device.Buffer
	IsPrepared bool
}

type stepper struct {
	registry.Header

	// What a bound step reads comes first, to take few cache lines from the weights.
	turn         sync.Mutex    // held for a call
	bound        compute.Bound // nil if every step goes through the handle
	handle       *compute.Handle
	memory       *mem.Manager
	weights      device.Buffer // prepared
	weightsSum   uint64        // from their header
	weightsBlock *mem.Block    // that they lie in, if the library manages it
	step         stepSizes
	xHint, yHint mem.Hint

	config  Config
	batch   int
	zoneout float64 // its rate
	states  [cells.MaxStates]device.Buffer
	plan    *plan // of the last call that went through the handle
	// owned has the states' block, and the copy of the weights if there is one. They stay
	// pinned until Release, so that a step needs no pin of its own.
	owned []*mem.Block
	slots []registry.Slot
}

func (o *stepper) ClearSlots(tx *registry.Tx) {
	for i := range o.slots {
		o.slots[i].Clear(tx)
	}
}

// Release implements [registry.Releaser]. It waits for a call that is running.
func (o *stepper) Release() {
	steppers.Remove(o)
	o.turn.Lock()
	defer o.turn.Unlock()
	for _, block := range o.owned {
		registry.Unpin(block)
	}
}

// steppers lets a step find its stepper without the registry's lock.
var steppers registry.Table[stepper, *stepper]

// NewStepper makes a stepper with zero states, which the caller owns. It copies the RNN's
// settings, so the descriptor may then be changed or destroyed. It runs inference, so of dropout
// there is only zoneout's mean, at the rate that it has now.
func (d Descriptor) NewStepper(h device.Handle, config StepperConfig) (s Stepper, err error) {
	defer trace.Enter("rnn.Descriptor.NewStepper").Exit(&err)
	o := &stepper{batch: config.Batch, weights: config.Weights}
	if err := o.findSettings(d, h); err != nil {
		return 0, err
	}
	if err := refuseCapture(h); err != nil {
		return 0, err
	}
	err = o.allocateStates()
	if err == nil && !config.IsPrepared {
		err = o.prepareCopy(h)
	}
	if err == nil {
		err = o.bind()
	}
	if err != nil {
		for _, block := range o.owned {
			block.Release()
		}
		return 0, err
	}
	return o.register(), nil
}

func (o *stepper) findSettings(d Descriptor, h device.Handle) error {
	var zoneout dropout.Snapshot
	defer zoneout.Release()
	tx := registry.Begin()
	defer tx.End()
	network, err := d.findSet(tx)
	if err != nil {
		return err
	}
	if o.handle, err = compute.FindHandle(tx, h); err != nil {
		return err
	}
	o.config, o.memory = network.config, o.handle.Memory()
	switch {
	case o.batch < 1:
		return status.BadParameter.Errorf("the batch size is %d, want 1 or more", o.batch)
	case o.config.Bidirectional:
		return status.NotSupported.Errorf("a bidirectional RNN needs each sequence whole, so it cannot be stepped")
	case o.config.Reverse:
		return status.NotSupported.Errorf("a reverse RNN needs each sequence whole, so it cannot be stepped")
	case o.config.Zoneout && network.recurrent.IsEmpty():
		warnOfIdleZoneout(network.ID())
	case o.config.Zoneout:
		if err := zoneout.TakeIfDropping(tx, &network.recurrent); err != nil {
			return blameRecurrent(err)
		}
		o.zoneout = zoneout.Config.Rate
	}
	return o.config.Validate()
}

// refuseCapture comes before any allocation, which might ruin the capture. In a graph, the weights
// would not be prepared until a replay, and each replay would zero the states.
func refuseCapture(h device.Handle) (err error) {
	session, err := compute.Open(h)
	if err != nil {
		return err
	}
	defer session.Close(&err)
	if session.IsCaptured() {
		return status.NotSupported.Errorf("the handle's stream is being captured into a graph, want the stepper made before that")
	}
	return session.Refusal()
}

func (o *stepper) allocate(bytes int, label string) (device.Buffer, error) {
	block, err := o.memory.NewBlock(bytes, label)
	if err != nil {
		return device.Buffer{}, err
	}
	o.owned = append(o.owned, block)
	return block.Buffer(), nil
}

func (o *stepper) allocateStates() error {
	c := &o.config
	vectorBytes := checked.Mul(c.Layers, o.batch, c.Type.Size())
	hBytes, cBytes := checked.Mul(vectorBytes, c.StateSize()), 0
	if c.spec().HasC() {
		cBytes = checked.Mul(vectorBytes, c.HiddenSize)
	}
	cAt := checked.RoundUp(hBytes, space.CacheLine)
	if checked.Add(cAt, cBytes) < 0 {
		return status.BadParameter.Errorf("the size of the states overflows 64 bits, with batch size %d", o.batch)
	}
	both, err := o.allocate(cAt+cBytes, "stream states")
	if o.states[0] = both.Slice(0, hBytes); cBytes > 0 {
		o.states[1] = both.Slice(cAt, cBytes)
	}
	return err
}

func (o *stepper) prepareCopy(h device.Handle) error {
	bytes, err := o.config.PreparedBytes(h)
	if err != nil {
		return err
	}
	given := o.weights
	if o.weights, err = o.allocate(bytes, "stepper weights"); err != nil {
		return err
	}
	return o.config.PrepareWeights(h, o.weights, given)
}

// bind plans a single step and takes all that it will need, checks the weights, and zeroes the states.
func (o *stepper) bind() (err error) {
	var c Call
	defer c.Close(&err)
	if err := o.open(&c, 1); err != nil {
		return err
	}
	r := c.follow(o.plan)
	r.prepared.require(&r.session, o.weights)
	if err := r.begin(&device.Buffer{}, &device.Buffer{}); err != nil {
		return err
	}
	if err := r.checkWeights(o.weights); err != nil {
		return err
	}
	o.weightsBlock, o.weightsSum = o.memory.BlockAt(o.weights.Addr()), r.prepared.header[sumWord]
	o.step = stepSizes{x: r.xPlan.bytes, y: r.yPlan.bytes, element: r.Type.Size()}
	o.copyStates(r.backend, o.states, [cells.MaxStates]device.Buffer{})
	if binder := r.session.Binder(); binder != nil && r.Type == r.compute && r.canBind() {
		o.bound = binder.Bind(r.layersToBind(o.weights.Addr(), [...]device.Addr{o.states[0].Addr(), o.states[1].Addr()}))
	}
	return nil
}

func (o *stepper) register() Stepper {
	tx := registry.Begin()
	defer tx.End()
	id := tx.Add(descriptor.KindStepper, o)
	o.slots = make([]registry.Slot, len(o.owned))
	for i, block := range o.owned {
		o.slots[i].Own(tx, id, descriptor.KindMemory, block)
		tx.Pin(block)
	}
	steppers.Add(o)
	return Stepper(id)
}

// Destroy frees the stepper, with its states and its copy of the weights if it has one. It
// waits for a call that is running on the stepper.
func (s Stepper) Destroy() (err error) {
	defer trace.Enter("rnn.Stepper.Destroy").Exit(&err)
	return registry.Destroy(descriptor.ID(s), descriptor.KindStepper)
}
