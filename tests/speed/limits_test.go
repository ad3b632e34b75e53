package speed

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// reportShareOfLimits has calls take turns with three loops on as many threads. One does as many FMAs and nothing
// else. One reads only a pass's R, as often as the steps must. The last reads all the weights, once for each of a call's
// passes over them. The limit is the first loop's time, but for the steps that the second takes longer for. In a
// call of few rows it is the time to read: the last loop's, and the second's for the steps after the first.
//
// A shared host's speed changes from moment to moment, so all are compared at their best turns
// and at their median ones. The turns last as long as the benchmark did.
func reportShareOfLimits(b *testing.B, h device.Handle, run func() error, s shape) {
	const leastTurnFlops = 1e9
	set, threads := setOf(b, h), testkit.Must(h.Threads())
	if set.Peak == nil { // there are no vector kernels
		return
	}
	calls, weightBytes := int(math.Ceil(leastTurnFlops/s.flops())), 4*s.weights()
	flops, passes := float64(calls)*s.flops(), []device.Buffer{noise(b, weightBytes, 1)}
	if s.mode == rnn.Training {
		passes = append(passes, passes[0], noise(b, weightBytes, 1)) // the last is their gradient
	}
	call := func(times int) {
		for range times {
			if err := run(); err != nil {
				b.Fatal(err)
			}
		}
	}
	var ours, peak, readR, readAll []float64
	for start := time.Now(); len(ours) == 0 || time.Since(start) < b.Elapsed(); {
		peak = append(peak, secondsOnEach(threads, func(int) { set.Peak(&kernels.Span{Count: int(flops) / set.PeakFlops / threads}) }))
		reading{passes, weightBytes, 1, false}.seconds(set, threads) // to warm the caches, as the untimed call does
		readAll = append(readAll, reading{passes, weightBytes, calls, false}.seconds(set, threads))
		readR = append(readR, reading{passes[:1], s.recurrentBytes(), calls * s.readingsOfR(), true}.seconds(set, threads))
		call(1) // to wake the helpers, since the loops' threads are not timed until they have started either
		ours = append(ours, secondsOf(func() { call(calls) }))
	}
	for _, turns := range [][]float64{ours, peak, readR, readAll} {
		slices.Sort(turns)
	}
	b.ReportMetric(flops/peak[0]/1e9, "peak-GFLOP/s")
	b.ReportMetric(float64(calls*s.readingsOfR()*s.recurrentBytes())/readR[0]/1e9, "R-GB/s")
	b.ReportMetric(float64(calls*len(passes)*weightBytes)/readAll[0]/1e9, "weights-GB/s")
	firstStep := s
	firstStep.steps = 1
	laterShare := 1 - float64(firstStep.readingsOfR())/float64(s.readingsOfR())
	for suffix, turn := range map[string]int{"": 0, "-median": len(ours) / 2} {
		limit := max(peak[turn]+max(0, readR[turn]-s.recurrentShare()*peak[turn]), readAll[turn]+laterShare*readR[turn])
		b.ReportMetric(100*peak[turn]/ours[turn], "%peak"+suffix)
		b.ReportMetric(100*limit/ours[turn], "%limit"+suffix)
	}
}

// recurrentBytes is the size of one pass's R.
func (s shape) recurrentBytes() int { return 4 * s.cell.Gates() * s.hidden * s.hidden }

// recurrentShare gives the part of the flops that is in products with R which must wait for the one before.
func (s shape) recurrentShare() float64 {
	share := float64(s.layers*s.directions*s.recurrentBytes()/4) / float64(s.weights())
	if s.mode == rnn.Training { // those for R's gradient need not
		return share * 2 / 3
	}
	return share
}

// readingsOfR counts one for each such product, but only every second of any that might go by tiers.
func (s shape) readingsOfR() int {
	readings := s.steps
	if s.batch <= 4 && s.steps >= 8 && s.directions*s.recurrentBytes() >= 512<<10 {
		readings = s.steps/2 + 1
	}
	if s.mode == rnn.Training {
		readings += s.steps
	}
	return readings * s.layers * s.directions
}

// reading is a loop over the first bytes of some buffers, which threads share out.
type reading struct {
	buffers      []device.Buffer
	bytes, times int
	// As steps do, which so start on what the cache still has. Calls cannot, since their layers come in order.
	goesBackAndForth bool
}

func (r reading) seconds(set *kernels.Set, threads int) float64 {
	const blockBytes = 64 << 10
	ownBytes := r.bytes / threads &^ (kernels.PanelBytes - 1)
	return secondsOnEach(threads, func(thread int) {
		var blocks []kernels.Span
		for _, buffer := range r.buffers {
			for done := 0; done < ownBytes; done += blockBytes {
				blocks = append(blocks, kernels.Span{Src: buffer.Addr().Plus(thread*ownBytes + done), Count: min(blockBytes, ownBytes-done)})
			}
		}
		for range r.times {
			for i := range blocks {
				set.Read(&blocks[i])
			}
			if r.goesBackAndForth {
				slices.Reverse(blocks)
			}
		}
	})
}

// secondsOnEach gives the time that the work would take if it were divided by each thread's pace.
func secondsOnEach(threads int, work func(thread int)) float64 {
	var running sync.WaitGroup
	var arrived atomic.Int64
	seconds, pace := make([]float64, threads), 0.0
	for thread := range threads {
		running.Go(func() {
			// They start together, or loops that ran one after another would count as parallel.
			for arrived.Add(1); arrived.Load() < int64(threads); {
				kernels.Pause()
			}
			seconds[thread] = secondsOf(func() { work(thread) })
		})
	}
	running.Wait()
	for _, own := range seconds {
		pace += 1 / own
	}
	return float64(threads) / pace
}

func secondsOf(work func()) float64 {
	start := time.Now()
	work()
	return time.Since(start).Seconds()
}

// setOf gives the kernels that a handle runs, which RNNSHIM_KERNELS may have chosen.
func setOf(b *testing.B, h device.Handle) *kernels.Set {
	info, err := h.Info()
	require.NoError(b, err)
	sets := kernels.Available()
	return sets[slices.IndexFunc(sets, func(set *kernels.Set) bool { return set.Name == info.Kernels })]
}
