package cpu

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/tests/testkit/allocs"
)

const microsecond = time.Microsecond

// modelledCall is a plan whose calls take so long.
type modelledCall struct {
	plan          *compute.Plan
	shared, alone time.Duration
}

func callOf(shared, alone time.Duration) *modelledCall {
	return &modelledCall{new(compute.Plan), shared, alone}
}

// modelledTrial has a clock that only its calls move.
type modelledTrial struct {
	trial
	clock      time.Duration
	callsAlone int
}

func newModelledTrial() *modelledTrial {
	m := &modelledTrial{}
	m.trial = newTrial(func() time.Duration { return m.clock })
	return m
}

// repeat makes some calls in turn, and gives the mean time of a round.
func (m *modelledTrial) repeat(rounds int, calls ...*modelledCall) time.Duration {
	began := m.clock
	for range rounds {
		for _, c := range calls {
			if m.beginCall(c.plan, 2) == 2 {
				m.clock += c.shared
			} else {
				m.clock += c.alone
				m.callsAlone++
			}
			m.endCall()
		}
	}
	return (m.clock - began) / time.Duration(rounds)
}

func TestCallsThatGainByThreadsAreSeldomTriedAlone(t *testing.T) {
	for _, alone := range []time.Duration{90 * microsecond, 49 * microsecond} {
		m := newModelledTrial()
		m.repeat(100_000, callOf(50*microsecond, alone))
		assert.LessOrEqual(t, m.callsAlone, 4*timedCalls, alone)
	}
}

func TestTheVerdictFollowsTheCoresApartAndTogether(t *testing.T) {
	const near, far, alone = 25 * microsecond, 55 * microsecond, 32 * microsecond
	m, call := newModelledTrial(), callOf(near, alone)
	for _, call.shared = range []time.Duration{near, far, near, far} {
		m.repeat(5000, call)
		assert.InEpsilon(t, min(call.shared, alone), m.repeat(50_000, call), 0.015, call.shared)
	}
}

func TestTheCallsOfATrainingStepAreJudgedTogether(t *testing.T) {
	for weightsShared, want := range map[time.Duration]time.Duration{20 * microsecond: 70 * microsecond, 60 * microsecond: 90 * microsecond} {
		forward, data, weights := callOf(40*microsecond, 30*microsecond), callOf(10*microsecond, 20*microsecond), callOf(weightsShared, 40*microsecond)
		assert.InEpsilon(t, want, newModelledTrial().repeat(50_000, forward, data, weights), 0.015)
	}
}

func TestLongCallsAndRareOnesAreNeverTriedAlone(t *testing.T) {
	m := newModelledTrial()
	m.repeat(1000, callOf(longestTriedCall, microsecond))
	for i := range 1000 {
		m.repeat(1+i/500*(timedCalls-2), callOf(50*microsecond, microsecond))
	}
	assert.Zero(t, m.callsAlone)
	assert.Equal(t, mostTrialPlans, cap(m.plans))

	short := callOf(50*microsecond, 10*microsecond)
	m.repeat(50_000, short)
	require.True(t, m.isAlone())
	assert.Equal(t, 2, m.beginCall(new(compute.Plan), 2), "the verdict is for the plans that were tried")
}

func TestAWrongVerdictDoesNotLast(t *testing.T) {
	m, call := newModelledTrial(), callOf(900*microsecond, 250*microsecond)
	m.repeat(60, call)
	require.True(t, m.isAlone())
	call.shared = 130 * microsecond
	m.repeat(5000, call)
	assert.Less(t, m.callsAlone, 100, "after a passing stall")

	call.shared = 400 * microsecond
	for m.aloneGap < longestGap {
		m.repeat(1, call)
	}
	m.clock += 2 * longestAloneVerdict
	assert.Equal(t, 2, m.beginCall(call.plan, 2), "after a pause")

	m, call = newModelledTrial(), callOf(55*microsecond, 100*microsecond)
	m.repeat(100, call)
	call.alone = 32 * microsecond
	m.repeat(50_000, call)
	assert.InEpsilon(t, call.alone, m.repeat(50_000, call), 0.015, "after a slow moment alone")
}

func TestManyPlansInTurnAreAllTried(t *testing.T) {
	var calls []*modelledCall
	for range mostTrialPlans {
		calls = append(calls, callOf(55*microsecond, 32*microsecond))
	}
	assert.InEpsilon(t, mostTrialPlans*32*microsecond, newModelledTrial().repeat(10_000, calls...), 0.02)
}

func TestTheStageAloneEndsThoughAPlanStopsComing(t *testing.T) {
	m, stays, leaves := newModelledTrial(), callOf(50*microsecond, 90*microsecond), callOf(50*microsecond, 90*microsecond)
	for m.stage != timingAlone {
		m.repeat(1, stays, leaves)
	}
	m.repeat(1000, stays)
	assert.LessOrEqual(t, m.callsAlone, stageCalls)
}

func TestAFewStalledCallsDoNotSendTheHelpersAway(t *testing.T) {
	m, call := newModelledTrial(), callOf(50*microsecond, 70*microsecond)
	stalled := &modelledCall{call.plan, 900 * microsecond, call.alone}
	m.repeat(10_000, call, call, stalled)
	assert.Equal(t, timedCalls, m.callsAlone)
}

func TestAHandleFollowsItsTrial(t *testing.T) {
	b := newBackend(kernels.Available()[0])
	var now time.Duration
	b.trial.now = func() time.Duration { // so that sharing loses
		now += time.Duration(b.threads) * 100 * microsecond
		return now
	}
	h := handleOn(t, b, 2)
	// This is too small for any job to be shared, so a busy host cannot rest the helpers.
	tr := newTraining(t, rnn.Config{Cell: rnn.GRU, InputSize: 9, HiddenSize: 20, Layers: 1}, descriptor.SequenceConfig{Steps: 2, Batch: 9})
	tr.run(t, h)
	require.Equal(t, 2, b.threads)
	for range (callsBeforeTrials + 2*stageCalls) / 3 {
		tr.run(t, h)
	}
	assert.Equal(t, 1, b.threads)
	assert.Len(t, b.trial.plans, 3)
	require.Empty(t, b.team.helpers)

	assert.Zero(t, allocs.PerCall(func() {
		b.trial.callsLeft = 0
		for range 2 * stageCalls {
			b.trial.beginCall(b.trial.plans[0].plan, 2)
			b.trial.endCall()
		}
	}))
}
