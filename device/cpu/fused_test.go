package cpu

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/internal/compute/sched"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/tests/testkit/allocs"
)

func shapeOf(cell cells.Cell, input, hidden, batch, steps int) compute.Shape {
	schedule := sched.New(steps, batch, nil)
	return compute.Shape{Cell: cell, Type: descriptor.Float32, Input: input, Hidden: hidden, Output: hidden, Directions: 1, Schedule: &schedule, IsPrepared: true}
}

func unprepared(shape compute.Shape) compute.Shape {
	shape.IsPrepared = false
	return shape
}

func TestWhenLayersAreFused(t *testing.T) {
	projected := shapeOf(cells.LSTM, 1, 16, 1, 100)
	projected.Output = 8
	for reason, c := range map[string]struct {
		shape compute.Shape
		want  fusion
	}{
		"a lone step of a narrow layer":            {shapeOf(cells.LSTM, 1, 16, 1, 1), fusedStep},
		"the widest narrow layer":                  {shapeOf(cells.LSTM, 1, 64, 1, 100), fusedStep},
		"one unit too wide":                        {shapeOf(cells.Tanh, 1, 65, 1, 100), unfused},
		"a lone step would notice the calls":       {shapeOf(cells.LSTM, 128, 128, 1, 1), fusedStep},
		"a lone step with more weights does not":   {shapeOf(cells.LSTM, 256, 128, 1, 1), unfused},
		"a lone step too wide for the kernel":      {shapeOf(cells.Tanh, 1, kernels.FusedRowBytes/4+1, 1, 1), unfused},
		"a step with two stages":                   {projected, unfused},
		"a GEMM reuses a large W over the steps":   {shapeOf(cells.LSTM, 64, 64, 1, 100), fusedRecurrence},
		"with one row there is nothing to reuse":   {shapeOf(cells.LSTM, 64, 64, 1, 1), fusedStep},
		"threads can share a huge W":               {shapeOf(cells.LSTM, 1024, 64, 1, 100), unfused},
		"there is no W":                            {shapeOf(cells.GRU, 0, 16, 1, 100), fusedRecurrence},
		"a few sequences":                          {shapeOf(cells.GRU, 4, 32, 3, 100), fusedStep},
		"more of them, with a tiny R":              {shapeOf(cells.GRU, 4, 32, 8, 100), fusedStep},
		"as many, with a larger one":               {shapeOf(cells.GRU, 4, 40, 8, 100), unfused},
		"a GEMM reuses R over many sequences":      {shapeOf(cells.GRU, 4, 32, 9, 100), unfused},
		"their lone step is mostly the call":       {shapeOf(cells.GRU, 4, 32, 9, 1), fusedStep},
		"each sequence would read R from L2":       {shapeOf(cells.LSTM, 1, 64, 2, 100), unfused},
		"raw weights that are worth packing":       {unprepared(shapeOf(cells.LSTM, 1, 16, 1, 100)), fusedStep},
		"raw weights that are used where they lie": {unprepared(shapeOf(cells.LSTM, 1, 64, 1, 1)), unfused},
	} {
		for _, threads := range []int{1, 8} {
			var plan layerPlan
			require.NoError(t, newBackend(kernels.Portable).planLayer(&plan, c.shape, false, threads))
			assert.Equal(t, c.want, plan.forward.fused.fusion, reason)
		}
	}
}

// stack is prepared float32 layers with seeded weights and states, on a back end.
type stack struct {
	tb     testing.TB
	random *rand.Rand
	b      *backend
	layers []compute.Layer
}

