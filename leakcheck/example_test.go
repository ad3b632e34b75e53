package leakcheck_test

import (
	"errors"
	"fmt"
	"log"
	"path/filepath"

	"github.com/rnnshim/rnnshim/leakcheck"
	"github.com/rnnshim/rnnshim/rnn"
)

// GetDropout hands the caller a dropout descriptor, which destroying the RNN then leaves alive.
func ExampleCheckpoint_Since() {
	defer leakcheck.Track()()
	before := leakcheck.Mark()

	r, err := rnn.Create()
	if err != nil {
		log.Panic(err)
	}
	d, err := r.GetDropout()
	if err := errors.Join(err, r.Destroy()); err != nil {
		log.Panic(err)
	}
	for _, leak := range before.Since().Findings {
		fmt.Println(leak.Count, leak.Kind, "transferred in", filepath.Base(leak.Stacks.Transferred[0].File))
	}

	if err := d.Destroy(); err != nil {
		log.Panic(err)
	}
	fmt.Println(len(before.Since().Findings), "left")
	// Output:
	// 1 dropout transferred in example_test.go
	// 0 left
}
