package cuda_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/rnnshim/rnnshim/device/cpu"
	"github.com/rnnshim/rnnshim/device/cuda"
	"github.com/rnnshim/rnnshim/status"
)

// Nothing falls back to the CPU by itself. This program asks for a GPU that is
// absent, and chooses to.
func ExampleNewHandle() {
	h, err := cuda.NewHandle(99)
	if errors.Is(err, status.NotSupported) {
		h, err = cpu.NewHandle()
	}
	if err != nil {
		log.Fatal(err)
	}
	info, err := h.Info()
	fmt.Println(info.Device, errors.Join(err, h.Destroy()))
	// Output: cpu <nil>
}
