package device

import "github.com/rnnshim/rnnshim/internal/compute"

// Math says whether a GPU's matrix products may use its tensor cores, which take rounded
// factors. Sums are in float32 with all three kinds. The CPU and float64 ignore it.
type Math = compute.Math

// The kinds of math.
const (
	// DefaultMath multiplies 16-bit data in its own type, and float32 in full.
	DefaultMath = compute.DefaultMath
	// TF32Math also lets float32 factors be rounded to TF32, which has 10 bits of fraction.
	TF32Math = compute.TF32Math
	// FMAMath rounds no factor, and so widens 16-bit data, as the CPU does.
	FMAMath = compute.FMAMath
)
