package main

import (
	"math"
)

// precision lets one description of a kernel serve float32 and float64.
type precision struct {
	bits string
	size int

	mantissaBits int
	exponentBias float64
	expLimit     float64 // e to this power, and its inverse, are normal numbers
	expDegree    int     // of a polynomial that is exact to rounding up to ln(2)/2
	cothDegree   int     // the same, for the fraction that the activations take
}

var (
	single = precision{"32", 4, 23, 127, 87, 6, 4}
	double = precision{"64", 8, 52, 1023, 708, 11, 10}
)

func pick[T any](p precision, forSingle, forDouble T) T {
	if p == single {
		return forSingle
	}
	return forDouble
}

// wordsOf gives a number as 32-bit words, low first.
func (p precision) wordsOf(value float64) []uint32 {
	wide := math.Float64bits(value)
	return pick(p, []uint32{math.Float32bits(float32(value))}, []uint32{uint32(wide), uint32(wide >> 32)})
}

// laneBits gives, for so many words of a vector, the bit of a mask's byte that
// belongs to the word's element, counting from first.
func (p precision) laneBits(first, words int) (bits []uint32) {
	for word := range words {
		bits = append(bits, 1<<(first+word*4/p.size))
	}
	return bits
}
