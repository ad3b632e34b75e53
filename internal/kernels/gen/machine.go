package main

import "github.com/mmcloughlin/avo/operand"

// vec is a vector in a register, or a constant.
type vec = operand.Op

// arithmetic is what the cells need of an instruction set. Only a last operand
// may be a constant.
type arithmetic interface {
	format() precision
	constant(value float64) vec
	register(value float64) vec // a new one

	add(a, b vec) vec
	sub(a, b vec) vec
	mul(a, b vec) vec
	div(a, b vec) vec
	// atLeast and atMost let a NaN through.
	atLeast(a vec, low float64) vec
	atMost(a vec, high float64) vec

	// These change their first operand.
	addProduct(sum, a, b vec)
	subProduct(sum, a, b vec)
	shiftToExponent(a vec)
	keepWhereEqual(kept, a, b vec)
	keepWherePositive(kept, a vec) // or NaN
	// mulAdd gives a·b + c, and may change a or c to do so.
	mulAdd(a, b, c vec) vec
}

// units is a vector of hidden units in one row of a step. Operands go by their
// names in kernels.Step.
type units interface {
	arithmetic
	load(operand string) vec
	store(operand string, value vec)
	// sides gives a gate's input side and recurrent side.
	sides(gate int) (input, recurrent vec)
	storeGate(gate int, gradient vec, operands ...string)
	save(values ...vec)
	saved(planes int) []vec
	ifClipping(body func())
	clip(c vec) // in place
}

// sumLanes sums so many neighbouring lanes of each vector into a lane of one
// vector, given an instruction that adds the neighbours in two.
func sumLanes(vectors []vec, lanes int, addPairs func(a, b vec) vec) vec {
	for ; lanes > 1; lanes /= 2 {
		var pairs []vec
		for i := 0; i < len(vectors); i += 2 {
			pairs = append(pairs, addPairs(vectors[i], vectors[min(i+1, len(vectors)-1)]))
		}
		vectors = pairs
	}
	return vectors[0]
}
