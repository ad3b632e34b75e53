package cpu

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/internal/compute/shapes"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/tests/testkit/pages"
)

func junk(count int) []byte { return bytes.Repeat([]byte{0xff}, count) }

// fence is the end of a buffer at which an inaccessible page lies.
type fence bool

const fenceBefore, fenceAfter fence = false, true

// around gives a copy of data, which lasts until the test ends.
func (f fence) around(t *testing.T, data []byte) device.Buffer {
	t.Helper()
	page := os.Getpagesize()
	mapped := pages.Map(checked.RoundUp(len(data), page)+2*page, pages.None)
	t.Cleanup(func() { pages.Unmap(mapped) })
	open := mapped[page : len(mapped)-page]
	pages.Protect(open, pages.ReadWrite)
	if f == fenceAfter {
		open = open[len(open)-len(data):]
	}
	return device.BufferOf(open[:copy(open, data)])
}

// pass runs every stage on fenced copies of the buffers, and gives the results.
func (f fence) pass(t *testing.T, instance *problem.Instance) problem.Values {
	t.Helper()
	fenced := problem.Buffers{}
	for name, buffer := range instance.Buffers {
		if buffer.Bytes() > 0 {
			fenced[name] = f.around(t, device.View[byte](buffer))
		}
	}
	for _, stage := range instance.Stages() {
		require.NoError(t, instance.Calls.Run(stage, fenced), stage)
	}
	for name, buffer := range fenced {
		require.NoError(t, instance.SetBytes(name, device.View[byte](buffer)))
	}
	results, err := instance.Read(instance.Stages()...)
	require.NoError(t, err)
	return results
}

// fencedScratch gives each call only the scratch that it planned for, full of NaNs.
type fencedScratch struct {
	*backend
	t       *testing.T
	fusions map[fusion]bool // that Forward has had
}

func (f fencedScratch) Forward(layer *compute.Layer) {
	f.fusions[f.planOf(layer).forward.fused.fusion] = true
	f.backend.Forward(layer)
}

func (f fencedScratch) Begin(plan *compute.Plan, stream compute.Stream, scratch *mem.Scratch) error {
	err := f.backend.Begin(plan, stream, scratch)
	if planned := f.follow(plan); planned > 0 {
		f.team.scratch, f.team.roomBytes = fenceAfter.around(f.t, junk(planned)).Addr(), planned
	}
	return err
}

func requireClose(t *testing.T, dataType descriptor.DataType, want, got problem.Values) {
	t.Helper()
	require.NotEmpty(t, got)
	for name, values := range got {
		require.LessOrEqual(t, problem.Compare(name, want[name], values).Max, problem.Limit(dataType), name)
	}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// edgeProblem draws sizes on either side of the limits of vectors, tiles, blocks and
// chunks, and of packing. It keeps the whole small enough for the reference.
func edgeProblem(seed uint64) problem.RNN {
	const mostProducts = 1 << 21
	for r := rand.New(rand.NewPCG(seed, 0)); ; {
		c := rnn.Config{
			Cell:      cells.Cell(r.IntN(cells.Count)),
			Type:      pick(r, descriptor.Float32, descriptor.Float64),
			Bias:      pick(r, rnn.NoBias, rnn.InputBiasOnly, rnn.DoubleBias, rnn.DoubleBias),
			InputSize: pick(r, 1, 7, 8, 33, 64, 129, 257, 513, 1027), HiddenSize: pick(r, 1, 5, 16, 17, 31, 50, 67, 130, 263),
			Layers: pick(r, 1, 1, 2), Bidirectional: r.IntN(2) == 0,
		}
		if r.IntN(8) == 0 {
			c.SkipInput, c.InputSize = true, c.HiddenSize
		}
		if cells.Of(c.Cell).Projects() && c.HiddenSize > 1 && r.IntN(2) == 0 {
			c.ProjectionSize = 1 + r.IntN(c.HiddenSize-1)
		}
		p := problem.RNN{Config: c, Layout: descriptor.Packed, Inference: r.IntN(3) == 0, Seed: seed}
		steps := pick(r, 1, 2, 3, 9, 35, 140)
		p.Lengths = slices.Repeat([]int{steps}, pick(r, 1, 2, 3, 4, 6, 7, 13, 19, 100))
		if r.IntN(2) == 0 { // packed, they are used where they lie
			for i := 1; i < len(p.Lengths); i++ {
				p.Lengths[i] = max(1, p.Lengths[i-1]-r.IntN(3))
			}
		}
		if p.Rows()*c.Layers*c.Directions()*c.Cell.Gates()*c.HiddenSize*(c.InputSize+c.HiddenSize) <= mostProducts {
			return p
		}
	}
}

func TestEveryStrategyIsRightAndStaysInItsBuffers(t *testing.T) {
	count := uint64(56)
	if testing.Short() {
		count = 6
	}
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			verifyFenced(t, kernels.Available()[0], edgeProblem(seed), divisions[seed%uint64(len(divisions))])
		})
	}
}

