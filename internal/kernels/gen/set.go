package main

import (
	"bytes"
	"fmt"
	"go/format"
	"os"
	"strings"
)

// instructionSet describes an instruction set. The shapes of its microkernels follow from
// this, and reach the library as the set's kernels.Geometry.
type instructionSet struct {
	name, architecture string

	vectorBytes int
	registers   int  // for vectors
	masks       bool // it can load just the first lanes of a vector
	// prefetches says that GEMM tiles of one panel, and those of three rows or more, gain by fetching B ahead.
	// A wide tile of one or two rows would lose 20 to 30% by it. Such a set also heeds Product.Want.
	prefetches bool
	// inFlight is the independent FMAs that keep the multipliers busy: pipes times latency.
	inFlight int

	// signedBytes says that its dot products take signed bytes of a quantised row.
	signedBytes bool
	// int8NR has the panels of each height of int8 tile, if its dot products take registers of their own.
	int8NR []int

	mr                          int // the rows of a full GEMM tile
	tallMR, tallestRows         int // of narrower tiles, if it has any: stacked, and alone
	dotRows, dotCols, smallRows int

	// The Go declarations of the kernels so far, and the statements that put them in a Set.
	stubs, table bytes.Buffer
}

var (
	avx2Set = &instructionSet{
		name: "avx2", architecture: "amd64", vectorBytes: ymmBytes, registers: 16, masks: true, prefetches: true, inFlight: 8,
		signedBytes: true, int8NR: []int{0, 4, 2, 1, 1}, mr: 6, dotRows: 3, dotCols: 4, smallRows: 4,
	}
	// Its widest tile is 6×4, which reaches the FMA peak on Ice Lake. One panel wide stops at half.
	avx512Set = &instructionSet{
		name: "avx512", architecture: "amd64", vectorBytes: zmmBytes, registers: 32, masks: true, prefetches: true, inFlight: 8,
		mr: 6, tallMR: 9, tallestRows: 14, dotRows: 6, dotCols: 4, smallRows: 4,
	}
	neonSet = &instructionSet{
		name: "neon", architecture: "arm64", vectorBytes: neonBytes, registers: 32, inFlight: 16,
		signedBytes: true, mr: 6, dotRows: 3, dotCols: 4, smallRows: 4,
	}
)

func (s *instructionSet) vectorsInPanel() int { return panelBytes / s.vectorBytes }

// nr gives the panels in the widest tile of so many rows. It is a power
// of two, so that a block of the widest tiles is also a whole number of any others.
func (s *instructionSet) nr(rows int) int {
	const mostPanels = 4 // each is a stream of its own for the prefetcher
	panels := mostPanels
	for !s.holds(rows, panels) {
		panels /= 2
	}
	return panels
}

// holds reports whether there are registers for a tile's accumulators, the shorter of its two sides, and one vector of the other.
func (s *instructionSet) holds(rows, panels int) bool {
	cols := panels * s.vectorsInPanel()
	return rows*cols+min(rows, cols)+1 <= s.registers
}

// linesInTurn gives the lines of B in a turn of a tile's loop. Where two threads share an x86 core,
// a short turn of narrow tiles loses up to 4%, by how it happens to be aligned.
func (s *instructionSet) linesInTurn(rows int) int {
	if s.architecture == "amd64" && s.nr(rows) == 1 {
		return 2 * fetchLines
	}
	return fetchLines
}

// unrolls reports whether a tile takes several lines in a turn. Those that wait for the second-level cache do
// not: a Zen 5 serves them up to 40% faster if each load instruction goes from one line to the very next.
func (s *instructionSet) unrolls(rows, panels int) bool {
	return s.vectorsInPanel() > 1 || rows > 2 || panels == 1
}

// everyNR gives nr for each number of rows, from 0.
func (s *instructionSet) everyNR() []int {
	nr := []int{0}
	for rows := 1; rows <= s.mr; rows++ {
		nr = append(nr, s.nr(rows))
	}
	return nr
}

// tallNR gives the most panels that there are registers for, for each number of rows beyond mr.
func (s *instructionSet) tallNR() (nr []int) {
	for rows, panels := s.mr+1, s.nr(s.mr)-1; rows <= s.tallestRows; rows++ {
		for !s.holds(rows, panels) {
			panels--
		}
		nr = append(nr, panels)
	}
	return nr
}

// bfloat16NR is everyNR for those weights. A line has two terms for each sum, so one row
// needs as many sums as there can be FMAs in flight, or each would wait for the other.
func (s *instructionSet) bfloat16NR() []int {
	nr := s.everyNR()
	nr[1] = max(nr[1], s.inFlight/s.vectorsInPanel())
	return nr
}

// leftNR is everyNR for the tiles of half panels, of which a set whose vector is a whole panel has none.
func (s *instructionSet) leftNR() []int {
	if s.vectorsInPanel() == 1 {
		return nil
	}
	const gruGates = 3 // whose half panels then take one tile
	halved := *s
	halved.vectorBytes *= 2
	nr := halved.everyNR()
	for rows := 1; rows < len(nr); rows++ {
		if nr[rows] < gruGates && halved.holds(rows, gruGates) {
			nr[rows] = gruGates
		}
	}
	return nr
}

// peakSums is the accumulators of the Peak kernel, with some to spare.
func (s *instructionSet) peakSums() int { return s.inFlight * 3 / 2 }

// entry is a kernel: its name within a set, its field in a Set, and the struct that it takes.
type entry struct{ name, field, typ string }

func (p precision) entry(name, field, typ string) entry {
	return entry{name + "Float" + p.bits, "Float" + p.bits + "." + field, typ}
}

// offset gives a field such as "Depth" or "A.Pitch" by the names in go_asm.h.
func (e entry) offset(path string) string {
	return e.typ + "_" + strings.Replace(path, ".", "+Operand_", 1)
}

// declare adds a kernel to the set, and gives its symbol.
func (s *instructionSet) declare(e entry) string {
	symbol := s.name + e.name
	fmt.Fprintf(&s.stubs, "\n//go:noescape\nfunc %s(args *%s)\n", symbol, e.typ)
	fmt.Fprintf(&s.table, "s.%s = %s\n", e.field, symbol)
	labels = 0
	return symbol
}

// path gives the file for one family of the set's kernels.
func (s *instructionSet) path(family string) string {
	return fmt.Sprintf("../%s_%s_%s.s", s.name, family, s.architecture)
}

// write writes the Go file that makes a kernels.Set of all that has been declared.
func (s *instructionSet) write() {
	source, err := format.Source(fmt.Appendf(nil, `%spackage kernels

import "github.com/rnnshim/rnnshim/internal/compute/cells"

var %s = func() *Set {
	s := newSet(%[2]q, Geometry{VectorBytes: %d, MR: %d, NR: %#v, TallMR: %d, TallNR: %#v, BFloat16NR: %#v, Int8NR: %#v, LeftNR: %#v, DotRows: %d, DotCols: %d, SmallRows: %d, HasUnpacked: %t})
	s.PeakFlops = %d
	%sreturn s
}()
%s`, banner, s.name, s.vectorBytes, s.mr, s.everyNR(), s.tallMR, s.tallNR(), s.bfloat16NR(), s.int8NR, s.leftNR(), s.dotRows, s.dotCols, s.smallRows, s.masks, 2*s.peakSums()*s.vectorBytes/single.size, &s.table, &s.stubs))
	check(err)
	check(os.WriteFile("../"+s.name+"_"+s.architecture+".go", source, 0o644))
}
