package cpu

import (
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// chooseTiles is for weights that are packed.
func (m *weights) chooseTiles(w *worker) {
	if r := reducedKernels(m.set, m.format); r != nil {
		m.tiles = r.Tile
	} else {
		m.tiles = w.float.Tile
		if hasHalfGroup(m.units.count(), w.float) {
			m.halfGroupEnd = m.groups(w)
		}
	}
	if m.depth > longestChain {
		m.tiles = nil
	}
}

// hasHalfGroup reports whether the last group of so many units is at most half full, and there are tiles for that.
func hasHalfGroup(units int, float *kernels.Float) bool {
	rest := units & (float.Lanes - 1)
	return rest > 0 && rest <= float.Lanes/2 && float.LeftTile != nil
}

// staged gives the rows of x where they are best multiplied from, which is in the room if the plan
// has made any. Unpacked weights have them loaded as vectors, many times, and the caller's may
// straddle cache lines or share cache sets. Woven and turned rows are such a copy too. Int8 weights need the rows
// quantised. For other packed weights, see [sharesCacheSets].
func (m *weights) staged(w *worker, room area, x operand, rows int) operand {
	switch {
	case m.format == compute.Int8Precision:
		return w.quantize(&m.set.Int8, w.area(room), x, rows, m.depth)
	case m.form == byWovenRows:
		return w.weave(w.area(room), x, rows, m.depth)
	case m.form == byTurnedRows:
		return w.turn(w.area(room), x, rows, m.depth)
	case room.pitch == 0 || m.depth == 0 || rows == 1 || x == w.area(room):
		return x
	}
	copyRows(w.area(room), x, rows, m.depth*w.float.Size)
	return w.area(room)
}

// apply writes the sums of some groups, from the start of each row of dst.
func (m *weights) apply(w *worker, dst, x operand, rows int, groups span, nextGroup int) {
	block := sumBlock(m.depth)
	if m.format == compute.Int8Precision { // its sums are exact
		block = m.depth
	}
	m.applyTerms(w, dst, x, rows, groups, nextGroup, span{0, block}.below(m.depth))
	for k := block; k < m.depth; k += block {
		m.applyTerms(w, m.partial, x, rows, groups, nextGroup, span{k, k + block}.below(m.depth))
		w.addRows(dst, m.partial, rows, groups.count()*len(m.gates)*w.float.Lanes)
	}
}

// halfPanels gives the panels at the end of some groups of which only the left halves need be made.
// For one row, it takes longer to read them than to multiply them.
func (m *weights) halfPanels(rows int, groups span) int {
	if m.halfGroupEnd == 0 || groups.end != m.halfGroupEnd || rows == 1 {
		return 0
	}
	return len(m.gates)
}

// halfTiles leaves out the tallest tiles of half panels if they would end on a lone one, which has too
// few sums to keep the multipliers busy, and shorter tiles take them all at once.
func (w *worker) halfTiles(rows, panels int) [][]func(*kernels.Product) {
	tiles := w.float.LeftTile
	tallest := len(tiles) - 1
	if panels%2 == 0 || rows <= tallest {
		return tiles
	}
	for height := tallest; height > 0; height-- {
		if len(tiles[height]) > panels {
			return tiles[:height+1]
		}
	}
	return tiles
}

// applyTileRow is apply for so few rows that they are one row of tiles. A narrow layer's step would
// notice the layers of calls that it leaves out.
func (m *weights) applyTileRow(w *worker, dst, x *operand, rows int, groups span, descends bool) {
	first, args := groups.first*len(m.gates), &w.product
	if m.endsDense(w, groups) {
		m.applyWithDense(w, packedProduct{
			c: *dst, init: m.bias.At(0, first*kernels.PanelBytes), a: *x, b: m.packed.At(first, 0),
			rows: rows, panels: groups.count() * len(m.gates), depth: m.depth, descends: descends,
		}, 0)
		return
	}
	args.C, args.Init, args.A, args.B = *dst, m.bias.At(0, first*kernels.PanelBytes), *x, m.packed.At(first, 0)
	args.AStep, args.Depth, args.Fetch = w.float.Size, m.depth, operand{}
	tiles := m.tiles[rows]
	if rows == 1 && m.narrowsTiles {
		tiles = tiles[:len(tiles)-1]
	}
	halves := m.halfPanels(rows, groups)
	whole := groups.count()*len(m.gates) - halves
	if w.runEitherWay(tiles, whole, descends); halves > 0 {
		args.C, args.Init, args.B = dst.At(0, whole*kernels.PanelBytes), m.bias.At(0, (first+whole)*kernels.PanelBytes), m.packed.At(first+whole, 0)
		w.runAcross(w.float.LeftTile[rows], halves)
	}
}

// applyTerms sums over some of x's columns. The first of them take the bias.
func (m *weights) applyTerms(w *worker, dst, x operand, rows int, groups span, nextGroup int, terms span) {
	firstPanel, panels, skipped := groups.first*len(m.gates), groups.count()*len(m.gates), terms.first*w.float.Size
	var bias, givenBias operand
	if terms.first == 0 {
		bias, givenBias = m.bias.At(0, firstPanel*kernels.PanelBytes), operand{Addr: m.givenBias}
	}
	switch {
	case m.format != compute.FullPrecision:
		r := reducedKernels(m.set, m.format)
		w.multiplyBy(r.Tile, &packedProduct{
			c: dst, init: bias, a: x.At(0, skipped), b: m.packed.At(firstPanel, terms.first/r.Terms*kernels.PanelBytes),
			rows: rows, panels: panels, depth: terms.count(),
		})
	case m.packed.Addr != 0:
		p := packedProduct{
			c: dst, init: bias, a: x.At(0, skipped), b: m.packed.At(firstPanel, terms.first*kernels.PanelBytes),
			rows: rows, panels: panels, depth: terms.count(), nextPanel: (nextGroup - groups.first) * len(m.gates),
			bIsNear: m.isNear,
		}
		if m.endsDense(w, groups) {
			m.applyWithDense(w, p, terms.first)
			return
		}
		halves := m.halfPanels(rows, groups)
		p.panels -= halves
		if w.multiply(&p); halves > 0 {
			p.c, p.init, p.b = p.c.At(0, p.panels*kernels.PanelBytes), p.init.At(0, p.panels*kernels.PanelBytes), p.b.At(p.panels, 0)
			p.panels = halves
			w.multiplyBy(w.halfTiles(rows, halves), &p)
		}
	case m.depth > 0:
		units := m.unitsOf(w, groups)
		p := dotProduct{
			a: x.At(0, skipped), rows: rows, cols: units.count(), depth: terms.count(), gap: (len(m.gates) - 1) * kernels.PanelBytes,
			halves: reducedKernels(m.set, m.given), piece: m.dotPiece,
		}
		if m.form == byWovenRows { // turned rows are never so long
			p.a = x.At(0, skipped*kernels.BandRows)
		}
		for gate, place := range m.gates {
			source := place*m.height + units.first
			p.c, p.init = dst.At(0, gate*kernels.PanelBytes), givenBias.At(0, source*w.float.Size)
			p.b = m.rowsFrom(w, source).At(0, terms.first*m.givenSize(w))
			switch m.form {
			case byWovenRows:
				w.multiplyWoven(&p, m.rowsAfter(w, gate, units, nextGroup))
			case byTurnedRows:
				w.multiplyTurned(&p, m.rowsAfter(w, gate, units, nextGroup))
			default:
				w.dots(&p)
			}
		}
	default:
		m.eachPanel(w, groups, func(panel int, source span) {
			copyRows(dst.At(0, panel*kernels.PanelBytes), x.At(0, source.first%m.height*w.float.Size), rows, source.count()*w.float.Size)
		})
		if bias.Addr != 0 {
			w.addRows(dst, bias, rows, panels*w.float.Lanes)
		}
	}
}

// rowsAfter gives the caller's rows that are multiplied after a gate's for some units.
func (m *weights) rowsAfter(w *worker, gate int, units span, nextGroup int) operand {
	if gate+1 < len(m.gates) {
		return m.rowsFrom(w, m.gates[gate+1]*m.height+units.first)
	}
	return m.rowsFrom(w, m.gates[0]*m.height+m.units.first+nextGroup*w.float.Lanes)
}
