package model_test

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/leakcheck"
	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/modeltest"
	"github.com/rnnshim/rnnshim/tests/testkit"
	"github.com/rnnshim/rnnshim/tests/testkit/pages"
)

func newStream(t testing.TB, m *model.Model[float32], batch int) *model.Stream[float32] {
	stream, err := m.NewStream(batch)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, stream.Close()) })
	return stream
}

func TestAStreamAgreesWithPyTorchInAnyPieces(t *testing.T) {
	leakcheck.Verify(t)
	x := expected[float32](t, "x")
	for _, name := range modeltest.Zoo {
		m := load[float32](t, name)
		if m.Info().Config.Bidirectional {
			_, err := m.NewStream(1)
			require.ErrorIs(t, err, status.NotSupported)
			continue
		}
		stream := newStream(t, m, modeltest.Batch)
		for _, stepsAtOnce := range []int{1, 2, modeltest.Steps} {
			var all []float32
			for piece := range slices.Chunk(x, stepsAtOnce*modeltest.Batch*modeltest.Input) {
				y := junk[float32](len(piece) / m.InputSize() * m.OutputSize())
				require.NoError(t, stream.Step(y, piece))
				all = append(all, y...)
			}
			assertNear(t, expected[float32](t, name+"/y"), all, single)
			require.NoError(t, stream.Reset())
		}
	}
}

func TestAStreamGoesOnFromRestoredStates(t *testing.T) {
	leakcheck.Verify(t)
	const sequence = 1
	column := func(key string) []float32 { return modeltest.As[float32](modeltest.Expected(t, key).Column(sequence)) }
	m := load[float32](t, "projected")
	stream, steps := newStream(t, m, 1), modeltest.Lengths[sequence]
	state := model.State[float32]{H: column("projected/h0"), C: column("projected/c0")}
	require.NoError(t, stream.Restore(state))
	require.ErrorContains(t, stream.Restore(model.State[float32]{C: state.H}), "c has 4 elements, want 12")
	require.ErrorContains(t, stream.Step(nil, column("x")), "y has 0 elements")

	require.NoError(t, stream.Step(make([]float32, steps*m.OutputSize()), column("x")[:steps*m.InputSize()]))
	require.NoError(t, stream.Save(state))
	assertNear(t, column("projected/hn"), state.H, single)
	assertNear(t, column("projected/cn"), state.C, single)
}

func TestAStepAndARunMakeNothingNew(t *testing.T) {
	wide, err := model.Parse[float32](stateDict(map[string][]int{"weight_ih": {2048, 512}, "weight_hh": {2048, 512}}), model.Options{Threads: 2})
	require.NoError(t, err)
	defer wide.Close()
	for _, m := range []*model.Model[float32]{wide, load[float32](t, "projected"), load[float32](t, "no_bias"), load[float32](t, "tanh")} {
		for _, batch := range []int{1, 8} {
			stream := newStream(t, m, batch)
			x, y := make([]float32, batch*m.InputSize()), make([]float32, batch*m.OutputSize())
			testkit.Lean(t, 0, func() error { return stream.Step(y, x) })
			testkit.Lean(t, 1, func() error { return m.Run(model.Batch[float32]{Size: batch, X: x, Y: y}) })
		}
	}
}

func TestStreamMisuse(t *testing.T) {
	leakcheck.Verify(t)
	m := load[float32](t, "tanh")
	for batch, want := range map[int]status.Code{0: status.BadParameter, math.MaxInt: status.BadParameter, 1 << 55: status.OutOfMemory} {
		_, err := m.NewStream(batch)
		require.ErrorIs(t, err, want)
	}
	closed, orphan := newStream(t, m, 1), newStream(t, m, 1)
	x, y := make([]float32, m.InputSize()), make([]float32, m.OutputSize())
	require.NoError(t, closed.Close())
	require.ErrorContains(t, closed.Step(y, x), "the stream has been closed")
	require.ErrorIs(t, closed.Reset(), status.UseAfterDestroy)
	require.NoError(t, m.Close())
	require.ErrorContains(t, orphan.Step(y, x), "the model has been closed")
	_, err := m.NewStream(1)
	require.ErrorIs(t, err, status.UseAfterDestroy)
}

