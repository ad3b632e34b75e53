package kernels

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/x448/float16"

	"github.com/rnnshim/rnnshim/internal/basics/raw"
)

// eachSet is eachVectorSet with the plain set too, since these tests have expected values of their own.
func eachSet(t *testing.T, test func(t *testing.T, set *Set)) {
	t.Run(Portable.Name, func(t *testing.T) { test(t, Portable) })
	if len(vectorSets()) > 0 {
		eachVectorSet(t, test)
	}
}

// eachTile runs each of a precision's tiles twice across, with each sort of Init. Prepare fills in A
// and B, and gives the sum that an element must have. Small whole numbers make every sum exact.
func eachTile(t *testing.T, r *Reduced, depth int, prepare func(m *memory[float32], p *Product, rows, panels int) func(i, j int) float32) {
	const count = 2
	for rows, widths := range r.Tile {
		for panels := 1; panels < len(widths); panels++ {
			m, cols := &memory[float32]{random: rand.New(rand.NewPCG(uint64(depth), 1))}, count*panels*reducedLanes
			p := &Product{C: m.operand(rows, cols), Depth: depth, Count: count, NextC: panels * PanelBytes, NextInit: panels * PanelBytes}
			p.Init = [...]Operand{{}, {Addr: m.operand(1, cols).Addr}, m.operand(rows, cols)}[(depth+rows)%3]
			for i := 0; i < rows && p.Init.Addr != 0; i++ {
				fillWhole(m, row[float32](p.Init, i, 0, cols))
			}
			sum, given := prepare(m, p, rows, count*panels), *p
			p.NextB = panels * p.B.Pitch
			widths[panels](p)
			for i := range rows {
				for j, got := range row[float32](given.C, i, 0, cols) {
					if want := initial(&given, i, j) + sum(i, j); got != want {
						require.Failf(t, "a sum is wrong", "tile %d by %d, depth %d: element %d, %d is %v, want %v", rows, panels, depth, i, j, got, want)
					}
				}
			}
			m.release()
		}
	}
}

func fillWhole(m *memory[float32], values []float32) {
	for i := range values {
		values[i] = float32(m.random.IntN(31) - 15)
	}
}

func wholeRows(m *memory[float32], rows, cols int) Operand {
	o := m.operand(rows, cols)
	for i := range rows {
		fillWhole(m, row[float32](o, i, 0, cols))
	}
	return o
}

func exactSum(a, b Operand, depth int) func(i, j int) float32 {
	return func(i, j int) (sum float32) {
		for k, weight := range row[float32](b, j, 0, depth) {
			sum += row[float32](a, i, k, 1)[0] * weight
		}
		return sum
	}
}

var halfTypes = map[string]struct {
	of     func(*Set) *Reduced
	narrow func(float32) uint16
	place  func(k, lane int) int
}{
	"float16": {
		func(s *Set) *Reduced { return &s.Float16.Reduced }, func(x float32) uint16 { return float16.Fromfloat32(x).Bits() },
		func(k, lane int) int { return 16*k + lane },
	},
	"bfloat16": {
		func(s *Set) *Reduced { return &s.BFloat16.Reduced }, func(x float32) uint16 { return uint16(math.Float32bits(x) >> 16) },
		func(k, lane int) int { return 32*(k/2) + 2*lane + k%2 },
	},
}

var reducedDepths = []int{1, 2, 7, 12, 37}

func TestTilesOf16BitWeights(t *testing.T) {
	eachSet(t, func(t *testing.T, set *Set) {
		for _, half := range halfTypes {
			for _, depth := range reducedDepths {
				eachTile(t, half.of(set), depth, func(m *memory[float32], p *Product, rows, panels int) func(i, j int) float32 {
					weights := wholeRows(m, panels*reducedLanes, depth)
					p.A, p.B = wholeRows(m, rows, depth), m.operand(panels, (depth+1)/2*reducedLanes)
					for j := range panels * reducedLanes {
						for k, weight := range row[float32](weights, j, 0, depth) {
							*raw.Element[uint16](p.B.At(j/reducedLanes, 0).Addr, half.place(k, j%reducedLanes)) = half.narrow(weight)
						}
					}
					return exactSum(p.A, weights, depth)
				})
			}
		}
	})
}

func TestDotsOf16BitWeights(t *testing.T) {
	eachSet(t, func(t *testing.T, set *Set) {
		for name, half := range halfTypes {
			for _, depth := range edgeSizes {
				m, rows := newMemory[float32](t), 1+depth%set.Float32.DotRows
				for _, cols := range []int{1, set.Float32.DotCols} {
					a, c, weights, words := wholeRows(m, rows, depth), m.operand(rows, 2*cols), wholeRows(m, 2*cols, depth), (depth+1)/2
					b := m.operand(2*cols, words).At(0, 4*words-2*depth) // which ends at the unmapped page
					for j := range 2 * cols {
						for k, weight := range row[float32](weights, j, 0, depth) {
							*raw.Element[uint16](b.At(j, 0).Addr, k) = half.narrow(weight)
						}
					}
					half.of(set).Dot[rows][cols](&Product{C: c, A: a, B: b, Depth: depth, Count: 2})
					for i := range rows {
						for j, got := range row[float32](c, i, 0, 2*cols) {
							require.InDelta(t, exactSum(a, weights, depth)(i, j), got, 0, "%s %d", name, depth)
						}
					}
				}
			}
		}
	})
}

