package main

import "github.com/mmcloughlin/avo/reg"

// extension is what AVX2 and AVX-512 do differently. Mostly that is masks, which one has
// in vectors and the other in registers of their own.
type extension interface {
	set() *instructionSet

	// repeated gives a last operand that is one or two 32-bit words over and over.
	repeated(values ...uint32) vec
	// firstLanes takes a count that is less than a vector's lanes.
	firstLanes(p avx, count reg.Register) access
	// keepWhere clears the lanes of kept in which a relation does not hold.
	keepWhere(p avx, kept, a vec, relation predicate, b vec)
	// addPairs gives, in each 128 bits, the sums of a's neighbouring lanes and then of b's.
	addPairs(p avx, a, b vec) vec
	// highHalf gives the second half of a vector's first so many bytes.
	highHalf(bytes int, v vec) vec
	// xor3 may change its last operand.
	xor3(a, b, c vec) vec

	// mask multiplies so many elements by scale, and clears those whose bits are 0.
	mask(p avx, elements int, dst, src, bits mem, scale vec)
	// packBFloat16 gives the low halves of the 32-bit lanes of rounded, or a NaN where value is one.
	packBFloat16(value, rounded vec) vec
	// philoxBlocks gives the places of a mask word's eight blocks, in the 64-bit lanes of one or more vectors.
	philoxBlocks() []constant
	// philoxBits stores a byte that says which blocks have drawn the threshold or more.
	philoxBits(drawn []vec, threshold vec, to mem)

	// These are as in [reducing], but that quad takes its bytes in every lane.
	quad(bytes vec) vec
	addDots(sum, weights, quad vec)
	storeLowBytes(v vec, to mem)
	// swapped exchanges neighbouring blocks of 16 or more bytes.
	swapped(bytes int, v vec) vec
}
