package kernels

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/compute/cells"
)

func newMap[T float](m *memory[T], rows, units int) *Map {
	return &Map{
		Rows: rows, Units: units, Dst: m.operand(rows, units), Second: m.operand(rows, units),
		A: m.operand(rows, units), B: Operand{Addr: m.operand(1, units).Addr}, C: m.operand(rows, units),
	}
}

func TestElementwiseKernels(t *testing.T) {
	eachVectorSet(t, testElementwiseKernels[float32])
	eachVectorSet(t, testElementwiseKernels[float64])
}

func testElementwiseKernels[T float](t *testing.T, set *Set) {
	const rows = 3
	for _, n := range edgeSizes {
		agree(t, set, 2, fmt.Sprint("elementwise ", n), func(f *Float, m *memory[T]) {
			for _, kernel := range []func(*Map){f.Sum, f.Difference, f.Multiply, f.MultiplyAdd, f.Mix, f.Split, f.Keep} {
				inPlace := newMap(m, rows, n)
				inPlace.Dst = inPlace.A
				kernel(inPlace)
				kernel(newMap(m, rows, n))
			}
			panels := 1 + n%3
			f.SumGate(&GateSums{
				Rows: rows, Panels: panels, Dst: m.operand(rows, panels*f.Lanes),
				A: m.operand(rows, (3*panels-2)*f.Lanes), AStep: 3 * PanelBytes, B: m.operand(rows, f.Lanes),
			})
		})
	}
}

func eachFunction(use func(cells.Function)) {
	for f := cells.Usual + 1; f < cells.FunctionCount; f++ {
		use(f)
	}
}

func TestEveryFunction(t *testing.T) {
	eachVectorSet(t, testEveryFunction[float32])
	eachVectorSet(t, testEveryFunction[float64])
}

func testEveryFunction[T float](t *testing.T, set *Set) {
	eachFunction(func(function cells.Function) {
		for i, n := range []int{1, 7, 16, 35, 133} {
			agree(t, set, 4, fmt.Sprint(function, n), func(f *Float, m *memory[T]) {
				for _, kernel := range []func(*Map){f.Activate[function], f.ActivateOnly[function]} {
					args := newMap(m, 2, n)
					args.Alpha, args.Beta, args.Clip, args.Low, args.High = 0.375, 0.625, ClipMode(i%2), -2.5, 3.5
					for j, x := 0, row[T](args.A, 0, 0, n); j < n; j++ {
						x[j] *= T(j)
					}
					if args.Dst = args.A; kernel != nil {
						kernel(args)
					}
				}
			})
		}
	})
}

// The limits are those of the formulas. An unbounded function gives the infinity itself.
func TestFunctionsAtInfinityAndNaN(t *testing.T) {
	const alpha, beta = 0.25, 0.5
	inf := float32(math.Inf(1))
	limits := map[cells.Function][2]float32{
		cells.Sigmoid: {0, 1}, cells.TanhFunction: {-1, 1}, cells.ReLUFunction: {0, inf}, cells.HardSigmoid: {0, 1},
		cells.Affine: {-inf, inf}, cells.LeakyReLU: {-inf, inf}, cells.ThresholdedReLU: {0, inf}, cells.ScaledTanh: {-alpha, alpha},
		cells.ELU: {-alpha, inf}, cells.Softsign: {-1, 1}, cells.Softplus: {0, inf},
	}
	eachVectorSet(t, func(t *testing.T, set *Set) {
		eachFunction(func(function cells.Function) {
			for _, f := range []*Float{&set.Float32, &Portable.Float32} {
				args := newMap(newMemory[float32](t), 1, 3)
				args.Alpha, args.Beta = alpha, beta
				y, slopes := row[float32](args.Dst, 0, 0, 3), row[float32](args.Second, 0, 0, 2)
				copy(row[float32](args.A, 0, 0, 3), []float32{-inf, inf, float32(math.NaN())})
				f.Activate[function](args)
				for end, want := range limits[function] {
					require.True(t, isClose(float64(want), float64(y[end]), 0x1p-23), "%v ends at %v, want %v", function, y[end], want)
					require.LessOrEqual(t, math.Abs(float64(slopes[end])), 1.0, function)
				}
				require.True(t, math.IsNaN(float64(y[2])), function)
			}
		})
	})
}

func TestSlopesAreFiniteDifferences(t *testing.T) {
	const step, alpha, beta = 1e-6, 0.3, 0.6
	eachFunction(func(f cells.Function) {
		for x := -4.05; x < 4; x += 0.1 {
			above, _ := function(f, x+step, alpha, beta)
			below, _ := function(f, x-step, alpha, beta)
			_, slope := function(f, x, alpha, beta)
			require.InDelta(t, (above-below)/(2*step), slope, 1e-8, "%v at %v", f, x)
		}
	})
}
