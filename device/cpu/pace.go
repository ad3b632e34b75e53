package cpu

import (
	"time"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
)

// Cores do not keep the same pace. One may be of a slower kind, or share its multipliers with
// another program for seconds on end. So a long job without barriers is divided by how fast each
// thread was in the last few. Only outputs are divided, so that has no effect on the results.
const (
	// For each thread. A shorter time says little, and to move its data between caches costs more than is gained.
	shortestStint = 50 * time.Microsecond
	// A thread that lost its processor seems slower than any core is.
	mostLead = 1.0 / 3
	// Of the latest job, against all before it.
	latestWeight = 0.5
	// With fewer units for each worker, rounding would cost more than uneven cores do.
	fewestPacedUnits = 4
)

// stint is a worker's part of a paced job, in fractions of the whole. It is zero in any other job.
type stint struct {
	from, to float64       // as offered
	taken    float64       // after rounding
	took     time.Duration // 0 unless its own thread did it
}

func (s *stint) isPaced() bool { return s.to > 0 }

func (s *stint) pace() float64 { return s.taken / float64(s.took) }

// part gives the worker's part of a total, cut at multiples of a unit.
func (w *worker) part(total, unit, workers int) span {
	part, s := evenPart(total, unit, workers, w.index), &w.stint
	if !s.isPaced() {
		return part
	}
	if units := checked.CeilDiv(total, unit); units >= fewestPacedUnits*workers {
		cut := func(fraction float64) int { return int(fraction*float64(units)+0.5) * unit }
		part = span{cut(s.from), cut(s.to)}.below(total)
	}
	s.taken = float64(part.count()) / float64(total)
	return part
}

// sharePaced is share for a job whose workers never meet, and may ask for their [worker.part].
func (t *team) sharePaced(size int) {
	workers := t.workers[:size]
	offerStints(workers)
	defer func() {
		for _, w := range workers {
			w.stint = stint{}
		}
	}()
	t.share(size, 1)
	learnPaces(workers)
}

func offerStints(workers []*worker) {
	var total, from float64
	for _, w := range workers {
		total += 1 + w.lead
	}
	for _, w := range workers {
		w.stint = stint{from: from, to: from + (1+w.lead)/total}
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
