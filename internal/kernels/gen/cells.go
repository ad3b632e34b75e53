package main

import "fmt"

// cell is an elementwise kernel of the cell table, with its gradient. The formulas are
// those of the plain Go kernels, to which the tests hold them.
type cell struct {
	name     string // of its cells.Kernel, less the suffix
	gates    int
	splits   bool // it calls sides
	hasC     bool
	forward  []sweep
	backward func(backwardUnits)
	fused    []sweep // in place of forward, if another order has less latency
}

// sweep is a loop over the units of a row. A processor overlaps the turns of a
// short one better, so a long chain of instructions is cut into two.
type sweep struct {
	body   func(u units)
	chains int // the most activations that it works on at once
}

// mostAbreast gives the vectors that a sweep has registers for. A processor cannot look far
// enough ahead to overlap their chains of instructions by itself.
func mostAbreast(set *instructionSet, chains int) int {
	const most, registersInChain = 4, 4
	return max(1, min(most, set.registers/registersInChain/chains))
}

var cells = []cell{
	{name: "ReLU", gates: 1, forward: []sweep{{forwardReLU, 1}}, backward: backwardReLU},
	{name: "Tanh", gates: 1, forward: []sweep{{forwardTanh, 1}}, backward: backwardTanh},
	{
		name: "LSTM", gates: 4, hasC: true, forward: []sweep{{lstmGates, 4}, {lstmOutput, 1}}, backward: backwardLSTM,
		fused: []sweep{{lstmState, 3}, {lstmLateOutput, 2}},
	},
	{
		name: "GRU", gates: 3, splits: true, forward: []sweep{{gruReset, 1}, {gruUpdate, 2}}, backward: backwardGRU,
		fused: []sweep{{forwardGRU, 2}},
	},
}

// entry gives one of the cell's kernels, by its field in kernels.Cell.
func (c cell) entry(p precision, field, typ string) entry {
	return p.entry(field+c.name, fmt.Sprintf("Cells[cells.%sKernel].%s", c.name, field), typ)
}

// step is one direction of a cell, as a kernel that takes a kernels.Step. Or it is a kernel that
// takes a kernels.Map, and has no gates.
type step struct {
	entry
	gates    int
	operands []string // to move on after each row, besides Saved
	distant  []string // the worker's own operands whose rows are unlikely to be in the first-level cache
	sweeps   []func(gradientUnits)
	bundled  []bundledSweep // the same sweeps, if they can take vectors abreast
}

func forwardStep(e entry, gates int, sweeps []sweep) step {
	forward := step{
		entry: e, gates: gates,
		operands: []string{"Input", "Recurrent", "H", "Previous", "C"}, distant: []string{"Input", "C"},
	}
	for _, s := range sweeps {
		forward.add(s.bundled())
	}
	return forward
}

// bundledSweep is a [sweep] of either direction.
type bundledSweep struct {
	body   func(u backwardUnits)
	chains int
}

func (s sweep) bundled() bundledSweep {
	return bundledSweep{func(u backwardUnits) { s.body(u) }, s.chains}
}

func (s *step) add(b bundledSweep) {
	s.sweeps, s.bundled = append(s.sweeps, func(u gradientUnits) { b.body(u) }), append(s.bundled, b)
}

func (p precision) steps() (steps []step) {
	for _, c := range cells {
		backward := step{entry: c.entry(p, "Backward", "Step"), gates: c.gates, operands: []string{"DY", "DH", "DInput", "DRecurrent", "Previous", "C"}}
		backward.add(bundledSweep{c.backward, c.gates}) // what it holds of each gate takes as many registers as a chain
		steps = append(steps, forwardStep(c.entry(p, "Forward", "Step"), c.gates, c.forward), backward)
	}
	return append(steps, p.variantLSTMs()...)
}

// gateSums gives the sums of the first gates.
func gateSums(u units, gates int) (sums []vec) {
	for gate := range gates {
		sums = append(sums, u.sum(gate))
	}
	return sums
}

func takeGradient(u backwardUnits) vec {
	dh := u.add(u.load("DY"), u.load("DH"))
	u.store("DH", u.register(0))
	return dh
}

func forwardReLU(u units) {
	h := u.atLeast(gateSums(u, 1)[0], 0)
	u.store("H", h)
	u.save(h)
}

func backwardReLU(u backwardUnits) {
	dh := takeGradient(u)
	u.keepWherePositive(dh, u.saved(1)[0])
	u.storeGate(0, dh, "DInput")
}

func forwardTanh(u units) {
	h := tanhOf(u, gateSums(u, 1)[0])
	u.store("H", h)
	u.save(h)
}

func backwardTanh(u backwardUnits) {
	u.storeGate(0, throughTanh(u, takeGradient(u), u.saved(1)[0]), "DInput")
}

func cellState(u units, i, f, g, before vec) vec {
	c := u.mul(f, before)
	u.addProduct(c, i, g)
	return c
}

