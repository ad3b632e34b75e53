package cpu

import (
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"
)

// Work is claimed, not assigned. A group of workers goes through a job in phases, with a
// barrier after each; most jobs have groups of one worker, and one phase. Each phase of each
// job has a ticket of its own. The group's barrier shows the ticket of the phase that is open,
// and a thread claims a worker for that phase by a compare-and-swap of the worker's unclaimed
// ticket to the next. A thread tries its own worker first, whose weights are in its cache, and
// then any that nobody has claimed. So the caller waits only for a phase that has been begun,
// and a helper can come, go or lose its processor between phases without anyone's leave.
//
// The hand-over cannot race. One swap succeeds for each worker and ticket, so each phase is
// done once. Its thread then counts it at the barrier, and the last to be counted opens the
// next ticket. These atomics order all that a phase wrote, in the worker, its scratch and the
// outputs, before any claim of the next, whichever thread makes it. And a helper touches
// nothing but atomics until it holds a claim. The caller does not return before it has seen
// every group closed, by when all the job's tickets are used, so a helper that wakes in a later
// job, or in none, finds that its ticket opens nothing.

// round is a job's serial number, size and group size, in a word that a helper reads at once.
type round uint64

// No job has so many workers as these.
const (
	dismissal round = math.MaxUint64     // ends a helper
	recess    round = math.MaxUint64 - 1 // sends it to sleep
)

func newRound(serial uint32, size, groupSize int) round {
	return round(serial)<<32 | round(size)<<16 | round(groupSize)
}

func (r round) size() int      { return int(uint16(r >> 16)) }
func (r round) groupSize() int { return int(uint16(r)) }

// A ticket is the round's serial number and the phase's. The last one stands for a closed group.
func (r round) firstTicket() uint64 { return uint64(r) &^ math.MaxUint32 }
func (r round) closed() uint64      { return uint64(r) | math.MaxUint32 }

func (r round) isOpen(ticket uint64) bool { return ticket >= r.firstTicket() && ticket < r.closed() }

// barrier is where one group of workers meets.
type barrier struct {
	_        cpu.CacheLinePad
	finished atomic.Int32 // workers, in the open phase
	open     signal
}

// shift is one thread's time in a round.
type shift struct {
	*team
	round   round
	workers []*worker
	thread  int // 0 for the caller

	// To read the clock at every phase would slow a narrow layer, so a thread does only when it has to wait.
	ticket    uint64 // of the last phase that it worked in
	readAt    time.Duration
	tickets   int           // that it has worked in since
	perTicket time.Duration // its mean time for those before

	// The caller's, since it last settled:
	began, waited     time.Duration // only long waits count
	phases, takenOver int           // that it did, and that it did for a helper who was invited
	invited           int           // threads
}

// work goes through the thread's own group, and then through what is left of the others.
func (s *shift) work() {
	s.readAt = clock()
	if s.thread == 0 {
		s.began = s.readAt
		s.invited = s.turnout.threads(len(s.workers))
		s.invite(s.round, s.invited)
	}
	size := s.round.groupSize()
	own := s.thread / size * size
	s.attend(s.workers[own:own+size], s.workers[s.thread])
	for first := own + size; first < own+len(s.workers); first += size {
		s.attend(s.workers[first%len(s.workers):][:size], nil)
	}
	if s.thread == 0 {
		s.settle()
	}
}

func (s *shift) isWanted() bool { return s.thread < s.turnout.threads(len(s.workers)) }

// isUnfinished reports whether any group is still at work.
func (s *shift) isUnfinished() bool {
	for first := 0; first < len(s.workers); first += s.round.groupSize() {
		if s.round.isOpen(s.workers[first].barrier.open.load()) {
			return true
		}
	}
	return false
}

