package cpu

import (
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// tierSums is the recurrent sums of a pass that goes by [tiers], in three blocks with a row for each sequence. The
// blocks lie in the order of y's steps. One tile can so take the sums of two steps, each from the block after its own.
type tierSums struct {
	now  operand
	kept operand // over the tiers ahead, from the step before
	bias operand
}

const tierBlocks = 3

func (s *tierSums) from(panel int) tierSums {
	return tierSums{s.now.At(0, panel*kernels.PanelBytes), s.kept.At(0, panel*kernels.PanelBytes), s.bias.At(0, panel*kernels.PanelBytes)}
}

func (f *forwardPass) placeTierSums(room operand) {
	block := func(place int) operand { return room.At(inOrder(place, tierBlocks, f.reverse)*f.positions.count(), 0) }
	f.tierSums = tierSums{block(0), block(1), block(2)}
}

// repeatBias waits for the first step, since the bias may be loaded late.
func (f *forwardPass) repeatBias() {
	m := &f.weights[recurrentSide]
	bytes := m.groups(f.w) * len(m.gates) * kernels.PanelBytes
	for row := range f.positions.count() {
		if to := f.tierSums.bias.At(row, 0).Addr; m.bias.Addr != 0 {
			copyBytes(to, m.bias.Addr, bytes)
		} else {
			clear(raw.Slice[byte](to, bytes))
		}
	}
}

func goesUp(step int) bool { return step%2 == 0 }

// gatesByTiers is [forwardPass.gates] for a pass that goes by tiers.
func (f *forwardPass) gatesByTiers(s stage, inputSums operand, row int) {
	w, t, m, positions := f.w, f.plan.tiers, &f.weights[recurrentSide], f.positions
	p := tierProduct{
		w: w, tiles: m.tiles, rows: positions.count(), goesUp: goesUp(f.stepsDone), isFirst: f.stepsDone == 0,
		oldH: f.y.At(f.lastRow+positions.first, 0), newH: f.y.At(row+positions.first, 0),
	}
	if p.isFirst {
		p.oldH = hOf(f.Pass).source.At(positions.first, 0)
		f.repeatBias()
	}
	if f.training() {
		f.keepPrevious(p.oldH, row, positions)
	}
	if !t.isShared {
		f.fetchShared(p.oldH, p.rows, f.Hidden)
	}
	first := f.units.first / t.units
	count := (f.units.end-1)/t.units + 1 - first
	for place := range count {
		p.own = t.at(first+inOrder(place, count, p.goesUp), f.Hidden)
		if p.behind, p.ahead = (span{0, p.own.first}), (span{p.own.end, f.Hidden}); p.goesUp {
			p.behind, p.ahead = p.ahead, p.behind
		}
		if t.isShared {
			f.fetchLatest(&p)
		}
		units := p.own.from(f.units.first).below(f.units.end)
		groups := span{panelsOf(units.first-f.units.first, f.size), panelsOf(units.end-f.units.first, f.size)}
		firstPanel := groups.first * len(m.gates)
		p.r, p.panels, p.sums = m.packed.At(firstPanel, 0), groups.count()*len(m.gates), f.tierSums.from(firstPanel)
		if t.isPaired {
			p.paired()
		} else {
			p.unpaired()
		}
		f.applyCell(s, inputSums, p.sums.now, p.oldH, p.newH, row, positions, groups)
	}
}

// fetchLatest asks for the tier of h that the workers made before they last met.
func (f *forwardPass) fetchLatest(p *tierProduct) {
	h, latest := p.newH, p.behind.from(p.own.first-f.plan.tiers.units).below(p.own.end+f.plan.tiers.units)
	if latest.count() == 0 {
		h, latest = p.oldH, p.own
	}
	f.fetchShared(h.At(0, latest.first*f.size), p.rows, latest.count())
}

// tierProduct makes a step's recurrent sums for some panels of a tier.
type tierProduct struct {
	w                  *worker
	tiles              [][]func(*kernels.Product)
	r, oldH, newH      operand
	sums               tierSums
	rows, panels       int
	ahead, own, behind span // R's columns
	goesUp, isFirst    bool
}

// add is c = init + h·Rᵀ over some columns.
func (p *tierProduct) add(c, init, h *operand, rows int, columns span) {
	args, size := &p.w.product, p.w.float.Size
	args.C, args.Init, args.A, args.B = *c, *init, h.At(0, columns.first*size), p.r.At(0, columns.first*kernels.PanelBytes)
	args.AStep, args.Depth, args.Fetch = size, columns.count(), operand{}
	p.w.runEitherWay(p.tiles[rows], p.panels, p.goesUp)
}

func (p *tierProduct) unpaired() {
	s := &p.sums
	if p.goesUp || p.ahead.count() == 0 {
		p.add(&s.now, &s.bias, &p.oldH, p.rows, p.ahead.hull(p.own).hull(p.behind))
		return
	}
	p.add(&s.now, &s.bias, &p.oldH, p.rows, p.ahead)
	p.add(&s.now, &s.now, &p.oldH, p.rows, p.behind.hull(p.own))
}

func (p *tierProduct) paired() {
	s := &p.sums
	soFar := &s.kept
	if p.ahead.count() == 0 {
		soFar = &s.bias
	} else if p.isFirst {
		p.add(&s.kept, &s.bias, &p.oldH, p.rows, p.ahead)
	}
	switch {
	case p.behind.count() == 0:
		p.add(&s.now, soFar, &p.oldH, p.rows, p.own)
	case p.goesUp:
		p.add(&s.kept, soFar, &p.oldH, p.rows, p.own)
		p.addBehind(&s.kept)
	default:
		p.addBehind(soFar)
		p.add(&s.now, &s.now, &p.oldH, p.rows, p.own)
	}
}

// addBehind goes on with this step's sums and begins the next step's. One tile makes both if their rows are evenly
// spaced. Two rows always are, and more are if the worker has every sequence and the old h is in y.
func (p *tierProduct) addBehind(soFar *operand) {
	s, fitsTile := &p.sums, 2*p.rows < len(p.tiles)
	both := func(first, second *operand) operand {
		return operand{Addr: first.Addr, Pitch: int(second.Addr - first.Addr)}
	}
	var c, init, h operand
	switch {
	case fitsTile && p.rows == 1:
		c, init, h = both(&s.now, &s.kept), both(soFar, &s.bias), both(&p.oldH, &p.newH)
	case fitsTile && !p.isFirst && p.newH == p.oldH.At(p.rows, 0):
		c, init, h = s.now, *soFar, p.oldH
	case fitsTile && !p.isFirst && p.oldH == p.newH.At(p.rows, 0):
		c, init, h = s.kept, s.bias, p.newH
	default:
		p.add(&s.now, soFar, &p.oldH, p.rows, p.behind)
		p.add(&s.kept, &s.bias, &p.newH, p.rows, p.behind)
		return
	}
	if soFar == &s.bias {
		init.Pitch = 0
	}
	p.add(&c, &init, &h, 2*p.rows, p.behind)
}
