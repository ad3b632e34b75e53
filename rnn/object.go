package rnn

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
)

// object is what an RNN descriptor names, whichever API made it. The rules for its
// dropout slots are written here alone.
type object struct {
	registry.Header
	config    Config // as Go and the own API see it; zero until it is set
	dropout   registry.Slot
	recurrent registry.Slot // empty until Go or the own API fills it or asks for it

	// isPrivate says that a private [Face] made the object. It has no config, and no default
	// dropout descriptor: its slot is empty or borrows.
	isPrivate bool
	// settings has a *S for each Face[S] that has used the object, its maker's first.
	settings []any
}

// register adds the object to the registry, with the caller as its owner.
func (o *object) register() descriptor.ID {
	tx := registry.Begin()
	defer tx.End()
	id := tx.Add(descriptor.KindRNN, o)
	o.attach(tx, NoDropout)
	return id
}

// ClearSlots implements [registry.Owner].
func (o *object) ClearSlots(tx *registry.Tx) {
	o.dropout.Clear(tx)
	o.recurrent.Clear(tx)
}

// set replaces the config, which has been checked, and the dropout descriptor.
func (o *object) set(tx *registry.Tx, config Config, borrowed dropout.Descriptor) error {
	if err := dropout.CheckAttach(tx, &o.dropout, borrowed); err != nil {
		return err
	}
	o.attach(tx, borrowed)
	o.config = config
	return nil
}

func (o *object) attach(tx *registry.Tx, borrowed dropout.Descriptor) {
	if borrowed == NoDropout && o.isPrivate {
		o.dropout.Clear(tx)
	} else {
		dropout.Attach(tx, &o.dropout, o.ID(), borrowed)
	}
}

func transfer(tx *registry.Tx, slot *registry.Slot) (dropout.Descriptor, error) {
	if _, err := slot.Object(tx); err != nil {
		return NoDropout, err
	}
	return dropout.Descriptor(slot.Transfer(tx)), nil
}

func (o *object) requireSet() error {
	if !o.isPrivate && o.config.Layers == 0 {
		return registry.NotSet(o.ID(), "RNN descriptor")
	}
	return nil
}
