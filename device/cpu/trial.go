package cpu

import (
	"slices"
	"time"

	"github.com/rnnshim/rnnshim/internal/compute"
)

// The cost model takes the cores to be near one another. But where they lie on different dies, a cache line
// takes four times as long between them, and a small layer can be twice as slow on two threads as on one. A virtual
// machine is not told which it has, and that changes from minute to minute. So a handle tries both ways:
//
//	as decided ... | shared, and timed | alone, and timed | as decided ...
//
// A plan's time alone does not depend on where the cores lie. It is kept, and that stage is left out for as long as
// sharing beats it. All of a trial's plans are judged together, since the calls of a training step pass
// their data on through the caches. Each counts with the median of its last few calls, which leaves out
// the cost of changing over.
const (
	// The shared stage has both, so that a helper has time to wake and each plan comes several times.
	stageCalls, stageTime = 32, time.Millisecond
	timedCalls            = 5
	mostTrialPlans        = 16
	// A call is not tried alone if it might then take longer than this.
	longestTriedCall = 2 * time.Millisecond
	// Sharing gets the benefit of any doubt.
	sharingMargin = 1.05

	// The first calls are slow for other reasons.
	callsBeforeTrials = 16
	// The calls until the next trial, for each of the shared stage's. A passing stall can send calls to one
	// thread, so that verdict starts with a short gap. It doubles each time, until trials cost about 1%.
	sharedGap, firstAloneGap, longestGap = 16, 2, 64
	longestAloneVerdict                  = time.Second
	// Times alone are taken anew after so many trials, in case they fell in a slow moment.
	trialsOnKeptTimes = 64
)

type trialStage int

const (
	decided trialStage = iota
	timingShared
	timingAlone
)

// timing is a plan's calls in one stage.
type timing struct {
	latest [timedCalls]time.Duration
	calls  int
}

func (t *timing) add(took time.Duration) {
	t.latest[t.calls%timedCalls] = took
	t.calls++
}

func (t *timing) isKnown() bool { return t.calls >= timedCalls }

func (t *timing) median() time.Duration {
	sorted := t.latest
	slices.Sort(sorted[:])
	return sorted[timedCalls/2]
}

type triedPlan struct {
	plan          *compute.Plan
	threads       int
	shared, alone timing
}

// trial decides whether the short calls that a handle repeats are better off on one thread.
type trial struct {
	now   func() time.Duration
	stage trialStage
	plans []triedPlan

	callsLeft int           // until the next trial
	aloneGap  int           // 0 unless the last verdict was for one thread
	expires   time.Duration // that verdict
	trials    int           // since the last stage alone

	calls, sharedCalls    int // in the stage, and in the last shared one
	stageBegan, callBegan time.Duration
	inCall                bool    // of a stage
	timed                 *timing // of that call, if its plan is tried
}

func newTrial(now func() time.Duration) trial {
	return trial{now: now, callsLeft: callsBeforeTrials, plans: make([]triedPlan, 0, mostTrialPlans)}
}

// isAlone reports whether the tried plans run on one thread at present.
func (t *trial) isAlone() bool {
	return t.stage == timingAlone || t.stage == decided && t.aloneGap > 0
}

// beginCall gives the threads for a call that may have so many.
func (t *trial) beginCall(plan *compute.Plan, threads int) int {
	if t.stage == decided {
		if t.callsLeft--; t.callsLeft < 0 || t.isAlone() && t.now() > t.expires {
			t.beginStage(timingShared)
		}
	}
	if t.stage != decided {
		t.beginTiming(plan, threads)
	}
	if t.isAlone() && t.find(plan) != nil {
		return 1
	}
	return threads
}

// beginTiming takes new plans on in the shared stage, while there is room.
func (t *trial) beginTiming(plan *compute.Plan, threads int) {
	tried := t.find(plan)
	if tried == nil && t.stage == timingShared && len(t.plans) < mostTrialPlans {
		t.plans = append(t.plans, triedPlan{plan: plan, threads: threads})
		tried = &t.plans[len(t.plans)-1]
	}
	t.inCall, t.timed, t.callBegan = true, nil, t.now()
	if tried != nil {
		t.timed = t.timingOf(tried)
	}
}

func (t *trial) endCall() {
	if !t.inCall {
		return
	}
	now := t.now()
	t.inCall = false
	if t.timed != nil {
		t.timed.add(now - t.callBegan)
	}
	if t.calls++; t.isStageOver(now) {
		t.endStage()
	}
}

func (t *trial) find(plan *compute.Plan) *triedPlan {
	for i := range t.plans {
		if t.plans[i].plan == plan {
			return &t.plans[i]
		}
	}
	return nil
}

func (t *trial) timingOf(p *triedPlan) *timing {
	if t.stage == timingAlone {
		return &p.alone
	}
	return &p.shared
}

func (t *trial) beginStage(stage trialStage) {
	t.stage, t.calls, t.stageBegan = stage, 0, t.now()
	for i := range t.plans {
		*t.timingOf(&t.plans[i]) = timing{}
	}
}

// isStageOver keeps the stage alone as short as it can be, since that is often the slower one. It also ends if a plan stops coming.
func (t *trial) isStageOver(now time.Duration) bool {
	if t.stage == timingAlone {
		return t.knowsAlone() || t.calls >= t.sharedCalls
	}
	return t.calls >= max(stageCalls, (timedCalls+1)*len(t.plans)) && now-t.stageBegan >= stageTime
}

func (t *trial) knowsAlone() bool {
	for i := range t.plans {
		if !t.plans[i].alone.isKnown() {
			return false
		}
	}
	return true
}

func (t *trial) endStage() {
	t.plans = slices.DeleteFunc(t.plans, func(p triedPlan) bool {
		return !t.timingOf(&p).isKnown() || p.shared.median() > longestTriedCall/time.Duration(p.threads)
	})
	var shared, alone float64
	for i := range t.plans {
		p := &t.plans[i]
		shared += float64(p.shared.median()) * float64(p.shared.calls)
		alone += float64(p.alone.median()) * float64(p.shared.calls)
	}
	sharingLoses, gap := shared > sharingMargin*alone, longestGap
	if t.stage == timingShared {
		t.sharedCalls, t.trials, gap = t.calls, t.trials+1, sharedGap
		if sharingLoses || !t.knowsAlone() || t.trials > trialsOnKeptTimes {
			t.trials = 0
			t.beginStage(timingAlone)
			return
		}
	}
	if sharingLoses {
		gap = min(max(2*t.aloneGap, firstAloneGap), longestGap)
		t.aloneGap, t.expires = gap, t.now()+longestAloneVerdict
	} else {
		t.aloneGap = 0
	}
	t.stage, t.callsLeft = decided, gap*t.sharedCalls
}
