package ownership

import (
	"cmp"
	"flag"
	"os"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// TestMain seeds rapid. -rapid.seed on the command line tries other sequences.
func TestMain(m *testing.M) {
	if err := cmp.Or(flag.Set("rapid.seed", "1368"), flag.Set("rapid.checks", "400"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// emptyWorld has a states buffer that holds a state to restore.
func emptyWorld(t *testing.T) world {
	memory := device.HostMemory()
	w := world{handle: testkit.Handle(t), states: testkit.Must(memory.Allocate(dropout.Philox.StatesBytes(), "caller's"))}
	t.Cleanup(func() { require.NoError(t, memory.Free(w.states)) })
	d := testkit.Must(dropout.Create())
	require.NoError(t, d.Set(w.handle, dropout.Config{States: w.states}))
	require.NoError(t, d.Destroy())
	w.baseline = descriptor.LiveCounts()
	return w
}

func TestRandomSequencesFollowTheModel(t *testing.T) {
	empty := emptyWorld(t)
	rapid.Check(t, func(t *rapid.T) {
		w := empty
		defer func() { require.NoError(t, w.finish()) }()
		actions := map[string]func(*rapid.T){"": func(t *rapid.T) { require.NoError(t, w.compare()) }}
		for _, v := range []verb{createRNN, setRNN, badSetRNN, adopt, getRNN, destroyRNN, createDropout, setDropout, badSetDropout, restoreDropout, destroyDropout} {
			actions[string(v)] = func(t *rapid.T) { require.NoError(t, w.play(drawCall(t, &w.model, v))) }
		}
		t.Repeat(actions)
	})
}

var firstSlot, bothSlots = []slot{betweenLayers}, []slot{betweenLayers, onRecurrence}

func drawCall(t *rapid.T, m *model, v verb) call {
	// Counting back from the newest makes rapid's liking for small numbers pick the living.
	recent := func(count int, name string) int {
		if count == 0 {
			t.Skip("there is no", name)
		}
		return count - 1 - rapid.IntRange(0, count-1).Draw(t, name)
	}
	c := call{v, none, none, noStates, betweenLayers}
	switch v {
	case setRNN, badSetRNN, adopt, getRNN, destroyRNN:
		c.rnn = recent(len(m.rnns), "RNN")
		if v != badSetRNN && v != destroyRNN {
			c.slot = rapid.SampledFrom(bothSlots).Draw(t, "slot")
		}
		if v == adopt || (v == setRNN || v == badSetRNN) && rapid.Bool().Draw(t, "with a dropout") {
			c.dropout = recent(len(m.dropouts), "dropout")
		}
	case setDropout, badSetDropout, restoreDropout, destroyDropout:
		c.dropout = recent(len(m.dropouts), "dropout")
		c.states = rapid.SampledFrom([]statesKind{noStates, callersStates, libraryStates, sameStates}).Draw(t, "states")
	}
	return c
}

func underRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func TestEveryShortSequenceFollowsTheModel(t *testing.T) {
	empty, create := emptyWorld(t), call{createRNN, none, none, noStates, betweenLayers}
	for name, test := range map[string]struct {
		start  []call
		depth  int
		slots  []slot
		states []statesKind
	}{
		"from nothing":                {nil, 5, firstSlot, nil},
		"with both slots":             {[]call{create}, 4, bothSlots, nil},
		"with both slots of two RNNs": {[]call{create, create}, 3, bothSlots, nil},
		"from two RNNs":               {[]call{create, create}, 3, firstSlot, []statesKind{libraryStates}},
		"with states buffers":         {[]call{create}, 4, firstSlot, []statesKind{noStates, callersStates, libraryStates, sameStates}},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() || underRaceDetector() { // which learns nothing from one goroutine
				test.depth--
			}
			sequences := 0
			var walk func(calls []call, depth int)
			walk = func(calls []call, depth int) {
				sequences++
				w := empty
				var err error
				for _, c := range calls {
					err = cmp.Or(err, w.play(c))
				}
				if err = cmp.Or(err, w.compare(), w.finish()); err != nil {
					t.Fatalf("after %v: %v", calls, err)
				}
				if depth > 0 {
					for _, next := range w.model.calls(test.slots, test.states) {
						walk(append(slices.Clip(calls), next), depth-1)
					}
				}
			}
			walk(test.start, test.depth)
			t.Log(sequences, "sequences")
		})
	}
}
