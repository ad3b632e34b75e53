//go:build cuda

package cuda

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/leakcheck"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/gpu/control"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// faulty gives a call that writes past the end of its y. The context comes back to life when the test ends.
func faulty(t *testing.T, target problem.Target) func() error {
	instance := load(t, target, network(rnn.Tanh, 4, 3))
	instance.Buffers[problem.Y] = device.BufferAt(foreign(t, 4).Addr(), device.Unsized)
	t.Cleanup(control.ClearFaults)
	return func() error { return instance.Calls.Run(problem.Forward, instance.Buffers) }
}

func assertDead(t *testing.T, err error) {
	t.Helper()
	testkit.Refused(t, err, status.DeviceError, "the GPU's context is dead")
	require.ErrorContains(t, err, "CUDA_ERROR_ILLEGAL_ADDRESS")
	assert.NotRegexp(t, `cu\w+( of \w+)? failed`, err.Error(), "an innocent call is blamed")
}

func TestAfterAFaultEveryCallSaysThatTheContextIsDead(t *testing.T) {
	control.Need(t)
	program, m := control.SetDevice(t, 0), testkit.Must(Memory(0))
	innocent, block := load(t, open(t, 0, onlyBLAS), busy(rnn.GRU)), foreign(t, 8)
	require.NoError(t, queue(innocent))
	require.NoError(t, faulty(t, open(t, 0, defaultTuning))())
	require.Equal(t, control.IllegalAddress, program.Synchronize())
	for range 2 {
		assertDead(t, queue(innocent))
		assertDead(t, m.Synchronize())
		assertDead(t, m.Fill(block, 0, 8))
		assertDead(t, testkit.Error(m.Allocate(54321, "too late")))
		assertDead(t, testkit.Error(NewHandle(0)))
	}
	verify(t, open(t, 1, defaultTuning), busy(rnn.GRU))
}

func TestATrackedCallReportsItsOwnFault(t *testing.T) {
	control.Need(t)
	call := faulty(t, open(t, 0, defaultTuning))
	defer leakcheck.Track()()
	assertDead(t, call())
}

// cuBLAS has one status for a launch that fails, whatever the reason.
func TestAFaultThatShowsInTheMidstOfACall(t *testing.T) {
	control.Need(t)
	program, handle := control.SetDevice(t, 0), open(t, 0, onlyBLAS).Handle
	m := compute.Dense(newArena(t, handle).allocate(4), 0, 1, 1)
	fault := faulty(t, open(t, 0, defaultTuning))
	for _, next := range []func(compute.Backend){
		func(b compute.Backend) { b.Fill(m, 0) },
		func(b compute.Backend) { b.MatMul(compute.Product{C: m, A: m, B: m}) },
	} {
		require.NoError(t, fault())
		assertDead(t, operate(handle, compute.Work{MatMul: true}, func(b compute.Backend) {
			program.Synchronize()
			next(b)
		}))
		control.ClearFaults()
	}
}
