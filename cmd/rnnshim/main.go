// Command rnnshim runs saved RNNs, verifies and times the library, and finds the
// leaks of programs that use it. docs/driver.md is its manual.
package main

import (
	"os"

	"github.com/rnnshim/rnnshim/leakcheck"
)

func main() {
	code := runCommandLine(newRootCommand(), os.Args[1:])
	leakcheck.Finish()
	os.Exit(code)
}
