package cpu

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/host/affinity"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/testkit/allocs"
	"github.com/rnnshim/rnnshim/tests/testkit/pages"
)

// dividedHandle gives a handle that shares every layer out as told, however small.
func dividedHandle(t *testing.T, want division) device.Handle {
	t.Helper()
	return handleOn(t, dividedBackend(kernels.Available()[0], want), want.workers())
}

func dividedBackend(set *kernels.Set, want division) *backend {
	b := newBackend(set)
	b.team.turnout.steady = true
	b.feed = func(*compute.Shape, division, int) feeding { return feeding{} }
	b.pipe = func(compute.Work, *layerPlans, int) pipeline { return pipeline{} }
	b.divide = func(shape compute.Shape, _ int, kind passKind) division {
		units := 1
		if kind != fusedKind {
			units = panelsOf(shape.Hidden, shape.Type.Size())
		}
		return division{
			min(want.directions, shape.Directions),
			min(want.positions, shape.Schedule.Runs[0].Active),
			min(want.units, units),
		}
	}
	return b
}

func handleOn(t *testing.T, b compute.Backend, threads int) device.Handle {
	t.Helper()
	id, err := compute.NewHandle(b)
	h := device.Handle(id)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, h.Destroy()) })
	require.NoError(t, h.SetThreads(threads))
	return h
}

// training is a float32 network with buffers for its three calls.
type training struct {
	net     rnn.Descriptor
	forward rnn.ForwardArgs
	data    rnn.BackwardDataArgs
	weights rnn.BackwardWeightsArgs
}

func newTraining(t *testing.T, config rnn.Config, batch descriptor.SequenceConfig) *training {
	t.Helper()
	net, err := rnn.Create()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, net.Destroy()) })
	require.NoError(t, net.Set(config, rnn.NoDropout))
	sequences := func(width int) *descriptor.SequenceShape {
		batch.Width = width
		shape, err := descriptor.NewSequenceShape(batch)
		require.NoError(t, err)
		return shape
	}
	x, y := sequences(config.InputSize), sequences(config.OutputSize())
	weightBytes, err := config.WeightBytes()
	require.NoError(t, err)
	temp, err := net.TempSizes(rnn.Training, x)
	require.NoError(t, err)

	random := rand.New(rand.NewPCG(3, 4))
	noise := func(bytes int) device.Buffer {
		values := make([]float32, bytes/4)
		for i := range values {
			values[i] = (random.Float32() - 0.5) / 4
		}
		return device.BufferOf(values)
	}
	state := func() device.Buffer {
		return noise(4 * config.Layers * config.Directions() * batch.Batch * config.HiddenSize)
	}
	f := rnn.ForwardArgs{
		Mode: rnn.Training, XDesc: x, YDesc: y, X: noise(x.Bytes()), Y: noise(y.Bytes()),
		HX: state(), CX: state(), HY: state(), CY: state(), Weights: noise(weightBytes), Reserve: noise(temp.Reserve),
	}
	return &training{
		net, f,
		rnn.BackwardDataArgs{
			XDesc: x, YDesc: y, DY: noise(y.Bytes()), DX: noise(x.Bytes()),
			DHY: state(), DCY: state(), DHX: state(), DCX: state(), Weights: f.Weights, Reserve: f.Reserve,
		},
		rnn.BackwardWeightsArgs{XDesc: x, X: f.X, DWeights: noise(weightBytes), Reserve: f.Reserve},
	}
}

// run gives the bytes of every result.
func (tr *training) run(t *testing.T, h device.Handle) (results []byte) {
	t.Helper()
	require.NoError(t, tr.net.Forward(h, tr.forward))
	require.NoError(t, tr.net.BackwardData(h, tr.data))
	require.NoError(t, tr.net.BackwardWeights(h, tr.weights))
	for _, b := range []device.Buffer{tr.forward.Y, tr.forward.HY, tr.forward.CY, tr.data.DX, tr.data.DHX, tr.data.DCX, tr.weights.DWeights} {
		results = append(results, device.View[byte](b)...)
	}
	return results
}

