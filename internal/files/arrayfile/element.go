package arrayfile

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"

	"github.com/rnnshim/rnnshim/descriptor"
)

// Element is the type of a tensor's elements. One that cannot be read keeps the name that its
// format gives it.
type Element string

// The types that can be read.
const (
	Float16  Element = "float16"
	BFloat16 Element = "bfloat16"
	Float32  Element = "float32"
	Float64  Element = "float64"
	Int8     Element = "int8"
	Int16    Element = "int16"
	Int32    Element = "int32"
	Int64    Element = "int64"
	Uint8    Element = "uint8"
	Uint16   Element = "uint16"
	Uint32   Element = "uint32"
	Uint64   Element = "uint64"
	Bool     Element = "bool"
)

// Size gives the bytes of one element, or 0 for a type that cannot be read.
func (e Element) Size() int {
	switch e {
	case Int8, Uint8, Bool:
		return 1
	case Float16, BFloat16, Int16, Uint16:
		return 2
	case Float32, Int32, Uint32:
		return 4
	case Float64, Int64, Uint64:
		return 8
	}
	return 0
}

var floatTypes = map[Element]descriptor.DataType{
	Float16: descriptor.Float16, BFloat16: descriptor.BFloat16, Float32: descriptor.Float32, Float64: descriptor.Float64,
}

// IsFloat reports whether the type is one of the four floating-point types.
func (e Element) IsFloat() bool {
	_, isFloat := floatTypes[e]
	return isFloat
}

// Number is a type that tensors are read as.
type Number interface{ float32 | float64 | int64 }

// ElementOf gives the element type that is T.
func ElementOf[T Number]() Element {
	switch any(T(0)).(type) {
	case float32:
		return Float32
	case float64:
		return Float64
	}
	return Int64
}

// decode converts as many stored elements as dst has.
func decode[T Number](dst []T, src []byte, stored Element, order binary.ByteOrder) {
	if stored == Float32 && order == binary.LittleEndian { // most files, and worth a loop with no call in it
		for i := range dst {
			dst[i] = T(math.Float32frombits(binary.LittleEndian.Uint32(src[4*i:])))
		}
		return
	}
	convert, size := converter[T](stored, order), stored.Size()
	for i := range dst {
		dst[i] = convert(src[i*size:])
	}
}

func converter[T Number](stored Element, order binary.ByteOrder) func([]byte) T {
	switch stored {
	case Float16:
		return func(b []byte) T { return T(float16.Frombits(order.Uint16(b)).Float32()) }
	case BFloat16:
		return func(b []byte) T { return T(math.Float32frombits(uint32(order.Uint16(b)) << 16)) }
	case Float32:
		return func(b []byte) T { return T(math.Float32frombits(order.Uint32(b))) }
	case Float64:
		return func(b []byte) T { return T(math.Float64frombits(order.Uint64(b))) }
	case Int8:
		return func(b []byte) T { return T(int8(b[0])) }
	case Int16:
		return func(b []byte) T { return T(int16(order.Uint16(b))) }
	case Int32:
		return func(b []byte) T { return T(int32(order.Uint32(b))) }
	case Int64:
		return func(b []byte) T { return T(int64(order.Uint64(b))) }
	case Uint16:
		return func(b []byte) T { return T(order.Uint16(b)) }
	case Uint32:
		return func(b []byte) T { return T(order.Uint32(b)) }
	case Uint64:
		return func(b []byte) T { return T(order.Uint64(b)) }
	case Bool:
		return func(b []byte) T { return T(min(b[0], 1)) }
	}
	return func(b []byte) T { return T(b[0]) }
}
