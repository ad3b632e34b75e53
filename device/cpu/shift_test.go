package cpu

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/attention"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/host/affinity"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
)

type funcJob struct{ phase func(w *worker) }

func jobOf(phase func(w *worker)) job { return &funcJob{phase} }

func (j *funcJob) run(w *worker) { j.phase(w) }

// stall gives a team helpers that never run, unless a test starts them.
func stall(tm *team, helpers int) *team {
	for thread := 1; thread <= helpers; thread++ {
		tm.helpers = append(tm.helpers, &helper{team: tm, thread: thread})
	}
	return tm
}

func steadyTeam(t *testing.T) *team {
	tm := newTeam(affinity.Current())
	tm.turnout.steady = true
	t.Cleanup(tm.dismiss)
	return tm
}

// lockstep is a job of so many phases, each of which reads what all its group wrote in the
// one before. Its memory is plain, so the race detector checks every hand-over.
type lockstep struct {
	t                 *testing.T
	groupSize, phases int
	done              []int
	wrote             [][2]int
	during            func(w *worker, phase int)
}

func (j *lockstep) runOn(tm *team, size int) {
	j.done, j.wrote = make([]int, size), make([][2]int, size)
	tm.runInGroups(j, nil, size, j.groupSize, 0)
	for _, done := range j.done {
		require.Equal(j.t, j.phases, done)
	}
}

func (j *lockstep) run(w *worker) {
	phase, first := j.done[w.index], w.index/j.groupSize*j.groupSize
	assert.Equal(j.t, phase > 0, w.resumed())
	for other := first; other < first+j.groupSize; other++ {
		assert.Equal(j.t, phase, j.wrote[other][phase%2])
	}
	if j.during != nil {
		j.during(w, phase)
	}
	j.done[w.index]++
	j.wrote[w.index][(phase+1)%2] = phase + 1
	if phase+1 < j.phases {
		w.meet()
	}
}

// together makes a phase of two workers need two threads.
func together(pair chan struct{}, w *worker) {
	if w.index == 0 {
		pair <- struct{}{}
	} else {
		<-pair
	}
}

func TestTheCallerNeedsNoHelper(t *testing.T) {
	tm := stall(steadyTeam(t), 5)
	for _, groupSize := range []int{1, 2, 3, 6} {
		(&lockstep{t: t, groupSize: groupSize, phases: 4}).runOn(tm, 6)
	}
}

func TestALateHelperJoinsInTheMiddle(t *testing.T) {
	tm, pair := stall(steadyTeam(t), 1), make(chan struct{})
	(&lockstep{t: t, groupSize: 2, phases: 9, during: func(w *worker, phase int) {
		if phase == 4 && w.index == 0 {
			go tm.helpers[0].serve()
		}
		if phase >= 4 {
			together(pair, w)
		}
	}}).runOn(tm, 2)
}

func TestAnOldTicketOpensNothing(t *testing.T) {
	tm := stall(steadyTeam(t), 3)
	(&lockstep{t: t, groupSize: 4, phases: 3}).runOn(tm, 4)
	late := shift{team: tm, round: round(tm.helpers[0].round.Load()), workers: tm.workers, thread: 1}
	tryAll := func(*worker, int) {
		late.work()
		for phase := range uint64(3) {
			late.takeOver(late.workers, &late.workers[0].barrier, late.round.firstTicket()+phase)
		}
	}
	tryAll(nil, 0)
	(&lockstep{t: t, groupSize: 2, phases: 3, during: tryAll}).runOn(tm, 4)
	require.Zero(t, late.phases)
}

func TestAStallSendsTheHelperAwayUntilItsRestIsOver(t *testing.T) {
	tm, pair := newTeam(affinity.Current()), make(chan struct{})
	defer tm.dismiss()
	(&lockstep{t: t, groupSize: 2, phases: 7, during: func(w *worker, phase int) {
		if phase == 0 || phase == 6 {
			together(pair, w)
		}
		switch {
		case w.index > 0:
		case phase == 0:
			tm.turnout.lose(time.Hour)
		case phase == 1:
			assert.Equal(t, 1, tm.turnout.threads(2))
			tm.turnout.restsUntil = math.MaxInt64
		case phase == 5:
			assert.Eventually(t, tm.helpers[0].invitation.hasSleepers, time.Minute, time.Millisecond)
			tm.turnout.restsUntil = 0
		}
	}}).runOn(tm, 2)
}

