package main

import "fmt"

// step is one direction of a cell. Its formulas are those of the plain Go kernel.
type step struct {
	entry
	gates    int
	operands []string // to move on after each row, besides Saved
	distant  []string // operands whose rows are unlikely to be in the cache
	sweeps   []sweep
}

// sweep is a loop over the units of a row. A processor overlaps the turns of a
// short one better, so a long chain of instructions is cut into two.
type sweep func(u units)

func (p precision) steps() (steps []step) {
	// In the order of device.Cell.
	for index, cell := range []struct {
		name     string
		gates    int
		forward  []sweep
		backward sweep
	}{
		{"ReLU", 1, []sweep{forwardReLU}, backwardReLU},
		{"Tanh", 1, []sweep{forwardTanh}, backwardTanh},
		{"LSTM", 4, []sweep{lstmGates, lstmOutput}, backwardLSTM},
		{"GRU", 3, []sweep{forwardGRU}, backwardGRU},
	} {
		steps = append(steps,
			step{
				p.entry("forward"+cell.name, fmt.Sprintf("Forward[%d]", index), "Step"), cell.gates,
				[]string{"Input", "Recurrent", "H", "Previous", "C"}, []string{"H", "C"}, cell.forward,
			},
			step{
				p.entry("backward"+cell.name, fmt.Sprintf("Backward[%d]", index), "Step"), cell.gates,
				[]string{"DY", "DH", "DInput", "DRecurrent", "Previous", "C"}, []string{"DY"}, []sweep{cell.backward},
			})
	}
	return steps
}

// gateSums adds the two sides of the first gates.
func gateSums(u units, gates int) (sums []vec) {
	for gate := range gates {
		sums = append(sums, u.add(u.sides(gate)))
	}
	return sums
}

func takeGradient(u units) vec {
	dh := u.add(u.load("DY"), u.load("DH"))
	u.store("DH", u.register(0))
	return dh
}

func forwardReLU(u units) {
	h := u.atLeast(gateSums(u, 1)[0], 0)
	u.store("H", h)
	u.save(h)
}

func backwardReLU(u units) {
	dh := takeGradient(u)
	u.keepWherePositive(dh, u.saved(1)[0])
	u.storeGate(0, dh, "DInput")
}

func forwardTanh(u units) {
	h := tanhOf(u, gateSums(u, 1)[0])
	u.store("H", h)
	u.save(h)
}

func backwardTanh(u units) {
	u.storeGate(0, throughTanh(u, takeGradient(u), u.saved(1)[0]), "DInput")
}

func cellState(u units, i, f, g, before vec) vec {
	c := u.mul(f, before)
	u.addProduct(c, i, g)
	return c
}

// lstmGates leaves the output gate in H.
func lstmGates(u units) {
	gates := activate(u, gateSums(u, 4), sigmoid, sigmoid, tanh, sigmoid)
	i, f, g, o, before := gates[0], gates[1], gates[2], gates[3], u.load("C")
	u.save(i, f, g, o, before)
	c := cellState(u, i, f, g, before)
	u.ifClipping(func() { u.clip(c) })
	u.store("C", c)
	u.store("H", o)
}

func lstmOutput(u units) { u.store("H", u.mul(tanhOf(u, u.load("C")), u.load("H"))) }

func backwardLSTM(u units) {
	saved := u.saved(5)
	i, f, g, o, before := saved[0], saved[1], saved[2], saved[3], saved[4]
	c := cellState(u, i, f, g, before)
	u.ifClipping(func() { u.clip(c) })
	dh, t := takeGradient(u), tanhOf(u, c)
	dc := u.add(u.load("C"), throughTanh(u, u.mul(dh, o), t))
	u.ifClipping(func() {
		unclipped := cellState(u, i, f, g, before)
		u.keepWhereEqual(dc, c, unclipped)
		u.keepWhereEqual(before, c, unclipped)
	})
	u.store("C", u.mul(dc, f))
	u.storeGate(0, throughSigmoid(u, u.mul(dc, g), i), "DInput")
	u.storeGate(1, throughSigmoid(u, u.mul(dc, before), f), "DInput")
	u.storeGate(2, throughTanh(u, u.mul(dc, i), g), "DInput")
	u.storeGate(3, throughSigmoid(u, u.mul(dh, t), o), "DInput")
}

func forwardGRU(u units) {
	gates := activate(u, gateSums(u, 2), sigmoid, sigmoid)
	r, z := gates[0], gates[1]
	a, q := u.sides(2)
	u.addProduct(a, r, q)
	n := tanhOf(u, a)
	u.save(r, z, n, q)
	u.addProduct(n, z, u.sub(u.load("Previous"), n))
	u.store("H", n)
}

func backwardGRU(u units) {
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
