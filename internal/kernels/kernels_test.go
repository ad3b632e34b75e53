package kernels

import (
	"fmt"
	"math"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
)

// The back end takes the first set, and so do most of its tests.
func TestTheWidestSetComesFirst(t *testing.T) {
	eachVectorSet(t, func(t *testing.T, set *Set) {
		require.GreaterOrEqual(t, Available()[0].Float32.VectorBytes, set.Float32.VectorBytes)
	})
}

var edgeSizes = []int{1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 35}

func TestSmallProducts(t *testing.T) {
	eachVectorSet(t, testSmallProducts[float32])
	eachVectorSet(t, testSmallProducts[float64])
}

func testSmallProducts[T float](t *testing.T, set *Set) {
	for _, depth := range edgeSizes {
		for rows, widths := range twinOf[T](set).Small {
			for n, kernel := range widths {
				if kernel == nil {
					continue
				}
				agree(t, set, depth+1, fmt.Sprint("small ", rows, n, depth), func(f *Float, m *memory[T]) {
					count := 1 + depth%3
					s := &Series{
						C: m.operand(count*rows, 1<<n), A: m.operand(count*rows, 2*depth-1), B: m.operand(count*depth, 1<<n),
						AStep: 2 * sizeOf[T](), Depth: depth, Count: count, Alpha: -0.75, Beta: float64(depth%2) / 2,
					}
					s.NextC, s.NextA, s.NextB = rows*s.C.Pitch, rows*s.A.Pitch, depth*s.B.Pitch
					f.Small[rows][n](s)
				})
			}
		}
	}
}

var wanted = []Stretch{{1, 100}, {64, 1}, {4096, 3000}, {}}

func TestProducts(t *testing.T) {
	eachVectorSet(t, testProducts[float32])
	eachVectorSet(t, testProducts[float64])
}

func testProducts[T float](t *testing.T, set *Set) {
	lanes := lanesOf[T]()
	for _, depth := range edgeSizes {
		count := 1 + depth%3
		product := func(m *memory[T], rows, cols int, b Operand) *Product {
			p := &Product{C: m.operand(rows, cols), A: m.operand(rows, depth), AStep: sizeOf[T](), B: b, Depth: depth, Count: count}
			p.Init = [...]Operand{{}, p.C, {Addr: m.operand(1, cols).Addr}, m.operand(rows, cols)}[depth%4]
			return p
		}
		for rows, widths := range twinOf[T](set).Tile {
			for panels, kernel := range widths {
				if kernel != nil {
					for _, step := range []int{1, 3, floatOf[T](set).MR} {
						agree(t, set, depth, fmt.Sprint("tile ", rows, panels, depth, step), func(f *Float, m *memory[T]) {
							p := product(m, rows, count*panels*lanes, m.operand(count*panels, depth*lanes))
							p.A, p.AStep = m.operand(count*rows, (depth-1)*step+1), step*sizeOf[T]()
							p.NextC, p.NextInit, p.NextA, p.NextB = panels*PanelBytes, panels*PanelBytes, rows*p.A.Pitch, panels*p.B.Pitch
							p.Fetch = [...]Operand{{}, {p.B.Addr, PanelBytes}}[(depth/4+rows)%2]
							if depth%4 == 1 && step > 1 {
								both := m.operand(rows+1, count*panels*lanes)
								p.C, p.Init = both.At(step%2, 0), both.At(1-step%2, 0)
							}
							// Stretches that end within a tile, and between tiles, at addresses that would fault.
							p.Want(wanted[depth%2*2:], 1+rows%2)
							// The second call starts where the first has left off.
							for _, tiles := range []int{count / 2, count - count/2} {
								if p.Count = tiles; tiles > 0 {
									f.Tile[rows][panels](p)
								}
							}
						})
					}
					if f := floatOf[T](set); f.HasUnpacked && rows < len(f.Unpacked) {
						agree(t, set, depth, fmt.Sprint("unpacked ", rows, panels, depth), func(f *Float, m *memory[T]) {
							unused := (depth + rows) % lanes
							p := product(m, rows, panels*lanes-unused, m.operand(depth, panels*lanes-unused))
							if p.LastLanes = lanes - unused; panels%2 == 1 { // A is transposed
								a := m.operand(depth, rows)
								p.A, p.AStep = Operand{a.Addr, sizeOf[T]()}, a.Pitch
							}
							f.Unpacked[rows][panels](p)
						})
					}
				}
			}
		}
		for rows, widths := range twinOf[T](set).LeftTile {
			for panels := 1; panels < len(widths); panels++ {
				agree(t, set, depth, fmt.Sprint("left tile ", rows, panels, depth), func(f *Float, m *memory[T]) {
					p := product(m, rows, count*panels*lanes, m.operand(count*panels, depth*lanes))
					p.NextC, p.NextInit, p.NextB = panels*PanelBytes, panels*PanelBytes, panels*p.B.Pitch
					f.LeftTile[rows][panels](p)
				})
			}
		}
		for rows, widths := range twinOf[T](set).Dot {
			for cols, kernel := range widths {
				if kernel != nil {
					agree(t, set, depth, fmt.Sprint("dot ", rows, cols, depth), func(f *Float, m *memory[T]) {
						f.Dot[rows][cols](product(m, rows, count*cols, m.operand(count*cols, depth)))
						if cols > 1 {
							const gap = 5
							spread := product(m, rows, 2*lanes, m.operand(2*lanes, depth))
							spread.C, spread.Count, spread.Gap = m.operand(rows, 2*lanes+gap), 2*lanes/cols, gap*sizeOf[T]()
							f.Dot[rows][cols](spread)
						}
					})
				}
			}
		}
	}
}

