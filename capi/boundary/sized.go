package boundary

import (
	"fmt"
	"slices"

	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/status"
)

const (
	sizeFieldBytes = 8
	// A size above this is junk from a struct that was never initialised.
	maxStructBytes = 4096
)

// view checks and gives the caller's value: as many bytes as a sized struct says
// it has, or else the known number.
func (p Pointer) view(knownBytes int, how access) ([]byte, error) {
	bytes := knownBytes
	if p.isSized() {
		if err := p.probe(sizeFieldBytes, how); err != nil {
			return nil, err
		}
		size := p.statedSize()
		if size < p.FirstSize || size > maxStructBytes || size%sizeFieldBytes != 0 {
			return nil, status.BadParameter.Errorf("%s->structSize is %d, want the struct's size, %d: start from its _INIT macro", p.Name, size, knownBytes)
		}
		bytes = size.Int()
	}
	if err := p.probe(bytes, how); err != nil {
		return nil, err
	}
	return raw.Slice[byte](p.Addr, bytes), nil
}

func (p Pointer) isSized() bool { return p.FirstSize != 0 }

func (p Pointer) statedSize() Size { return raw.Slice[Size](p.Addr, 1)[0] }

// refuseUnknownFields keeps a newer caller's setting from being ignored.
func (p Pointer) refuseUnknownFields(given []byte, knownBytes int) error {
	if len(given) <= knownBytes {
		return nil
	}
	if at := slices.IndexFunc(given[knownBytes:], func(b byte) bool { return b != 0 }); at >= 0 {
		return status.NotSupported.Errorf("%s sets a field at byte %d, but this version of the library knows only the first %d bytes", p.Name, knownBytes+at, knownBytes)
	}
	return nil
}

// ReadSized copies an array of structs that begin with their size, which is also their distance.
func (p Array[T]) ReadSized(count int) (values []T, err error) {
	if count < 0 {
		return nil, status.BadParameter.Errorf("%s is said to have %d values, want 0 or more", p.Name, count)
	}
	for at := In[T](p); len(values) < count; at.Addr = at.Addr.Plus(at.statedSize().Int()) {
		at.Name = fmt.Sprintf("(%s + %d)", p.Name, len(values))
		value, err := at.Read()
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}
