package cpu

import (
	"math"
	"time"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
)

// Cores do not keep the same pace. One may be of a slower kind, or share its multipliers with
// another program for seconds on end. So a long job is divided by how fast each thread was in
// the last few. Only outputs are divided, so that has no effect on the results.
const (
	// For each thread. A shorter time says little, and to move its data between caches costs more than is gained.
	shortestStint = 50 * time.Microsecond
	// Each phase is timed, and a shorter one would notice that.
	shortestTimedPhase = 4 * time.Microsecond
	// A thread that lost its processor seems slower than any core is. This also bounds a worker's scratch.
	mostLead = 1.0 / 3
	// Of the latest job, against all before it.
	latestWeight = 0.5
	// With fewer units for each worker, rounding would cost more than uneven cores do.
	fewestPacedUnits = 4
)

// stint is a worker's part of a paced job, in fractions of the whole. It is zero in any other job.
type stint struct {
	from, to float64 // as offered
	taken    float64 // after rounding
	took     time.Duration
}

func (s *stint) isPaced() bool { return s.to > 0 }

func (s *stint) pace() float64 { return s.taken / float64(s.took) }

// part gives the worker's part of a total, cut at multiples of a unit.
func (w *worker) part(total, unit, workers int) span {
	part, s := fairPart(total, unit, workers, w.index), &w.stint
	if !s.isPaced() {
		return part
	}
	units := checked.CeilDiv(total, unit)
	if units >= fewestPacedUnits*workers {
		// Most work on a short last unit takes as long as on a whole one.
		const sparedShare = 1.0 / 3
		work := float64(units) - sparedShare*float64(units*unit-total)/float64(unit)
		cut := func(fraction float64) int { return int(fraction*work+0.5) * unit }
		if part = (span{cut(s.from), cut(s.to)}).below(total); w.index == workers-1 {
			part.end = total
		}
	}
	s.taken = float64(checked.CeilDiv(part.count(), unit)) / float64(units)
	return part
}

// largestPart gives the most that [worker.part] may.
func largestPart(total, unit, workers int) span {
	units := float64(checked.CeilDiv(total, unit))
	return span{0, (int(units*(1+mostLead)/float64(workers)) + 2) * unit}.below(total)
}

// sharePaced is share for a job whose workers may ask for their [worker.part].
func (t *team) sharePaced(size, groupSize int) {
	workers := t.workers[:size]
	offerStints(workers)
	defer func() {
		for _, w := range workers {
			w.stint = stint{}
		}
	}()
	t.share(size, groupSize)
	learnPaces(workers)
}

// offerStints centres the leads, which jobs of other sizes may have left off centre.
func offerStints(workers []*worker) {
	var mean, from float64
	count, farthest := float64(len(workers)), mostLead
	for _, w := range workers {
		mean += w.lead / count
	}
	for _, w := range workers {
		farthest = max(farthest, math.Abs(w.lead-mean))
	}
	for _, w := range workers {
		w.stint = stint{from: from, to: from + (1+(w.lead-mean)*mostLead/farthest)/count}
		from = w.stint.to
	}
}

func learnPaces(workers []*worker) {
	var mean float64
	for _, w := range workers {
		if w.stint.taken == 0 || w.stint.took == 0 {
			return
		}
		mean += w.stint.pace() / float64(len(workers))
	}
	for _, w := range workers {
		lead := min(max(w.stint.pace()/mean-1, -mostLead), mostLead)
		w.lead += latestWeight * (lead - w.lead)
	}
}
