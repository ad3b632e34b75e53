package cpu

import (
	"math"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
)

// pipeline is which layers of a chain run side by side. The zero one has none.
type pipeline struct {
	first    int // layer, which is 1 if the bottom one is better shared out alone
	depth    int // layers at a time, but for those that are left at the top
	lapSteps int
}

// A lap is kept well under the time after which a thread that waits for it would sleep.
const longestLapCycles = 250_000

// canPipeline leaves out sequences that end early, whose final h would be written over too soon,
// and steps of two stages, whose layers share the rows between those.
func canPipeline(work compute.Work, plans *layerPlans) bool {
	shape := &work.Layers[0]
	return work.Chain > 1 && shape.Schedule != nil && shape.Directions == 1 && len(shape.Schedule.Runs) == 1 && len(plans.first.stages) == 1
}

// cheapestPipeline gives the zero one unless another clearly beats the layers' own divisions, since
// the model makes too much of their barriers.
func (m *machine) cheapestPipeline(work compute.Work, plans *layerPlans, threads int) (best pipeline) {
	const margin = 0.85
	bottomDivided, laterDivided := m.sharedCycles(&work.Layers[0], &plans.first), m.sharedCycles(&work.Layers[1], &plans.later)
	least := margin * (bottomDivided + float64(work.Chain-1)*laterDivided)
	later := newLapCosts(&work.Layers[1], plans.later.cycles)
	for first, slowest := range [...]lapCosts{later.orSlower(newLapCosts(&work.Layers[0], plans.first.cycles)), later} {
		layers := work.Chain - first
		p := pipeline{first: first, depth: min(layers, threads, largestGroup)}
		if p.depth < 2 {
			continue
		}
		p.lapSteps = slowest.bestLap(p.depth)
		cycles := float64(first)*bottomDivided + slowest.cycles(p.depth, p.lapSteps) + float64(layers/p.depth-1)*later.cycles(p.depth, p.lapSteps)
		if rest := layers % p.depth; rest == 1 {
			cycles += laterDivided
		} else if rest > 1 {
			cycles += later.cycles(rest, p.lapSteps)
		}
		if cycles < least {
			best, least = p, cycles
		}
	}
	return best
}

// sharedCycles gives the time of a layer that has the threads to itself.
func (m *machine) sharedCycles(shape *compute.Shape, plan *layerPlan) float64 {
	if plan.feeding.workers > 0 {
		return plan.feeding.cycles
	}
	return m.cycles(shape, plan.split)
}

// lapCosts is the cycles of a layer that one thread takes through laps. Each of those reads W anew.
type lapCosts struct {
	steps        int
	step, readsW float64
}

func newLapCosts(shape *compute.Shape, cycles float64) lapCosts {
	steps := shape.Schedule.Runs[0].Steps
	return lapCosts{steps, cycles * straggling / float64(steps), float64(shape.Input) * float64(lineBytes(shape)) / nearBytesPerCycle}
}

func (c lapCosts) orSlower(other lapCosts) lapCosts {
	return lapCosts{c.steps, max(c.step, other.step), max(c.readsW, other.readsW)}
}

func (c lapCosts) start(depth int) float64 {
	return meetingCycles(depth) + c.readsW
}

// bestLap weighs the start of each lap against the top layer's wait, for a lap of each one below it.
func (c lapCosts) bestLap(depth int) (steps int) {
	return int(max(1, min(math.Sqrt(float64(c.steps)*c.start(depth)/(float64(depth-1)*c.step)), longestLapCycles/c.step)))
}

func (c lapCosts) cycles(depth, lapSteps int) float64 {
	phases := checked.CeilDiv(c.steps, lapSteps) + depth - 1
	return cyclesToStart(depth) + float64(phases)*(c.start(depth)+float64(lapSteps)*c.step)
}
