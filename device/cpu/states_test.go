package cpu

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
)

// endsWatcher notes whether any layer had to carry its states.
type endsWatcher struct {
	*backend
	carried *bool
}

func watchEnds(b *backend) endsWatcher { return endsWatcher{b, new(bool)} }

func (w endsWatcher) note(layer *compute.Layer) {
	*w.carried = *w.carried || layer.Passes[0].Ends[0] != compute.StateEnds{}
}

func (w endsWatcher) Forward(layer *compute.Layer) {
	w.note(layer)
	w.backend.Forward(layer)
}

func (w endsWatcher) Backward(layer *compute.Layer) {
	w.note(layer)
	w.backend.Backward(layer)
}

func TestWorkersCarryLargeStatesHoweverTheLayerIsShared(t *testing.T) {
	set := kernels.Available()[0]
	ragged, even := slices.Concat(slices.Repeat([]int{4}, 13), slices.Repeat([]int{2}, 9), slices.Repeat([]int{1}, 11)), slices.Repeat([]int{4}, 33)
	lstm := rnn.Config{Cell: rnn.LSTM, InputSize: 3, HiddenSize: 19, Layers: 2}
	piped := dividedBackend(set, division{1, 1, 1})
	piped.pipe = func(_ compute.Work, _ *layerPlans, threads int) pipeline {
		return pipeline{depth: threads &^ 1, lapSteps: 3}
	}
	for name, c := range map[string]struct {
		problem.RNN
		backend *backend
		refused bool
	}{
		"by sequences and units": {RNN: problem.RNN{Config: lstm, Lengths: ragged}, backend: dividedBackend(set, division{1, 2, 2})},
		"both directions, projected": {
			RNN:     problem.RNN{Config: rnn.Config{Cell: rnn.LSTM, InputSize: 3, HiddenSize: 19, ProjectionSize: 17, Layers: 1, Bidirectional: true}, Lengths: ragged},
			backend: dividedBackend(set, division{1, 1, 2}),
		},
		"in reverse": {
			RNN:     problem.RNN{Config: rnn.Config{Cell: rnn.GRU, InputSize: 3, HiddenSize: 17, Layers: 1, Reverse: true, Type: descriptor.Float64}, Lengths: ragged},
			backend: dividedBackend(set, division{1, 4, 1}),
		},
		"no initial states": {RNN: problem.RNN{Config: lstm, Lengths: ragged, Absent: []problem.Tensor{problem.HX, problem.CX, problem.DHY, problem.DCY}}, backend: dividedBackend(set, division{1, 2, 2})},
		"no final states":   {RNN: problem.RNN{Config: lstm, Lengths: ragged, Absent: []problem.Tensor{problem.HY, problem.CY, problem.DHX, problem.DCX}}, backend: dividedBackend(set, division{1, 2, 2})},
		"fed":               {RNN: problem.RNN{Config: lstm, Lengths: even}, backend: fedBackend(3)},
		"in a pipeline":     {RNN: problem.RNN{Config: lstm, Lengths: even, Inference: true}, backend: piped},
		"an empty sequence": {RNN: problem.RNN{Config: lstm, Lengths: append(slices.Clone(ragged), 0)}, backend: dividedBackend(set, division{1, 2, 2}), refused: true},
	} {
		t.Run(name, func(t *testing.T) {
			p, b := c.RNN, watchEnds(c.backend)
			p.Layout = descriptor.Packed
			verifyShared(t, set, p, handleOn(t, b, 4))
			assert.Equal(t, !c.refused, *b.carried)
			assert.Equal(t, name == "fed", b.fed.claimed.Load() > 0, "whether a layer was fed")
			assert.Equal(t, c.backend == piped, b.pipelined.lapSteps > 0, "whether a pipeline ran")
		})
	}
}

// An operand that lies on another must give what a copy of it would.
func TestLargeStatesMayOverlapOtherOperands(t *testing.T) {
	config := rnn.Config{Cell: rnn.LSTM, InputSize: 40, HiddenSize: 40, Layers: 2}
	for name, c := range map[string]struct {
		place   func(f *rnn.ForwardArgs, d *rnn.BackwardDataArgs) // an output on an input
		carries bool
	}{
		"each state on its own": {func(f *rnn.ForwardArgs, d *rnn.BackwardDataArgs) { f.HY, f.CY, d.DHX, d.DCX = f.HX, f.CX, d.DHY, d.DCY }, true},
		"each on the other":     {func(f *rnn.ForwardArgs, d *rnn.BackwardDataArgs) { f.HY, f.CY, d.DHX, d.DCX = f.CX, f.HX, d.DCY, d.DHY }, false},
		"states on sequences":   {func(f *rnn.ForwardArgs, d *rnn.BackwardDataArgs) { f.HY, d.DCX = f.X, d.DY }, false},
		"sequences on states":   {func(f *rnn.ForwardArgs, d *rnn.BackwardDataArgs) { f.Y, d.DX = f.HX, d.DCY }, false},
		"c at every step on c":  {func(f *rnn.ForwardArgs, d *rnn.BackwardDataArgs) { f.CSteps, d.DCX = f.CX, d.DCSteps }, false},
		"a layer further on": {func(f *rnn.ForwardArgs, d *rnn.BackwardDataArgs) {
			shifted := func(in, out *device.Buffer) {
				values := device.View[float32](*in)
				both := slices.Concat(values, values[:len(values)/2])
				*in, *out = device.BufferOf(both[:len(values)]), device.BufferOf(both[len(values)/2:])
			}
			shifted(&f.HX, &f.HY)
			shifted(&d.DHY, &d.DHX)
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			results := func(place func(*rnn.ForwardArgs, *rnn.BackwardDataArgs), carries bool) (values [][]float32) {
				b := watchEnds(dividedBackend(kernels.Available()[0], division{1, 2, 2}))
				h, tr := handleOn(t, b, 4), newTraining(t, config, descriptor.SequenceConfig{Steps: config.Layers, Batch: 20})
				f, d := &tr.forward, &tr.data
				d.DCSteps = device.BufferOf(slices.Clone(device.View[float32](d.DY)))
				place(f, d)
				require.NoError(t, tr.net.Forward(h, *f))
				require.NoError(t, tr.net.BackwardData(h, *d))
				assert.Equal(t, carries, *b.carried)
				for _, output := range []device.Buffer{f.Y, f.HY, f.CY, d.DX, d.DHX, d.DCX} {
					values = append(values, device.View[float32](output))
				}
				return values
			}
			want := results(func(*rnn.ForwardArgs, *rnn.BackwardDataArgs) {}, true)
			require.True(t, assert.ObjectsAreEqual(want, results(c.place, c.carries)))
		})
	}
}
