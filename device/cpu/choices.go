package cpu

import (
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
)

// choices is the CPU's part of a plan.
type choices struct {
	// How many threads a call gets depends on what else is running then. So the layers are
	// planned for the most that it may have, then for a quarter fewer, and so on down to one.
	layers []layerPlans
	// attentionBytes is each thread's scratch.
	attentionBytes int
}

func (*choices) IsChoices() {}

// layerPlans is the first layer's plan and the others', for so many threads.
type layerPlans struct {
	threads      int
	first, later layerPlan
	pipeline     pipeline
	scratchBytes int // negative if it overflows
}

func (p *layerPlans) of(layer *compute.Layer) *layerPlan {
	if layer.Later {
		return &p.later
	}
	return &p.first
}

// alone gives the plans for one thread.
func (c *choices) alone() *layerPlans { return &c.layers[len(c.layers)-1] }

func (b *backend) Choose(work compute.Work, threads int) (compute.Choices, error) {
	hasLayers := work.Layers[0].Schedule != nil
	if !hasLayers && work.Attention == nil {
		return nil, nil
	}
	c := &choices{}
	if work.Attention != nil {
		c.attentionBytes = planAttention(work.Attention, work.Backward).bytes
	}
	for hasLayers && threads > 0 {
		plans := layerPlans{threads: threads}
		for i, plan := range [...]*layerPlan{&plans.first, &plans.later} {
			if err := b.planLayer(plan, work.Layers[i], work.Backward, threads); err != nil {
				return nil, err
			}
		}
		plans.scratchBytes = largerSize(plans.first.scratchBytes(work.Backward), plans.later.scratchBytes(work.Backward))
		if canPipeline(work, &plans) {
			plans.pipeline = b.pipe(work, &plans, threads)
		}
		// With more threads than these plans use, they would be the same.
		plans.threads = max(plans.first.workers(), plans.later.workers(), plans.pipeline.depth)
		c.layers, threads = append(c.layers, plans), min(threads, plans.threads)*3/4
	}
	return c, nil
}

// planLayer leaves the plan zero for the zero shape.
func (b *backend) planLayer(plan *layerPlan, shape compute.Shape, backward bool, threads int) (err error) {
	if shape.Schedule == nil {
		return nil
	}
	float := floatKernels(b.kernels, shape.Type)
	if plan.stages, err = stagesOf(shape.Row(), shape.Projects(), float); err != nil {
		return err
	}
	plan.set = b.kernels
	plan.cycles = b.machine.cycles(&shape, division{1, 1, 1})
	if backward {
		recurrence := shape
		recurrence.Input = 0 // the product by W is a job of its own
		// An R that is read as it lies costs no more to load than a prepared one.
		recurrence.IsPrepared = readsRInPlace(&shape, &float.Geometry)
		plan.split = b.divide(recurrence, threads, backwardKind)
		plan.isPaced = plan.split.canPace(&shape, b.machine.modelOf(backwardKind).cycles(&recurrence, division{1, 1, 1}))
		plan.backward = planBackward(&shape, plan.largestShare(&shape), plan.split.workers(), float)
		return nil
	}
	fused := planFused(&shape, plan.stages)
	kind := unfusedKind
	if fused.fusion != unfused {
		kind = fusedKind
	}
	plan.split = b.divide(shape, threads, kind)
	if threads > 1 && canFeed(&shape, fused.fusion) {
		if plan.feeding = b.feed(&shape, plan.split, threads); plan.feeding.workers > 0 {
			plan.split = division{1, 1, 1}
		}
	}
	t := b.planTiers(&shape, plan.split, fused.fusion, &float.Geometry)
	plan.isPaced = !t.isShared && plan.split.canPace(&shape, plan.cycles)
	part := plan.largestShare(&shape)
	if t.isShared {
		part.units = t.partOf(&shape, 0, plan.split.units, 0)
		part.outputs = part.units
	}
	plan.forward = b.machine.planForward(&shape, part, plan.split, plan.feeding, fused, t, float)
	return nil
}

func (p *layerPlan) scratchBytes(backward bool) int {
	if backward {
		return checked.Mul(p.workers(), p.backward.bytes)
	}
	return checked.Mul(p.workers(), p.forward.workerBytes())
}

// largerSize keeps an overflow, which package checked marks with a negative size.
func largerSize(a, b int) int { return int(max(uint(a), uint(b))) }

// follow takes up a plan for the threads that the call has, and gives the most scratch
// that any of its jobs needs.
func (b *backend) follow(plan *compute.Plan) (bytes int) {
	if plan.MatMul {
		bytes = b.threads * b.matMulScratch
	}
	if plan.Products != nil {
		b.matMul.plan(plan.Products, b.threads)
		bytes = max(bytes, b.matMul.workers*b.matMul.room.bytes)
	}
	if plan.Dropout {
		bytes = max(bytes, b.threads*dropoutScratchBytes)
	}
	c, ok := plan.Choices.(*choices)
	if !ok {
		return bytes
	}
	for i := range c.layers {
		if plans := &c.layers[i]; plans.threads <= b.threads || i == len(c.layers)-1 {
			b.layers, b.alone = plans, c.alone()
			b.chain, b.pipelined.layers = span{0, plan.Chain}, b.pipelined.layers[:0]
			return largerSize(bytes, largerSize(plans.scratchBytes, checked.Mul(max(1, plans.pipeline.depth), b.alone.scratchBytes)))
		}
	}
	return largerSize(bytes, checked.Mul(b.threads, c.attentionBytes))
}
