//go:build rnnshim_coverage

package main

import "C"

import (
	"fmt"
	"os"
	"runtime/coverage"
)

// Go writes the counters when main returns, which in a shared library it never does.
//
//export rnnshim_go_write_coverage
func rnnshim_go_write_coverage() {
	if err := coverage.WriteCountersDir(os.Getenv("GOCOVERDIR")); err != nil {
		fmt.Fprintln(os.Stderr, "rnnshim:", err)
	}
}
