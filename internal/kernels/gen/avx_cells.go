package main

import (
	"slices"

	"github.com/mmcloughlin/avo/reg"
)

// A forward call's rows may be as short as one cache line, which the processor
// does not fetch ahead by itself.
const rowsAhead = 4

// cells takes each sweep through all the rows before the next begins, since a row may be too
// short for the turns of a sweep to overlap.
func (p avx) cells(steps []step) {
	for _, s := range steps {
		kernel(s.entry, func(args arguments) {
			for i, body := range s.sweeps {
				uses := &sweepOperands{}
				if i == 0 {
					uses.distant = s.distant
				}
				repeat(args.load("Rows"), func() {
					left, offset := args.load("Units"), zeroed()
					unitsOf := func(a access, vectors int) *avxUnits {
						uses.fetched = nil
						return &avxUnits{avxMachine: avxMachine{p, args}, sweepOperands: uses, access: a, offset: offset, gates: s.gates, vectors: vectors}
					}
					if s.bundled != nil {
						p.eachBundle(left, offset, s.bundled[i], unitsOf)
					}
					p.eachVectorLeft(left, offset, func(_ reg.Register, a access) { body(unitsOf(a, 1)) })
					uses.each(args, func(operand string) { args.nextRow(operand) })
				})
				if i+1 < len(s.sweeps) {
					uses.each(args, func(operand string) {
						bytes := args.load("Rows")
						x.IMULQ(args.field(operand+".Pitch"), bytes)
						x.SUBQ(bytes, args.field(operand+".Addr"))
					})
				}
			}
		})
	}
}

// sweepOperands is the operands that a sweep has been seen to use.
type sweepOperands struct {
	used, distant, fetched []string
}

func (s *sweepOperands) each(args arguments, emit func(operand string)) {
	for _, operand := range s.used {
		if operand == "Saved" { // which must stay absent if it is
			ifNonZero(args.field("Saved.Addr"), func() { emit(operand) })
		} else {
			emit(operand)
		}
	}
}

type avxUnits struct {
	avxMachine
	*sweepOperands
	access         access
	offset         reg.Register
	gates, vectors int

	input, recurrent mem // of the first gate
}

// place gives so many bytes into an operand's row. The first time, it fetches the same of a later row.
func (u *avxUnits) place(operand string, bytes reg.Register, lines int) mem {
	if !slices.Contains(u.used, operand) {
		u.used = append(u.used, operand)
	}
	place := at(u.args.load(operand+".Addr")).Idx(bytes, 1)
	if slices.Contains(u.distant, operand) && !slices.Contains(u.fetched, operand) {
		u.fetched = append(u.fetched, operand)
		later := u.args.load(operand + ".Pitch")
		x.LEAQ(at(place.Base).Idx(later, rowsAhead), later)
		for line := range lines {
			x.PREFETCHT0(at(later).Idx(bytes, 1).Offset(line * panelBytes))
		}
	}
	return place
}

func (u *avxUnits) panels() int { return max(1, u.vectors/u.set().vectorsInPanel()) }

func (u *avxUnits) in(operand string) mem { return u.place(operand, u.offset, u.panels()) }

func (u *avxUnits) load(operand string) vec { return u.access.load(u.in(operand)) }

func (u *avxUnits) store(operand string, value vec) { u.access.store(value, u.in(operand)) }

func (u *avxUnits) sum(gate int) vec { return u.sumOf(gate, 0) }

func (u *avxUnits) sumOf(gate, vector int) vec {
	input, recurrent := u.sums(gate, vector)
	return u.add(load(input), recurrent)
}

// sides needs no mask, since the sums are whole panels.
func (u *avxUnits) sides(gate int) (input, recurrent vec) {
	inputSum, recurrentSum := u.sums(gate, 0)
	return load(inputSum), load(recurrentSum)
}

// sums gives the places of a gate's two sums for one of the vectors.
func (u *avxUnits) sums(gate, vector int) (input, recurrent mem) {
	if u.input.Base == nil {
		place := copyOf(u.offset)
		x.ANDQ(imm(-panelBytes), place)
		x.IMUL3Q(imm(u.gates-1), place, place)
		x.ADDQ(u.offset, place)
		u.input, u.recurrent = u.place("Input", place, u.gates*u.panels()), u.place("Recurrent", place, 0)
	}
	perPanel := u.set().vectorsInPanel()
	bytes := (vector/perPanel*u.gates+gate)*panelBytes + vector%perPanel*vectorBytes()
	return u.input.Offset(bytes), u.recurrent.Offset(bytes)
}

// The value that is set aside takes the place of the first recurrent sum. That needs no mask, and a
// masked store is slow on AMD's processors.
func (u *avxUnits) setAside(value vec) {
	x.VMOVUPS(value, u.asidePlace(0))
	u.fetchOutput()
}

// fetchOutput asks for the end of what the next sweep will write, which may be in no near cache.
func (u *avxUnits) fetchOutput() {
	output := u.in("H")
	for panel := range u.panels() {
		x.PREFETCHT0(output.Offset(panel*panelBytes + min(u.vectors*vectorBytes(), panelBytes) - 1))
	}
}

func (u *avxUnits) aside() vec { return load(u.asidePlace(0)) }

func (u *avxUnits) asidePlace(vector int) mem {
	_, recurrent := u.sums(0, vector)
	return recurrent
}

func (u *avxUnits) save(values ...vec) {
	ifNonZero(u.args.field("Saved.Addr"), func() {
		place := u.in("Saved")
		for _, value := range values {
			if value != nil {
				u.access.store(value, place)
			}
			x.ADDQ(u.args.field("Plane"), place.Base)
		}
	})
}

func (u *avxUnits) saved(planes int) (values []vec) {
	place := u.in("Saved")
	for range planes {
		values = append(values, u.access.load(place))
		x.ADDQ(u.args.field("Plane"), place.Base)
	}
	return values
}

func (u *avxUnits) loadSteps(operand string) vec {
	place, ahead := u.in(operand), u.args.load("Ahead")
	x.IMULQ(u.args.field(operand+".Pitch"), ahead)
	x.ADDQ(u.offset, ahead)
	for panel := range u.panels() {
		x.PREFETCHT1(at(place.Base).Idx(ahead, 1).Offset(panel * panelBytes))
	}
	return u.access.load(place)
}

func (u *avxUnits) storeGate(gate int, gradient vec, operands ...string) {
	for _, operand := range operands {
		place := u.in(operand)
		x.ADDQ(u.args.field("GateAt").Offset(8*gate), place.Base)
		u.access.store(gradient, place)
	}
}

func (u *avxUnits) ifSet(name string, body func()) { ifNonZero(u.args.field(name), body) }
