package main

// block makes the sums of so many vectors of units, which start some bytes into a row.
func (f *fused) block(first integer, vectors int) {
	b := fusedBlock{fused: f, first: first, vectors: vectors}
	b.start("Init.Addr")
	if !f.splits {
		b.withRow("Bias", func(sum vec, place address) { f.addInto(sum, f.lastOperand(place)) })
	}
	f.branch(field("Depth"), is, 0, b.fetchInputSums, func() { b.addProducts("W", field("X.Addr"), "Depth") })
	if f.splits {
		b.finish(inputPlanes)
		b.start("Bias")
	}
	b.addProducts("R", f.h, "RecurrentDepth")
	b.finish(sumPlanes)
}

// fusedBlock is the accumulators of a block: a row for each gate, and a column for each
// vector of units. If they are too few to hide the latency of an FMA, there are several
// chains of them, which take the lines of the weights in turn.
type fusedBlock struct {
	*fused
	first   integer
	vectors int
	chains  []sums
}

// each calls use with each accumulator of a chain, its panel among the block's, and the
// bytes into that panel.
func (b *fusedBlock) each(chain int, use func(sum vec, panel, bytes int)) {
	perPanel := b.set().vectorsInPanel()
	for gate, row := range b.chains[chain] {
		for j, sum := range row {
			use(sum, j/perPanel*b.gates+gate, j%perPanel*b.set().vectorBytes)
		}
	}
}

// withRow calls use with the first chain and its places in a row of sums, unless that is absent.
func (b *fusedBlock) withRow(row field, use func(sum vec, place address)) {
	ifPresent(b, row, func() {
		panels := b.times(b.first, number(b.gates))
		b.increase(panels, row)
		b.each(0, func(sum vec, panel, bytes int) { use(sum, address{base: panels, offset: panel*panelBytes + bytes}) })
	})
}

// fetchInputSums is for a later step. Another core may have made them, and its lines can take longer to come than a step does.
func (b *fusedBlock) fetchInputSums() {
	const stepsAhead = 2
	later := b.times(field("Init.Pitch"), number(stepsAhead))
	b.increase(later, field("Init.Addr"))
	b.increase(later, b.times(b.first, number(b.gates)))
	b.each(0, func(_ vec, panel, bytes int) {
		if bytes == 0 {
			b.prefetch(firstLevel, address{base: later, offset: panel * panelBytes})
		}
	})
}

func (b *fusedBlock) start(row field) {
	b.chains = []sums{newSums(b, b.gates, b.vectors)}
	for 2*len(b.chains) <= fusedUnroll && 2*len(b.chains)*b.gates*b.vectors <= b.set().inFlight {
		for range len(b.chains) {
			b.chains = append(b.chains, newSums(b, b.gates, b.vectors))
		}
	}
	b.withRow(row, b.loadInto)
}

// addProducts adds the block's panels of a packed matrix, times a vector of some length.
func (b *fusedBlock) addProducts(matrix field, vector integer, length field) {
	size, perPanel := b.format().size, b.set().vectorsInPanel()
	first := b.times(matrix+".Pitch", b.times(b.first, number(b.gates)))
	b.divide(first, panelBytes)
	b.increase(first, matrix+".Addr")
	panels := b.rows(first, matrix+".Pitch", (b.vectors+perPanel-1)/perPanel*b.gates)
	elements, left := b.copyOf(vector), b.copyOf(length)
	loop := func(lines int) {
		b.consume(left, lines, func() {
			for line := range lines {
				factor := b.factor(address{base: elements, offset: line * size})
				b.each(line%len(b.chains), func(sum vec, panel, bytes int) {
					b.addScaled(sum, b.lastOperand(panels.row(panel).plus(line*panelBytes+bytes)), factor)
				})
			}
			b.increase(elements, number(lines*size))
			panels.advance(number(lines * panelBytes))
		})
	}
	// The lone step of a wide layer waits for the second-level cache. One chain of four sums keeps up with
	// that, and is served faster a line at a time. Wider blocks were measured to lose by it.
	const narrowUnits, sumsInChain = 64, 4
	if b.gates*b.vectors == sumsInChain && !b.set().unrolls(1, sumsInChain) {
		when(b, field("RecurrentDepth"), isAtMost, narrowUnits, func() { loop(fusedUnroll) })
	} else {
		loop(fusedUnroll)
	}
	loop(1)
}

// finish adds the chains in pairs, and stores a plane for each gate.
func (b *fusedBlock) finish(firstPlane int) {
	for half := len(b.chains) / 2; half > 0; half /= 2 {
		for chain, s := range b.chains[:half] {
			for gate, row := range s {
				for j, sum := range row {
					b.addInto(sum, b.chains[chain+half][gate][j])
				}
			}
		}
	}
	units := b.copyOf(b.room)
	b.increase(units, b.first)
	for gate, row := range b.chains[0] {
		for j, sum := range row {
			storeVector(b, sum, b.plane(units, firstPlane+gate).plus(j*b.set().vectorBytes))
		}
	}
}
