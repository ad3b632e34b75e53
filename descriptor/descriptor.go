// Package descriptor names the library's objects, tells who owns them, and
// defines the tensor and sequence descriptors.
//
// Every object has exactly one owner: the caller, or one slot of another
// object. Destroying an object frees it and what it owns, and nothing else.
// Callers hold an [ID], a number that is never issued twice, so a stale ID is an
// error and never another object. There are no finalizers. Every function is
// safe to call from many goroutines.
package descriptor

import (
	"cmp"
	"slices"

	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/objects/object"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
)

// ID names one object for ever. Zero names nothing; as an owner it is [Caller].
type ID = object.ID

// Caller is the owner of every object that no slot owns.
const Caller ID = 0

// Kind is what sort of object an ID names.
type Kind = object.Kind

// The kinds.
const (
	KindHandle    = object.Handle
	KindTensor    = object.Tensor
	KindFilter    = object.Filter
	KindSequence  = object.Sequence
	KindDropout   = object.Dropout
	KindRNN       = object.RNN
	KindAttention = object.Attention
	KindMemory    = object.Memory
	KindStream    = object.Stream
	KindEvent     = object.Event
	KindStepper   = object.Stepper
	KindGenerator = object.Generator
	KindBLAS      = object.BLAS
	KindPlan      = object.Plan
	KindAlgorithm = object.Algorithm
	KindModel     = object.Model // these two come only from the C API
	KindFile      = object.File
)

// Ownership is how one object holds another.
type Ownership = registry.Ownership

// The ways to hold an object.
const (
	Empty    = registry.Empty    // nothing is held
	Owned    = registry.Owned    // the object is freed with its holder
	Borrowed = registry.Borrowed // somebody else frees the object
	Lost     = registry.Lost     // the object was borrowed, and has been destroyed
)

// Counts is the number of live objects, indexed by [Kind].
type Counts [object.KindCount]int

// Total gives the number of live objects of all kinds.
func (c Counts) Total() int {
	total := 0
	for _, count := range c {
		total += count
	}
	return total
}

// LiveCounts counts the live objects, whoever owns them.
func LiveCounts() Counts {
	tx := registry.Begin()
	defer tx.End()
	return *tx.Counts()
}

// Info describes a live object.
type Info struct {
	ID    ID
	Owner ID     // Caller, or the object whose slot owns it
	Bytes int64  // of a memory block
	Label string // of a memory block
}

// Live lists the live objects by kind, oldest first.
func Live() []Info {
	tx := registry.Begin()
	live := make([]Info, 0, Counts(*tx.Counts()).Total())
	for id, o := range tx.Objects() {
		bytes, label := registry.Footprint(o)
		live = append(live, Info{ID: id, Owner: tx.OwnerOf(o), Bytes: bytes, Label: label})
	}
	tx.End()
	slices.SortFunc(live, func(a, b Info) int { return cmp.Compare(a.ID, b.ID) })
	return live
}

// OwnerOf gives the current owner of an object: [Caller], or the object whose
// slot owns it. It transfers nothing.
func OwnerOf(id ID) (owner ID, err error) {
	defer trace.Enter("descriptor.OwnerOf").Exit(&err)
	tx := registry.Begin()
	defer tx.End()
	o, err := tx.Find(id, id.Kind(), "")
	if err != nil {
		return Caller, err
	}
	return tx.OwnerOf(o), nil
}

// resolveWrapped resolves a source that points to a descriptor or embeds one.
//
// A method call through an interface makes the compiler move the value to the heap, and
// then every compute call would allocate for each descriptor in its arguments. The method
// is one of ours and keeps nothing, so the call is hidden from the compiler, and a shape,
// which may be on the caller's stack, is copied.
func resolveWrapped[Source, Descriptor, Shape any](source Source, resolve func(Source) (Descriptor, *Shape)) (Descriptor, *Shape) {
	id, shape := resolve(raw.NoEscape(&source))
	if shape == nil {
		return id, nil
	}
	return id, new(*shape)
}
