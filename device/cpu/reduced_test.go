package cpu

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/x448/float16"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
)

// reducedConfigs has sides that are reduced and sides that are widened, in every sort of step.
var reducedConfigs = []rnn.Config{
	{Cell: rnn.LSTM, InputSize: 37, HiddenSize: 70, Layers: 2, Bidirectional: true},
	{Cell: rnn.LSTM, InputSize: 5, HiddenSize: 81, ProjectionSize: 35, Layers: 1, Peepholes: true},
	{Cell: rnn.GRU, InputSize: 33, HiddenSize: 67, Layers: 1, Bias: rnn.NoBias, WeightLayout: rnn.MIOpenLayout},
	{Cell: rnn.GRU, InputSize: 66, HiddenSize: 66, Layers: 1, ResetBefore: true, SkipInput: true, Reverse: true},
	{Cell: rnn.Tanh, InputSize: 40, HiddenSize: 48, Layers: 1},
	{Cell: rnn.ReLU, InputSize: 9, HiddenSize: 20, Layers: 2},
}

func uniform(seed uint64, count int, size float32) []float32 {
	values, random := make([]float32, count), rand.New(rand.NewPCG(seed, 1))
	for i := range values {
		values[i] = size * (2*random.Float32() - 1)
	}
	return values
}

func weightsFor(t *testing.T, c *rnn.Config) []float32 {
	bytes, err := c.WeightBytes()
	require.NoError(t, err)
	return uniform(1, bytes/4, 1/float32(math.Sqrt(float64(c.HiddenSize))))
}

// inferPrepared gives y for time-major x.
func inferPrepared(t *testing.T, h device.Handle, c rnn.Config, weights, x []float32, batch int) []float32 {
	network, err := rnn.Create()
	require.NoError(t, err)
	defer func() { require.NoError(t, network.Destroy()) }()
	require.NoError(t, network.Set(c, rnn.NoDropout))
	bytes, err := c.PreparedBytes(h)
	require.NoError(t, err)
	prepared := device.BufferOf(slices.Repeat([]float32{float32(math.NaN())}, bytes/4))
	require.NoError(t, c.PrepareWeights(h, prepared, device.BufferOf(weights)))

	steps := len(x) / batch / c.InputSize
	shape := func(width int) *descriptor.SequenceShape {
		s, err := descriptor.NewSequenceShape(descriptor.SequenceConfig{Steps: steps, Batch: batch, Width: width})
		require.NoError(t, err)
		return s
	}
	y := make([]float32, steps*batch*c.OutputSize())
	require.NoError(t, network.Forward(h, rnn.ForwardArgs{
		XDesc: shape(c.InputSize), X: device.BufferOf(x), YDesc: shape(c.OutputSize()), Y: device.BufferOf(y), Weights: prepared, IsPrepared: true,
	}))
	return y
}

// roundMatrices gives the weights with each row of each matrix rounded.
func roundMatrices(t *testing.T, c *rnn.Config, weights []float32, round func(row []float32)) []float32 {
	rounded := slices.Clone(weights)
	for pass := range c.Layers * c.Directions() {
		for part, gates := range map[rnn.Part]int{rnn.InputMatrix: c.Cell.Gates(), rnn.RecurrentMatrix: c.Cell.Gates(), rnn.ProjectionMatrix: 1} {
			for gate := range gates {
				at, err := c.Locate(rnn.Parameter{Layer: pass / c.Directions(), Direction: pass % c.Directions(), Part: part, Gate: gate})
				require.NoError(t, err)
				for row := range at.Rows {
					round(rounded[at.Offset+row*at.Cols:][:at.Cols])
				}
			}
		}
	}
	return rounded
}

var roundings = map[rnn.Precision]func(row []float32){
	rnn.Float16Precision: func(row []float32) {
		for i, w := range row {
			row[i] = float16.Fromfloat32(w).Float32()
		}
	},
	rnn.BFloat16Precision: func(row []float32) {
		for i, w := range row {
			fraction, exponent := math.Frexp(float64(w))
			row[i] = float32(math.Ldexp(math.RoundToEven(256*fraction)/256, exponent))
		}
	},
	rnn.Int8Precision: func(row []float32) {
		step := float64(max(slices.Max(row), -slices.Min(row))) / 127
		for i, w := range row {
			row[i] = float32(step * math.RoundToEven(float64(w)/step))
		}
	},
}

