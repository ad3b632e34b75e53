package rnn

import (
	"runtime"
	"slices"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/tracking/cmdline"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
)

// BackwardWeightsArgs is the operands of BackwardWeights.
type BackwardWeightsArgs struct {
	XDesc descriptor.SequenceSource
	X     device.Buffer // as given to Forward

	DWeights   device.Buffer // laid out as the weights are
	Accumulate bool          // add to DWeights, and do not overwrite it

	Workspace, Reserve device.Buffer // Reserve is only read
}

// BackwardWeights gives the gradients of the weights, from a reserve space that
// has been through a training Forward and BackwardData.
func (d Descriptor) BackwardWeights(h device.Handle, args BackwardWeightsArgs) (err error) {
	defer trace.Enter("rnn.Descriptor.BackwardWeights").Exit(&err)
	var c Call
	defer c.Close(&err)
	if err := c.find(d, h, Training, &sources{x: args.XDesc}, nil); err != nil {
		return err
	}
	return c.BackwardWeights(&args)
}

// BackwardWeights is [Descriptor.BackwardWeights]. It looks at no shape but X, and not at
// the descriptor in args.
func (c *Call) BackwardWeights(args *BackwardWeightsArgs) error {
	defer runtime.KeepAlive(args)
	c.Y, c.H, c.C = descriptor.SequenceConfig{}, descriptor.TensorConfig{}, descriptor.TensorConfig{}
	p, err := c.findPlan(variant{operation: backwardWeights, masks: c.backwardMasks()})
	if err != nil {
		return err
	}
	if trace.Logging() {
		c.command(p, cmdline.BackwardWeights, true, nil).AddIf(args.Accumulate, "--add").Log()
	}
	r := c.follow(p)
	r.session.Require("x", args.X, p.xPlan.bytes, p.Type.Size())
	r.session.Require("the weight gradient buffer", args.DWeights, p.weightsBytes, p.Type.Size())
	if err := r.begin(&args.Workspace, &args.Reserve); err != nil {
		return err
	}
	if err := c.checkReplay(); err != nil {
		return err
	}
	if r.session.Tracked() {
		r.inspectBackwardWeights(args)
	}

	c.header().BackwardWeights()
	dWeights := r.weights(args.DWeights.Addr())
	if r.schedule.Rows == 0 {
		if !args.Accumulate {
			r.backend.Fill(dWeights.Given, 0)
		}
		return nil
	}
	if args.Accumulate {
		dWeights.Load(r.backend)
	}
	r.replayRecurrentMasks()
	input := r.loadInput(args.X.Addr())
	for layer := range r.Layers {
		if layer > 0 {
			input = r.atBoundary(r.output, layer-1)
		}
		for direction := range r.Directions() {
			r.passGradients(dWeights.Wide.Addr, input, layer, direction, args.Accumulate)
		}
	}
	dWeights.Store(r.backend)
	return nil
}

// passGradients sums, for each part, the gradient of the part's result times
// what the part was applied to, over all rows at once.
func (r *run) passGradients(dWeights device.Addr, input compute.Matrix, layer, direction int, accumulate bool) {
	kept := func(in region) compute.Matrix { return r.inReserve(in, layer, direction) }
	part := func(p Part) compute.Matrix { return r.part(dWeights, layer, direction, p) }
	term := func(matrix Part, operand compute.Matrix) compute.GradientTerm {
		if part(matrix).Rows == 0 {
			return compute.GradientTerm{}
		}
		return compute.GradientTerm{Gradient: part(matrix), Operand: operand}
	}
	type terms = [len(compute.Gradients{}.Terms)]compute.GradientTerm
	w, recurrent := term(InputMatrix, input), term(RecurrentMatrix, r.seenByR(layer, direction))
	switch row := r.layers[0].Row(); {
	case row.HasLateGate():
		dGates, early := kept(r.dInput), (len(row.Gates)-1)*r.HiddenSize
		late := compute.GradientTerm{Gradient: recurrent.Gradient.RowRange(early, r.HiddenSize), Operand: kept(r.savedMidway)}
		recurrent.Gradient = recurrent.Gradient.RowRange(0, early)
		r.sumGradients(compute.Gradients{DResult: dGates, Terms: terms{w}, Accumulate: accumulate}, part(InputBias), part(RecurrentBias))
		r.sumGradients(compute.Gradients{DResult: dGates.ColRange(0, early), Terms: terms{recurrent}, Accumulate: accumulate})
		r.sumGradients(compute.Gradients{DResult: dGates.ColRange(early, r.HiddenSize), Terms: terms{late}, Accumulate: accumulate})
	case row.SplitsGradient:
		r.sumGradients(compute.Gradients{DResult: kept(r.dInput), Terms: terms{w}, Accumulate: accumulate}, part(InputBias))
		r.sumGradients(compute.Gradients{DResult: kept(r.dRecurrent), Terms: terms{recurrent}, Accumulate: accumulate}, part(RecurrentBias))
	default:
		r.sumGradients(compute.Gradients{DResult: kept(r.dInput), Terms: terms{w, recurrent}, Accumulate: accumulate}, part(InputBias), part(RecurrentBias))
	}
	if r.projects() {
		r.sumGradients(compute.Gradients{DResult: kept(r.dOutput), Terms: terms{term(ProjectionMatrix, kept(r.savedMidway))}, Accumulate: accumulate})
	}
	if r.Peepholes {
		r.peepholeGradients(part(PeepholeVector), kept(r.dInput), kept(r.saved), accumulate)
	}
}

// seenByR gives the h that each row's product with R took. This call has no y, so its room is free.
func (r *run) seenByR(layer, direction int) compute.Matrix {
	h := r.inReserve(r.previous, layer, direction)
	if r.masks != compute.HeldMasks {
		return h
	}
	masked := compute.Dense(r.inWorkspace(r.yRows).Addr, h.Type, h.Rows, h.Cols)
	r.backend.Multiply(compute.Scaling{Dst: masked, Src: h, Factors: r.factorsOf(layer, direction), ByPosition: &r.schedule})
	return masked
}

// peepholeGradients sums each gate's gradient times the c that it saw.
func (r *run) peepholeGradients(gradients, dGates, saved compute.Matrix, accumulate bool) {
	block := func(m compute.Matrix, index int) compute.Matrix { return m.ColRange(index*r.HiddenSize, r.HiddenSize) }
	terms, sums := block(r.inWorkspace(r.cRows), 0), block(r.inWorkspace(r.biasSums), 0)
	if !accumulate {
		r.backend.Fill(gradients, 0)
	}
	for place, peephole := range cells.Peepholes {
		r.backend.Multiply(compute.Scaling{Dst: terms, Src: block(dGates, peephole.Gate), Factors: block(saved, peephole.Plane)})
		r.backend.Fill(sums, 0)
		r.backend.Add(sums, terms)
		r.backend.Add(block(gradients, place), sums)
	}
}

// sumGradients makes some matrices' gradients, and those of the biases that are present.
func (r *run) sumGradients(g compute.Gradients, biases ...compute.Matrix) {
	biases = slices.DeleteFunc(biases, func(bias compute.Matrix) bool { return bias.Rows == 0 })
	if len(biases) > 0 {
		g.Sums = r.inWorkspace(r.biasSums)
	}
	compute.MakeGradients(r.backend, g)
	for _, bias := range biases {
		if g.Accumulate {
			r.backend.Add(bias, g.Sums)
		} else {
			r.backend.Copy(bias, g.Sums)
		}
	}
}
