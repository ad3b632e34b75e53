//go:build cuda

package cuda

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/attention"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/leakcheck"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/gpu/control"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

func network(cell rnn.Cell, hidden int, lengths ...int) problem.RNN {
	config := rnn.Config{Cell: cell, InputSize: 3, HiddenSize: hidden, Layers: 1, Bias: rnn.DoubleBias}
	return problem.RNN{Config: config, Layout: descriptor.BatchMajor, Lengths: lengths}
}

// busy uses most of the kernels.
func busy(cell rnn.Cell) problem.RNN {
	p := network(cell, 5, 3, 0, 7, 1, 7)
	p.Config.Layers, p.Config.Bidirectional, p.Masks = 2, true, problem.Masks{Rate: 0.25, Seed: 1}
	return p
}

func smallAttention(dataType descriptor.DataType) problem.AttentionVariant {
	return problem.AttentionVariant{
		Config: attention.Config{
			Type: dataType, Heads: 2, QuerySize: 12, KeySize: 10, ValueSize: 9, Bias: true,
			QueryProjection: 7, KeyProjection: 7, ValueProjection: 5, OutputProjection: 12,
		},
		QueryLengths: []int{9, 4, 11}, KeyLengths: []int{6, 13, 8}, Residual: true,
	}
}

func load(t *testing.T, target problem.Target, p problem.RNN) *problem.Instance {
	t.Helper()
	in := p.Inputs()
	require.True(t, p.AvoidCorners(in, 0))
	instance, err := p.Load(target, in)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, instance.Close()) })
	return instance
}

// verify compares a problem with the reference, and gives the paths that the profile shows.
func verify(t *testing.T, target problem.Target, p problem.RNN) (taken []path) {
	t.Helper()
	instance := load(t, target, p)
	leakcheck.ResetProfile()
	defer leakcheck.StartProfile()()
	got, err := instance.Pass()
	require.NoError(t, err)
	want := instance.Expected()
	require.NotEmpty(t, got)
	for name, values := range got {
		assert.LessOrEqual(t, problem.Compare(name, want[name], values).Max, problem.Limit(p.Config.Type), name)
	}
	for _, row := range leakcheck.Profile() {
		if _, name, found := strings.Cut(row.Call, " ["); found {
			taken = append(taken, path(strings.TrimSuffix(name, "]")))
		}
	}
	return taken
}

// bothWays is what the profile shows when Forward and BackwardData take a path.
func bothWays(p path) []path { return []path{p, p} }

func eachPath(t *testing.T, test func(t *testing.T, way path, choices tuning)) {
	t.Helper()
	for _, way := range float32Paths {
		t.Run(string(way), func(t *testing.T) { test(t, way, only(way)) })
	}
}

func TestKernelsHaveFewArguments(t *testing.T) {
	const maxArguments, maxArgumentBytes = 128, 4096
	entries := regexp.MustCompile(`\.entry (\w+)\(([^)]*)\)`).FindAllStringSubmatch(ptx+hopperPTX, -1)
	require.NotEmpty(t, entries)
	for _, entry := range entries {
		sizes, bytes := regexp.MustCompile(`\.b8 \w+\[(\d+)]`).FindAllStringSubmatch(entry[2], -1), 0
		require.Len(t, sizes, strings.Count(entry[2], ".param"), "%s has an argument that is not a struct", entry[1])
		for _, size := range sizes {
			bytes += testkit.Must(strconv.Atoi(size[1]))
		}
		assert.LessOrEqual(t, len(sizes), maxArguments, entry[1])
		assert.LessOrEqual(t, bytes, maxArgumentBytes, entry[1])
	}
}

func TestLongSequences(t *testing.T) {
	eachPath(t, func(t *testing.T, way path, choices tuning) {
		target := open(t, gpuFor(t, way), choices)
		for cell := range cells.All() {
			p := network(cell, 6, 130, 129, 2)
			p.Config.Bidirectional = true
			assert.Equal(t, bothWays(way), verify(t, target, p))
		}
		if !control.Present() || way == sequencePath || way == generalPath { // the stand-in is slow at blocks that wait
			assert.Equal(t, bothWays(way), verify(t, target, network(rnn.GRU, 2, 70_000)))
		}
	})
}

// Each length adds an entry to the table of runs, which then takes several launches to send.
func TestManyLengths(t *testing.T) {
	lengths := make([]int, 130)
	for i := range lengths {
		lengths[i] = i * 7 % len(lengths)
	}
	eachPath(t, func(t *testing.T, way path, choices tuning) {
		assert.Equal(t, bothWays(way), verify(t, open(t, gpuFor(t, way), choices), network(rnn.LSTM, 2, lengths...)))
	})
}

func TestMoreSequencesThanAGridHasRows(t *testing.T) {
	const batch = 1<<16 + 5
	p := network(rnn.Tanh, 2, slices.Repeat([]int{1}, batch)...)
	p.Lengths[batch-1] = 3
	eachPath(t, func(t *testing.T, way path, choices tuning) {
		if control.Present() && slices.Contains(teamPaths, way) {
			t.Skip("the stand-in is too slow at so many shuffles")
		}
		assert.Equal(t, bothWays(way), verify(t, open(t, gpuFor(t, way), choices), p))
	})
}

