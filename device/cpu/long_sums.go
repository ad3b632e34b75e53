package cpu

import (
	"math"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// In one chain of additions the total soon dwarfs each term, and rounds most of it away: 2²⁰
// times 0.1 comes out 1% high in float32, and a sum of ones stops at 2²⁴. So a long sum is made
// in blocks, each from zero, and the blocks' sums are added in order. With about √n terms in
// a block, neither chain is longer than that. The blocks depend on the number of terms alone, so
// the bits still do not depend on threads.

const (
	// longestChain is the most terms that are added in one chain. Blocks need scratch and a
	// pass over it, which shorter sums need not pay for.
	longestChain = 1 << 14
	// A block is a multiple of this, and so of matMulDepth.
	leastSumBlock = 1 << 11
)

// sumBlock gives the terms in each block of a sum, which is all of them if it is short.
func sumBlock(terms int) int {
	if terms <= longestChain {
		return max(terms, 1)
	}
	return checked.RoundUp(int(math.Sqrt(float64(terms))), leastSumBlock)
}

// multiplyInBlocks is multiply for a depth that may be long, and then needs room of c's size.
func (w *worker) multiplyInBlocks(p *packedProduct, partial operand) {
	if p.depth <= longestChain {
		w.multiply(p)
		return
	}
	block := *p
	block.depth = sumBlock(p.depth)
	w.multiply(&block)
	block.c, block.init = partial, operand{}
	for k := block.depth; k < p.depth; k += block.depth {
		block.a, block.b, block.depth = p.a.At(0, k*w.float.Size), p.b.At(0, k*kernels.PanelBytes), min(block.depth, p.depth-k)
		w.multiply(&block)
		w.addRows(p.c, partial, p.rows, p.panels*w.float.Lanes)
	}
}
