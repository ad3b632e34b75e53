package rnn

import (
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
)

// A tracked call warns if it reads memory that nothing has written. These say what each reads.
// Prepared weights and the reserve space have headers, which show that already.

func (c *Call) inspectForward(args *ForwardArgs, states *stateBuffers) {
	r := &c.run
	if r.schedule.Rows == 0 {
		return
	}
	in := r.session.Inspect()
	if !r.isPrepared {
		r.inspectSource(in, &weightSource{buffer: args.Weights.Addr(), parts: args.WeightParts})
	}
	r.inspectSequences(in, "x", &r.xPlan, args.X.Addr(), r.InputSize)
	r.inspectStates(in, states, &forwardNames)
	if r.drops {
		c.dropout.InspectStates(in, r.boundaryElements())
	}
	if r.drawsRecurrent {
		c.recurrent.InspectStates(in, r.recurrentElements())
	}
	in.Report()
}

func (r *run) inspectBackwardData(args *BackwardDataArgs, states *stateBuffers) {
	if r.schedule.Rows == 0 {
		return
	}
	in := r.session.Inspect()
	r.inspectSource(in, &weightSource{buffer: args.Weights.Addr(), parts: args.WeightParts})
	r.inspectSequences(in, "dy", &r.yPlan, args.DY.Addr(), r.OutputSize())
	if r.hasCSteps {
		r.inspectSequences(in, "the gradient of c at every step", &r.cPlan, args.DCSteps.Addr(), r.cStepsSize())
	}
	r.inspectStates(in, states, &backwardNames)
	in.Report()
}

func (r *run) inspectBackwardWeights(args *BackwardWeightsArgs) {
	if r.schedule.Rows == 0 {
		return
	}
	in := r.session.Inspect()
	if args.Accumulate {
		in.Dense("the weight gradient buffer, which the call adds to,", args.DWeights.Addr(), r.Type.Size(), r.weightElements)
	}
	r.inspectSequences(in, "x", &r.xPlan, args.X.Addr(), r.InputSize)
	in.Report()
}

func (r *run) inspectSequences(in compute.Inspection, name string, s *sequencePlan, buffer device.Addr, width int) {
	if s.inOrder {
		in.Dense(name, buffer, r.Type.Size(), r.schedule.Rows*width)
	} else {
		in.Grid(name, s.grid.At(buffer), width)
	}
}

func (r *run) inspectStates(in compute.Inspection, buffers *stateBuffers, names *stateNames) {
	for state := range r.spec().States {
		in.Grid(names.in[state], r.statePlans[state].grid.At(buffers.in[state].Addr()), r.states[state].Cols)
	}
}

// inspectWeights is for a call that reads nothing else.
func (c *Config) inspectWeights(session *compute.Session, name string, weights device.Addr, table *weightTable) {
	in := session.Inspect()
	in.Dense(name, weights, c.Type.Size(), table.weightElements)
	in.Report()
}

// inspectStep is for bound layers, which are on the host.
func (o *stepper) inspectStep(x device.Addr, bytes int) {
	in := o.memory.Inspect(nil)
	in.Dense("x", x, o.step.element, bytes/o.step.element)
	in.Report()
}

func (o *stepper) inspectRestored(session *compute.Session, given *[cells.MaxStates]device.Buffer) {
	in := session.Inspect()
	for state, name := range o.config.spec().States {
		in.Dense(name, given[state].Addr(), o.step.element, o.states[state].Bytes()/o.step.element)
	}
	in.Report()
}