// verifyFenced holds a problem to the reference, with raw and prepared weights, and a
// division of it to the bits of the whole. It gives the fusions that the forward calls had.
func verifyFenced(t *testing.T, set *kernels.Set, p problem.RNN, d division) (fusions map[fusion]bool) {
	t.Helper()
	t.Logf("%+v of %+v", d, p)
	return verifyShared(t, set, p, handleOn(t, dividedBackend(set, d), d.workers()))
}

// verifyShared is verifyFenced for a handle that shares the work out in any way.
func verifyShared(t *testing.T, set *kernels.Set, p problem.RNN, divided device.Handle) (fusions map[fusion]bool) {
	t.Helper()
	fenced := fencedScratch{newBackend(set), t, map[fusion]bool{}}
	in, whole := p.Inputs(), handleOn(t, fenced, 1)
	load := func(h device.Handle, prepared bool) *problem.Instance {
		instance, err := p.Load(problem.Target{Handle: h, Face: problem.Go{}}, in)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, instance.Close()) })
		if prepared {
			size, err := p.Config.PreparedBytes(h)
			require.NoError(t, err)
			room := fenceAfter.around(t, junk(size))
			require.NoError(t, p.Config.PrepareWeights(h, room, fenceAfter.around(t, device.View[byte](instance.Buffers[problem.W]))))
			instance.Calls.(*problem.GoRNN).Prepared = room
		}
		return instance
	}
	want := load(whole, false).Expected()
	for _, prepared := range []bool{false, true} {
		got := fenceAfter.pass(t, load(whole, prepared))
		requireClose(t, p.Config.Type, want, got)
		for _, f := range []fence{fenceBefore, fenceAfter} {
			require.True(t, assert.ObjectsAreEqual(got, f.pass(t, load(divided, prepared))), "the division changes the results")
		}
	}
	return fenced.fusions
}

func TestFusedLayersAreRightAndStayInTheirBuffers(t *testing.T) {
	for cell, spec := range cells.All() {
		for i, c := range []struct {
			config  rnn.Config
			lengths []int
			want    fusion
		}{
			{rnn.Config{InputSize: 3, HiddenSize: 21, Layers: 2}, []int{1}, fusedStep},
			{rnn.Config{InputSize: 2, HiddenSize: 13, Layers: 2, Bias: rnn.InputBiasOnly}, []int{31, 30, 4}, fusedStep},
			{rnn.Config{InputSize: 5, HiddenSize: 11, Layers: 1}, []int{6, 6, 6, 5, 3, 3, 1, 1}, fusedStep},
			{rnn.Config{InputSize: 1, HiddenSize: 64, Layers: 1, Type: descriptor.Float64, Bias: rnn.NoBias}, []int{90}, fusedStep}, // several calls
			{rnn.Config{InputSize: 200, HiddenSize: 19, Layers: 1}, []int{40, 17, 17}, fusedRecurrence},
			{rnn.Config{InputSize: 40, HiddenSize: 40, Layers: 1, SkipInput: true}, []int{400, 333}, fusedRecurrence}, // several chunks
		} {
			p := problem.RNN{Config: c.config, Layout: descriptor.Packed, Lengths: c.lengths, Seed: uint64(i)}
			p.Config.Cell, p.Config.Bidirectional = cell, true
			if spec.Clips && i%2 == 1 {
				p.Config.Clip = rnn.Clip{Enabled: true, Min: -0.3, Max: 0.4, OnRead: i%4 == 1}
			}
			for _, p.Inference = range []bool{false, true} {
				if testing.Short() && slices.Max(c.lengths) > 40 {
					continue
				}
				t.Run(fmt.Sprint(spec.Name, i), func(t *testing.T) {
					require.Contains(t, verifyFenced(t, kernels.Available()[0], p, division{2, 2, 1}), c.want)
				})
			}
		}
	}
}

