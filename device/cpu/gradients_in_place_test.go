package cpu

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// The plain kernels have AVX-512's tiles, so this runs on every host.
func TestGradientsReadInPlaceAreExact(t *testing.T) {
	for name, c := range map[string]gradientCase{
		"two blocks of rows, and two bands": {rows: 2*deepestBand - 9, gates: 193, cols: [2]int{183, 0}, threads: 1, order: alongBands, edges: [2]int{7, 0}},
		"bands that accumulate":             {rows: 259, gates: 389, cols: [2]int{17, 64}, threads: 2, accumulates: true, order: alongBands, edges: [2]int{1, 0}},
		"bands of the second term":          {rows: 256, gates: 200, cols: [2]int{0, 75}, threads: 1, order: alongBands},
		"bands beside a lone edge":          {rows: 256, gates: 200, cols: [2]int{3, 24}, threads: 1, order: alongBands, edges: [2]int{3, 8}},
		"bands of too few gates to copy":    {rows: 150, gates: 101, cols: [2]int{123, 0}, threads: 1, order: alongBands},
		"a few rows of a wide operand":      {rows: 3, gates: 1301, cols: [2]int{1777, 41}, threads: 2, accumulates: true, order: alongBands},
		"long rows that need no copy":       {rows: 150, gates: 208, cols: [2]int{208, 16}, threads: 1, order: downColumns},
		"nothing but edges":                 {rows: 300, gates: 203, cols: [2]int{0, 5}, threads: 1, accumulates: true, order: downColumns, edges: [2]int{0, 5}},
		"edges in two blocks of rows":       {rows: inPlaceDepth + 21, gates: 151, cols: [2]int{22, 50}, threads: 2, order: downColumns, edges: [2]int{6, 2}},
		"too few rows for one edge":         {rows: 50, gates: 77, cols: [2]int{34, 19}, threads: 1, order: downColumns, edges: [2]int{2, 0}},
		"columns of both terms divided": {
			rows: inPlaceDepth + 5, gates: 53, cols: [2]int{213, 237}, threads: 3, accumulates: true, order: downColumns, dividesCols: true, edges: [2]int{5, 0},
		},
		"columns divided in two blocks of gates": {
			rows: inPlaceDepth, gates: inPlaceGates + 13, cols: [2]int{0, 339}, threads: 2, order: downColumns, dividesCols: true, edges: [2]int{0, 3},
		},
		"fewer gates than workers": {rows: 2000, gates: 3, cols: [2]int{1001, 3}, threads: 4, order: downColumns, dividesCols: true, edges: [2]int{0, 3}},
	} {
		for _, set := range []*kernels.Set{kernels.Plain(tallTiles), kernels.Available()[0]} {
			t.Run(name+" "+set.Name, func(t *testing.T) {
				if testing.Short() && c.rows*c.gates*(c.cols[0]+c.cols[1]) > 1e7 {
					t.Skip("so much is slow under an emulator")
				}
				if !hasWideTiles(&set.Float32.Geometry) {
					t.Skip("narrow tiles pack both sides")
				}
				j := c.requireExact(t, set)
				require.Equal(t, c.order, j.order)
				require.Equal(t, c.dividesCols, j.dividesCols)
				for term, edge := range j.edges {
					require.Equal(t, c.edges[term], edge.Operand.Cols)
				}
				require.Equal(t, c.threads, j.workers)
			})
		}
	}
}

func TestGradientsTakeTallTilesForManyRowsOrDividedColumns(t *testing.T) {
	tile := func(rows, cols int) tileShape {
		g := compute.Gradients{DResult: compute.Dense(0, descriptor.Float32, rows, 200)}
		g.Terms[0].Operand = compute.Dense(0, descriptor.Float32, rows, cols)
		var j gradientJob
		require.True(t, j.plan(&g, &kernels.Plain(tallTiles).Float32, 2))
		return j.tile
	}
	require.Equal(t, []tileShape{{6, 4}, {8, 3}, {8, 3}}, []tileShape{tile(143, 64), tile(144, 64), tile(24, 208)})
}

type gradientCase struct {
	rows, gates, threads     int
	cols, edges              [2]int
	order                    gradientOrder
	accumulates, dividesCols bool
}

// smallIntegers are so small that every sum is exact.
func smallIntegers(seed uint64, count int) []float32 {
	values := uniform(seed, count, 4)
	for i, value := range values {
		values[i] = float32(int(value))
	}
	return values
}

func (c gradientCase) requireExact(t *testing.T, set *kernels.Set) *gradientJob {
	t.Helper()
	matrix := func(values []float32, rows, cols int) (compute.Matrix, []float32) {
		buffer := fenceAfter.around(t, device.View[byte](device.BufferOf(values)))
		return compute.Dense(buffer.Addr(), descriptor.Float32, rows, cols), device.View[float32](buffer)
	}
	dGates, wantSums := smallIntegers(1, c.rows*c.gates), make([]float32, c.gates)
	for i, value := range dGates {
		wantSums[i%c.gates] += value
	}
	g := compute.Gradients{Accumulate: c.accumulates}
	g.DResult, _ = matrix(dGates, c.rows, c.gates)
	want, got := [3][]float32{2: wantSums}, [3][]float32{}
	g.Sums, got[2] = matrix(smallIntegers(2, c.gates), 1, c.gates)
	for term, cols := range c.cols {
		if cols == 0 {
			continue
		}
		x, before := smallIntegers(3, c.rows*cols), smallIntegers(4, c.gates*cols)
		g.Terms[term].Operand, _ = matrix(x, c.rows, cols)
		g.Terms[term].Gradient, got[term] = matrix(before, c.gates, cols)
		if want[term] = slices.Clone(before); !c.accumulates {
			clear(want[term])
		}
		for at, dGate := range dGates {
			for col, value := range x[at/c.gates*cols:][:cols] {
				want[term][at%c.gates*cols+col] += dGate * value
			}
		}
	}

	b := dividedBackend(set, division{1, 1, 1})
	defer b.Close()
	b.threads, b.team.scratch = c.threads, fenceAfter.around(t, junk(c.threads*b.matMulScratch)).Addr()
	require.True(t, b.MakeGradients(g))
	require.Equal(t, want, got)
	return &b.gradients
}
