package kernels

import "math/bits"

// PanelBytes is the width of a panel, the unit of packed operands: one cache line. It is
// the same in every set, so that any of them can read what another has packed.
const PanelBytes = 64

// Geometry is the shapes of a set's microkernels. A tile is the piece of a product that
// one of them keeps in registers.
type Geometry struct {
	VectorBytes int
	// MR is the rows of a full GEMM tile, and of a strip of packed A.
	MR int
	// NR[rows] is the width in panels of the widest GEMM tile of so many rows. Each is a
	// power of two, and NR[1] is the greatest.
	NR []int
	// TallNR goes on from NR for taller tiles, if the set has those. Its widths never grow, and need not be powers of two.
	// Up to TallMR rows they are worth stacking, and there are Unpacked ones too.
	TallNR []int
	TallMR int
	// These take NR's place for such weights, unless they are nil. The length then gives their MR.
	BFloat16NR, Int8NR []int
	// LeftNR is NR for [Float.LeftTile], if the set has those. Its widths need not be powers of two.
	LeftNR []int
	// The most rows, and the columns, of a tile of dot products. DotCols is a power of two.
	DotRows, DotCols int
	// The most rows of a small product's tile.
	SmallRows int
	// HasUnpacked says that the set has [Float.Unpacked].
	HasUnpacked bool
	// HasSlowFMA says that this processor takes five cycles for a multiply-add, and so needs ten sums in a tile, not eight.
	HasSlowFMA bool
}

// Widest gives the panels of the widest GEMM tile of so many rows, which may be a tall one.
func (g *Geometry) Widest(rows int) int {
	if rows > g.MR {
		return g.TallNR[rows-g.MR-1]
	}
	return g.NR[rows]
}

// newSet makes a set whose tables have the room that a geometry needs, and no kernels.
func newSet(name string, g Geometry) *Set {
	return &Set{
		Name: name, Float32: newFloat[float32](g), Float64: newFloat[float64](g),
		Float16: Half{Reduced: newReduced(2, g, g.NR)}, BFloat16: Half{Reduced: newReduced(2, g, g.BFloat16NR)}, Int8: newReduced(4, g, g.Int8NR),
	}
}

func newFloat[T float](g Geometry) Float {
	f := Float{
		Geometry: g, Size: sizeOf[T](), Lanes: lanesOf[T](), Cells: variantCells(),
		Tile: make([][]func(*Product), g.MR+1), Unpacked: make([][]func(*Product), g.MR+1),
		Dot: make([][]func(*Product), g.DotRows+1), Small: make([][]func(*Series), g.SmallRows+1),
	}
	for rows := 1; rows <= g.MR; rows++ {
		f.Tile[rows], f.Unpacked[rows] = make([]func(*Product), g.NR[rows]+1), make([]func(*Product), g.NR[rows]+1)
	}
	for _, widest := range g.TallNR {
		f.Tile = append(f.Tile, make([]func(*Product), widest+1))
		if len(f.Unpacked) <= g.TallMR {
			f.Unpacked = append(f.Unpacked, make([]func(*Product), widest+1))
		}
	}
	for _, widest := range g.LeftNR {
		f.LeftTile = append(f.LeftTile, make([]func(*Product), widest+1))
	}
	for rows := 1; rows <= g.DotRows; rows++ {
		f.Dot[rows] = make([]func(*Product), g.DotCols+1)
	}
	for rows := 1; rows <= g.SmallRows; rows++ {
		f.Small[rows] = make([]func(*Series), bits.Len(uint(f.Lanes)))
	}
	return f
}