func newStack(tb testing.TB, shape compute.Shape, layers int) *stack {
	s := &stack{tb: tb, random: rand.New(rand.NewPCG(5, 6)), b: newBackend(kernels.Available()[0])}
	for i := range layers {
		l := compute.Layer{Shape: shape, Later: i > 0, GatePlace: [...]int{0, 1, 2, 3}}
		pass, rows := &l.Passes[0], shape.Cell.Gates()*shape.Hidden
		pass.W, pass.R, pass.BiasW, pass.BiasR = s.noise(rows, l.Input).Addr, s.noise(rows, l.Hidden).Addr, s.noise(1, rows).Addr, s.noise(1, rows).Addr
		pass.Prepared, pass.H = s.noise(1, s.b.PreparedBytes(shape)/4).Addr, s.noise(shape.Schedule.Batch, l.Hidden)
		if cells.Of(shape.Cell).HasC() {
			pass.C = s.noise(shape.Schedule.Batch, l.Hidden)
		}
		s.b.Prepare(&l)
		s.layers, shape.Input = append(s.layers, l), shape.Hidden
	}
	return s
}

func (s *stack) noise(rows, cols int) compute.Matrix {
	memory := make([]float32, rows*cols+kernels.PanelBytes/4)
	s.tb.Cleanup(func() { runtime.KeepAlive(memory) })
	m := compute.Dense(raw.Of(memory).Plus(kernels.PanelBytes-1)&^(kernels.PanelBytes-1), descriptor.Float32, rows, cols)
	for i, values := 0, valuesOf(m); i < len(values); i++ {
		values[i] = (s.random.Float32() - 0.5) / 4
	}
	return m
}

func valuesOf(m compute.Matrix) []float32 { return raw.Slice[float32](m.Addr, m.Rows*m.Cols) }

// unfused gives a run of the whole stack by the GEMM microkernels and the cells' own kernels,
// and its output.
func (s *stack) unfused(x compute.Matrix) (run func(), y compute.Matrix) {
	set := *s.b.kernels
	for kernel := range set.Float32.Cells {
		set.Float32.Cells[kernel].Fused = nil
	}
	b, plans := newBackend(&set), make([]layerPlan, len(s.layers))
	for i := range s.layers {
		l := &s.layers[i]
		require.NoError(s.tb, b.planLayer(&plans[i], l.Shape, false, 1))
		l.X, l.Y = x, s.noise(x.Rows, l.Hidden)
		x = l.Y
	}
	b.team.scratch = s.noise(1, max(plans[0].forward.bytes, plans[len(plans)-1].forward.bytes)/4).Addr
	return func() {
		defer enterThreadState().leave()
		for i := range s.layers {
			b.forwardLayer(&s.layers[i], &plans[i])
		}
	}, x
}

func TestABoundStackAgreesWithItsLayers(t *testing.T) {
	pieces := []int{1, 1, boundSequenceSteps - 1, boundSequenceSteps, 1, 2*boundChunkSteps + 3, 1}
	steps := 0
	for _, piece := range pieces {
		steps += piece
	}
	for cell, spec := range cells.All() {
		for _, c := range []struct{ input, hidden, batch, layers int }{{1, 16, 1, 1}, {70, 43, 1, 3}, {5, 9, 3, 2}, {3, 20, 7, 2}} {
			whole := newStack(t, shapeOf(cell, c.input, c.hidden, c.batch, steps), c.layers)
			x := whole.noise(steps*c.batch, c.input)
			run, want := whole.unfused(x)
			run()

			s := newStack(t, shapeOf(cell, c.input, c.hidden, c.batch, 1), c.layers)
			bound, got, row := s.b.Bind(s.layers), s.noise(x.Rows, c.hidden), 0
			require.NotNil(t, bound)
			for _, piece := range pieces {
				bound.Run(got.At(row, 0), x.At(row, 0), piece)
				row += piece * c.batch
			}
			require.InDeltaSlice(t, valuesOf(want), valuesOf(got), 1e-6, "%s %+v", spec.Name, c)
			bound.Store()
			for i, l := range s.layers {
				require.InDeltaSlice(t, valuesOf(whole.layers[i].Passes[0].H), valuesOf(l.Passes[0].H), 1e-6)
				require.InDeltaSlice(t, valuesOf(whole.layers[i].Passes[0].C), valuesOf(l.Passes[0].C), 1e-6)
			}
			for _, piece := range []int{1, steps} {
				require.Zero(t, allocs.PerCall(func() { bound.Run(got.Addr, x.Addr, piece) }))
			}
		}
	}
}

