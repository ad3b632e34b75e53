package main

import "fmt"

// products writes the GEMM microkernels and the dot products, in every size that the set has.
func products(t target) {
	sized := func(kind string, rows, width int) entry {
		return t.format().entry(fmt.Sprintf("%s%dx%d", kind, rows, width), fmt.Sprintf("%s[%d][%d]", kind, rows, width), "Product")
	}
	define := func(kind string, body func(m machine, rows, width int), rows, width int) {
		t.define(sized(kind, rows, width), func(m machine) { m.repeat(field("Count"), func() { body(m, rows, width) }) })
	}
	set := t.set()
	for rows, widest := range append(set.everyNR(), set.tallNR()...) {
		for panels := 1; panels <= widest; panels++ {
			define("Tile", tile, rows, panels)
			if set.masks && rows <= max(set.mr, set.tallMR) {
				t.define(sized("Unpacked", rows, panels), func(m machine) { unpacked(m, rows, panels) })
			}
		}
	}
	for rows, widest := range set.leftNR() {
		for panels := 1; panels <= widest; panels++ {
			define("LeftTile", leftTile, rows, panels)
		}
	}
	for rows := 1; rows <= set.dotRows; rows++ {
		define("Dot", dot, rows, 1)
		define("Dot", dot, rows, set.dotCols)
	}
}

// sums is a tile's accumulators.
type sums [][]vec

func newSums(m machine, rows, cols int) sums {
	s := make(sums, rows)
	for i := range s {
		for range cols {
			s[i] = append(s[i], m.register(0))
		}
	}
	return s
}

// with calls use for each accumulator and its place in some rows, where each takes so many bytes.
func (s sums) with(rows rowSet, bytes int, use func(sum vec, place address)) {
	for i := range s {
		for j, sum := range s[i] {
			use(sum, rows.row(i).plus(j*bytes))
		}
	}
}

// addOuterProduct adds every a times every b, and holds the shorter of the two in registers.
func (s sums) addOuterProduct(add func(sum, b, a vec), a, b func(int) vec) {
	loadAll := func(load func(int) vec, count int) (held []vec) {
		for i := range count {
			held = append(held, load(i))
		}
		return held
	}
	if len(s) > len(s[0]) {
		line := loadAll(b, len(s[0]))
		for i := range s {
			factor := a(i)
			for j := range line {
				add(s[i][j], line[j], factor)
			}
		}
		return
	}
	factors := loadAll(a, len(s))
	for j := range s[0] {
		column := b(j)
		for i, factor := range factors {
			add(s[i][j], column, factor)
		}
	}
}

const (
	// How far ahead a panel is fetched: enough lines to cover a trip to the last level of cache.
	prefetchBytes = 16 * panelBytes
	fetchLines    = 4 // as kernels.FetchLines
)

