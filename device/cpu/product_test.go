package cpu

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// eachGeometry runs a test on the fastest set and, unless that would be slow on an emulator, on
// the others and on geometries that no set has.
func eachGeometry(t *testing.T, tests ...func(*testing.T, *kernels.Set)) {
	t.Helper()
	sets := kernels.Available()
	for _, g := range otherGeometries {
		sets = append(sets, kernels.Plain(g))
	}
	if testing.Short() {
		sets = sets[:1]
	}
	for _, set := range sets {
		for _, test := range tests {
			t.Run(fmt.Sprint(set.Name, "-", set.Float32.MR), func(t *testing.T) { test(t, set) })
		}
	}
}

// wholeNumbers is a matrix of small ones, whose sums are exact in any order. It ends at an
// inaccessible page, and has NaNs after every row but the last.
type wholeNumbers[T float32 | float64] struct {
	compute.Matrix
	values []T
}

func drawWholeNumbers[T float32 | float64](t *testing.T, r *rand.Rand, rows, cols int) wholeNumbers[T] {
	t.Helper()
	return drawWithStride[T](t, r, rows, cols, cols+1)
}

func drawWithStride[T float32 | float64](t *testing.T, r *rand.Rand, rows, cols, stride int) wholeNumbers[T] {
	t.Helper()
	values := slices.Repeat([]T{T(math.NaN())}, (rows-1)*stride+cols)
	for row := range slices.Chunk(values, stride) {
		for col := range cols {
			row[col] = T(r.IntN(9) - 4)
		}
	}
	buffer, dataType := fenceAfter.around(t, device.View[byte](device.BufferOf(values))), descriptor.Float32
	if _, ok := any(T(0)).(float64); ok {
		dataType = descriptor.Float64
	}
	return wholeNumbers[T]{compute.Matrix{Addr: buffer.Addr(), Type: dataType, Rows: rows, Cols: cols, Stride: stride}, device.View[T](buffer)}
}

func (m wholeNumbers[T]) at(row, col int) T { return m.values[row*m.Stride+col] }

// expect gives the bytes that the matrix would have with other elements.
func (m wholeNumbers[T]) expect(element func(row, col int) T) []byte {
	want := slices.Clone(m.values)
	for row := range m.Rows {
		for col := range m.Cols {
			want[row*m.Stride+col] = element(row, col)
		}
	}
	return device.View[byte](device.BufferOf(want))
}

func (m wholeNumbers[T]) bytes() []byte { return device.View[byte](device.BufferOf(m.values)) }

// dotOfColumns is an element of aᵀ·b.
func dotOfColumns[T float32 | float64](a, b wholeNumbers[T], row, col int) (sum T) {
	for k := range a.Rows {
		sum += a.at(k, row) * b.at(k, col)
	}
	return sum
}

func TestTilesCoverEveryShapeOfProduct(t *testing.T) {
	eachGeometry(t, testTilesCover[float32], testTilesCover[float64])
}

