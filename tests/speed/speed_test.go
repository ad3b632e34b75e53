// Package speed holds the CPU back end's benchmarks. Those of RNNs also report their
// share of the processor's limits.
package speed

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

type shape struct {
	mode                                            rnn.Mode
	cell                                            rnn.Cell
	input, hidden, batch, steps, layers, directions int
}

func (s shape) String() string {
	return fmt.Sprintf("%v-%dx%d-batch%d-steps%d-layers%dx%d", s.cell, s.input, s.hidden, s.batch, s.steps, s.layers, s.directions)
}

// weights counts the elements of the matrices.
func (s shape) weights() int {
	columns := s.input + (s.layers-1)*s.directions*s.hidden + s.layers*s.hidden
	return s.directions * s.cell.Gates() * s.hidden * columns
}

// flops counts the matrix products alone.
func (s shape) flops() float64 {
	forward := float64(2 * s.steps * s.batch * s.weights())
	if s.mode == rnn.Training {
		return 3 * forward
	}
	return forward
}

func BenchmarkInference(b *testing.B) { benchmarkListed(b, rnn.Inference) }

// BenchmarkTraining times forward, backward data and backward weights together.
func BenchmarkTraining(b *testing.B) { benchmarkListed(b, rnn.Training) }

var shapeLists = flag.String("shapes", "../../bench/shapes.csv:../../bench/odd_shapes.csv", "the files of RNN shapes to time, listed as in PATH")

// benchmarkListed takes the shapes that are timed beside the peers, unless -shapes names others.
func benchmarkListed(b *testing.B, mode rnn.Mode) {
	modes := map[string]rnn.Mode{"infer": rnn.Inference, "train": rnn.Training}
	cells := map[string]rnn.Cell{"relu": rnn.ReLU, "tanh": rnn.Tanh, "gru": rnn.GRU, "lstm": rnn.LSTM}
	for _, list := range filepath.SplitList(*shapeLists) {
		text := testkit.Must(os.ReadFile(list))
		for _, row := range testkit.Must(csv.NewReader(bytes.NewReader(text)).ReadAll())[1:] {
			require.Contains(b, modes, row[1])
			require.Contains(b, cells, row[2])
			size := func(column int) int { return testkit.Must(strconv.Atoi(row[column])) }
			if s := (shape{modes[row[1]], cells[row[2]], size(3), size(4), size(5), size(6), size(7), size(8)}); s.mode == mode {
				b.Run(row[0], func(b *testing.B) { benchmarkShape(b, s, rnn.DoubleBias, 1) })
			}
		}
	}
}

// BenchmarkGrowth shows time and memory in proportion to steps times batch.
func BenchmarkGrowth(b *testing.B) {
	benchmarkShapes(b, []shape{
		{rnn.Training, rnn.LSTM, 256, 256, 32, 15, 1, 1},
		{rnn.Training, rnn.LSTM, 256, 256, 32, 150, 1, 1},
		{rnn.Training, rnn.LSTM, 256, 256, 320, 15, 1, 1},
		{rnn.Training, rnn.LSTM, 256, 256, 32, 1500, 1, 1},
	})
}

// BenchmarkDenormals should show the same time for each size of input.
func BenchmarkDenormals(b *testing.B) {
	for _, scale := range []float32{1, 1e-37, 1e-41} {
		b.Run(fmt.Sprint("inputs-of-", scale), func(b *testing.B) {
			benchmarkShape(b, shape{rnn.Training, rnn.LSTM, 128, 128, 16, 50, 1, 1}, rnn.NoBias, scale)
		})
	}
}

func benchmarkShapes(b *testing.B, shapes []shape) {
	for _, s := range shapes {
		b.Run(s.String(), func(b *testing.B) { benchmarkShape(b, s, rnn.DoubleBias, 1) })
	}
}

