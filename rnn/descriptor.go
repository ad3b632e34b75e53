package rnn

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
)

// Descriptor is an RNN descriptor. It always has one dropout descriptor, which
// it either owns or borrows, and may have a second for its recurrence;
// docs/ownership.md has the rules.
type Descriptor descriptor.ID

// NoDropout makes Set give the RNN a fresh descriptor with rate 0, which it owns.
const NoDropout dropout.Descriptor = 0

// Create makes an RNN descriptor, which the caller owns. It also makes a dropout
// descriptor with rate 0, which the RNN owns.
func Create() (d Descriptor, err error) {
	defer trace.Enter("rnn.Create").Exit(&err)
	return Descriptor(new(object).register()), nil
}

// Destroy frees the descriptor, and each dropout descriptor that it owns.
func (d Descriptor) Destroy() (err error) {
	defer trace.Enter("rnn.Descriptor.Destroy").Exit(&err)
	return registry.Destroy(descriptor.ID(d), descriptor.KindRNN)
}

func (d Descriptor) find(tx *registry.Tx) (*object, error) {
	o, err := registry.Find[*object](tx, descriptor.ID(d), descriptor.KindRNN, "")
	if err == nil && o.isPrivate {
		return nil, registry.MadeElsewhere(o.ID())
	}
	return o, err
}

func (d Descriptor) with(use func(tx *registry.Tx, o *object) error) error {
	tx := registry.Begin()
	defer tx.End()
	o, err := d.find(tx)
	if err != nil {
		return err
	}
	return use(tx, o)
}

// findSet gives the object of a descriptor that has been set.
func (d Descriptor) findSet(tx *registry.Tx) (*object, error) {
	o, err := d.find(tx)
	if err != nil {
		return nil, err
	}
	return o, o.requireSet()
}

// Set replaces the settings and the dropout descriptor, and frees the old one if
// the RNN owned it. The RNN borrows the one given, which the caller still owns;
// giving the one that it already has changes nothing.
func (d Descriptor) Set(config Config, borrowed dropout.Descriptor) (err error) {
	defer trace.Enter("rnn.Descriptor.Set").Exit(&err)
	invalid := config.Validate()
	return d.with(func(tx *registry.Tx, o *object) error {
		if invalid != nil {
			return invalid
		}
		return o.set(tx, config, borrowed)
	})
}

// SetClip changes the clipping and nothing else.
func (d Descriptor) SetClip(clip Clip) (err error) {
	defer trace.Enter("rnn.Descriptor.SetClip").Exit(&err)
	return d.with(func(_ *registry.Tx, o *object) error {
		config := o.config
		config.Clip = clip
		if err := o.requireSet(); err != nil {
			return err
		}
		if err := config.Validate(); err != nil {
			return err
		}
		o.config = config
		return nil
	})
}

// Adopt attaches the caller's dropout descriptor and makes the RNN its owner.
// It may be the one that the RNN borrows, which undoes a GetDropout.
func (d Descriptor) Adopt(given dropout.Descriptor) (err error) {
	defer trace.Enter("rnn.Descriptor.Adopt").Exit(&err)
	return d.with(func(tx *registry.Tx, o *object) error { return dropout.Adopt(tx, &o.dropout, o.ID(), given) })
}

// GetDropout transfers the dropout descriptor: if the RNN owned it, the caller owns
// it from now on and must destroy it, and the RNN borrows it.
func (d Descriptor) GetDropout() (held dropout.Descriptor, err error) {
	defer trace.Enter("rnn.Descriptor.GetDropout").Exit(&err)
	err = d.with(func(tx *registry.Tx, o *object) error {
		held, err = transfer(tx, &o.dropout)
		return err
	})
	return held, err
}

// Config gives the settings, which are zero before the first Set. It transfers
// nothing.
func (d Descriptor) Config() (config Config, err error) {
	defer trace.Enter("rnn.Descriptor.Config").Exit(&err)
	err = d.with(func(_ *registry.Tx, o *object) error {
		config = o.config
		return nil
	})
	return config, err
}

// DropoutOwnership tells how the RNN holds its dropout descriptor. It transfers
// nothing.
func (d Descriptor) DropoutOwnership() (ownership descriptor.Ownership, err error) {
	defer trace.Enter("rnn.Descriptor.DropoutOwnership").Exit(&err)
	err = d.with(func(tx *registry.Tx, o *object) error {
		ownership = o.dropout.Ownership(tx)
		return nil
	})
	return ownership, err
}
