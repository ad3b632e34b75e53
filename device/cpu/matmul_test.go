package cpu

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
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

// With a dozen threads, each has so few rows that alone they would go in wider bands than the whole product does.
func TestDeepUnpackedProductsKeepTheirSumsInTheirRoom(t *testing.T) {
	set := kernels.Available()[0]
	if !hasWideTiles(&set.Float64.Geometry) {
		set = kernels.Plain(otherGeometries[0])
	}
	for _, c := range []struct{ rows, cols, threads int }{{150, 141, 12}, {3, 2100, 2}, {22, 300, 2}} {
		b := dividedBackend(set, division{})
		p := problem.MatMul{Type: descriptor.Float64, A: []int{c.rows, 300}, B: []int{300, c.cols}}
		p.Alpha, p.Beta = 1, 1
		loaded, err := p.Load(problem.Target{Handle: handleOn(t, fencedScratch{backend: b, t: t}, c.threads), Face: problem.Go{}})
		require.NoError(t, err)
		require.NoError(t, loaded.Run(problem.Multiply))
		require.Equal(t, byUnpackedTiles, b.matMul.method)
		require.Equal(t, c.threads, b.matMul.workers)
		require.LessOrEqual(t, b.matMul.room.bytes, b.matMulScratch)
		differences, err := loaded.Verify()
		require.NoError(t, err)
		require.LessOrEqual(t, differences[0].Max, problem.Limit(p.Type), "%+v", c)
		require.NoError(t, loaded.Close())
	}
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