// attend works in a group until it closes. A helper leaves sooner if it is no longer wanted,
// or finds nothing to do in a group in which it has no worker of its own.
func (s *shift) attend(group []*worker, own *worker) {
	b := &group[0].barrier
	// To look at another's worker takes its cache line away, so a thread waits a moment first,
	// unless it found some unclaimed the last time.
	shorthanded := own == nil || len(group) == 1
	for ticket := b.open.load(); s.round.isOpen(ticket) && s.isWanted(); ticket = b.open.load() {
		if own != nil {
			s.try(own, b, ticket)
		}
		if shorthanded || !b.open.glance(ticket) {
			shorthanded = s.takeOver(group, b, ticket)
			if s.thread > 0 && (len(group) == 1 || !shorthanded && own == nil) {
				return
			}
			s.await(b, ticket)
		}
		if s.thread == 0 && (shorthanded || s.turnout.hasLosses()) {
			s.review()
		}
	}
}

// takeOver does the phase for the workers that nobody has claimed, and reports whether there
// were any. Threads start from different ones. The first worker of all is left to the caller.
func (s *shift) takeOver(group []*worker, b *barrier, ticket uint64) (found bool) {
	for i := range group {
		if w := group[(s.thread+i)%len(group)]; (w.index > 0 || s.thread == 0) && s.try(w, b, ticket) {
			found = true
			if w.index < s.invited {
				s.takenOver++
			}
		}
	}
	return found
}

// try does a worker's phase, unless another thread has claimed it.
func (s *shift) try(w *worker, b *barrier, ticket uint64) (claimed bool) {
	if w.unclaimed.Load() != ticket || !w.unclaimed.CompareAndSwap(ticket, ticket+1) {
		return false
	}
	s.perform(w)
	if s.ticket != ticket {
		s.ticket = ticket
		s.tickets++
	}
	if w.longSince != 0 {
		s.readAt, s.tickets, w.longSince = w.longSince, 1, 0
	}
	s.count(b, ticket, w.resumes)
	s.phases++
	return true
}

// count tells a barrier that a worker has finished the open phase.
func (s *shift) count(b *barrier, ticket uint64, resumes bool) {
	if size := s.round.groupSize(); size > 1 {
		if int(b.finished.Add(1)) < size {
			return
		}
		b.finished.Store(0)
	}
	if resumes && s.failure.Load() == nil {
		b.open.set(ticket + 1)
	} else {
		b.open.set(s.round.closed())
	}
}

// perform keeps a panic for the caller. The phase still counts as finished, and after it so
// does every other without being run, so a failed job ends as any other does.
func (s *shift) perform(w *worker) {
	defer func() {
		if recovered := recover(); recovered != nil {
			failure := recovered // or else every phase would allocate
			s.failure.CompareAndSwap(nil, &failure)
		}
	}()
	switch {
	case s.failure.Load() != nil:
	case w.stint.isPaced():
		began := clock()
		s.job.run(w)
		w.stint.took += clock() - began
	default:
		s.job.run(w)
	}
}

// await waits for the end of a phase that other threads have in hand.
func (s *shift) await(b *barrier, ticket uint64) {
	if b.open.load() != ticket {
		return
	}
	from := clock()
	if s.tickets > 0 {
		s.perTicket = (from - s.readAt) / time.Duration(s.tickets)
	}
	if !s.spins(s.round) || !b.open.spin(ticket, from+s.turnout.patience()) {
		if waker := b.open.sleep(ticket); s.thread > 0 {
			waker.Vacate()
		}
	}
	s.readAt, s.tickets = clock(), 0
	// To wait as long as it worked is no loss: alone, it would have done the other's phase too.
	if wait := s.readAt - from; wait > spinLimit {
		s.waited += wait
		if s.ticket == ticket {
			s.turnout.lose(wait - s.perTicket)
		}
	}
}

// review lets the caller send helpers away in the middle of a job, or call them back.
func (s *shift) review() {
	if s.turnout.hasLosses() {
		s.settle()
	}
	threads := s.turnout.refresh(len(s.workers))
	if threads > s.invited {
		s.began, s.waited, s.phases, s.takenOver = clock(), 0, 0, 0
		s.invite(s.round, threads)
	}
	s.invited = threads
}

// settle reports how the team has done since the last time.
func (s *shift) settle() {
	now := clock()
	absence := min(1, 2*float64(s.takenOver)/float64(max(s.phases, 1)))
	s.turnout.settle(now, now-s.began-s.waited, absence, s.invited)
	s.began, s.waited, s.phases, s.takenOver = now, 0, 0, 0
}
