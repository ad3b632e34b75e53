package ownership

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// world makes each call on the library and on the model. It returns differences
// as errors, since assertions would take most of an exhaustive walk's time.
type world struct {
	model    model
	handle   device.Handle
	states   device.Buffer // the caller's, in a managed block so that a Free would show
	baseline descriptor.Counts
	played   int
	rnns     []rnn.Descriptor
	dropouts []dropout.Descriptor
}

func (w *world) play(c call) error {
	w.played++ // so that each Set has settings of its own
	layers, rate := w.played, 1/float64(w.played)
	want := w.model.refusal(c)
	if err := w.perform(c, layers, rate); status.Of(err) != want {
		return errors.Join(fmt.Errorf("%v gave %s, want %s", c, status.Of(err).String(), want.String()), err)
	}
	if want == status.Success {
		w.model.apply(c, layers, rate)
	}
	if len(w.dropouts) == len(w.model.dropouts) {
		return nil
	}
	// Only the list of live objects shows a dropout that an RNN made.
	for _, info := range descriptor.Live() {
		if d := dropout.Descriptor(info.ID); info.ID.Kind() == descriptor.KindDropout && !slices.Contains(w.dropouts, d) {
			w.dropouts = append(w.dropouts, d)
		}
	}
	return differ("dropouts made", len(w.dropouts), len(w.model.dropouts))
}

func (w *world) perform(c call, layers int, rate float64) error {
	var r rnn.Descriptor
	var d dropout.Descriptor
	if c.rnn != none {
		r = w.rnns[c.rnn]
	}
	if c.dropout != none {
		d = w.dropouts[c.dropout]
	}
	config := network
	config.Layers = layers
	set, adoptInto, get := func(d dropout.Descriptor) error { return r.Set(config, d) }, r.Adopt, r.GetDropout
	if c.slot == onRecurrence {
		set, adoptInto, get = r.SetRecurrentDropout, r.AdoptRecurrentDropout, r.GetRecurrentDropout
	}
	switch c.verb {
	case createRNN:
		w.rnns = append(w.rnns, testkit.Must(rnn.Create()))
		return nil
	case setRNN:
		return set(d)
	case badSetRNN:
		config.HiddenSize = 0
		return r.Set(config, d)
	case adopt:
		return adoptInto(d)
	case getRNN:
		held, err := get()
		if want := w.model.rnns[c.rnn].slots[c.slot]; err == nil && want != none {
			return differ("the dropout from Get", held, w.dropouts[want])
		} else if err == nil {
			w.dropouts = append(w.dropouts, held)
		}
		return err
	case destroyRNN:
		return r.Destroy()
	case createDropout:
		return testkit.Error(dropout.Create())
	case setDropout:
		return d.Set(w.handle, w.dropoutConfig(d, c, rate))
	case badSetDropout:
		return d.Set(w.handle, w.dropoutConfig(d, c, -rate))
	case restoreDropout:
		return d.Restore(w.handle, w.dropoutConfig(d, c, rate))
	}
	return d.Destroy()
}

func (w *world) dropoutConfig(d dropout.Descriptor, c call, rate float64) dropout.Config {
	config := dropout.Config{OwnStates: c.states == libraryStates}
	switch {
	case c.states == sameStates:
		config, _ = d.Get() // zero for a dead one
	case c.states == callersStates, c.states == libraryStates && c.verb == restoreDropout:
		config.States = w.states
	}
	config.Rate = rate
	return config
}

func differ[T comparable](what string, got, want T) error {
	if got == want {
		return nil
	}
	return fmt.Errorf("%s: got %+v, want %+v", what, got, want)
}

// compare checks all that can be seen without changing anything.
func (w *world) compare() (err error) {
	counts := w.baseline
	for i, want := range w.model.rnns {
		err = cmp.Or(err, w.compareRNN(i, want))
		if !want.dead {
			counts[descriptor.KindRNN]++
		}
	}
	for i, want := range w.model.dropouts {
		err = cmp.Or(err, w.compareDropout(i, want))
		if !want.dead {
			counts[descriptor.KindDropout]++
		}
		if !want.dead && want.states == libraryStates {
			counts[descriptor.KindMemory]++
		}
	}
	return cmp.Or(err, differ("live counts", descriptor.LiveCounts(), counts))
}

func (w *world) compareRNN(i int, want modelRNN) error {
	r := w.rnns[i]
	config, err := r.Config()
	if want.dead || err != nil {
		return differ("the RNN is dead", errors.Is(err, status.UseAfterDestroy), want.dead)
	}
	holds, usable := [...]descriptor.Ownership{w.model.holds(i, betweenLayers), w.model.holds(i, onRecurrence)}, status.Success
	if slices.Contains(holds[:], descriptor.Lost) {
		usable = status.UseAfterDestroy
	}
	if want.layers == 0 {
		usable = status.BadParameter
	}
	return cmp.Or(
		differ("layers", config.Layers, want.layers),
		differ("ownership", [...]descriptor.Ownership{testkit.Must(r.DropoutOwnership()), testkit.Must(r.RecurrentDropoutOwnership())}, holds),
		differ("the status of TempSizes", status.Of(testkit.Error(r.TempSizes(rnn.Inference, shape))), usable))
}

func (w *world) compareDropout(i int, want modelDropout) error {
	config, err := w.dropouts[i].Get()
	if want.dead || err != nil {
		return differ("the dropout is dead", errors.Is(err, status.UseAfterDestroy), want.dead)
	}
	owner := descriptor.Caller
	if want.owner != none {
		owner = descriptor.ID(w.rnns[want.owner])
	}
	return cmp.Or(
		differ("owner", testkit.Must(w.dropouts[i].Owner()), owner),
		differ("rate", config.Rate, want.rate),
		differ("has the library's states", config.OwnStates, want.states == libraryStates),
		differ("has the caller's states", config.States == w.states, want.states == callersStates),
		differ("has no states", config.States.IsNull(), want.states == noStates),
		mem.Host().Check("the states", config.States, config.States.Bytes(), 1))
}

// finish destroys what the model says that the caller owns, which must leave nothing.
func (w *world) finish() (err error) {
	for i, d := range w.model.dropouts {
		if !d.dead && d.owner == none {
			err = cmp.Or(err, w.dropouts[i].Destroy())
		}
	}
	for i, r := range w.model.rnns {
		if !r.dead {
			err = cmp.Or(err, w.rnns[i].Destroy())
		}
	}
	return cmp.Or(err, differ("live counts at the end", descriptor.LiveCounts(), w.baseline))
}
