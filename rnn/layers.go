package rnn

import (
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
)

// layerTemplate is a layer with its sizes and settings, and no addresses yet.
type layerTemplate struct {
	compute.Layer
	// parts has the byte offset of each parameter in weights of the compute type, in each
	// direction of the first layer that uses the template. Each further layer is partStride on.
	parts      [2][partCount]int
	partStride [partCount]int
}

// absent is the offset of a parameter that the settings leave out.
const absent = -1

func (c *Config) shape(layer int) compute.Shape {
	return compute.Shape{
		Cell: c.Cell, Type: c.Type.Compute(), Input: c.inputColumns(layer), Hidden: c.HiddenSize, Output: c.StateSize(),
		Directions: c.Directions(), Variant: c.cellVariant(), Reverse: c.Reverse,
	}
}

// template describes layer 0 or 1, but for its schedule and matrices.
func (c *Config) template(table *weightTable, layer int, prepared *preparedLayout) (t layerTemplate) {
	t.Shape, t.Later, t.Clip, t.GatePlace = c.shape(layer), layer > 0, c.Clip, c.gatePlaces()
	t.IsPrepared, t.Precision = prepared.inOwnForm, prepared.precision
	size := t.Type.Size()
	for part := range Part(partCount) {
		for direction := range c.Directions() {
			t.parts[direction][part] = absent
			if at := table.locatePart(layer, direction, part); at.Rows > 0 {
				t.parts[direction][part] = at.Offset * size
			}
		}
		t.partStride[part] = (table.locatePart(2, 0, part).Offset - table.locatePart(1, 0, part).Offset) * size
	}
	return t
}

func (p *plan) describeLayers() {
	for layer := range min(p.Layers, len(p.layers)) {
		t := &p.layers[layer]
		*t = p.template(&p.weightTable, layer, &p.prepared)
		t.Schedule, t.Masks, t.HasCSteps, t.Given = &p.schedule, p.masks, p.hasCSteps, p.given
		t.Trains = p.trains()
		for direction := range p.Directions() {
			pass, batch := &t.Passes[direction], p.x.Batch
			matrix := func(r region) compute.Matrix { return r.In(0, p.compute) }
			pass.H, pass.C = matrix(p.states[0]).RowRange(0, batch), matrix(p.states[1]).RowRange(0, batch)
			if !p.trains() {
				pass.Midway = matrix(p.midway).RowRange(0, batch)
			}
		}
	}
}

// bindWeights gives a layer the addresses of its parameters.
func (t *layerTemplate) bindWeights(l *compute.Layer, layer int, weights device.Addr) {
	further := max(layer-1, 0)
	for direction := range t.Directions {
		at := func(part Part) device.Addr {
			if offset := t.parts[direction][part]; offset != absent {
				return weights.Plus(offset + further*t.partStride[part])
			}
			return 0
		}
		pass := &l.Passes[direction]
		pass.W, pass.R, pass.Projection = at(InputMatrix), at(RecurrentMatrix), at(ProjectionMatrix)
		pass.BiasW, pass.BiasR, pass.Peepholes = at(InputBias), at(RecurrentBias), at(PeepholeVector)
	}
}

// bindLayer gives a layer with all but its X, Y and CSteps. It is valid until the next one is bound.
func (r *run) bindLayer(layer int, weights *weightSource) *compute.Layer {
	t := &r.layers[min(layer, 1)]
	l := r.session.Layer(&t.Layer)
	t.bindWeights(l, layer, weights.loaded)
	if r.rebinds(weights) {
		r.rebind(l, layer, weights)
	}
	for direction := range t.Directions {
		pass, firstState := &l.Passes[direction], (layer*t.Directions+direction)*r.x.Batch
		pass.Prepared = weights.loaded.Plus(r.prepared.offset(layer, direction))
		pass.H.Addr, pass.C.Addr = r.rowAt(&r.states[0], firstState), r.rowAt(&r.states[1], firstState)
		if r.carriesStates {
			pass.Ends = r.endsAt(firstState)
		}
		if r.masks != compute.NoMasks {
			pass.Factors = r.factorsOf(layer, direction)
		}
		if !r.trains() {
			pass.Midway.Addr = r.rowAt(&r.midway, direction*r.x.Batch)
			continue
		}
		pass.Saved = r.inReserve(r.saved, layer, direction)
		pass.Previous = r.inReserve(r.previous, layer, direction)
		pass.Midway = r.inReserve(r.savedMidway, layer, direction)
		pass.DInput = r.inReserve(r.dInput, layer, direction)
		pass.DRecurrent = r.inReserve(r.dRecurrent, layer, direction)
		pass.DOutput = r.inReserve(r.dOutput, layer, direction)
	}
	return l
}

// rowAt gives the address of a row in the workspace, or 0 if the region is absent.
func (r *run) rowAt(in *region, row int) device.Addr {
	if in.Cols == 0 {
		return 0
	}
	return r.workspace.Plus(in.Offset + row*in.Stride*r.compute.Size())
}
