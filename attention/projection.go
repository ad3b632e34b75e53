package attention

import (
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/space"
)

// Where the settings leave a projection out, its result is copies of its input side by
// side: one for each head, or just one for the output.

// project gives y = W·x + b for each row.
func (r *run) project(p Projection, y, x compute.Matrix, weights device.Addr) {
	if y.Rows == 0 {
		return
	}
	w, bias := r.matrix(p, weights), r.biasRows(p, y.Rows, weights)
	if w.Rows > 0 && bias.Rows > 0 {
		compute.MatMulBiased(r.backend, r.product(w, y, x), bias)
		return
	}
	r.through(w, y, x)
	r.addBias(p, y, weights)
}

func (r *run) product(w, y, x compute.Matrix) compute.Product {
	return compute.Product{C: y, A: x, B: w, TransposeB: r.WeightLayout == PyTorchLayout}
}

// through gives y = w·x for each row.
func (r *run) through(w, y, x compute.Matrix) {
	if w.Rows > 0 {
		r.backend.MatMul(r.product(w, y, x))
		return
	}
	for col := 0; col < y.Cols; col += x.Cols {
		r.backend.Copy(y.ColRange(col, x.Cols), x)
	}
}

// biasRows repeats a projection's bias for so many rows. It has none if there is no bias.
func (r *run) biasRows(p Projection, rows int, weights device.Addr) compute.Matrix {
	bias := space.Block(r.biases[p], weights, r.compute)
	if bias.Rows > 0 {
		bias.Rows, bias.Stride = rows, 0
	}
	return bias
}

func (r *run) addBias(p Projection, y compute.Matrix, weights device.Addr) {
	if bias := r.biasRows(p, y.Rows, weights); bias.Rows > 0 {
		r.backend.Add(y, bias)
	}
}

// backThrough gives dx = wᵀ·dy for each row, or adds that to dx.
func (r *run) backThrough(w, dx, dy compute.Matrix, accumulate bool) {
	switch {
	case dx.Rows == 0:
	case w.Rows == 0:
		for col := 0; col < dy.Cols; col += dx.Cols {
			r.copyOrAdd(dx, dy.ColRange(col, dx.Cols), accumulate || col > 0)
		}
	default:
		r.backend.MatMul(compute.Product{C: dx, A: dy, B: w, TransposeB: r.WeightLayout != PyTorchLayout, Accumulate: accumulate})
	}
}

func (r *run) copyOrAdd(dst, src compute.Matrix, add bool) {
	switch {
	case dst.Rows == 0:
	case add:
		r.backend.Add(dst, src)
	default:
		r.backend.Copy(dst, src)
	}
}

// projectionGradients gives dW and db from x and dy, or adds to them.
func (r *run) projectionGradients(p Projection, dWeights device.Addr, x, dy compute.Matrix, accumulate bool) {
	dw, db := space.Block(r.matrices[p], dWeights, r.compute), space.Block(r.biases[p], dWeights, r.compute)
	if db.Rows > 0 && !accumulate {
		r.backend.Fill(db, 0)
	}
	if db.Rows > 0 && dy.Rows > 0 {
		r.backend.Add(db, dy)
	}
	if r.WeightLayout == PyTorchLayout {
		x, dy = dy, x
	}
	switch {
	case dw.Rows == 0:
	case x.Rows > 0:
		r.backend.MatMul(compute.Product{C: dw, A: x, TransposeA: true, B: dy, Accumulate: accumulate})
	case !accumulate:
		r.backend.Fill(dw, 0)
	}
}
