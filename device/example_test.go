package device_test

import (
	"fmt"
	"log"

	"github.com/rnnshim/rnnshim/device"
)

// The manager knows each block's extent, whatever size a call claims.
func ExampleMemory() {
	memory := device.HostMemory()
	weights, err := memory.Allocate(8, "example weights")
	if err != nil {
		log.Fatal(err)
	}
	values := device.BufferOf([]float32{1, 2, 3})
	fmt.Println(memory.Copy(weights, values, 8), device.View[float32](weights))
	fmt.Println(memory.Copy(weights, values, 12))
	fmt.Println(memory.Free(weights))
	fmt.Println(memory.Fill(weights, 0, 8))
	// Output:
	// <nil> [1 2]
	// device.Memory.Copy: the destination needs 12 bytes, but the block "example weights" has 8 from there on
	// <nil>
	// device.Memory.Fill: the destination lies in the block "example weights", which has been freed
}
