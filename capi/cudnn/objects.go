package cudnn

import (
	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/descriptor"
)

// The RNN and attention descriptors are this face's own objects, since cuDNN stores
// settings that the core would refuse, and has no default dropout descriptor.

func create[T network | attn](desc boundary.Out[T], kind descriptor.Kind, o descriptor.Object) error {
	return desc.Give(func() (T, error) {
		tx := descriptor.Begin()
		defer tx.End()
		return T(tx.Add(kind, o)), nil
	})
}

// withObject calls use within a transaction.
func withObject[T descriptor.Object](id descriptor.ID, kind descriptor.Kind, use func(*descriptor.Tx, T) error) error {
	tx := descriptor.Begin()
	defer tx.End()
	o, err := descriptor.Find[T](tx, id, kind, "")
	if err != nil {
		return err
	}
	return use(tx, o)
}