var divisions = []division{{2, 1, 1}, {1, 2, 1}, {1, 5, 1}, {1, 1, 2}, {1, 1, 3}, {2, 3, 1}, {2, 1, 4}, {1, 2, 2}, {2, 3, 2}}

// The conformance suite holds the undivided results to the reference.
func TestEveryDivisionGivesTheSameBits(t *testing.T) {
	configs := []rnn.Config{
		{Cell: rnn.LSTM, InputSize: 9, HiddenSize: 50, Layers: 2, Bidirectional: true},
		{Cell: rnn.LSTM, InputSize: 9, HiddenSize: 70, Layers: 2, Bidirectional: true, ProjectionSize: 19},
		{Cell: rnn.GRU, InputSize: 49, HiddenSize: 49, Layers: 1, Bidirectional: true, SkipInput: true},
		{Cell: rnn.Tanh, InputSize: 530, HiddenSize: 33, Layers: 1},
	}
	batches := []descriptor.SequenceConfig{
		{Steps: 1, Batch: 2},
		{Steps: 70, Batch: 3},
		{Steps: 12, Batch: 17, Lengths: []int{3, 0, 12, 7, 7, 1, 9, 9, 9, 2, 12, 0, 5, 4, 3, 8, 6}},
	}
	if testing.Short() {
		configs, batches = configs[1:2], batches[2:]
	}
	whole := dividedHandle(t, division{1, 1, 1})
	for _, d := range divisions {
		divided := dividedHandle(t, d)
		for _, config := range configs {
			for _, batch := range batches {
				require.Equal(t, newTraining(t, config, batch).run(t, whole), newTraining(t, config, batch).run(t, divided), "%+v of %+v on %+v", d, config, batch)
			}
		}
	}
}

var smallLSTM = rnn.Config{Cell: rnn.LSTM, InputSize: 64, HiddenSize: 64, Layers: 1, Bidirectional: true}

// Pages all through an output are made to fault in turn, so that every worker has its
// turn to fail while the others wait for it.
func TestAFaultOnAnyWorkerIsAnError(t *testing.T) {
	for _, d := range append(divisions, division{1, 1, 1}) {
		h, tr := dividedHandle(t, d), newTraining(t, smallLSTM, descriptor.SequenceConfig{Steps: 2, Batch: 16})
		want := tr.run(t, h)
		for _, output := range []*device.Buffer{&tr.forward.Y, &tr.data.DX, &tr.weights.DWeights} {
			mapped := pages.Map(output.Bytes(), pages.ReadWrite)
			sound := *output
			for at := 0; at < len(mapped); at += max(os.Getpagesize(), len(mapped)/4) {
				page := mapped[at/os.Getpagesize()*os.Getpagesize():][:1]
				*output = device.BufferOf(mapped)
				pages.Protect(page, pages.Read)
				err := cmp.Or(tr.net.Forward(h, tr.forward), tr.net.BackwardData(h, tr.data), tr.net.BackwardWeights(h, tr.weights))
				require.ErrorIs(t, err, status.MemoryFault)
				pages.Protect(page, pages.ReadWrite)
				*output = sound
				require.Equal(t, want, tr.run(t, h))
			}
			pages.Unmap(mapped)
		}
	}
}

var smallestFloat = math.SmallestNonzeroFloat64

func TestTheFloatModeIsRestored(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	h, tr := dividedHandle(t, division{1, 1, 2}), newTraining(t, smallLSTM, descriptor.SequenceConfig{Steps: 2, Batch: 2})
	tr.run(t, h)
	require.Equal(t, uint64(2), math.Float64bits(2*smallestFloat), "denormals are flushed after a call")

	unreadable := pages.Map(tr.forward.Weights.Bytes(), pages.None)
	defer pages.Unmap(unreadable)
	tr.forward.Weights = device.BufferOf(unreadable)
	require.ErrorIs(t, tr.net.Forward(h, tr.forward), status.MemoryFault)
	require.Equal(t, uint64(2), math.Float64bits(2*smallestFloat), "denormals are flushed after a fault")
}

