package kernels

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/basics/raw"
)

func TestSoftmax(t *testing.T) {
	eachVectorSet(t, testSoftmax[float32])
	eachVectorSet(t, testSoftmax[float64])
}

func testSoftmax[T float](t *testing.T, set *Set) {
	lanes := lanesOf[T]()
	for _, rows := range edgeSizes {
		agree(t, set, 4+rows, fmt.Sprint("softmax ", rows), func(f *Float, m *memory[T]) {
			softmax := func() *Softmax {
				s := &Softmax{
					Rows: rows, X: m.operand(rows, lanes), DX: m.operand(rows, lanes), Powers: m.operand(rows, lanes),
					Max: m.operand(1, lanes).Addr, Sum: m.operand(1, lanes).Addr, Factor: m.operand(1, lanes).Addr, Mean: m.operand(1, lanes).Addr,
				}
				row[T](s.X, rows/2, 1, 1)[0] = T(math.Inf(-1))
				return s
			}
			f.Exponentiate(softmax())
			f.Rescale(softmax())
			f.SoftmaxBackward(softmax())
		})
	}
}

func TestExponentialsAreAccurateEverywhere(t *testing.T) {
	eachVectorSet(t, func(t *testing.T, set *Set) { testExponentials[float32](t, set, 0x1p-23, 0x1p-125) })
	eachVectorSet(t, func(t *testing.T, set *Set) { testExponentials[float64](t, set, 0x1p-52, 0x1p-1021) })
}

func testExponentials[T float](t *testing.T, set *Set, epsilon, smallest float64) {
	lanes := lanesOf[T]()
	exponential := func(x float64) (power, sum float64) {
		lines := make([]T, 4*lanes)
		lines[0] = T(x)
		floatOf[T](set).Exponentiate(&Softmax{
			Rows: 1, X: Operand{Addr: raw.Of(lines)}, Powers: Operand{Addr: raw.Of(lines)},
			Max: raw.Of(lines[lanes:]), Sum: raw.Of(lines[2*lanes:]), Factor: raw.Of(lines[3*lanes:]),
		})
		return float64(lines[0]), float64(lines[2*lanes])
	}
	for x := -1e-20; x > -1000; x *= 1.01 {
		got, _ := exponential(x)
		want := math.Exp(float64(T(x)))
		require.InDelta(t, want, got, 2*epsilon*want+smallest, "exp(%v)", x)
	}
	hidden, _ := exponential(math.Inf(-1))
	require.Zero(t, hidden)
	_, sum := exponential(math.NaN())
	require.True(t, math.IsNaN(sum), "a NaN gives the sum %v", sum)
}