func eachSetAndConfig(t *testing.T, test func(t *testing.T, set *kernels.Set, c rnn.Config)) {
	for _, set := range kernels.Available() {
		for i, c := range reducedConfigs {
			t.Run(fmt.Sprint(set.Name, "/", i), func(t *testing.T) { test(t, set, c) })
		}
	}
}

// With 16 bits the rounding of the weights is all that changes. With 8, each element of x and h also
// moves by up to 1/255, and a sum of n terms with weights under 1/√n by about a third of that.
func TestReducedWeightsActAsRoundedOnes(t *testing.T) {
	tolerances := map[rnn.Precision]float64{rnn.Float16Precision: 1e-6, rnn.BFloat16Precision: 1e-6, rnn.Int8Precision: 2.0 / 255}
	eachSetAndConfig(t, func(t *testing.T, set *kernels.Set, c rnn.Config) {
		h, weights := handleOn(t, newBackend(set), 1), weightsFor(t, &c)
		for precision, round := range roundings {
			for _, batch := range []int{1, 7} {
				x, reduced := uniform(2, 3*batch*c.InputSize, 1), c
				reduced.Precision = precision
				got := inferPrepared(t, h, reduced, weights, x, batch)
				require.InDeltaSlice(t, inferPrepared(t, h, c, roundMatrices(t, &c, weights, round), x, batch), got, tolerances[precision], precision)
				require.NotEqual(t, inferPrepared(t, h, c, weights, x, batch), got, precision)
			}
		}
	})
}

func TestReducedBitsDependOnNeitherThreadsNorBatch(t *testing.T) {
	const steps, batch = 3, 9
	eachSetAndConfig(t, func(t *testing.T, set *kernels.Set, c rnn.Config) {
		if set == kernels.Portable && len(kernels.Available()) > 1 {
			t.Skip("the division is the same for the plain kernels, which are slow")
		}
		weights, x := weightsFor(t, &c), uniform(2, steps*batch*c.InputSize, 1)
		for i := range c.InputSize {
			x[c.InputSize+i] *= 1000 // in the second sequence
		}
		first := func(values []float32) (sequence []float32) {
			for step := range slices.Chunk(values, len(values)/steps) {
				sequence = append(sequence, step[:len(step)/batch]...)
			}
			return sequence
		}
		for c.Precision = range roundings {
			alone := handleOn(t, newBackend(set), 1)
			want := inferPrepared(t, alone, c, weights, x, batch)
			for _, d := range []division{{1, 1, 3}, {1, 2, 2}} {
				require.Equal(t, want, inferPrepared(t, handleOn(t, dividedBackend(set, d), d.workers()), c, weights, x, batch), "%v %v", c.Precision, d)
			}
			if c.Precision == rnn.Int8Precision && c.HiddenSize > mostUnitsWithoutInt8 {
				require.Equal(t, first(want), inferPrepared(t, alone, c, weights, first(x), 1))
			}
		}
	})
}

// Few rows are multiplied straight from the caller's rows, more from panels of 16 bits, and many from widened ones.
func TestInferenceReads16BitWeightsWhereTheyLie(t *testing.T) {
	for i, c := range reducedConfigs[:4] {
		for j, lengths := range [][]int{{1}, {3, 2, 2, 1}, {40}, {9, 9, 8, 8, 7, 7, 7}, slices.Repeat([]int{3}, mostRowsForHalves+1)} {
			c.Type = [...]descriptor.DataType{descriptor.Float16, descriptor.BFloat16}[(i+j)%2]
			p := problem.RNN{Config: c, Layout: descriptor.Packed, Lengths: lengths, Inference: true, Seed: uint64(j)}
			t.Run(fmt.Sprint(i, lengths), func(t *testing.T) {
				sets := kernels.Available()
				verifyFenced(t, sets[j%max(len(sets)-1, 1)], p, division{1, 1, 2})
			})
		}
	}
}
