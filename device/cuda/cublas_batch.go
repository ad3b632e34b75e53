//go:build cuda

package cuda

/*
#include <cuda.h>
#include <stdint.h>

typedef struct {
    CUdeviceptr at;
    int64_t leading, next;
    int transposed;
} batch_operand;

typedef int batched_function(void *, int, int, int64_t, int64_t, int64_t, const void *, CUdeviceptr, int, int64_t, long long,
                             CUdeviceptr, int, int64_t, long long, const void *, CUdeviceptr, int, int64_t, long long,
                             int64_t, int, int);

static int batched_gemm(void *function, void *handle, int type, _Bool wide, int compute, int64_t m, int64_t n, int64_t k, int64_t count,
                        double alpha, double beta, batch_operand a, batch_operand b, batch_operand c) {
    enum { DEFAULT_ALGORITHM = -1 };
    const float narrow_alpha = (float)alpha, narrow_beta = (float)beta;
    return ((batched_function *)function)(handle, a.transposed, b.transposed, m, n, k, wide ? (const void *)&alpha : &narrow_alpha,
                                          a.at, type, a.leading, a.next, b.at, type, b.leading, b.next,
                                          wide ? (const void *)&beta : &narrow_beta, c.at, type, c.leading, c.next,
                                          count, compute, DEFAULT_ALGORITHM);
}
*/
import "C"

import (
	"unsafe"

	"gorgonia.org/cu"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
)

// batchedCall is plain products as cuBLAS sees them: column-major, with C m by n.
type batchedCall struct {
	*compute.Products
	sums          computeType
	m, n, count   int
	first, second compute.Operand
	operands      [compute.Operands]C.batch_operand
}

// newBatchedCall fails unless each operand has an axis of stride 1, and another that steps over it.
func newBatchedCall(p *compute.Products, batch compute.Axis) (call batchedCall, fits bool) {
	call = batchedCall{Products: p, count: batch.Length, first: compute.OperandA, second: compute.OperandB}
	describe := func(of compute.Operand, down, across compute.Axis) bool {
		for transposed := range C.int(2) {
			leading := across.Strides[of]
			if across.Length == 1 {
				leading = down.Length
			}
			if down.IsDense(of) && leading >= down.Length {
				call.operands[of] = C.batch_operand{leading: word(leading), next: word(batch.Strides[of]), transposed: transposed}
				return true
			}
			down, across = across, down
		}
		return false
	}
	m, n := p.Rows.Inner(), p.Cols.Inner()
	fits = describe(compute.OperandC, m, n)
	if c := &call.operands[compute.OperandC]; c.transposed == 1 { // ask for Cᵀ = Bᵀ·Aᵀ
		m, n, call.first, call.second = n, m, call.second, call.first
	}
	call.m, call.n = m.Length, n.Length
	fits = fits && describe(call.first, m, p.Depth) && describe(call.second, p.Depth, n)
	return call, fits
}

func (b *blas) multiplyBatch(call *batchedCall, addrs [compute.Operands]device.Addr, stream cu.Stream, workspace device.Buffer) error {
	if err := b.use(stream, workspace); err != nil {
		return err
	}
	for of, addr := range addrs {
		call.operands[of].at = C.CUdeviceptr(addr)
	}
	return b.library.check("cublasGemmStridedBatchedEx", C.batched_gemm(b.library.batchedGemm, unsafe.Pointer(b.handle),
		blasTypes[call.Type], call.sums == compute64F, C.int(call.sums), word(call.m), word(call.n), word(call.Depth.Length), word(call.count),
		C.double(call.Alpha), C.double(call.Beta), call.operands[call.first], call.operands[call.second], call.operands[compute.OperandC]))
}
