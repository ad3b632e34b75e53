package registry

import (
	"github.com/rnnshim/rnnshim/internal/basics/enum"
	"github.com/rnnshim/rnnshim/internal/objects/object"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/status"
)

// Slot is one object's hold on another, which it either owns or borrows. The
// zero Slot is empty.
//
// A change that can be refused comes in two halves, a Check method and the
// change itself, so that a call can check all its slots before it changes one.
type Slot struct {
	target object.ID
	owns   bool
}

// Ownership is how a slot holds its object.
type Ownership int

// The ways to hold an object.
const (
	Empty    Ownership = iota // the slot holds nothing
	Owned                     // the object is freed with the slot's holder
	Borrowed                  // somebody else frees the object
	Lost                      // the object was borrowed, and has been destroyed
)

func (o Ownership) String() string {
	return enum.Name(o, "empty", "owned", "borrowed", "lost")
}

// Ownership tells how the slot holds its object, and transfers nothing.
func (s *Slot) Ownership(tx *Tx) Ownership {
	switch {
	case s.target == 0:
		return Empty
	case s.owns:
		return Owned
	case tx.objects.get(s.target) == nil:
		return Lost
	}
	return Borrowed
}

// IsEmpty reports whether the slot holds nothing, and has lost nothing.
func (s *Slot) IsEmpty() bool { return s.target == 0 }

// Owns reports whether the slot is the owner of an object.
func (s *Slot) Owns(id object.ID) bool { return s.owns && s.target == id }

// Object gives the slot's object, or nil if it is empty. It fails if the object
// is lost, and transfers nothing.
func (s *Slot) Object(tx *Tx) (Object, error) {
	o := tx.objects.get(s.target)
	if o == nil && s.target != 0 {
		kind := s.target.Kind()
		return nil, status.UseAfterDestroy.Errorf("the borrowed %s %v has been destroyed", kind.Noun(), s.target).About(kind, s.target)
	}
	return o, nil
}

// Clear frees the object if the slot owns it, and lets go of it otherwise.
func (s *Slot) Clear(tx *Tx) {
	if s.owns {
		tx.remove(tx.objects.get(s.target))
	}
	*s = Slot{}
}

// Own clears the slot and fills it with a new object, which holder owns.
func (s *Slot) Own(tx *Tx, holder object.ID, kind object.Kind, fresh Object) {
	s.Adopt(tx, holder, tx.Add(kind, fresh))
}

// CheckBorrow tells whether [Slot.Borrow] is allowed.
func (s *Slot) CheckBorrow(tx *Tx, id object.ID, kind object.Kind) error {
	return checkAvailable(tx, id, kind, id == s.target)
}

// Borrow clears the slot and makes it refer to an object that it does not own.
// Borrowing the object that it already has changes nothing.
func (s *Slot) Borrow(tx *Tx, id object.ID) {
	if id != s.target {
		s.Clear(tx)
		s.target = id
	}
}

// CheckAdopt tells whether [Slot.Adopt] is allowed.
func (s *Slot) CheckAdopt(tx *Tx, id object.ID, kind object.Kind) error {
	return checkAvailable(tx, id, kind, s.Owns(id))
}

// Adopt makes holder the owner of the caller's object, which may be the one
// that the slot already has.
func (s *Slot) Adopt(tx *Tx, holder, id object.ID) {
	s.Borrow(tx, id)
	s.owns = true
	h := tx.objects.get(id).header()
	h.owner = holder
	trace.Owned(h.ticket, holder)
}

func checkAvailable(tx *Tx, id object.ID, kind object.Kind, changesNothing bool) error {
	o, err := tx.Find(id, kind, "")
	if err != nil {
		return err
	}
	if owner := o.header().owner; owner != caller && !changesNothing {
		return status.NotOwner.Errorf("the %s %v is owned by %v: get it from there first", kind.Noun(), id, owner).About(kind, id)
	}
	return nil
}

// Transfer gives the slot's object. If the slot owned it, the caller owns it
// from now on and the slot borrows it. Its check is [Slot.Object].
func (s *Slot) Transfer(tx *Tx) object.ID {
	if s.owns {
		s.owns = false
		h := tx.objects.get(s.target).header()
		h.owner = caller
		trace.Transferred(h.ticket)
	}
	return s.target
}
