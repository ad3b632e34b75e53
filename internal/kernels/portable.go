package kernels

import (
	"math"
	"unsafe"

	"github.com/rnnshim/rnnshim/internal/basics/raw"
)

type float interface{ float32 | float64 }

func sizeOf[T float]() int { return int(unsafe.Sizeof(T(0))) }

func lanesOf[T float]() int { return PanelBytes / sizeOf[T]() }

// row views count elements of an operand's row, from a column on.
func row[T float](o Operand, index, column, count int) []T {
	return raw.Slice[T](o.At(index, column*sizeOf[T]()).Addr, count)
}

// Plain gives the plain Go kernels in any geometry.
func Plain(g Geometry) *Set {
	s := newSet("portable", g)
	s.Float32, s.Float64, s.Philox = plainFloat[float32](g), plainFloat[float64](g), philox
	s.Float16.Widen, s.Float16.Narrow = widenFloat16, narrowFloat16
	s.BFloat16.Widen, s.BFloat16.Narrow = widenBFloat16, narrowBFloat16
	fillReduced(s)
	return s
}

func plainFloat[T float](g Geometry) Float {
	f := newFloat[T](g)
	f.Transpose = func(b *Block) { transpose[T](b, lanesOf[T]()/2) }
	f.TransposeWhole = func(b *Block) { transpose[T](b, lanesOf[T]()) }
	f.Add, f.Mask, f.Elementwise = add[T], mask[T], plainElementwise[T]()
	copy(f.Cells[:], plainCells[T]())
	f.Panels = func(b *Block) { cut[T](b, lanesOf[T]()) }
	f.Strips = func(b *Block) { cut[T](b, g.MR) }
	f.Copy = copyBlock[T]
	f.Exponentiate, f.Rescale, f.SoftmaxBackward = exponentiate[T], rescale[T], softmaxBackward[T]
	for rows, widths := range f.Tile {
		for panels := 1; panels < len(widths); panels++ {
			widths[panels] = func(p *Product) { tiles[T](p, rows, panels) }
		}
	}
	for rows, widths := range f.Unpacked {
		for panels := 1; panels < len(widths); panels++ {
			widths[panels] = func(p *Product) { unpacked[T](p, rows, (panels-1)*lanesOf[T]()+p.LastLanes) }
		}
	}
	for rows, widths := range f.LeftTile {
		for panels := 1; panels < len(widths); panels++ {
			widths[panels] = func(p *Product) { leftTiles[T](p, rows, panels) }
		}
	}
	for rows := 1; rows <= g.DotRows; rows++ {
		for _, cols := range []int{1, g.DotCols} {
			f.Dot[rows][cols] = func(p *Product) { dot[T](p, rows, cols*p.Count) }
		}
	}
	for rows, widths := range f.Small {
		for n := range widths {
			widths[n] = func(s *Series) { small[T](s, rows, 1<<n) }
		}
	}
	return f
}

func tiles[T float](p *Product, rows, panels int) {
	for range p.Count {
		tile[T](p, rows, panels)
		p.C, p.Init, p.A, p.B = p.C.At(0, p.NextC), p.Init.At(0, p.NextInit), p.A.At(0, p.NextA), p.B.At(0, p.NextB)
	}
}

func tile[T float](p *Product, rows, panels int) {
	// No row of C may be written before it has been read as a row of Init.
	lanes, goesUp := lanesOf[T](), (p.Init.Addr < p.C.Addr) == (p.C.Pitch > 0)
	for panel := range panels {
		b := row[T](p.B, panel, 0, p.Depth*lanes)
		for i := range rows {
			if goesUp {
				i = rows - 1 - i
			}
			// Eight sums at a time stay in registers.
			for lane := 0; lane < lanes; lane += 8 {
				var s0, s1, s2, s3, s4, s5, s6, s7 T
				if p.Init.Addr != 0 {
					s := row[T](p.Init, i, panel*lanes+lane, 8)
					s0, s1, s2, s3, s4, s5, s6, s7 = s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]
				}
				next := p.A.At(i, 0).Addr
				for k := lane; k < len(b); k += lanes {
					a, line := raw.Slice[T](next, 1)[0], b[k:k+8]
					s0, s1, s2, s3 = s0+a*line[0], s1+a*line[1], s2+a*line[2], s3+a*line[3]
					s4, s5, s6, s7 = s4+a*line[4], s5+a*line[5], s6+a*line[6], s7+a*line[7]
					next = next.Plus(p.AStep)
				}
				c := row[T](p.C, i, panel*lanes+lane, 8)
				c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7] = s0, s1, s2, s3, s4, s5, s6, s7
			}
		}
	}
}