func testTilesCover[T float32 | float64](t *testing.T, set *kernels.Set) {
	r := rand.New(rand.NewPCG(5, 6))
	float := *floatKernels(set, drawWholeNumbers[T](t, r, 1, 1).Type)
	w := &worker{float: &float}
	size, mr, group, isNear := w.float.Size, w.float.MR, w.float.NR[1], false
	verifyWithStride := func(rows, panels, depth, stride int, inStrips bool) {
		cols, aByColumns := panels*w.float.Lanes, drawWholeNumbers[T](t, r, depth, rows)
		b, c := drawWholeNumbers[T](t, r, depth, cols), drawWithStride[T](t, r, rows, cols, stride)
		a, packed := drawWholeNumbers[T](t, r, rows, depth), drawWholeNumbers[T](t, r, panels, depth*w.float.Lanes)
		w.packPanels(operandOf(packed.Matrix), operandOf(b.Matrix), depth, cols)
		if inStrips {
			a = drawWholeNumbers[T](t, r, (rows+mr-1)/mr, depth*mr)
			w.packStrips(operandOf(a.Matrix), operandOf(aByColumns.Matrix), depth, rows)
		} else {
			copy(a.bytes(), a.expect(func(row, k int) T { return aByColumns.at(k, row) }))
		}
		bias := drawWholeNumbers[T](t, r, 1, cols)
		bias.Stride = 0
		init := pick(r, wholeNumbers[T]{}, bias, c)
		want := c.expect(func(row, col int) T {
			if init.Addr == 0 {
				return dotOfColumns(aByColumns, b, row, col)
			}
			return dotOfColumns(aByColumns, b, row, col) + init.at(row, col)
		})
		w.multiply(&packedProduct{
			c: operandOf(c.Matrix), init: operandOf(init.Matrix), a: operandOf(a.Matrix), b: operandOf(packed.Matrix),
			rows: rows, panels: panels, depth: depth, aInStrips: inStrips, bIsNear: isNear, descends: r.IntN(2) == 0,
		})
		require.Equal(t, want, c.bytes(), "%d rows, %d panels, depth %d, in strips: %v", rows, panels, depth, inStrips)
	}
	verify := func(rows, panels, depth int, inStrips bool) {
		verifyWithStride(rows, panels, depth, panels*w.float.Lanes+1, inStrips)
	}
	for _, inStrips := range []bool{false, true} {
		for rows := 1; rows <= 3*mr+1; rows++ {
			for _, panels := range []int{1 + rows%group, group + 1 + r.IntN(group+1)} {
				verify(rows, panels, 1+r.IntN(3*kernels.FetchLines), inStrips)
			}
			for _, float.HasSlowFMA = range []bool{true, false} {
				verify(rows, 2, leastFetchingDepth+rows%3, inStrips)
			}
		}
		for _, rows := range []int{mr + 2, 2*mr + 1, 3*mr + 1} { // in one row of full tiles, and in a column of them
			verify(rows, group+2, w.deepestBytes(rows)/size+3, inStrips)
		}
		for _, rows := range []int{mr + 1, 3 * mr} {
			verify(rows, group+1, 2*shortPieceLines+5, inStrips) // in three pieces, the last of them shorter
		}
		verify(3*mr+1, 2, longPieceLines+1, inStrips)
		verify(2*mr+3, linesByRows/shallowDepth+1, shallowDepth, inStrips)                          // by rows, in two groups
		verifyWithStride(3*mr+2, 2*group+1, w.deepestBytes(3*mr+2)/size+3, wayBytes/size, inStrips) // and for the cache sets' sake
	}
	verify(2*blockRows+5, group+1, 5, false)
	isNear = true
	for rows := mr + 1; rows <= mostTallRows+1; rows += 1 + rows/20 {
		verify(rows, 1+r.IntN(2*group), 1+r.IntN(3*kernels.FetchLines), false)
	}
}

func TestUnpackedTilesCoverEveryShapeAndStayInTheirRows(t *testing.T) {
	eachGeometry(t, testUnpackedTiles[float32], testUnpackedTiles[float64])
}

func testUnpackedTiles[T float32 | float64](t *testing.T, set *kernels.Set) {
	r := rand.New(rand.NewPCG(9, 10))
	w := &worker{float: floatKernels(set, drawWholeNumbers[T](t, r, 1, 1).Type)}
	if !w.float.HasUnpacked {
		t.Skip("the set has no such tiles")
	}
	verify := func(rows, cols, depth int, goesOn bool) {
		a, b, c := drawWholeNumbers[T](t, r, rows, depth), drawWholeNumbers[T](t, r, depth, cols), drawWholeNumbers[T](t, r, rows, cols)
		var init wholeNumbers[T]
		if goesOn {
			init = c
		}
		want := c.expect(func(row, col int) (sum T) {
			if init.Addr != 0 {
				sum = init.at(row, col)
			}
			for k := range depth {
				sum += a.at(row, k) * b.at(k, col)
			}
			return sum
		})
		var partialSums operand
		if r.IntN(2) == 0 {
			partialSums = operandOf(drawWholeNumbers[T](t, r, rows, cols).Matrix)
		}
		w.multiplyUnpacked(&packedProduct{
			c: operandOf(c.Matrix), init: operandOf(init.Matrix), a: operandOf(a.Matrix), b: operandOf(b.Matrix), partialSums: partialSums, rows: rows, depth: depth,
		}, cols, walkUnpacked(&w.float.Geometry, rows, depth*b.Pitch()))
		require.Equal(t, want, c.bytes(), "%d rows, %d columns, depth %d", rows, cols, depth)
	}
	for rows := 1; rows <= 2*max(w.float.MR, w.float.TallMR)+1; rows++ {
		verify(rows, 1+r.IntN((w.float.NR[1]+2)*w.float.Lanes), pick(r, 1, 2, 7, matMulDepth+1), pick(r, false, true))
	}
	verify(2, longRowBytes/w.float.Size+3, deepestWholeUnpacked+1, true) // in blocks of half the depth
	verify(3, 1100, nearMatrixBytes/1100/w.float.Size+5, false)          // far, and in the shallower blocks of a wide band
	for _, rows := range []int{3, 23, 25} {
		walk := walkUnpacked(&tallTiles, rows, 0) // narrow tiles take the same widths whole
		for _, goesOn := range []bool{false, true} {
			verify(rows, 2*walk.bandBytes/w.float.Size+1, 3, goesOn) // in three bands
		}
	}
	deep := walkUnpacked(&tallTiles, 25, 0)
	verify(25, deep.bandBytes/w.float.Size+5, deep.deepestBlock+3, true)
}

