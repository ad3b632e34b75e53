package cpu

import (
	"math"
	"sort"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// Attention's sums over very many keys, queries or columns follow long_sums.go. Its blocks are
// called parts here, since each has many blocks of keys or of queries.

// longAttentionPlan is the scratch that only long sums need.
type longAttentionPlan struct {
	results, sum, max area // of the parts so far
	dq, dk, dv        area // of one part
	logits            area // of one part of the columns
}

func (p *attentionPlan) planLongSums(shape *compute.AttentionShape, backward bool) {
	size, long := shape.Type.Size(), &p.long
	line := attentionQueries * size
	if max(shape.KeySize, shape.ValueSize) > longestChain {
		long.logits = p.take(attentionKeys, line)
	}
	if !backward && shape.LongestKeys > longestChain {
		long.results = p.take(shape.ValueSize, line)
		long.sum, long.max = p.take(1, line), p.take(1, line)
	}
	if terms := max(shape.Beams*len(shape.Windows), shape.LongestKeys); backward && terms > longestChain {
		keys, keyBytes := min(sumBlock(terms), shape.LongestKeys), checked.Mul(shape.KeySize, size)
		long.dq, long.dk, long.dv = p.take(attentionQueries, keyBytes), p.take(keys, keyBytes), p.take(keys, checked.Mul(shape.ValueSize, size))
	}
}

// attendInParts is attendTo, for results and sums that are 0. The greatest logits carry on from
// part to part, so only the totals of the earlier parts need rescaling.
func (h *head[T]) attendInParts(all span, reaches []span) {
	w, plan, long := h.w, &h.plan, &h.plan.long
	results, totals, cols := w.area(plan.results), w.area(long.results), h.panels()*w.float.Lanes
	sums, totalSums, greatest, before := h.line(plan.sum), h.line(long.sum), h.line(plan.max), h.line(long.max)
	h.zero(totals, h.ValueSize, cols)
	clear(totalSums)
	for first, part := all.first, sumBlock(all.count()); first < all.end; first += part {
		copyRows(w.area(long.max), w.area(plan.max), 1, attentionQueries*w.float.Size)
		h.attendTo(span{first, first + part}.below(all.end), reaches)
		for panel := range h.panels() {
			factors := h.line(plan.factor)[:w.float.Lanes]
			for lane := range factors {
				i := panel*len(factors) + lane
				factors[lane] = T(math.Exp(float64(before[i] - greatest[i])))
				totalSums[i] = totalSums[i]*factors[lane] + sums[i]
			}
			h.rescale(totals.At(0, panel*kernels.PanelBytes), h.ValueSize)
		}
		w.addRows(totals, results, h.ValueSize, cols)
		h.zero(results, h.ValueSize, cols)
		clear(sums)
	}
	copyRows(results, totals, h.ValueSize, cols*w.float.Size)
	copyRows(w.area(plan.sum), w.area(long.sum), 1, attentionQueries*w.float.Size)
}

// backwardInParts gives the gradients for some rows of queries, which share their keys. A part
// of the queries meets a part of the keys at a time, so the scratch holds only that many keys.
func (h *head[T]) backwardInParts(rows span) {
	h.zero(h.from(&h.DQ, rows.first), rows.count(), h.KeySize)
	part := sumBlock(max(rows.count(), h.keys))
	for row := rows.first; row < rows.end; row += part {
		queries, reach := span{row, row + part}.below(rows.end), span{}
		h.eachBlock(queries, func() { reach = reach.hull(h.reach(h.steps)) })
		for key := reach.first; key < reach.end; key += part {
			h.addPart(queries, span{key, key + part}.below(reach.end))
		}
	}
}

// addPart sums the terms of some rows of queries and some keys from 0, and adds them to the gradients.
func (h *head[T]) addPart(queries, keys span) {
	w, long := h.w, &h.plan.long
	dq, dk, dv := w.area(long.dq), w.area(long.dk), w.area(long.dv)
	h.zero(dk, keys.count(), h.KeySize)
	h.zero(dv, keys.count(), h.ValueSize)
	h.eachBlock(queries, func() {
		if seen := h.reach(h.steps).from(keys.first).below(keys.end); seen.count() > 0 {
			h.zero(dq, h.steps.count(), h.KeySize)
			h.addGradients(dq, dk.At(seen.first-keys.first, 0), dv.At(seen.first-keys.first, 0), seen)
			w.addRows(h.ofQueries(&h.DQ), dq, h.steps.count(), h.KeySize)
		}
	})
	w.addRows(h.ofKeys(&h.DK, keys.first), dk, keys.count(), h.KeySize)
	w.addRows(h.ofKeys(&h.DV, keys.first), dv, keys.count(), h.ValueSize)
}

// eachBlock enters each block of queries that starts within some rows.
func (h *head[T]) eachBlock(rows span, visit func()) {
	for sequence := sort.SearchInts(h.QueryRows, rows.first+1) - 1; h.QueryRows[sequence] < rows.end; sequence++ {
		start := h.QueryRows[sequence]
		steps := span{rows.first - start, rows.end - start}.from(0)
		for block := checked.CeilDiv(steps.first, attentionQueries); block*attentionQueries < steps.end && h.enter(sequence, block); block++ {
			visit()
		}
	}
}

// headProduct is c = a·b, along a head's columns.
func (h *head[T]) headProduct(c, a, b operand, rows, panels, depth int) {
	w, part := h.w, sumBlock(depth)
	w.cachedProduct(c, operand{}, w.asItLies(a), b, rows, panels, part)
	for k := part; k < depth; k += part {
		sums := w.area(h.plan.long.logits)
		w.cachedProduct(sums, operand{}, w.asItLies(a.At(0, k*w.float.Size)), b.At(0, k*kernels.PanelBytes), rows, panels, min(part, depth-k))
		w.addRows(c, sums, rows, panels*w.float.Lanes)
	}
}

// valueDot is c = a·b, for two of a head's values.
func (h *head[T]) valueDot(c, a, b operand) {
	w, sum, total := h.w, raw.Element[T](c.Addr, 0), T(0)
	for k, part := 0, sumBlock(h.ValueSize); k < h.ValueSize; k += part {
		w.product = kernels.Product{C: c, A: a.At(0, k*w.float.Size), B: b.At(0, k*w.float.Size), Depth: min(part, h.ValueSize-k), Count: 1}
		w.float.Dot[1][1](&w.product)
		total += *sum
	}
	*sum = total
}
