// Package arrayfile has the tensor that every reader gives. It reads .npy, .npz and .safetensors
// files and the index of a checkpoint's shards, and writes .npy.
//
// Nothing is allocated on a header's word: each size is first held against the
// bytes that are there. That is why the headers are parsed here. npyio allocates
// what one claims and panics on one that is cut off, and the safetensors package
// wants the whole checkpoint in memory and refuses it for one 8-bit float tensor.
// The tests hold this package against both.
package arrayfile

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
)

// Float is a type that arrays are converted to and written from.
type Float interface{ float32 | float64 }

// Shape is the lengths of an array's axes, outermost first.
type Shape []int

// String gives the shape as Python prints it.
func (s Shape) String() string {
	lengths := make([]string, len(s))
	for axis, length := range s {
		lengths[axis] = strconv.Itoa(length)
	}
	if len(s) == 1 {
		return "(" + lengths[0] + ",)"
	}
	return "(" + strings.Join(lengths, ", ") + ")"
}

// Elements gives the product of the lengths, or checked.Overflow.
func (s Shape) Elements() int { return checked.Mul(s...) }

// TypeOf gives the data type of T.
func TypeOf[T Float]() descriptor.DataType {
	if binary.Size(T(0)) == descriptor.Float64.Size() {
		return descriptor.Float64
	}
	return descriptor.Float32
}

// chunkElements is how many elements are converted between reads or writes.
const chunkElements = 1 << 16

func cutOff(has, wants int) error {
	return fmt.Errorf("the file is cut off: it has %d bytes, and its header calls for %d", has, wants)
}
