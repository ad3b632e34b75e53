package cpu

import (
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// The last group of units has a panel for each gate, however few units are left for it. An LSTM of 18
// units would so multiply x by 128 columns for the 72 that it needs. Where W is deep and has many rows
// to serve, a worker closes that group's columns up in its scratch, and spreads their sums out again:
//
//	panels   | i i . . . . | f f . . . . | g g . . . . | o o . . . . |
//	dense    | i i f f g g | o o . . . . |
//
// Each column's sum is made just as before, so the bits are the same.

// denseGroup is the last group of a worker's [weights], closed up. The zero one is not used.
type denseGroup struct {
	panels, bias operand
	isFilled     bool
}

// takeDenseGroup makes room for W's dense panels and a row for their bias, if they pay for so many rows.
func (p *scratchPlan) takeDenseGroup(shape *compute.Shape, plan *weightsPlan, rows int, float *kernels.Float) area {
	// What it costs to close up a line, and to spread out a row of sums, in multiplications of a panel's line.
	const closing, spreading = 64, 48
	gates, rest := shape.Cell.Gates(), shape.Hidden%float.Lanes
	if !plan.packs || plan.format != compute.FullPrecision || rest == 0 {
		return area{}
	}
	panels := panelsOf(gates*rest, float.Size)
	saved := float64(gates - panels)
	if hasHalfGroup(shape.Hidden, float) {
		saved -= float64(gates) / 2
	}
	if saved*float64(rows)*float64(shape.Input) <= closing*float64(shape.Input)+spreading*float64(rows) {
		return area{}
	}
	return p.take(panels+1, max(shape.Input, panels)*kernels.PanelBytes)
}

// useDenseGroup is for the worker that has the layer's last units.
func (m *weights) useDenseGroup(w *worker, room area) {
	if room.pitch == 0 || m.units.end != m.height {
		return
	}
	m.dense.panels = w.area(room).At(1, 0)
	if m.bias.Addr != 0 {
		m.dense.bias.Addr = w.area(room).Addr
	}
}

// lastGroupBytes gives the bytes that each gate has in a line of the last group.
func (m *weights) lastGroupBytes(w *worker) int { return m.height % w.float.Lanes * w.float.Size }

// closeUp fills the dense group. It waits for the first product, since W may be packed in turns with that.
func (m *weights) closeUp(w *worker) {
	first, bytes := (m.groups(w)-1)*len(m.gates), m.lastGroupBytes(w)
	lines := func(panels operand, panel, offset int) operand {
		return operand{Addr: panels.At(panel, offset).Addr, Pitch: kernels.PanelBytes}
	}
	for gate := range m.gates {
		panel, into := gate*bytes/kernels.PanelBytes, gate*bytes%kernels.PanelBytes
		fitting := min(bytes, kernels.PanelBytes-into)
		copyRows(lines(m.dense.panels, panel, into), lines(m.packed, first+gate, 0), m.depth, fitting)
		copyRows(lines(m.dense.panels, panel+1, 0), lines(m.packed, first+gate, fitting), m.depth, bytes-fitting)
		if m.bias.Addr != 0 {
			copyBytes(m.dense.bias.Addr.Plus(gate*bytes), m.bias.Addr.Plus((first+gate)*kernels.PanelBytes), bytes)
		}
	}
	m.dense.isFilled = true
}

// applyDense writes the last group's sums over some of x's columns, from the start of each row of dst.
func (m *weights) applyDense(w *worker, dst, x operand, rows int, terms span) {
	if !m.dense.isFilled {
		m.closeUp(w)
	}
	bytes := m.lastGroupBytes(w)
	p := packedProduct{
		c: dst, a: x.At(0, terms.first*w.float.Size), b: m.dense.panels.At(0, terms.first*kernels.PanelBytes),
		rows: rows, panels: panelsOf(len(m.gates), bytes), depth: terms.count(),
	}
	if terms.first == 0 {
		p.init = m.dense.bias
	}
	w.multiply(&p)
	for gate := len(m.gates) - 1; gate > 0; gate-- { // the last first, since each moves up over those after it
		copyRows(dst.At(0, gate*kernels.PanelBytes), dst.At(0, gate*bytes), rows, bytes)
	}
}
