package conformance

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// The tests in this file pass operands in ways that a problem cannot describe,
// and so use the Go API too.

// upload puts data on the device, and gives a way to read it back.
func upload(t *testing.T, target problem.Target, data []byte) (buffer device.Buffer, read func() []byte) {
	t.Helper()
	memory, err := target.Handle.Memory()
	require.NoError(t, err)
	buffer = allocate(t, memory, len(data))
	require.NoError(t, memory.Copy(buffer, device.BufferOf(data), len(data)))
	return buffer, func() []byte {
		now := make([]byte, len(data))
		require.NoError(t, memory.Copy(device.BufferOf(now), buffer, len(now)))
		return now
	}
}

// dense makes every row full, so that a back end may work in the caller's buffers.
func dense(p problem.RNN) problem.RNN {
	p.Lengths = slices.Repeat([]int{p.Steps}, len(p.Lengths))
	return p
}

func (b Backend) raggedAndDense() []problem.RNN {
	problems := b.variety()
	for _, p := range b.variety() {
		problems = append(problems, dense(p))
	}
	return problems
}

func testMixedLayouts(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	eachRNN(t, b.raggedAndDense(), func(t *testing.T, p problem.RNN) {
		in := p.Inputs()
		instance := withData(p, in).on(t, target)
		want := pass(t, instance)
		for _, layout := range layouts {
			other := p
			other.Layout, other.Fill, other.Steps = layout, -7.5, p.Steps+int(layout)
			lender := withData(other, in).on(t, target)
			require.NoError(t, instance.Spoil(problem.DX, problem.DW, problem.Reserve))
			require.NoError(t, instance.Reseed())

			instance.Calls.(*problem.GoRNN).Y = lender.Calls.(*problem.GoRNN).Y
			for _, name := range []problem.Tensor{problem.Y, problem.DY, problem.CSteps, problem.DCSteps} {
				instance.Buffers[name] = lender.Buffers[name]
			}
			got := pass(t, instance)
			for _, name := range []problem.Tensor{problem.Y, problem.CSteps} {
				if got[name] != nil {
					got[name] = testkit.Must(lender.Values(name))
				}
			}
			require.NoError(t, lender.CheckGuards())
			assertClose(t, p.Config.Type, want, got)
		}
	})
}

// spread lays a dense array out with strides, and junk between its elements.
func spread(shape *descriptor.TensorShape, data []byte) []byte {
	size, out := shape.Type.Size(), bytes.Repeat([]byte{0xff}, shape.Bytes())
	for element := range shape.Elements() {
		offset, rest := 0, element
		for axis, dim := range slices.Backward(shape.Dims) {
			offset, rest = offset+rest%dim*shape.Strides[axis], rest/dim
		}
		copy(out[offset*size:], data[element*size:][:size])
	}
	return out
}

func testStridedStates(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	eachRNN(t, b.variety(), func(t *testing.T, p problem.RNN) {
		plain, instance := rnnLoader(t, p).on(t, target), rnnLoader(t, p).on(t, target)
		want := pass(t, plain)
		passes, batch := p.Config.Layers*p.Config.Directions(), len(p.Lengths)
		shape := func(width int, strides ...int) *descriptor.TensorShape {
			s, err := descriptor.NewTensorShape(descriptor.TensorConfig{Type: p.Config.Type, Dims: []int{passes, batch, width}, Strides: strides})
			require.NoError(t, err)
			return s
		}
		h := shape(p.Config.StateSize(), 1, passes+1, batch*(passes+1))
		c := shape(p.Config.HiddenSize, p.Config.HiddenSize+3, passes*(p.Config.HiddenSize+3), 1)
		calls := instance.Calls.(*problem.GoRNN)
		calls.H, calls.C = h, c

		reads, shapes := map[problem.Tensor]func() []byte{}, map[problem.Tensor]*descriptor.TensorShape{
			problem.HX: h, problem.HY: h, problem.DHX: h, problem.DHY: h, problem.CX: c, problem.CY: c, problem.DCX: c, problem.DCY: c,
		}
		maps.DeleteFunc(shapes, func(name problem.Tensor, _ *descriptor.TensorShape) bool { return instance.Buffers[name].IsNull() })
		for name, s := range shapes {
			instance.Buffers[name], reads[name] = upload(t, target, spread(s, bytesOf(t, instance, name)))
		}
		got := pass(t, instance)
		for name, s := range shapes {
			assert.Equal(t, spread(s, bytesOf(t, plain, name)), reads[name](), name)
			delete(got, name)
		}
		assertSameBits(t, want, got)
	})
}

