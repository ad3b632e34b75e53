package cpu

import (
	"runtime"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
)

// Prepared weights are what one worker would pack for a whole pass. Any worker's
// part is a stretch of that, so they serve any number of threads.

func wholePass(shape *compute.Shape) share {
	return share{units: span{0, shape.Hidden}, outputs: span{0, shape.Output}}
}

// preparedPlan is the room of one pass's prepared weights.
type preparedPlan struct {
	scratchPlan
	sides     sidePlans
	peepholes area // as the caller has them
}

func planPrepared(shape compute.Shape) (p preparedPlan) {
	shape.Schedule = nil
	p.sides = p.takeWeights(&shape, wholePass(&shape), windows{}, usualForms(&shape))
	for _, side := range [...]int{inputSide, recurrentSide} {
		p.takeDenseGroup(&shape, side, &p.sides[side])
	}
	if shape.Variant != nil && shape.Variant.Peepholes {
		p.peepholes = p.take(1, peepholeBytes(&shape))
	}
	return p
}

func peepholeBytes(shape *compute.Shape) int {
	return checked.Mul(len(cells.Peepholes), shape.Hidden, shape.Type.Size())
}

func (b *backend) PreparedBytes(shape compute.Shape) int {
	return planPrepared(shape).bytes
}

func (b *backend) Prepare(layer *compute.Layer) {
	w := b.team.caller(floatKernels(b.kernels, layer.Type))
	plan := planPrepared(layer.Shape)
	var room scratchPlan
	conversion := room.takeConversion(&layer.Shape)
	memory := make([]byte, room.bytes)
	defer runtime.KeepAlive(memory)
	for direction := range layer.Directions {
		var s sides
		pass := &layer.Passes[direction]
		s.place(w, b.kernels, layer, pass, wholePass(&layer.Shape), &plan.sides, pass.Prepared, true)
		s.load(w, inputSide, conversion.in(raw.Of(memory)))
		if pass.Peepholes != 0 {
			copyBytes(plan.peepholes.in(pass.Prepared).Addr, pass.Peepholes, peepholeBytes(&layer.Shape))
		}
	}
}
