package conformance

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
)

// Neither the junk in padding, outputs, work and reserve space, nor the
// alignment of any buffer, changes one bit.
func testJunk(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	hazards := []problem.Hazards{{Shift: 1}, {Shift: 3, Junk: new(byte(0x7b))}, {Shift: 6, Junk: new(byte(0x01))}}
	clean := problem.Hazards{Junk: new(byte(0))}
	b.eachRNN(t, b.variety(), func(t *testing.T, p problem.RNN) {
		for _, p.Inference = range []bool{false, true} {
			p.Hazards = clean
			want := rnnLoader(t, p).verify(t, target)
			for _, p.Hazards = range hazards {
				b.assertSameElsewhere(t, p.Config.Type, want, pass(t, rnnLoader(t, p).on(t, target)))
			}
			if p.Hazards.Shift = 0; b.RoundsByAlignment {
				assertSameBits(t, want, pass(t, rnnLoader(t, p).on(t, target)))
			}
		}
	})
	for _, masks := range generators {
		p := fit(b.FitDropout, typicalDropout(masks))
		p.Hazards = clean
		want := dropoutLoader(p).verify(t, target)
		for _, p.Hazards = range hazards {
			assertSameBits(t, want, pass(t, dropoutLoader(p).on(t, target)))
		}
	}
}

func testThreads(t *testing.T, b Backend) {
	single := b.target(t, 1)
	others := []problem.Target{single, b.target(t, 2), b.target(t, 3), b.target(t, 7)}
	loaders := b.everyKind(t)
	for _, p := range large() {
		loaders = append(loaders, rnnLoader(t, fit(b.FitRNN, p)))
	}
	for _, masks := range generators {
		p := fit(b.FitDropout, typicalDropout(masks))
		p.Dims = []int{301, 503}
		loaders = append(loaders, dropoutLoader(p))
	}
	eachLoader(t, loaders, func(t *testing.T, l loader) {
		want := pass(t, l.on(t, single))
		for _, target := range others {
			assertSameBits(t, want, pass(t, l.on(t, target)))
		}
	})
}

// snapshot copies every buffer but those named.
func snapshot(t *testing.T, instance *problem.Instance, except ...problem.Tensor) map[problem.Tensor][]byte {
	t.Helper()
	contents := map[problem.Tensor][]byte{}
	for name := range instance.Sizes() {
		if !slices.Contains(except, name) {
			contents[name] = bytesOf(t, instance, name)
		}
	}
	return contents
}

func assertUnchanged(t *testing.T, instance *problem.Instance, before map[problem.Tensor][]byte, call string) {
	t.Helper()
	for name, want := range before {
		assert.True(t, slices.Equal(want, bytesOf(t, instance, name)), "%s changed %s", call, name)
	}
}

func testInputsUntouched(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	eachLoader(t, b.everyKind(t), func(t *testing.T, l loader) {
		instance := l.on(t, target)
		for i, stage := range instance.Stages() {
			written := append(stage.Outputs(), problem.Work, problem.Reserve)
			if i == 0 {
				written = append(written, generatorStates...)
			}
			before := snapshot(t, instance, written...)
			run(t, instance, stage)
			assertUnchanged(t, instance, before, string(stage))
		}
	})
}

func testBackwardTwice(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	eachLoader(t, b.everyKind(t), func(t *testing.T, l loader) {
		instance := l.on(t, target)
		want := pass(t, instance)
		for _, stage := range instance.Stages()[1:] {
			require.NoError(t, instance.Spoil(stage.Outputs()...))
			assertSameBits(t, want, run(t, instance, stage))
		}
	})
}

// Each call gets a new handle, descriptors, buffers and work space, a generator
// that has moved on, and a copy of the reserve space at another address,
// which is aligned as the first was for the type that the call computes in.
func testOnlyTheReserveCarriesOver(t *testing.T, b Backend) {
	check := func(t *testing.T, l loader, compare func(want, got problem.Values), shift func(int) loader) {
		t.Helper()
		want := l.verify(t, b.target(t, defaultThreads))
		previous := l.on(t, b.target(t, defaultThreads))
		run(t, previous, previous.Stages()[0])
		for i, stage := range previous.Stages()[1:] {
			next := shift(i+1).on(t, b.target(t, i+1))
			run(t, next, next.Stages()[0])
			require.NoError(t, next.Spoil(problem.Work))
			for _, name := range []problem.Tensor{problem.Reserve, problem.Y} {
				require.NoError(t, next.SetBytes(name, bytesOf(t, previous, name)))
			}
			compare(want, run(t, next, stage))
			previous = next
		}
	}
	problems := b.variety()
	for _, masks := range generators[1:] {
		p := typical(rnn.GRU)
		p.Masks = masks
		problems = append(problems, p)
	}
	b.eachRNN(t, problems, func(t *testing.T, p problem.RNN) {
		l := rnnLoader(t, p)
		in := p.Inputs()
		p.AvoidCorners(in, 0)
		compare := func(want, got problem.Values) { b.assertSameElsewhere(t, p.Config.Type, want, got) }
		check(t, l, compare, func(shift int) loader {
			p.Hazards.Shift, p.Masks.Seed, p.RecurrentMasks.Seed = 2*shift, uint64(shift), uint64(shift)
			return withData(p, in)
		})
	})
	for _, masks := range generators {
		p := fit(b.FitDropout, typicalDropout(masks))
		check(t, dropoutLoader(p), func(want, got problem.Values) { assertSameBits(t, want, got) }, func(shift int) loader {
			p.Hazards.Shift, p.Masks.Seed = 2*shift, uint64(shift)
			return dropoutLoader(p)
		})
	}
}
