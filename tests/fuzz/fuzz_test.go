package fuzz

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

var sequences = flag.Int("sequences", 300, "the number of random sequences to run")

// untwisted gives the script of one sound call.
func (w *world) untwisted(f *function) []byte {
	at := slices.Index(w.menu, f)
	return []byte{byte(at >> 8), byte(at), 0}
}

func randomInput(seed int) (theme, script []byte) {
	input := make([]byte, 192)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(input)
	return input[:64], input[64:]
}

func FuzzCalls(f *testing.F) {
	w := newWorld(f)
	for _, function := range w.functions {
		if function.computes {
			f.Add(make([]byte, 64), w.untwisted(function))
		}
	}
	for seed := range 16 {
		theme, script := randomInput(seed)
		f.Add(theme, script)
	}
	f.Fuzz(func(t *testing.T, theme, script []byte) { w.run(t, theme, script) })
}

// A fuzzer that is always refused tests little. Run this with -v for the figures.
func TestRandomSequencesReachEveryComputeCall(t *testing.T) {
	w := newWorld(t)
	for seed := range *sequences {
		theme, script := randomInput(seed)
		w.run(t, theme, script)
	}
	var all, computing function
	for _, f := range w.functions {
		all.calls, all.successes = all.calls+f.calls, all.successes+f.successes
		if f.computes {
			computing.calls, computing.successes = computing.calls+f.calls, computing.successes+f.successes
			assert.Positive(t, f.successes, "%s never succeeds: give its arguments a habit in usual_test.go", f.Name)
		}
		if f.computes || f.successes == 0 {
			t.Logf("%s: %d of %d succeeded", f.Name, f.successes, f.calls)
		}
	}
	t.Logf("%d functions: %d of %d calls succeeded, and %d of %d that compute", len(w.functions), all.successes, all.calls, computing.successes, computing.calls)
	assert.Greater(t, computing.successes, computing.calls/5)
}
