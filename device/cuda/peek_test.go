//go:build cuda

package cuda

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/tracking/ledger"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/leakcheck"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/gpu/control"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// misuses gives forward calls whose weights are not in the form that they are said to be in,
// each by its refusal. All the buffers are large enough.
func misuses(t *testing.T, handle device.Handle) map[string]func() error {
	config := rnn.Config{Cell: rnn.Tanh, InputSize: 3, HiddenSize: 4, Layers: 1}
	n := newDeviceRNN(t, handle, config)
	config.HiddenSize++
	other, args := newDeviceRNN(t, handle, config), n.forwardArgs(3, 1)
	call := func(weights device.Buffer, isPrepared bool) func() error {
		args := args
		args.Weights, args.IsPrepared = weights, isPrepared
		return func() error { return n.Forward(handle, args) }
	}
	require.NoError(t, cmp.Or(call(n.weights, false)(), call(n.prepared, true)()))
	return map[string]func() error{
		"holds prepared weights, want plain ones":                  call(n.prepared, false),
		"prepared for hidden size 5, want the RNN's hidden size 4": call(other.prepared, true),
		"said to be prepared but lack the header":                  call(n.random(n.prepared.Bytes()/4), true),
	}
}

func TestTrackingRefusesWeightsInAnotherForm(t *testing.T) {
	handle := open(t, 0, defaultTuning).Handle
	defer leakcheck.Track()()
	for message, call := range misuses(t, handle) {
		testkit.Refused(t, call(), status.BadParameter, message)
	}
}

func TestWithoutTrackingNoHeaderIsRead(t *testing.T) {
	control.Need(t)
	calls := misuses(t, open(t, 0, defaultTuning).Handle)
	before := waits()
	for _, call := range calls {
		require.NoError(t, call())
	}
	assert.Equal(t, before, waits())
}

func unfilledReserves() (count int) {
	for _, misuse := range testkit.Must(trace.Snapshot()).Misuses {
		if misuse.Rule == ledger.UnfilledReserve {
			count += int(misuse.Count)
		}
	}
	return count
}

func TestTrackingNoticesAnUnfilledReserve(t *testing.T) {
	instance := load(t, open(t, 0, defaultTuning), network(rnn.Tanh, 4, 3))
	defer leakcheck.Track()()
	before := unfilledReserves()
	require.NoError(t, instance.Calls.Run(problem.BackwardData, instance.Buffers))
	assert.Equal(t, before+1, unfilledReserves())
	require.NoError(t, queue(instance))
	assert.Equal(t, before+1, unfilledReserves())
}

func TestNothingWaitsForAStreamThatIsCaptured(t *testing.T) {
	control.Need(t)
	program, target := control.SetDevice(t, 0), open(t, 0, defaultTuning)
	stream := program.Stream()
	require.NoError(t, target.Handle.SetStream(stream))
	instance, calls := load(t, target, busy(rnn.LSTM)), misuses(t, target.Handle)
	defer leakcheck.Track()()
	before := waits()
	program.Capture(stream, func() {
		require.NoError(t, queue(instance))
		for _, call := range calls {
			require.NoError(t, call())
		}
	})
	assert.Equal(t, before, waits())
	for message, call := range calls {
		testkit.Refused(t, call(), status.BadParameter, message)
	}
}

func TestAHeaderIsReadWithoutHarmToAnotherStreamsCapture(t *testing.T) {
	handle := open(t, 0, defaultTuning).Handle
	program := control.SetDevice(t, 0)
	require.NoError(t, handle.SetStream(program.Stream()))
	calls := misuses(t, handle)
	defer leakcheck.Track()()
	program.Capture(program.Stream(), func() {
		for message, call := range calls {
			testkit.Refused(t, call(), status.BadParameter, message)
		}
	})
}

func TestEveryFailureOfATrackedCallIsReported(t *testing.T) {
	control.Need(t)
	instance := load(t, open(t, 0, defaultTuning), network(rnn.Tanh, 2, 3))
	require.NoError(t, queue(instance))
	defer leakcheck.Track()()
	failEachCall(t, func() error { return queue(instance) })
}
