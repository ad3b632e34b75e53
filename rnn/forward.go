package rnn

import (
	"math"
	"runtime"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/internal/tracking/cmdline"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/status"
)

// ForwardArgs is the operands of Forward.
type ForwardArgs struct {
	Mode Mode

	// X and Y have the same lengths, and each its own layout. They may overlap.
	XDesc, YDesc descriptor.SequenceSource
	X, Y         device.Buffer

	// The states are [layers·directions][batch][width], in the batch's own order,
	// and dense unless a descriptor gives strides. A NULL initial state (HX, CX) is
	// zeros. A final state (HY, CY) is that after each sequence's last step; it may
	// be NULL, or the same buffer as the initial one. Only an LSTM looks at c.
	HDesc, CDesc   descriptor.TensorSource
	HX, CX, HY, CY device.Buffer

	// CSteps, unless it is NULL, receives an LSTM's c after every step of the last layer. It is
	// laid out as Y is, with HiddenSize elements for each direction. It may overlap X, but not Y.
	CSteps device.Buffer

	Weights device.Buffer
	// IsPrepared says that Weights was filled by [Config.PrepareWeights], for these
	// settings. A call on the CPU refuses weights that do not agree with it.
	IsPrepared bool
	// WeightParts, unless it is nil, takes the place of Weights, which must then be NULL. It is
	// [layers·directions].
	WeightParts []PassWeights
	// The temporary buffers may hold anything. If Workspace is left zero, the
	// handle keeps one. Inference needs no Reserve.
	Workspace, Reserve device.Buffer
}

// Forward runs the network over a batch of sequences.
func (d Descriptor) Forward(h device.Handle, args ForwardArgs) (err error) {
	defer trace.Enter("rnn.Descriptor.Forward").Exit(&err)
	var c Call
	defer c.Close(&err)
	states := args.states()
	if err := c.find(d, h, args.Mode, args.sources(), &states); err != nil {
		return err
	}
	return c.forward(&args, &states)
}

func (a *ForwardArgs) sources() *sources {
	return &sources{a.XDesc, a.YDesc, [...]descriptor.TensorSource{a.HDesc, a.CDesc}}
}

func (a *ForwardArgs) states() stateBuffers {
	return stateBuffers{in: [...]*device.Buffer{&a.HX, &a.CX}, out: [...]*device.Buffer{&a.HY, &a.CY}}
}

// Forward is [Descriptor.Forward]. It does not look at the descriptors in args.
func (c *Call) Forward(args *ForwardArgs) error {
	if err := args.Mode.Validate(); err != nil {
		return err
	}
	states := args.states()
	return c.forward(args, &states)
}

func (c *Call) forward(args *ForwardArgs, states *stateBuffers) error {
	draws := args.Mode == Training
	p, err := c.planWithStates(variant{
		operation: forwardOperation(args.Mode), isPrepared: args.IsPrepared, hasCSteps: !args.CSteps.IsNull(),
		drops: draws && c.dropout.Config.Rate > 0 && c.Config.Layers > 1,
		masks: c.forwardMasks(args.Mode), drawsRecurrent: draws && c.recurrent.Config.Rate > 0,
	}, states)
	if err != nil {
		return err
	}
	if draws && c.dropout.Config.Rate > 0 && !p.drops {
		trace.Warn(trace.NoEffect, descriptor.KindRNN, c.id, "the dropout rate is above 0, but dropout acts between layers and this RNN has one")
	}
	if c.Config.Zoneout && !c.hasRecurrent {
		warnOfIdleZoneout(c.id)
	}
	return c.followForward(p, args, states)
}

func (c *Call) followForward(p *plan, args *ForwardArgs, states *stateBuffers) error {
	defer runtime.KeepAlive(args)
	if trace.Logging() {
		c.command(p, cmdline.Forward, args.Mode == Training, p.nullStates(states, &forwardNames)).Log()
	}
	r, size := c.follow(p), p.Type.Size()
	r.session.Require("x", args.X, p.xPlan.bytes, size)
	r.session.Require("y", args.Y, p.yPlan.bytes, size)
	if p.hasCSteps {
		r.session.Require("c at every step", args.CSteps, p.cPlan.bytes, size)
	}
	r.allowStates(states, &forwardNames)
	if err := r.requireWeights(&args.Weights, args.WeightParts); err != nil {
		return err
	}
	overlaps := mem.Overlap(args.X.Addr(), p.xPlan.bytes, args.Y.Addr(), p.yPlan.bytes)
	if p.lone != nil && !overlaps {
		return c.stepAlone(args, states)
	}
	return c.forwardInGeneral(args, states, overlaps)
}

func (c *Call) forwardInGeneral(args *ForwardArgs, states *stateBuffers, overlaps bool) error {
	r, p := &c.run, c.run.plan
	if p.drops {
		c.dropout.RequireStates(&r.session, p.boundaryElements())
	}
	if p.drawsRecurrent {
		c.recurrent.RequireStates(&r.session, p.recurrentElements())
	}
	if err := r.begin(&args.Workspace, &args.Reserve); err != nil {
		return err
	}
	if err := r.checkWeights(args.Weights); err != nil {
		return err
	}
	if p.hasCSteps && p.cStepsOverlap(args.CSteps, args.Y, &p.yPlan) {
		return status.BadParameter.Errorf("y and c at every step overlap, want separate buffers")
	}
	if r.session.Tracked() {
		c.inspectForward(args, states)
	}

	if p.trains() {
		c.header().Forward(c.dropout.StoredScale(p.drops), math.Float64bits(c.recurrent.StoredScale(p.masks == compute.HeldMasks)))
	}
	r.ends = r.findEnds(states, &args.X, &args.Y, &args.CSteps)
	r.loadStates(states)
	y := r.rows(&p.yPlan, args.Y.Addr(), &p.yRows, overlaps)
	cSteps := r.cStepsRows(args)
	if p.schedule.Rows > 0 {
		weights := weightSource{buffer: args.Weights.Addr(), parts: args.WeightParts}
		r.load(&weights)
		c.drawRecurrentMasks()
		var draw compute.Draw
		if p.drops {
			draw = c.dropout.Draw(p.Layers-1, p.boundaryElements())
		}
		r.forwardLayers(&y, &cSteps, r.loadInput(args.X.Addr()), &weights, &draw)
	}
	r.storeRows(&p.yPlan, args.Y.Addr(), &y)
	r.storeRows(&p.cPlan, args.CSteps.Addr(), &cSteps)
	if c.FillsEmptyStates {
		r.fillEmptyStates(c.Y.Fill)
	}
	r.storeStates(states)
	return nil
}

func (r *run) forwardLayers(y, cSteps *compute.Matrix, x compute.Matrix, weights *weightSource, draw *compute.Draw) {
	for layer := range r.Layers {
		l, last := r.bindLayer(layer, weights), layer == r.Layers-1
		switch l.X, l.CSteps = x, (compute.Matrix{}); {
		case last:
			l.Y, l.CSteps = *y, *cSteps
		case r.trains():
			l.Y = r.atBoundary(r.output, layer)
		default:
			l.Y = r.inWorkspace(r.between[layer%2])
		}
		r.backend.Forward(l)
		if x = l.Y; r.drops && !last {
			r.dropAtBoundary(layer, x, *draw)
			*draw = draw.Next(r.boundaryElements())
		}
	}
}
