package cpu_test

import (
	"fmt"
	"log"

	"github.com/rnnshim/rnnshim/device/cpu"
)

// Calls on one handle take turns. A server gives each worker its own, with a share of the processors.
func ExampleNewHandle() {
	h, err := cpu.NewHandle()
	if err != nil {
		log.Fatal(err)
	}
	if err := h.SetThreads(2); err != nil {
		log.Fatal(err)
	}
	fmt.Println(h.Threads())
	fmt.Println(h.Destroy())
	// Output:
	// 2 <nil>
	// <nil>
}
