package rnn

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
)

// These names are here so that programs which named them still compile. Nothing in this
// module uses them.

// Snapshot is a descriptor as one compute call sees it.
//
// Deprecated: it serves the library itself, and any release may change it.
type Snapshot struct {
	Config Config
	held   Call
}

// NewSnapshot takes a snapshot of settings and a dropout slot, which must be released.
//
// Deprecated: it serves the library itself, and any release may change it.
func NewSnapshot(tx *registry.Tx, id descriptor.ID, config Config, slot *registry.Slot) (s Snapshot, err error) {
	s.Config = config
	err = s.held.hold(tx, id, slot)
	return s, err
}

// Snapshot takes a snapshot, which must be released.
//
// Deprecated: it serves the library itself, and any release may change it.
func (d Descriptor) Snapshot() (s Snapshot, err error) {
	tx := registry.Begin()
	defer tx.End()
	err = s.held.holdOwn(tx, d)
	s.Config = s.held.Config
	return s, err
}

// Release ends the snapshot.
func (s *Snapshot) Release() {
	s.held.dropout.Release()
	s.held.recurrent.Release()
}

func (s *Snapshot) call(find func(*Call, *registry.Tx) error, use func(*Call) error) (err error) {
	c := Call{Config: s.Config, id: s.held.id, dropout: s.held.dropout, recurrent: s.held.recurrent, hasRecurrent: s.held.hasRecurrent, Quiet: true}
	defer c.run.session.Close(&err)
	tx := registry.Begin()
	err = find(&c, tx)
	if tx.End(); err != nil {
		return err
	}
	return use(&c)
}

// TempSizes is [Descriptor.TempSizes].
func (s *Snapshot) TempSizes(mode Mode, x descriptor.SequenceSource) (sizes TempSizes, err error) {
	err = s.call(func(c *Call, tx *registry.Tx) error { return c.findX(tx, mode, x) }, func(c *Call) (err error) {
		sizes, err = c.TempSizes(mode)
		return err
	})
	return sizes, err
}

// Forward is [Descriptor.Forward].
func (s *Snapshot) Forward(h device.Handle, args ForwardArgs) error {
	find := func(c *Call, tx *registry.Tx) error {
		return c.findOperands(tx, h, args.Mode, args.sources(), new(args.states()))
	}
	return s.call(find, func(c *Call) error { return c.Forward(&args) })
}

// BackwardData is [Descriptor.BackwardData].
func (s *Snapshot) BackwardData(h device.Handle, args BackwardDataArgs) error {
	find := func(c *Call, tx *registry.Tx) error {
		return c.findOperands(tx, h, Training, args.sources(), new(args.states()))
	}
	return s.call(find, func(c *Call) error { return c.BackwardData(&args) })
}

// BackwardWeights is [Descriptor.BackwardWeights].
func (s *Snapshot) BackwardWeights(h device.Handle, args BackwardWeightsArgs) error {
	find := func(c *Call, tx *registry.Tx) error {
		return c.findOperands(tx, h, Training, &sources{x: args.XDesc}, nil)
	}
	return s.call(find, func(c *Call) error { return c.BackwardWeights(&args) })
}
