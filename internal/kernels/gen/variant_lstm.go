package main

// variantLSTMs gives the kernels for peepholes, coupled gates and bounded sums. They do the
// operations of the composed step in package kernels in the same order, and so give its bits.
func (p precision) variantLSTMs() []step {
	define := func(name string, state sweep) step {
		return forwardStep(p.entry(name, name, "Step"), 4, []sweep{state, {variantOutput, 2}})
	}
	return []step{define("InferLSTM", sweep{variantState, 3}), define("InferCoupledLSTM", sweep{coupledState, 2})}
}

// variantSums gives the sums of some gates, each with any peephole and within any bounds.
func variantSums(u units, gates ...int) (sums []vec) {
	peepholes := map[int]string{0: "PeepholeI", 1: "PeepholeF", 3: "PeepholeO"}
	for _, gate := range gates {
		sums = append(sums, u.sum(gate))
	}
	u.ifSet("PeepholeI.Addr", func() {
		c := u.load("C")
		for i, gate := range gates {
			if weights, has := peepholes[gate]; has {
				u.addProduct(sums[i], u.load(weights), c)
			}
		}
	})
	u.ifSet("Clip", func() {
		for _, sum := range sums {
			u.clip(sum, "Clip")
		}
	})
	return sums
}

func variantState(u units) {
	gates := u.activate(variantSums(u, 0, 1, 2), sigmoid, sigmoid, tanh)
	u.store("C", cellState(u, gates[0], gates[1], gates[2], u.load("C")))
}

func coupledState(u units) {
	gates := u.activate(variantSums(u, 0, 2), sigmoid, tanh)
	u.store("C", mix(u, gates[0], gates[1], u.load("C")))
}

func variantOutput(u units) {
	factors := u.activate(append(variantSums(u, 3), u.load("C")), sigmoid, tanh)
	u.store("H", u.mul(factors[0], factors[1]))
}
