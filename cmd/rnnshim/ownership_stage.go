package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/device/cpu"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
)

// ownershipStage makes a sequence's calls and prints what the library says after each.
type ownershipStage struct {
	out     io.Writer
	before  []descriptor.Info // live already, and no part of the sequence
	cast    []descriptor.ID   // every object so far, in order of creation
	refusal status.Code       // that the next call must meet
	err     error
}

func (sequence ownershipSequence) playTo(out io.Writer) error {
	s := &ownershipStage{out: out, before: descriptor.Live()}
	fmt.Fprintf(out, "%s: %s\n", sequence.name, sequence.moral)
	sequence.play(s)
	if left := len(s.live()); left > 0 {
		return errors.Join(s.err, fmt.Errorf("%d objects are still live", left))
	}
	_, err := fmt.Fprintln(out)
	return errors.Join(s.err, err)
}

// live lists the sequence's live objects, and adds new ones to the cast.
func (s *ownershipStage) live() []descriptor.Info {
	live := slices.DeleteFunc(descriptor.Live(), func(o descriptor.Info) bool { return slices.Contains(s.before, o) })
	for _, o := range live {
		if !slices.Contains(s.cast, o.ID) {
			s.cast = append(s.cast, o.ID)
		}
	}
	return live
}

func (s *ownershipStage) name(id descriptor.ID) string {
	s.live()
	earlier := 0
	for _, other := range s.cast[:max(slices.Index(s.cast, id), 0)] {
		if other.Kind() == id.Kind() {
			earlier++
		}
	}
	if id.Kind() == descriptor.KindRNN {
		return string(rune('A' + earlier))
	}
	return fmt.Sprint("d", earlier+1)
}

// owners says who owns each live object, and how each RNN holds its dropout.
func (s *ownershipStage) owners() string {
	var callers, holds []string
	live := s.live()
	for _, id := range s.cast {
		at := slices.IndexFunc(live, func(o descriptor.Info) bool { return o.ID == id })
		if at >= 0 && live[at].Owner == descriptor.Caller {
			callers = append(callers, s.name(id))
		}
		if at >= 0 && id.Kind() == descriptor.KindRNN {
			holds = append(holds, s.name(id)+" "+s.hold(rnn.Descriptor(id), live))
		}
	}
	if len(live) == 0 {
		return "nothing is live"
	}
	return strings.Join(append([]string{"caller owns " + strings.Join(callers, ", ")}, holds...), "; ")
}

func (s *ownershipStage) hold(d rnn.Descriptor, live []descriptor.Info) string {
	if at := slices.IndexFunc(live, func(o descriptor.Info) bool { return o.Owner == descriptor.ID(d) }); at >= 0 {
		return "owns " + s.name(live[at].ID)
	}
	ownership, err := d.DropoutOwnership()
	if s.err = errors.Join(s.err, err); ownership == descriptor.Lost {
		return "has lost its dropout"
	}
	borrowed, err := d.GetDropout() // transfers nothing, since d owns nothing
	s.err = errors.Join(s.err, err)
	return "borrows " + s.name(descriptor.ID(borrowed))
}

// refused makes the next call one that must fail with this code.
func (s *ownershipStage) refused(code status.Code) *ownershipStage {
	s.refusal = code
	return s
}

// report prints a call with its outcome, which must be the expected one.
func (s *ownershipStage) report(err error, format string, objects ...descriptor.ID) {
	call := format
	for _, id := range objects {
		call = strings.Replace(call, "%s", s.name(id), 1)
	}
	outcome := s.owners()
	if err != nil {
		outcome = fmt.Sprintf("refused (%v); %s", status.Of(err), outcome)
	}
	fmt.Fprintf(s.out, "  %-32s %s\n", call, outcome)
	if status.Of(err) != s.refusal {
		s.err = errors.Join(s.err, fmt.Errorf("%s gave %v, want %v", call, status.Of(err).String(), s.refusal.String()), err)
	}
	s.refusal = status.Success
}

var stageConfig = rnn.Config{Cell: rnn.LSTM, InputSize: 4, HiddenSize: 4, Layers: 2}

func (s *ownershipStage) createRNN() rnn.Descriptor {
	d, err := rnn.Create()
	s.report(err, "%s = create RNN", descriptor.ID(d))
	return d
}

func (s *ownershipStage) createDropout() dropout.Descriptor {
	d, err := dropout.Create()
	s.report(err, "%s = create dropout", descriptor.ID(d))
	return d
}

func (s *ownershipStage) set(d rnn.Descriptor) {
	s.report(d.Set(stageConfig, rnn.NoDropout), "set %s, no dropout given", descriptor.ID(d))
}

func (s *ownershipStage) setWith(d rnn.Descriptor, given dropout.Descriptor) {
	s.report(d.Set(stageConfig, given), "set %s with %s", descriptor.ID(d), descriptor.ID(given))
}

func (s *ownershipStage) setBadly(d rnn.Descriptor, given dropout.Descriptor) {
	config := stageConfig
	config.Layers = 0
	s.report(d.Set(config, given), "set %s with %s and 0 layers", descriptor.ID(d), descriptor.ID(given))
}

func (s *ownershipStage) get(d rnn.Descriptor) dropout.Descriptor {
	held, err := d.GetDropout()
	s.report(err, "%s = get %s", descriptor.ID(held), descriptor.ID(d))
	return held
}

func (s *ownershipStage) getSettings(d rnn.Descriptor) {
	_, err := d.Config()
	s.report(err, "get %s, settings only", descriptor.ID(d))
}

func (s *ownershipStage) adopt(d rnn.Descriptor, given dropout.Descriptor) {
	s.report(d.Adopt(given), "%s adopts %s", descriptor.ID(d), descriptor.ID(given))
}

func (s *ownershipStage) use(d rnn.Descriptor) {
	s.report(forwardOneStep(d), "run %s", descriptor.ID(d))
}

func (s *ownershipStage) destroyRNN(d rnn.Descriptor) {
	s.report(d.Destroy(), "destroy RNN %s", descriptor.ID(d))
}

func (s *ownershipStage) destroyDropout(d dropout.Descriptor) {
	s.report(d.Destroy(), "destroy dropout %s", descriptor.ID(d))
}

// forwardOneStep runs a descriptor that has stageConfig, on zeros.
func forwardOneStep(d rnn.Descriptor) error {
	shape, err := descriptor.NewSequenceShape(descriptor.SequenceConfig{Steps: 1, Batch: 1, Width: stageConfig.InputSize})
	if err != nil {
		return err
	}
	weightBytes, err := stageConfig.WeightBytes()
	if err != nil {
		return err
	}
	handle, err := cpu.NewHandle()
	if err != nil {
		return err
	}
	zeros := func(bytes int) device.Buffer {
		return device.BufferOf(make([]float32, bytes/descriptor.Float32.Size()))
	}
	err = d.Forward(handle, rnn.ForwardArgs{
		XDesc: shape, X: zeros(shape.Bytes()), YDesc: shape, Y: zeros(shape.Bytes()), Weights: zeros(weightBytes),
	})
	return errors.Join(err, handle.Destroy())
}
