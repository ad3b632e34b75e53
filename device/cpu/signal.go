package cpu

import (
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"

	"github.com/rnnshim/rnnshim/internal/kernels"
)

const (
	// A step may take microseconds, and waking a thread tens of them, so a waiter
	// spins first. The limit is above the time to wake, or two threads would take
	// turns to sleep at every step.
	spinLimit = 200 * time.Microsecond
	// After this long, the thread that it waits for may be in line for this processor.
	yieldAfter = 4 * time.Microsecond
)

// signal counts events that threads can wait for.
type signal struct {
	_        cpu.CacheLinePad
	raised   atomic.Uint64
	sleepers atomic.Int32
	mutex    sync.Mutex
	wake     *sync.Cond
	_        cpu.CacheLinePad
}

func (s *signal) count() uint64 { return s.raised.Load() }

func (s *signal) raise() {
	s.raised.Add(1)
	if s.sleepers.Load() > 0 {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.wake.Broadcast()
	}
}

// await returns once the count has reached a target.
func (s *signal) await(target uint64, spin bool) {
	if spin && s.spin(target) {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.wake == nil {
		s.wake = sync.NewCond(&s.mutex)
	}
	s.sleepers.Add(1)
	defer s.sleepers.Add(-1)
	for s.count() < target {
		s.wake.Wait()
	}
}

func (s *signal) spin(target uint64) (raised bool) {
	const looksPerClock = 32
	var began time.Time
	for {
		for range looksPerClock {
			if s.count() >= target {
				return true
			}
			kernels.Pause()
		}
		if began.IsZero() {
			began = time.Now()
		}
		if waited := time.Since(began); waited > spinLimit {
			return false
		} else if waited > yieldAfter {
			unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0)
		}
	}
}
