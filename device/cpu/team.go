package cpu

import (
	"cmp"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/host/affinity"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// job is work in several parts, each of which is a worker's.
type job interface {
	// run does a worker's next phase, which for most jobs is its whole part. A job that
	// has more to do after a barrier says so by [worker.meet], and returns.
	run(w *worker)
}

// worker is one part of a job, with all that the part keeps from one phase to the next, so
// that any thread can take it on. Kernels' arguments live here because they would otherwise
// be allocated at each call.
type worker struct {
	index   int
	scratch device.Addr
	float   *kernels.Float

	barrier   barrier       // of the group that this worker is the first of
	unclaimed atomic.Uint64 // the ticket of its next phase
	resumes   bool          // it has done a phase, and has another to do
	longSince time.Duration // in a phase that is much longer than the job's others

	lead    float64 // how much faster than the mean its thread has been of late
	stint   stint
	partner *worker // with which it may trade directions

	product     kernels.Product
	series      kernels.Series
	block       kernels.Block
	step        kernels.Step
	workshop    kernels.Workshop
	elementwise kernels.Map
	span        kernels.Span
	draw        kernels.Draw
	softmax     kernels.Softmax
	sequence    kernels.Sequence
	layer       int // of a shared step
	ahead       int // the rows from the step at hand to the next
	forward     forwardPass
	backward    backwardPass
	tiers       tierPasses
	wishes      [mostWishes + 1]kernels.Stretch
	_           cpu.CacheLinePad
}

// meet asks for another phase, once all the group's workers have finished this one.
// Either all of them ask or none does.
func (w *worker) meet() { w.resumes = true }

// beginLongWork keeps a wait after this phase from being set against the usual length of one.
func (w *worker) beginLongWork() { w.longSince = cmp.Or(w.longSince, clock()) }

// resumed reports, once in a phase, whether the phase follows a meeting.
func (w *worker) resumed() bool {
	resumes := w.resumes
	w.resumes = false
	return resumes
}

// team is the calling thread and its helpers, which start when first needed.
type team struct {
	allowed    affinity.Mask
	processors int
	scratch    device.Addr
	roomBytes  int // of the scratch, if there may be more than a job needs
	workers    []*worker
	roster     atomic.Pointer[[]*worker] // the same, for helpers, which may look at any time
	helpers    []*helper                 // the first is thread 1

	job     job
	failure atomic.Pointer[any] // the first panic

	turnout turnout
	rounds  uint32
}

// update writes only a change, so that what the helpers have in their caches
// stays valid from one small job to the next.
func update[T comparable](field, value *T) {
	if *field != *value {
		*field = *value
	}
}

func newTeam(allowed affinity.Mask) *team {
	t := &team{allowed: allowed, processors: allowed.Processors(), workers: []*worker{{}}}
	t.turnout.reset()
	return t
}

// caller gives a worker for work that needs no others.
func (t *team) caller(float *kernels.Float) *worker {
	t.workers[0].float = float
	return t.workers[0]
}

// run does a job on so many workers that never meet, each with its own scratch. If one of
// them panics, no more are begun, and run panics likewise once the others have stopped.
func (t *team) run(j job, float *kernels.Float, size, scratchBytes int) {
	t.setUp(j, float, size, scratchBytes)
	if size > 1 {
		switch cycles := cyclesOfJob(j); {
		case !t.worthSharing(cycles):
		case durationOf(cycles/float64(size)) >= shortestStint:
			t.sharePaced(size, 1)
			return
		default:
			t.share(size, 1)
			return
		}
	}
	for _, w := range t.workers[:size] {
		j.run(w)
	}
}

// runInGroups is run for a job whose workers meet in groups of consecutive ones, and which
// is known to be worth sharing.
func (t *team) runInGroups(j job, float *kernels.Float, size, groupSize, scratchBytes int) {
	t.setUp(j, float, size, scratchBytes)
	if size > 1 {
		t.share(size, groupSize)
		return
	}
	w := t.workers[0]
	w.resumes = false
	for j.run(w); w.resumes; {
		j.run(w)
	}
}

func (t *team) setUp(j job, float *kernels.Float, size, scratchBytes int) {
	if len(t.workers) < size {
		t.grow(size)
	}
	update(&t.job, &j)
	if size > 1 { // so that from job to job a worker has the same lines, which its own cache may still hold
		scratchBytes = max(scratchBytes, t.roomBytes/size&^(kernels.PanelBytes-1))
	}
	for i, w := range t.workers[:size] {
		scratch := t.scratch.Plus(i * scratchBytes)
		update(&w.float, &float)
		update(&w.scratch, &scratch)
	}
}

func (t *team) grow(size int) {
	workers := t.workers
	for len(workers) < size {
		workers = append(workers, &worker{index: len(workers)})
	}
	workers[0].partner, workers[1].partner = workers[1], workers[0]
	t.workers = workers
	t.roster.Store(&workers)
}

// worthSharing reports whether to call on the helpers for a job of so many cycles.
func (t *team) worthSharing(cycles float64) bool {
	awake := len(t.helpers) > 0 && !t.helpers[0].invitation.hasSleepers()
	return t.turnout.worthSharing(cycles, awake)
}

// share opens a job to the helpers, and sees it to its end with or without them.
func (t *team) share(size, groupSize int) {
	t.rounds++
	r := newRound(t.rounds, size, groupSize)
	for _, w := range t.workers[:size] {
		w.resumes, w.longSince = false, 0
		w.unclaimed.Store(r.firstTicket())
	}
	for first := 0; first < size; first += groupSize {
		t.workers[first].barrier.open.set(r.firstTicket())
	}
	caller := shift{team: t, round: r, workers: t.workers[:size]}
	caller.work()
	if failure := t.failure.Load(); failure != nil {
		t.failure.Store(nil)
		panic(*failure)
	}
}

// invite tells the helpers among so many threads of a round.
func (t *team) invite(r round, threads int) {
	for len(t.helpers) < threads-1 {
		h := &helper{team: t, thread: len(t.helpers) + 1, starter: affinity.Here()}
		t.helpers = append(t.helpers, h)
		go t.allowed.Run(h.serve)
	}
	for _, h := range t.helpers[:threads-1] {
		h.invite(r)
	}
}

// spins reports whether a round's waiting threads should spin, which only delays the
// others unless each has a processor.
func (t *team) spins(r round) bool { return t.turnout.threads(r.size()) <= t.processors }

// adjourn ends the spinning with which helpers wait for the next job.
func (t *team) adjourn() {
	for _, h := range t.helpers {
		if !h.invitation.hasSleepers() {
			h.invite(recess)
		}
	}
}

func (t *team) dismiss() {
	for _, h := range t.helpers {
		h.invite(dismissal)
	}
}
