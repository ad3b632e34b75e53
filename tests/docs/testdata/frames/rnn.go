package main

import (
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/rnn"
)

func fragment(network rnn.Descriptor, handle device.Handle, weights device.Buffer, x, y []float32) error {
	/* FRAGMENT */
	return err
}

func main() { _, _ = fragment, dropout.Create }
