package rnn

import (
	"cmp"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
)

// Face is how a vendor's API holds RNN descriptors. S is its settings as they were given.
// A [Config] will not do for them, since a vendor stores some that cannot run, may learn the
// input size only at a call, and gives them all back from its getters.
//
// The zero Face is private, as cuDNN's is: its descriptors have no default dropout
// descriptor, and no other API can set or run them.
type Face[S any] struct {
	// Share makes the face's descriptors and those of Go and the own API one family, as
	// MIOpen's are. It gives the Config that those two see once the face has set a descriptor.
	Share func(S) Config
}

// Held is a descriptor as its face sees it, for the length of one transaction.
type Held[S any] struct {
	Settings *S

	object  *object
	foreign error // of a descriptor that is another face's private one
}

// Create makes a descriptor, which the caller owns.
func (f Face[S]) Create(settings S) descriptor.ID {
	return (&object{isPrivate: f.Share == nil, settings: []any{&settings}}).register()
}

// Find gives a descriptor. A private face finds only those that it made. One that shares
// finds any, with zero settings at first, and [Held]'s methods refuse those that are private.
func (f Face[S]) Find(tx *registry.Tx, id descriptor.ID) (Held[S], error) {
	o, err := registry.Find[*object](tx, id, descriptor.KindRNN, "")
	if err != nil {
		return Held[S]{}, err
	}
	h := Held[S]{object: o}
	if f.Share != nil && o.isPrivate {
		h.foreign = registry.MadeElsewhere(id)
	}
	for _, settings := range o.settings {
		if h.Settings, _ = settings.(*S); h.Settings != nil {
			return h, nil
		}
	}
	if f.Share == nil {
		return Held[S]{}, registry.MadeElsewhere(id)
	}
	h.Settings = new(S)
	o.settings = append(o.settings, h.Settings)
	return h, nil
}

// With calls use with a descriptor, within a transaction.
func (f Face[S]) With(id descriptor.ID, use func(*registry.Tx, Held[S]) error) error {
	tx := registry.Begin()
	defer tx.End()
	h, err := f.Find(tx, id)
	if err != nil {
		return err
	}
	return use(tx, h)
}

// Get gives a copy of a descriptor's settings. It does not need the dropout descriptor.
func (f Face[S]) Get(id descriptor.ID) (settings S, err error) {
	err = f.With(id, func(_ *registry.Tx, h Held[S]) error {
		settings = *h.Settings
		return nil
	})
	return settings, err
}

// Set is [Descriptor.Set]. It reports a bad descriptor ahead of invalid, the error from
// the face's check of the settings.
func (f Face[S]) Set(id descriptor.ID, settings S, borrowed dropout.Descriptor, invalid error) error {
	var shared Config
	var unshareable error
	if f.Share != nil && invalid == nil {
		shared = f.Share(settings)
		unshareable = shared.Validate()
	}
	return f.With(id, func(tx *registry.Tx, h Held[S]) error {
		err := cmp.Or(invalid, h.foreign, unshareable)
		if err == nil {
			err = h.object.set(tx, shared, borrowed)
		}
		if err == nil {
			*h.Settings = settings
		}
		return err
	})
}

// GetDropout is [Descriptor.GetDropout]. It gives NoDropout for an empty slot.
func (h Held[S]) GetDropout(tx *registry.Tx) (dropout.Descriptor, error) {
	if h.foreign != nil {
		return NoDropout, h.foreign
	}
	return transfer(tx, &h.object.dropout)
}

// Lend gives a call all that it needs of the descriptor but Config, which the face makes from
// its settings. It keeps the call's warnings off standard error, where no vendor prints them.
func (h Held[S]) Lend(tx *registry.Tx, c *Call) error {
	if err := cmp.Or(h.foreign, h.object.requireSet()); err != nil {
		return err
	}
	c.Quiet = true
	return c.holdBoth(tx, h.object)
}
