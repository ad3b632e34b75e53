package arrayfile

import (
	"fmt"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
)

// Compression, strides of 0 and tied weights all let a few bytes stand for many.
const (
	maxExpansion  = 100
	harmlessBytes = 64 << 20
)

// CheckExpansion refuses what is large, and far larger than the bytes that it is made from.
func CheckExpansion(what string, expanded, stored int) error {
	if expanded < 0 || expanded > harmlessBytes && checked.CeilDiv(expanded, maxExpansion) > stored {
		return fmt.Errorf("%s would expand from %d bytes to %d, want at most %d times as many, or %d MiB",
			what, stored, uint(expanded), maxExpansion, harmlessBytes>>20)
	}
	return nil
}
