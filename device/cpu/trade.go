package cpu

// A direction's steps cannot be divided, but two threads of different paces still finish a layer's two
// together if they trade them on the way. If one takes 60 steps in the time that the other takes 40:
//
//	          phase 0                 phase 1
//	thread 0  forward, steps 0-59     reverse, steps 40-99
//	thread 1  reverse, steps 0-39     forward, steps 60-99
//
// Each pass stays in the worker that began it, with its scratch. In the second phase the two workers
// run each other's, and the barrier hands those over whole.

// The trade costs a barrier, and moves the weights to the other cache.
const (
	fewestTradedSteps = 16
	leastTradedLead   = 0.05
)

// stepsBeforeTrade gives all of them if the paces are too close for a trade to pay. The two workers agree on that.
func (w *worker) stepsBeforeTrade(steps int) int {
	own := w.part(steps, 1, 2).count()
	if gap := 2*own - steps; float64(max(gap, -gap)) >= leastTradedLead*float64(steps) {
		w.meet()
		return own
	}
	w.stint.taken = 0.5
	return steps
}

func (j *forwardJob) runTrading(w *worker) {
	run := j.layer.Schedule.Runs[0]
	if w.resumed() {
		w.partner.forward.proceedThrough(run)
		return
	}
	f := &w.forward
	f.begin(w, j, w.index)
	f.proceedThrough(firstSteps(run, w.stepsBeforeTrade(run.Steps), f.reverse))
}

func (j *backwardJob) runTrading(w *worker) {
	run := &j.layer.Schedule.Runs[0]
	if w.resumed() {
		w.partner.backward.proceed()
		return
	}
	w.backward.begin(w, j, w.index)
	if steps := w.stepsBeforeTrade(run.Steps); steps < run.Steps {
		w.backward.proceedIn(run, steps)
	} else {
		w.backward.proceed()
	}
}
