package attention

import (
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/space"
)

// A back end with tensor cores takes 16-bit matrices and inputs as they are, and rounds to their type
// whatever else goes through a projection. The heads work in float32.

func (p *plan) describeHalves(session *compute.Session) {
	if p.Math == device.FMAMath || p.matrixElements == 0 || !session.MultipliesHalves(p.Type) {
		return
	}
	p.halves = compute.Halves{Type: p.Type, Rows: max(p.operands[Query].rows, p.operands[Key].rows)}
	for which := range Projection(projectionCount) {
		if w := p.widths(which); w.projects {
			p.halves.Cols = max(p.halves.Cols, w.in+w.out)
		}
	}
}

func (p *plan) takesHalves() bool { return p.halves != compute.Halves{} }

// loadWeights gives the first elements of the weights in the compute type, but for matrices that are
// read where they are.
func (r *run) loadWeights(buffer device.Addr, elements int) device.Addr {
	weights := r.weights(buffer, elements)
	if !r.takesHalves() {
		return weights.Load(r.backend)
	}
	if biases := elements - r.matrixElements; biases > 0 {
		r.backend.Copy(weights.Wide.ColRange(r.matrixElements, biases), weights.Given.ColRange(r.matrixElements, biases))
	}
	r.givenWeights = buffer
	return weights.Wide.Addr
}

// matrix takes what loadWeights gave.
func (r *run) matrix(p Projection, weights device.Addr) compute.Matrix {
	if r.takesHalves() {
		return space.Block(r.matrices[p], r.givenWeights, r.Type)
	}
	return space.Block(r.matrices[p], weights, r.compute)
}

// loadInput is loadRows for an input, which keeps its 16-bit type if only products read the inputs.
func (r *run) loadInput(p Projection, buffer device.Addr) compute.Matrix {
	if !r.takesHalves() || r.turned || min(r.QueryProjection, r.KeyProjection, r.ValueProjection) == 0 {
		return r.loadRows(p, buffer, false)
	}
	if rows, ok := r.asRows(p, buffer); ok {
		return rows
	}
	paired, rows := &r.pairings[p], r.inWorkspace(r.staging[p], p)
	if rows.Type = r.Type; paired.rows > 0 {
		r.backend.GatherRagged(rows, compute.Ragged{Addr: buffer, Type: r.Type, Stretches: paired.data})
	}
	return rows
}
