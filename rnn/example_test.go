package rnn_test

import (
	"fmt"
	"log"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/device/cpu"
	"github.com/rnnshim/rnnshim/rnn"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// One training step of a network that keeps a running sum: h' = relu(1·x + 1·h).
func Example() {
	h, err := cpu.NewHandle()
	check(err)
	defer func() { check(h.Destroy()) }()
	net, err := rnn.Create()
	check(err)
	defer func() { check(net.Destroy()) }()
	check(net.Set(rnn.Config{Cell: rnn.ReLU, InputSize: 1, HiddenSize: 1, Layers: 1, Bias: rnn.NoBias}, rnn.NoDropout))

	shape, err := descriptor.NewSequenceShape(descriptor.SequenceConfig{Steps: 3, Batch: 1, Width: 1})
	check(err)
	sizes, err := net.TempSizes(rnn.Training, shape)
	check(err)
	reserve := device.BufferOf(make([]float32, sizes.Reserve/4))
	weights, x := device.BufferOf([]float32{1, 1}), device.BufferOf([]float32{1, 2, 3})
	y, dx, dWeights := make([]float32, 3), make([]float32, 3), make([]float32, 2)

	check(net.Forward(h, rnn.ForwardArgs{
		Mode: rnn.Training, XDesc: shape, X: x, YDesc: shape, Y: device.BufferOf(y), Weights: weights, Reserve: reserve,
	}))
	dy := device.BufferOf([]float32{0, 0, 1}) // the loss is the last output
	check(net.BackwardData(h, rnn.BackwardDataArgs{
		XDesc: shape, DX: device.BufferOf(dx), YDesc: shape, DY: dy, Weights: weights, Reserve: reserve,
	}))
	check(net.BackwardWeights(h, rnn.BackwardWeightsArgs{XDesc: shape, X: x, DWeights: device.BufferOf(dWeights), Reserve: reserve}))
	fmt.Println(y, dx, dWeights)
	// Output: [1 3 6] [1 1 1] [6 4]
}

// GetDropout hands the RNN's dropout descriptor to the caller, and Adopt hands it back.
func ExampleDescriptor_GetDropout() {
	net, err := rnn.Create()
	check(err)
	show := func(when string) {
		ownership, err := net.DropoutOwnership()
		check(err)
		fmt.Println(when, ownership)
	}
	show("after Create:")
	masks, err := net.GetDropout()
	check(err)
	show("after GetDropout:")
	check(net.Adopt(masks))
	show("after Adopt:")
	check(net.Destroy())
	fmt.Println("live:", descriptor.LiveCounts().Total())
	// Output:
	// after Create: owned
	// after GetDropout: borrowed
	// after Adopt: owned
	// live: 0
}

// Locate finds a parameter in either weight layout.
func ExampleConfig_Locate() {
	config := rnn.Config{Cell: rnn.LSTM, InputSize: 3, HiddenSize: 5, Layers: 2}
	forgetBias, err := config.Locate(rnn.Parameter{Layer: 1, Part: rnn.InputBias, Gate: 1})
	check(err)
	fmt.Printf("%+v\n", forgetBias)
	// Output: {Offset:405 Rows:1 Cols:5}
}
