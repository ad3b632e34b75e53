package cpu

// Workers that pair their steps share out each tier, but a pass has only one span of units. So each
// worker has a pass for each tier, with scratch of its own, and a phase takes one of them through one step.

// tierPasses is where a worker stands in a direction whose tiers are shared.
type tierPasses struct {
	passes     []forwardPass
	phasesDone int
}

func (j *forwardJob) runSharedTiers(w *worker) {
	own, count := &w.tiers, j.forward.tiers.count
	if !w.resumed() {
		j.beginTiers(w, j.split.share(&j.layer.Shape, w.index).directions.first)
	}
	f := &own.passes[inOrder(own.phasesDone%count, count, goesUp(own.phasesDone/count))]
	if f.units.count() > 0 {
		f.proceed()
	}
	if own.phasesDone++; own.phasesDone == count*j.layer.Schedule.Runs[0].Steps {
		if f.direction+1 == f.directions.end {
			return
		}
		w.beginLongWork()
		j.beginTiers(w, f.direction+1)
	}
	w.meet()
}

func (j *forwardJob) beginTiers(w *worker, direction int) {
	own, t := &w.tiers, j.forward.tiers
	if own.phasesDone = 0; len(own.passes) < t.count {
		own.passes = make([]forwardPass, t.count)
	}
	whole := newRecurrence(w, &j.layerJob, direction) // only once, since it clears what a pass sets up in the worker
	for index := range t.count {
		f := &own.passes[index]
		f.recurrence = whole
		f.units = t.partOf(&j.layer.Shape, index, j.split.units, w.index%j.split.units)
		if f.outputs = f.units; f.units.count() > 0 {
			f.open(j, index*j.forward.bytes)
		}
	}
}