// No set has these shapes yet, so a size that is not read from the set shows.
var otherGeometries = []kernels.Geometry{
	{VectorBytes: 64, MR: 8, NR: []int{0, 8, 4, 4, 4, 4, 4, 2, 2}, TallNR: []int{2, 2, 1}, TallMR: 10, DotRows: 5, DotCols: 8, SmallRows: 7, HasUnpacked: true},
	{VectorBytes: 16, MR: 5, NR: []int{0, 2, 1, 1, 1, 1}, LeftNR: []int{0, 4, 2, 2, 1, 1}, DotRows: 1, DotCols: 2, SmallRows: 2},
}

func TestLayersRunInAnyGeometry(t *testing.T) {
	if testing.Short() {
		t.Skip("the plain kernels are slow")
	}
	for seed := range uint64(16) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			verifyFenced(t, kernels.Plain(otherGeometries[seed%2]), edgeProblem(seed), divisions[seed%uint64(len(divisions))])
		})
	}
}

func TestProductsRunInAnyGeometry(t *testing.T) {
	for _, g := range otherGeometries {
		target, r := problem.Target{Handle: handleOn(t, newBackend(kernels.Plain(g)), 2), Face: problem.Go{}}, rand.New(rand.NewPCG(7, 8))
		for seed := range uint64(80) {
			size := func() int { return pick(r, 1, 2, 5, 7, 9, 23, 101) }
			p := problem.MatMul{Type: pick(r, descriptor.Float32, descriptor.Float64), TransposeA: seed&1 != 0, TransposeB: seed&2 != 0, Seed: seed}
			batch, depth := pick(r, 1, 3), size()
			p.A, p.B, p.Alpha, p.Beta = []int{batch, size(), depth}, []int{batch, depth, size()}, 1, pick(r, 0, 0.5, 1)
			if p.TransposeA {
				slices.Reverse(p.A[1:])
			}
			if p.TransposeB {
				slices.Reverse(p.B[1:])
			}
			loaded, err := p.Load(target)
			require.NoError(t, err)
			require.NoError(t, loaded.Run(problem.Multiply))
			differences, err := loaded.Verify()
			require.NoError(t, err)
			require.LessOrEqual(t, differences[0].Max, problem.Limit(p.Type), "%+v in %+v", p, g)
			require.NoError(t, loaded.Close())
		}
	}
}

func TestPreparedWeightsAreTheSameInEverySet(t *testing.T) {
	sets := kernels.Available()
	for _, g := range otherGeometries {
		sets = append(sets, kernels.Plain(g))
	}
	for cell := range cells.All() {
		config := rnn.Config{Cell: cell, InputSize: 59, HiddenSize: 35, Layers: 2} // gated cells have dense groups
		weights := newTraining(t, config, descriptor.SequenceConfig{Steps: 1, Batch: 1}).forward.Weights
		var want []byte
		for _, set := range sets {
			h := handleOn(t, newBackend(set), 1)
			size, err := config.PreparedBytes(h)
			require.NoError(t, err)
			got := fenceAfter.around(t, junk(size))
			require.NoError(t, config.PrepareWeights(h, got, weights))
			if want == nil {
				want = device.View[byte](got)
			}
			require.Equal(t, want, device.View[byte](got))
		}
	}
}

func TestDropoutStaysInItsBuffers(t *testing.T) {
	target := problem.Target{Handle: dividedHandle(t, division{1, 1, 3}), Face: problem.Go{}}
	for _, dataType := range []descriptor.DataType{descriptor.Float32, descriptor.Float64, descriptor.Float16} {
		for i, elements := range []int{1, 7, 33, dropoutChunk - 1, dropoutChunk + 9, 23*dropoutChunk + 1} {
			p := problem.Dropout{Type: dataType, Dims: []int{elements}, ByteMask: i%2 == 0, Masks: problem.Masks{Rate: 0.3, Generator: dropout.Philox}}
			instance, err := p.Load(target)
			require.NoError(t, err)
			requireClose(t, dataType, instance.Expected(), fenceAfter.pass(t, instance))
			require.NoError(t, instance.Close())
		}
	}
}

