package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These mirror package kernels.
const bandRows, wovenBands, wovenCols = 4, 6, 4

// A woven vector has four terms of each of four rows, one row in each 128 bits.
const wovenTerms = xmmBytes / 4

func wovenKernels() {
	p := avx{single}
	kernel(p.entry("Weave", "Weave", "Block"), weave)
	for bands := 1; bands <= wovenBands; bands++ {
		for cols := 1; cols <= wovenCols; cols++ {
			e := p.entry(fmt.Sprintf("Woven%dx%d", bands, cols), fmt.Sprintf("Woven[%d][%d]", bands, cols), "Product")
			p.define(e, func(m machine) { m.repeat(field("Count"), func() { woven(m, bands, cols) }) })
		}
	}
}

func shuffleParts(parts operand.U8, low, high vec) vec {
	result := x.ZMM()
	x.VSHUFF32X4(parts, high, low, result)
	return result
}

// weave transposes squares of four by four parts of 128 bits.
func weave(args arguments) {
	const lowParts, highParts, evenParts, oddParts = 0x44, 0xee, 0x88, 0xdd
	rows, dst, left := []reg.GPVirtual{args.load("Src.Addr")}, args.load("Dst.Addr"), args.load("Count")
	for i := 1; i < bandRows; i++ {
		row := copyOf(rows[i-1])
		unless(x.JLE, args.field("Rows"), imm(i), func() { x.ADDQ(args.field("Src.Pitch"), row) })
		rows = append(rows, row)
	}
	square := func(load func(mem) vec) {
		a, b, c, d := load(at(rows[0])), load(at(rows[1])), load(at(rows[2])), load(at(rows[3]))
		for half, parts := range []operand.U8{lowParts, highParts} {
			upper, lower := shuffleParts(parts, a, b), shuffleParts(parts, c, d)
			x.VMOVUPS(shuffleParts(evenParts, upper, lower), at(dst).Offset(2*half*zmmBytes))
			x.VMOVUPS(shuffleParts(oddParts, upper, lower), at(dst).Offset((2*half+1)*zmmBytes))
		}
	}
	consume(left, zmmBytes/single.size, func() {
		square(func(from mem) vec { return loadBytes(zmmBytes, from) })
		for _, row := range rows {
			x.ADDQ(imm(zmmBytes), row)
		}
		x.ADDQ(imm(bandRows*zmmBytes), dst)
	})
	ifNonZero(left, func() { square(isa.firstLanes(avx{single}, left).load) })
}

func repeatedPart(from address) vec {
	result := x.ZMM()
	x.VBROADCASTF32X4(memOf(from), result)
	return result
}

// woven keeps four partial sums for each element of C, where a dot product keeps sixteen. So it has a
// quarter as many to add up at the end, and a tile has four times the rows.
func woven(m machine, bands, cols int) {
	s := newSums(m, bands, cols)
	a, b, depth := rowsOf(m, "A", bands), rowsOf(m, "B", cols), m.copyOf(field("Depth"))
	addTerms := func(loadB func(address) vec) {
		s.addOuterProduct(m.addProduct, func(i int) vec { return loadVector(m, a.row(i)) }, func(j int) vec { return loadB(b.row(j)) })
	}
	fetch, pace := m.copyOf(field("Fetch.Addr")), m.copyOf(field("Fetch.Pitch"))
	m.consume(depth, wovenTerms, func() {
		m.prefetch(secondLevel, address{base: fetch})
		m.increase(fetch, pace)
		addTerms(repeatedPart)
		a.advance(number(zmmBytes))
		b.advance(number(xmmBytes))
	})
	m.assign(field("Fetch.Addr"), fetch)
	ifPresent(m, depth, func() {
		load, _ := m.masked(depth)
		addTerms(func(from address) vec {
			last := load(from)
			return shuffleParts(0, last, last)
		})
	})
	storeBands(m, s)
	m.increase(field("B.Addr"), m.times(field("B.Pitch"), number(cols)))
	m.increase(field("C.Addr"), number(cols*single.size))
}

// storeBands writes four columns, with junk in those that a narrower tile does not make.
func storeBands(m machine, s sums) {
	cols, initial := len(s[0]), m.register(0)
	ifPresent(m, field("Init.Addr"), func() {
		load, _ := m.masked(m.copyOf(number(cols)))
		first := load(address{base: m.copyOf(field("Init.Addr"))})
		m.replace(initial, shuffleParts(0, first, first))
		m.increase(field("Init.Addr"), number(cols*single.size))
	})
	c, pitch := m.copyOf(field("C.Addr")), m.copyOf(field("C.Pitch"))
	for band := range s {
		totals := sumLanes(s[band], wovenTerms, func(a, b vec) vec { return isa.addPairs(avx{single}, a, b) })
		m.addInto(totals, initial)
		for row := range bandRows {
			store := func() {
				x.VEXTRACTF32X4(operand.U8(row), totals, memOf(address{base: c}))
				m.increase(c, pitch)
			}
			if band == len(s)-1 && row > 0 {
				when(m, field("LastRows"), exceeds, number(row), store)
			} else {
				store()
			}
		}
	}
}