func leftTiles[T float](p *Product, rows, panels int) {
	lanes := lanesOf[T]()
	for range p.Count {
		for panel := range panels {
			lines := Operand{p.B.At(panel, 0).Addr, PanelBytes}
			for i := range rows {
				sumLines(row[T](p.C, i, panel*lanes, lanes/2), p.Init.At(i, panel*PanelBytes), Operand{p.A.At(i, 0).Addr, sizeOf[T]()}, lines, p.Depth)
			}
		}
		p.C, p.Init, p.B = p.C.At(0, p.NextC), p.Init.At(0, p.NextInit), p.B.At(0, p.NextB)
	}
}

func unpacked[T float](p *Product, rows, cols int) {
	for i := range rows {
		sumLines(row[T](p.C, i, 0, cols), p.Init.At(i, 0), Operand{p.A.At(i, 0).Addr, p.AStep}, p.B, p.Depth)
	}
}

// sumLines sets c to init and so many rows of b, each times the first element of that row of a.
func sumLines[T float](c []T, init, a, b Operand, depth int) {
	if init.Addr == 0 {
		clear(c)
	} else {
		copy(c, row[T](init, 0, 0, len(c)))
	}
	for k := range depth {
		factor := row[T](a, k, 0, 1)[0]
		for j, element := range row[T](b, k, 0, len(c)) {
			c[j] += factor * element
		}
	}
}

func dot[T float](p *Product, rows, cols int) {
	for j := range cols {
		b := row[T](p.B, j, 0, p.Depth)
		for i := range rows {
			var sum T
			for k, a := range row[T](p.A, i, 0, p.Depth) {
				sum += a * b[k]
			}
			if p.Init.Addr != 0 {
				sum += row[T](p.Init, i, j, 1)[0]
			}
			row[T](p.C.At(0, j/lanesOf[T]()*p.Gap), i, j, 1)[0] = sum
		}
	}
}

func small[T float](s *Series, rows, cols int) {
	for product := range s.Count {
		a, b, c := s.A.At(0, product*s.NextA), s.B.At(0, product*s.NextB), s.C.At(0, product*s.NextC)
		for i := range rows {
			var sums [PanelBytes / 4]T
			for k := range s.Depth {
				factor := row[T](a.At(0, k*s.AStep), i, 0, 1)[0]
				for j, value := range row[T](b, k, 0, cols) {
					sums[j] += factor * value
				}
			}
			results := row[T](c, i, 0, cols)
			for j := range results {
				result := T(s.Alpha) * sums[j]
				if math.Float64bits(s.Beta) != 0 {
					result += T(s.Beta) * results[j]
				}
				results[j] = result
			}
		}
	}
}

func transpose[T float](b *Block, rows int) {
	lanes := lanesOf[T]()
	for lane := range rows {
		for k, value := range row[T](b.Src, lane, 0, b.Count) {
			row[T](b.Dst, 0, k*lanes+lane, 1)[0] = value
		}
	}
}

func cut[T float](b *Block, width int) {
	for i := range b.Rows {
		for piece := range b.Count {
			copy(row[T](b.Dst, piece, i*width, width), row[T](b.Src, i, piece*width, width))
		}
	}
}

func copyBlock[T float](b *Block) {
	for i := range b.Rows {
		copy(row[T](b.Dst, i, 0, b.Count), row[T](b.Src, i, 0, b.Count))
	}
}

func add[T float](b *Block) {
	for i := range b.Rows {
		dst := row[T](b.Dst, i, 0, b.Count)
		for j, value := range row[T](b.Src, i, 0, b.Count) {
			dst[j] += value
		}
	}
}
