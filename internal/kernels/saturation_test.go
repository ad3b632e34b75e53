package kernels

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
)

// eachSaturatingSize calls test for every set, with arguments whose exponentials overflow.
func eachSaturatingSize(t *testing.T, single func(*testing.T, *Float, float32), double func(*testing.T, *Float, float64)) {
	t.Helper()
	for _, set := range Available() {
		t.Run(set.Name, func(t *testing.T) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			defer EnterFloatMode().Restore()
			for _, size := range []float32{105, 1e10, math.MaxFloat32, float32(math.Inf(1))} {
				single(t, &set.Float32, size)
			}
			for _, size := range []float64{750, 1e10, math.MaxFloat64, math.Inf(1)} {
				double(t, &set.Float64, size)
			}
		})
	}
}

// A gate that is only nearly shut passes a gradient, which a huge x makes into a large one for its weight.
func TestSaturatedGatesAreExactAndPassNoGradient(t *testing.T) {
	eachSaturatingSize(t, testSaturatedGates[float32], testSaturatedGates[float64])
}

func testSaturatedGates[T float](t *testing.T, f *Float, size T) {
	units := f.Lanes + 1 // whole vectors and a tail
	for _, c := range []struct {
		kernel    cells.Kernel
		low, high []T // each gate's value
	}{
		{cells.TanhKernel, []T{-1}, []T{1}},
		{cells.LSTMKernel, []T{0, 0, -1, 0}, []T{1, 1, 1, 1}},
		{cells.GRUKernel, []T{0, 0, -1}, []T{1, 1, 1}},
	} {
		for x, want := range map[T][]T{-size: c.low, size: c.high} {
			for _, fused := range []bool{false, true} {
				name, m, gates := fmt.Sprintf("kernel %v of %T %[2]v, fused %v", c.kernel, x, fused), newMemory[T](t), len(want)
				filled := func(rows, cols int, value T) Operand {
					o := m.operand(rows, cols)
					raw.Fill(m.values[len(m.values)-1], value)
					return o
				}
				sums, cell := filled(1, 2*gates*f.Lanes, x), f.Cells[c.kernel]
				s := Step{
					Rows: 1, Units: units, Plane: units * f.Size, Saved: m.operand(1, mostSaved*units),
					Input: sums, Recurrent: filled(1, 2*gates*f.Lanes, 0), H: m.operand(1, units), Previous: m.operand(1, units), C: m.operand(1, units),
					DY: m.operand(1, units), DH: m.operand(1, units), DInput: m.operand(1, gates*units), DRecurrent: m.operand(1, gates*units),
				}
				for gate := range gates {
					s.GateAt[gate] = gate * s.Plane
				}
				if forward := s; fused {
					cell.Fused(&Sequence{
						Steps: 1, Units: units, Init: sums, R: filled(2*gates, units*f.Lanes, 0),
						Y: s.H, H: s.Previous.Addr, C: s.C.Addr, Saved: s.Saved, Plane: s.Plane,
					})
				} else {
					cell.Forward(&forward)
				}
				for gate, value := range want {
					require.Equal(t, slices.Repeat([]T{value}, units), row[T](s.Saved, 0, gate*units, units), "%s: gate %d", name, gate)
				}
				gradients := row[T](s.DInput, 0, 0, gates*units)
				cell.Backward(&s)
				require.Equal(t, make([]T, len(gradients)), gradients, name)
			}
		}
	}
}

func TestDistantLogitsHaveNoWeight(t *testing.T) {
	eachSaturatingSize(t, testDistantLogits[float32], testDistantLogits[float64])
}

func testDistantLogits[T float](t *testing.T, f *Float, size T) {
	for _, kernel := range []func(*Softmax){f.Exponentiate, f.SoftmaxBackward} {
		m := newMemory[T](t)
		panel := func(value T) Operand {
			o := m.operand(1, f.Lanes)
			raw.Fill(panelAt[T](o.Addr), value)
			return o
		}
		s := Softmax{Rows: 1, X: panel(-size), DX: panel(1), Max: panel(0).Addr, Sum: panel(1).Addr, Factor: panel(1).Addr, Mean: panel(0).Addr}
		s.Powers = s.X
		weights := panelAt[T](s.X.Addr)
		kernel(&s)
		require.Equal(t, make([]T, f.Lanes), weights, "%T %[1]v", -size)
	}
}
