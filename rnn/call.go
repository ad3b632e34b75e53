package rnn

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/compute/shapes"
	"github.com/rnnshim/rnnshim/internal/compute/space"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
)

// Call is one compute call's descriptors as they were at one moment, whatever other
// threads do meanwhile. Every API fills one in a single transaction, and then runs it:
//
//	var c rnn.Call
//	defer c.Close(&err)
//	tx := registry.Begin()
//	held.Lend(tx, &c), c.Pin(tx, handle), the settings and the shapes
//	tx.End()
//	c.Forward(&args)
//
// The settings and shapes need not be valid. They are checked and copied when a plan is
// made from them, so the slices in them need only last for the call.
type Call struct {
	Config Config
	X, Y   descriptor.SequenceConfig
	H, C   descriptor.TensorConfig // zero for dense states
	// Quiet keeps a warning off standard error, for an API whose vendor prints none.
	Quiet bool
	// FillsEmptyStates treats the final states of a sequence with no steps as padding, as cuDNN does. They
	// get the Fill of y, and the gradients of its initial states that of x.
	FillsEmptyStates bool

	id                 descriptor.ID
	dropout, recurrent dropout.Snapshot
	hasRecurrent       bool // its slot is filled, at whatever rate
	run                run
}

// hold takes the dropout descriptor in an RNN's slot, and the RNN's ID for warnings.
func (c *Call) hold(tx *registry.Tx, id descriptor.ID, slot *registry.Slot) error {
	c.id = id
	return c.dropout.TakeIfDropping(tx, slot)
}

// holdBoth is hold for both of an object's slots.
func (c *Call) holdBoth(tx *registry.Tx, o *object) error {
	if c.hasRecurrent = !o.recurrent.IsEmpty(); c.hasRecurrent {
		if err := c.recurrent.TakeIfDropping(tx, &o.recurrent); err != nil {
			return blameRecurrent(err)
		}
	}
	return c.hold(tx, o.ID(), &o.dropout)
}

// Pin takes the handle that the call runs on. A size query needs none.
func (c *Call) Pin(tx *registry.Tx, h device.Handle) error {
	return c.run.session.Pin(tx, descriptor.ID(h))
}

// Handle gives the handle that Pin took.
func (c *Call) Handle() *compute.Handle { return c.run.session.Handle() }

// DropsWithoutStates reports whether training would draw masks between layers from a descriptor with no states buffer.
func (c *Call) DropsWithoutStates() bool {
	return c.Config.Layers > 1 && c.dropout.Config.Rate > 0 && c.dropout.Config.States.IsNull()
}

// Backend is for adding to the work of a compute method that has succeeded, before Close.
func (c *Call) Backend() compute.Backend { return c.run.backend }

// Close ends the call. It must be deferred, since it turns a memory fault into *err, as it
// does a back end's failure. It belongs outside any transaction.
func (c *Call) Close(err *error) {
	c.run.session.End(recover(), err)
	c.dropout.Release()
	c.recurrent.Release()
}

// sources is the descriptors in a call's arguments.
type sources struct {
	x, y   descriptor.SequenceSource
	states [cells.MaxStates]descriptor.TensorSource
}

// find reads all of a call's descriptors, and is the only time that it takes the registry's lock.
func (c *Call) find(d Descriptor, h device.Handle, mode Mode, given *sources, buffers *stateBuffers) error {
	tx := registry.Begin()
	defer tx.End()
	if err := c.holdOwn(tx, d); err != nil {
		return err
	}
	return c.findOperands(tx, h, mode, given, buffers)
}

// findInput is find for a size query.
func (c *Call) findInput(d Descriptor, mode Mode, x descriptor.SequenceSource) error {
	tx := registry.Begin()
	defer tx.End()
	if err := c.holdOwn(tx, d); err != nil {
		return err
	}
	return c.findX(tx, mode, x)
}

func (c *Call) holdOwn(tx *registry.Tx, d Descriptor) error {
	o, err := d.findSet(tx)
	if err != nil {
		return err
	}
	c.Config = o.config
	return c.holdBoth(tx, o)
}

func (c *Call) findX(tx *registry.Tx, mode Mode, x descriptor.SequenceSource) error {
	if err := mode.Validate(); err != nil {
		return err
	}
	return findSequences(tx, &c.X, x, "x descriptor")
}

// findOperands takes nil buffers for the call that has neither y nor states.
func (c *Call) findOperands(tx *registry.Tx, h device.Handle, mode Mode, given *sources, buffers *stateBuffers) error {
	if err := c.findX(tx, mode, given.x); err != nil {
		return err
	}
	if buffers == nil {
		return c.Pin(tx, h)
	}
	if err := findSequences(tx, &c.Y, given.y, "y descriptor"); err != nil {
		return err
	}
	for state, source := range given.states {
		if source == nil || !c.uses(state, buffers) {
			continue
		}
		if id, isID := source.(descriptor.Tensor); isID && id == 0 {
			continue
		}
		shape, err := shapes.FindTensor(tx, source, stateRoles[state])
		if err != nil {
			return err
		}
		*c.stateShape(state) = shape.TensorConfig
	}
	return c.Pin(tx, h)
}

func findSequences(tx *registry.Tx, config *descriptor.SequenceConfig, source descriptor.SequenceSource, role string) error {
	shape, err := shapes.FindSequence(tx, source, role)
	if err == nil {
		*config = shape.SequenceConfig
	}
	return err
}

// run is a plan at work on one call's buffers.
type run struct {
	*plan
	session            compute.Session
	backend            compute.Backend
	workspace, reserve device.Addr
	ends               [cells.MaxStates]compute.StateEnds // of the first pass
}

func (c *Call) follow(p *plan) *run {
	c.run.plan = p
	return &c.run
}

// begin checks the temporary buffers, after all the others, and starts the work.
func (r *run) begin(workspace, reserve *device.Buffer) (err error) {
	r.workspace, r.reserve = space.Require(&r.session, r.TempSizes, r.Type, *workspace, *reserve)
	r.backend, err = r.session.Begin(&r.plan.backend)
	return err
}

func (r *run) inWorkspace(in region) compute.Matrix { return in.In(r.workspace, r.compute) }

// part gives all gates of a part, in weights of the compute type.
func (r *run) part(weights device.Addr, layer, direction int, part Part) compute.Matrix {
	return space.Block(r.locatePart(layer, direction, part), weights, r.compute)
}

func (r *run) weights(buffer device.Addr) space.Weights {
	return space.NewWeights(buffer, r.Type, r.weightElements, r.wideWeights, r.workspace)
}
