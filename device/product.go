package device

// Product is C = A·B, where either factor may be transposed. A and B are described
// as they are stored. No dimension is zero.
type Product struct {
	C, A, B                Matrix
	TransposeA, TransposeB bool
	Accumulate             bool // add to C
}

// Depth gives the length of each sum.
func (p *Product) Depth() int {
	if p.TransposeA {
		return p.A.Rows
	}
	return p.A.Cols
}
