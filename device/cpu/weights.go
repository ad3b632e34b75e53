package cpu

import (
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/checked"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// weights is a worker's units of one side's matrix and bias, ready to give
// x·Wᵀ + b as a step kernel reads it: in groups of a panel for each gate.
type weights struct {
	gates  []int // each gate's place
	height int   // rows of each gate
	units  span
	depth  int // 0 for the identity

	rows         operand // the caller's
	packed, bias operand // in scratch; either may be absent
}

// weightsPlan is the scratch that a [weights] needs.
type weightsPlan struct {
	packs        bool
	packed, bias area
}

// worthPacking weighs the cost of packing, which is about that of multiplying ten
// rows, against what each row loses without: the time to sum across a vector,
// and with more rows than a dot kernel takes, to read the weights again. The two
// ways round differently, so this must not depend on the threads.
func worthPacking(depthBytes, rows, rowsAtOnce int) bool {
	const packingInRows, reductionBytes, rereading = 10, 128, 0.1
	loss := reductionBytes / float64(depthBytes)
	if rowsAtOnce > kernels.DotRows {
		loss += rereading
	}
	return depthBytes > 0 && float64(rows)*loss > packingInRows
}

func (p *scratchPlan) takeWeights(shape *device.Shape, panels, depth, rowsAtOnce int) weightsPlan {
	w := weightsPlan{
		packs: worthPacking(depth*shape.Type.Size(), shape.Schedule.Rows, rowsAtOnce),
		bias:  p.take(1, panels*kernels.PanelBytes),
	}
	if w.packs {
		w.packed = p.take(panels, checked.Mul(depth, kernels.PanelBytes))
	}
	return w
}

func (m *weights) groups(w *worker) int { return panelsOf(m.units.count(), w.float.Size) }

// eachPanel calls use with each panel of some groups, counted from the first
// group's, and with the caller's rows that it stands for.
func (m *weights) eachPanel(w *worker, groups span, use func(panel int, rows span)) {
	panel := 0
	for group := groups.first; group < groups.end; group++ {
		first := m.units.first + group*w.float.Lanes
		count := min(w.float.Lanes, m.units.end-first)
		for _, place := range m.gates {
			use(panel, span{place*m.height + first, place*m.height + first + count})
			panel++
		}
	}
}

func (m *weights) load(w *worker, plan weightsPlan, matrix, bias device.Addr) {
	size := w.float.Size
	m.rows = operand{Addr: matrix, Pitch: m.depth * size}
	if plan.packs {
		m.packed = w.area(plan.packed)
	}
	if bias != 0 {
		m.bias.Addr = w.area(plan.bias).Addr
	}
	m.eachPanel(w, span{0, m.groups(w)}, func(panel int, rows span) {
		if plan.packs {
			w.packTransposed(m.packed.At(panel, 0).Addr, m.rows.At(rows.first, 0), rows.count(), m.depth)
		}
		if bias != 0 {
			copyBytes(m.bias.Addr.Plus(panel*kernels.PanelBytes), bias.Plus(rows.first*size), rows.count()*size)
		}
	})
}

// apply writes the sums of some groups, from the start of each row of dst.
func (m *weights) apply(w *worker, dst, x operand, rows int, groups span) {
	firstPanel, panels := groups.first*len(m.gates), groups.count()*len(m.gates)
	bias := m.bias.At(0, firstPanel*kernels.PanelBytes)
	switch {
	case m.packed.Addr != 0:
		w.multiply(&packedProduct{c: dst, init: bias, a: x, b: m.packed.At(firstPanel, 0), rows: rows, panels: panels, depth: m.depth})
	case m.depth > 0:
		m.eachPanel(w, groups, func(panel int, source span) {
			offset := panel * kernels.PanelBytes
			w.dots(dst.At(0, offset), bias.At(0, offset), x, m.rows.At(source.first, 0), rows, source.count(), m.depth)
		})
	default:
		m.eachPanel(w, groups, func(panel int, source span) {
			copyRows(dst.At(0, panel*kernels.PanelBytes), x.At(0, source.first%m.height*w.float.Size), rows, source.count()*w.float.Size)
		})
		if bias.Addr != 0 {
			w.addRows(dst, bias, rows, panels*w.float.Lanes)
		}
	}
}