func quantized(m *memory[float32], set *Set, x Operand, rows, depth int) Operand {
	o := m.operand(rows, Int8HeaderWords+(depth+QuantizedSlack+3)/4)
	set.Int8.Quantize(&Block{Dst: o, Src: x, Rows: rows, Count: depth})
	return o
}

// int8Panels packs weights of whole numbers, with scale 1.
func int8Panels(m *memory[float32], weights Operand, panels, depth int) Operand {
	lines := Int8HeaderWords + (depth+3)/4
	b := m.operand(panels, lines*reducedLanes)
	for j := range panels * reducedLanes {
		lane, sum := b.At(j/reducedLanes, 4*(j%reducedLanes)).Addr, int32(0)
		*raw.Element[uint32](lane, (lines-1)*reducedLanes) = 0
		for k, weight := range row[float32](weights, j, 0, depth) {
			*raw.Element[int8](lane, (Int8HeaderWords+k/4)*PanelBytes+k%4) = int8(weight)
			sum += int32(weight)
		}
		*raw.Element[float32](lane, 0), *raw.Element[int32](lane, reducedLanes) = 1, sum
	}
	return b
}

// A row of whole numbers that spans 255 has scale 1, and so loses nothing. The largest products
// are those at which pairs of 16-bit sums would saturate.
func TestInt8SumsAreExact(t *testing.T) {
	eachSet(t, func(t *testing.T, set *Set) {
		for _, depth := range []int{2, 7, 12, 37, 70} {
			eachTile(t, &set.Int8, depth, func(m *memory[float32], p *Product, rows, panels int) func(i, j int) float32 {
				x, weights := m.operand(rows, depth), m.operand(panels*reducedLanes, depth)
				draw := func(values []float32, low, high int) {
					for k := range values {
						values[k] = float32([...]int{low, high, low + m.random.IntN(high-low)}[m.random.IntN(3)])
					}
				}
				for i := range rows {
					low, values := [...]int{0, -255, -100}[(i+depth)%3], row[float32](x, i, 0, depth)
					draw(values, low, low+255)
					values[0], values[depth-1] = float32(low), float32(low+255)
				}
				for j := range panels * reducedLanes {
					draw(row[float32](weights, j, 0, depth), -127, 127)
				}
				p.A, p.B = quantized(m, set, x, rows, depth), int8Panels(m, weights, panels, depth)
				return exactSum(x, weights, depth)
			})
		}
	})
}

// throughInt8 gives the first 16 values of a row, as its product with the identity has them.
func throughInt8(t *testing.T, set *Set, values []float32) []float32 {
	m, depth := newMemory[float32](t), len(values)
	x, identity, y := m.operand(1, depth), m.operand(reducedLanes, depth), m.operand(1, reducedLanes)
	copy(row[float32](x, 0, 0, depth), values)
	for j := range reducedLanes {
		clear(row[float32](identity, j, 0, depth))
		row[float32](identity, j, j, 1)[0] = 1
	}
	set.Int8.Tile[1][1](&Product{C: y, A: quantized(m, set, x, 1, depth), B: int8Panels(m, identity, 1, depth), Depth: depth, Count: 1})
	return row[float32](y, 0, 0, reducedLanes)
}

func TestAQuantisedRowIsWithinHalfAStep(t *testing.T) {
	eachSet(t, func(t *testing.T, set *Set) {
		random := rand.New(rand.NewPCG(3, 4))
		for _, size := range []float32{0, 1e-30, 1, 1e30, math.MaxFloat32 * 0.99} {
			for depth := reducedLanes; depth < 40; depth++ {
				values, low, high := make([]float32, depth), 0.0, 0.0
				for k := 1; k < depth; k++ {
					values[k] = size * (2*random.Float32() - 1)
					low, high = min(low, float64(values[k])), max(high, float64(values[k]))
				}
				got := throughInt8(t, set, values)
				require.Zero(t, got[0], "zero stays exact")
				require.InDeltaSlice(t, values[:reducedLanes], got, (high-low)/255*0.5001, fmt.Sprint(size, depth))
			}
		}
	})
}

func TestARowThatIsNotFiniteGivesNaNs(t *testing.T) {
	const depth = 35
	eachSet(t, func(t *testing.T, set *Set) {
		for _, poison := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
			for place := range depth {
				values := make([]float32, depth)
				values[place] = float32(poison)
				for _, got := range throughInt8(t, set, values) {
					require.True(t, math.IsNaN(float64(got)), "%v at %d gives %v", poison, place, got)
				}
			}
		}
	})
}
