package cpu

import (
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"
)

// A helper that loses its processor in the middle of a phase holds everyone up for a time
// slice, which is a thousand steps of a small layer. That cannot be prevented, only made rare.
// So the team keeps an account. Time in which its threads work together earns credit, at well
// under what it gains, and time in which they wait for one another spends it. A hiccup on an idle
// host is paid out of the credit. When that runs out, half of the threads are rested for many
// times as long as was lost, which bounds the share of time that the next try can lose.
// A lone failure is the exception: see [turnout.countedLoss].
const (
	firstCredit, mostCredit = 4 * time.Millisecond, 64 * time.Millisecond
	// Of the time worked: what it earns, and what it costs if the helpers never come, since
	// they were woken for nothing and a divided job takes one thread longer than a whole one.
	earnedShare, absenceShare = 0.25, 0.5

	// A rest in multiples of the loss. It doubles with each try that fails.
	firstRestFactor, lastRestFactor = 16, 128
	leastLoss, longestRest          = time.Millisecond, time.Second
	mostLoneLoss                    = 3 * time.Millisecond // about a time slice
	// Only time in calls counts towards a rest, or sparse calls would each be a try. But after
	// this long, what the team knows of the host is out of date.
	restExpiry = 5 * time.Second
	// In a handle's life: one for each call of a training step. A busy host could otherwise cost a slice whenever the scratch grew.
	mostExcuses = 3
	// A job this long ends a rest: a failed try is little beside it, and a needless rest much.
	longJob = 100 * time.Millisecond

	// A call this short would feel the cost of reading the clock.
	tinyCall = 3 * time.Microsecond
	// Lone steps in a rest read the clock once in so many.
	stepsBetweenLooks = 64

	// A sleeping helper takes some 100 µs to arrive, and costs its waker a system call.
	worthWaking = 200 * time.Microsecond

	// A virtual processor that has gone idle can take milliseconds to come back. Its partner falls asleep meanwhile,
	// and so they go on in turns. So within a job threads spin for this long, unless the host has just been found busy.
	fullPatience = 3 * time.Millisecond
)

// turnout decides how many threads to call on. All but lose, threads and patience is for the caller alone.
type turnout struct {
	steady bool // all threads, always: for tests of what does not depend on timing

	limit    atomic.Int32 // of threads
	losses   atomic.Int64 // not yet settled
	spinTime atomic.Int64 // see patience
	_        cpu.CacheLinePad

	isExcused bool // the call at hand
	excuses   int  // used up so far

	credit     time.Duration
	restFactor time.Duration
	restsUntil time.Duration
	expires    time.Duration // the rest
	idleSince  time.Duration // 0 in a call that counts towards it

	stepsSatOut uint

	busySince, busyUntil time.Duration // a burst of jobs, each too small to wake a helper for
}

const noLimit = math.MaxInt32

func (t *turnout) reset() {
	t.limit.Store(noLimit)
	t.credit = firstCredit
	t.trust()
}

// trust forgets the tries that have failed.
func (t *turnout) trust() {
	t.restFactor = firstRestFactor
	t.spinTime.Store(int64(fullPatience))
}

// patience gives how long a thread spins for others who are still at work.
func (t *turnout) patience() time.Duration { return time.Duration(t.spinTime.Load()) }

func (t *turnout) threads(wanted int) int { return min(wanted, int(t.limit.Load())) }

func (t *turnout) rests() bool { return t.limit.Load() != noLimit }

// refresh is threads, after ending a rest whose time is up.
func (t *turnout) refresh(wanted int) int {
	if t.rests() && clock() >= t.restsUntil {
		t.endRest()
	}
	return t.threads(wanted)
}

// beginCall is threads for a call during a rest, of about so many cycles.
func (t *turnout) beginCall(wanted int, cycles float64) int {
	switch {
	case durationOf(cycles) < tinyCall:
		return t.threads(wanted)
	case durationOf(cycles) >= longJob:
		t.endRest()
	default:
		t.resume(clock())
	}
	return t.refresh(wanted)
}

