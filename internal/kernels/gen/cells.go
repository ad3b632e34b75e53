package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/reg"
)

// cellTable is in the order of device.Cell. The formulas are those of the plain
// Go kernels.
var cellTable = []struct {
	name              string
	gates             int
	forward, backward func(u units)
}{
	{"ReLU", 1, forwardReLU, backwardReLU},
	{"Tanh", 1, forwardTanh, backwardTanh},
	{"LSTM", 4, forwardLSTM, backwardLSTM},
	{"GRU", 3, forwardGRU, backwardGRU},
}

func (p precision) cells() {
	for index, cell := range cellTable {
		p.kernel("forward"+cell.name, fmt.Sprintf("Forward[%d]", index), "Step", func(args arguments) {
			p.step(args, cell.gates, cell.forward, "Input", "Recurrent", "H")
		})
		p.kernel("backward"+cell.name, fmt.Sprintf("Backward[%d]", index), "Step", func(args arguments) {
			p.step(args, cell.gates, cell.backward, "DY", "DH", "DInput", "DRecurrent")
		})
	}
}

func (p precision) step(args arguments, gates int, cell func(u units), operands ...string) {
	repeat(args.field("Rows"), func() {
		p.eachVector(args.field("Units"), func(offset reg.Register, a access) {
			cell(units{p, args, a, offset, gates})
		})
		args.nextRow(append(operands, "Previous", "C")...)
		ifNonZero(args.field("Saved.Addr"), func() { args.nextRow("Saved") })
	})
}

// units is a vector of hidden units in one row of a step.
type units struct {
	precision
	args   arguments
	access access
	offset reg.Register
	gates  int
}

func (u units) in(operand string) mem { return at(u.args.load(operand+".Addr")).Idx(u.offset, 1) }

func (u units) load(operand string) vec { return u.access.load(u.in(operand)) }

func (u units) store(operand string, value vec) { u.access.store(value, u.in(operand)) }

// sides gives the first gate's place in the input side and the recurrent side.
// These are whole panels, and need no mask.
func (u units) sides() (input, recurrent mem) {
	place := copyOf(u.offset)
	x.ANDQ(imm(-panelBytes), place)
	x.IMUL3Q(imm(u.gates-1), place, place)
	x.ADDQ(u.offset, place)
	return at(u.args.load("Input.Addr")).Idx(place, 1), at(u.args.load("Recurrent.Addr")).Idx(place, 1)
}

// sums adds the two sides of the first gates.
func (u units) sums(gates int) (sums []vec) {
	input, recurrent := u.sides()
	for gate := range gates {
		sums = append(sums, u.add(load(input.Offset(gate*panelBytes)), recurrent.Offset(gate*panelBytes)))
	}
	return sums
}

func (u units) save(values ...vec) {
	ifNonZero(u.args.field("Saved.Addr"), func() {
		place := u.in("Saved")
		for _, value := range values {
			u.access.store(value, place)
			x.ADDQ(u.args.field("Plane"), place.Base)
		}
	})
}

func (u units) saved(planes int) (values []vec) {
	place := u.in("Saved")
	for range planes {
		values = append(values, u.access.load(place))
		x.ADDQ(u.args.field("Plane"), place.Base)
	}
	return values
}

func (u units) storeGate(gate int, gradient vec, operands ...string) {
	for _, operand := range operands {
		place := u.in(operand)
		x.ADDQ(u.args.field("GateAt").Offset(8*gate), place.Base)
		u.access.store(gradient, place)
	}
}

func (u units) takeGradient() vec {
	dh := u.add(u.load("DY"), u.load("DH"))
	u.store("DH", zero())
	return dh
}

// ifClipping emits body, with a function that bounds c in place.
func (u units) ifClipping(body func(clip func(c vec))) {
	const clipClampingNaN = 2
	ifNonZero(u.args.field("Clip"), func() {
		body(func(c vec) {
			low := u.broadcastFloat64(u.args.field("Low"))
			unless(x.JNE, u.args.field("Clip"), imm(clipClampingNaN), func() { x.VMOVAPS(u.max(c, low), c) })
			x.VMOVAPS(u.min(u.broadcastFloat64(u.args.field("High")), u.max(low, c)), c)
		})
	})
}

