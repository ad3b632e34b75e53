package main

import "fmt"

// reducing is what the kernels for reduced weights need beyond a float32 [machine].
type reducing interface {
	machine
	// widen loads half a vector of a 16-bit type, or with two bytes one element and zeros.
	widen(from halfType, bytes int, place address) vec
	// evenTerms and oddTerms widen one half of each pair of bfloat16s, into a new register. The mask comes from highHalfMask.
	evenTerms(pairs vec) vec
	oddTerms(pairs, mask vec) vec
	highHalfMask() vec

	// quad loads four bytes of a quantised row, and addDots multiplies each lane's four weights by them.
	quad(from address) vec
	addDots(sum, weights, quad vec)
	// repeatedWord loads 32 bits into every lane.
	repeatedWord(from address) vec
	multiplyIntegers(a, b vec) vec
	subtractIntegers(a, b vec) vec
	toFloat(integers vec) vec

	least(a, b vec) vec
	greatest(a, b vec) vec
	// spread gives in every lane the result of an operation over all the lanes.
	spread(op func(a, b vec) vec, v vec) vec
	// storeLowBytes stores the low byte of each lane.
	storeLowBytes(v vec, to address)
}

// halfType is a 16-bit type, by its field in kernels.Set.
type halfType string

const float16, bfloat16 halfType = "Float16", "BFloat16"

const (
	int8HeaderWords = 2 // as in package kernels
	leastScale      = 0x1p-126
)

// reducedKernels writes the kernels of kernels.Reduced, whose comment sets out the panels.
func reducedKernels(t target) {
	set := t.set()
	define := func(name, field, typ string, body func(m reducing)) {
		t.define(entry{name, field, typ}, func(m machine) { body(m.(reducing)) })
	}
	sized := func(format, path, kind string, rows, width int, body func(m reducing)) {
		define(fmt.Sprintf("%s%dx%d%s", kind, rows, width, format), fmt.Sprintf("%s.%s[%d][%d]", path, kind, rows, width), "Product",
			func(m reducing) { m.repeat(field("Count"), func() { body(m) }) })
	}
	for _, half := range []halfType{float16, bfloat16} {
		name, nr := "Of"+string(half), set.everyNR()
		if half == bfloat16 {
			nr = set.bfloat16NR()
		}
		for rows, widest := range nr {
			for panels := 1; panels <= widest; panels++ {
				sized(name, string(half), "Tile", rows, panels, func(m reducing) { halfTile(m, half, rows, panels) })
			}
		}
		for rows := 1; rows <= set.dotRows; rows++ {
			for _, cols := range []int{1, set.dotCols} {
				sized(name, string(half), "Dot", rows, cols, func(m reducing) { dotOf(m, rows, cols, halfColumns{m, half}) })
			}
		}
	}
	int8NR := set.int8NR
	if int8NR == nil {
		int8NR = set.everyNR()
	}
	for rows, widest := range int8NR {
		for panels := 1; panels <= widest; panels++ {
			sized("OfInt8", "Int8", "Tile", rows, panels, func(m reducing) { int8Tile(m, rows, panels) })
		}
	}
	define("Quantize", "Int8.Quantize", "Block", quantize)
}

// halfColumns is the columns of a Dot kernel, in a 16-bit type.
type halfColumns struct {
	m    reducing
	half halfType
}

func (halfColumns) shrinkage() int                     { return 2 }
func (c halfColumns) load(bytes int, from address) vec { return c.m.widen(c.half, bytes/2, from) }

// reducedTile is the registers of a tile.
type reducedTile struct {
	reducing
	sums
	a, b   rowSet
	panels int
}

func newReducedTile(m reducing, s sums, panels int) reducedTile {
	return reducedTile{m, s, rowsOf(m, "A", len(s)), rowsOf(m, "B", panels), panels}
}

// inB gives the place of a column of vectors, each so many bytes wide, from some bytes into its panel.
func (t reducedTile) inB(column, width, bytes int) address {
	perPanel := t.set().vectorsInPanel()
	return t.b.row(column / perPanel).plus(bytes + column%perPanel*width)
}

// eachLine emits a loop over whole lines, each of which takes so many terms and bytes of A.
func (t reducedTile) eachLine(depth integer, terms, aBytes int, body func(line int)) {
	for _, lines := range []int{2, 1} {
		t.consume(depth, lines*terms, func() {
			for line := range lines {
				// A short tile waits for B in any case, and would only be slowed.
				for panel := 0; panel < t.panels && t.set().prefetches && len(t.sums) > 2; panel++ {
					t.prefetch(firstLevel, t.b.row(panel).plus(line*panelBytes+prefetchBytes))
				}
				body(line)
			}
			t.a.advance(number(lines * aBytes))
			t.b.advance(number(lines * panelBytes))
		})
	}
}

func (t reducedTile) finish() {
	t.with(rowsOf(t, "C", len(t.sums)), t.set().vectorBytes, func(sum vec, place address) { storeVector(t, sum, place) })
	ifPresent(t, field("Init.Addr"), func() { t.increase(field("Init.Addr"), field("NextInit")) })
	t.increase(field("C.Addr"), field("NextC"))
	t.increase(field("B.Addr"), field("NextB"))
}

