package kernels

// Reduced weights are packed in panels of 16 units, as float32 ones are, but a line holds several terms
// of the depth, here k, k+1 and so on:
//
//	float16   | k of units 0-15 | k+1 of units 0-15 |     each half widens with one instruction
//	bfloat16  | k, k+1 of unit 0 | k, k+1 of unit 1 | ...   a shift gives one term, and a mask the other
//	int8      | k to k+3 of unit 0 | k to k+3 of unit 1 | ...   what a dot-product instruction takes
//
// An int8 panel starts with a line of each unit's float32 scale, and one of the int32 sum of its
// weights, which are at most 127 in size. Its last line is padded with zeros. The other operand is
// quantised rows: a float32 scale, an int32 offset and the bytes q, which stand for scale·(q + offset). So
//
//	C = Init + the row's scale · the unit's scale · (Σ q·w + offset · Σ w)
//
// and all within the brackets is exact.

const (
	// Int8HeaderWords is the 32-bit words before the bytes of a quantised row, and so the lines
	// before those of a panel.
	Int8HeaderWords = 2
	// Int8Depth is the most terms whose sum cannot overflow.
	Int8Depth = 1 << 16
	// QuantizedSlack is the bytes after a quantised row that [Reduced.Quantize] may write to.
	QuantizedSlack = 16

	// leastScale keeps the inverse of a scale finite.
	leastScale = 0x1p-126
)

// Reduced is the kernels for weights of one reduced precision, and float32 sums.
type Reduced struct {
	Terms int // in a line
	// These are as in [Float]. A Tile kernel takes whole rows of A, ignores
	// AStep and Fetch, and moves only across, by NextC, NextInit and NextB. Only the 16-bit precisions have Dot kernels.
	Tile, Dot [][]func(*Product)

	// Quantize makes a quantised row of each row of Count elements. Its 256 levels span the row's values and 0,
	// which stays exact. A row that is not finite gets the scale NaN. Whether q is signed is the set's own affair.
	Quantize func(*Block)
}

func newReduced(terms int, g Geometry, nr []int) Reduced {
	if nr == nil {
		nr = g.NR
	}
	r := Reduced{Terms: terms, Tile: make([][]func(*Product), len(nr)), Dot: make([][]func(*Product), g.DotRows+1)}
	for rows := 1; rows < len(nr); rows++ {
		r.Tile[rows] = make([]func(*Product), nr[rows]+1)
	}
	for rows := 1; rows <= g.DotRows; rows++ {
		r.Dot[rows] = make([]func(*Product), g.DotCols+1)
	}
	return r
}
