package rnn

import (
	"cmp"
	"runtime"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/tracking/cmdline"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
)

// BackwardDataArgs is the operands of BackwardData. Each gradient is laid out as
// its value is in [ForwardArgs].
type BackwardDataArgs struct {
	XDesc, YDesc descriptor.SequenceSource
	DY, DX       device.Buffer // DX is NULL if it is not wanted

	// A NULL DHY or DCY is zeros. A NULL DHX or DCX is not wanted.
	HDesc, CDesc       descriptor.TensorSource
	DHY, DCY, DHX, DCX device.Buffer

	// DCSteps is the gradient of [ForwardArgs.CSteps], or NULL for zeros. Forward need not
	// have written those.
	DCSteps device.Buffer

	Weights            device.Buffer // only the matrices are read
	WeightParts        []PassWeights // as in [ForwardArgs]
	Workspace, Reserve device.Buffer
}

// BackwardData gives the gradients of the input and the initial states, from the
// reserve space of a training Forward, and adds to that space what
// BackwardWeights needs. It replays Forward's dropout, whatever has happened to
// the dropout's settings since, and may be repeated. If no training Forward with these
// shapes has filled the space, it goes on, and says so once on standard error.
func (d Descriptor) BackwardData(h device.Handle, args BackwardDataArgs) (err error) {
	defer trace.Enter("rnn.Descriptor.BackwardData").Exit(&err)
	var c Call
	defer c.Close(&err)
	states := args.states()
	if err := c.find(d, h, Training, args.sources(), &states); err != nil {
		return err
	}
	return c.BackwardData(&args)
}

func (a *BackwardDataArgs) sources() *sources {
	return &sources{a.XDesc, a.YDesc, [...]descriptor.TensorSource{a.HDesc, a.CDesc}}
}

func (a *BackwardDataArgs) states() stateBuffers {
	return stateBuffers{in: [...]*device.Buffer{&a.DHY, &a.DCY}, out: [...]*device.Buffer{&a.DHX, &a.DCX}}
}

// BackwardData is [Descriptor.BackwardData]. It does not look at the descriptors in args.
func (c *Call) BackwardData(args *BackwardDataArgs) error {
	defer runtime.KeepAlive(args)
	states := args.states()
	p, err := c.planWithStates(variant{operation: backwardData, masks: c.backwardMasks(), hasCSteps: !args.DCSteps.IsNull()}, &states)
	if err != nil {
		return err
	}
	if trace.Logging() {
		c.command(p, cmdline.BackwardData, true, p.nullStates(&states, &backwardNames)).AddIf(args.DX.IsNull(), "--null dx").Log()
	}
	r, size := c.follow(p), p.Type.Size()
	r.session.Require("dy", args.DY, p.yPlan.bytes, size)
	r.session.Allow("dx", args.DX, p.xPlan.bytes, size)
	r.session.Allow("the gradient of c at every step", args.DCSteps, p.cPlan.bytes, size)
	r.allowStates(&states, &backwardNames)
	if err := r.requireWeights(&args.Weights, args.WeightParts); err != nil {
		return err
	}
	if err := r.begin(&args.Workspace, &args.Reserve); err != nil {
		return err
	}
	if err := cmp.Or(r.checkWeights(args.Weights), c.checkReplay()); err != nil {
		return err
	}
	if r.session.Tracked() {
		r.inspectBackwardData(args, &states)
	}

	c.header().BackwardData()
	r.ends = r.findEnds(&states, &args.DX, &args.DY, &args.DCSteps)
	r.loadStates(&states)
	var dx compute.Matrix
	if !args.DX.IsNull() {
		dx = r.rows(&p.xPlan, args.DX.Addr(), &p.xRows, false) // dy has been read by the time dx is written
	}
	if p.schedule.Rows > 0 {
		var dcSteps compute.Matrix
		if p.hasCSteps {
			dcSteps = r.loadRows(&p.cPlan, args.DCSteps.Addr(), &p.cRows)
		}
		r.replayRecurrentMasks()
		weights := weightSource{buffer: args.Weights.Addr(), parts: args.WeightParts}
		r.load(&weights)
		r.backwardLayers(dx, r.loadRows(&p.yPlan, args.DY.Addr(), &p.yRows), dcSteps, &weights)
	}
	if !args.DX.IsNull() {
		r.storeRows(&p.xPlan, args.DX.Addr(), &dx)
	}
	if c.FillsEmptyStates {
		r.fillEmptyStates(c.X.Fill)
	}
	r.storeStates(&states)
	return nil
}

func (r *run) backwardLayers(dx, dy, dcSteps compute.Matrix, weights *weightSource) {
	for layer := r.Layers - 1; layer > 0; layer-- {
		below := r.inWorkspace(r.between[(layer-1)%2])
		r.backwardLayer(below, dy, dcSteps, layer, weights)
		r.dropAtBoundary(layer-1, below, compute.Draw{})
		dy, dcSteps = below, compute.Matrix{}
	}
	r.backwardLayer(dx, dy, dcSteps, 0, weights)
}

// backwardLayer runs one layer's recurrence, and gives its dx unless that is zero.
func (r *run) backwardLayer(dx, dy, dcSteps compute.Matrix, layer int, weights *weightSource) {
	l := r.bindLayer(layer, weights)
	l.Y, l.CSteps = dy, dcSteps
	r.backend.Backward(l)
	if dx.Addr == 0 {
		return
	}
	if l.Input == 0 {
		r.backend.Fill(dx, 0)
	}
	for direction := range r.Directions() {
		dInput := l.Passes[direction].DInput
		if l.Input > 0 {
			r.backend.MatMul(compute.Product{C: dx, A: dInput, B: r.matrix(weights, layer, direction, InputMatrix), Accumulate: direction > 0})
			continue
		}
		for gate := range r.Cell.Gates() {
			r.backend.Add(dx, dInput.ColRange(gate*r.HiddenSize, r.HiddenSize))
		}
	}
}
