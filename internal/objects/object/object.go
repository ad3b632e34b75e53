// Package object numbers the library's objects. Package descriptor exports its
// types; they live here so that errors and tracking can name an object too.
package object

import "fmt"

// Kind is what sort of object an ID names. The values are stored in ledgers and
// are part of the C API.
type Kind uint8

// The kinds. None marks an error or a finding that is about no object.
const (
	None Kind = iota
	Handle
	Tensor
	Filter
	Sequence
	Dropout
	RNN
	Attention
	Memory
	Stream
	Event
	Stepper
	Generator
	BLAS
	Plan
	Algorithm
	Model
	File

	KindCount = iota
)

var kindNames = [KindCount]struct{ short, noun string }{
	None:      {"none", "object"},
	Handle:    {"handle", "handle"},
	Tensor:    {"tensor", "tensor descriptor"},
	Filter:    {"filter", "filter descriptor"},
	Sequence:  {"sequence", "sequence descriptor"},
	Dropout:   {"dropout", "dropout descriptor"},
	RNN:       {"rnn", "RNN descriptor"},
	Attention: {"attention", "attention descriptor"},
	Memory:    {"memory", "memory block"},
	Stream:    {"stream", "stream"},
	Event:     {"event", "event"},
	Stepper:   {"stepper", "stepper"},
	Generator: {"generator", "cuRAND generator"},
	BLAS:      {"blas", "cuBLAS handle"},
	Plan:      {"plan", "persistent RNN plan"},
	Algorithm: {"algorithm", "algorithm descriptor"},
	Model:     {"model", "model"},
	File:      {"file", "model file"},
}

// String gives the kind's name in reports, such as "dropout".
func (k Kind) String() string {
	if k >= KindCount {
		return fmt.Sprintf("kind(%d)", uint8(k))
	}
	return kindNames[k].short
}

// Noun gives the kind's name in a sentence, such as "dropout descriptor".
func (k Kind) Noun() string {
	if k >= KindCount {
		return kindNames[None].noun
	}
	return kindNames[k].noun
}

// ID names one object for ever: a tag, the kind and a serial that counts from 1
// within the kind. The tag makes it a non-canonical address, so that no pointer
// is mistaken for an ID. Zero names nothing.
type ID uint64

// SerialBits is the number of low bits that hold the serial.
const SerialBits = 51

const (
	kindBits = 5
	tag      = 0xa7
)

// This fails to compile once there are more kinds than an ID has room for.
const _ = uint(1<<kindBits - KindCount)

// NewID gives the ID of the serial-th object of a kind.
func NewID(kind Kind, serial uint64) ID {
	return ID(tag<<(kindBits+SerialBits) | uint64(kind)<<SerialBits | serial)
}

// Kind gives the kind written in the ID, or None if the value is not an ID.
func (id ID) Kind() Kind {
	kind := Kind(id >> SerialBits & (1<<kindBits - 1))
	if id>>(kindBits+SerialBits) != tag || kind >= KindCount {
		return None
	}
	return kind
}

// Serial gives the object's number within its kind.
func (id ID) Serial() uint64 { return uint64(id) & (1<<SerialBits - 1) }

// String gives a form such as "dropout#3".
func (id ID) String() string {
	switch {
	case id == 0:
		return "NULL"
	case id.Kind() == None:
		return fmt.Sprintf("%#x", uint64(id))
	}
	return fmt.Sprintf("%v#%d", id.Kind(), id.Serial())
}
