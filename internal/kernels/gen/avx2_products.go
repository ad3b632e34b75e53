package main

import "github.com/mmcloughlin/avo/operand"

func (p avx2) products() {
	counted := func(body func(args arguments, rows, width int)) func(entry, int, int) {
		return func(e entry, rows, width int) {
			kernel(e, func(args arguments) { repeat(args.field("Count"), func() { body(args, rows, width) }) })
		}
	}
	p.eachProduct(counted(p.tile), counted(p.dot))
}

// sums is a tile's accumulators.
type sums [][]vec

func newSums(rows, cols int) sums {
	s := make(sums, rows)
	for i := range s {
		for range cols {
			s[i] = append(s[i], zero())
		}
	}
	return s
}

// with calls use for each accumulator and its place in an operand.
func (s sums) with(rows rowSet, use func(sum vec, place mem)) {
	for i := range s {
		for j, sum := range s[i] {
			use(sum, rows.row(i).Offset(j*vectorBytes))
		}
	}
}

const (
	tileUnroll = 4
	// How far ahead a panel is fetched: enough lines to cover a trip to the last
	// level of cache.
	prefetchBytes = 16 * panelBytes
)

func (p avx2) tile(args arguments, rows, panels int) {
	s := newSums(rows, 2*panels)
	ifNonZero(args.field("Init.Addr"), func() {
		s.with(args.rows("Init", rows), func(sum vec, place mem) { x.VMOVUPS(place, sum) })
	})
	a, aStep, b, depth := args.rows("A", rows), args.load("AStep"), args.rows("B", panels), args.load("Depth")
	ahead := args.load("Ahead")
	// A step of 0 is whatever aStep holds.
	loop := func(lines, step int) {
		consume(depth, lines, func() {
			if panels == 1 {
				x.PREFETCHT1(b.row(0).Idx(ahead, 1))
			}
			for line := range lines {
				if panels == 1 {
					x.PREFETCHT0(b.row(0).Offset(line*panelBytes + prefetchBytes))
				}
				p.outerProduct(s,
					func(i int) mem { return a.row(i).Offset(line * step) },
					func(j int) mem { return b.row(j / 2).Offset(line*panelBytes + j%2*vectorBytes) })
				if step == 0 {
					a.advance(aStep)
				}
			}
			if step != 0 {
				a.advance(imm(lines * step))
			}
			b.advance(imm(lines * panelBytes))
		})
	}
	// Rows and strips have steps that fit in an address. That saves a tenth of the
	// instructions, which counts where two threads share a core.
	for _, step := range []int{p.size, tileRows * p.size} {
		unless(x.JNE, aStep, imm(step), func() { loop(tileUnroll, step) })
	}
	if panels == 1 {
		loop(tileUnroll, 0)
	}
	loop(1, 0)
	s.with(args.rows("C", rows), func(sum vec, place mem) { x.VMOVUPS(sum, place) })
	nextTile(args, panels, panels*panelBytes)
}

// outerProduct holds the shorter of its two sides in registers.
func (p avx2) outerProduct(s sums, a, b func(int) mem) {
	if len(s) > len(s[0]) {
		line := []vec{load(b(0)), load(b(1))}
		for i := range s {
			factor := p.broadcast(a(i))
			for j := range line {
				p.addProduct(s[i][j], factor, line[j])
			}
		}
		return
	}
	p.accumulate(s, func(i int) vec { return p.broadcast(a(i)) }, func(j int) vec { return load(b(j)) })
}

func (p avx2) accumulate(s sums, a, b func(int) vec) {
	var factors []vec
	for i := range s {
		factors = append(factors, a(i))
	}
	for j := range s[0] {
		column := b(j)
		for i, factor := range factors {
			p.addProduct(s[i][j], factor, column)
		}
	}
}

func nextTile(args arguments, rowsOfB, bytesOfC int) {
	step := x.GP64()
	x.IMUL3Q(imm(rowsOfB), args.field("B.Pitch"), step)
	x.ADDQ(step, args.field("B.Addr"))
	x.ADDQ(imm(bytesOfC), args.field("C.Addr"))
	ifNonZero(args.field("Init.Addr"), func() { x.ADDQ(imm(bytesOfC), args.field("Init.Addr")) })
}

func (p avx2) dot(args arguments, rows, cols int) {
	s := newSums(rows, cols)
	a, b, depth := args.rows("A", rows), args.rows("B", cols), args.load("Depth")
	step := func(m access) {
		p.accumulate(s, func(i int) vec { return m.load(a.row(i)) }, func(j int) vec { return m.load(b.row(j)) })
	}
	fetch := args.rows("Fetch", 1)
	consume(depth, p.lanes(), func() {
		for line := range cols * vectorBytes / panelBytes {
			x.PREFETCHT0(fetch.row(0).Offset(line * panelBytes))
		}
		fetch.advance(fetch.pitch)
		step(access{})
		a.advance(imm(vectorBytes))
		b.advance(imm(vectorBytes))
	})
	x.MOVQ(fetch.bases[0], args.field("Fetch.Addr"))
	ifNonZero(depth, func() {
		mask := p.firstLanes(depth)
		step(access{&mask})
	})

	group := min(cols, p.lanes()/2)
	move := x.VMOVUPS
	if group == 1 {
		move = pick(p.precision, x.VMOVSS, x.VMOVSD)
	}
	c, initial := args.rows("C", rows), args.rows("Init", rows)
	for i := range s {
		for j := 0; j < cols; j += group {
			totals := p.totals(s[i][j : j+group])
			ifNonZero(initial.bases[0], func() {
				term := x.XMM()
				move(initial.row(i).Offset(j*p.size), term)
				pick(p.precision, x.VADDPS, x.VADDPD)(term, totals, totals)
			})
			move(totals, c.row(i).Offset(j*p.size))
		}
	}
	nextTile(args, cols, cols*p.size)
	if cols > 1 {
		unless(x.JNE, p.tilesLeftInPanel(args, cols), imm(0), func() { x.ADDQ(args.load("Gap"), args.field("C.Addr")) })
	}
}

func (p avx2) tilesLeftInPanel(args arguments, cols int) operand.Op {
	left := args.load("Count")
	x.DECQ(left)
	x.ANDQ(imm(panelBytes/p.size/cols-1), left)
	return left
}

// totals sums the lanes of each vector, into a lane each of half a vector.
func (p avx2) totals(vectors []vec) vec {
	halves := sumLanes(vectors, p.lanes()/2, func(a, b vec) vec { return binary(variadic(pick(p.precision, x.VHADDPS, x.VHADDPD)), a, b) })
	result := x.XMM()
	x.VEXTRACTF128(operand.U8(1), halves, result)
	pick(p.precision, x.VADDPS, x.VADDPD)(lowHalf(halves), result, result)
	return result
}
