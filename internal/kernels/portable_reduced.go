package kernels

import (
	"math"

	"github.com/x448/float16"

	"github.com/rnnshim/rnnshim/internal/basics/raw"
)

const reducedLanes = PanelBytes / 4

// fillReduced gives a set the plain kernels for reduced weights.
func fillReduced(s *Set) {
	fromFloat16 := func(bits uint16) float32 { return float16.Frombits(bits).Float32() }
	fromBFloat16 := func(bits uint16) float32 { return math.Float32frombits(uint32(bits) << 16) }
	fillHalves(&s.Float16.Reduced, fromFloat16, func(k, lane int) int { return k*reducedLanes + lane })
	fillHalves(&s.BFloat16.Reduced, fromBFloat16, func(k, lane int) int { return (k/2*reducedLanes+lane)*2 + k%2 })
	s.Int8.Quantize = quantize
	fillTiles(&s.Int8, int8Sum)
}

// fillTiles makes tiles of a function that adds a row of A times one lane of a panel to a sum.
func fillTiles(r *Reduced, add func(sum float32, a, panel raw.Addr, lane, depth int) float32) {
	for rows, widths := range r.Tile {
		for panels := 1; panels < len(widths); panels++ {
			widths[panels] = func(p *Product) {
				for range p.Count {
					for i := range rows {
						for j, c := 0, row[float32](p.C, i, 0, panels*reducedLanes); j < len(c); j++ {
							c[j] = add(initial(p, i, j), p.A.At(i, 0).Addr, p.B.At(j/reducedLanes, 0).Addr, j%reducedLanes, p.Depth)
						}
					}
					p.C, p.Init, p.B = p.C.At(0, p.NextC), p.Init.At(0, p.NextInit), p.B.At(0, p.NextB)
				}
			}
		}
	}
}

func initial(p *Product, i, j int) float32 {
	if p.Init.Addr == 0 {
		return 0
	}
	return row[float32](p.Init, i, j, 1)[0]
}

func fillHalves(r *Reduced, widen func(uint16) float32, place func(k, lane int) int) {
	fillTiles(r, func(sum float32, a, panel raw.Addr, lane, depth int) float32 {
		for k, x := range raw.Slice[float32](a, depth) {
			sum += x * widen(*raw.Element[uint16](panel, place(k, lane)))
		}
		return sum
	})
	for rows := 1; rows < len(r.Dot); rows++ {
		for _, cols := range []int{1, len(r.Dot[rows]) - 1} {
			r.Dot[rows][cols] = func(p *Product) { dotOfHalves(p, rows, cols*p.Count, widen) }
		}
	}
}

func dotOfHalves(p *Product, rows, cols int, widen func(uint16) float32) {
	for j := range cols {
		weights := raw.Slice[uint16](p.B.At(j, 0).Addr, p.Depth)
		for i := range rows {
			var sum float32
			for k, x := range row[float32](p.A, i, 0, p.Depth) {
				sum += x * widen(weights[k])
			}
			row[float32](p.C.At(0, j/reducedLanes*p.Gap), i, j, 1)[0] = sum + initial(p, i, j)
		}
	}
}

func int8Sum(sum float32, a, panel raw.Addr, lane, depth int) float32 {
	total := *raw.Element[int32](a, 1) * *raw.Element[int32](panel, reducedLanes+lane)
	weights := panel.Plus(Int8HeaderWords*PanelBytes + 4*lane)
	for k, q := range raw.Slice[uint8](a.Plus(4*Int8HeaderWords), depth) {
		total += int32(q) * int32(*raw.Element[int8](weights, k/4*PanelBytes+k%4))
	}
	return sum + float32(float32(total)**raw.Element[float32](panel, lane))**raw.Element[float32](a, 0)
}

func quantize(b *Block) {
	const levels = 255
	for i := range b.Rows {
		values, dst := row[float32](b.Src, i, 0, b.Count), b.Dst.At(i, 0).Addr
		var low, high, poison float32
		for _, x := range values {
			low, high, poison = min(low, x), max(high, x), poison+x*0
		}
		// The difference itself might overflow.
		scale := max(float32(high*(1.0/levels))-float32(low*(1.0/levels)), leastScale) + poison
		inverse := float64(1 / scale)
		zero := math.RoundToEven(-float64(low) * inverse)
		*raw.Element[float32](dst, 0), *raw.Element[int32](dst, 1) = scale, -int32(zero)
		for k, x := range values {
			*raw.Element[uint8](dst, 4*Int8HeaderWords+k) = uint8(min(math.RoundToEven(float64(x)*inverse+zero), levels))
		}
	}
}
