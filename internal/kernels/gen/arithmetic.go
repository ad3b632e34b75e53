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
	activate(values []vec, kinds ...activation) []vec

	// These change their first operand.
	addProduct(sum, a, b vec)
	subProduct(sum, a, b vec)
}

// bitwise is arithmetic that can also work on a number's bits. Each changes its first operand.
type bitwise interface {
	arithmetic
	selection
	shiftToExponent(a vec)
}

// selection clears the other lanes of its first operand.
type selection interface {
	keepWhereEqual(kept, a, b vec)
	keepWherePositive(kept, a vec) // or NaN
}

// units is a vector of hidden units in one row of a step. Operands go by their
// names in kernels.Step.
type units interface {
	arithmetic
	load(operand string) vec
	store(operand string, value vec)
	// sum gives W·x + R·h of a gate, with the biases. In a cell that splits, sides
	// gives the two apart.
	sum(gate int) vec
	sides(gate int) (input, recurrent vec)
	// setAside keeps a value for the next sweep. The first gate's sums are lost by it.
	setAside(value vec)
	aside() vec
	save(values ...vec)             // a plane each; nil leaves one alone
	ifSet(name string, body func()) // for a field that is not 0
	clip(c vec, mode field)         // in place
}

// backwardUnits is the units of a backward step.
type backwardUnits interface {
	units
	selection
	saved(planes int) []vec
	storeGate(gate int, gradient vec, operands ...string)
}

// gradientUnits is the units of any kernel, also of one that takes a kernels.Map.
type gradientUnits interface {
	backwardUnits
	bitwise
	fill(from field) vec
	// loadSteps is load for an operand with rows for every step, of which it may fetch the next step's.
	loadSteps(operand string) vec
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
