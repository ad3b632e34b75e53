package kernels

import "github.com/rnnshim/rnnshim/internal/compute/cells"

// These are the variants' elementwise phases. What they save is set out beside their rows of
// the cell table. Each activation leaves its slope in its gate's saved plane, where the rest of that
// gate's factor is then multiplied in.

const lstmGates, gruGates = 4, 3

func variantCells() (all [cells.KernelCount]Cell) {
	cell := func(forward, backward func(block)) Cell {
		return Cell{Forward: inBlocks(forward), Backward: inBlocks(backward)}
	}
	all[cells.VariantRNNKernel] = cell(forwardVariantRNN, backwardVariantRNN)
	all[cells.VariantLSTMKernel] = cell(forwardVariantLSTM, backwardVariantLSTM)
	composed := all[cells.VariantLSTMKernel].Forward
	all[cells.VariantLSTMKernel].Forward = func(s *Step) {
		if s.Workshop.inferLSTM != nil && s.Saved.Addr == 0 && s.Clip == NoClip {
			inferVariantLSTM(s)
		} else {
			composed(s)
		}
	}
	all[cells.VariantGRUKernel] = cell(forwardVariantGRU, backwardVariantGRU)
	all[cells.ResetKernel] = cell(forwardReset, backwardReset)
	all[cells.CandidateKernel] = cell(forwardCandidate, backwardCandidate)
	return all
}

// activateGate turns a gate's sum into its value, in place.
func (b *block) activateGate(f *bounded, gate int, sum Operand) Operand {
	return b.activate(f, sum, b.saved(gate), sum)
}

// throughGates writes the gradients of some gates, from the one that their factors apply to.
func (b *block) throughGates(dst, gradient Operand, gates ...int) {
	for _, gate := range gates {
		b.multiply(b.gradient(dst, gate), gradient, b.saved(gate))
	}
}

func forwardVariantRNN(b block) {
	b.activate(&b.Workshop.candidate, b.of(b.H), b.saved(0), b.sumGate(0, 1))
}

func backwardVariantRNN(b block) {
	b.throughGates(b.DInput, b.takeGradient(), 0)
	b.clear(b.of(b.DH))
}

// peephole gives a gate's weights as a row that repeats.
func (b *block) peephole(gate int) Operand {
	return Operand{Addr: b.Workshop.Peepholes.At(min(gate, len(cells.Peepholes)-1), b.bytes).Addr}
}

// lstmGate gives i, f or o, from c as it is now.
func (b *block) lstmGate(gate int) Operand {
	sum := b.sumGate(gate, lstmGates)
	if b.Workshop.variant.Peepholes {
		b.addProduct(sum, b.peephole(gate), b.of(b.C))
	}
	return b.activateGate(&b.Workshop.gate, gate, sum)
}

func forwardVariantLSTM(b block) {
	w, c := b.Workshop, b.of(b.C)
	if b.trains() {
		b.copy(b.saved(cells.LSTMOldC), c)
	}
	i := b.lstmGate(cells.InputGate)
	g := b.activateGate(&w.candidate, cells.LSTMCandidate, b.sumGate(cells.LSTMCandidate, lstmGates))
	if w.variant.Coupled {
		b.mix(c, i, g, c)
	} else {
		b.scale(c, b.lstmGate(cells.ForgetGate))
		b.addProduct(c, i, g)
	}
	if b.Clip != NoClip {
		identity := bounded{cells.Activation{Function: cells.Affine, Alpha: 1}, b.Clip, b.Low, b.High}
		b.activate(&identity, c, b.plane(unbounded), c)
	}
	o := b.lstmGate(cells.OutputGate)
	squashed := b.activate(&w.output, b.plane(spare), b.saved(cells.LSTMToC), c)
	b.multiply(b.of(b.H), o, squashed)
	if b.trains() {
		b.scale(b.saved(cells.OutputGate), squashed)
		b.scale(b.saved(cells.LSTMToC), o)
		b.saveFactorsOfC()
	}
}

// inferVariantLSTM saves a narrow layer the dozen calls of a composed step.
func inferVariantLSTM(s *Step) {
	w, peepholes := s.Workshop, Operand{}
	if w.variant.Peepholes {
		peepholes = w.Peepholes
	}
	s.PeepholeI.Addr, s.PeepholeF.Addr, s.PeepholeO.Addr = peepholes.Addr, peepholes.At(1, 0).Addr, peepholes.At(2, 0).Addr
	s.Clip, s.Low, s.High = w.gate.mode, w.gate.low, w.gate.high
	w.inferLSTM(s)
	s.Clip = NoClip
}

