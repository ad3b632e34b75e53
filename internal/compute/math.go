package compute

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/basics/enum"
	"github.com/rnnshim/rnnshim/status"
)

// Math is what a GPU's matrix products may round their factors to.
type Math int

// The kinds of math. The values are part of the Go and C APIs.
const (
	DefaultMath Math = iota
	TF32Math
	FMAMath
)

func (m Math) String() string { return enum.Name(m, "default", "tf32", "fma") }

// MathFault refuses an unknown kind.
func MathFault(m Math) *status.Error {
	if m < DefaultMath || m > FMAMath {
		return status.BadParameter.Errorf("the math is %v, want default, tf32 or fma", m)
	}
	return nil
}

// HalfMultiplier is a [Backend] that is faster on 16-bit factors than on widened ones.
type HalfMultiplier interface {
	// MultipliesHalves reports whether the back end follows [Work.Halves] for a type, and
	// [Shape.Given] in both directions.
	MultipliesHalves(dataType descriptor.DataType) bool
}

// Halves says that a call's products are of 16-bit factors, with float32 sums and results. A factor of
// MatMul, or a layer's X, may then have that type, and the back end may round one that is float32 to it.
// Such a factor is A, or B if A is transposed. The zero Halves says none of this.
type Halves struct {
	Type descriptor.DataType
	// These bound a product's float32 factors: the rows of each, and the columns of both together.
	Rows, Cols int
}
