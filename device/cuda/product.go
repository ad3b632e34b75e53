//go:build cuda

package cuda

// #include "arguments.h"
import "C"

import "github.com/rnnshim/rnnshim/device"

// applyWeights is sums = input·weightsᵀ, for dense weights.
func (b *backend) applyWeights(sums, input device.Matrix, weights device.Addr) {
	b.MatMul(device.Product{C: sums, A: input, B: device.Dense(weights, sums.Type, sums.Cols, input.Cols), TransposeB: true})
}

func (b *backend) MatMul(p device.Product) {
	if b.failure != nil {
		return
	}
	if depth := p.Depth(); depth > b.tuning.maxOwnDepth || p.C.Rows*p.C.Cols > b.tuning.maxOwnProduct/depth {
		b.failure = b.blas.multiply(&p, b.stream, b.scratch.blas)
		return
	}
	a := C.ProductArguments{
		c: matrixOf(p.C), rows: word(p.C.Rows), cols: word(p.C.Cols), depth: word(p.Depth()), accumulate: flag(p.Accumulate),
		a: address(p.A.Addr), aRowStride: word(p.A.Stride), aDepthStride: 1,
		b: address(p.B.Addr), bDepthStride: word(p.B.Stride), bColStride: 1,
	}
	if p.TransposeA {
		a.aRowStride, a.aDepthStride = a.aDepthStride, a.aRowStride
	}
	if p.TransposeB {
		a.bDepthStride, a.bColStride = a.bColStride, a.bDepthStride
	}
	launch(b, &b.kernels.product[p.C.Type], b.overElements(p.C), &a)
}
