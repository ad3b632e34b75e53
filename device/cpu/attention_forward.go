package cpu

import (
	"slices"
	"sort"

	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// firstBlock numbers the blocks of queries. It leaves each sequence at most one to spare.
func firstBlock(shape *compute.AttentionShape, sequence int) int {
	return shape.QueryRows[sequence]/attentionQueries + sequence
}

// forwardTask runs one head for one block of queries. The softmax is online: the sums so
// far are rescaled whenever a block of keys raises a query's greatest logit.
func (h *head[T]) forwardTask(task int) {
	sequence := sort.Search(h.Sequences(), func(s int) bool { return firstBlock(h.AttentionShape, s+1)*h.Heads > task })
	before := firstBlock(h.AttentionShape, sequence)
	blocks, own := firstBlock(h.AttentionShape, sequence+1)-before, task-before*h.Heads
	if h.index = own / blocks; !h.enter(sequence, own%blocks) {
		return
	}
	w, plan := h.w, &h.plan
	h.packScaled(plan.queries, &h.Q)
	raw.Fill(h.line(plan.max), h.lowest)
	clear(h.line(plan.sum))
	var reaches [attentionQueries * 8 / kernels.PanelBytes]span
	for panel := range h.panels() {
		reaches[panel] = h.reach(h.lanes(panel))
	}
	clear(raw.Slice[byte](w.area(plan.results).Addr, h.ValueSize*plan.results.pitch))
	all := h.reach(h.steps)
	if all.count() > longestChain {
		h.attendInParts(all, reaches[:h.panels()])
	} else {
		h.attendTo(all, reaches[:h.panels()])
	}
	for panel := range h.panels() {
		h.finish(panel)
	}
}

// attendTo adds some keys to the results of each panel whose reach has them.
func (h *head[T]) attendTo(all span, reaches []span) {
	for first := all.first; first < all.end; first += attentionKeys {
		block := span{first, first + attentionKeys}.below(all.end)
		if h.drops {
			h.drawMasks(block)
		}
		// Panels that see the same keys go together, since wider tiles load less for each multiplication.
		seen := func(panel int) span { return block.from(reaches[panel].first).below(reaches[panel].end) }
		for panels := (span{}); panels.end < len(reaches); {
			panels = span{panels.end, panels.end + 1}
			keys := seen(panels.first)
			for panels.end < len(reaches) && seen(panels.end) == keys {
				panels.end++
			}
			if keys.count() > 0 {
				h.attend(panels, keys, block)
			}
		}
	}
}

// attend adds some keys of a block to the results of some panels of queries.
func (h *head[T]) attend(panels, keys, block span) {
	w, plan := h.w, &h.plan
	logits := w.area(plan.logits).At(0, panels.first*kernels.PanelBytes)
	h.headProduct(logits, h.ofKeys(&h.K, keys.first), w.area(plan.queries).At(panels.first, 0), keys.count(), panels.count(), h.KeySize)
	h.hide(logits, h.lanesOf(panels), keys)
	for panel := panels.first; panel < panels.end; panel++ {
		h.weigh(panel, keys, block)
	}
	h.addValues(panels, keys)
}

// weigh makes a panel's logits into weights, and rescales its results to match.
func (h *head[T]) weigh(panel int, keys, block span) {
	w, plan, at := h.w, &h.plan, panel*kernels.PanelBytes
	weights := operand{Addr: w.area(plan.weights).At(panel, 0).Addr, Pitch: kernels.PanelBytes}
	w.softmax = kernels.Softmax{
		Rows: keys.count(), X: w.area(plan.logits).At(0, at), Powers: weights,
		Factor: w.area(plan.factor).Addr, Max: w.area(plan.max).Addr.Plus(at), Sum: w.area(plan.sum).Addr.Plus(at),
	}
	w.float.Exponentiate(&w.softmax)
	// After the first few blocks, most raise no query's greatest logit.
	if slices.ContainsFunc(h.line(plan.factor)[:w.float.Lanes], func(factor T) bool { return factor != 1 }) {
		h.rescale(w.area(plan.results).At(0, at), h.ValueSize)
	}
	if h.drops {
		bytes := w.float.Lanes / 8
		own := operand{Addr: w.area(plan.panelBits).Addr, Pitch: bytes}
		copyRows(own, operand{Addr: w.area(plan.bits).Addr, Pitch: maskRowBytes}.At(keys.first-block.first, panel*bytes), keys.count(), bytes)
		h.drop(weights.Addr, own.Addr, keys.count()*w.float.Lanes)
	}
}

// addValues adds some keys' weighted values to some panels' results. A weight of 0 does not hide an
// infinity or a NaN, so such a value stays out of the product unless every query sees it.
func (h *head[T]) addValues(panels, keys span) {
	results, steps, next := h.w.area(h.plan.results).At(0, panels.first*kernels.PanelBytes), h.lanesOf(panels), keys.first
	weightsOf := func(key int) operand {
		return h.w.area(h.plan.weights).At(panels.first, (key-keys.first)*kernels.PanelBytes)
	}
	addUpTo := func(end int) {
		if end > next {
			h.w.cachedProduct(results, results, h.w.transposed(h.ofKeys(&h.V, next)), weightsOf(next), h.ValueSize, panels.count(), end-next)
		}
	}
	common := h.seenByAll
	if !common.has(keys) {
		common = h.common(steps)
	}
	for _, fringe := range keys.outside(common) {
		for i, probe := range h.probeValues(fringe) {
			if key := fringe.first + i; probe != 0 {
				addUpTo(key)
				h.addWhereSeen(results, weightsOf(key), steps, key)
				next = key + 1
			}
		}
	}
	addUpTo(keys.end)
}

// probeValues multiplies some keys' values by zeros, which gives NaN for each that is not finite.
func (h *head[T]) probeValues(keys span) []T {
	if keys.count() == 0 {
		return nil
	}
	zeros, probes := h.w.area(h.plan.zeros), h.w.area(h.plan.probes)
	h.zero(zeros, 1, h.ValueSize)
	h.w.dots(&dotProduct{c: probes, a: zeros, b: h.ofKeys(&h.V, keys.first), rows: 1, cols: keys.count(), depth: h.ValueSize})
	return raw.Slice[T](probes.Addr, keys.count())
}

// addWhereSeen adds one key's weighted value to the results of the queries whose windows have it.
// The weights are that key's line in each panel.
func (h *head[T]) addWhereSeen(results, weights operand, steps span, key int) {
	lanes := h.w.float.Lanes
	for query := range steps.count() {
		if window := h.window(steps.first + query); window.first <= key && key < window.end {
			weight := *raw.Element[T](weights.At(query/lanes, 0).Addr, query%lanes)
			for col, element := range raw.Slice[T](h.ofKeys(&h.V, key).Addr, h.ValueSize) {
				*raw.Element[T](results.At(col, 0).Addr, query) += weight * element
			}
		}
	}
}

// finish divides a panel's results by their sums, and stores both.
func (h *head[T]) finish(panel int) {
	w, plan := h.w, &h.plan
	first, queries := panel*w.float.Lanes, h.lanes(panel).count()
	factors, results := h.line(plan.factor), w.area(plan.results).At(0, panel*kernels.PanelBytes)
	for lane, sum := range h.line(plan.sum)[first : first+queries] {
		if factors[lane] = 0; sum != 0 {
			factors[lane] = 1 / sum
		}
	}
	h.rescale(results, h.ValueSize)
	// The weights are done with, and their room takes a square of results as it is transposed.
	out, square := h.ofQueries(&h.Out).At(first, 0), w.area(plan.weights).Addr
	for col := 0; col < h.ValueSize; col += w.float.Lanes {
		cols := min(w.float.Lanes, h.ValueSize-col)
		w.packTransposed(operand{Addr: square}, results.At(col, 0), cols, queries)
		copyRows(out.At(0, col*w.float.Size), operand{Addr: square, Pitch: kernels.PanelBytes}, queries, cols*w.float.Size)
	}
	for lane := 0; lane < queries && h.Softmax.Addr != 0; lane++ {
		saved := raw.Slice[T](h.ofQueries(&h.Softmax).At(first+lane, 0).Addr, 2)
		saved[0], saved[1] = h.line(plan.max)[first+lane], factors[lane]
	}
}
