package cpu

import (
	"cmp"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// A packed matrix is the B of the GEMM x·Wᵀ, cut into panels. A panel is the weights of one
// gate for as many units as fill a cache line (16 in float32, 8 in float64), transposed, so
// that it has a line for each element of x. The panels of the same units lie together in a
// group, in the cell table's order of gates whatever the caller's. For a GRU of 40 units:
//
//	            line 0         line 1             line depth-1
//	group 0  r  | units  0-15 | units  0-15 | ... | units  0-15 |   a panel
//	         z  | units  0-15 | ...
//	         n  | units  0-15 | ...
//	group 1  r  | units 16-31 | ...
//	         z, n
//	group 2  r  | 32-39, junk | ...
//	         z, n
//
// A microkernel so reads a panel from end to end, and multiplies each line by one element of
// x. The leading dimension, from one panel to the next, is an odd number of lines, so that
// panels that are read side by side fall in different cache sets. The bias, and each row of
// sums, has one line for each panel in the same order. A group's sums are then all that the
// cell needs for its units, and any run of whole groups can go to a thread of its own.
//
// None of this depends on the kernel set, whose NR only says how many panels it takes at once.

// weights is a worker's units of one side's matrix and bias, ready to give
// x·Wᵀ + b as a step kernel reads it: in groups of a panel for each gate.
type weights struct {
	gates  []int // each gate's place
	height int   // rows of each gate
	units  span
	depth  int // 0 for the identity

	matrix, givenBias device.Addr // the caller's
	packed, bias      operand     // either may be absent
	window            operand     // where each slice is packed, if they are not kept
	partial           operand     // for one block of a long sum
	// The kernels for its panels, by rows and width; none if it is unpacked, or its sums are long.
	tiles [][]func(*kernels.Product)
	// The number of groups, if the last is a half group; or else 0.
	halfGroupEnd int
	narrowsTiles bool // of one row, by a panel
	isNear       bool // see [staysNear]
	dense        denseGroup
	form         form
	dotPiece     int

	// The precisions of the caller's matrix, of what is kept of it, and of the panels.
	given, rounding, format compute.Precision
	set                     *kernels.Set
	conversion              operand // room for packing, if any of them is reduced
}

// weightsPlan is the room that a [weights] needs.
type weightsPlan struct {
	form         form
	format       compute.Precision
	packed, bias area
	dense        area // see [denseGroup]
	isWindow     bool // packed has room for one slice: see [windows]
}

func (p *weightsPlan) packs() bool { return p.form == byPanels }

func depthOf(shape *compute.Shape, side int) int {
	switch side {
	case inputSide:
		return shape.Input
	case recurrentSide:
		return shape.Output
	}
	return shape.Hidden
}

// weightBytes gives the size of a layer's W or R as it is multiplied, in all its directions.
func weightBytes(shape *compute.Shape, side int) float64 {
	return float64(shape.Directions*shape.Cell.Gates()*shape.Type.Size()) * float64(shape.Hidden) * float64(depthOf(shape, side)) / shrinkage(shape, side)
}

// lateGates gives the number of gates, 0 or 1, whose block of R is the late side.
func lateGates(shape *compute.Shape) int {
	if shape.Variant != nil && shape.Row().HasLateGate() {
		return 1
	}
	return 0
}

// sidePlans is the room for the matrices of a pass.
type sidePlans [sideCount]weightsPlan

// takeWeights makes room for a worker's part of a pass.
func (p *scratchPlan) takeWeights(shape *compute.Shape, part share, windows windows, forms forms) (plans sidePlans) {
	size, gates, late := shape.Type.Size(), shape.Cell.Gates(), lateGates(shape)
	groups := panelsOf(part.units.count(), size)
	sides := [len(plans)]struct{ panels, depth int }{
		inputSide: {gates * groups, shape.Input}, recurrentSide: {(gates - late) * groups, shape.Output}, lateSide: {late * groups, shape.Hidden},
	}
	if shape.Projects() {
		sides[projectionSide].panels, sides[projectionSide].depth = panelsOf(part.outputs.count(), size), shape.Hidden
	}
	for side, m := range sides {
		plan := &plans[side]
		plan.bias, plan.form = p.take(1, m.panels*kernels.PanelBytes), forms[side]
		if plan.packs() {
			plan.format, plan.isWindow = formatOf(shape, side), windows[side] > 0
			if plan.isWindow {
				m.panels = m.panels / groups * windows[side]
			}
			plan.packed = p.take(m.panels, checked.Mul(panelLines(plan.format, m.depth), kernels.PanelBytes))
		}
	}
	return plans
}

// A pass's matrices. The late side is the last gate's block of R, in a cell that multiplies by it
// apart. The recurrent side then has the other gates.
const (
	inputSide = iota
	recurrentSide
	projectionSide
	lateSide

	sideCount
)

// sides is a worker's part of the matrices of a pass.
type sides [sideCount]weights

var oneGate = []int{0}

// place describes the worker's part, for room that was planned at an address.
// If the room is for all workers, it finds this one's.
func (s *sides) place(w *worker, set *kernels.Set, layer *compute.Layer, pass *compute.Pass, part share, plans *sidePlans, room device.Addr, forAll bool) {
	describe := func(side int, gates []int, height int, units span, matrix, bias device.Addr) {
		m, plan, firstPanel := &s[side], &plans[side], 0
		m.gates, m.height, m.units, m.depth, m.matrix, m.givenBias = gates, height, units, depthOf(&layer.Shape, side), matrix, bias
		m.set, m.given, m.format, m.rounding = set, layer.Given, plan.format, cmp.Or(layer.Precision, plan.format)
		if forAll {
			firstPanel = units.first / w.float.Lanes * len(gates)
		}
		if plan.packs() {
			m.packed = plan.packed.in(room).At(firstPanel, 0)
			m.chooseTiles(w)
		}
		if plan.isWindow {
			m.window = m.packed
		}
		if m.dotPiece, m.form = 0, plan.form; plan.form == byDotProducts && m.depth > 0 && m.given == compute.FullPrecision {
			m.dotPiece = dotPiece(w.float, rowsAtOnce(&layer.Shape, side), m.depth)
		}
		if bias != 0 && (plan.packs() || m.depth == 0) { // dots reads the caller's
			m.bias.Addr = plan.bias.in(room).At(0, firstPanel*kernels.PanelBytes).Addr
		}
		m.placeDense(plan.dense, room, forAll)
	}
	for side := range s {
		s[side].packed, s[side].window, s[side].bias, s[side].tiles, s[side].halfGroupEnd = operand{}, operand{}, operand{}, nil, 0
	}
	gates := layer.GatePlace[:layer.Cell.Gates()]
	early := len(gates) - lateGates(&layer.Shape)
	describe(inputSide, gates, layer.Hidden, part.units, pass.W, pass.BiasW)
	describe(recurrentSide, gates[:early], layer.Hidden, part.units, pass.R, pass.BiasR)
	if early < len(gates) {
		describe(lateSide, gates[early:], layer.Hidden, part.units, pass.R, pass.BiasR)
	}
	if layer.Projects() {
		describe(projectionSide, oneGate, layer.Output, part.outputs, pass.Projection, 0)
	}
}

// load fills the room of the sides from one on, from the caller's weights.
func (s *sides) load(w *worker, firstSide int, conversion operand) {
	for side := range s {
		m := &s[side]
		if m.conversion = conversion; side >= firstSide && m.window.Addr == 0 {
			m.load(w, span{0, m.groups(w)})
		}
	}
}

func (m *weights) load(w *worker, groups span) {
	if m.packed.Addr == 0 && m.bias.Addr == 0 {
		return
	}
	if m.window.Addr != 0 { // so that these groups fall in it
		m.packed = m.window.At(-groups.first*len(m.gates), 0)
	}
	if m.endsDense(w, groups) {
		if m.loadDense(w); !m.dense.keepsPadded {
			groups.end--
		}
	}
	size, firstPanel, nextPanel := w.float.Size, groups.first*len(m.gates), m.packed.Pitch
	if groups.count() > 1 {
		nextPanel *= len(m.gates)
	}
	m.eachPanel(w, groups, func(panel int, rows span) {
		if panel += firstPanel; m.packed.Addr != 0 {
			m.packPanel(w, operand{Addr: m.packed.At(panel, 0).Addr, Pitch: nextPanel}, m.rowsFrom(w, rows.first), rows.count())
		}
		if m.bias.Addr != 0 {
			copyBytes(m.bias.Addr.Plus(panel*kernels.PanelBytes), m.givenBias.Plus(rows.first*size), rows.count()*size)
		}
	})
}

func (m *weights) rowsFrom(w *worker, row int) operand {
	return operand{Addr: m.matrix, Pitch: m.depth * m.givenSize(w)}.At(row, 0)
}

func (m *weights) givenSize(w *worker) int {
	if m.given != compute.FullPrecision {
		return compute.HalfType(m.given).Size()
	}
	return w.float.Size
}

func (m *weights) groups(w *worker) int { return panelsOf(m.units.count(), w.float.Size) }

func (m *weights) unitsOf(w *worker, groups span) span {
	return span{m.units.first + groups.first*w.float.Lanes, m.units.first + groups.end*w.float.Lanes}.below(m.units.end)
}

// eachPanel calls use with each panel of some groups, counted from the first
// group's, and with the caller's rows that it stands for. It goes gate by gate,
// which is the order of those rows in memory.
func (m *weights) eachPanel(w *worker, groups span, use func(panel int, rows span)) {
	for gate, place := range m.gates {
		for group := groups.first; group < groups.end; group++ {
			first := m.units.first + group*w.float.Lanes
			last := min(first+w.float.Lanes, m.units.end)
			use((group-groups.first)*len(m.gates)+gate, span{place*m.height + first, place*m.height + last})
		}
	}
}
