package dropout_test

import (
	"fmt"
	"log"
	"slices"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/device/cpu"
	"github.com/rnnshim/rnnshim/dropout"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// The states buffer is the generator's whole state, so a copy of it is a checkpoint.
func Example() {
	h, err := cpu.NewHandle()
	check(err)
	defer func() { check(h.Destroy()) }()
	d, err := dropout.Create()
	check(err)
	defer func() { check(d.Destroy()) }()
	shape, err := descriptor.NewTensorShape(descriptor.TensorConfig{Dims: []int{8}})
	check(err)
	forward := func() []float32 {
		x, y := []float32{1, 2, 3, 4, 5, 6, 7, 8}, make([]float32, 8)
		check(d.Forward(h, dropout.Args{InDesc: shape, OutDesc: shape, In: device.BufferOf(x), Out: device.BufferOf(y)}))
		return y
	}

	states := make([]byte, dropout.Philox.StatesBytes())
	check(d.Set(h, dropout.Config{Rate: 0.5, Seed: 42, States: device.BufferOf(states)}))
	fmt.Println("first:   ", forward())
	saved := slices.Clone(states)
	fmt.Println("second:  ", forward())
	check(d.Restore(h, dropout.Config{Rate: 0.5, States: device.BufferOf(saved)}))
	fmt.Println("restored:", forward())
	// Output:
	// first:    [2 4 6 8 0 0 0 0]
	// second:   [2 0 6 0 0 0 0 16]
	// restored: [2 0 6 0 0 0 0 16]
}