// load gives a function that computes the shape once, and the bytes of its temporary buffers.
// Inference has prepared weights.
func load(b *testing.B, h device.Handle, s shape, bias rnn.Bias, inputScale float32) (run func() error, tempBytes int) {
	config := rnn.Config{Cell: s.cell, InputSize: s.input, HiddenSize: s.hidden, Layers: s.layers, Bidirectional: s.directions == 2, Bias: bias}
	net := testkit.UntilEnd(b, testkit.Must(rnn.Create()))
	require.NoError(b, net.Set(config, rnn.NoDropout))
	x, y := testkit.Sequences(s.steps, s.batch, s.input), testkit.Sequences(s.steps, s.batch, config.OutputSize())
	weightBytes, err := config.WeightBytes()
	require.NoError(b, err)
	temp, err := net.TempSizes(s.mode, x)
	require.NoError(b, err)

	forward := rnn.ForwardArgs{
		Mode: s.mode, XDesc: x, YDesc: y, X: noise(b, x.Bytes(), inputScale), Y: noise(b, y.Bytes(), 1),
		Weights: noise(b, weightBytes, 0.04), Workspace: noise(b, temp.Workspace, 1), Reserve: noise(b, temp.Reserve, 1),
	}
	if s.mode == rnn.Inference {
		prepared := noise(b, testkit.Must(config.PreparedBytes(h)), 0)
		require.NoError(b, config.PrepareWeights(h, prepared, forward.Weights))
		forward.Weights, forward.IsPrepared = prepared, true
	}
	data := rnn.BackwardDataArgs{
		XDesc: x, YDesc: y, DY: noise(b, y.Bytes(), inputScale), DX: noise(b, x.Bytes(), 1),
		Weights: forward.Weights, Workspace: forward.Workspace, Reserve: forward.Reserve,
	}
	weights := rnn.BackwardWeightsArgs{XDesc: x, X: forward.X, DWeights: noise(b, weightBytes, 1), Workspace: forward.Workspace, Reserve: forward.Reserve}

	return func() error {
		if err := net.Forward(h, forward); err != nil || s.mode == rnn.Inference {
			return err
		}
		return cmp.Or(net.BackwardData(h, data), net.BackwardWeights(h, weights))
	}, temp.Workspace + temp.Reserve
}

func benchmarkShape(b *testing.B, s shape, bias rnn.Bias, inputScale float32) {
	h := testkit.Handle(b)
	run, tempBytes := load(b, h, s, bias, inputScale)
	require.NoError(b, run()) // the first call allocates the handle's scratch
	for b.Loop() {
		if err := run(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(s.flops()*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
	reportShareOfLimits(b, h, run, s)
	b.ReportMetric(float64(tempBytes)/float64(s.steps*s.batch), "temp-B/row")
}

// BenchmarkCallers should show the same time for a call, however many callers
// compete, each with a handle of its own.
func BenchmarkCallers(b *testing.B) {
	for _, s := range []shape{{rnn.Inference, rnn.LSTM, 256, 256, 1, 150, 1, 1}, {rnn.Inference, rnn.LSTM, 256, 256, 32, 25, 1, 1}} {
		for _, callers := range []int{2, 8} {
			b.Run(fmt.Sprintf("%v-callers%d", s, callers), func(b *testing.B) {
				runs := make([]func() error, callers)
				for i := range runs {
					runs[i], _ = load(b, testkit.Handle(b), s, rnn.DoubleBias, 1)
				}
				var calls atomic.Int64
				var running sync.WaitGroup
				b.ResetTimer()
				for _, run := range runs {
					running.Go(func() {
						for calls.Add(1) <= int64(b.N) {
							assert.NoError(b, run())
						}
					})
				}
				running.Wait()
			})
		}
	}
}

// BenchmarkDropout times the own and cuDNN's generator and mask, and then MIOpen's.
func BenchmarkDropout(b *testing.B) {
	b.Run("philox-bits", func(b *testing.B) { benchmarkDropout(b, dropout.Philox, dropout.BitMask) })
	b.Run("xorwow-bytes", func(b *testing.B) { benchmarkDropout(b, dropout.XORWOW, dropout.ByteMask) })
}

func benchmarkDropout(b *testing.B, generator dropout.Generator, format dropout.MaskFormat) {
	const elements = 1 << 22
	h := testkit.Handle(b)
	d := testkit.UntilEnd(b, testkit.Must(dropout.Create()))
	require.NoError(b, d.Set(h, dropout.Config{Rate: 0.5, Generator: generator, OwnStates: true}))
	tensor := testkit.Vector(elements)
	args := dropout.Args{
		InDesc: tensor, OutDesc: tensor, In: noise(b, tensor.Bytes(), 1), Out: noise(b, tensor.Bytes(), 1),
		Mask: noise(b, format.Bytes(elements), 1), MaskFormat: format,
	}
	b.SetBytes(int64(tensor.Bytes()))
	for b.Loop() {
		require.NoError(b, d.Forward(h, args))
	}
}

func noise(b *testing.B, bytes int, scale float32) device.Buffer {
	buffer, err := device.HostMemory().Allocate(bytes, "benchmark")
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, device.HostMemory().Free(buffer)) })
	values, random := device.View[float32](buffer), rand.New(rand.NewPCG(1, 2))
	for i := range values {
		values[i] = scale * (2*random.Float32() - 1)
	}
	return buffer
}
