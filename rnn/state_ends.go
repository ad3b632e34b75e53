package rnn

import (
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
)

// States pass through the workspace, which lets the caller's buffers have any layout, and overlap each other or
// the sequences. But large ones that are laid out as they are there, and overlap none of those, are left to the back end's threads.

// Smaller states are copied in about the time that it takes to look for overlaps.
const leastCarriedBytes = 4 << 10

// canCarryStates reports whether the plan allows for that. Overlaps are left to each call.
func (p *plan) canCarryStates(session *compute.Session) bool {
	for state := range p.spec().States {
		if !p.statePlans[state].asStaged {
			return false
		}
	}
	return p.statePlans[0].bytes >= leastCarriedBytes && p.Type == p.compute &&
		p.schedule.Rows > 0 && p.schedule.Runs[0].Active == p.x.Batch && session.CarriesStates(&p.backend)
}

// findEnds gives the ends of the first pass's states, or none if they must pass through the workspace.
// Backward gives the gradients of x, y and c at every step.
func (r *run) findEnds(buffers *stateBuffers, x, y, cSteps *device.Buffer) (ends [cells.MaxStates]compute.StateEnds) {
	if !r.carriesStates {
		return ends
	}
	overlaps := func(state int, buffer, other *device.Buffer, otherBytes int) bool {
		return !buffer.IsNull() && !other.IsNull() && mem.Overlap(buffer.Addr(), r.statePlans[state].bytes, other.Addr(), otherBytes)
	}
	for state := range r.spec().States {
		in, out, other := buffers.in[state], buffers.out[state], 1-state
		isApart := in.Addr() == out.Addr() || !overlaps(state, in, out, r.statePlans[state].bytes)
		for _, buffer := range [...]*device.Buffer{in, out} {
			isApart = isApart && !overlaps(state, buffer, x, r.xPlan.bytes) && !overlaps(state, buffer, y, r.yPlan.bytes) && !overlaps(state, buffer, cSteps, r.cPlan.bytes)
		}
		if !isApart || overlaps(state, out, buffers.in[other], r.statePlans[other].bytes) || overlaps(state, out, buffers.out[other], r.statePlans[other].bytes) {
			return [cells.MaxStates]compute.StateEnds{}
		}
		ends[state] = compute.StateEnds{From: in.Addr(), To: out.Addr(), FromZeros: in.IsNull() && (state > 0 || r.operation == backwardData)}
	}
	return ends
}

// endsAt gives the ends of the pass whose states start at a row.
func (r *run) endsAt(row int) [cells.MaxStates]compute.StateEnds {
	ends := r.ends
	for state := range ends {
		e, bytes := &ends[state], row*r.states[state].Stride*r.compute.Size()
		if e.From != 0 {
			e.From = e.From.Plus(bytes)
		}
		if e.To != 0 {
			e.To = e.To.Plus(bytes)
		}
	}
	return ends
}
