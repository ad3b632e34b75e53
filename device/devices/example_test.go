package devices_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/rnnshim/rnnshim/device/devices"
)

// A name, such as a flag's value, chooses the device.
func ExampleNewHandle() {
	h, err := devices.NewHandle("cpu")
	if err != nil {
		log.Fatal(err)
	}
	info, err := h.Info()
	fmt.Println(info.Device, errors.Join(err, h.Destroy()))

	_, err = devices.NewHandle("tpu")
	fmt.Println(err)
	// Output:
	// cpu <nil>
	// devices.NewHandle: the device is "tpu", want cpu, cuda or cuda:N
}
