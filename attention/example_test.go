package attention_test

import (
	"fmt"
	"log"

	"github.com/rnnshim/rnnshim/attention"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/device/cpu"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// One training step of causal self-attention. Its query matrix is 0, so all keys in a
// window weigh the same, and the output is a running mean.
func Example() {
	h, err := cpu.NewHandle()
	check(err)
	defer func() { check(h.Destroy()) }()
	layer, err := attention.Create()
	check(err)
	defer func() { check(layer.Destroy()) }()
	check(layer.Set(attention.Config{
		Heads: 1, QuerySize: 1, KeySize: 1, ValueSize: 1, QueryProjection: 1, KeyProjection: 1, ValueProjection: 1, OutputProjection: 1,
	}, attention.Dropouts{}))

	shape, err := descriptor.NewSequenceShape(descriptor.SequenceConfig{Steps: 3, Batch: 1, Width: 1})
	check(err)
	sizes, err := layer.TempSizes(attention.Training, shape, shape)
	check(err)
	reserve, causal := device.BufferOf(make([]float32, sizes.Reserve/4)), attention.Causal(3)
	weights, x := device.BufferOf([]float32{0, 1, 1, 1}), device.BufferOf([]float32{1, 3, 8})
	y, dx, dWeights := make([]float32, 3), make([]float32, 3), make([]float32, 4)

	check(layer.Forward(h, attention.ForwardArgs{
		Mode: attention.Training, QDesc: shape, KDesc: shape, VDesc: shape, OutDesc: shape, Windows: causal,
		Q: x, K: x, V: x, Out: device.BufferOf(y), Weights: weights, Reserve: reserve,
	}))
	dy, sum := device.BufferOf([]float32{0, 1, 0}), device.BufferOf(dx) // the loss is the second output
	check(layer.BackwardData(h, attention.BackwardDataArgs{
		QDesc: shape, KDesc: shape, VDesc: shape, OutDesc: shape, Windows: causal,
		DOut: dy, DQ: sum, DK: sum, DV: sum, Weights: weights, Reserve: reserve,
	}))
	check(layer.BackwardWeights(h, attention.BackwardWeightsArgs{
		QDesc: shape, KDesc: shape, VDesc: shape, Q: x, K: x, V: x, DWeights: device.BufferOf(dWeights), Reserve: reserve,
	}))
	fmt.Println(y, dx, dWeights)
	// Output: [1 2 4] [0.5 0.5 0] [3 0 2 2]
}

// Each slot's dropout descriptor is handed over on its own.
func ExampleDescriptor_GetDropouts() {
	layer, err := attention.Create()
	check(err)
	held, err := layer.GetDropouts(attention.OutputDropout)
	check(err)
	for _, slot := range []attention.Slot{attention.WeightDropout, attention.OutputDropout} {
		ownership, err := layer.DropoutOwnership(slot)
		check(err)
		fmt.Println(slot, ownership)
	}
	check(layer.Destroy())
	check(held[attention.OutputDropout].Destroy())
	fmt.Println("live:", descriptor.LiveCounts().Total())
	// Output:
	// weights owned
	// output borrowed
	// live: 0
}
