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
// else. One reads only a pass's R, as often as the steps do. The last reads all the weights once for each of a call's
// passes over them. The limit is the first loop's time, but for the steps that the second takes longer for; or the last's, if that is more.
//
// A shared host's speed changes from moment to moment, so all are compared at their best turns
// and at their median ones. The turns last as long as the benchmark did.
func reportShareOfLimits(b *testing.B, h device.Handle, run func() error, s shape) {
	const leastTurnFlops = 1e9
	set, threads := setOf(b, h), testkit.Must(h.Threads())
	if set.Peak == nil { // there are no vector kernels
		return
	}
	calls := int(math.Ceil(leastTurnFlops / s.flops()))
	flops, reads := float64(calls)*s.flops(), calls*s.recurrentProducts()
	weights, gradients := noise(b, 4*s.weights(), 1), noise(b, 4*s.weights(), 1)
	passes := []device.Buffer{weights}
	if s.mode == rnn.Training {
		passes = append(passes, weights, gradients)
	}
	secondsToRead := func(times, bytes int, buffers ...device.Buffer) float64 {
		ownBytes := bytes / threads &^ (kernels.PanelBytes - 1)
		return secondsOnEach(threads, func(thread int) {
			own := &kernels.Span{Count: ownBytes}
			for range times {
				for _, buffer := range buffers {
					own.Src = buffer.Addr().Plus(thread * ownBytes)
					set.Read(own)
				}
			}
		})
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
		secondsToRead(1, 4*s.weights(), passes...) // as the untimed call below warms the caches
		readAll = append(readAll, secondsToRead(calls, 4*s.weights(), passes...))
		readR = append(readR, secondsToRead(reads, s.recurrentBytes(), weights))
		call(1) // to wake the helpers, since the loops' threads are not timed until they have started either
		ours = append(ours, secondsOf(func() { call(calls) }))
	}
	for _, turns := range [][]float64{ours, peak, readR, readAll} {
		slices.Sort(turns)
	}
	recurrentShare := float64(reads*s.batch*s.recurrentBytes()/2) / flops // two operations for four bytes
	b.ReportMetric(flops/peak[0]/1e9, "peak-GFLOP/s")
	b.ReportMetric(float64(reads*s.recurrentBytes())/readR[0]/1e9, "read-GB/s")
	for suffix, turn := range map[string]int{"": 0, "-median": len(ours) / 2} {
		limit := max(peak[turn]+max(0, readR[turn]-recurrentShare*peak[turn]), readAll[turn])
		b.ReportMetric(100*peak[turn]/ours[turn], "%peak"+suffix)
		b.ReportMetric(100*limit/ours[turn], "%limit"+suffix)
	}
}

// recurrentBytes is the size of one pass's R.
func (s shape) recurrentBytes() int { return 4 * s.cell.Gates() * s.hidden * s.hidden }

// recurrentProducts counts the products with R that must wait for the one before.
func (s shape) recurrentProducts() int {
	if s.mode == rnn.Training {
		return 2 * s.steps * s.layers * s.directions
	}
	return s.steps * s.layers * s.directions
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
