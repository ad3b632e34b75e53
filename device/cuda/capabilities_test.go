//go:build cuda

package cuda

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/tests/conformance"
	"github.com/rnnshim/rnnshim/tests/gpu/control"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// The stand-in's GPUs.
const ampere, smallAmpere, turing, hopper = 0, 1, 2, 3

// eachCapability is for what depends on the compute capability. A real machine has its first GPU's.
func eachCapability(t *testing.T, test func(t *testing.T, gpu int)) {
	t.Helper()
	needGPU(t)
	if !control.Present() {
		test(t, 0)
		return
	}
	for name, gpu := range map[string]int{"7.5": turing, "8.0": ampere, "9.0": hopper} {
		t.Run(name, func(t *testing.T) { test(t, gpu) })
	}
}

func onGPU(gpu int, choices tuning) conformance.Backend {
	newHandle := func() (device.Handle, error) { return newTunedHandle(gpu, choices) }
	return conformance.Backend{NewHandle: newHandle, Face: problem.Go{}, RoundsByAlignment: true}
}

// The suite's problems are small, so under the usual thresholds few of them reach cuBLAS.
func TestMovedOperandsThroughBLAS(t *testing.T) {
	needGPU(t)
	conformance.MovedOperands(t, onGPU(0, onlyBLAS))
}

func TestGrowingLeavesTheWorkspaceOfBLASAsItIs(t *testing.T) {
	control.Need(t)
	eachCapability(t, func(t *testing.T, gpu int) {
		want := 4 << 20
		if gpu == hopper {
			want = 32 << 20
		}
		target, m := open(t, gpu, onlyBLAS), testkit.Must(Memory(gpu))
		var instances []*problem.Instance
		for _, steps := range []int{2, 20, 200} {
			instances = append(instances, load(t, target, network(rnn.GRU, 4, slices.Repeat([]int{steps}, 2)...)))
		}
		before := m.Stats()
		for _, instance := range instances {
			require.NoError(t, queue(instance))
		}
		after := m.Stats()
		assert.InDelta(t, want, after.Live+after.Pooled-before.Live-before.Pooled, 64<<10)
	})
}
