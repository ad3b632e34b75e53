package compat

import "github.com/rnnshim/rnnshim/descriptor"

// Described is a vendor's descriptor that holds more than the library's own can,
// such as integer types. Set replaces the description whole and nothing changes
// one, so the pointer is a snapshot.
type Described[T any] struct {
	descriptor.Header
	Description *T
}

// CreateDescribed makes a descriptor, which has the description unset until it is set.
func CreateDescribed[T any](kind descriptor.Kind, unset *T) descriptor.ID {
	tx := descriptor.Begin()
	defer tx.End()
	return tx.Add(kind, &Described[T]{Description: unset})
}

// Describe reports a bad ID ahead of invalid, the error from making the description.
func Describe[T any](id descriptor.ID, kind descriptor.Kind, description *T, invalid error) error {
	tx := descriptor.Begin()
	defer tx.End()
	o, err := descriptor.Find[*Described[T]](tx, id, kind, "")
	if err != nil {
		return err
	}
	if invalid == nil {
		o.Description = description
	}
	return invalid
}

// Description gives what a descriptor holds now. An error calls it by role.
func Description[T any](id descriptor.ID, kind descriptor.Kind, role string) (*T, error) {
	tx := descriptor.Begin()
	defer tx.End()
	o, err := descriptor.Find[*Described[T]](tx, id, kind, role)
	if err != nil {
		return nil, err
	}
	return o.Description, nil
}
