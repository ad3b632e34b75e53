package attention

import (
	"math"

	"github.com/rnnshim/rnnshim/device"
)

// Window is the keys that a query attends to: those at steps j with First ≤ j < End.
// It is cut to each key sequence's length. A head's result over no keys is 0.
type Window = device.Window

// Causal gives the windows in which each query sees the keys up to its own step.
func Causal(steps int) []Window {
	windows := make([]Window, max(steps, 0))
	for step := range windows {
		windows[step].End = step + 1
	}
	return windows
}

var allSteps = Window{End: math.MaxInt}

// windowAt gives a step's window, within so many keys.
func windowAt(windows []Window, step, keys int) Window {
	if windows == nil {
		return Window{End: keys}
	}
	first := min(max(windows[step].First, 0), keys)
	return Window{First: first, End: min(max(windows[step].End, first), keys)}
}
