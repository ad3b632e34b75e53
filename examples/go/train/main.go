// Command train is examples/train.c in Go: it trains a two-layer LSTM, with
// dropout between the layers, to predict the next character of a text.
//
//	go run ./examples/go/train [-updates N] [-o MODELFILE] TEXTFILE
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/device/cpu"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/rnn"
)

const (
	symbols      = 96 // printable ASCII, and one symbol for all else
	hidden       = 128
	steps, batch = 32, 16
	rows         = steps * batch
	softmaxSize  = symbols * (hidden + 1) // each symbol's weights, then its bias
)

var config = rnn.Config{Cell: rnn.LSTM, InputSize: symbols, HiddenSize: hidden, Layers: 2}

func main() {
	log.SetFlags(0)
	updates := flag.Int("updates", 200, "how many batches to train on")
	path := flag.String("o", "", "save what was trained to `MODELFILE`, as safetensors")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("usage: train [-updates N] [-o MODELFILE] TEXTFILE")
	}
	text := must(os.ReadFile(flag.Arg(0)))
	if len(text) <= steps {
		log.Fatalf("%s: the text has %d characters, want more than %d", flag.Arg(0), len(text), steps)
	}

	handle, lstm, drop := must(cpu.NewHandle()), must(rnn.Create()), must(dropout.Create())
	check(drop.Set(handle, dropout.Config{Rate: 0.1, Seed: 1}))
	check(lstm.Set(config, rnn.NoDropout))
	check(lstm.Adopt(drop)) // from now on it is freed with the LSTM
	weights := train(handle, lstm, text, *updates)
	if *path != "" {
		save(*path, weights)
	}
	check(errors.Join(lstm.Destroy(), handle.Destroy()))
	fmt.Println("live objects:", descriptor.LiveCounts().Total())
}

func train(handle device.Handle, lstm rnn.Descriptor, text []byte, updates int) []float32 {
	xDesc := must(descriptor.NewSequenceShape(descriptor.SequenceConfig{Steps: steps, Batch: batch, Width: symbols}))
	yDesc := must(descriptor.NewSequenceShape(descriptor.SequenceConfig{Steps: steps, Batch: batch, Width: hidden}))
	x, y, dy := make([]float32, rows*symbols), make([]float32, rows*hidden), make([]float32, rows*hidden)
	reserve := device.BufferOf(make([]float32, must(lstm.TempSizes(rnn.Training, xDesc)).Reserve/4))

	// The weights are one flat slice, the softmax layer's and then the LSTM's, and
	// so are their gradients.
	count := softmaxSize + must(config.WeightBytes())/4
	weights, gradients := make([]float32, count), make([]float32, count)
	lstmWeights, lstmGradients := device.BufferOf(weights[softmaxSize:]), device.BufferOf(gradients[softmaxSize:])
	optimiser := adam{mean: make([]float64, count), variance: make([]float64, count)}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range weights {
		weights[i] = 0.5*random.Float32() - 0.25
	}

	for update := 1; update <= updates; update++ {
		next := drawBatch(x, text, random)
		check(lstm.Forward(handle, rnn.ForwardArgs{
			Mode: rnn.Training, XDesc: xDesc, X: device.BufferOf(x), YDesc: yDesc, Y: device.BufferOf(y),
			Weights: lstmWeights, Reserve: reserve,
		}))
		clear(dy)
		clear(gradients)
		loss := 0.0
		for row := range rows {
			loss += softmaxLoss(weights, gradients, y[row*hidden:], dy[row*hidden:], next[row]) / rows
		}
		check(lstm.BackwardData(handle, rnn.BackwardDataArgs{
			XDesc: xDesc, YDesc: yDesc, DY: device.BufferOf(dy), Weights: lstmWeights, Reserve: reserve,
		}))
		check(lstm.BackwardWeights(handle, rnn.BackwardWeightsArgs{
			XDesc: xDesc, X: device.BufferOf(x), DWeights: lstmGradients, Reserve: reserve,
		}))
		optimiser.step(weights, gradients, float64(update))
		if update == 1 || update%max(updates/10, 1) == 0 {
			fmt.Printf("update %4d: loss %.2f bits per character\n", update, loss)
		}
	}
	return weights
}

// save writes the state dict of a module with lstm = nn.LSTM(96, 128, 2) and fc = nn.Linear(128, 96).
func save(path string, weights []float32) {
	var matrix, bias []float32
	for row := range slices.Chunk(weights[:softmaxSize], hidden+1) {
		matrix, bias = append(matrix, row[:hidden]...), append(bias, row[hidden])
	}
	lstm := must(model.New(config, weights[softmaxSize:], model.Options{Name: "lstm", Device: "cpu"}))
	defer lstm.Close()
	check(lstm.Save(path, model.NewTensor("fc.weight", []int{symbols, hidden}, matrix), model.NewTensor("fc.bias", []int{symbols}, bias)))
}

// drawBatch fills x with random stretches of the text, one-hot, and gives the
// symbols that follow.
func drawBatch(x []float32, text []byte, random *rand.Rand) (next [rows]int) {
	clear(x)
	for sequence := range batch {
		stretch := text[random.IntN(len(text)-steps):]
		for step := range steps {
			row := step*batch + sequence
			x[row*symbols+symbol(stretch[step])], next[row] = 1, symbol(stretch[step+1])
		}
	}
	return next
}

func symbol(character byte) int {
	if character < ' ' || character > '~' {
		return 0
	}
	return int(character-' ') + 1
}

// softmaxLoss gives the loss of one prediction, in bits, and adds to dy and to the
// softmax layer's gradients.
func softmaxLoss(weights, gradients, y, dy []float32, next int) float64 {
	var p [symbols]float64
	total := 0.0
	for s := range p {
		w := weights[s*(hidden+1):]
		score := w[hidden]
		for h := range hidden {
			score += w[h] * y[h]
		}
		p[s] = math.Exp(float64(score))
		total += p[s]
	}
	for s := range p {
		w, dw, miss := weights[s*(hidden+1):], gradients[s*(hidden+1):], float32(p[s]/total)
		if s == next {
			miss--
		}
		dw[hidden] += miss
		for h := range hidden {
			dw[h] += miss * y[h]
			dy[h] += miss * w[h]
		}
	}
	return -math.Log2(p[next] / total)
}

// adam keeps averages of each gradient and of its square.
type adam struct{ mean, variance []float64 }

func (a adam) step(weights, gradients []float32, update float64) {
	rate := 0.01 * math.Sqrt(1-math.Pow(0.99, update)) / (1 - math.Pow(0.9, update))
	for i := range weights {
		g := float64(gradients[i])
		a.mean[i] += 0.1 * (g - a.mean[i])
		a.variance[i] += 0.01 * (g*g - a.variance[i])
		weights[i] -= float32(rate * a.mean[i] / (math.Sqrt(a.variance[i]) + 1e-6))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