// tile is the GEMM microkernel: it keeps rows × panels of C in registers, and for each
// line of B's panels adds the outer product of a column of A with it.
func tile(m machine, rows, panels int) {
	set, size := m.set(), m.format().size
	perPanel, prefetches := set.vectorsInPanel(), set.prefetches && (panels == 1 || rows > 2) && rows <= set.mr
	s := newSums(m, rows, perPanel*panels)
	ifPresent(m, field("Init.Addr"), func() {
		s.with(rowsOf(m, "Init", rows), set.vectorBytes, m.loadInto)
		m.increase(field("Init.Addr"), field("NextInit"))
	})
	fetchNextTile(m, rows, panels)
	// Beside a wide tile's rows, x86 has no general registers left for its steps.
	hold := func(f field) integer {
		if prefetches && panels > 1 || rows > set.mr {
			return f
		}
		return m.copyOf(f)
	}
	a, aStep, b, depth := rowsOf(m, "A", rows), hold("AStep"), rowsOf(m, "B", panels), m.copyOf(field("Depth"))
	// A step of 0 is whatever aStep holds.
	loop := func(lines, step int, fetch func(line int)) {
		m.consume(depth, lines, func() {
			for line := range lines {
				fetch(line)
				s.addOuterProduct(m.addScaled,
					func(i int) vec { return m.factor(a.row(i).plus(line * step)) },
					func(j int) vec {
						return loadVector(m, b.row(j/perPanel).plus(line*panelBytes+j%perPanel*set.vectorBytes))
					})
				if step == 0 {
					a.advance(aStep)
				}
			}
			if step != 0 {
				a.advance(number(lines * step))
			}
			b.advance(number(lines * panelBytes))
		})
	}
	// A tile that finds something wanted takes a loop of its own, so that the others pay nothing for it.
	mainLoop := func(step int, fetch func(line int)) {
		lines := set.linesInTurn(rows)
		heedsWants := set.prefetches && rows > 1 && (step == size || rows == set.mr)
		if !heedsWants && !set.unrolls(rows, panels) {
			return
		}
		when(m, aStep, is, number(step), func() {
			if heedsWants {
				when(m, field("wantedBytes"), exceeds, 0, func() {
					loop(lines, step, func(line int) {
						if line == 0 {
							fetchWanted(m, panels*lines/2/perPanel)
						}
						fetch(line)
					})
				})
			}
			if set.unrolls(rows, panels) {
				loop(lines, step, fetch)
			}
		})
	}
	nothing := func(int) {}
	paced := nothing
	var far rowSet
	if prefetches {
		far = m.rows(m.copyOf(field("Fetch.Addr")), field("B.Pitch"), panels)
		pace := hold("Fetch.Pitch")
		paced = func(line int) {
			for panel := line % 2; panel < panels; panel += 2 {
				m.prefetch(secondLevel, far.row(panel).plus(line%fetchLines/2*panelBytes))
			}
			if line%fetchLines == fetchLines-1 {
				far.advance(pace)
			}
		}
		when(m, far.row(0).base, is, 0, func() {
			mainLoop(size, func(line int) {
				for panel := 0; panel < panels && (panels == 1 || rows == set.mr); panel++ {
					m.prefetch(firstLevel, b.row(panel).plus(line*panelBytes+prefetchBytes))
				}
			})
		})
	}
	// Rows and strips have steps that fit in an address. That saves a tenth of the
	// instructions, which counts where two threads share a core.
	steps := []int{size, set.mr * size}
	if rows > set.mr {
		steps = steps[:1]
		ifPresent(m, field("Fetch.Addr"), func() { mainLoop(size, fetchNextPanels(m, panels)) })
	}
	for _, step := range steps {
		mainLoop(step, paced)
	}
	if panels == 1 {
		loop(fetchLines, 0, nothing)
	}
	loop(1, 0, nothing)
	if prefetches {
		m.assign(field("Fetch.Addr"), far.row(0).base)
	}
	s.with(rowsOf(m, "C", rows), set.vectorBytes, func(sum vec, place address) { storeVector(m, sum, place) })
	for _, operand := range []field{"C", "A", "B"} {
		m.increase(operand+".Addr", "Next"+operand)
	}
}

// fetchNextPanels has a tall tile fetch the next one's panels. They lie one after another, so one register serves them all.
func fetchNextPanels(m machine, panels int) func(line int) {
	far := m.copyOf(field("B.Addr"))
	m.increase(far, field("NextB"))
	return func(line int) {
		for i := range panels {
			m.prefetch(secondLevel, address{base: far, offset: (line*panels + i) * panelBytes})
		}
		if line == fetchLines-1 {
			m.increase(far, number(fetchLines*panels*panelBytes))
		}
	}
}

// leftTile is a tile of the left half of each panel.
func leftTile(m machine, rows, panels int) {
	set, size := m.set(), m.format().size
	perPanel := set.vectorsInPanel() / 2
	s := newSums(m, rows, perPanel*panels)
	inRows := func(name field, use func(sum vec, place address)) {
		operand := rowsOf(m, name, rows)
		for i := range s {
			for j, sum := range s[i] {
				use(sum, operand.row(i).plus(j/perPanel*panelBytes+j%perPanel*set.vectorBytes))
			}
		}
		m.increase(name+".Addr", "Next"+name)
	}
	ifPresent(m, field("Init.Addr"), func() { inRows("Init", m.loadInto) })
	a, b, depth := rowsOf(m, "A", rows), rowsOf(m, "B", panels), m.copyOf(field("Depth"))
	for _, lines := range []int{2, 1} {
		m.consume(depth, lines, func() {
			for line := range lines {
				s.addOuterProduct(m.addScaled,
					func(i int) vec { return m.factor(a.row(i).plus(line * size)) },
					func(j int) vec {
						return loadVector(m, b.row(j/perPanel).plus(line*panelBytes+j%perPanel*set.vectorBytes))
					})
			}
			a.advance(number(lines * size))
			b.advance(number(lines * panelBytes))
		})
	}
	inRows("C", func(sum vec, place address) { storeVector(m, sum, place) })
	m.increase(field("B.Addr"), field("NextB"))
}

