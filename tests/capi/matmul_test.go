package capi_test

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/tests/facetest"
)

// The tensors take 95 MiB, and A expanded to the batch would take 6.5 GiB.
func TestTheDriverVerifiesABroadcastInLittleMoreThanItsTensors(t *testing.T) {
	t.Parallel()
	cmd := facetest.Command(facetest.Built(t, "bin/rnnshim"), "matmul", "--a", "77,150,150", "--b", "1000,77,150,1", "--iter", "2")
	assert.Contains(t, facetest.Output(t, cmd), "matmul: c verifies")
	usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	require.True(t, ok)
	assert.Less(t, usage.Maxrss, int64(130<<10), "the peak of resident memory, in KiB")
}
