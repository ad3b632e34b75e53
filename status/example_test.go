package status_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/status"
)

// Every error has a code, also once it has been wrapped.
func Example() {
	d, err := dropout.Create()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(status.Of(d.Destroy()))

	err = fmt.Errorf("cleaning up: %w", d.Destroy())
	fmt.Println(status.Of(err), errors.Is(err, status.DoubleDestroy))
	// Output:
	// success
	// double-destroy true
}
