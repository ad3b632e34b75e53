package cpu

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/rnn"
)

func newTurnout() *turnout {
	o := &turnout{}
	o.reset()
	return o
}

func TestRareStallsArePaidOutOfTheCredit(t *testing.T) {
	o := newTurnout()
	for range 100 {
		o.lose(3 * time.Millisecond)
		o.settle(0, 20*time.Millisecond, 0, 2)
		require.False(t, o.rests())
	}
}

func TestTriesThatKeepFailingCostLittle(t *testing.T) {
	for _, stall := range []time.Duration{time.Millisecond, 4 * time.Millisecond, 30 * time.Millisecond} {
		o := newTurnout()
		var now, lost time.Duration
		for now < time.Minute {
			o.lose(stall)
			now, lost = now+time.Millisecond+stall, lost+stall
			if o.settle(now, time.Millisecond, 0, 2); o.rests() {
				require.LessOrEqual(t, o.restsUntil, now+longestRest)
				now = o.restsUntil
				o.endRest()
			}
		}
		require.Less(t, lost, now/25, stall)

		o.settle(now, time.Second, 0, 2)
		require.Equal(t, time.Duration(firstRestFactor), o.restFactor, "a try that succeeds is forgiven")
	}
}

func TestALoneStallCostsOnlyAShortRest(t *testing.T) {
	const stall = 20 * time.Millisecond
	o := newTurnout()
	restAfterStall := func(now time.Duration) time.Duration {
		o.endRest()
		o.lose(stall)
		o.settle(now, 0, 0, 2)
		require.True(t, o.rests())
		return o.restsUntil - now
	}
	require.Equal(t, 48*time.Millisecond, restAfterStall(time.Second))
	require.Equal(t, 32*stall, restAfterStall(2*time.Second), "a second one counts in full")
	require.Equal(t, longestRest, restAfterStall(3*time.Second+restExpiry), "as does the try after a rest has expired")

	o.settle(time.Minute, 4*firstCredit, 0, 2)
	require.Equal(t, 48*time.Millisecond, restAfterStall(time.Minute))
}

func TestAFewCallsWithFreshScratchLeaveNoRestBehind(t *testing.T) {
	o := newTurnout()
	restsAfterStall := func() bool {
		o.lose(2 * mostCredit)
		o.settle(time.Second, 0, 0, 2)
		require.True(t, o.rests(), "within the call")
		o.endCall()
		return o.rests()
	}
	for range mostExcuses {
		o.excuseCall()
		o.endCall() // one that does not stall uses no excuse up
		o.excuseCall()
		require.False(t, restsAfterStall())
	}
	o.excuseCall()
	require.True(t, restsAfterStall())

	o = newTurnout()
	require.True(t, restsAfterStall(), "with old scratch")
	o.excuseCall()
	require.True(t, restsAfterStall(), "the host was known to be busy")
}

func TestOnlyACallThatGrowsTheScratchIsExcused(t *testing.T) {
	b := dividedBackend(kernels.Available()[0], division{1, 1, 1})
	var excused []bool
	h := handleOn(t, forwardSpy{b, func() { excused = append(excused, b.team.turnout.isExcused) }}, 1)
	tr := newTraining(t, rnn.Config{Cell: rnn.LSTM, InputSize: 8, HiddenSize: 80, Layers: 1}, descriptor.SequenceConfig{Steps: 3, Batch: 2})
	for range 2 {
		require.NoError(t, tr.net.Forward(h, tr.forward))
	}
	require.Equal(t, []bool{true, false}, excused)
}

type forwardSpy struct {
	*backend
	look func()
}

func (s forwardSpy) Forward(layer *compute.Layer) {
	s.look()
	s.backend.Forward(layer)
}

func TestOnlyTimeInCallsCountsTowardsARest(t *testing.T) {
	o := newTurnout()
	o.lose(2 * mostCredit)
	o.settle(time.Second, 0, 0, 2)
	until := o.restsUntil
	o.idleSince = time.Second
	o.resume(2 * time.Second)
	require.Equal(t, until+time.Second, o.restsUntil)
	o.idleSince = 2 * time.Second
	o.resume(time.Hour)
	require.Equal(t, time.Second+restExpiry, o.restsUntil, "but it does not last for ever")
}

