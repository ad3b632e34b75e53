package boundary

import (
	"unsafe"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
)

// Readable views the first elements of a host buffer, for Go code that takes slices and for the
// length of the call. They must lie in the buffer, in its managed block if it has one, and in
// mapped memory.
func Readable[T any](name string, buffer device.Buffer, count int) ([]T, error) {
	return viewHost[T](name, buffer, count, reading)
}

// Writable is [Readable] for elements that the call will store.
func Writable[T any](name string, buffer device.Buffer, count int) ([]T, error) {
	return viewHost[T](name, buffer, count, writing)
}

func viewHost[T any](name string, buffer device.Buffer, count int, how access) ([]T, error) {
	var element T
	size := int(unsafe.Sizeof(element))
	bytes := checked.Mul(count, size)
	if err := mem.Host().Check(name, buffer, bytes, size); err != nil {
		return nil, err
	}
	if err := (Pointer{Name: name, Addr: buffer.Addr()}).probe(bytes, how); err != nil {
		return nil, err
	}
	return raw.Slice[T](buffer.Addr(), count), nil
}
