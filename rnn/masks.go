package rnn

import (
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/space"
	"github.com/rnnshim/rnnshim/status"
)

// A mask that is used more than once becomes a matrix of factors, by dropout on a matrix of ones.
// A held mask is kept in the reserve space as bits, with its scale in the header, and each call
// makes the factors anew in its workspace. Zoneout's factors are as many as the states of all
// steps, and are kept as they are.

// recurrentScaleAt is the place in the reserve space's header of the held recurrent masks' scale.
const recurrentScaleAt = space.ExtraAt

// forwardMasks gives what the recurrence of a forward call needs.
func (c *Call) forwardMasks(mode Mode) compute.Masks {
	switch drops := c.recurrent.Config.Rate > 0; {
	case c.Config.Zoneout && (drops || mode != Inference):
		return compute.Zoneout
	case !c.Config.Zoneout && drops && mode == Training:
		return compute.HeldMasks
	}
	return compute.NoMasks
}

// backwardMasks does not go by the rate, which may have changed. If Forward drew no masks, the
// header says so, and the factors stay ones.
func (c *Call) backwardMasks() compute.Masks {
	switch {
	case c.Config.Zoneout:
		return compute.Zoneout
	case c.hasRecurrent:
		return compute.HeldMasks
	}
	return compute.NoMasks
}

// checkReplay refuses a backward call that would pass over the masks in its reserve space.
func (c *Call) checkReplay() error {
	if c.run.masks == compute.NoMasks && c.header().HasScaleAt(recurrentScaleAt) {
		return status.BadParameter.Errorf("the reserve space was filled with recurrent dropout, want an RNN descriptor that has a recurrent dropout descriptor too")
	}
	return nil
}

// boundaryElements gives the size of each mask between layers.
func (p *plan) boundaryElements() int {
	if p.HoldMasks {
		return p.x.Batch * p.OutputSize()
	}
	return p.schedule.Rows * p.OutputSize()
}

// recurrentElements gives the size of each use of the recurrent dropout.
func (p *plan) recurrentElements() int {
	if p.masks == compute.Zoneout {
		return p.renewal.Rows * p.renewal.Cols
	}
	return p.recurrentFactors.Rows * p.recurrentFactors.Cols
}

// drawRecurrentMasks makes the factors of all layers.
func (c *Call) drawRecurrentMasks() {
	r := &c.run
	switch {
	case r.masks == compute.HeldMasks:
		r.holdRecurrentMasks(c.recurrent.Draw(1, r.recurrentElements()))
	case r.masks == compute.Zoneout && !r.trains():
		r.backend.Fill(r.inWorkspace(r.meanRenewal), 1-c.recurrent.Config.Rate)
	case r.masks == compute.Zoneout:
		c.drawZoneout()
	}
}

func (c *Call) drawZoneout() {
	r := &c.run
	var draw compute.Draw
	// One element stands for all the ones, which saves a pass over the factors.
	row := r.inWorkspace(r.meanRenewal)
	ones := compute.Vector(row.Addr, row.Type, r.recurrentElements())
	ones.Strides[0] = 0
	if r.drawsRecurrent {
		r.backend.Fill(row, 1)
		draw = c.recurrent.Draw(r.Layers*r.Directions(), r.recurrentElements())
	}
	for pass := range r.Layers * r.Directions() {
		renewal := r.inReserve(r.renewal, pass/r.Directions(), pass%r.Directions())
		if !r.drawsRecurrent {
			r.backend.Fill(renewal, 1-c.recurrent.Config.Rate)
			continue
		}
		all := compute.Vector(renewal.Addr, renewal.Type, r.recurrentElements())
		r.backend.Dropout(compute.Dropout{Dst: all, Src: ones, Scale: 1, Draw: draw})
		draw = draw.Next(r.recurrentElements())
	}
}

// replayRecurrentMasks is drawRecurrentMasks for the backward calls.
func (r *run) replayRecurrentMasks() {
	if r.masks == compute.HeldMasks {
		r.holdRecurrentMasks(compute.Draw{})
	}
}

func (r *run) holdRecurrentMasks(draw compute.Draw) {
	factors := r.inWorkspace(r.recurrentFactors)
	r.backend.Fill(factors, 1)
	op := space.Dropout(r.reserve, r.reserve.Plus(r.recurrentMaskAt), factors)
	op.StoredScale, op.Draw = r.reserve.Plus(recurrentScaleAt), draw
	r.backend.Dropout(op)
}

// factorsOf gives a pass's [compute.Pass.Factors].
func (r *run) factorsOf(layer, direction int) compute.Matrix {
	switch {
	case r.masks == compute.HeldMasks:
		return r.inWorkspace(r.recurrentFactors).RowRange((layer*r.Directions()+direction)*r.x.Batch, r.x.Batch)
	case r.trains():
		return r.inReserve(r.renewal, layer, direction)
	}
	mean := r.inWorkspace(r.meanRenewal)
	mean.Rows, mean.Stride = r.schedule.Rows, 0
	return mean
}

// dropAtBoundary is dropout in place on what crosses the boundary above a layer. With the zero
// draw it takes the mask that the reserve space holds.
func (r *run) dropAtBoundary(layer int, crossing compute.Matrix, draw compute.Draw) {
	masked := crossing
	if r.HoldMasks {
		masked = r.inWorkspace(r.boundaryFactors)
		r.backend.Fill(masked, 1)
	}
	op := space.Dropout(r.reserve, r.atBoundary(r.mask, layer).Addr, masked)
	op.Draw = draw
	r.backend.Dropout(op)
	if r.HoldMasks {
		r.backend.Multiply(compute.Scaling{Dst: crossing, Src: crossing, Factors: masked, ByPosition: &r.schedule})
	}
}
