package rnn

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/dropout"
)

// NewSnapshot takes a snapshot of an RNN object that another package defines,
// from its settings and its dropout slot. It must be released. It is for an API,
// such as cuDNN's, whose descriptors hold settings that Set would refuse.
func NewSnapshot(tx *descriptor.Tx, id descriptor.ID, config Config, slot *descriptor.Slot) (Snapshot, error) {
	held, err := dropout.SnapshotSlot(tx, slot)
	return Snapshot{Config: config, id: id, dropout: held}, err
}
