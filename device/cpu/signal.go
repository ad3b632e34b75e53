package cpu

import (
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/rnnshim/rnnshim/internal/host/affinity"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// A step may take microseconds, and waking a thread tens of them, so a waiter spins first.
// The limit is above the time to wake, or two threads would take turns to sleep at every
// step. A waiter never yields: that would give a competitor a whole time slice.
const spinLimit = 200 * time.Microsecond

// signal is a value that threads can wait to see changed. It starts on the cache line of
// what comes before it, which should be what the same threads write.
type signal struct {
	value atomic.Uint64
	// A sleeper sets asleep and then reads the value, and set does the reverse, so one of them
	// sees the other. Only the first set after that pays for the waking. Both write by a swap,
	// since QEMU 7.2 lets an arm64 load pass the store before it, and a sleeper would never wake.
	asleep atomic.Bool
	mutex  sync.Mutex
	wake   sync.Cond
	waker  affinity.Processor
	_      cpu.CacheLinePad
}

func (s *signal) load() uint64 { return s.value.Load() }

func (s *signal) hasSleepers() bool { return s.asleep.Load() }

func (s *signal) set(value uint64) {
	s.value.Swap(value)
	if !s.asleep.Load() {
		return
	}
	here := affinity.Here()
	s.mutex.Lock()
	s.asleep.Store(false)
	s.waker = here
	s.mutex.Unlock()
	s.wake.Broadcast()
}

// glance spins for about a microsecond, and reports whether the value has changed.
func (s *signal) glance(old uint64) bool {
	const looks = 32
	for range looks {
		if s.load() != old {
			return true
		}
		kernels.Pause()
	}
	return false
}

// spin reports whether the value changes before the clock reaches a deadline.
func (s *signal) spin(old uint64, deadline time.Duration) bool {
	for !s.glance(old) {
		if clock() > deadline {
			return false
		}
	}
	return true
}

// sleep returns once the value has changed, with the processor from which it was woken.
func (s *signal) sleep(old uint64) (waker affinity.Processor) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.wake.L == nil {
		s.wake.L = &s.mutex
	}
	for waker = affinity.Nowhere; s.load() == old; waker = s.waker {
		if s.asleep.Swap(true); s.load() != old {
			break
		}
		s.wake.Wait()
	}
	return waker
}