func TestAWaitIsNoLossAfterALongPhaseAmongShortOnes(t *testing.T) {
	for _, isLong := range []bool{false, true} {
		tm, r := newTeam(affinity.Current()), newRound(1, 2, 2)
		tm.setUp(jobOf(func(w *worker) {
			if w.meet(); isLong {
				w.longSince = clock() - time.Hour
			}
		}), nil, 2, 0)
		own, b, ticket := tm.workers[0], &tm.workers[0].barrier, r.firstTicket()
		own.unclaimed.Store(ticket)
		b.open.set(ticket)
		s := shift{team: tm, round: r, workers: tm.workers, readAt: clock() - time.Hour, tickets: math.MaxInt32}
		require.True(t, s.try(own, b, ticket))
		go func() {
			assert.Eventually(t, b.open.hasSleepers, time.Minute, time.Millisecond)
			time.Sleep(2 * spinLimit)
			b.open.set(ticket + 1)
		}()
		s.await(b, ticket)
		assert.Equal(t, !isLong, tm.turnout.hasLosses())
	}
}

func TestAThreadSleepsWithinAJobOnlyOnceItsPatienceIsUsedUp(t *testing.T) {
	for _, patience := range []time.Duration{spinLimit, time.Hour} {
		for slow := range 2 {
			tm := steadyTeam(t)
			tm.processors = 2
			tm.turnout.spinTime.Store(int64(patience))
			var begun sync.WaitGroup
			begun.Add(2)
			tm.runInGroups(jobOf(func(w *worker) {
				begun.Done()
				if begun.Wait(); w.index != slow {
					return
				}
				awaited := [...]*signal{&tm.helpers[0].invitation, &w.barrier.open}[slow]
				if patience == spinLimit {
					assert.Eventually(t, awaited.hasSleepers, time.Minute, time.Millisecond)
				} else {
					assert.Never(t, awaited.hasSleepers, 100*spinLimit, spinLimit)
				}
			}), nil, 2, 1, 0)
			require.Eventually(t, tm.helpers[0].invitation.hasSleepers, time.Minute, time.Millisecond, "after the job")
		}
	}
}

func TestThreadsThatComeAndGoDoEachPhaseOnce(t *testing.T) {
	tm, r := steadyTeam(t), rand.New(rand.NewPCG(1, 2))
	tm.turnout.restsUntil = math.MaxInt64
	for range 1000 {
		groupSize := 1 + r.IntN(3)
		(&lockstep{t: t, groupSize: groupSize, phases: 1 + r.IntN(6), during: func(w *worker, _ int) {
			if w.index == 0 {
				tm.turnout.limit.Store(1 + r.Int32N(8))
			}
			runtime.Gosched()
		}}).runOn(tm, groupSize*(1+r.IntN(3)))
	}
}

func TestAPanicInAnyPhaseEndsTheJob(t *testing.T) {
	for _, tm := range []*team{steadyTeam(t), stall(steadyTeam(t), 3)} {
		for failing := range 4 * 3 {
			j := lockstep{t: t, groupSize: 2, phases: 3, during: func(w *worker, phase int) {
				if phase*4+w.index == failing {
					panic("fault")
				}
			}}
			require.PanicsWithValue(t, "fault", func() { j.runOn(tm, 4) })
			j.during = nil
			j.runOn(tm, 4)
		}
	}
}

func TestAHelpersPanicReachesTheCaller(t *testing.T) {
	tm, pair := steadyTeam(t), make(chan struct{})
	require.PanicsWithValue(t, "fault", func() {
		(&lockstep{t: t, groupSize: 2, phases: 3, during: func(w *worker, phase int) {
			if together(pair, w); phase == 1 && w.index == 1 {
				panic("fault")
			}
		}}).runOn(tm, 2)
	})
}

// handedOver is a back end whose helpers never run. Instead, before each phase of the caller's
// own, passing threads do the open phase of workers drawn at random.
type handedOver struct {
	*backend
	random *rand.Rand
}

func (b handedOver) Forward(layer *compute.Layer) {
	j := &b.forward
	j.setUp(layer, b.planOf(layer))
	b.handOver(j, &j.layerJob, j.forward.workerBytes())
	j.storeDeferredH(layer)
}

