package model

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/tests/modeltest"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// withInitialStates gives an RNN constant states, as a graph may.
type withInitialStates struct {
	savedRNN
	h0, c0 modeltest.Array
}

func (w withInitialStates) recipe() (*recipe, error) {
	constant := func(a modeltest.Array) *arrayfile.Tensor {
		return arrayfile.Computed("state", a.Shape, func() ([]float64, error) { return a.Values, nil })
	}
	r, err := w.savedRNN.recipe()
	r.h0, r.c0 = constant(w.h0), constant(w.c0)
	return r, err
}

func loadStartingFrom(t *testing.T, h0, c0 modeltest.Array) *Model[float64] {
	f := testkit.Must(OpenBytes(modeltest.Bytes(t, "lstm.safetensors")))
	f.rnns[TopLevel] = withInitialStates{f.rnns[TopLevel], h0, c0}
	m := testkit.Must(LoadFrom[float64](f, Options{}))
	t.Cleanup(func() { require.NoError(t, m.Close()) })
	return m
}

func TestAFilesInitialStatesServeWhereNoneAreGiven(t *testing.T) {
	want := func(key string) modeltest.Array { return modeltest.Expected(t, "encoder.lstm/"+key) }
	x, h0, c0 := modeltest.Expected(t, "x"), want("h0"), want("c0")
	m := loadStartingFrom(t, h0, c0)
	batch := Batch[float64]{Size: modeltest.Batch, X: x.Values, Y: make([]float64, len(want("y").Values)), Lengths: modeltest.Lengths}
	require.NoError(t, m.Run(batch))
	testkit.Near(t, want("ragged_y").Values, batch.Y, 1e-13)

	batch.Lengths, batch.Initial = nil, State[float64]{make([]float64, len(h0.Values)), make([]float64, len(c0.Values))}
	require.NoError(t, m.Run(batch))
	testkit.Near(t, want("y").Values, batch.Y, 1e-13)
	_, err := m.NewStream(2)
	require.ErrorContains(t, err, "the model's own initial states are for 3 sequences")

	// The states of one sequence serve for each of a batch.
	alone := func(a modeltest.Array) modeltest.Array {
		return modeltest.Array{Shape: []int{a.Shape[0], 1, a.Shape[2]}, Values: a.Column(1).Values}
	}
	stream := testkit.Must(loadStartingFrom(t, alone(h0), alone(c0)).NewStream(modeltest.Batch))
	defer stream.Close()
	for range 2 {
		y := modeltest.Array{Shape: want("y").Shape, Values: batch.Y}
		require.NoError(t, stream.Step(y.Values, x.Values))
		valid := modeltest.Lengths[1] * m.OutputSize()
		testkit.Near(t, want("ragged_y").Column(1).Values[:valid], y.Column(1).Values[:valid], 1e-13)
		require.NoError(t, stream.Reset())
	}
}
