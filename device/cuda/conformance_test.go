//go:build cuda

package cuda

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/tests/conformance"
	"github.com/rnnshim/rnnshim/tests/gpu/control"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// needGPU accepts a real GPU or the stand-in. With RNNSHIM_TEST_GPU=1 it does not skip.
func needGPU(t *testing.T) {
	t.Helper()
	_, err := Count()
	if err != nil && os.Getenv("RNNSHIM_TEST_GPU") != "1" {
		t.Skip(err)
	}
	require.NoError(t, err)
}

// open gives a target that lives until the test ends.
func open(t *testing.T, ordinal int, choices tuning) problem.Target {
	t.Helper()
	needGPU(t)
	handle, err := newTunedHandle(ordinal, choices)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, handle.Destroy()) })
	return problem.Target{Handle: handle, Face: problem.Go{}}
}

func tuned(change func(*tuning)) tuning {
	choices := defaultTuning
	change(&choices)
	return choices
}

// only sends layers down a path. Its periods are short, so that small problems have several.
func only(p path) tuning {
	return tuned(func(c *tuning) {
		c.only, c.periodTurns = p, 3
	})
}

var generalOnly = only(generalPath)

// float32Paths leaves out the one that needs leave to round.
var float32Paths = []path{sequencePath, blockPath, clusterPath, persistentPath, generalPath}

// gpuFor gives a GPU that has a path.
func gpuFor(t *testing.T, p path) int {
	t.Helper()
	needGPU(t)
	if control.Present() && (p == clusterPath || p.hasMail()) {
		return hopper
	}
	open(t, 0, defaultTuning)
	if (p == clusterPath || p.hasMail()) && testkit.Must(openGPU(0)).module.value.teamsAtOnce(p, 2) == 0 {
		t.Skip("the GPU or its driver lacks that path")
	}
	return 0
}

func TestConformance(t *testing.T) {
	needGPU(t)
	t.Run("default", func(t *testing.T) { conformance.Run(t, onGPU(0, defaultTuning)) })
	for _, p := range paths {
		t.Run(string(p), func(t *testing.T) { conformance.Run(t, onGPU(gpuFor(t, p), only(p))) })
	}
}
