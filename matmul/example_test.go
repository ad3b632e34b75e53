package matmul_test

import (
	"fmt"
	"log"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/device/cpu"
	"github.com/rnnshim/rnnshim/matmul"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// One matrix turns each of three points by a quarter. It is broadcast, and not copied.
func Example() {
	h, err := cpu.NewHandle()
	check(err)
	defer func() { check(h.Destroy()) }()
	shape := func(dims ...int) *descriptor.TensorShape {
		s, err := descriptor.NewTensorShape(descriptor.TensorConfig{Type: descriptor.Float32, Dims: dims})
		check(err)
		return s
	}

	turn, points := []float32{0, -1, 1, 0}, []float32{1, 2, 3, 4, 5, 6}
	args := matmul.Args{ADesc: shape(2, 2), A: device.BufferOf(turn), BDesc: shape(3, 2, 1), B: device.BufferOf(points)}
	dims, err := matmul.OutputDims(args)
	check(err)
	c := shape(dims...)
	turned := make([]float32, c.Elements())
	args.CDesc, args.C = c, device.BufferOf(turned)
	check(matmul.Multiply(h, args))
	fmt.Println(dims, turned)

	args.Scale = &matmul.Scale{Alpha: 10, Beta: 1}
	check(matmul.Multiply(h, args))
	fmt.Println(dims, turned)
	// Output:
	// [3 2 1] [-2 1 -4 3 -6 5]
	// [3 2 1] [-22 11 -44 33 -66 55]
}
