package main

// panels is what the softmax kernels need of an instruction set. Operands go by their
// names in kernels.Softmax, and a panel is the vectors that make it up.
type panels interface {
	bitwise
	max(a, b vec) vec
	assign(dst, src vec)
	// load and store take an address, or within eachRow one of its operands.
	load(name string) []vec
	store(name string, panel []vec)
	eachRow(body func(), operands ...string)
	// eachRowAbreast may take several rows at once. Their panels are then loaded and stored as one list.
	eachRowAbreast(body func(), operands ...string)
}

// eachSoftmax calls define for each kernel. Their formulas are those of the plain Go ones.
func (p precision) eachSoftmax(define func(e entry, body func(panels))) {
	define(p.entry("Exponentiate", "Exponentiate", "Softmax"), exponentiate)
	define(p.entry("Rescale", "Rescale", "Softmax"), rescale)
	define(p.entry("SoftmaxBackward", "SoftmaxBackward", "Softmax"), softmaxBackward)
}

// lanewise repeats b for each of the panels in a.
func lanewise(op func(a, b vec) vec, a, b []vec) (result []vec) {
	for i := range a {
		result = append(result, op(a[i], b[i%len(b)]))
	}
	return result
}

// fold replaces each of the totals with op of it and its value in each panel, in place for a loop.
func fold(p panels, op func(a, b vec) vec, totals, values []vec) {
	for i, value := range values {
		total := totals[i%len(totals)]
		p.assign(total, op(total, value))
	}
}

func exponentiate(p panels) {
	greatest := p.load("Max")
	p.eachRow(func() { fold(p, p.max, greatest, p.load("X")) }, "X")
	factors := exp(p, lanewise(p.sub, p.load("Max"), greatest))
	p.store("Max", greatest)
	p.store("Factor", factors)
	sums := lanewise(p.mul, p.load("Sum"), factors)
	p.eachRowAbreast(func() {
		powers := exp(p, lanewise(p.sub, p.load("X"), greatest))
		p.store("Powers", powers)
		fold(p, p.add, sums, powers)
	}, "X", "Powers")
	p.store("Sum", sums)
}

func rescale(p panels) {
	factors := p.load("Factor")
	p.eachRow(func() { p.store("X", lanewise(p.mul, p.load("X"), factors)) }, "X")
}

func softmaxBackward(p panels) {
	greatest, factors, means := p.load("Max"), p.load("Factor"), p.load("Mean")
	p.eachRow(func() {
		weights := lanewise(p.mul, exp(p, lanewise(p.sub, p.load("X"), greatest)), factors)
		p.store("X", weights)
		p.store("DX", lanewise(p.mul, weights, lanewise(p.sub, p.load("DX"), means)))
	}, "X", "DX")
}
