package conformance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/internal/verify/reference"
	"github.com/rnnshim/rnnshim/rnn"
)

func testDropout(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	gaps := []int{400, 41, 1}
	shapes := []problem.Dropout{
		{Dims: []int{1}},
		{Dims: []int{31}},
		{Dims: []int{32}, InPlace: true},
		{Dims: []int{257}},
		{Dims: []int{129, 131}}, // more elements than XORWOW has lanes
		{Dims: []int{2, 3, 1, 5, 7}},
		{Dims: []int{70}, XStrides: []int{3}, YStrides: []int{2}},
		{Dims: []int{3, 9, 37}, XStrides: gaps},
		{Dims: []int{3, 9, 37}, YStrides: gaps},
		{Dims: []int{3, 9, 37}, XStrides: gaps, YStrides: gaps, InPlace: true},
		{Dims: []int{3, 9, 37}, XStrides: []int{1, 3, 27}, YStrides: gaps},
		{Dims: []int{3, 9, 37}, UseMask: true},
		{Dims: []int{3, 9, 37}, XStrides: gaps, YStrides: gaps, InPlace: true, UseMask: true},
	}
	rates := []float64{0.5, 0.1, 0, 0.9, 0.3}
	for i, p := range shapes {
		for _, p.Masks = range generators[:2] {
			for j, dataType := range dataTypes {
				p.Type, p.Masks.Rate, p.Hazards.Shift = dataType, rates[(i+j)%len(rates)], i%4
				p.ByteMask = (i+j)%3 == 0
				l := dropoutLoader(fit(b.FitDropout, p))
				t.Run(fmt.Sprintf("%d-%s", i, l.name), func(t *testing.T) {
					instance := l.on(t, target)
					want, got := instance.Expected(), pass(t, instance)
					assertClose(t, l.dataType, want, got)
					assertSameZeros(t, want, got)
				})
			}
		}
	}
}

// assertSameZeros finds a wrong mask bit even on a value too small for the limit to notice.
func assertSameZeros(t *testing.T, want, got problem.Values) {
	t.Helper()
	for name, values := range got {
		for i, v := range values {
			if (v == 0) != (want[name][i] == 0) {
				require.Failf(t, "the masks differ", "%s[%d] is %v, want %v", name, i, v, want[name][i])
			}
		}
	}
}

// masked is a problem that uses random numbers.
type masked struct {
	loader
	masks  problem.Masks
	expect func(reference.Generator) problem.Values
}

func (b Backend) eachMasked(t *testing.T, test func(*testing.T, masked)) {
	t.Helper()
	for _, masks := range generators {
		alone, inside := typicalDropout(masks), typical(rnn.LSTM)
		inside.Masks, inside.Config.Layers = masks, 3
		alone, inside = fit(b.FitDropout, alone), fit(b.FitRNN, inside)
		in := inside.Inputs()
		name := masks.Generator.String()
		t.Run("alone-"+name, func(t *testing.T) { test(t, masked{dropoutLoader(alone), alone.Masks, alone.Expect}) })
		t.Run("rnn-"+name, func(t *testing.T) {
			test(t, masked{withData(inside, in), inside.Masks, func(g reference.Generator) problem.Values { return inside.Expect(in, problem.Generators{Between: g}) }})
		})
	}
}

func testMaskSequence(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	b.eachMasked(t, func(t *testing.T, m masked) {
		instance, generator := m.on(t, target), m.masks.Reference()
		var calls []problem.Values
		for range 3 {
			calls = append(calls, pass(t, instance))
			assertClose(t, descriptor.Float32, m.expect(generator), calls[len(calls)-1])
		}
		if m.masks.Generator != dropout.XORWOW {
			assert.NotEqual(t, calls[0][problem.Y], calls[1][problem.Y])
		}
		require.NoError(t, instance.Reseed())
		for _, want := range calls {
			assertSameBits(t, want, pass(t, instance))
		}
	})
}

// A copy of the states buffer, restored into another descriptor, goes on where the first left off.
func testSaveAndRestore(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	b.eachMasked(t, func(t *testing.T, m masked) {
		original, restored := m.on(t, target), m.on(t, target)
		pass(t, original)
		require.NoError(t, restored.SetBytes(problem.States, bytesOf(t, original, problem.States)))
		require.NoError(t, restored.Calls.Restore(restored.Buffers[problem.States]))
		for range 2 {
			assertSameBits(t, pass(t, original), pass(t, restored))
		}
	})
}