func TestWindows(t *testing.T) {
	eachPath(t, func(t *testing.T, way path, choices tuning) {
		for _, choices.windowBytes = range []int{1, 800} {
			target := open(t, gpuFor(t, way), choices)
			for cell := range cells.All() {
				assert.Equal(t, bothWays(way), verify(t, target, busy(cell)))
			}
			for _, p := range busyVariants() {
				verify(t, target, p)
			}
		}
	})
}

var onlyBLAS = tuned(func(c *tuning) { c.only, c.maxOwnDepth, c.maxDots = generalPath, 0, 0 })

func TestEveryProductThroughBLAS(t *testing.T) {
	target := open(t, 0, onlyBLAS)
	for _, dataType := range []descriptor.DataType{descriptor.Float32, descriptor.Float64} {
		for cell := range cells.All() {
			p := busy(cell)
			if p.Config.Type = dataType; cell == rnn.LSTM {
				p.Config.ProjectionSize = 2
			}
			verify(t, target, p)
		}
		for _, p := range busyVariants() {
			p.Config.Type = dataType
			verify(t, target, p)
		}
	}
}

// The kernels pad to half of the registers, to all of them, or to a group of packs in shared memory.
// These sizes lie on both sides of each, and fit on any GPU.
func TestWeightsBeyondTheRegisters(t *testing.T) {
	target := open(t, 0, only(sequencePath))
	for dataType, sizes := range map[descriptor.DataType][]int{
		descriptor.Float32: {32, 33, 64, 65, 80, 81}, descriptor.Float64: {12, 13, 16, 17, 24, 25, 32, 33, 41},
	} {
		for i, hidden := range sizes {
			p := network([]rnn.Cell{rnn.LSTM, rnn.GRU, rnn.Tanh, rnn.ReLU}[i%4], hidden, 4, 3)
			p.Config.Type = dataType
			assert.Equal(t, bothWays(sequencePath), verify(t, target, p))
			p.Config.Reverse, p.RecurrentMasks = true, recurrentMasks
			assert.Equal(t, bothWays(sequencePath), verify(t, target, p))
		}
	}
}

func TestWhatDoesNotFitTakesTheGeneralPath(t *testing.T) {
	control.Need(t)
	for _, c := range []struct {
		gpu     int
		cell    rnn.Cell
		largest int
	}{
		{ampere, rnn.LSTM, 128}, // by the threads, and the rest by shared memory
		{ampere, rnn.Tanh, 233},
		{smallAmpere, rnn.LSTM, 87},
		{turing, rnn.LSTM, 96},
		{hopper, rnn.Tanh, 272},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			target := open(t, c.gpu, only(sequencePath))
			assert.Equal(t, bothWays(sequencePath), verify(t, target, network(c.cell, c.largest, 3)))
			assert.Equal(t, bothWays(generalPath), verify(t, target, network(c.cell, c.largest+1, 3)))
		})
	}
}

func TestALaunchBeyondALimitIsRefused(t *testing.T) {
	open(t, 0, defaultTuning)
	m := testkit.Must(openGPU(0)).module.value
	for _, e := range []extent{{blocks: 1 << 31}, {passes: 1 << 16}, {threads: 1025}, {sharedBytes: 1 << 20}} {
		testkit.Refused(t, m.launch(&m.copy, e, new(backend).stream, nil), status.NotSupported, "the kernel copy needs")
	}
}

func TestACooperativeLaunchThatIsRefusedNamesTheWayOut(t *testing.T) {
	control.Need(t)
	open(t, ampere, defaultTuning)
	g := testkit.Must(openGPU(ampere))
	m := g.module.value
	e := extent{blocks: m.processors + 1, passes: 1, threads: 1, isCooperative: true}
	err := g.within(func() error { return m.launch(&m.copy, e, new(backend).stream, unsafe.Pointer(new(heldCopies))) })
	testkit.Refused(t, err, status.DeviceError, "RNNSHIM_CUDA_PATH=general")
}

func TestThePathCanBeForced(t *testing.T) {
	needGPU(t)
	t.Setenv("RNNSHIM_CUDA_PATH", "general")
	target := problem.Target{Handle: testkit.UntilEnd(t, testkit.Must(NewHandle(0))), Face: problem.Go{}}
	assert.Equal(t, bothWays(generalPath), verify(t, target, busy(rnn.GRU)))
	t.Setenv("RNNSHIM_CUDA_PATH", "fast")
	testkit.Refused(t, testkit.Error(NewHandle(0)), status.BadParameter, `RNNSHIM_CUDA_PATH is "fast"`)
}

// The biases have more columns than the stand-in's grid sums at once.
func TestWideBiases(t *testing.T) {
	verify(t, open(t, 0, defaultTuning), network(rnn.LSTM, 200, 2, 2))
}