func TestBlocks(t *testing.T) {
	eachVectorSet(t, testBlocks[float32])
	eachVectorSet(t, testBlocks[float64])
}

func testBlocks[T float](t *testing.T, set *Set) {
	const rows = 5
	lanes := lanesOf[T]()
	for _, n := range edgeSizes {
		agree(t, set, 0, fmt.Sprint("blocks ", n), func(f *Float, m *memory[T]) {
			f.Transpose(&Block{Dst: m.operand(1, 8*n*lanes-lanes/2), Src: m.operand(lanes/2, 8*n), Count: 8 * n})
			if set.Float32.TransposeWhole != nil {
				f.TransposeWhole(&Block{Dst: m.operand(1, 8*n*lanes), Src: m.operand(lanes, 8*n), Count: 8 * n})
			}
			f.Panels(&Block{Dst: m.operand(n, rows*lanes), Src: m.operand(rows, n*lanes), Rows: rows, Count: n})
			f.Strips(&Block{Dst: m.operand(n, rows*f.MR), Src: m.operand(rows, n*f.MR), Rows: rows, Count: n})
			if set.Float32.HasUnpacked {
				f.Copy(&Block{Dst: m.operand(rows, n), Src: m.operand(rows, n), Rows: rows, Count: n})
			}
			f.Add(&Block{Dst: m.operand(rows, n), Src: m.operand(rows, n), Rows: rows, Count: n})
			f.Add(&Block{Dst: Operand{Addr: m.operand(1, n).Addr}, Src: m.operand(rows, n), Rows: rows, Count: n})
			f.Mask(&Span{Dst: m.operand(1, 8*n).Addr, Src: m.operand(1, 8*n).Addr, Bits: m.operand(1, n).Addr, Count: 8 * n, Scale: 1 / 0.7})
		})
	}
}

func TestCells(t *testing.T) {
	eachVectorSet(t, testCells[float32])
	eachVectorSet(t, testCells[float64])
}

func testCells[T float](t *testing.T, set *Set) {
	const rows, everyBundle = 3, 4*16 + 2*16 + 16 + 7 // of the widest vectors, and a tail
	size, lanes := sizeOf[T](), lanesOf[T]()
	eachKernel(func(kernel cells.Kernel, spec *cells.Spec) {
		gates := len(spec.Gates)
		for _, units := range append([]int{everyBundle}, edgeSizes...) {
			for _, clip := range [][2]ClipMode{{}, {ClipKeepingNaN}, {ClipClampingNaN}, {1: ClipKeepingNaN}, {1: ClipClampingNaN}} {
				sums := (units + lanes - 1) / lanes * lanes * gates
				step := func(m *memory[T]) *Step {
					s := &Step{
						Rows: rows, Units: units, Plane: units * size, Clip: clip[0], ClipOnRead: clip[1], Low: -0.3, High: 0.4,
						Saved: m.operand(rows, len(spec.Saved)*units), Previous: m.operand(rows, units), C: m.operand(rows, units),
						Input: m.operand(rows, sums), Recurrent: m.operand(rows, sums), H: m.operand(rows, units),
						DY: m.operand(rows, units), DH: m.operand(rows, units),
						DInput: m.operand(rows, gates*units), DRecurrent: m.operand(rows, gates*units),
					}
					for gate := range gates {
						s.GateAt[gate] = (gates - 1 - gate) * units * size
					}
					row[T](s.Input, 1, 0, 1)[0], row[T](s.Saved, 1, 0, 1)[0] = T(math.NaN()), T(math.NaN())
					return s
				}
				agree(t, set, 4, fmt.Sprint(spec.Name, " ", units, clip), func(f *Float, m *memory[T]) {
					inference := step(m)
					inference.Saved = Operand{}
					for _, s := range []*Step{inference, step(m)} {
						recurrent := s.Recurrent
						f.Cells[kernel].Forward(s)
						for r := range rows {
							for group := 0; group < sums; group += gates * lanes {
								clear(row[T](recurrent, r, group, lanes)) // which it may use as it likes
							}
						}
					}
					f.Cells[kernel].Backward(step(m))
				})
			}
		}
	})
}

