package cpu

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// Small whole numbers make every sum exact. The plain kernels have AVX-512's tiles, so this runs on every host.
func TestGradientsByBandsAreExact(t *testing.T) {
	wholeNumbers := func(seed uint64, count int) []float32 {
		values := uniform(seed, count, 4)
		for i, value := range values {
			values[i] = float32(int(value))
		}
		return values
	}
	for i, c := range []struct {
		rows, gates int
		cols        [2]int
		threads     int
		accumulates bool
	}{
		{rows: 2*deepestBand - 9, gates: 193, cols: [2]int{135, 0}, threads: 1}, // two blocks of rows, and two bands
		{rows: 259, gates: 389, cols: [2]int{17, 64}, threads: 2, accumulates: true},
		{rows: 256, gates: 200, cols: [2]int{0, 67}, threads: 1},
	} {
		for _, set := range []*kernels.Set{kernels.Plain(wideTiles), kernels.Available()[0]} {
			t.Run(fmt.Sprint(i, set.Name), func(t *testing.T) {
				if testing.Short() && c.rows > deepestBand {
					t.Skip("so many rows are slow under an emulator")
				}
				if !hasWideTiles(&set.Float32.Geometry) {
					t.Skip("narrow tiles pack both sides")
				}
				matrix := func(values []float32, rows, cols int) (compute.Matrix, []float32) {
					buffer := fenceAfter.around(t, device.View[byte](device.BufferOf(values)))
					return compute.Dense(buffer.Addr(), descriptor.Float32, rows, cols), device.View[float32](buffer)
				}
				dGates, wantSums := wholeNumbers(1, c.rows*c.gates), make([]float32, c.gates)
				for i, value := range dGates {
					wantSums[i%c.gates] += value
				}
				g := compute.Gradients{Accumulate: c.accumulates}
				g.DResult, _ = matrix(dGates, c.rows, c.gates)
				want, got := [3][]float32{2: wantSums}, [3][]float32{}
				g.Sums, got[2] = matrix(wholeNumbers(2, c.gates), 1, c.gates)
				for term, cols := range c.cols {
					if cols == 0 {
						continue
					}
					x, before := wholeNumbers(3, c.rows*cols), wholeNumbers(4, c.gates*cols)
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
				require.True(t, b.gradients.byBands)
				require.Equal(t, c.threads, b.gradients.workers)
				require.Equal(t, want, got)
			})
		}
	}
}
