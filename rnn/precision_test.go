package rnn_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

var reducedPrecisions = []rnn.Precision{rnn.Float16Precision, rnn.BFloat16Precision, rnn.Int8Precision}

func wideGRU(p rnn.Precision) rnn.Config {
	return rnn.Config{Cell: rnn.GRU, InputSize: 128, HiddenSize: 128, Layers: 1, Precision: p}
}

func preparedArgs(n *network, steps, batch int) rnn.ForwardArgs {
	args := n.forwardArgs(descriptor.SequenceConfig{Steps: steps, Batch: batch})
	args.Weights, args.IsPrepared = n.prepared, true
	return args
}

func TestReducedWeightsAreSmaller(t *testing.T) {
	h := testkit.Handle(t)
	bytes := func(c rnn.Config) float64 { return float64(testkit.Must(c.PreparedBytes(h))) }
	full, ofHalves := bytes(wideGRU(rnn.FullPrecision)), wideGRU(rnn.FullPrecision)
	ofHalves.Type = descriptor.Float16
	assert.InDelta(t, 0.5, bytes(ofHalves)/full, 0.02)
	assert.InDelta(t, 0.5, bytes(wideGRU(rnn.Float16Precision))/full, 0.02)
	assert.InDelta(t, 0.5, bytes(wideGRU(rnn.BFloat16Precision))/full, 0.02)
	assert.InDelta(t, 0.25, bytes(wideGRU(rnn.Int8Precision))/full, 0.03)
}

func TestReducedWeightsServeOnlyPreparedInference(t *testing.T) {
	h := testkit.Handle(t)
	n := newNetwork(t, h, wideGRU(rnn.Int8Precision))
	args := preparedArgs(n, 2, 1)
	const noTraining = "int8 weights are for inference"
	testkit.Refused(t, testkit.Error(n.TempSizes(rnn.Training, args.XDesc)), status.NotSupported, noTraining)
	testkit.Refused(t, n.BackwardData(h, rnn.BackwardDataArgs{XDesc: args.XDesc, YDesc: args.YDesc}), status.NotSupported, noTraining)
	testkit.Refused(t, n.BackwardWeights(h, rnn.BackwardWeightsArgs{XDesc: args.XDesc}), status.NotSupported, noTraining)
	training, plain, other := args, args, args
	training.Mode = rnn.TrainingWithoutDropout
	testkit.Refused(t, n.Forward(h, training), status.NotSupported, noTraining)
	plain.Weights, plain.IsPrepared = n.weights, false
	testkit.Refused(t, n.Forward(h, plain), status.BadParameter, "the weights are not prepared")
	other.Weights = newNetwork(t, h, wideGRU(rnn.BFloat16Precision)).prepared
	testkit.Refused(t, n.Forward(h, other), status.BadParameter, "prepared for precision bfloat16, want the RNN's precision int8")

	c := wideGRU(rnn.Int8Precision + 1)
	testkit.Refused(t, c.Validate(), status.BadParameter, "the precision is 4")
	c.Type, c.Precision = descriptor.Float64, rnn.Int8Precision
	testkit.Refused(t, c.Validate(), status.BadParameter, "the type is float64")
}

func TestWeightsThatAreNotFiniteAreRefused(t *testing.T) {
	h := testkit.Handle(t)
	for precision, largest := range map[rnn.Precision]float32{rnn.Float16Precision: 65519, rnn.BFloat16Precision: 0x1.fefp127, rnn.Int8Precision: math.MaxFloat32} {
		n := newNetwork(t, h, wideGRU(precision))
		before := contents(n.prepared)
		for part, name := range map[rnn.Part]string{rnn.RecurrentMatrix: "recurrent matrix", rnn.InputBias: "input bias"} {
			weight := &device.View[float32](n.weights)[testkit.Must(n.config.Locate(rnn.Parameter{Part: part})).Offset+3]
			unfit := []float32{float32(math.NaN()), float32(math.Inf(-1))}
			if part == rnn.RecurrentMatrix {
				unfit = append(unfit, largest*1.001)
			}
			for _, *weight = range unfit {
				testkit.Refused(t, n.config.PrepareWeights(h, n.prepared, n.weights), status.BadParameter, "element 3 of the "+name+" of layer 0")
			}
			*weight = largest
		}
		require.True(t, slices.Equal(before, contents(n.prepared)))
		require.NoError(t, n.config.PrepareWeights(h, n.prepared, n.weights))
	}
}

func TestInputThatIsNotFiniteShowsInItsOwnSequence(t *testing.T) {
	n := newNetwork(t, testkit.Handle(t), wideGRU(rnn.Int8Precision))
	for _, poison := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		args := preparedArgs(n, 2, 2)
		device.View[float32](args.X)[77] = float32(poison)
		require.NoError(t, n.Forward(n.handle, args))
		for i, y := range device.View[float32](args.Y) {
			require.Equal(t, i/n.config.HiddenSize%2 == 0, math.IsNaN(float64(y)), "%v gives %v at %d", poison, y, i)
		}
	}
}

func TestAStepperOnReducedWeightsGivesTheSequence(t *testing.T) {
	const steps = 4
	for _, precision := range reducedPrecisions {
		for _, hidden := range []int{16, 48, 128} {
			c := wideGRU(precision)
			c.HiddenSize = hidden
			n := newNetwork(t, testkit.Handle(t), c)
			args := preparedArgs(n, steps, 1)
			args.HX = device.Buffer{}
			require.NoError(t, n.Forward(n.handle, args))

			stepper := testkit.UntilEnd(t, testkit.Must(n.NewStepper(n.handle, rnn.StepperConfig{Batch: 1, Weights: n.weights})))
			y := make([]float32, hidden)
			for x := range slices.Chunk(device.View[float32](args.X), c.InputSize) {
				require.NoError(t, stepper.Step(device.BufferOf(y), device.BufferOf(x), 1))
			}
			require.InDeltaSlice(t, device.View[float32](args.HY), y, 1e-5, "%v %d", precision, hidden)
		}
	}
}
