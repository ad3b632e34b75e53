//go:build linux && !rnnshim_portable

package cpu

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/rnnshim/rnnshim/internal/host/affinity"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

func TestHelpersKeepToTheirCreatorsProcessors(t *testing.T) {
	if runtime.NumCPU() < 2 {
		t.Skip("needs two processors")
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, one unix.CPUSet
	require.NoError(t, unix.SchedGetaffinity(0, &all))
	for processor := 0; one.Count() == 0; processor++ {
		if all.IsSet(processor) {
			one.Set(processor)
		}
	}
	require.NoError(t, unix.SchedSetaffinity(0, &one))
	b, want := newBackend(kernels.Portable), affinity.Current()
	defer b.Close()
	require.NoError(t, unix.SchedSetaffinity(0, &all))

	var seen [3]affinity.Mask
	var begun sync.WaitGroup // so that no thread does two parts
	begun.Add(len(seen))
	b.team.turnout.steady = true
	b.team.run(jobOf(func(w *worker) {
		seen[w.index] = affinity.Current()
		begun.Done()
		begun.Wait()
	}), nil, len(seen), 0)
	require.Equal(t, [...]affinity.Mask{affinity.Current(), want, want}, seen)
	require.False(t, b.team.spins(newRound(0, len(seen), 1)))
}
