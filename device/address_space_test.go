//go:build linux && !rnnshim_portable

package device_test

import (
	"math"
	"os"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// stillMapped adds up the buffers whose first page is in the address space.
func stillMapped(buffers []device.Buffer) (bytes int) {
	for _, buffer := range buffers {
		page := buffer.Addr() &^ device.Addr(os.Getpagesize()-1)
		if unix.Madvise(raw.Slice[byte](page, 1), unix.MADV_NORMAL) == nil {
			bytes += buffer.Bytes()
		}
	}
	return bytes
}

// churn allocates so many blocks, and then frees them all.
func churn(t *testing.T, m *device.Memory, count, size int) []device.Buffer {
	buffers := make([]device.Buffer, count)
	for i := range buffers {
		buffers[i] = testkit.Must(m.Allocate(size, "churned"))
	}
	for _, buffer := range buffers {
		require.NoError(t, m.Free(buffer))
	}
	return buffers
}

func TestFreedAddressSpaceIsGivenBack(t *testing.T) {
	// A new thread's stack, or its arena for malloc, may take the freed addresses. That spoils
	// one try, whereas addresses that are kept spoil them all.
	const most, tries = 8 << 20, 20
	for _, size := range []int{16 << 10, 100_000, 1 << 20, 4 << 20} {
		kept := math.MaxInt
		for try := 0; try < tries && kept > most; try++ {
			m := newMemory(t)
			require.NoError(t, m.SetPoolLimit(0))
			kept = stillMapped(churn(t, m, 32<<20/size, size))
		}
		assert.LessOrEqual(t, kept, most, size)
	}
}

func TestTrimGivesBackTheLastAddressesToo(t *testing.T) {
	m := newMemory(t)
	freed := cycle(t, m, 1<<20)
	require.NoError(t, m.SetPoolLimit(0))
	assert.NotNil(t, (*mem.Manager)(m).BlockAt(freed.Addr()))
	require.NoError(t, m.Trim(0))
	assert.Nil(t, (*mem.Manager)(m).BlockAt(freed.Addr()))
}

func TestTrackingKeepsAddressesOnlyWhileItIsOn(t *testing.T) {
	stop := trace.StartTracking()
	defer stop()
	m := device.HostMemory()
	freed := churn(t, m, 2, 8<<20)[0]
	require.NoError(t, m.Trim(0))
	testkit.Refused(t, m.Fill(freed, 0, 1), status.UseAfterDestroy, "churned")
	stop()
	assert.Nil(t, mem.Host().BlockAt(freed.Addr()))
}

func TestALongOverrunMeetsAFence(t *testing.T) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	m, page := newMemory(t), os.Getpagesize()
	for _, size := range []int{16 * page, 2 << 20} {
		addr := hold(t, m, size, "").Addr()
		write := func(offset int) func() { return func() { *raw.Element[byte](addr, offset) = 1 } }
		assert.NotPanics(t, write(-page))
		assert.NotPanics(t, write(size+page-1))
		assert.Panics(t, write(-page-1))
		assert.Panics(t, write(size+page))
	}
	assert.Zero(t, hold(t, m, 4<<20, "").Addr()%(2<<20), "whole huge pages stay aligned")
}

func TestFencesLeaveTheProgramItsMappings(t *testing.T) {
	mappings := func() (count int) {
		for _, c := range testkit.Must(os.ReadFile("/proc/self/maps")) {
			if c == '\n' {
				count++
			}
		}
		return count
	}
	m, before := newMemory(t), mappings()
	require.NoError(t, m.SetPoolLimit(0))
	for range 10_000 {
		hold(t, m, 20_000, "")
	}
	assert.Less(t, mappings()-before, 13_000)
}
