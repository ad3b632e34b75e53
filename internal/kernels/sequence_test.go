package kernels

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/tests/testkit/allocs"
)

// newSequence makes a layer with both biases, whose weights are small enough that
// rounding errors do not grow from step to step.
func newSequence[T float](m *memory[T], spec *cells.Spec, steps, depth, units int) *Sequence {
	lanes := lanesOf[T]()
	panels := (units + lanes - 1) / lanes * len(spec.Gates)
	packed := func(depth int) Operand {
		o := m.operand(panels, depth*lanes)
		for panel := range panels {
			for i, lines := 0, row[T](o, panel, 0, depth*lanes); i < len(lines); i++ {
				lines[i] /= T(math.Sqrt(float64(depth)))
				if panel/len(spec.Gates)*lanes+i%lanes >= units {
					lines[i] = T(math.NaN()) // packing leaves junk here
				}
			}
		}
		return o
	}
	s := &Sequence{
		Steps: steps, Units: units, Depth: depth, Y: m.operand(steps, units), R: packed(units),
		Init: Operand{Addr: m.operand(1, panels*lanes).Addr}, Bias: m.operand(1, panels*lanes).Addr,
		H: m.operand(1, units).Addr, Plane: units * sizeOf[T](), Low: -0.3, High: 0.4,
	}
	if depth > 0 {
		s.X, s.W = m.operand(steps, depth), packed(depth)
	} else {
		s.Init = m.operand(steps, panels*lanes)
	}
	if spec.HasC() {
		s.C = m.operand(1, units).Addr
	}
	return s
}

func newMemory[T float](t *testing.T) *memory[T] {
	m := &memory[T]{random: rand.New(rand.NewPCG(1, 2))}
	t.Cleanup(m.release)
	return m
}

func TestTheRoomHoldsWhatEveryCellSaves(t *testing.T) {
	for _, spec := range cells.All() {
		require.LessOrEqual(t, len(spec.Saved), mostSaved, spec.Name)
	}
}

func TestFusedKernels(t *testing.T) {
	eachVectorSet(t, testFusedKernels[float32])
	eachVectorSet(t, testFusedKernels[float64])
}

func testFusedKernels[T float](t *testing.T, set *Set) {
	const steps = 3
	backwards := func(o Operand) Operand { return Operand{o.At(steps-1, 0).Addr, -o.Pitch} }
	eachKernel(func(kernel cells.Kernel, spec *cells.Spec) {
		variants := map[string]func(s *Sequence, m *memory[T]){
			"plain":           func(*Sequence, *memory[T]) {},
			"one bias":        func(s *Sequence, _ *memory[T]) { s.Bias = 0 },
			"no bias":         func(s *Sequence, _ *memory[T]) { s.Init, s.Bias = Operand{}, 0 },
			"reverse":         func(s *Sequence, _ *memory[T]) { s.X, s.Y, s.Init = backwards(s.X), backwards(s.Y), backwards(s.Init) },
			"training":        func(s *Sequence, m *memory[T]) { s.Saved = m.operand(steps, len(spec.Saved)*s.Units) },
			"entered":         func(s *Sequence, _ *memory[T]) { s.Entered = 1 },
			"clipped":         func(s *Sequence, _ *memory[T]) { s.Clip = ClipKeepingNaN },
			"clipped on read": func(s *Sequence, _ *memory[T]) { s.ClipOnRead = ClipKeepingNaN },
			"held mask":       func(s *Sequence, m *memory[T]) { s.Held = m.operand(1, s.Units).Addr },
			"zoneout and c at every step": func(s *Sequence, m *memory[T]) {
				s.Renewal = backwards(m.operand(steps, len(spec.States)*s.Units))
				for step := range steps {
					for i, shares := 0, row[T](s.Renewal, step, 0, len(spec.States)*s.Units); i < len(shares); i++ {
						shares[i] = (1 + shares[i]) / 2
					}
				}
				if spec.HasC() {
					s.CSteps = m.operand(steps, s.Units)
				}
			},
			"NaN": func(s *Sequence, _ *memory[T]) {
				s.Steps, s.Clip = 1, ClipMode(s.Units%3)
				row[T](s.Init, 0, 0, 1)[0] = T(math.NaN())
			},
		}
		for units, most := 1, FusedRowBytes/sizeOf[T](); units <= most; units++ {
			if units > 64 && units%31 != 0 && units < most-1 { // wider layers only repeat the same blocks
				continue
			}
			for i, name := range slices.Sorted(maps.Keys(variants)) {
				// There each width gets one variant, and each variant a width in every vector.
				if onBochs && (units+units/len(variants))%len(variants) != i {
					continue
				}
				depth := []int{0, 1, 4, 7, 35}[(units+len(name))%5]
				agree(t, set, 16, fmt.Sprint(spec.Name, " ", name, " ", depth, units), func(f *Float, m *memory[T]) {
					s := newSequence(m, spec, steps, depth, units)
					variants[name](s, m)
					f.Cells[kernel].Fused(s)
				})
			}
		}
	})
}

// Each lone step is also given its y in the memory of its x.
func TestLoneStepsGiveTheBitsOfASequence(t *testing.T) {
	const steps = 5
	for _, set := range Available() {
		eachKernel(func(kernel cells.Kernel, spec *cells.Spec) {
			for _, units := range []int{3, 16, 43, FusedRowBytes / 4} {
				fused := set.Float32.Cells[kernel].Fused
				whole := newSequence(newMemory[float32](t), spec, steps, units, units)
				lone := newSequence(newMemory[float32](t), spec, steps, units, units)
				x, y := lone.X, whole.Y
				fused(whole)
				for step := range steps {
					lone.Steps, lone.X, lone.Y = 1, x.At(step, 0), x.At(step, 0)
					fused(lone)
					require.Equal(t, row[float32](y, step, 0, units), row[float32](x, step, 0, units), "%s %s %d", set.Name, spec.Name, units)
				}
				require.Equal(t, row[float32](y, steps-1, 0, units), raw.Slice[float32](lone.H, units))
				require.Zero(t, allocs.PerCall(func() {
					lone.Steps, lone.X, lone.Y = 1, x, x
					fused(lone)
				}))
			}
		})
	}
}

func TestFusedKernelsSetAndRestoreTheFloatMode(t *testing.T) {
	if kernelMode == 0 {
		t.Skip("there is no mode to set on this processor")
	}
	const denormal, flags = 0x1p-140, 0x3f // x86's, which arm64 has in another register
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	usual := EnterFloatMode()
	defer usual.Restore()
	for _, set := range Available() {
		for _, mode := range []FloatMode{usual, kernelMode} {
			usual.Restore()
			// With no weights, the output is the bias.
			zeros, bias, y := make([]float32, 16), slices.Repeat([]float32{denormal}, 16), []float32{1, 0}
			s := &Sequence{Steps: 1, Units: 1, R: Operand{Addr: raw.Of(zeros)}, Bias: raw.Of(bias), Y: Operand{Addr: raw.Of(y)}, H: raw.Of(y[1:])}
			mode.Restore()
			set.Float32.Cells[cells.ReLUKernel].Fused(s)
			require.Equal(t, mode&^flags, swapFloatMode(usual)&^flags, set.Name)
			require.Zero(t, y[0], set.Name)
			runtime.KeepAlive([][]float32{zeros, bias})
		}
	}
}
