package model_test

import (
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/leakcheck"
	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/modeltest"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

const single, double = 1e-6, 1e-13 // the tolerances

var zoo = modeltest.Path("zoo.safetensors")

func load[T model.Float](t *testing.T, name string) *model.Model[T] {
	m, err := model.Load[T](zoo, model.Options{Name: name, ReLU: modeltest.IsReLU(name)})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, m.Close()) })
	return m
}

func expected[T model.Float](t *testing.T, key string) []T {
	return modeltest.As[T](modeltest.Expected(t, key))
}

func assertNear[T model.Float](t *testing.T, want, got []T, tolerance float64) {
	t.Helper()
	testkit.Near(t, want, got, tolerance)
}

func junk[T model.Float](count int) []T { return slices.Repeat([]T{T(math.NaN())}, count) }

func TestEveryRNNAgreesWithPyTorch(t *testing.T) {
	leakcheck.Verify(t)
	for _, name := range modeltest.Zoo {
		t.Run(name+"/float32", func(t *testing.T) { testRun[float32](t, name, single) })
		t.Run(name+"/float64", func(t *testing.T) { testRun[float64](t, name, double) })
	}
}

func testRun[T model.Float](t *testing.T, name string, tolerance float64) {
	m := load[T](t, name)
	batch := model.Batch[T]{Size: modeltest.Batch, X: expected[T](t, "x"), Y: junk[T](modeltest.Steps * modeltest.Batch * m.OutputSize())}
	require.NoError(t, m.Run(batch))
	assertNear(t, expected[T](t, name+"/y"), batch.Y, tolerance)

	batch.X, batch.BatchFirst, batch.Lengths = modeltest.As[T](modeltest.Expected(t, "x").Swapped()), true, modeltest.Lengths
	batch.Initial = model.State[T]{H: expected[T](t, name+"/h0"), C: expected[T](t, name+"/c0")}
	batch.Final = batch.Initial
	require.NoError(t, m.Run(batch))
	assertNear(t, modeltest.As[T](modeltest.Expected(t, name+"/ragged_y").Swapped()), batch.Y, tolerance)
	assertNear(t, expected[T](t, name+"/hn"), batch.Final.H, tolerance)
	if cells.Of(m.Info().Config.Cell).HasC() {
		assertNear(t, expected[T](t, name+"/cn"), batch.Final.C, tolerance)
	}
}

func TestRunRefusesWhatDoesNotFit(t *testing.T) {
	leakcheck.Verify(t)
	type batch = model.Batch[float32]
	lstm, gru := load[float32](t, "encoder.lstm"), load[float32](t, "no_bias")
	x, y := make([]float32, 8), slices.Repeat([]float32{7}, 12)
	live := descriptor.LiveCounts()
	for want, err := range map[string]error{
		"the batch size is 0":                   lstm.Run(batch{X: x, Y: y}),
		"x has 8 elements":                      lstm.Run(batch{Size: 3, X: x, Y: y}),
		"steps of 9223372036854775807 by 4":     lstm.Run(batch{Size: math.MaxInt, X: x, Y: y}),
		"x has 0 elements":                      lstm.Run(batch{Size: 1}),
		"y has 11 elements, want 12":            lstm.Run(batch{Size: 1, X: x, Y: y[1:]}),
		"the initial h has 8 elements, want 12": lstm.Run(batch{Size: 1, X: x, Y: y, Initial: model.State[float32]{H: x}}),
		"the final c has 8 elements, want 12":   lstm.Run(batch{Size: 1, X: x, Y: y, Final: model.State[float32]{C: x}}),
		"gru, which has no initial c":           gru.Run(batch{Size: 1, X: x, Y: y, Initial: model.State[float32]{C: y}}),
		"length":                                lstm.Run(batch{Size: 1, X: x, Y: y, Lengths: []int{3}}),
	} {
		require.ErrorIs(t, err, status.BadParameter)
		require.ErrorContains(t, err, want)
	}
	assert.Equal(t, slices.Repeat([]float32{7}, 12), y)
	assert.Equal(t, live, descriptor.LiveCounts(), "a refused call leaves no handle with the model")
}

func TestCloseWaitsForRunsAndEndsThem(t *testing.T) {
	leakcheck.Verify(t)
	m := load[float32](t, "encoder.lstm")
	x, want := expected[float32](t, "x"), expected[float32](t, "encoder.lstm/y")
	var started, ended sync.WaitGroup
	for range 3 {
		started.Add(1)
		ended.Go(func() {
			batch := model.Batch[float32]{Size: modeltest.Batch, X: x, Y: junk[float32](len(want))}
			err := m.Run(batch)
			for started.Done(); err == nil; err = m.Run(batch) {
				assertNear(t, want, batch.Y, single)
			}
			assert.ErrorIs(t, err, status.UseAfterDestroy)
		})
	}
	started.Wait()
	require.NoError(t, m.Close())
	ended.Wait()
}

func TestALeakNamesTheCallersLine(t *testing.T) {
	defer leakcheck.Track()()
	before := leakcheck.Mark()
	m, err := model.Load[float32](zoo, model.Options{Name: "tanh"})
	require.NoError(t, err)
	defer m.Close()
	stream, err := m.NewStream(1)
	require.NoError(t, err)
	defer stream.Close()

	leaks := before.Since().Findings
	require.NotEmpty(t, leaks)
	for _, leak := range leaks {
		assert.Contains(t, leak.Stacks.Created[0].Function, t.Name())
	}
}

func TestAFailedAllocationLeavesNothingLive(t *testing.T) {
	useModel := func() error {
		m, err := model.Load[float32](zoo, model.Options{Name: "encoder.lstm"})
		if err != nil {
			return err
		}
		defer m.Close()
		stream, err := m.NewStream(1)
		if err != nil {
			return err
		}
		defer stream.Close()
		x, y := make([]float32, m.InputSize()), make([]float32, m.OutputSize())
		if err := stream.Step(y, x); err != nil {
			return err
		}
		return m.Run(model.Batch[float32]{Size: 1, X: x, Y: y})
	}
	t.Cleanup(func() { assert.NoError(t, device.HostMemory().FailAllocation(0)) })
	for nth := 1; ; nth++ {
		require.NoError(t, device.HostMemory().FailAllocation(nth))
		err := useModel()
		require.Zero(t, descriptor.LiveCounts().Total())
		if err == nil {
			assert.Greater(t, nth, 3)
			return
		}
		require.ErrorIs(t, err, status.OutOfMemory)
	}
}

func TestALeakedModelOrStreamIsOneFinding(t *testing.T) {
	defer leakcheck.Track()()
	leaked := func(since leakcheck.Checkpoint, want string) {
		findings := since.Since().Findings
		require.Len(t, findings, 1)
		assert.Equal(t, want, findings[0].Message)
		assert.Positive(t, findings[0].Bytes)
		assert.Contains(t, findings[0].Stacks.Created[0].File, "model_test.go")
	}
	before := leakcheck.Mark()
	m := load[float32](t, "encoder.lstm")
	leaked(before, "1 model was not closed. Close it with model.Model.Close.")

	before = leakcheck.Mark()
	stream, err := m.NewStream(1)
	require.NoError(t, err)
	leaked(before, "1 model stream was not closed. Close it with model.Stream.Close.")
	require.NoError(t, stream.Close())
	assert.Empty(t, before.Since().Findings)
}
