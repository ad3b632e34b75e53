package attention

import (
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/space"
)

// run is a plan at work on one call's buffers.
type run struct {
	*plan
	*tables            // the plan's own, or those of one step
	turned             bool
	session            compute.Session
	backend            compute.Backend
	workspace, reserve device.Addr
	givenWeights       device.Addr // if the plan takes halves
}

func (c *Call) follow(p *plan) *run {
	c.run.plan = p
	return &c.run
}

var inputNames = [inputCount]string{"the query buffer", "the key buffer", "the value buffer"}

func (r *run) requireInputs(inputs *[inputCount]device.Buffer) {
	for p := range inputs {
		r.session.Require(inputNames[p], inputs[p], r.operands[p].bytes, r.Type.Size())
	}
}

// endChecks checks the temporary buffers, after all the others, and gives the first refusal.
// If there is none, the buffers vouch for the shapes.
func (r *run) endChecks(workspace, reserve *device.Buffer) error {
	r.workspace, r.reserve = space.Require(&r.session, r.TempSizes, r.Type, *workspace, *reserve)
	return r.session.Refusal()
}

// begin ends the checks, and starts the work on all steps.
func (r *run) begin(given *windows, workspace, reserve *device.Buffer) (err error) {
	if err := r.endChecks(workspace, reserve); err != nil {
		return err
	}
	p := r.plan
	if !p.isComplete {
		if err := p.complete(&r.session, given); err != nil {
			return err
		}
		r.session.Keep(p)
	}
	r.tables = &p.tables
	r.backend, err = r.session.Begin(&p.backend)
	return err
}

// inWorkspace gives a region, with as many rows as the call has for a projection.
func (r *run) inWorkspace(in region, p Projection) compute.Matrix {
	return in.In(r.workspace, r.compute).RowRange(0, r.pairings[p].rows)
}

func (r *run) inReserve(in region) compute.Matrix { return in.In(r.reserve, r.compute) }

// attention describes the heads' work, but for their dropout and gradients.
func (r *run) attention() compute.Attention {
	a := compute.Attention{AttentionShape: &r.shape, Scale: r.LogitScale()}
	if h := &r.saved; r.trains() {
		a.Q, a.K, a.V = r.inReserve(h.inputs[Query]), r.inReserve(h.inputs[Key]), r.inReserve(h.inputs[Value])
		a.Out, a.Softmax = r.inReserve(h.results), r.inReserve(r.softmax)
		return a
	}
	h := &r.working
	a.Q, a.K, a.V = r.inWorkspace(h.inputs[Query], Query), r.inWorkspace(h.inputs[Key], Key), r.inWorkspace(h.inputs[Value], Value)
	a.Out = r.inWorkspace(h.results, Output)
	return a
}
