package compute

// BiasAdder is a [Backend] that can start a product's sums from a bias, which saves a pass over them.
type BiasAdder interface {
	// MatMulBiased reports false, and does nothing, if MatMul and Add would do as well.
	// The plan must allow for MatMul.
	MatMulBiased(p Product, bias Addr) bool
}

// MatMulBiased makes a product and adds a dense row to each of its rows, in the best way that a back end has.
func MatMulBiased(b Backend, p Product, bias Addr) {
	if adder, ok := b.(BiasAdder); ok && adder.MatMulBiased(p, bias) {
		return
	}
	b.MatMul(p)
	b.Add(p.C, Matrix{Addr: bias, Type: p.C.Type, Rows: p.C.Rows, Cols: p.C.Cols})
}