func TestAModelMayBeClosedUnderItsStreams(t *testing.T) {
	testkit.Balanced(t)
	for range 20 {
		m := load[float32](t, "tanh")
		var started, ended sync.WaitGroup
		for range 3 {
			stream := newStream(t, m, 1)
			started.Add(1)
			ended.Go(func() {
				x, y := make([]float32, m.InputSize()), make([]float32, m.OutputSize())
				err := stream.Step(y, x)
				for started.Done(); err == nil; runtime.Gosched() {
					err = stream.Step(y, x)
				}
				assert.Equal(t, []status.Code{status.UseAfterDestroy, status.Success}, []status.Code{status.Of(err), status.Of(stream.Save(model.State[float32]{}))}, "only the states outlive the model")
			})
		}
		started.Wait()
		require.NoError(t, m.Close())
		ended.Wait()
	}
}

func TestAnIdleModelHoldsLittle(t *testing.T) {
	m, before := load[float32](t, "projected"), device.HostMemory().Stats().Live
	const rows = 100_000
	require.NoError(t, m.Run(model.Batch[float32]{Size: 100, X: make([]float32, rows*m.InputSize()), Y: make([]float32, rows*m.OutputSize())}))
	assert.LessOrEqual(t, device.HostMemory().Stats().Live-before, 512<<10)
}

func TestEveryStepIsLoggedWithItsDriverLine(t *testing.T) {
	m := load[float32](t, "tanh")
	stream, x, y := newStream(t, m, 1), make([]float32, 3*m.InputSize()), make([]float32, 3*m.OutputSize())
	var log strings.Builder
	defer trace.StartLog(&log)()
	for _, steps := range []int{1, 1, 3} {
		log.Reset()
		require.NoError(t, stream.Step(y[:steps*m.OutputSize()], x[:steps*m.InputSize()]))
		assert.Regexp(t, fmt.Sprintf("rnnshim rnn .* -m tanh -k %d ", steps), log.String())
	}
}

func TestTheLastToCloseGivesTheWeightsBack(t *testing.T) {
	before := device.HostMemory().Stats().Live
	m := load[float32](t, "tanh")
	stream := newStream(t, m, 1)
	require.NoError(t, errors.Join(m.Close(), stream.Close()))
	assert.Equal(t, before, device.HostMemory().Stats().Live)
}

func TestAStepOnReadOnlyMemoryIsAnError(t *testing.T) {
	m := load[float32](t, "tanh")
	page := pages.Map(4096, pages.ReadWrite)
	stream, x, y := newStream(t, m, 1), make([]float32, m.InputSize()), device.View[float32](device.BufferOf(page))[:m.OutputSize()]
	require.NoError(t, stream.Step(y, x))
	pages.Protect(page, pages.Read)
	testkit.Refused(t, stream.Step(y, x), status.MemoryFault, "model.Stream.Step: ")
	pages.Unmap(page)
	require.NoError(t, stream.Step(make([]float32, len(y)), x))
}

// BenchmarkStep streams an LSTM of a voice-activity detector's size.
func BenchmarkStep(b *testing.B) {
	m, err := model.Parse[float32](stateDict(map[string][]int{
		"weight_ih": {512, 128}, "weight_hh": {512, 128}, "bias_ih": {512}, "bias_hh": {512},
	}), model.Options{})
	require.NoError(b, err)
	defer m.Close()
	stream, x, y := newStream(b, m, 1), make([]float32, 128), make([]float32, 128)
	b.ReportAllocs()
	for b.Loop() {
		err = stream.Step(y, x)
	}
	require.NoError(b, err)
}

// BenchmarkStepOverhead reports what a lone step of a tiny LSTM costs beyond a step among
// many. The two take turns, and each figure is the best of its turns.
func BenchmarkStepOverhead(b *testing.B) {
	const steps = 1000
	for _, hidden := range []int{16, 40, 64} {
		b.Run(fmt.Sprint("lstm", hidden), func(b *testing.B) {
			m := testkit.Must(model.Parse[float32](stateDict(map[string][]int{
				"weight_ih": {4 * hidden, 1}, "weight_hh": {4 * hidden, hidden}, "bias_ih": {4 * hidden}, "bias_hh": {4 * hidden},
			}), model.Options{}))
			defer m.Close()
			stream, x, y := newStream(b, m, 1), make([]float32, steps), make([]float32, steps*hidden)
			lone, inSequence := time.Hour, time.Hour
			for b.Loop() {
				start := time.Now()
				err := stream.Step(y, x)
				middle := time.Now()
				for t := 0; t < steps && err == nil; t++ {
					err = stream.Step(y[t*hidden:][:hidden], x[t:][:1])
				}
				lone, inSequence = min(lone, time.Since(middle)), min(inSequence, middle.Sub(start))
				require.NoError(b, err)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(inSequence)/steps, "ns/step")
			b.ReportMetric(float64(lone-inSequence)/steps, "ns-more/lone-step")
		})
	}
}