func TestDotsOfLongRowsCoverSeveralBlocks(t *testing.T) {
	eachGeometry(t, testLongDots[float32], testLongDots[float64])
}

func testLongDots[T float32 | float64](t *testing.T, set *kernels.Set) {
	r := rand.New(rand.NewPCG(11, 12))
	w := &worker{float: floatKernels(set, drawWholeNumbers[T](t, r, 1, 1).Type)}
	rows, cols, depth := nearDotRowsBytes/longDotRowBytes+1, largeDotBlockBytes/longDotRowBytes+w.float.Lanes+5, longDotRowBytes/w.float.Size
	a, b, c := drawWholeNumbers[T](t, r, rows, depth), drawWholeNumbers[T](t, r, cols, depth), drawWholeNumbers[T](t, r, rows, cols)
	want := c.expect(func(row, col int) (sum T) {
		for k := range depth {
			sum += a.at(row, k) * b.at(col, k)
		}
		return sum
	})
	w.dots(&dotProduct{c: operandOf(c.Matrix), a: operandOf(a.Matrix), b: operandOf(b.Matrix), rows: rows, cols: cols, depth: depth})
	require.Equal(t, want, c.bytes())
}

func TestGradientsMadeTogetherAreExactAndStayInTheirScratch(t *testing.T) {
	eachGeometry(t, testGradientsTogether[float32], testGradientsTogether[float64])
}

func testGradientsTogether[T float32 | float64](t *testing.T, set *kernels.Set) {
	const pastABlock = max(matMulRows, inPlaceGates) + 7
	r := rand.New(rand.NewPCG(7, 8))
	type gradientCase struct {
		rows, gates, threads int
		widths               []int
		accumulate           bool
	}
	cases := []gradientCase{
		{max(matMulDepth, inPlaceDepth) + 3, pastABlock, 1, []int{15, 31}, false},
		{matMulDepth, pastABlock, 3, []int{0, 95}, true},
		{inPlaceDepth, pastABlock, 1, []int{79}, false}, // a column that fills its room
		{32, 2 * matMulRows, 1, []int{15}, true},        // blocks that are full before they are cut at whole tiles
	}
	// Other tiles would pack so wide an operand, and an emulator would take too long over it.
	if float := floatKernels(set, drawWholeNumbers[T](t, r, 1, 1).Type); hasWideTiles(&float.Geometry) && !testing.Short() {
		wide := widestInPlaceBytes/float.Size + 15
		cases = append(cases, gradientCase{96, wide + 17, 1, []int{15, wide}, true}, gradientCase{70, 97, 2, []int{203, 25}, false})
	}
	for _, c := range cases {
		gates := c.gates
		dResult, sums := drawWholeNumbers[T](t, r, c.rows, gates), drawWholeNumbers[T](t, r, 1, gates)
		g := compute.Gradients{DResult: dResult.Matrix, Accumulate: c.accumulate, Sums: sums.Matrix}
		got, want := [][]byte{sums.bytes()}, [][]byte{sums.expect(func(_, gate int) (sum T) {
			for row := range c.rows {
				sum += dResult.at(row, gate)
			}
			return sum
		})}
		for i, width := range c.widths {
			if width == 0 {
				continue
			}
			x, gradient := drawWholeNumbers[T](t, r, c.rows, width), drawWholeNumbers[T](t, r, gates, width)
			g.Terms[i] = compute.GradientTerm{Gradient: gradient.Matrix, Operand: x.Matrix}
			got, want = append(got, gradient.bytes()), append(want, gradient.expect(func(gate, col int) T {
				if c.accumulate {
					return dotOfColumns(dResult, x, gate, col) + gradient.at(gate, col)
				}
				return dotOfColumns(dResult, x, gate, col)
			}))
		}
		b := newBackend(set)
		t.Cleanup(b.Close)
		b.threads, b.team.turnout.steady = c.threads, true
		require.True(t, b.gradients.plan(&g, floatKernels(set, dResult.Type), c.threads))
		b.team.scratch = fenceAfter.around(t, junk(b.gradients.workers*b.gradients.room.bytes)).Addr()
		require.True(t, b.MakeGradients(g))
		require.Equal(t, c.threads > 1, b.gradients.workers > 1)
		require.True(t, slices.EqualFunc(want, got, slices.Equal), "%+v", c)
	}
}