func TestInferenceAllocatesNothing(t *testing.T) {
	for _, d := range []division{{1, 1, 1}, {1, 1, 2}} {
		h, tr := dividedHandle(t, d), newTraining(t, smallLSTM, descriptor.SequenceConfig{Steps: 30, Batch: 2})
		tr.forward.Mode = rnn.Inference
		var err error
		require.Zero(t, allocs.PerCall(func() { err = tr.net.Forward(h, tr.forward) }))
		require.NoError(t, err)
	}
}

func TestDestroyEndsTheHelpers(t *testing.T) {
	before := runtime.NumGoroutine()
	t.Run("compute", func(t *testing.T) {
		b := dividedBackend(kernels.Available()[0], division{2, 25, 1})
		newTraining(t, smallLSTM, descriptor.SequenceConfig{Steps: 2, Batch: 50}).run(t, handleOn(t, b, 50))
		require.Len(t, b.team.helpers, 49) // those of earlier tests may still be ending, so the count need not rise by as many
	})
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > before && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	require.LessOrEqual(t, runtime.NumGoroutine(), before)
}

func TestIdleHelpersSleep(t *testing.T) {
	tm := newTeam(affinity.Current())
	defer tm.dismiss()
	tm.run(jobOf(func(*worker) {}), nil, 2, 0)
	require.Eventually(t, tm.helpers[0].invitation.hasSleepers, time.Minute, time.Millisecond)
}

func TestHelpersSleepAfterARecessAndComeBackForAJob(t *testing.T) {
	tm, pair := steadyTeam(t), make(chan struct{})
	for range 100 {
		// This ends only if the helper takes its part.
		tm.run(jobOf(func(w *worker) { together(pair, w) }), nil, 2, 0)
		tm.adjourn()
	}
	invitation := &tm.helpers[0].invitation
	require.Eventually(t, invitation.hasSleepers, time.Minute, time.Millisecond)
	invitations := invitation.load()
	tm.adjourn()
	require.Equal(t, invitations, invitation.load(), "a sleeper was woken to be sent to sleep")
}

func TestDivisionsCoverEveryIndexOnce(t *testing.T) {
	for total := range 40 {
		for _, unit := range []int{1, 6, 16} {
			for parts := 1; parts < 9; parts++ {
				next, name := 0, fmt.Sprint(total, unit, parts)
				for index := range parts {
					part := evenPart(total, unit, parts, index)
					require.Equal(t, next, part.first, name)
					require.LessOrEqual(t, part.count(), evenPart(total, unit, parts, 0).count(), name)
					next = part.end
				}
				require.Equal(t, total, next, name)
			}
		}
	}
}

func TestSettingsFromTheEnvironment(t *testing.T) {
	t.Setenv("RNNSHIM_THREADS", "3")
	t.Setenv("RNNSHIM_KERNELS", "portable")
	h, err := NewHandle()
	require.NoError(t, err)
	threads, err := h.Threads()
	require.NoError(t, err)
	require.Equal(t, 3, threads)
	info, err := h.Info()
	require.NoError(t, err)
	require.Equal(t, "portable", info.Kernels)
	require.NoError(t, h.Destroy())

	t.Setenv("RNNSHIM_THREADS", "many")
	_, err = NewHandle()
	require.ErrorContains(t, err, `RNNSHIM_THREADS is "many"`)
	t.Setenv("RNNSHIM_KERNELS", "sse9")
	_, err = NewHandle()
	require.ErrorIs(t, err, status.NotSupported)
}

func TestEveryDivisionFindsItsPreparedWeights(t *testing.T) {
	config := rnn.Config{Cell: rnn.LSTM, InputSize: 9, HiddenSize: 70, Layers: 3, Bidirectional: true, ProjectionSize: 35}
	tr, whole := newTraining(t, config, descriptor.SequenceConfig{Steps: 2, Batch: 3}), dividedHandle(t, division{1, 1, 1})
	bytes, err := config.PreparedBytes(whole)
	require.NoError(t, err)
	prepared := device.BufferOf(make([]float32, bytes/4))
	require.NoError(t, config.PrepareWeights(whole, prepared, tr.forward.Weights))
	tr.forward.Weights, tr.forward.IsPrepared = prepared, true
	want := tr.run(t, whole)
	for _, d := range divisions {
		require.Equal(t, want, tr.run(t, dividedHandle(t, d)), d)
	}
}
