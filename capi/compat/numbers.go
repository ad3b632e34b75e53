package compat

import (
	"math"

	"github.com/x448/float16"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/descriptor"
)

// ReadScalar reads one value of a type from the host. NULL gives 0.
func ReadScalar(from boundary.Pointer, t descriptor.DataType) (float64, error) {
	if from.IsNull() {
		return 0, nil
	}
	switch t {
	case descriptor.Float64:
		return boundary.In[float64]{Pointer: from}.Read()
	case descriptor.Float32:
		value, err := boundary.In[float32]{Pointer: from}.Read()
		return float64(value), err
	}
	bits, err := boundary.In[uint16]{Pointer: from}.Read()
	if t == descriptor.Float16 {
		return float64(float16.Frombits(bits).Float32()), err
	}
	return float64(math.Float32frombits(uint32(bits) << 16)), err
}

// WriteScalar undoes ReadScalar, so it never has to round.
func WriteScalar(to boundary.Pointer, t descriptor.DataType, value float64) error {
	switch t {
	case descriptor.Float64:
		return write(to, value)
	case descriptor.Float32:
		return write(to, float32(value))
	case descriptor.Float16:
		return write(to, float16.Fromfloat32(float32(value)).Bits())
	}
	return write(to, uint16(math.Float32bits(float32(value))>>16))
}

func write[T float64 | float32 | uint16](to boundary.Pointer, value T) error {
	return boundary.Out[T]{Pointer: to}.Give(func() (T, error) { return value, nil })
}

// Ints copies a caller's numbers, and gives nil for none. A size_t beyond the largest int turns negative.
func Ints[T int32 | boundary.Size](given ...T) []int {
	if given == nil {
		return nil
	}
	values := make([]int, len(given))
	for i, value := range given {
		values[i] = int(value)
	}
	return values
}

// GiveSize stores a size that was worked out without error.
func GiveSize(out boundary.Out[boundary.Size], size int) error {
	return out.Give(func() (boundary.Size, error) { return boundary.Size(size), nil })
}
