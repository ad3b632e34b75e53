package cpu

import (
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// A narrow layer with a wide input and few sequences has too little to divide, though most of its work
// is W·x, which need not wait for any step. So the first worker takes all the steps, and the others feed
// it the input sums, a lap of some steps ahead. When it has finished its lap it joins them:
//
//	phase       0      1          2          3
//	worker 0    W·a    steps a    steps b    steps c       a, b and c are laps
//	                   W·b        W·c
//	the rest    W·a    W·b        W·c
//
// The sums are in the first worker's scratch, which has room for two laps: the one that is read, and the
// one that is written. Each line of sums has one writer, since they are claimed from a counter.
//
// A claim is some rows. If W outgrows the cache, every claim would read all of it from afar. So its units
// are then cut into strips, and the counter goes through a lap's rows for one strip after another.

type feedingJob struct {
	forwardJob
	sums [2]operand // for laps in turn

	_       cpu.CacheLinePad
	claimed atomic.Int64 // rows of strips, in the order of time
	_       cpu.CacheLinePad
}

func (b *backend) feedLayer(layer *compute.Layer, plan *layerPlan) {
	j, sums := &b.fed, plan.forward.inputSums.in(b.team.scratch)
	j.setUp(layer, plan)
	update(&j.sums, &[...]operand{sums, sums.At(j.lapRows(), 0)})
	j.claimed.Store(0)
	b.team.runInGroups(j, floatKernels(b.kernels, layer.Type), plan.feeding.workers, plan.feeding.workers, plan.forward.bytes)
}

func (j *feedingJob) lapRows() int { return j.feeding.lapSteps * j.layer.Schedule.Runs[0].Active }

// lap gives the rows of a lap, counted in the order of time.
func (j *feedingJob) lap(index int) span {
	return span{index * j.lapRows(), (index + 1) * j.lapRows()}.below(j.layer.Schedule.Rows)
}

// asTheyLie gives some rows that are counted in the order of time by their places in memory.
func (j *feedingJob) asTheyLie(rows span) span {
	if all := j.layer.Schedule.Rows; j.layer.Reverse {
		return span{all - rows.end, all - rows.first}
	}
	return rows
}

func (j *feedingJob) run(w *worker) {
	f := &w.forward
	if w.resumed() {
		f.lap++
	} else {
		f.begin(w, &j.forwardJob, 0)
		f.lap = -1
	}
	if w.index == 0 && f.lap >= 0 {
		f.chunk, f.sums = j.asTheyLie(j.lap(f.lap)), j.sums[f.lap%2]
		f.proceedThrough(firstSteps(j.layer.Schedule.Runs[0], (f.lap+1)*j.feeding.lapSteps, f.reverse))
	}
	next := j.lap(f.lap + 1)
	if next.count() == 0 {
		return
	}
	m, sums := &f.weights[inputSide], j.sums[(f.lap+1)%2]
	for claim, strip := j.claim(w, next); claim.count() > 0; claim, strip = j.claim(w, next) {
		rows, groups := j.asTheyLie(claim), j.groupsOf(w, strip)
		x := m.staged(w, f.plan.staged[inputSide], f.at(&f.X, rows.first, 0), rows.count())
		m.apply(w, sums.At(rows.first-j.asTheyLie(next).first, groups.first*len(m.gates)*kernels.PanelBytes), x, rows.count(), groups, groups.first)
	}
	w.meet()
}

// groupsOf gives the last strip the groups that are left over.
func (j *feedingJob) groupsOf(w *worker, strip int) span {
	groups := span{strip * j.feeding.stripGroups, (strip + 1) * j.feeding.stripGroups}
	if strip == j.feeding.laterStrips {
		groups.end = panelsOf(j.layer.Hidden, w.float.Size)
	}
	return groups
}

// claim takes fewer rows as a lap runs out, so that the workers finish it together.
func (j *feedingJob) claim(w *worker, lap span) (rows span, strip int) {
	strips := 1 + j.feeding.laterStrips
	for {
		claimed := int(j.claimed.Load())
		done, left := claimed-lap.first*strips, lap.end*strips-claimed
		first := lap.first + done%lap.count()
		rows = span{first, first + checked.RoundUp(checked.CeilDiv(left, 2*j.feeding.workers), w.float.MR)}.below(lap.end)
		if rows.count() == 0 || j.claimed.CompareAndSwap(int64(claimed), int64(claimed+rows.count())) {
			return rows, done / lap.count()
		}
	}
}