// saveFactorsOfC makes the factors by which the gradient of c′ reaches i, f, g and c.
func (b *block) saveFactorsOfC() {
	i, g, before := b.gatePlane(cells.InputGate), b.gatePlane(cells.LSTMCandidate), b.saved(cells.LSTMOldC)
	toI, toF, toG, carry := b.saved(cells.InputGate), b.saved(cells.ForgetGate), b.saved(cells.LSTMCandidate), b.saved(cells.LSTMCarry)
	b.scale(toG, i)
	if b.Workshop.variant.Coupled {
		b.scale(toI, b.subtract(g, g, before))
		b.clear(toF)
		b.complement(carry, i)
	} else {
		b.scale(toI, g)
		b.scale(toF, before)
		b.copy(carry, b.gatePlane(cells.ForgetGate))
	}
	if b.Workshop.variant.Peepholes {
		b.copy(b.saved(cells.LSTMNewC), b.of(b.C))
		b.addProduct(b.saved(cells.LSTMToC), b.saved(cells.OutputGate), b.peephole(cells.OutputGate))
		b.addProduct(carry, toI, b.peephole(cells.InputGate))
		if !b.Workshop.variant.Coupled {
			b.addProduct(carry, toF, b.peephole(cells.ForgetGate))
		}
	}
	if b.Clip != NoClip { // a product would keep a NaN that was clamped
		for _, factor := range [...]Operand{toI, toF, toG, carry} {
			b.binary(b.kernels().Keep, factor, factor, b.plane(unbounded))
		}
	}
}

func backwardVariantLSTM(b block) {
	dh, dc := b.takeGradient(), b.of(b.C)
	b.clear(b.of(b.DH))
	b.addProduct(dc, dh, b.saved(cells.LSTMToC))
	b.throughGates(b.DInput, dc, cells.InputGate, cells.ForgetGate, cells.LSTMCandidate)
	b.throughGates(b.DInput, dh, cells.OutputGate)
	b.scale(dc, b.saved(cells.LSTMCarry))
}

// updateGRU turns the candidate's sum into h′, and saves the factors of z and n.
func (b *block) updateGRU(z, sum Operand) {
	n, h := b.activateGate(&b.Workshop.candidate, cells.GRUCandidate, sum), b.of(b.Previous)
	b.mix(b.of(b.H), z, h, n)
	if b.trains() {
		b.scale(b.saved(cells.UpdateGate), b.subtract(n, h, n))
		b.scale(b.saved(cells.GRUCandidate), b.complement(n, z))
		b.copy(b.saved(cells.GRUCarry), z)
	}
}

func forwardVariantGRU(b block) {
	r := b.activateGate(&b.Workshop.gate, cells.ResetGate, b.sumGate(cells.ResetGate, gruGates))
	z := b.activateGate(&b.Workshop.gate, cells.UpdateGate, b.sumGate(cells.UpdateGate, gruGates))
	sum := b.addSides(b.gatePlane(cells.GRUCandidate), b.sideOf(b.Input, cells.GRUCandidate, gruGates), b.noSide())
	recurrent := b.addSides(b.plane(spare), b.noSide(), b.sideOf(b.Recurrent, cells.GRUCandidate, gruGates))
	b.addProduct(sum, r, recurrent)
	if b.updateGRU(z, sum); b.trains() {
		toN := b.saved(cells.GRUCandidate)
		b.multiply(b.saved(cells.GRUReset), toN, r)
		b.scale(b.saved(cells.ResetGate), b.multiply(recurrent, recurrent, toN))
	}
}

func backwardVariantGRU(b block) {
	dh := b.takeGradient()
	b.multiply(b.of(b.DH), dh, b.saved(cells.GRUCarry))
	b.throughGates(b.DInput, dh, cells.ResetGate, cells.UpdateGate, cells.GRUCandidate)
	b.throughGates(b.DRecurrent, dh, cells.ResetGate, cells.UpdateGate)
	b.multiply(b.gradient(b.DRecurrent, cells.GRUCandidate), dh, b.saved(cells.GRUReset))
}

// forwardReset takes recurrent sums of r and z alone, and as Previous the h that R saw.
func forwardReset(b block) {
	sum := func(gate int) Operand {
		return b.addSides(b.gatePlane(gate), b.sideOf(b.Input, gate, gruGates), b.sideOf(b.Recurrent, gate, gruGates-1))
	}
	w, h := b.Workshop, b.of(b.Previous)
	r := b.activateGate(&w.gate, cells.ResetGate, sum(cells.ResetGate))
	b.activate(&w.gate, b.of(w.Update), b.saved(cells.UpdateGate), sum(cells.UpdateGate))
	b.multiply(b.of(b.H), r, h)
	if b.trains() {
		b.scale(b.saved(cells.ResetGate), h)
		b.copy(b.saved(cells.GRUReset), r)
	}
}

// forwardCandidate takes recurrent sums of n alone.
func forwardCandidate(b block) {
	sum := b.addSides(b.gatePlane(cells.GRUCandidate), b.sideOf(b.Input, cells.GRUCandidate, gruGates), b.sideOf(b.Recurrent, 0, 1))
	b.updateGRU(b.of(b.Workshop.Update), sum)
}

func backwardCandidate(b block) {
	dh := b.takeGradient()
	b.multiply(b.of(b.DH), dh, b.saved(cells.GRUCarry))
	b.throughGates(b.DInput, dh, cells.UpdateGate, cells.GRUCandidate)
}

// backwardReset takes the gradient of r∘h in DY, and leaves there the part of it that reaches h.
func backwardReset(b block) {
	b.throughGates(b.DInput, b.of(b.DY), cells.ResetGate)
	b.scale(b.of(b.DY), b.saved(cells.GRUReset))
}