// halfTile adds in the order of a float32 tile, and so gives the bits that it would on the widened weights.
func halfTile(m reducing, half halfType, rows, panels int) {
	const size, terms = 4, 2
	vectorBytes := m.set().vectorBytes
	s := newSums(m, rows, panels*m.set().vectorsInPanel())
	ifPresent(m, field("Init.Addr"), func() { s.with(rowsOf(m, "Init", rows), vectorBytes, m.loadInto) })
	t, depth := newReducedTile(m, s, panels), m.copyOf(field("Depth"))
	var mask vec
	if half == bfloat16 {
		mask = m.highHalfMask()
	}
	addTerm := func(k int) {
		s.addOuterProduct(m.addScaled, func(i int) vec { return m.factor(t.a.row(i).plus(k * size)) }, func(j int) vec {
			if half == float16 {
				return m.widen(half, vectorBytes/2, t.inB(j, vectorBytes/2, k*panelBytes/terms))
			}
			pairs := loadVector(m, t.inB(j, vectorBytes, k/terms*panelBytes))
			if k%terms == 0 {
				return m.evenTerms(pairs)
			}
			return m.oddTerms(pairs, mask)
		})
	}
	t.eachLine(depth, terms, terms*size, func(line int) {
		if half == bfloat16 && rows == 1 { // it has the registers to load each line only once
			even, odd := m.factor(t.a.row(0).plus(terms*line*size)), m.factor(t.a.row(0).plus((terms*line+1)*size))
			for j, sum := range s[0] {
				pairs := loadVector(m, t.inB(j, vectorBytes, line*panelBytes))
				m.addScaled(sum, m.evenTerms(pairs), even)
				m.addScaled(sum, m.oddTerms(pairs, mask), odd)
			}
			return
		}
		addTerm(terms * line)
		addTerm(terms*line + 1)
	})
	ifPresent(m, depth, func() { addTerm(0) })
	t.finish()
}

func int8Tile(m reducing, rows, panels int) {
	const terms, wordBytes = 4, 4
	vectorBytes, columns := m.set().vectorBytes, panels*m.set().vectorsInPanel()
	t := newReducedTile(m, make(sums, rows), panels)
	for i := range t.sums {
		offset := m.repeatedWord(t.a.row(i).plus(wordBytes))
		for j := range columns {
			t.sums[i] = append(t.sums[i], m.multiplyIntegers(offset, m.lastOperand(t.inB(j, vectorBytes, panelBytes))))
		}
	}
	depth := m.copyOf(field("Depth"))
	m.increase(depth, number(terms-1))
	t.eachLine(depth, terms, terms, func(line int) {
		line += int8HeaderWords
		t.addOuterProduct(m.addDots,
			func(i int) vec { return m.quad(t.a.row(i).plus(line * wordBytes)) },
			func(j int) vec { return loadVector(m, t.inB(j, vectorBytes, line*panelBytes)) })
	})

	t = newReducedTile(m, t.sums, panels)
	for _, row := range t.sums {
		for j, total := range row {
			row[j] = m.mul(m.toFloat(total), m.lastOperand(t.inB(j, vectorBytes, 0)))
		}
	}
	eachScaled := func(use func(i, j int, sum, scale vec) vec) {
		for i, row := range t.sums {
			scale := m.repeatedWord(t.a.row(i))
			for j, sum := range row {
				m.replace(sum, use(i, j, sum, scale))
			}
		}
	}
	m.branch(field("Init.Addr"), is, 0, func() { eachScaled(func(_, _ int, sum, scale vec) vec { return m.mul(sum, scale) }) }, func() {
		initial := rowsOf(m, "Init", rows)
		eachScaled(func(i, j int, sum, scale vec) vec {
			result := loadVector(m, initial.row(i).plus(j*vectorBytes))
			m.addProduct(result, sum, scale)
			return result
		})
	})
	t.finish()
}

// eachOfRow emits body for the whole vectors of a row of Src, and again for one element at a time.
func eachOfRow(m reducing, body func(x vec, elements int)) {
	const size = 4
	from, left := m.copyOf(field("Src.Addr")), m.copyOf(field("Count"))
	for _, bytes := range []int{m.set().vectorBytes, size} {
		m.consume(left, bytes/size, func() {
			body(m.loadBytes(bytes, address{base: from}), bytes/size)
			m.increase(from, number(bytes))
		})
	}
}

// quantize rounds by adding a number so large that the sum's last bit counts 1. The low byte of
// that sum is then q itself. A single element's store leaves junk after it, which the next one covers.
func quantize(m reducing) {
	const levels, rounder = 255, 0x1.8p23
	lowest := rounder
	if m.set().signedBytes {
		lowest -= 128
	}
	m.repeat(field("Rows"), func() {
		low, high, poison, nothing := m.register(0), m.register(0), m.register(0), m.register(0)
		eachOfRow(m, func(x vec, _ int) {
			m.replace(low, m.least(low, x))
			m.replace(high, m.greatest(high, x))
			m.addInto(poison, m.mul(x, nothing))
		})
		low, high = m.spread(m.least, low), m.spread(m.greatest, high)
		scale := m.sub(m.mul(high, m.constant(1.0/levels)), m.mul(low, m.constant(1.0/levels)))
		scale = m.add(m.atLeast(scale, leastScale), m.spread(m.add, poison))
		inverse, zero, top := m.div(m.register(1), scale), m.register(lowest), m.register(lowest+levels)
		m.subProduct(zero, low, inverse)

		to := m.copyOf(field("Dst.Addr"))
		m.storeBytes(4, scale, address{base: to})
		m.storeBytes(4, m.subtractIntegers(m.register(rounder), zero), address{base: to, offset: 4})
		eachOfRow(m, func(x vec, elements int) {
			q := m.add(zero, nothing)
			m.addProduct(q, x, inverse)
			m.storeLowBytes(m.least(q, top), address{base: to, offset: 4 * int8HeaderWords})
			m.increase(to, number(elements))
		})
		m.increase(field("Dst.Addr"), field("Dst.Pitch"))
		m.increase(field("Src.Addr"), field("Src.Pitch"))
	})
}