func (u units) tanh(value vec) vec { return u.activate([]vec{value}, tanh)[0] }

// throughSigmoid and throughTanh take a gradient back through the activation
// whose result was y.
func (u units) throughSigmoid(gradient, y vec) vec {
	return u.mul(u.mul(gradient, y), u.sub(load(u.splat(1)), y))
}

func (u units) throughTanh(gradient, y vec) vec {
	slope := load(u.splat(1))
	u.subProduct(slope, y, y)
	return u.mul(gradient, slope)
}

func forwardReLU(u units) {
	h := u.max(zero(), u.sums(1)[0])
	u.store("H", h)
	u.save(h)
}

func backwardReLU(u units) {
	u.storeGate(0, and(u.takeGradient(), u.compare(u.saved(1)[0], notBelow, zero())), "DInput")
}

func forwardTanh(u units) {
	h := u.tanh(u.sums(1)[0])
	u.store("H", h)
	u.save(h)
}

func backwardTanh(u units) {
	u.storeGate(0, u.throughTanh(u.takeGradient(), u.saved(1)[0]), "DInput")
}

func (u units) cellState(i, f, g, before vec) vec {
	c := u.mul(f, before)
	u.addProduct(c, i, g)
	return c
}

func forwardLSTM(u units) {
	gates := u.activate(u.sums(4), sigmoid, sigmoid, tanh, sigmoid)
	i, f, g, o, before := gates[0], gates[1], gates[2], gates[3], u.load("C")
	u.save(i, f, g, o, before)
	c := u.cellState(i, f, g, before)
	u.ifClipping(func(clip func(vec)) { clip(c) })
	u.store("C", c)
	u.store("H", u.mul(o, u.tanh(c)))
}

func backwardLSTM(u units) {
	saved := u.saved(5)
	i, f, g, o, before := saved[0], saved[1], saved[2], saved[3], saved[4]
	c := u.cellState(i, f, g, before)
	u.ifClipping(func(clip func(vec)) { clip(c) })
	dh, t := u.takeGradient(), u.tanh(c)
	dc := u.add(u.load("C"), u.throughTanh(u.mul(dh, o), t))
	u.ifClipping(func(func(vec)) { x.VANDPS(u.compare(c, equal, u.cellState(i, f, g, before)), dc, dc) })
	u.store("C", u.mul(dc, f))
	u.storeGate(0, u.throughSigmoid(u.mul(dc, g), i), "DInput")
	u.storeGate(1, u.throughSigmoid(u.mul(dc, before), f), "DInput")
	u.storeGate(2, u.throughTanh(u.mul(dc, i), g), "DInput")
	u.storeGate(3, u.throughSigmoid(u.mul(dh, t), o), "DInput")
}

func forwardGRU(u units) {
	gates := u.activate(u.sums(2), sigmoid, sigmoid)
	input, recurrent := u.sides()
	r, z, a, q := gates[0], gates[1], load(input.Offset(2*panelBytes)), load(recurrent.Offset(2*panelBytes))
	u.addProduct(a, r, q)
	n := u.tanh(a)
	u.save(r, z, n, q)
	u.addProduct(n, z, u.sub(u.load("Previous"), n))
	u.store("H", n)
}

func backwardGRU(u units) {
	saved := u.saved(4)
	r, z, n, q := saved[0], saved[1], saved[2], saved[3]
	dh := u.add(u.load("DY"), u.load("DH"))
	dn := u.throughTanh(u.mul(dh, u.sub(load(u.splat(1)), z)), n)
	u.store("DH", u.mul(dh, z))
	u.storeGate(0, u.throughSigmoid(u.mul(dn, q), r), "DInput", "DRecurrent")
	u.storeGate(1, u.throughSigmoid(u.mul(dh, u.sub(u.load("Previous"), n)), z), "DInput", "DRecurrent")
	u.storeGate(2, dn, "DInput")
	u.storeGate(2, u.mul(dn, r), "DRecurrent")
}