// clipOnRead bounds a state in place, if that is how the layer clips.
func clipOnRead(u units, c vec) vec {
	u.ifSet("ClipOnRead", func() { u.clip(c, "ClipOnRead") })
	return c
}

func updateState(u units, i, f, g, o vec) {
	before := u.load("C")
	u.save(i, f, g, o, before)
	c := cellState(u, i, f, g, clipOnRead(u, before))
	u.ifSet("Clip", func() { u.clip(c, "Clip") })
	u.store("C", c)
}

// lstmGates sets the output gate aside.
func lstmGates(u units) {
	gates := u.activate(gateSums(u, 4), sigmoid, sigmoid, tanh, sigmoid)
	updateState(u, gates[0], gates[1], gates[2], gates[3])
	u.setAside(gates[3])
}

func lstmOutput(u units) { u.store("H", u.mul(tanhOf(u, clipOnRead(u, u.load("C"))), u.aside())) }

// lstmState and lstmLateOutput make the output gate in the shadow of the state's tanh.
// That shortens a step, but over many rows it gets less done.
func lstmState(u units) {
	gates := u.activate(gateSums(u, 3), sigmoid, sigmoid, tanh)
	updateState(u, gates[0], gates[1], gates[2], nil)
}

func lstmLateOutput(u units) {
	factors := u.activate([]vec{u.sum(3), clipOnRead(u, u.load("C"))}, sigmoid, tanh)
	u.save(nil, nil, nil, factors[0])
	u.store("H", u.mul(factors[0], factors[1]))
}

func backwardLSTM(u backwardUnits) {
	saved := u.saved(5)
	i, f, g, o, before := saved[0], saved[1], saved[2], saved[3], saved[4]
	c := clipOnRead(u, cellState(u, i, f, g, clipOnRead(u, before)))
	u.ifSet("Clip", func() { u.clip(c, "Clip") })
	dh, t := takeGradient(u), tanhOf(u, c)
	throughOutput := throughTanh(u, u.mul(dh, o), t)
	u.ifSet("ClipOnRead", func() { u.keepWhereEqual(throughOutput, c, cellState(u, i, f, g, before)) })
	dc := u.add(u.load("C"), throughOutput)
	u.ifSet("Clip", func() {
		unclipped := cellState(u, i, f, g, before)
		u.keepWhereEqual(dc, c, unclipped)
		u.keepWhereEqual(before, c, unclipped)
	})
	carried := u.mul(dc, f)
	u.ifSet("ClipOnRead", func() { u.keepWhereEqual(carried, before, u.saved(5)[4]) })
	u.store("C", carried)
	u.storeGate(0, throughSigmoid(u, u.mul(dc, g), i), "DInput")
	u.storeGate(1, throughSigmoid(u, u.mul(dc, before), f), "DInput")
	u.storeGate(2, throughTanh(u, u.mul(dc, i), g), "DInput")
	u.storeGate(3, throughSigmoid(u, u.mul(dh, t), o), "DInput")
}

// gruReset sets the new gate's sum aside.
func gruReset(u units) {
	r := u.activate(gateSums(u, 1), sigmoid)[0]
	a, q := u.sides(2)
	u.save(r, nil, nil, q)
	u.addProduct(a, r, q)
	u.setAside(a)
}

func gruUpdate(u units) {
	gates := u.activate([]vec{u.sum(1), u.aside()}, sigmoid, tanh)
	z, n := gates[0], gates[1]
	u.save(nil, z, n)
	u.addProduct(n, z, u.sub(u.load("Previous"), n))
	u.store("H", n)
}

// forwardGRU is for the fused kernels. It has the lower latency, but over many rows its one long chain gets less done.
func forwardGRU(u units) {
	gates := u.activate(gateSums(u, 2), sigmoid, sigmoid)
	r, z := gates[0], gates[1]
	a, q := u.sides(2)
	u.addProduct(a, r, q)
	n := tanhOf(u, a)
	u.save(r, z, n, q)
	u.addProduct(n, z, u.sub(u.load("Previous"), n))
	u.store("H", n)
}

func backwardGRU(u backwardUnits) {
	saved := u.saved(4)
	r, z, n, q := saved[0], saved[1], saved[2], saved[3]
	dh := u.add(u.load("DY"), u.load("DH"))
	dn := throughTanh(u, u.mul(dh, u.sub(u.register(1), z)), n)
	u.store("DH", u.mul(dh, z))
	u.storeGate(0, throughSigmoid(u, u.mul(dn, q), r), "DInput", "DRecurrent")
	u.storeGate(1, throughSigmoid(u, u.mul(dh, u.sub(u.load("Previous"), n)), z), "DInput", "DRecurrent")
	u.storeGate(2, dn, "DInput")
	u.storeGate(2, u.mul(dn, r), "DRecurrent")
}
