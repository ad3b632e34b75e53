package model_test

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/leakcheck"
	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/modeltest"
	"github.com/rnnshim/rnnshim/tests/testkit"
	"github.com/rnnshim/rnnshim/tests/testkit/allocs"
)

// roundoffs has the most by which a precision moves a weight, as a part of its row's largest.
var roundoffs = map[rnn.Precision]float64{rnn.Float16Precision: 0x1p-11, rnn.BFloat16Precision: 0x1p-8, rnn.Int8Precision: 1.0 / 254}

// wideLSTM is wide enough for its matrices to be kept in fewer bits.
func wideLSTM(t *testing.T) (rnn.Config, []float32) {
	config := rnn.Config{Cell: rnn.LSTM, InputSize: 80, HiddenSize: 80, Layers: 1}
	return config, seededWeights[float32](t, config, 1)
}

func outputFor(t *testing.T, m *model.Model[float32], x []float32) []float32 {
	y := junk[float32](len(x) / m.InputSize() * m.OutputSize())
	require.NoError(t, m.Run(model.Batch[float32]{Size: 1, X: x, Y: y}))
	return y
}

func TestReducedModelsStayNearPyTorch(t *testing.T) {
	leakcheck.Verify(t)
	for _, name := range modeltest.Zoo {
		for precision, roundoff := range roundoffs {
			m := closedAtEnd(t, testkit.Must(model.Load[float32](zoo, model.Options{Name: name, ReLU: modeltest.IsReLU(name), Precision: precision})))
			assert.Equal(t, precision, m.Precision())
			assertNear(t, expected[float32](t, name+"/y"), outputOf(t, m), 2*roundoff)
		}
	}
}

func TestAReducedModelRunsAndStreamsOnFewerBytes(t *testing.T) {
	testkit.Balanced(t)
	config, weights := wideLSTM(t)
	full := closedAtEnd(t, testkit.Must(model.New(config, weights, model.Options{})))
	x := make([]float32, 3*config.InputSize)
	for i := range x {
		x[i] = float32(math.Sin(float64(i)))
	}
	want := outputFor(t, full, x)
	for precision, share := range map[rnn.Precision]float64{rnn.Float16Precision: 0.5, rnn.BFloat16Precision: 0.5, rnn.Int8Precision: 0.25} {
		m := closedAtEnd(t, testkit.Must(model.New(config, weights, model.Options{Precision: precision})))
		assert.InDelta(t, share, float64(m.PreparedBytes())/float64(full.PreparedBytes()), 0.05, precision)
		got := outputFor(t, m, x)
		assert.NotEqual(t, want, got, precision)
		assertNear(t, want, got, roundoffs[precision])

		stream, y := testkit.Must(m.NewStream(1)), make([]float32, config.HiddenSize)
		for frame := range slices.Chunk(x, config.InputSize) {
			require.NoError(t, stream.Step(y, frame))
		}
		assertNear(t, got[len(got)-len(y):], y, single)
		assert.Zero(t, allocs.PerCall(func() { _ = stream.Step(y, x[:config.InputSize]) }), precision)
		require.NoError(t, stream.Close())
		assert.Equal(t, got, outputFor(t, closedAtEnd(t, testkit.Must(m.WithWeights(weights))), x), precision)
	}
}

func TestAReducedModelGivesBackItsFullWeights(t *testing.T) {
	leakcheck.Verify(t)
	config, weights := wideLSTM(t)
	reduced, path := config, filepath.Join(t.TempDir(), "net.safetensors")
	reduced.Precision = rnn.Int8Precision
	m := closedAtEnd(t, testkit.Must(model.New(reduced, weights, model.Options{})))
	assert.Equal(t, rnn.Int8Precision, m.Precision())
	assert.Equal(t, config, m.Config())
	assert.True(t, slices.Equal(weights, testkit.Must(m.Weights())))

	require.NoError(t, m.Save(path))
	loaded := closedAtEnd(t, testkit.Must(model.Load[float32](path, model.Options{})))
	assert.Equal(t, m.Info(), loaded.Info())
	assert.True(t, slices.Equal(weights, testkit.Must(loaded.Weights())))
}

func TestAPrecisionThatCannotBeHadIsRefused(t *testing.T) {
	leakcheck.Verify(t)
	refused := func(err error, want string) { testkit.Refused(t, err, status.BadParameter, want) }
	options := model.Options{Name: "deep", Precision: rnn.Float16Precision}
	refused(testkit.Error(model.Load[float64](zoo, options)), "the type is float64")
	refused(testkit.Error(model.Load[float32](zoo, model.Options{Name: "deep", Precision: 9})), "the precision is 9")

	config, weights := wideLSTM(t)
	weights[5] = 70000
	path := filepath.Join(t.TempDir(), "large.safetensors")
	require.NoError(t, closedAtEnd(t, testkit.Must(model.New(config, weights, model.Options{Name: "deep"}))).Save(path))
	refused(testkit.Error(model.Load[float32](path, options)), path+": element 5 of the input matrix of layer 0, direction 0, is 70000")
	config.Precision = rnn.Int8Precision
	refused(testkit.Error(model.New(config, weights, options)), "the options say precision float16, but the RNN's settings say int8")
}
