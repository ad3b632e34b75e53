package rnn

import (
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
)

// A back end with tensor cores takes 16-bit matrices and x as they are, and rounds to their type
// whatever else goes into a product. The states, the sums and the reserve space stay in float32.

// bearsRounding reports whether rounding h changes the results and their gradients only a little.
// At a corner, as ReLU's or a clip's, it would switch gradients on and off, and a state that no
// function bounds could overflow.
func (c *Config) bearsRounding() bool {
	all := [...]Activations{c.spec().Usual, c.spec().Usual}
	if variant := c.cellVariant(); variant != nil {
		all = variant.Activations
	}
	for i := range all {
		for _, a := range places(&all[i]) {
			if f := a.Function; f != cells.Usual && f != cells.Sigmoid && f != cells.TanhFunction {
				return false
			}
		}
	}
	return !c.Clip.Enabled && c.GateClip == 0
}

func (p *plan) describeHalves(session *compute.Session) {
	if p.Math == device.FMAMath || !session.MultipliesHalves(p.Type) || !p.bearsRounding() {
		return
	}
	p.given = compute.PrecisionOf(p.Type)
	p.halves = compute.Halves{Type: p.Type, Rows: p.schedule.Rows, Cols: max(p.OutputSize(), p.HiddenSize)}
	switch {
	case p.operation >= backwardData:
		p.halves.Cols += p.Cell.Gates() * p.HiddenSize
	case p.Layers == 1: // only the operands of a step are rounded
		p.halves.Rows = min(p.halves.Rows, p.x.Batch)
	}
}

// loadInput is loadRows for x, which keeps its 16-bit type if only products read it.
func (r *run) loadInput(x device.Addr) compute.Matrix {
	if r.halves == (compute.Halves{}) || r.SkipInput {
		return r.loadRows(&r.xPlan, x, &r.xRows)
	}
	if r.xPlan.inOrder {
		return compute.Dense(x, r.Type, r.xRows.Rows, r.xRows.Cols)
	}
	rows := r.xRows.In(r.workspace, r.Type)
	r.backend.Gather(rows, r.xPlan.grid.At(x))
	return rows
}
