package attention

import (
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/internal/compute/shapes"
	"github.com/rnnshim/rnnshim/internal/compute/space"
)

// The back end works on rows in the compute type, sequence after sequence. A caller's
// buffer that is so already is used in place; any other goes through the workspace.

// sameVectors reports whether two buffers are one, and are read the same way.
func (r *run) sameVectors(a Projection, aBuffer device.Addr, b Projection, bBuffer device.Addr) bool {
	x, y, xRows, yRows := &r.operands[a].SequenceConfig, &r.operands[b].SequenceConfig, &r.pairings[a], &r.pairings[b]
	return aBuffer == bBuffer && x.Width == y.Width && x.Steps == y.Steps && x.Layout == y.Layout &&
		max(x.Beams, 1) == max(y.Beams, 1) && x.BeamOrder == y.BeamOrder && shapes.SameLengths(x, y) &&
		xRows.rows == yRows.rows && (xRows.rows == 0 || xRows.data[0] == yRows.data[0])
}

func (p *plan) overlap(a Projection, aBuffer device.Addr, b Projection, bBuffer device.Addr) bool {
	return aBuffer != 0 && bBuffer != 0 && mem.Overlap(aBuffer, p.operands[a].bytes, bBuffer, p.operands[b].bytes)
}

// asRows gives the buffer as a matrix of rows, if it is one.
func (r *run) asRows(p Projection, buffer device.Addr) (rows compute.Matrix, ok bool) {
	paired := &r.pairings[p]
	if len(paired.data) != 1 || paired.data[0].Stride != 1 {
		return compute.Matrix{}, false
	}
	return compute.Dense(buffer, r.Type, 0, r.operands[p].Width).RowRange(paired.data[0].Vector, paired.rows), true
}

// inPlace is asRows for a buffer that has the compute type.
func (r *run) inPlace(p Projection, buffer device.Addr) (rows compute.Matrix, ok bool) {
	if r.Type != r.compute {
		return compute.Matrix{}, false
	}
	return r.asRows(p, buffer)
}

// rows gives the matrix on which to work for a projection's side of the caller's
// vectors. The buffer is not used in place if it overlaps one that is still needed.
func (r *run) rows(p Projection, buffer device.Addr, overlaps bool) compute.Matrix {
	if rows, ok := r.inPlace(p, buffer); ok && !overlaps {
		return rows
	}
	return r.inWorkspace(r.staging[p], p)
}

func (r *run) loadRows(p Projection, buffer device.Addr, overlaps bool) compute.Matrix {
	paired, rows := &r.pairings[p], r.rows(p, buffer, overlaps)
	if given, _ := r.inPlace(p, buffer); rows != given && paired.rows > 0 {
		r.backend.GatherRagged(rows, compute.Ragged{Addr: buffer, Type: r.Type, Stretches: paired.data})
	}
	return rows
}

// loadInputs loads the queries, keys and values, and those that are the same just once.
func (r *run) loadInputs(buffers *[inputCount]device.Buffer) (rows [inputCount]compute.Matrix) {
	for p := range inputCount {
		first := Query
		for first < p && !r.sameVectors(first, buffers[first].Addr(), p, buffers[p].Addr()) {
			first++
		}
		if first == p {
			rows[p] = r.loadInput(p, buffers[p].Addr())
		} else {
			rows[p] = rows[first]
		}
	}
	return rows
}

func (r *run) storeRows(p Projection, buffer device.Addr, rows compute.Matrix) {
	paired := &r.pairings[p]
	if given, _ := r.inPlace(p, buffer); rows != given && paired.rows > 0 {
		r.backend.ScatterRagged(compute.Ragged{Addr: buffer, Type: r.Type, Stretches: paired.data}, rows)
	}
	if len(paired.padding) > 0 {
		r.backend.ScatterRagged(compute.Ragged{Addr: buffer, Type: r.Type, Stretches: paired.padding, Fill: r.operands[p].Fill}, rows)
	}
}

func (r *run) weights(buffer device.Addr, elements int) space.Weights {
	return space.NewWeights(buffer, r.Type, elements, r.wideWeights, r.workspace)
}
