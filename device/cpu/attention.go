package cpu

import (
	"math"
	"sync/atomic"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// Attention works on a block of queries and a block of keys at a time. Their logits
// have a row for each key and a lane for each query, so a softmax never sums across a
// vector, and the keys and values are multiplied where they lie.
const (
	attentionQueries = 64 // whole words of a mask
	attentionKeys    = 96 // whole tiles, for any likely MR

	attentionCyclesPerWeight = 2 // besides the products
)

// attentionPlan is a worker's scratch. An area of panels has one in each row.
type attentionPlan struct {
	scratchPlan
	queries        area // panels of queries, scaled
	logits         area
	max, sum, bits area
	factor         area
	long           longAttentionPlan

	results       area // a row for each of a value's columns; for Attend, as are the next four
	weights       area // panels of queries
	panelBits     area
	zeros, probes area // a value, and an element for each key

	dResults         area // panels of queries, scaled; for AttendBackward, as are the rest
	dLogits, mean    area
	q, k, dOut, edge area // panels of a head's columns
}

func planAttention(shape *compute.AttentionShape, backward bool) (p attentionPlan) {
	size := shape.Type.Size()
	line := attentionQueries * size
	ofQueries := func(depth int) area { return p.take(line/kernels.PanelBytes, checked.Mul(depth, kernels.PanelBytes)) }
	ofColumns := func(width, depth int) area { return p.take(panelsOf(width, size), depth*kernels.PanelBytes) }
	p.queries, p.bits = ofQueries(shape.KeySize), p.take(1, attentionKeys*attentionQueries/8)
	p.max, p.sum, p.factor = p.take(1, line), p.take(1, line), p.take(1, line)
	p.logits = p.take(attentionKeys, line)
	p.planLongSums(shape, backward)
	if !backward {
		p.weights, p.results = ofQueries(attentionKeys), p.take(shape.ValueSize, line)
		p.panelBits = p.take(1, attentionKeys*kernels.PanelBytes/size/8)
		p.zeros, p.probes = p.take(1, checked.Mul(shape.ValueSize, size)), p.take(1, attentionKeys*size)
		return p
	}
	p.dLogits = p.take(attentionKeys, line)
	p.dResults, p.mean = ofQueries(shape.ValueSize), p.take(1, line)
	p.q, p.dOut = ofColumns(shape.KeySize, attentionQueries), ofColumns(shape.ValueSize, attentionQueries)
	p.k, p.edge = ofColumns(shape.KeySize, attentionKeys), p.take(max(attentionKeys, attentionQueries), kernels.PanelBytes)
	return p
}

// attentionJob is tasks that workers take in turn. Each sum is within one task, so it
// does not matter who takes which.
type attentionJob struct {
	compute.Attention
	plan     attentionPlan
	kernels  *kernels.Set
	backward bool
	masks    compute.AttentionMasks
	drops    bool
	tasks    int
	taken    atomic.Int64
}

func (b *backend) Attend(a compute.Attention) {
	if a.States != 0 {
		claimMasks(&a)
	}
	b.runAttention(&a, false, firstBlock(a.AttentionShape, a.Sequences())*a.Heads)
}

func (b *backend) AttendBackward(a compute.Attention) {
	b.runAttention(&a, true, a.Sequences()/a.Beams*a.Heads)
}

func claimMasks(a *compute.Attention) {
	masks := &raw.Slice[compute.AttentionMasks](a.Masks, 1)[0]
	masks.Key, masks.Counter = claimBlocks(a.States, a.MaskBlocks())
}

func (b *backend) runAttention(a *compute.Attention, backward bool, tasks int) {
	j := &b.attention
	j.Attention, j.plan, j.kernels, j.backward, j.tasks = *a, planAttention(a.AttentionShape, backward), b.kernels, backward, tasks
	j.taken.Store(0)
	if j.drops = a.Masks != 0; j.drops {
		j.masks = raw.Slice[compute.AttentionMasks](a.Masks, 1)[0]
		j.drops = j.masks.Scale >= 0
	}
	weights := float64(a.Q.Rows) * float64(a.Heads) * float64(a.LongestKeys)
	cycles := weights * (float64((a.KeySize+a.ValueSize)*a.Type.Size())/productBytesPerCycle + attentionCyclesPerWeight)
	b.team.run(j, floatKernels(b.kernels, a.Type), min(threadsFor(cycles, b.threads), tasks), j.plan.bytes)
	j.Attention = compute.Attention{} // let go of the call's tables
}

func (j *attentionJob) run(w *worker) {
	if j.Type == descriptor.Float64 {
		(&head[float64]{attentionJob: j, w: w, lowest: -math.MaxFloat64}).takeTasks()
	} else {
		(&head[float32]{attentionJob: j, w: w, lowest: -math.MaxFloat32}).takeTasks()
	}
}

// head is a worker's place in a job: one head, and a block of one sequence's queries.
type head[T float32 | float64] struct {
	*attentionJob
	w      *worker
	lowest T

	sequence, index int
	steps           span // of the queries
	keys            int  // the length of their key sequence
	seenByAll       span // the keys that are in the window of every query of the block
}

func (h *head[T]) takeTasks() {
	h.w.draw.SetKey(h.masks.Key)
	for task := int(h.taken.Add(1)) - 1; task < h.tasks; task = int(h.taken.Add(1)) - 1 {
		if h.backward {
			h.backwardTask(task)
		} else {
			h.forwardTask(task)
		}
	}
}

// enter moves to a block of queries, and reports whether the sequence has any there.
func (h *head[T]) enter(sequence, block int) bool {
	h.sequence, h.keys = sequence, h.KeyRows[sequence/h.Beams+1]-h.KeyRows[sequence/h.Beams]
	h.steps = span{block * attentionQueries, (block + 1) * attentionQueries}.below(h.QueryRows[sequence+1] - h.QueryRows[sequence])
	if h.steps.count() == 0 {
		return false
	}
	h.seenByAll = h.common(h.steps)
	return true
}

func (h *head[T]) from(m *compute.Matrix, row int) operand {
	return operand{Addr: m.At(row, m.Cols/h.Heads*h.index), Pitch: m.Pitch()}
}

// ofQueries gives the head's columns of a matrix, from the block's first query on.
func (h *head[T]) ofQueries(m *compute.Matrix) operand {
	return h.from(m, h.QueryRows[h.sequence]+h.steps.first)
}

// ofKeys gives the head's columns of a matrix, from a key on.
func (h *head[T]) ofKeys(m *compute.Matrix, key int) operand {
	return h.from(m, h.KeyRows[h.sequence/h.Beams]+key)
}

// line gives an area that has a value for each query of a block.
func (h *head[T]) line(a area) []T { return raw.Slice[T](h.w.area(a).Addr, attentionQueries) }

func (h *head[T]) panels() int { return panelsOf(h.steps.count(), h.w.float.Size) }

// lanes gives the steps of one panel's queries.
func (h *head[T]) lanes(panel int) span { return h.lanesOf(span{panel, panel + 1}) }

func (h *head[T]) lanesOf(panels span) span {
	lanes := h.w.float.Lanes
	return span{h.steps.first + panels.first*lanes, h.steps.first + panels.end*lanes}.below(h.steps.end)
}

func (h *head[T]) window(step int) span {
	return span{h.Windows[step].First, h.Windows[step].End}.below(h.keys)
}

// reach gives the keys from the first to the last that any of some queries sees.
func (h *head[T]) reach(steps span) (keys span) {
	for step := steps.first; step < steps.end; step++ {
		keys = keys.hull(h.window(step))
	}
	return keys
}

// common gives the keys that each of some queries sees.
func (h *head[T]) common(steps span) span {
	keys := span{0, h.keys}
	for _, window := range h.Windows[steps.first:steps.end] {
		keys = keys.from(window.First).below(window.End)
	}
	return keys
}

// hide sets to −∞ the logits of the keys outside each query's window.
func (h *head[T]) hide(logits operand, steps, keys span) {
	if h.seenByAll.has(keys) {
		return
	}
	hidden := T(math.Inf(-1))
	for step := steps.first; step < steps.end; step++ {
		lane := logits.At(0, (step-steps.first)*h.w.float.Size)
		for _, outside := range keys.outside(h.window(step)) {
			for key := outside.first; key < outside.end; key++ {
				raw.Slice[T](lane.At(key-keys.first, 0).Addr, 1)[0] = hidden
			}
		}
	}
}

// packScaled makes panels of the block's queries, times the logits' scale.
func (h *head[T]) packScaled(dst area, src *compute.Matrix) {
	w, rows, depth := h.w, h.ofQueries(src), src.Cols/h.Heads
	raw.Fill(h.line(h.plan.factor)[:w.float.Lanes], T(h.Scale))
	for panel := range h.panels() {
		packed := w.area(dst).At(panel, 0).Addr
		w.packTransposed(operand{Addr: packed}, rows.At(panel*w.float.Lanes, 0), h.lanes(panel).count(), depth)
		h.rescale(operand{Addr: packed, Pitch: kernels.PanelBytes}, depth)
	}
}

// rescale multiplies the lines of a panel by the first panel of factors.
func (h *head[T]) rescale(panel operand, lines int) {
	h.w.softmax = kernels.Softmax{Rows: lines, X: panel, Factor: h.w.area(h.plan.factor).Addr}
	h.w.float.Rescale(&h.w.softmax)
}

const maskRowBytes = attentionQueries / 8

// drawMasks gives each of some keys a row of bits, one for each query of the block.
func (h *head[T]) drawMasks(keys span) {
	bits, draw := h.w.area(h.plan.bits).Addr, &h.w.draw
	if h.masks.Threshold > math.MaxUint32 {
		clear(raw.Slice[byte](bits, keys.count()*maskRowBytes))
		return
	}
	for key := keys.first; key < keys.end; key++ {
		draw.Bits, draw.Count, draw.Threshold = bits.Plus((key-keys.first)*maskRowBytes), checked.CeilDiv(h.steps.count(), 32), uint32(h.masks.Threshold)
		draw.Counter = h.masks.Counter + h.MaskBlock(h.sequence, h.index, key) + compute.PhiloxBlocks(h.steps.first)
		h.kernels.Philox(draw)
	}
}

func (h *head[T]) drop(values, bits raw.Addr, count int) {
	h.w.span = kernels.Span{Dst: values, Src: values, Count: count, Bits: bits, Scale: h.masks.Scale}
	h.w.float.Mask(&h.w.span)
}
