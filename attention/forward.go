package attention

import (
	"cmp"
	"runtime"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/tracking/cmdline"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
)

// ForwardArgs is the operands of Forward.
type ForwardArgs struct {
	Mode Mode

	// Out has the lengths of Q, and V those of K. Each has its own layout, and any of
	// them may overlap. K has a sequence for each of Q's, or, if Q has beams, one for
	// each batch entry, which its beams share.
	QDesc, KDesc, VDesc, OutDesc descriptor.SequenceSource
	Q, K, V, Out                 device.Buffer
	// Residual, unless it is NULL, is added to the output. It is laid out as Q is, and may be Q.
	Residual device.Buffer

	// Windows has a window for each step of the longest query sequence, or is nil for all keys.
	Windows []Window
	// OneStep, in inference, computes Step alone. It reads only that step's queries,
	// window and the keys and values in it, and writes only that step of Out.
	OneStep bool
	Step    int

	Weights device.Buffer
	// The temporary buffers may hold anything. If Workspace is left zero, the
	// handle keeps one. Inference needs no Reserve.
	Workspace, Reserve device.Buffer
}

// Forward runs attention over a batch of sequences.
func (d Descriptor) Forward(h device.Handle, args ForwardArgs) (err error) {
	defer trace.Enter("attention.Descriptor.Forward").Exit(&err)
	var c Call
	defer c.Close(&err)
	if err := c.find(d, h, args.Mode, sources{args.QDesc, args.KDesc, args.VDesc, args.OutDesc}); err != nil {
		return err
	}
	return c.Forward(&args)
}

// Forward is [Descriptor.Forward]. It does not look at the descriptors in args.
func (c *Call) Forward(args *ForwardArgs) error {
	defer runtime.KeepAlive(args)
	given, drops := c.windows(args.Windows), c.dropping(args.Mode)
	p, err := c.planForward(args, &given, drops)
	if err != nil {
		return err
	}
	c.logCommand(p, &given, usage{forw: cmdline.Forward, cross: args.K.Addr() != args.Q.Addr(), residual: !args.Residual.IsNull(), dropping: args.Mode == Training})

	r, size, inputs := c.follow(p), p.Type.Size(), [inputCount]device.Buffer{args.Q, args.K, args.V}
	r.requireInputs(&inputs)
	r.session.Require("the output", args.Out, p.operands[Output].bytes, size)
	r.session.Allow("the residual", args.Residual, p.operands[Query].bytes, size)
	r.session.Require("the weight buffer", args.Weights, p.elements*size, size)
	for slot := range drops {
		if drops[slot] {
			c.dropouts[slot].RequireStates(&r.session, p.operands[Output].rows*p.OutputSize())
		}
	}
	if args.OneStep {
		err = r.beginStep(&given, args)
	} else {
		err = r.begin(&given, &args.Workspace, &args.Reserve)
	}
	if err != nil {
		return err
	}
	if r.session.Tracked() {
		c.inspectForward(args, drops)
	}

	a := r.attention()
	if p.trains() {
		c.startReserve(&a, drops)
	}
	// The other inputs have been read by the time the output is written.
	out := r.rows(Output, args.Out.Addr(), p.overlap(Output, args.Out.Addr(), Query, args.Residual.Addr()))
	if out.Rows > 0 {
		weights, rows := r.loadWeights(args.Weights.Addr(), p.elements), r.loadInputs(&inputs)
		r.forwardHeads(&a, &rows, weights)
		r.project(Output, out, a.Out, weights)
		if p.dropsOutput {
			op := r.outputDropout(out)
			op.Draw = c.dropouts[OutputDropout].Draw(1, out.Rows*out.Cols)
			r.backend.Dropout(op)
		}
		if args.Residual.Addr() == args.Q.Addr() && rows[Query].Type == out.Type {
			r.backend.Add(out, rows[Query])
		} else if !args.Residual.IsNull() {
			r.backend.Add(out, r.loadRows(Query, args.Residual.Addr(), false))
		}
	}
	r.storeRows(Output, args.Out.Addr(), out)
	return nil
}

// planForward finds the plan, and checks all that it does not know of but for the buffers.
func (c *Call) planForward(args *ForwardArgs, given *windows, drops dropping) (*plan, error) {
	if err := args.Mode.Validate(); err != nil {
		return nil, err
	}
	v := variant{operation: forwardOperation(args.Mode), dropsOutput: drops[OutputDropout]}
	if args.OneStep && !v.trains() {
		v.operation = oneStep
	}
	p, err := c.findPlan(v, given)
	if err != nil {
		return nil, err
	}
	steps := p.operands[Query].longest
	if args.OneStep {
		if err := p.checkStep(args.Step); err != nil {
			return nil, err
		}
		steps = min(steps, args.Step+1)
	}
	return p, cmp.Or(given.check(steps), p.checkResidual(args.Residual), c.checkGenerator(drops))
}

// forwardHeads gives a.Out from the rows of the caller's queries, keys and values.
func (r *run) forwardHeads(a *compute.Attention, rows *[inputCount]compute.Matrix, weights device.Addr) {
	r.project(Query, a.Q, rows[Query], weights)
	if r.turned {
		r.attendTurned(*a, rows[Key], rows[Value], weights)
		return
	}
	r.project(Key, a.K, rows[Key], weights)
	r.project(Value, a.V, rows[Value], weights)
	r.backend.Attend(*a)
}
