package compute

// BiasAdder is a [Backend] that can start a product's sums from a bias, which saves a pass over them.
type BiasAdder interface {
	// MatMulBiased needs a plan that allows for MatMul.
	MatMulBiased(p Product, bias Matrix)
}

// MatMulBiased makes a product and adds a bias, in the best way that a back end has.
// The bias has the shape of C, and is one row that repeats.
func MatMulBiased(b Backend, p Product, bias Matrix) {
	if adder, ok := b.(BiasAdder); ok {
		adder.MatMulBiased(p, bias)
		return
	}
	b.MatMul(p)
	b.Add(p.C, bias)
}
