package cpu

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/rnn"
)

func newWorkers(count int) (workers []*worker) {
	for index := range count {
		workers = append(workers, &worker{index: index})
	}
	return workers
}

func TestPacedPartsMakeUpTheWhole(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		workers, total, unit := newWorkers(2+r.IntN(63)), 1+r.IntN(1<<r.IntN(31)), pick(r, 1, 6, 16)
		for _, w := range workers {
			w.lead = mostLead * (2*r.Float64() - 1)
		}
		offerStints(workers)
		end := 0
		for _, w := range workers {
			part := w.part(total, unit, len(workers))
			require.Equal(t, end, part.first)
			require.GreaterOrEqual(t, part.count(), 0)
			require.True(t, part.end == total || part.end%unit == 0)
			end = part.end
		}
		require.Equal(t, total, end)
	}
}

// jobOnCores gives the rows that each of some simulated cores took, which need so long for a row.
func jobOnCores(workers []*worker, rowTimes ...time.Duration) (rows []int) {
	offerStints(workers)
	for i, w := range workers {
		rows = append(rows, w.part(120, 1, len(workers)).count())
		w.stint.took = time.Duration(rows[i]) * rowTimes[i]
	}
	learnPaces(workers)
	return rows
}

func TestSlowCoresSoonGetLessAndThenTheirShareAgain(t *testing.T) {
	workers := newWorkers(4)
	settled := func(rowTimes ...time.Duration) (rows []int) {
		for range 8 {
			rows = jobOnCores(workers, rowTimes...)
		}
		return rows
	}
	require.Equal(t, []int{40, 20, 40, 20}, settled(100, 200, 100, 200))
	require.Equal(t, []int{30, 30, 30, 30}, settled(100, 100, 100, 100))
}

func TestAStalledThreadKeepsMostOfItsShare(t *testing.T) {
	workers := newWorkers(2)
	jobOnCores(workers, time.Microsecond, time.Second)
	require.Equal(t, []int{70, 50}, jobOnCores(workers, 100, 100))
}

func TestAPartThatAnotherThreadDidTeachesNothing(t *testing.T) {
	workers := newWorkers(2)
	jobOnCores(workers, 100, 0)
	require.Equal(t, []int{60, 60}, jobOnCores(workers, 100, 100))
}

func TestPacesLeaveTheBitsAlone(t *testing.T) {
	const threads = 3
	tr := newTraining(t, rnn.Config{Cell: rnn.GRU, InputSize: 150, HiddenSize: 90, Layers: 1}, descriptor.SequenceConfig{Steps: 30, Batch: 23})
	want := tr.run(t, dividedHandle(t, division{1, 1, 1}))
	b := dividedBackend(kernels.Available()[0], division{1, 1, 1})
	b.team.grow(threads)
	h := handleOn(t, b, threads)
	for fast := range threads {
		for _, w := range b.team.workers {
			w.lead = -mostLead
		}
		b.team.workers[fast].lead = mostLead
		require.Equal(t, want, tr.run(t, h))
		require.Equal(t, threads, b.gradients.workers)
		require.GreaterOrEqual(t, durationOf(b.gradients.cycles()/threads), shortestStint)
	}
}
