//go:build cuda

package cuda

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/tests/conformance"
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

var generalOnly = tuned(func(c *tuning) { c.maxSequencesEach = 0 })

func TestConformance(t *testing.T) {
	needGPU(t)
	for name, choices := range map[string]tuning{"default": defaultTuning, generalPath: generalOnly} {
		t.Run(name, func(t *testing.T) { conformance.Run(t, onGPU(0, choices)) })
	}
}
