package main

import "fmt"

// maps gives the kernels that take a kernels.Map. The formulas are those of the plain Go ones.
func (p precision) maps() (steps []step) {
	operands := []string{"Dst", "Second", "A", "B", "C"}
	add := func(name, field string, body func(gradientUnits)) {
		steps = append(steps, step{entry: p.entry(name, field, "Map"), operands: operands, sweeps: []func(gradientUnits){body}})
	}
	addSweep := func(name, field string, s sweep) {
		kernel := step{entry: p.entry(name, field, "Map"), operands: operands}
		kernel.add(s.bundled())
		steps = append(steps, kernel)
	}

	for _, k := range []struct {
		name string
		body func(gradientUnits)
	}{
		{"Sum", func(u gradientUnits) { u.store("Dst", u.add(u.load("A"), u.load("B"))) }},
		{"Difference", func(u gradientUnits) { u.store("Dst", u.sub(u.load("A"), u.load("B"))) }},
		{"Multiply", func(u gradientUnits) { u.store("Dst", u.mul(u.load("A"), u.load("B"))) }},
		{"MultiplyAdd", multiplyAdd},
		{"Mix", func(u gradientUnits) { u.store("Dst", mix(u, u.loadSteps("C"), u.load("A"), u.load("B"))) }},
		{"Split", split},
		{"Keep", func(u gradientUnits) { u.store("Dst", wherePositive(u, u.load("A"), u.load("B"))) }},
	} {
		add(k.name, k.name, k.body)
	}
	for _, f := range functions {
		add("Activate"+f.name, fmt.Sprintf("Activate[cells.%s]", f.name), f.withSlope)
	}
	addSweep("OnlySigmoid", "ActivateOnly[cells.Sigmoid]", activateOnly(sigmoid))
	addSweep("OnlyTanh", "ActivateOnly[cells.TanhFunction]", activateOnly(tanh))
	return steps
}

func multiplyAdd(u gradientUnits) {
	sum := u.load("C")
	u.addProduct(sum, u.load("A"), u.load("B"))
	u.store("Dst", sum)
}

// mix is exact for a share of 0 or 1, which b + share·(a−b) is not.
func mix(u arithmetic, share, a, b vec) vec {
	sum := u.mul(u.sub(u.register(1), share), b)
	u.addProduct(sum, share, a)
	return sum
}

func split(u gradientUnits) {
	whole, share := u.add(u.load("A"), u.load("B")), u.loadSteps("C")
	u.store("Dst", u.mul(whole, share))
	u.store("Second", u.mul(whole, u.sub(u.register(1), share)))
}

// wherePositive clears value in place where a test is 0 or less, and gives it.
func wherePositive(u bitwise, value, test vec) vec {
	u.keepWherePositive(value, test)
	return value
}

func activateOnly(kind activation) sweep {
	return sweep{chains: 1, body: func(u units) {
		x := u.load("A")
		u.ifSet("Clip", func() { u.clip(x, "Clip") })
		u.store("Dst", u.activate([]vec{x}, kind)[0])
	}}
}

// gateSumKernel takes whole panels, so it needs none of a row's tails.
func gateSumKernel(t target) {
	t.define(t.format().entry("SumGate", "SumGate", "GateSums"), func(m machine) {
		m.repeat(field("Rows"), func() {
			dst, a, b := m.copyOf(field("Dst.Addr")), m.copyOf(field("A.Addr")), m.copyOf(field("B.Addr"))
			m.repeat(m.copyOf(field("Panels")), func() {
				for bytes := 0; bytes < panelBytes; bytes += m.set().vectorBytes {
					sum := m.add(loadVector(m, address{base: a, offset: bytes}), m.lastOperand(address{base: b, offset: bytes}))
					storeVector(m, sum, address{base: dst, offset: bytes})
				}
				m.increase(dst, number(panelBytes))
				m.increase(a, field("AStep"))
				m.increase(b, field("BStep"))
			})
			for _, name := range []field{"Dst", "A", "B"} {
				m.increase(name+".Addr", name+".Pitch")
			}
		})
	})
}
