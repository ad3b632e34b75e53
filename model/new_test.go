package model_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/leakcheck"
	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/modeltest"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

func closedAtEnd[T model.Float](t *testing.T, m *model.Model[T]) *model.Model[T] {
	t.Cleanup(func() { require.NoError(t, m.Close()) })
	return m
}

func seededWeights[T model.Float](t *testing.T, config rnn.Config, seed uint64) []T {
	t.Helper()
	config.Type = descriptor.Float32
	weights := make([]T, testkit.Must(config.WeightBytes())/4)
	require.NoError(t, model.InitWeights(weights, config, seed))
	return weights
}

func seededModel(t *testing.T, config rnn.Config, name string) *model.Model[float32] {
	t.Helper()
	return closedAtEnd(t, testkit.Must(model.New(config, seededWeights[float32](t, config, 1), model.Options{Name: name})))
}

// outputOf runs a model on the fixtures' input.
func outputOf[T model.Float](t *testing.T, m *model.Model[T]) []T {
	t.Helper()
	y := junk[T](modeltest.Steps * modeltest.Batch * m.OutputSize())
	require.NoError(t, m.Run(model.Batch[T]{Size: modeltest.Batch, X: expected[T](t, "x"), Y: y}))
	return y
}

func TestAModelOfAnothersConfigAndWeightsAgreesWithPyTorch(t *testing.T) {
	testkit.Balanced(t)
	for _, name := range modeltest.Zoo {
		loaded := load[float64](t, name)
		weights := testkit.Must(loaded.Weights())
		made := closedAtEnd(t, testkit.Must(model.New(loaded.Config(), weights, model.Options{})))
		clear(weights) // both have their own
		assertNear(t, expected[float64](t, name+"/y"), outputOf(t, made), 1e-12)
		assert.Equal(t, testkit.Must(made.Weights()), testkit.Must(loaded.Weights()))
		assert.Equal(t, descriptor.Float64, made.Config().Type)
	}
}

func TestWithWeightsChangesOnlyThose(t *testing.T) {
	cell := load[float32](t, "gru_cell")
	silent := closedAtEnd(t, testkit.Must(cell.WithWeights(make([]float32, len(testkit.Must(cell.Weights()))))))
	assert.Equal(t, cell.Info(), silent.Info())
	assert.Equal(t, []float32{0}, slices.Compact(outputOf(t, silent)))
	assertNear(t, expected[float32](t, "gru_cell/y"), outputOf(t, cell), 1e-5)
}

func TestInitWeightsGivesPyTorchsValues(t *testing.T) {
	path := modeltest.Path("seeded.safetensors")
	for _, name := range []string{"projected", "no_bias", "cell"} {
		m := closedAtEnd(t, testkit.Must(model.Load[float32](path, model.Options{Name: name})))
		assert.Equal(t, testkit.Must(m.Weights()), seededWeights[float32](t, m.Config(), 7), name)
		assert.NotEqual(t, testkit.Must(m.Weights()), seededWeights[float32](t, m.Config(), 8), name)
	}
	gru := closedAtEnd(t, testkit.Must(model.Load[float64](path, model.Options{Name: "gru"})))
	assert.Equal(t, testkit.Must(gru.Weights()), seededWeights[float64](t, gru.Config(), 7))
}

func TestInitWeightsLeavesNoneOut(t *testing.T) {
	for _, config := range []rnn.Config{
		{Cell: rnn.LSTM, InputSize: 3, HiddenSize: 4, Layers: 2, Bidirectional: true, Peepholes: true, Bias: rnn.InputBiasOnly},
		{Cell: rnn.GRU, InputSize: 4, HiddenSize: 4, Layers: 2, SkipInput: true, WeightLayout: rnn.MIOpenLayout},
	} {
		weights := seededWeights[float32](t, config, 1)
		assert.NotContains(t, weights, float32(0))
		assert.LessOrEqual(t, max(slices.Max(weights), -slices.Min(weights)), float32(0.5))
	}
}

func TestNewRefusesWhatDoesNotFit(t *testing.T) {
	testkit.Balanced(t)
	config, weights := rnn.Config{Cell: rnn.Tanh, InputSize: 1, HiddenSize: 1, Layers: 1}, make([]float32, 4)
	m := testkit.Must(model.New(config, weights, model.Options{}))
	for want, err := range map[string]error{
		"model.New: the weights have 3 elements, want 4":               testkit.Error(model.New(config, weights[:3], model.Options{})),
		"model.Model.WithWeights: the weights have 0 elements, want 4": testkit.Error(m.WithWeights(nil)),
		"model.Model.CopyWeights: the weights have 2 elements, want 4": m.CopyWeights(weights[:2]),
		"model.InitWeights: the weights have 1 elements, want 4":       model.InitWeights(weights[:1], config, 0),
		"the input size is 0":                        testkit.Error(model.New(rnn.Config{}, weights, model.Options{})),
		"the options say ReLU, but the cell is tanh": testkit.Error(model.New(config, weights, model.Options{ReLU: true})),
		"the number of threads is -1":                testkit.Error(model.New(config, weights, model.Options{Threads: -1})),
	} {
		testkit.Refused(t, err, status.BadParameter, want)
	}
	config.Zoneout = true
	testkit.Refused(t, testkit.Error(model.New(config, weights, model.Options{})), status.NotSupported, "zoneout's mean")
	require.NoError(t, m.Close())
	for _, err := range []error{testkit.Error(m.Weights()), testkit.Error(m.WithWeights(weights)), testkit.Error(m.StateDict(""))} {
		testkit.Refused(t, err, status.UseAfterDestroy, "has been closed")
	}
}

func TestAModelThatWasMadeLeaksAsOne(t *testing.T) {
	defer leakcheck.Track()()
	before := leakcheck.Mark()
	seededModel(t, rnn.Config{Cell: rnn.GRU, InputSize: 1, HiddenSize: 1, Layers: 1}, "")
	findings := before.Since().Findings
	require.Len(t, findings, 1)
	assert.Equal(t, "1 model was not closed. Close it with model.Model.Close.", findings[0].Message)
}

func TestRunMayLeaveYOut(t *testing.T) {
	const name = "projected_both_ways"
	m, wantH, wantC := load[float64](t, name), expected[float64](t, name+"/hn"), expected[float64](t, name+"/cn")
	batch := model.Batch[float64]{
		Size: modeltest.Batch, X: expected[float64](t, "x"), Lengths: modeltest.Lengths,
		Initial: model.State[float64]{H: expected[float64](t, name+"/h0"), C: expected[float64](t, name+"/c0")},
		Final:   model.State[float64]{H: junk[float64](len(wantH)), C: junk[float64](len(wantC))},
	}
	require.NoError(t, m.Run(batch))
	assertNear(t, wantH, batch.Final.H, 1e-12)
	assertNear(t, wantC, batch.Final.C, 1e-12)

	before := device.HostMemory().Stats().Live
	require.NoError(t, m.Run(batch))
	assert.Equal(t, before, device.HostMemory().Stats().Live)
	batch.Final = model.State[float64]{}
	testkit.Refused(t, m.Run(batch), status.BadParameter, "y has 0 elements")
}

func TestAReversedModelCannotStream(t *testing.T) {
	m := seededModel(t, rnn.Config{Cell: rnn.GRU, InputSize: 1, HiddenSize: 1, Layers: 1, Reverse: true}, "")
	testkit.Refused(t, testkit.Error(m.NewStream(1)), status.NotSupported, "so use Run")
}