func TestActivationsAreAccurateEverywhere(t *testing.T) {
	eachVectorSet(t, func(t *testing.T, set *Set) { testActivations[float32](t, set, 0x1p-23, 0x1p-126) })
	eachVectorSet(t, func(t *testing.T, set *Set) { testActivations[float64](t, set, 0x1p-52, 0x1p-1022) })
}

func testActivations[T float](t *testing.T, set *Set, epsilon, smallest float64) {
	arguments := []float64{0, 1e30, math.Inf(1)}
	for x := 1e-20; x < 1000; x *= 1.01 {
		arguments = append(arguments, x)
	}
	sums, zeros, state, saved := make([]T, 4*lanesOf[T]()), make([]T, 4*lanesOf[T]()), make([]T, 2), make([]T, 5)
	for _, magnitude := range arguments {
		for _, x := range []float64{float64(T(magnitude)), -float64(T(magnitude))} {
			raw.Fill(sums, T(x))
			clear(zeros)
			// This kernel saves a sigmoid and a tanh as they are.
			floatOf[T](set).Cells[cells.LSTMKernel].Forward(&Step{
				Rows: 1, Units: 1, Input: Operand{Addr: raw.Of(sums)}, Recurrent: Operand{Addr: raw.Of(zeros)},
				C: Operand{Addr: raw.Of(state)}, H: Operand{Addr: raw.Of(state[1:])}, Saved: Operand{Addr: raw.Of(saved)}, Plane: sizeOf[T](),
			})
			logistic := 1 / (1 + math.Exp(-x))
			if !isClose(logistic, float64(saved[0]), 3*epsilon*logistic+smallest) {
				t.Fatalf("sigmoid(%v) is %v, want %v", x, saved[0], logistic)
			}
			if want := math.Tanh(x); !isClose(want, float64(saved[2]), 3*epsilon*math.Abs(want)) {
				t.Fatalf("tanh(%v) is %v, want %v", x, saved[2], want)
			}
			if saved[0] > 1 || saved[2] > 1 || saved[2] < -1 { // or a gradient would change its sign
				t.Fatalf("at %v, sigmoid is %v and tanh %v, want neither beyond 1", x, saved[0], saved[2])
			}
		}
	}
	runtime.KeepAlive([][]T{zeros, state})
}

func TestHalfConversions(t *testing.T) {
	eachVectorSet(t, func(t *testing.T, set *Set) {
		// Every value, and eight more to leave half of a 512-bit vector.
		halves := make([]uint16, 1<<16+8)
		for i := range halves {
			halves[i] = uint16(i + 0x3c00)
		}
		widen := func(h Half, from []uint16) []uint32 {
			wide := make([]uint32, len(from))
			h.Widen(&Span{Dst: raw.Of(wide), Src: raw.Of(from), Count: len(from)})
			runtime.KeepAlive(from)
			for i, word := range wide {
				if word&^(1<<31) > 0x7f800000 {
					wide[i] = 0x7fc00000 // any NaN is as good as another
				}
			}
			return wide
		}
		same := func(want, got []uint32, how string) {
			for i := range want {
				if got[i] != want[i] {
					t.Fatalf("%#x, %s, is %#x, want %#x", halves[i], how, got[i], want[i])
				}
			}
		}
		plainFloat16 := Portable.Float16
		if sets := vectorSets(); onBochs {
			// Its VCVTPS2PH rounds ties wrongly. AVX2's kernel has the same instruction, and is tested on hardware.
			plainFloat16.Narrow = sets[len(sets)-1].Float16.Narrow
		}
		for _, pair := range [][2]Half{{plainFloat16, set.Float16}, {Portable.BFloat16, set.BFloat16}} {
			exact := widen(pair[0], halves)
			same(exact, widen(pair[1], halves), "widened")
			// Nothing, and just below, at and above the tie of each type.
			for _, extra := range []uint32{0, 0xfff, 0x1000, 0x1001, 0x7fff, 0x8000, 0x8001} {
				wide := make([]uint32, len(exact))
				for i := range wide {
					wide[i] = exact[i] + extra
				}
				var results [2][]uint32
				for i, h := range pair {
					narrow := make([]uint16, len(wide))
					h.Narrow(&Span{Dst: raw.Of(narrow), Src: raw.Of(wide), Count: len(wide)})
					results[i] = widen(pair[0], narrow)
				}
				runtime.KeepAlive(wide)
				same(results[0], results[1], fmt.Sprintf("plus %#x and narrowed", extra))
			}
		}
	})
}
