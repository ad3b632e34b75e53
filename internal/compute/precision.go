package compute

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/basics/enum"
)

// Precision is how many bits a matrix keeps of each weight.
type Precision int

// The precisions. The values are part of the Go and C APIs.
const (
	FullPrecision Precision = iota
	Float16Precision
	BFloat16Precision
	Int8Precision

	PrecisionCount = iota
)

func (p Precision) String() string { return enum.Name(p, "full", "float16", "bfloat16", "int8") }

// PrecisionOf gives the precision that holds a type's values in the fewest bits.
func PrecisionOf(dataType descriptor.DataType) Precision {
	switch dataType {
	case descriptor.Float16:
		return Float16Precision
	case descriptor.BFloat16:
		return BFloat16Precision
	}
	return FullPrecision
}

// HalfType is the reverse of [PrecisionOf], for a 16-bit precision.
func HalfType(p Precision) descriptor.DataType {
	if p == Float16Precision {
		return descriptor.Float16
	}
	return descriptor.BFloat16
}

// Reducer is a [Preparer] that follows [Shape.Precision] and [Shape.Given].
type Reducer interface {
	// FirstUnfit gives the index of the first of some dense float32 weights that would not be finite in a
	// precision, or -1. The work must have begun.
	FirstUnfit(weights Matrix, p Precision) int
}
