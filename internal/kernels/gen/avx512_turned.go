package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These mirror package kernels.
const turnedPanels, turnedCols = 3, 8

const (
	panelRows, halfPanelRows = 4 * bandRows, 2 * bandRows
	// Each gives the parts of 128 bits that a shuffle takes, from the lowest.
	parts0101, parts2323, parts0213, parts1133 = 0x44, 0xee, 0xd8, 0xf5
)

func turnedKernels() {
	p := avx{single}
	for panels := range turnedPanels {
		for _, lastRows := range []int{bandRows, halfPanelRows, panelRows} {
			rows := panels*panelRows + lastRows
			e := p.entry(fmt.Sprintf("Turned%d", rows), fmt.Sprintf("Turned[%d]", rows/bandRows), "Product")
			p.define(e, func(m machine) { m.repeat(field("Count"), func() { turned(m, rows) }) })
		}
	}
}

// turnedSums has a column of C in each vector, for every whole panel of rows. The rows that are left would fill
// only part of one. So several columns share a vector, and their factors are blended to match:
//
//	8 rows left   | col 0         | col 4         |   and so on, up to columns 3 and 7
//	4 rows left   | col 0 | col 2 | col 4 | col 6 |   and the same for the odd columns
type turnedSums struct {
	whole               sums
	shared              []vec
	restRows            int
	highHalf, oddFourth reg.Register
}

func newTurnedSums(m machine, rows int) turnedSums {
	s := turnedSums{whole: newSums(m, rows/panelRows, turnedCols), restRows: rows % panelRows}
	s.shared = newSums(m, 1, s.restRows*turnedCols/panelRows)[0]
	if s.restRows > 0 {
		s.highHalf = laneMask(0xff00)
	}
	if s.restRows == bandRows {
		s.oddFourth = laneMask(0xf0f0)
	}
	return s
}

func laneMask(lanes operand.U32) reg.Register {
	bits, mask := x.GP32(), x.K()
	x.MOVL(lanes, bits)
	x.KMOVW(bits, mask)
	return mask
}

// withFactors loads each column's factor once, and calls use for each sum with the factor that goes with it.
func (s turnedSums) withFactors(load func(col int) vec, use func(sum, factor vec, panel int)) {
	column := func(col int) vec {
		factor := load(col)
		for panel := range s.whole {
			use(s.whole[panel][col], factor, panel)
		}
		return factor
	}
	pair := func(col int) vec {
		low, high := column(col), column(col+turnedCols/2)
		if s.restRows > 0 {
			x.VMOVAPS(high, s.highHalf, low)
		}
		if s.restRows == halfPanelRows {
			use(s.shared[col], low, len(s.whole))
		}
		return low
	}
	for col := range 2 {
		if even, odd := pair(col), pair(col+2); s.restRows == bandRows {
			x.VMOVAPS(odd, s.oddFourth, even)
			use(s.shared[col], even, len(s.whole))
		}
	}
}

// loadLine gives a line of each of A's panels. The rows of a short last one repeat.
func (s turnedSums) loadLine(m machine, line func(panel int) address) (vectors []vec) {
	for panel := range s.whole {
		vectors = append(vectors, loadVector(m, line(panel)))
	}
	switch s.restRows {
	case bandRows:
		vectors = append(vectors, repeatedPart(line(len(s.whole))))
	case halfPanelRows:
		twice := x.ZMM()
		x.VBROADCASTF32X8(memOf(line(len(s.whole))), twice)
		vectors = append(vectors, twice)
	}
	return vectors
}

// turned is a GEMM microkernel whose factors have changed places: vectors come from A, and single elements from B's rows.
func turned(m machine, rows int) {
	s := newTurnedSums(m, rows)
	ifPresent(m, field("Init.Addr"), func() {
		initial := address{base: m.copyOf(field("Init.Addr"))}
		s.withFactors(
			func(col int) vec { return m.factor(initial.plus(col * single.size)) },
			func(sum, factor vec, _ int) { m.replace(sum, factor) })
		m.increase(field("Init.Addr"), number(turnedCols*single.size))
	})
	a, b, depth := rowsOf(m, "A", (rows+panelRows-1)/panelRows), rowsOf(m, "B", turnedCols), m.copyOf(field("Depth"))
	fetch := m.copyOf(field("Fetch.Addr"))
	for _, lines := range []int{2, 1} {
		m.consume(depth, lines, func() {
			m.prefetch(secondLevel, address{base: fetch})
			m.increase(fetch, field("Fetch.Pitch"))
			for line := range lines {
				vectors := s.loadLine(m, func(panel int) address { return a.row(panel).plus(line * panelBytes) })
				s.withFactors(
					func(col int) vec { return m.factor(b.row(col).plus(line * single.size)) },
					func(sum, factor vec, panel int) { m.addProduct(sum, vectors[panel], factor) })
			}
			a.advance(number(lines * panelBytes))
			b.advance(number(lines * single.size))
		})
	}
	m.assign(field("Fetch.Addr"), fetch)
	s.store(m, rows)
	m.increase(field("B.Addr"), m.times(field("B.Pitch"), number(turnedCols)))
	m.increase(field("C.Addr"), number(turnedCols*single.size))
}

// store turns the columns back into rows, eight at a time.
func (s turnedSums) store(m machine, rows int) {
	c, pitch := m.copyOf(field("C.Addr")), m.copyOf(field("C.Pitch"))
	lastPanel, row := (rows-1)/panelRows*panelRows, 0
	// Vector i has the left columns of rows i and i+4, and then their right ones.
	storeEight := func(vectors []vec) {
		for i, parts := range vectors {
			vectors[i] = shuffleParts(parts0213, parts, parts)
		}
		for i := 0; i < halfPanelRows && row < rows; i, row = i+1, row+1 {
			store := func() {
				if place := memOf(address{base: c}); i < bandRows {
					storeBytes(ymmBytes, vectors[i], place)
				} else {
					x.VEXTRACTF32X8(operand.U8(1), vectors[i-bandRows], place)
				}
				m.increase(c, pitch)
			}
			if row > lastPanel {
				when(m, field("LastRows"), exceeds, number(row-lastPanel), store)
			} else {
				store()
			}
		}
	}
	transposed := avx{single}.transposeSquares
	for _, columns := range s.whole {
		left, right := transposed(columns[:turnedCols/2]), transposed(columns[turnedCols/2:])
		for _, parts := range []operand.U8{parts0101, parts2323} {
			var vectors []vec
			for i := range left {
				vectors = append(vectors, shuffleParts(parts, left[i], right[i]))
			}
			storeEight(vectors)
		}
	}
	switch s.restRows {
	case bandRows:
		even, odd := s.shared[0], s.shared[1]
		storeEight(transposed([]vec{even, odd, shuffleParts(parts1133, even, even), shuffleParts(parts1133, odd, odd)}))
	case halfPanelRows:
		storeEight(transposed(s.shared))
	}
}
