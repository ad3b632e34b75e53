package cpu

import (
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// The last group of units has a panel for each gate, however few units are left for it. An LSTM of 18
// units would so multiply x by 128 columns for the 72 that it needs. Where W or R is deep, that group's
// columns are packed close together instead, and their sums are spread out again after the product:
//
//	padded   | i i . . . . | f f . . . . | g g . . . . | o o . . . . |
//	dense    | i i f f g g | o o . . . . |
//
// Each column's sum is made in the same way, so the bits are the same. Prepared weights have the
// group in both forms, since fused kernels and tiers read only the padded one.

// denseGroup is the last group of a worker's [weights], in its dense form. The zero one is not used.
type denseGroup struct {
	// The bias has one more line before it, which is that of the panel before the group.
	panels, bias operand
	keepsPadded  bool
}

// densePays reports whether a side's dense group saves time, where the padded one takes as long as so many panels.
func densePays(shape *compute.Shape, side int, paddedPanels float64) bool {
	// What it costs to spread out a row of sums, in multiplications of a panel's line. R's products have fewer rows to share the calls.
	spreading, panels := 48.0, densePanels(shape)
	if side == recurrentSide {
		spreading *= 2
	}
	return panels > 0 && (paddedPanels-float64(panels))*float64(depthOf(shape, side)) > spreading
}

func densePanels(shape *compute.Shape) int {
	size := shape.Type.Size()
	return panelsOf(shape.Cell.Gates()*(shape.Hidden%(kernels.PanelBytes/size)), size)
}

// inputLineBytes gives the bytes of W that some units multiply by each element of x, as the cost model counts them.
func inputLineBytes(shape *compute.Shape, units span) float64 {
	gates := shape.Cell.Gates()
	panels := gates * panelsOf(units.count(), shape.Type.Size())
	if units.end == shape.Hidden && formatOf(shape, inputSide) == compute.FullPrecision && densePays(shape, inputSide, float64(gates)) {
		panels -= gates - densePanels(shape)
	}
	return float64(panels * kernels.PanelBytes)
}

// takeDenseGroup makes room for a side's dense panels and a row for their bias, if any kernels would gain by them.
func (p *scratchPlan) takeDenseGroup(shape *compute.Shape, side int, plan *weightsPlan) {
	if side == recurrentSide && lateGates(shape) > 0 { // R then has only two gates, which leaves little to close up
		return
	}
	if panels := densePanels(shape); plan.packs() && plan.format == compute.FullPrecision && densePays(shape, side, float64(shape.Cell.Gates())) {
		plan.dense = p.take(panels+1, checked.Mul(max(depthOf(shape, side), panels+1), kernels.PanelBytes))
	}
}

// planDenseGroup leaves a side with its dense group only if that is to be used.
func (p *forwardPlan) planDenseGroup(shape *compute.Shape, side, positions int, float *kernels.Float) {
	// With few rows, a tile takes as long however narrow it is.
	keepsPadded := side == recurrentSide && (p.fused.fusion != unfused || p.tiers.count > 0 || positions <= fewRows)
	switch plan := &p.weights[side]; {
	case keepsPadded || prefersHalfGroup(shape, side, float):
		plan.dense = area{}
	case !shape.IsPrepared:
		p.takeDenseGroup(shape, side, plan)
	}
}

// prefersHalfGroup reports whether some kernels make the padded group as fast, by its left halves.
// Half of a 64-byte vector takes most processors as long as a whole one.
func prefersHalfGroup(shape *compute.Shape, side int, float *kernels.Float) bool {
	return float.VectorBytes < kernels.PanelBytes && hasHalfGroup(shape.Hidden, float) && !densePays(shape, side, float64(shape.Cell.Gates())/2)
}

// placeDense gives the group to the worker that has the layer's last units.
func (m *weights) placeDense(plan area, room raw.Addr, isPrepared bool) {
	if m.dense = (denseGroup{}); plan.pitch == 0 || m.units.end != m.height {
		return
	}
	m.dense = denseGroup{panels: plan.in(room).At(1, 0), keepsPadded: isPrepared}
	if m.bias.Addr != 0 {
		m.dense.bias.Addr = plan.in(room).Addr.Plus(kernels.PanelBytes)
	}
}

// endsDense reports whether the last of some groups is the dense one.
func (m *weights) endsDense(w *worker, groups span) bool {
	return m.dense.panels.Addr != 0 && groups.end == m.groups(w)
}

// loadDense packs the group. It first copies the gates' rows together, into the room of the padded group.
func (m *weights) loadDense(w *worker) {
	size, lanes, rest := w.float.Size, w.float.Lanes, m.height%w.float.Lanes
	rows := operand{Addr: m.packed.At((m.groups(w)-1)*len(m.gates), 0).Addr, Pitch: m.depth * m.givenSize(w)}
	for gate, place := range m.gates {
		first := (place+1)*m.height - rest
		copyBytes(rows.At(gate*rest, 0).Addr, m.rowsFrom(w, first).Addr, rest*rows.Pitch)
		if m.bias.Addr != 0 {
			copyBytes(m.dense.bias.Addr.Plus(gate*rest*size), m.givenBias.Plus(first*size), rest*size)
		}
	}
	if m.bias.Addr != 0 && m.groups(w) > 1 {
		end := (m.gates[len(m.gates)-1]+1)*m.height - rest
		copyBytes(m.dense.bias.Addr.Plus(-kernels.PanelBytes), m.givenBias.Plus((end-lanes)*size), lanes*size)
	}
	// Fewer rows than half a panel's would be transposed an element at a time.
	count := checked.RoundUp(len(m.gates)*rest, lanes/2)
	clear(raw.Slice[byte](rows.At(len(m.gates)*rest, 0).Addr, (count-len(m.gates)*rest)*rows.Pitch))
	for row := 0; row < count; row += lanes {
		m.packPanel(w, m.dense.panels.At(row/lanes, 0), rows.At(row, 0), min(lanes, count-row))
	}
}

// applyWithDense is the product p, from a term on, whose last group is the dense one.
//
// A wide tile of one panel has too few sums to keep the multipliers busy. So a lone dense panel goes
// together with the panel before the group: any two panels are some pitch apart.
func (m *weights) applyWithDense(w *worker, p packedProduct, firstTerm int) {
	gates, bytes := len(m.gates), m.height%w.float.Lanes*w.float.Size
	whole := p.panels - gates
	sums, dense := p.c.At(0, whole*kernels.PanelBytes), p
	dense.c, dense.panels, dense.nextPanel = sums, panelsOf(gates, bytes), 0
	dense.b = m.dense.panels.At(0, firstTerm*kernels.PanelBytes)
	if p.init.Addr != 0 {
		dense.init = m.dense.bias
	}
	if dense.panels == 1 && whole > 0 && hasWideTiles(&w.float.Geometry) {
		whole--
		before := p.b.At(whole, 0).Addr
		dense.c, dense.init = sums.At(0, -kernels.PanelBytes), dense.init.At(0, -kernels.PanelBytes)
		dense.b, dense.panels = operand{Addr: before, Pitch: int(dense.b.Addr - before)}, 2
	}
	p.panels = whole
	w.multiply(&p)
	w.multiply(&dense)
	for gate := gates - 1; gate > 0; gate-- { // the last first, since each moves up over those after it
		copyRows(sums.At(0, gate*kernels.PanelBytes), sums.At(0, gate*bytes), p.rows, bytes)
	}
}
