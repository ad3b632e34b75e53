package model_test

import (
	"fmt"
	"log"

	"github.com/rnnshim/rnnshim/model"
)

// A saved LSTM, fed one frame at a time.
func Example() {
	lstm, err := model.Load[float32]("testdata/lstm.safetensors", model.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer lstm.Close()
	stream, err := lstm.NewStream(1)
	if err != nil {
		log.Panic(err)
	}
	defer stream.Close()

	y := make([]float32, lstm.OutputSize())
	for _, frame := range [][]float32{{1, 0, 0, 0}, {0, 1, 0, 0}} {
		if err := stream.Step(y, frame); err != nil {
			log.Panic(err)
		}
		fmt.Printf("%.3f\n", y)
	}
	// Output:
	// [0.023 0.130 0.013 0.112 0.113 0.085]
	// [0.016 0.221 -0.019 0.158 0.155 0.112]
}