func TestLoneStepsSitOutARestAndEndIt(t *testing.T) {
	o := newTurnout()
	require.False(t, o.sitsOut(time.Microsecond))
	o.lose(time.Second)
	o.settle(clock(), time.Millisecond, 0, 2)
	rest := o.restsUntil - clock()
	o.expires = math.MaxInt64 // however slowly the test runs
	o.endCall()
	var satOut time.Duration
	for o.sitsOut(time.Microsecond) {
		satOut += time.Microsecond
		require.Less(t, satOut, mostLoneLoss*firstRestFactor+time.Millisecond)
	}
	require.Greater(t, satOut, rest/2)
}

func TestEachFailureRestsHalfOfTheThreads(t *testing.T) {
	o := newTurnout()
	for _, want := range []int{6, 3, 1} {
		o.lose(time.Second)
		o.settle(0, 0, 0, o.threads(12))
		require.Equal(t, want, o.threads(12))
	}
}

func TestHelpersThatNeverComeAreRested(t *testing.T) {
	o := newTurnout()
	o.settle(0, 100*time.Millisecond, 1, 2)
	require.False(t, o.worthSharing(1e6, true))
}

func TestOnlyABurstOfSmallJobsWakesAHelper(t *testing.T) {
	const step = 30 * time.Microsecond
	o, now := newTurnout(), time.Second
	for range 100 {
		now += time.Millisecond
		require.Less(t, o.extendBurst(now, step), worthWaking)
	}
	for range 10 {
		now += step
		o.extendBurst(now, step)
	}
	require.GreaterOrEqual(t, o.extendBurst(now, step), worthWaking)
	require.True(t, newTurnout().worthSharing(1e7, false), "so does one large job")
	require.True(t, newTurnout().worthSharing(1e5, true), "and one that is awake takes any")
}

func TestALoneSmallStepStartsNoHelper(t *testing.T) {
	b := newBackend(kernels.Available()[0])
	tr := newTraining(t, rnn.Config{Cell: rnn.LSTM, InputSize: 128, HiddenSize: 128, Layers: 1}, descriptor.SequenceConfig{Steps: 1, Batch: 1})
	b.team.turnout.busyUntil = -time.Second
	require.NoError(t, tr.net.Forward(handleOn(t, b, 2), tr.forward))
	require.Equal(t, 2, b.layers.first.split.workers())
	require.Empty(t, b.team.helpers)
}

func TestARestHoldsForShortCallsOnly(t *testing.T) {
	b := newBackend(kernels.Available()[0])
	h := handleOn(t, b, 2)
	b.team.turnout.limit.Store(1)
	b.team.turnout.restsUntil, b.team.turnout.expires = clock()+time.Hour, math.MaxInt64
	newTraining(t, smallLSTM, descriptor.SequenceConfig{Steps: 50, Batch: 8}).run(t, h)
	require.Empty(t, b.team.helpers)

	plan := compute.Plan{Work: compute.Work{Layers: [2]compute.Shape{shapeOf(cells.LSTM, 512, 512, 64, 1000)}}, Threads: 2}
	var err error
	plan.Choices, err = b.Choose(plan.Work, plan.Threads)
	require.NoError(t, err)
	require.Equal(t, 2, b.threadsOf(&plan))
}

func TestThreadsArePatientUnlessATryHasJustFailed(t *testing.T) {
	o := newTurnout()
	require.Equal(t, fullPatience, o.patience())
	o.lose(2 * firstCredit)
	o.settle(0, 0, 0, 2)
	o.endRest()
	o.settle(time.Second, time.Millisecond, 0, 2)
	require.Equal(t, spinLimit, o.patience())
	o.settle(2*time.Second, time.Second, 0, 2)
	require.Equal(t, fullPatience, o.patience())
}
