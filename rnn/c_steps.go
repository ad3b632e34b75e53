package rnn

import (
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/status"
)

// cStepsSize gives the width of the last layer's c at every step.
func (c *Config) cStepsSize() int { return c.Directions() * c.HiddenSize }

// describeCSteps lays those states out as y is.
func (p *plan) describeCSteps() (err error) {
	if !p.spec().HasC() {
		return status.BadParameter.Errorf("the cell is %v, want %s for c at every step", p.Cell, cells.Names((*cells.Spec).HasC))
	}
	likeY := p.y
	likeY.Width = p.cStepsSize()
	p.cPlan, err = p.describeSequences(&likeY, "y descriptor", likeY.Width)
	p.cPlan.grid.Schedule = &p.schedule
	return err
}

// cStepsRows gives the matrix that the last layer writes them to. Like y, they may overlap x.
func (r *run) cStepsRows(args *ForwardArgs) compute.Matrix {
	if !r.hasCSteps {
		return compute.Matrix{}
	}
	return r.rows(&r.cPlan, args.CSteps.Addr(), &r.cRows, r.cStepsOverlap(args.CSteps, args.X, &r.xPlan))
}

func (p *plan) cStepsOverlap(cSteps, other device.Buffer, otherPlan *sequencePlan) bool {
	return mem.Overlap(cSteps.Addr(), p.cPlan.bytes, other.Addr(), otherPlan.bytes)
}