// sitsOut reports whether a rest leaves a lone step one thread. The step then goes without Begin and End, and
// counts towards the rest with its modelled length, since even the clock would add a twentieth to it.
func (t *turnout) sitsOut(length time.Duration) bool {
	if t.threads(2) > 1 {
		return false
	}
	t.restsUntil -= length
	if t.stepsSatOut++; t.stepsSatOut%stepsBetweenLooks == 0 {
		t.resume(clock())
		t.refresh(1)
		t.endCall()
	}
	return true
}

func (t *turnout) resume(now time.Duration) {
	if t.idleSince > 0 {
		t.restsUntil, t.idleSince = min(t.restsUntil+now-t.idleSince, t.expires), 0
	}
}

// excuseCall is for a call with fresh scratch. It stalls at each page that it first touches, which says
// nothing of the host. So it may rest the helpers like any other call, but only until it ends.
func (t *turnout) excuseCall() { t.isExcused = t.excuses < mostExcuses && !t.rests() }

func (t *turnout) endCall() {
	if t.isExcused && t.rests() {
		t.excuses, t.expires = t.excuses+1, 0
		t.losses.Store(0)
		t.reset()
	}
	t.isExcused = false
	if t.rests() && t.idleSince == 0 {
		t.idleSince = clock()
	}
}

// endRest forgets what helpers have reported since they were sent away.
func (t *turnout) endRest() {
	t.losses.Store(0)
	t.limit.Store(noLimit)
}

func (t *turnout) lose(lost time.Duration) {
	if lost > 0 {
		t.losses.Add(int64(lost))
	}
}

func (t *turnout) hasLosses() bool { return t.losses.Load() != 0 }

// settle books the losses, and some time that the caller worked with so many threads invited.
// Absence is the share of that time for which it had to stand in for them.
func (t *turnout) settle(now, worked time.Duration, absence float64, threads int) {
	var lost time.Duration
	if t.hasLosses() {
		// Each thread that was held up has reported the same stall.
		lost = time.Duration(t.losses.Swap(0)) / time.Duration(max(1, threads-1))
	}
	if t.steady || threads == 1 {
		return
	}
	earned := time.Duration(float64(worked) * ((1-absence)*earnedShare - absence*absenceShare))
	switch t.credit = min(t.credit+earned, mostCredit) - lost; {
	case t.credit >= firstCredit && t.restFactor > firstRestFactor:
		t.trust()
	case t.credit < 0:
		rest := t.countedLoss(now, lost-min(earned, 0)) * t.restFactor
		t.restsUntil = min(max(now, t.restsUntil)+rest, now+longestRest)
		t.expires, t.idleSince = now+restExpiry, 0
		// A little credit, or the next try would fail while the helpers were still waking.
		t.credit, t.restFactor = spinLimit, min(2*t.restFactor, lastRestFactor)
		t.limit.Store(int32(threads / 2))
		t.spinTime.Store(int64(spinLimit))
	}
}

// countedLoss makes little of the first failure in a long while. That is often no busy host, but a
// caller's fresh buffer, for which a virtual machine stalls a thread for 20 ms to find memory.
func (t *turnout) countedLoss(now, lost time.Duration) time.Duration {
	if t.expires == 0 || now > t.expires+restExpiry {
		lost = min(lost, mostLoneLoss)
	}
	return max(leastLoss, lost)
}

// worthSharing reports whether to call on helpers for a job that takes one thread so many cycles.
func (t *turnout) worthSharing(cycles float64, awake bool) bool {
	switch length := durationOf(cycles); {
	case t.steady:
		return true
	case t.threads(2) == 1:
		return false
	default:
		return awake || length >= worthWaking || t.extendBurst(clock(), length) >= worthWaking
	}
}

// extendBurst gives the length of the burst that a job is part of: jobs so close together
// that a helper, once woken, would stay awake for the next.
func (t *turnout) extendBurst(now, length time.Duration) time.Duration {
	if now > t.busyUntil+spinLimit {
		t.busySince = now
	}
	t.busyUntil = now + length
	return t.busyUntil - t.busySince
}
