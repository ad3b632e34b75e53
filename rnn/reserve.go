package rnn

import (
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/space"
)

func (c *Call) header() space.Header {
	r := &c.run
	return space.Header{Session: &r.session, Addr: r.reserve, Stamp: r.stamp, User: c.id, Quiet: c.Quiet}
}

func (r *run) inReserve(in region, layer, direction int) compute.Matrix {
	return in.In(r.reserve.Plus(space.HeaderBytes+(layer*r.Directions()+direction)*r.passBytes), r.compute)
}

// atBoundary gives a region of the boundary above a layer.
func (r *run) atBoundary(in region, layer int) compute.Matrix {
	return in.In(r.reserve.Plus(r.boundariesAt+layer*r.boundaryBytes), r.compute)
}
