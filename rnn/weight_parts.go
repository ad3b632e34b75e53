package rnn

import (
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/space"
	"github.com/rnnshim/rnnshim/status"
)

// PassWeights is the parameters of one direction of one layer, each in a buffer of its own, as a
// framework keeps them. It is indexed by [Part]. A buffer has the blocks of all its part's gates, in
// the order of the weight layout. That of a part which the settings leave out is ignored.
type PassWeights [partCount]device.Buffer

// weightSource is where a call's weights lie: in parts if there are any, and else in one buffer.
// It is passed along, since to keep it in the run would move all the call's arguments to the heap.
type weightSource struct {
	buffer device.Addr
	parts  []PassWeights
	loaded device.Addr // in the compute type or prepared, but for those that [run.rebind] points the layers at
}

// partOperands names the parts in messages.
var partOperands = func() (names [partCount]string) {
	for part, name := range partNames {
		names[part] = "a layer's " + name
	}
	return names
}()

// requireWeights checks the extent of the weights, in whichever form the call has them.
func (r *run) requireWeights(buffer *device.Buffer, parts []PassWeights) error {
	switch passes := r.Layers * r.Directions(); {
	case parts == nil && r.isPrepared:
		r.prepared.require(&r.session, *buffer)
	case parts == nil:
		r.session.Require("the weight buffer", *buffer, r.weightsBytes, r.Type.Size())
	case r.isPrepared || !buffer.IsNull():
		return status.BadParameter.Errorf("the weights are given in parts, and also as one buffer or as prepared, want one form")
	case len(parts) != passes:
		return status.BadParameter.Errorf("the weights' parts are for %d passes, want %d: one for each layer and direction", len(parts), passes)
	default:
		r.eachPart(func(layer, direction int, part Part, at Location) {
			given := parts[layer*r.Directions()+direction][part]
			r.session.Require(partOperands[part], given, at.Elements()*r.Type.Size(), r.Type.Size())
		})
	}
	return nil
}

// eachPart visits the parameters that the call reads.
func (r *run) eachPart(visit func(layer, direction int, part Part, at Location)) {
	for layer := range r.Layers {
		for direction := range r.Directions() {
			for part := range Part(partCount) {
				if at := r.locatePart(layer, direction, part); at.Rows > 0 {
					visit(layer, direction, part, at)
				}
			}
		}
	}
}

// givenPart gives all gates of a part where the caller has them, in the RNN's own type.
func (r *run) givenPart(source *weightSource, layer, direction int, part Part) compute.Matrix {
	at := r.locatePart(layer, direction, part)
	if source.parts == nil || at.Rows == 0 {
		return space.Block(at, source.buffer, r.Type)
	}
	return compute.Dense(source.parts[layer*r.Directions()+direction][part].Addr(), r.Type, at.Rows, at.Cols)
}

// readsInPlace reports whether the layers take a part in the caller's type, with no wider copy.
func (r *run) readsInPlace(part Part) bool {
	return r.Type == r.compute || r.given != FullPrecision && part < InputBias
}

// matrix gives all gates of a matrix as the layers read it.
func (r *run) matrix(source *weightSource, layer, direction int, part Part) compute.Matrix {
	if r.readsInPlace(part) {
		return r.givenPart(source, layer, direction, part)
	}
	return r.part(source.loaded, layer, direction, part)
}

// load makes any wider copy of the weights that the layers need.
func (r *run) load(source *weightSource) {
	if r.isPrepared {
		source.loaded = source.buffer.Plus(preparedHeaderBytes)
		source.buffer = source.loaded.Plus(r.prepared.halvesAt) // of any 16-bit matrices
		return
	}
	weights := r.weights(source.buffer)
	if source.loaded = weights.Wide.Addr; !r.rebinds(source) {
		weights.Load(r.backend)
		return
	}
	r.eachPart(func(layer, direction int, part Part, _ Location) {
		if !r.readsInPlace(part) {
			r.backend.Copy(r.part(weights.Wide.Addr, layer, direction, part), r.givenPart(source, layer, direction, part))
		}
	})
}

// rebinds reports whether any parameter lies elsewhere than in the loaded weights.
func (r *run) rebinds(source *weightSource) bool {
	return source.parts != nil || r.given != FullPrecision
}

// rebind points a layer at the parameters that it reads where the caller has them.
func (r *run) rebind(l *compute.Layer, layer int, source *weightSource) {
	for direction := range l.Directions {
		pass := &l.Passes[direction]
		for part, addr := range [partCount]*device.Addr{
			InputMatrix: &pass.W, RecurrentMatrix: &pass.R, ProjectionMatrix: &pass.Projection,
			InputBias: &pass.BiasW, RecurrentBias: &pass.BiasR, PeepholeVector: &pass.Peepholes,
		} {
			if r.readsInPlace(Part(part)) {
				*addr = r.givenPart(source, layer, direction, Part(part)).Addr
			}
		}
	}
}

// inspectSource tells a tracked call which plain weights it reads.
func (r *run) inspectSource(in compute.Inspection, source *weightSource) {
	if source.parts == nil {
		in.Dense("the weight buffer", source.buffer, r.Type.Size(), r.weightElements)
		return
	}
	r.eachPart(func(layer, direction int, part Part, at Location) {
		in.Dense(partOperands[part], r.givenPart(source, layer, direction, part).Addr, r.Type.Size(), at.Elements())
	})
}
