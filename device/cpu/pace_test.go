package cpu

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute"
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
			w.lead = mostLead * pick(r, -1, -1, 1, 2*r.Float64()-1)
		}
		offerStints(workers)
		end := 0
		for _, w := range workers {
			part := w.part(total, unit, len(workers))
			require.Equal(t, end, part.first)
			require.GreaterOrEqual(t, part.count(), 0)
			require.LessOrEqual(t, part.count(), largestPart(total, unit, len(workers)).count())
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

// unevenJob takes longer on each worker than on the one before.
type unevenJob struct{}

func (unevenJob) run(w *worker) {
	w.part(120, 1, 2)
	time.Sleep(time.Duration(1+w.index) * time.Millisecond)
}

func TestAPacedJobLearnsFromItsWorkersTimes(t *testing.T) {
	b := dividedBackend(kernels.Available()[0], division{1, 1, 1})
	handleOn(t, b, 2)
	b.team.setUp(unevenJob{}, &b.kernels.Float32, 2, 0)
	b.team.sharePaced(2, 1)
	first, second := b.team.workers[0], b.team.workers[1]
	require.NotZero(t, first.lead) // its sign would depend on the host
	require.InDelta(t, -first.lead, second.lead, 1e-9)
}

func TestPacedProductsKeepTheirBits(t *testing.T) {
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

// unevenCores has one thread as fast as can be in every layer, and the others as slow.
type unevenCores struct {
	fencedScratch
	fast  int
	paced *int // layers
}

func newUnevenCores(t *testing.T, d division, fast int) unevenCores {
	b := dividedBackend(kernels.Available()[0], d)
	b.machine.productBytesPerCycle = 1e-3 // so that no layer is too short
	b.team.grow(d.workers())
	return unevenCores{fencedScratch{b, t, map[fusion]bool{}}, fast, new(int)}
}

func (u unevenCores) skew(layer *compute.Layer) {
	for _, w := range u.team.workers {
		w.lead = -mostLead
	}
	if u.team.workers[u.fast].lead = mostLead; u.planOf(layer).isPaced {
		*u.paced++
	}
}

func (u unevenCores) Forward(layer *compute.Layer) {
	u.skew(layer)
	u.backend.Forward(layer)
	if plan := u.planOf(layer); plan.isPaced && plan.split.directions == 1 {
		area := func(s share) int { return s.positions.count() * s.units.count() }
		require.Greater(u.t, area(u.team.workers[u.fast].forward.share), area(plan.split.share(&layer.Shape, u.fast)))
	}
}

func (u unevenCores) Backward(layer *compute.Layer) {
	u.skew(layer)
	u.backend.Backward(layer)
}

func TestPacedLayersKeepTheirBitsAndStayInTheirScratch(t *testing.T) {
	count := uint64(6)
	if testing.Short() {
		count = 2
	}
	for name, c := range map[string]struct {
		split                division
		hidden, batch, steps int
	}{
		"units":                 {division{1, 1, 2}, 130, 2, 3},
		"units among three":     {division{1, 1, 3}, 200, 1, 2},
		"sequences":             {division{1, 3, 1}, 17, 25, 3},
		"directions":            {division{2, 1, 1}, 33, tinyBatch + 1, 18},
		"directions, and fused": {division{2, 1, 1}, 9, 2, 40},
	} {
		for seed := range count {
			p := edgeProblem(seed)
			if seed%2 == 1 {
				p = edgeVariant(seed)
			}
			config := &p.Config
			config.HiddenSize, config.InputSize, config.SkipInput, config.ProjectionSize = c.hidden, min(config.InputSize, 129), false, 0
			if p.Lengths = slices.Repeat([]int{c.steps}, c.batch); c.split.directions > 1 {
				config.Bidirectional, config.Reverse = true, false
			}
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				cores := newUnevenCores(t, c.split, int(seed/2)%c.split.workers())
				verifyShared(t, cores.kernels, p, handleOn(t, cores, c.split.workers()))
				require.Positive(t, *cores.paced)
			})
		}
	}
}

func TestDirectionsAreTradedOnlyBetweenUnevenCores(t *testing.T) {
	for lead, want := range map[float64][]int{0: {100, 100}, 0.02: {100, 100}, 0.2: {60, 40}, -0.2: {40, 60}} {
		workers := newWorkers(2)
		workers[0].lead, workers[1].lead = lead, -lead
		offerStints(workers)
		for i, w := range workers {
			require.Equal(t, want[i], w.stepsBeforeTrade(100), lead)
			require.Equal(t, want[i] < 100, w.resumes, lead)
		}
	}
}