func TestAWideLoneStepAgreesWithItsLayers(t *testing.T) {
	for cell, spec := range cells.All() {
		for _, hidden := range []int{narrowUnits + 1, 131} {
			unfused, s := newStack(t, shapeOf(cell, 37, hidden, 1, 1), 2), newStack(t, shapeOf(cell, 37, hidden, 1, 1), 2)
			x := unfused.noise(1, 37)
			run, want := unfused.unfused(x)
			bound, got := s.b.BindStep(s.layers), s.noise(1, hidden)
			require.NotNil(t, bound)
			for range 2 { // the kernel walks the weights both ways
				run()
				bound.Run(got.Addr, x.Addr, 1)
				require.InDeltaSlice(t, valuesOf(want), valuesOf(got), 1e-6, "%s %d", spec.Name, hidden)
			}
		}
	}
}

func TestOnlyWholeFusedStepsAreBound(t *testing.T) {
	for _, shape := range []compute.Shape{shapeOf(cells.GRU, 4, 65, 1, 1), shapeOf(cells.GRU, 0, 16, 1, 1), shapeOf(cells.GRU, 4, 16, 100, 1)} {
		s := newStack(t, shape, 2)
		require.Nil(t, s.b.Bind(s.layers))
	}
}

func TestAFaultInABoundRunRestoresTheFloatMode(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	s := newStack(t, shapeOf(cells.GRU, 4, 16, 1, 1), 1)
	bound, unmapped := s.b.Bind(s.layers), fenceAfter.around(t, junk(4)).Addr().Plus(4)
	for _, steps := range []int{1, boundSequenceSteps} {
		require.Panics(t, func() { bound.Run(unmapped, s.noise(steps, 4).Addr, steps) })
		require.Equal(t, uint64(2), math.Float64bits(2*smallestFloat), "denormals are flushed after a fault")
	}
}

// BenchmarkNarrowStep times a step within a sequence, with and without the fused kernel,
// alone on a bound layer, and alone in a call that also moves the states in and out.
func BenchmarkNarrowStep(b *testing.B) {
	const steps = 256
	for cell, spec := range cells.All() {
		for _, hidden := range []int{8, 16, 20, 32, 40, 64} {
			s := newStack(b, shapeOf(cell, 1, hidden, 1, 1), 1)
			bound, l, x, y := s.b.Bind(s.layers), &s.layers[0], s.noise(steps, 1), s.noise(steps, hidden)
			l.X, l.Y = x, y
			plan, scratch := compute.Plan{Work: compute.Work{Layers: [2]compute.Shape{l.Shape}}, Threads: 1}, &mem.Scratch{}
			var err error
			plan.Choices, err = s.b.Choose(plan.Work, 1)
			require.NoError(b, err)
			states := []compute.Matrix{l.Passes[0].H, l.Passes[0].C}[:len(spec.States)]
			callers := s.noise(len(states), hidden)
			call := func(backend compute.Backend) {
				if err := backend.Begin(&plan, 0, scratch); err != nil {
					b.Fatal(err)
				}
				for i := range states {
					backend.Move(states[i].Addr, callers.Addr.Plus(4*hidden*i), 4*hidden)
				}
				backend.Forward(l)
				for i := range states {
					backend.Move(callers.Addr.Plus(4*hidden*i), states[i].Addr, 4*hidden)
				}
				_ = backend.End()
			}
			time := func(name string, stepsAtOnce int, run func()) {
				b.Run(fmt.Sprintf("%s-1x%d-%s", spec.Name, hidden, name), func(b *testing.B) {
					for b.Loop() {
						run()
					}
					b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*stepsAtOnce), "ns/step")
				})
			}
			unfused, _ := newStack(b, shapeOf(cell, 1, hidden, 1, steps), 1).unfused(x)
			time("unfused", steps, unfused)
			time("sequence", steps, func() { bound.Run(y.Addr, x.Addr, steps) })
			time("bound", 1, func() { bound.Run(y.Addr, x.Addr, 1) })
			time("call", 1, func() { call(s.b) })
		}
	}
}