// fetchWanted fetches the next few lines of what Product.Want has listed.
func fetchWanted(m machine, lines int) {
	const wordBytes = 8
	m.increase(field("wantedTurnsLeft"), number(-1))
	when(m, field("wantedTurnsLeft"), is, 0, func() {
		m.assign(field("wantedTurnsLeft"), m.copyOf(field("wantedTurns")))
		first := m.copyOf(field("wanted"))
		for line := range lines {
			m.prefetch(secondLevel, address{base: first, offset: line * panelBytes})
		}
		m.increase(field("wanted"), number(lines*panelBytes))
		m.increase(field("wantedBytes"), number(-lines*panelBytes))
		when(m, field("wantedBytes"), isAtMost, 0, func() {
			for _, f := range []field{"wanted", "wantedBytes"} {
				m.assign(f, m.integerAt(address{base: m.copyOf(field("nextWanted"))}))
				m.increase(field("nextWanted"), number(wordBytes))
			}
			// After the list's end, the count of turns never comes to 0 again.
			when(m, field("wantedBytes"), is, 0, func() { m.assign(field("wantedTurnsLeft"), number(0)) })
		})
	})
}

// fetchNextTile fetches the next tile of C, whose rows are too far apart for the processor to guess.
// Where a row straddles cache lines, the first was fetched for the tile beside it.
func fetchNextTile(m machine, rows, panels int) {
	first := m.copyOf(field("C.Addr"))
	m.increase(first, field("NextC"))
	next := m.rows(first, field("C.Pitch"), rows)
	for row := range rows {
		for panel := range panels {
			m.prefetch(secondLevel, next.row(row).plus((panel+1)*panelBytes-1))
		}
	}
}

// columns is how a Dot kernel reads B.
type columns interface {
	// shrinkage is the size of A's elements over that of B's.
	shrinkage() int
	// load gives the elements that go with so many bytes of A.
	load(bytes int, from address) vec
}

type plainColumns struct{ m machine }

func (plainColumns) shrinkage() int                     { return 1 }
func (c plainColumns) load(bytes int, from address) vec { return c.m.loadBytes(bytes, from) }

func dot(m machine, rows, cols int) { dotOf(m, rows, cols, plainColumns{m}) }

// dotOf keeps a vector of partial sums for each element of C, and sums across them at the end.
func dotOf(m machine, rows, cols int, inB columns) {
	set, size := m.set(), m.format().size
	s := newSums(m, rows, cols)
	a, b, depth := rowsOf(m, "A", rows), rowsOf(m, "B", cols), m.copyOf(field("Depth"))
	addTerms := func(loadA, loadB func(address) vec) {
		s.addOuterProduct(m.addProduct, func(i int) vec { return loadA(a.row(i)) }, func(j int) vec { return loadB(b.row(j)) })
	}
	step := func(bytes int) {
		addTerms(func(from address) vec { return m.loadBytes(bytes, from) }, func(from address) vec { return inB.load(bytes, from) })
		a.advance(number(bytes))
		b.advance(number(bytes / inB.shrinkage()))
	}
	fetch, pace := m.copyOf(field("Fetch.Addr")), m.copyOf(field("Fetch.Pitch"))
	m.consume(depth, set.vectorBytes/size, func() {
		for line := range cols * set.vectorBytes / inB.shrinkage() / panelBytes {
			m.prefetch(firstLevel, address{base: fetch, offset: line * panelBytes})
		}
		m.increase(fetch, pace)
		step(set.vectorBytes)
	})
	m.assign(field("Fetch.Addr"), fetch)
	if set.masks && inB.shrinkage() == 1 {
		ifPresent(m, depth, func() {
			load, _ := m.masked(depth)
			addTerms(load, load)
		})
	} else {
		m.consume(depth, 1, func() { step(size) })
	}

	group := min(cols, m.totalsAtOnce())
	c, initial := rowsOf(m, "C", rows), rowsOf(m, "Init", rows)
	for i := range s {
		for j := 0; j < cols; j += group {
			totals := m.totals(s[i][j : j+group])
			ifPresent(m, initial.row(0).base, func() { m.addInto(totals, m.loadBytes(group*size, initial.row(i).plus(j*size))) })
			m.storeBytes(group*size, totals, c.row(i).plus(j*size))
		}
	}
	m.increase(field("B.Addr"), m.times(field("B.Pitch"), number(cols)))
	m.increase(field("C.Addr"), number(cols*size))
	ifPresent(m, field("Init.Addr"), func() { m.increase(field("Init.Addr"), number(cols*size)) })
	if cols > 1 {
		leftInPanel := m.copyOf(field("Count"))
		m.increase(leftInPanel, number(-1))
		m.keepBits(leftInPanel, number(panelBytes/size/cols-1))
		when(m, leftInPanel, is, 0, func() { m.increase(field("C.Addr"), field("Gap")) })
	}
}
