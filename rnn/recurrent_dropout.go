package rnn

import (
	"errors"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/status"
)

// SetRecurrentDropout fills the RNN's second dropout slot, whose descriptor acts on the
// recurrence as [Config.Zoneout] says. The slot is empty until it is filled or asked for, and
// [Descriptor.Set] leaves it alone. It follows the first slot's rules: the RNN frees the descriptor
// that it owned there, and borrows the one given, or with NoDropout owns a fresh one with rate 0.
func (d Descriptor) SetRecurrentDropout(borrowed dropout.Descriptor) (err error) {
	defer trace.Enter("rnn.Descriptor.SetRecurrentDropout").Exit(&err)
	return d.with(func(tx *registry.Tx, o *object) error {
		if err := dropout.CheckAttach(tx, &o.recurrent, borrowed); err != nil {
			return err
		}
		dropout.Attach(tx, &o.recurrent, o.ID(), borrowed)
		return nil
	})
}

// AdoptRecurrentDropout is [Descriptor.Adopt] for the recurrent dropout.
func (d Descriptor) AdoptRecurrentDropout(given dropout.Descriptor) (err error) {
	defer trace.Enter("rnn.Descriptor.AdoptRecurrentDropout").Exit(&err)
	return d.with(func(tx *registry.Tx, o *object) error { return dropout.Adopt(tx, &o.recurrent, o.ID(), given) })
}

// GetRecurrentDropout transfers the recurrent dropout's descriptor: if the RNN owned it, the
// caller owns it from now on and must destroy it, and the RNN borrows it. An empty slot is
// first filled with a fresh one with rate 0, which is so the caller's too.
func (d Descriptor) GetRecurrentDropout() (held dropout.Descriptor, err error) {
	defer trace.Enter("rnn.Descriptor.GetRecurrentDropout").Exit(&err)
	err = d.with(func(tx *registry.Tx, o *object) error {
		if o.recurrent.IsEmpty() {
			dropout.Attach(tx, &o.recurrent, o.ID(), NoDropout)
		}
		held, err = transfer(tx, &o.recurrent)
		return blameRecurrent(err)
	})
	return held, err
}

// RecurrentDropoutOwnership tells how the RNN holds its recurrent dropout's descriptor. It
// transfers nothing, and leaves an empty slot empty.
func (d Descriptor) RecurrentDropoutOwnership() (ownership descriptor.Ownership, err error) {
	defer trace.Enter("rnn.Descriptor.RecurrentDropoutOwnership").Exit(&err)
	err = d.with(func(tx *registry.Tx, o *object) error {
		ownership = o.recurrent.Ownership(tx)
		return nil
	})
	return ownership, err
}

// blameRecurrent names the slot in the error for a lost descriptor, since setting the RNN
// again, which mends the first slot, does not mend this one.
func blameRecurrent(err error) error {
	if lost, ok := errors.AsType[*status.Error](err); ok {
		lost.Message += ": give the RNN another recurrent dropout"
	}
	return err
}

// warnOfIdleZoneout is for an RNN that is set to zoneout and has an empty second slot.
func warnOfIdleZoneout(id descriptor.ID) {
	trace.Warn(trace.NoEffect, descriptor.KindRNN, id, "zoneout is set, but it takes its rate from the recurrent dropout and this RNN has none")
}
