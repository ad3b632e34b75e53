package cpu

import (
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/sched"
)

// A narrow layer's step is too short to share, but the layers of a stack can run side by side. Each
// has a worker, which takes it through a lap of some steps and then meets the others:
//
//	phase     0  1  2  3  4
//	layer 0   a  b  c            a, b and c are laps
//	layer 1      a  b  c
//	layer 2         a  b  c
//
// So a layer reads only rows that the one below wrote before the last barrier. Layer 2 may write
// over the output of layer 0. It is then a lap behind the rows that layer 1 reads, and behind the
// h from which layer 0 goes on. And layer 0 has stored its final h before layer 2 gets to that row.

// pipelineJob is the layers that run together, with their undivided plans.
type pipelineJob struct {
	layers   []forwardJob
	lapSteps int
}

// enqueue holds a layer of the chain back until the pipeline is full, and then runs them all.
func (b *backend) enqueue(layer *compute.Layer, isLast bool) {
	j, p := &b.pipelined, &b.layers.pipeline
	if j.layers = append(j.layers, forwardJob{layerJob{*layer, b.alone.of(layer)}}); len(j.layers) < p.depth && !isLast {
		return
	}
	if j.lapSteps = p.lapSteps; len(j.layers) > 1 && b.team.worthSharing(j.cycles()) {
		b.team.runInGroups(j, floatKernels(b.kernels, layer.Type), len(j.layers), len(j.layers), b.alone.scratchBytes)
	} else {
		for i := range j.layers {
			b.forwardLayer(&j.layers[i].layer, b.planOf(&j.layers[i].layer))
		}
	}
	j.layers = j.layers[:0]
}

func (j *pipelineJob) cycles() (cycles float64) {
	for i := range j.layers {
		cycles += j.layers[i].cycles
	}
	return cycles
}

func (j *pipelineJob) run(w *worker) {
	f, own := &w.forward, &j.layers[w.index]
	if w.resumed() {
		f.lap++
	} else {
		f.begin(w, own, 0)
		f.lap = -w.index
	}
	run := own.layer.Schedule.Runs[0]
	laps := checked.CeilDiv(run.Steps, j.lapSteps)
	if f.lap >= 0 && f.lap < laps {
		f.proceedThrough(firstSteps(run, (f.lap+1)*j.lapSteps, f.reverse))
	}
	if layersAbove := len(j.layers) - 1 - w.index; f.lap-layersAbove < laps-1 {
		w.meet()
	}
}

// firstSteps cuts a run down to the steps that are taken first.
func firstSteps(run sched.Run, steps int, reverse bool) sched.Run {
	if steps = min(steps, run.Steps); reverse {
		run.FirstRow += (run.Steps - steps) * run.Active
	}
	run.Steps = steps
	return run
}

// proceedThrough takes an undivided pass through those of a run's steps that it has not done.
func (f *forwardPass) proceedThrough(run sched.Run) {
	if fused := &f.plan.fused; fused.fusion == fusedStep {
		earliest := run.FirstRow
		if !f.reverse {
			earliest += f.stepsDone * run.Active
		}
		for position := range run.Active {
			fused.follow(&f.w.sequence, f.Layer, f.direction, position, trackOf(earliest+position, run.Active, run.Steps-f.stepsDone, f.reverse))
		}
		f.stepsDone = run.Steps
	}
	for f.stepsDone < run.Steps {
		f.advance(&run, f.positions)
	}
	if f.stepsDone == f.Schedule.Runs[0].Steps {
		f.finishStates()
	}
}
