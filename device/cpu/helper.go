package cpu

import (
	"sync/atomic"
	"time"

	"github.com/rnnshim/rnnshim/internal/host/affinity"
)

// helper is a thread that takes part in the rounds that it is in time for.
type helper struct {
	team       *team
	thread     int
	starter    affinity.Processor // where the caller was when it started this one
	round      atomic.Uint64      // the latest that it was invited to
	invitation signal             // counts them, since one round may have several
}

func (h *helper) invite(r round) {
	h.round.Store(uint64(r))
	h.invitation.set(h.invitation.load() + 1)
}

func (h *helper) serve() {
	// Linux often starts or wakes a thread on its waker's processor, above all in a virtual machine.
	// The two could only take turns there, and the team would take the host for a busy one.
	h.starter.Vacate()
	var s shift
	for seen, spin := uint64(0), false; ; {
		if !spin || !h.spinAfter(&s, seen) {
			h.invitation.sleep(seen).Vacate()
		}
		seen = h.invitation.load()
		r := round(h.round.Load())
		if r == dismissal {
			return
		}
		if r == recess {
			spin = false
			continue
		}
		s = shift{team: h.team, round: r, workers: (*h.team.roster.Load())[:r.size()], thread: h.thread}
		state := enterThreadState()
		s.work()
		state.leave()
		spin = h.team.spins(r) && s.isWanted()
	}
}

// spinAfter reports whether another invitation comes soon after a shift. None can while others are still at
// its job. The first spin does not look at their barriers, whose cache lines they are about to write.
func (h *helper) spinAfter(s *shift, seen uint64) (isInvited bool) {
	const eachSpin = spinLimit / 2
	began := clock()
	isInvited = h.invitation.spin(seen, began+eachSpin)
	for isLast := false; !isInvited && !isLast; {
		now := clock()
		isLast = now+eachSpin >= began+h.team.turnout.patience() || !s.isUnfinished()
		isInvited = h.invitation.spin(seen, now+eachSpin)
	}
	return isInvited
}

var clockStart = time.Now()

// clock reads the monotonic clock alone, which costs half as much as [time.Now].
func clock() time.Duration { return time.Since(clockStart) }
