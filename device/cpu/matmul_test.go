package cpu

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

func TestABiasedProductIsExactAndLeavesNoBiasBehind(t *testing.T) {
	eachGeometry(t, testBiasedProduct[float32], testBiasedProduct[float64])
}

func testBiasedProduct[T float32 | float64](t *testing.T, set *kernels.Set) {
	r, b, folded := rand.New(rand.NewPCG(11, 12)), newBackend(set), 0
	t.Cleanup(b.Close)
	b.threads, b.team.turnout.steady = 2, true
	b.team.scratch = fenceAfter.around(t, junk(b.threads*b.matMulScratch)).Addr()
	// Threads divide the columns of the first and the rows of the second. The last is no work for tiles.
	for _, size := range []struct{ rows, cols, depth int }{{matMulRows + 5, 111, deepestMatMul + 3}, {2*matMulRows + 9, 63, 40}, {1, 5, 90}} {
		x, w := drawWholeNumbers[T](t, r, size.rows, size.depth), drawWholeNumbers[T](t, r, size.cols, size.depth)
		y, bias := drawWholeNumbers[T](t, r, size.rows, size.cols), drawWholeNumbers[T](t, r, 1, size.cols)
		expect := func(biases T) []byte {
			return y.expect(func(row, col int) T {
				sum := biases * bias.at(0, col)
				for k := range size.depth {
					sum += x.at(row, k) * w.at(col, k)
				}
				return sum
			})
		}
		product := compute.Product{C: y.Matrix, A: x.Matrix, B: w.Matrix, TransposeB: true}
		repeated := bias.Matrix
		repeated.Rows, repeated.Stride = size.rows, 0
		compute.MatMulBiased(b, product, repeated)
		require.Equal(t, expect(1), y.bytes(), size)
		if b.matMul.bias.Addr == bias.Addr {
			folded++
		}
		b.MatMul(product)
		require.Equal(t, expect(0), y.bytes(), size)
	}
	require.Equal(t, 2, folded)
}

func TestEveryBlockFitsItsRoom(t *testing.T) {
	set := kernels.Available()[0]
	most, deepest := mostMatMulScratch(set), 0
	readings := []reading{{}, {alongDepth: true}, {gathers: true}, {alongDepth: true, gathers: true}}
	l := matMulLayout{geometry: &set.Float64.Geometry, rows: 1000, inPlace: true}
	l.Type, l.Depth.Length = descriptor.Float64, longestChain
	for l.cols = 1; l.cols < 600; l.cols += 7 {
		for _, l.readA = range readings {
			for _, l.readB = range readings {
				room := l.planRoom()
				require.LessOrEqual(t, room.bytes, most)
				if deepest = max(deepest, room.depth); l.readA.gathers || l.readB.gathers {
					require.GreaterOrEqual(t, room.gathered.pitch, room.depth*l.Type.Size())
				}
			}
		}
	}
	require.Equal(t, deepestMatMul, deepest)
}