// Calls on other handles take threads away.
func TestOtherCallersChangeTheThreadsButNotTheBits(t *testing.T) {
	const threads = 6
	b := newBackend(kernels.Available()[0])
	b.team.processors, b.team.turnout.steady = threads, true
	b.divide = func(_ compute.Shape, threads int, _ passKind) division { return division{1, 1, threads} }
	h := handleOn(t, b, threads)
	config := rnn.Config{Cell: rnn.LSTM, InputSize: 40, HiddenSize: 100, Layers: 2, Bidirectional: true}
	tr := newTraining(t, config, descriptor.SequenceConfig{Steps: 6, Batch: 5})
	var want []byte
	for _, others := range []int{threads, 0, 2, 1} {
		callers.Add(int64(others))
		got := tr.run(t, h)
		require.Equal(t, int64(0), callers.Add(-int64(others)))
		require.Equal(t, max(1, threads/(others+1)), b.threads)
		require.Equal(t, b.threads, b.layers.first.split.workers())
		if want == nil {
			want = got
		}
		require.Equal(t, want, got)
	}
}

func TestWeightsChangedInPlaceAreSeen(t *testing.T) {
	for _, steps := range []int{1, 200} { // multiplied where they lie, and packed
		h, tr := dividedHandle(t, division{1, 1, 2}), newTraining(t, smallLSTM, descriptor.SequenceConfig{Steps: steps, Batch: 1})
		before := tr.run(t, h)
		slices.Reverse(device.View[float32](tr.forward.Weights))
		after := tr.run(t, h)
		require.NotEqual(t, before, after)
		require.Equal(t, tr.run(t, dividedHandle(t, division{1, 1, 1})), after)
	}
}

// Packed and unpacked weights round differently, and few sizes are near enough to the
// limit between them to show it. Turned rows, which these kernels lack, round as packed weights do.
func TestPackingDoesNotDependOnTheDivision(t *testing.T) {
	for steps := 1; steps < 200; steps++ {
		sequences, err := descriptor.NewSequenceShape(descriptor.SequenceConfig{Steps: steps, Batch: 2 + steps%3, Width: 1})
		require.NoError(t, err)
		shape := compute.Shape{Cell: rnn.LSTM, Input: 100, Hidden: 300, Output: 200, Directions: 2, Schedule: new(shapes.Schedule(&sequences.SequenceConfig))}
		want := zen3(8).planForward(&shape, division{1, 1, 1}.share(&shape, 0), division{1, 1, 1}, feeding{}, fusedPlan{}, tiers{}, &kernels.Portable.Float32).weights
		for _, d := range divisions {
			for side, got := range zen3(8).planForward(&shape, d.share(&shape, 0), d, feeding{}, fusedPlan{}, tiers{}, &kernels.Portable.Float32).weights {
				require.Equal(t, want[side].packs(), got.packs(), "%+v at %d steps", d, steps)
			}
		}
	}
}

func TestFewRowsReadWideWeightsAsTheyLie(t *testing.T) {
	const input = 1031
	set := kernels.Available()[0]
	require.Equal(t, set.Float32.HasUnpacked, staysUnpacked(&set.Float32.Geometry, 10, 100, 4*input))
	p := problem.RNN{Config: rnn.Config{Cell: rnn.GRU, InputSize: input, HiddenSize: 21, Layers: 1}, Layout: descriptor.Packed, Lengths: []int{4, 3, 3}}
	verifyFenced(t, set, p, division{1, 1, 2})
}

func TestRowsThatShareCacheSetsAreCopiedApart(t *testing.T) {
	if testing.Short() {
		t.Skip("the reference is slow")
	}
	for _, config := range []rnn.Config{
		{Type: descriptor.Float64, Cell: rnn.GRU, HiddenSize: 256, ResetBefore: true},
		{Type: descriptor.Float64, Cell: rnn.LSTM, HiddenSize: 259, ProjectionSize: 256},
		{Type: descriptor.Float64, Cell: rnn.Tanh, HiddenSize: 256}, // under held masks
		{Type: descriptor.Float16, Cell: rnn.ReLU, HiddenSize: 512}, // by panels of 16 bits
	} {
		config.InputSize, config.Layers, config.Bidirectional = 3, 1, true
		p := problem.RNN{Config: config, Layout: descriptor.Packed, Lengths: []int{30, 30, 29, 11, 9, 9, 1}, Inference: config.Cell != rnn.Tanh}
		if !p.Inference {
			p.RecurrentMasks = problem.Masks{Rate: 0.3, Generator: dropout.Philox}
		}
		b := watchPlans(t, dividedBackend(kernels.Available()[0], division{1, 1, 2}))
		verifyShared(t, b.kernels, p, handleOn(t, b, 2))
		require.True(t, b.first.weights[recurrentSide].packs())
		require.NotZero(t, b.first.staged[recurrentSide])
	}
}
