//go:build !linux || rnnshim_portable

package device_test

import (
	"bytes"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/host/ram"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

func heapInUse() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestTheCollectorTakesABlockOnlyOnceItIsFreed(t *testing.T) {
	const size = 16 << 20
	m, before := newMemory(t), heapInUse()
	block := testkit.Must(m.Allocate(size, "on the heap"))
	require.NoError(t, m.Fill(block, 7, size))
	assert.Greater(t, heapInUse(), before+size/2)
	assert.Equal(t, size, bytes.Count(device.View[byte](block), []byte{7}))

	require.NoError(t, m.Free(block))
	require.NoError(t, m.Trim(0))
	assert.Less(t, heapInUse(), before+size/2)
}

func TestABlockBeyondTheMachinesMemoryIsRefused(t *testing.T) {
	testkit.Refused(t, testkit.Error(newMemory(t).Allocate(ram.Installed(), "all")), status.OutOfMemory, "bytes of memory")
}