func (b handedOver) Backward(layer *compute.Layer) {
	j := &b.backward
	j.setUp(layer, b.planOf(layer))
	b.handOver(j, &j.layerJob, j.backward.bytes)
}

func (b handedOver) handOver(j job, layer *layerJob, scratchBytes int) {
	tm, size, groupSize := b.team, layer.split.workers(), layer.split.units
	tm.runInGroups(jobOf(func(w *worker) {
		for i := 0; w.index == 0 && i < size-1; i++ {
			other := tm.workers[1+b.random.IntN(size-1)]
			meeting := &tm.workers[other.index/groupSize*groupSize].barrier
			var passing sync.WaitGroup
			passing.Go(func() {
				defer enterThreadState().leave()
				(&shift{team: tm, round: newRound(tm.rounds, size, groupSize), thread: 1}).try(other, meeting, meeting.open.load())
			})
			passing.Wait()
		}
		j.run(w)
	}), floatKernels(b.kernels, layer.layer.Type), size, groupSize, scratchBytes)
}

func TestHandOversLeaveTheBitsAlone(t *testing.T) {
	batch := descriptor.SequenceConfig{Steps: 9, Batch: 7, Lengths: []int{3, 0, 9, 7, 7, 1, 9}}
	for _, config := range []rnn.Config{
		{Cell: rnn.LSTM, InputSize: 9, HiddenSize: 70, Layers: 2, Bidirectional: true, ProjectionSize: 19},
		{Cell: rnn.GRU, InputSize: 5, HiddenSize: 67, Layers: 1, Bidirectional: true},
	} {
		want := newTraining(t, config, batch).run(t, dividedHandle(t, division{1, 1, 1}))
		for _, d := range divisions {
			b := handedOver{dividedBackend(kernels.Available()[0], d), rand.New(rand.NewPCG(1, 2))}
			stall(b.team, d.workers()-1)
			require.Equal(t, want, newTraining(t, config, batch).run(t, handleOn(t, b, d.workers())), "%+v of %+v", d, config)
		}
	}
}

func TestNoKindOfJobNeedsAHelper(t *testing.T) {
	const threads = 3
	b := newBackend(kernels.Available()[0])
	stall(b.team, threads-1).turnout.steady = true
	stalled, alone := handleOn(t, b, threads), handleOn(t, newBackend(b.kernels), 1)
	config, batch := rnn.Config{Cell: rnn.GRU, InputSize: 100, HiddenSize: 100, Layers: 2}, descriptor.SequenceConfig{Steps: 20, Batch: 80}
	require.Equal(t, newTraining(t, config, batch).run(t, alone), newTraining(t, config, batch).run(t, stalled))

	drop := func(h device.Handle) problem.Values {
		p := problem.Dropout{Type: descriptor.Float32, Dims: []int{1 << 17}, Masks: problem.Masks{Rate: 0.3, Generator: dropout.Philox}}
		instance, err := p.Load(problem.Target{Handle: h, Face: problem.Go{}})
		require.NoError(t, err)
		defer func() { require.NoError(t, instance.Close()) }()
		return fenceAfter.pass(t, instance)
	}
	rounds := b.team.rounds
	require.Equal(t, drop(alone), drop(stalled))
	require.Greater(t, b.team.rounds, rounds)
}

// Without projections, every job that could take a helper is attention's own.
func TestAttentionNeedsNoHelper(t *testing.T) {
	const threads = 3
	b := newBackend(kernels.Available()[0])
	stall(b.team, threads-1).turnout.steady = true
	p := problem.AttentionVariant{
		Config:       attention.Config{Heads: 2, QuerySize: 3, KeySize: 3, ValueSize: 2},
		QueryLengths: []int{200, 0, 70}, KeyLengths: []int{300, 5, 100},
	}
	p.Masks[attention.WeightDropout].Rate = 0.3
	stalled, alone := loadAttention(t, handleOn(t, b, threads), p), loadAttention(t, handleOn(t, newBackend(b.kernels), 1), p)
	for _, stage := range []problem.Stage{problem.AttentionForward, problem.AttentionBackwardData} {
		rounds := b.team.rounds
		require.NoError(t, errors.Join(stalled.Run(stage), alone.Run(stage)))
		require.Greater(t, b.team.rounds, rounds, "%s asked for no helper", stage)
		require.Equal(t, must(alone.Read(stage)), must(stalled.Read(stage)))
	}
}