// y and c at every step may overlap x, and their gradients dx, from either side.
func testOverlap(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	eachRNN(t, b.raggedAndDense(), func(t *testing.T, p problem.RNN) {
		p.Config.Layers, p.Masks.Rate = 1, 0 // the same layer reads one and writes the other
		instance := rnnLoader(t, p).on(t, target)
		pass(t, instance)
		for names, stage := range map[[2]problem.Tensor]problem.Stage{
			{problem.X, problem.Y}: problem.Forward, {problem.DY, problem.DX}: problem.BackwardData,
			{problem.X, problem.CSteps}: problem.Forward, {problem.DCSteps, problem.DX}: problem.BackwardData,
		} {
			if instance.Buffers[names[0]].IsNull() || instance.Buffers[names[1]].IsNull() {
				continue
			}
			in, want, shift := bytesOf(t, instance, names[0]), bytesOf(t, instance, names[1]), 45*p.Config.Type.Size()
			for _, at := range [][2]int{{0, 0}, {0, shift}, {shift, 0}} {
				data := make([]byte, shift+max(len(in), len(want)))
				copy(data[at[0]:], in)
				both, read := upload(t, target, data)
				buffers := maps.Clone(instance.Buffers)
				buffers[names[0]], buffers[names[1]] = both.Slice(at[0], len(in)), both.Slice(at[1], len(want))
				require.NoError(t, instance.Reseed())
				require.NoError(t, instance.Calls.Run(stage, buffers))
				if got := read()[at[1]:][:len(want)]; b.RoundsByAlignment {
					assertClose(t, p.Config.Type, valuesOf(t, instance, names[1], want), valuesOf(t, instance, names[1], got))
				} else {
					require.Equal(t, want, got, "%s at %v", names, at)
				}
			}
		}
	})
}

// valuesOf reads bytes as a tensor of the instance's, which it leaves as it was.
func valuesOf(t *testing.T, instance *problem.Instance, name problem.Tensor, data []byte) problem.Values {
	t.Helper()
	before := bytesOf(t, instance, name)
	require.NoError(t, instance.SetBytes(name, data))
	values := testkit.Must(instance.Values(name))
	require.NoError(t, instance.SetBytes(name, before))
	return problem.Values{name: values}
}

// A NaN in the cell state either becomes the lower bound, as a very low value
// does, or stays a NaN in its own sequence.
func testClipNaN(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	var problems []problem.RNN
	for _, p := range append(typicalOfEach(), variant(rnn.LSTM, clippedGates, cSteps)) {
		if !cellOf(p.Config).Clips {
			continue
		}
		p.Config.Clip = clip(-0.5, 0.5)
		for _, p.Config.Type = range dataTypes {
			problems = append(problems, p)
		}
	}
	eachRNN(t, problems, func(t *testing.T, p problem.RNN) {
		in := p.Inputs()
		startingAt := func(value float64) *problem.Instance {
			instance := withData(p, in).on(t, target)
			c, err := instance.Values(problem.CX)
			require.NoError(t, err)
			c[0], c[p.Config.HiddenSize-1] = value, value // of the first sequence, in a vector and in its tail
			require.NoError(t, instance.Write(problem.CX, c))
			return instance
		}
		want := pass(t, startingAt(-0x1p15))

		first := p.Lengths[0] * p.Config.OutputSize()
		y := run(t, startingAt(math.NaN()), problem.Forward)[problem.Y]
		assert.True(t, math.IsNaN(y[0]))
		assert.Equal(t, want[problem.Y][first:], y[first:])

		p.Config.Clip.ClampNaN = true
		assertClose(t, p.Config.Type, want, pass(t, startingAt(math.NaN())))
	})
}

// The masks are the same wherever the generator's state is kept.
func testStatesKeptByTheLibrary(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	check := func(t *testing.T, masks problem.Masks, own bool) {
		t.Helper()
		p := typical(rnn.GRU)
		p.Masks, p.Config.Layers = masks, 3
		in := p.Inputs()
		instance := withData(p, in).on(t, target)
		instance.Calls.(*problem.GoRNN).OwnStates = own
		require.NoError(t, instance.Spoil(problem.States))
		for range 2 {
			require.NoError(t, instance.Calls.Seed(device.Buffer{}))
			sources := p.Generators()
			for range 2 {
				assertClose(t, p.Config.Type, p.Expect(in, sources), pass(t, instance))
			}
		}
	}
	t.Run("no-buffer", func(t *testing.T) { check(t, generators[0], false) })
	for _, masks := range generators {
		t.Run("own-"+masks.Generator.String(), func(t *testing.T) { check(t, masks, true) })
	}
}

// One handle's workspace grows, and serves calls of every size and type in turn.
func testWorkspaceKeptByTheHandle(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	eachRNN(t, slices.Concat(b.variety(), randomRNNs(20, descriptor.Float32)), func(t *testing.T, p problem.RNN) {
		l := rnnLoader(t, p)
		instance := l.on(t, target)
		delete(instance.Buffers, problem.Work)
		b.assertSameElsewhere(t, p.Config.Type, l.verify(t, target), pass(t, instance))
	})
}
