package attention

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/space"
	"github.com/rnnshim/rnnshim/internal/tracking/cmdline"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/status"
)

// BackwardDataArgs is the operands of BackwardData. Each gradient is laid out as
// its value is in [ForwardArgs].
type BackwardDataArgs struct {
	QDesc, KDesc, VDesc, OutDesc descriptor.SequenceSource
	DOut                         device.Buffer
	// Any of these is NULL if it is not wanted. One buffer given for several gets the
	// sum of their gradients, as self-attention needs. They may overlap DOut, but one
	// another in no other way.
	DQ, DK, DV, DResidual device.Buffer

	Windows []Window // as given to Forward

	Weights            device.Buffer // only the matrices are read
	Workspace, Reserve device.Buffer
}

// BackwardData gives the gradients of the inputs, from the reserve space of a
// training Forward, and adds to that space what BackwardWeights needs. It replays
// Forward's dropouts, whatever has happened to their settings since, and may be repeated.
func (d Descriptor) BackwardData(h device.Handle, args BackwardDataArgs) (err error) {
	defer trace.Enter("attention.Descriptor.BackwardData").Exit(&err)
	var c Call
	defer c.Close(&err)
	if err := c.find(d, h, Training, sources{args.QDesc, args.KDesc, args.VDesc, args.OutDesc}); err != nil {
		return err
	}
	return c.BackwardData(&args)
}

// gradient is a result of BackwardData. It has no pointer in it, not even a name: a message that
// kept the name would, for the compiler, keep all of the call's arguments.
type gradient struct {
	input      Projection // whose layout it has
	isResidual bool
	addr       device.Addr
}

var gradientNames = [inputCount]string{"the queries' gradient", "the keys' gradient", "the values' gradient"}

func (g gradient) name() string {
	if g.isResidual {
		return "the residual's gradient"
	}
	return gradientNames[g.input]
}

// BackwardData is [Descriptor.BackwardData]. It does not look at the descriptors in args.
func (c *Call) BackwardData(args *BackwardDataArgs) error {
	defer runtime.KeepAlive(args)
	given := c.windows(args.Windows)
	p, err := c.findPlan(variant{operation: backwardData}, &given)
	if err != nil {
		return err
	}
	if err := cmp.Or(given.check(p.operands[Query].longest), p.checkResidual(args.DResidual)); err != nil {
		return err
	}
	c.logCommand(p, &given, usage{forw: cmdline.BackwardData, cross: args.DK.Addr() != args.DQ.Addr(), residual: !args.DResidual.IsNull(), dropping: true})

	r, size := c.follow(p), p.Type.Size()
	r.session.Require("the output's gradient", args.DOut, p.operands[Output].bytes, size)
	all := [...]gradient{{input: Query}, {input: Key}, {input: Value}, {input: Query, isResidual: true}}
	wanted, overwritten := make([]gradient, 0, len(all)), false
	for i, buffer := range [len(all)]device.Buffer{args.DQ, args.DK, args.DV, args.DResidual} {
		g := all[i]
		if g.addr = buffer.Addr(); g.addr != 0 && p.operands[g.input].bytes > 0 {
			r.session.Require(g.name(), buffer, p.operands[g.input].bytes, size)
			wanted, overwritten = append(wanted, g), overwritten || p.overlap(g.input, g.addr, Output, args.DOut.Addr())
		}
	}
	r.session.Require("the weight buffer", args.Weights, p.matrixElements*size, size)
	if err := r.begin(&given, &args.Workspace, &args.Reserve); err != nil {
		return err
	}
	// After the bounds checks, or a short block would be blamed for overlapping its neighbour.
	if err := r.checkSeparate(wanted); err != nil {
		return err
	}
	if r.session.Tracked() {
		r.inspectBackwardData(args)
	}

	c.header().BackwardData()
	weights, dOut := r.loadWeights(args.Weights.Addr(), p.matrixElements), r.loadRows(Output, args.DOut.Addr(), overwritten)
	r.backwardHeads(dOut, weights)
	r.storeGradients(wanted, dOut, weights)
	return nil
}

func (r *run) checkSeparate(wanted []gradient) error {
	for i, a := range wanted {
		for _, b := range wanted[:i] {
			if r.overlap(a.input, a.addr, b.input, b.addr) && !r.sameVectors(a.input, a.addr, b.input, b.addr) {
				return status.BadParameter.Errorf("%s and %s overlap, want separate buffers, or one buffer with one layout", b.name(), a.name())
			}
		}
	}
	return nil
}

// backwardHeads leaves in the reserve space the gradient of what each projection gave.
func (r *run) backwardHeads(dOut compute.Matrix, weights device.Addr) {
	a, dProjected := r.attention(), &r.dProjected
	a.DQ, a.DK, a.DV = r.inReserve(dProjected[Query]), r.inReserve(dProjected[Key]), r.inReserve(dProjected[Value])
	if dOut.Rows == 0 {
		if a.DK.Rows > 0 {
			r.backend.Fill(a.DK, 0)
			r.backend.Fill(a.DV, 0)
		}
		return
	}
	dUndropped := r.inReserve(dProjected[Output])
	r.backend.Copy(dUndropped, dOut)
	r.backend.Dropout(r.outputDropout(dUndropped))
	a.DOut, a.Masks = r.inWorkspace(r.working.results, Output), r.reserve.Plus(space.ExtraAt)
	r.backThrough(r.matrix(Output, weights), a.DOut, dUndropped, false)
	r.backend.AttendBackward(a)
}

// storeGradients gives each buffer the sum of the gradients that it was given for.
func (r *run) storeGradients(wanted []gradient, dOut compute.Matrix, weights device.Addr) {
	for len(wanted) > 0 {
		first := wanted[0]
		shares := func(g gradient) bool { return g.addr == first.addr }
		sum := r.rows(first.input, first.addr, false)
		for i, g := range wanted {
			switch {
			case !shares(g):
			case g.isResidual:
				r.copyOrAdd(sum, dOut, i > 0)
			default:
				r.backThrough(r.matrix(g.input, weights), sum, r.inReserve(r.dProjected[g.input]), i > 0)
			}
		}
		r.storeRows(first.input, first.addr, sum)
		wanted = slices.DeleteFunc(wanted, shares)
	}
}
