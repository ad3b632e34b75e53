package main

import (
	"math/bits"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

func (avx) set() *instructionSet { return isa.set() }

func (p avx) define(e entry, body func(machine)) {
	kernel(e, func(args arguments) { body(avxMachine{p, args}) })
}

// avxMachine is the [machine] of AVX2 with FMA, and of AVX-512.
type avxMachine struct {
	avx
	args arguments
}

func (m avxMachine) operand(value integer) operand.Op {
	switch value := value.(type) {
	case field:
		return m.args.field(string(value))
	case number:
		return imm(int(value))
	}
	return value
}

// source gives an operand for an instruction whose other one may be in memory.
func (m avxMachine) source(value integer) operand.Op {
	if _, inMemory := value.(field); inMemory {
		return m.copyOf(value)
	}
	return m.operand(value)
}

func (m avxMachine) copyOf(value integer) integer { return copyOf(m.operand(value)) }

func (m avxMachine) addressOf(f field) integer {
	result := x.GP64()
	x.LEAQ(m.operand(f), result)
	return result
}

func (avxMachine) integerAt(from address) integer { return copyOf(memOf(from)) }

func (m avxMachine) times(a, b integer) integer {
	result := m.copyOf(b)
	x.IMULQ(m.operand(a), result)
	return result
}

func (m avxMachine) assign(dst, value integer)         { x.MOVQ(m.source(value), m.operand(dst)) }
func (m avxMachine) increase(dst, amount integer)      { x.ADDQ(m.source(amount), m.operand(dst)) }
func (m avxMachine) keepBits(dst integer, mask number) { x.ANDQ(m.operand(mask), dst) }

func (avxMachine) divide(dst integer, powerOfTwo int) {
	x.SARQ(operand.U8(bits.TrailingZeros(uint(powerOfTwo))), dst)
}

func (m avxMachine) repeat(counter integer, body func()) { repeat(m.operand(counter), body) }

func (avxMachine) consume(left integer, amount int, body func()) {
	consume(left.(reg.Register), amount, body)
}

func (m avxMachine) branch(a integer, r relation, b number, then, otherwise func()) {
	jumpIfNot := [...]func(operand.Op){is: x.JNE, isNot: x.JE, exceeds: x.JLE, isAtMost: x.JG}[r]
	if otherwise == nil {
		unless(jumpIfNot, m.operand(a), m.operand(b), then)
		return
	}
	end := newLabel("end")
	unless(jumpIfNot, m.operand(a), m.operand(b), func() {
		then()
		x.JMP(operand.LabelRef(end))
	})
	otherwise()
	x.Label(end)
}

func memOf(a address) mem {
	place := at(a.base.(reg.Register)).Offset(a.offset)
	if a.index != nil {
		place = place.Idx(a.index.(reg.Register), uint8(a.scale))
	}
	return place
}

type avxRowSet struct {
	avxRows
	m avxMachine
}

func (m avxMachine) rows(first, pitch integer, count int) rowSet {
	var step reg.GPVirtual
	if count > 1 {
		step = copyOf(m.operand(pitch))
	}
	return avxRowSet{newAVXRows(first.(reg.GPVirtual), step, count), m}
}

func (s avxRowSet) row(index int) address {
	place := s.at(index)
	return address{base: place.Base, index: place.Index, scale: int(place.Scale)}
}

func (s avxRowSet) advance(bytes integer) { s.avxRows.advance(s.m.operand(bytes)) }

// intoLow emits an instruction into the first bytes of a new vector. That clears the
// rest, which avo must be told, or it would keep the rest alive from the start.
func intoLow(bytes int, instruction func(...operand.Op) (*ir.Instruction, error), sources ...operand.Op) vec {
	result := newVector(vectorBytes())
	built, err := instruction(append(sources, low(bytes, result))...)
	check(err)
	built.Outputs = []operand.Op{result}
	x.Instruction(built)
	return result
}

// vectorMoves has the instructions that load or store a vector's first bytes, by their number.
var vectorMoves = map[int]func(...operand.Op) (*ir.Instruction, error){
	4: x86.VMOVSS, 8: x86.VMOVSD, xmmBytes: x86.VMOVUPS, ymmBytes: x86.VMOVUPS, zmmBytes: x86.VMOVUPS,
}

func loadBytes(bytes int, from mem) vec { return intoLow(bytes, vectorMoves[bytes], from) }

func storeBytes(bytes int, value vec, to mem) {
	built, err := vectorMoves[bytes](low(bytes, value), to)
	check(err)
	x.Instruction(built)
}

func (avxMachine) loadBytes(bytes int, from address) vec { return loadBytes(bytes, memOf(from)) }

func (avxMachine) storeBytes(bytes int, value vec, to address) { storeBytes(bytes, value, memOf(to)) }

func (avxMachine) loadInto(dst vec, from address) { x.VMOVUPS(memOf(from), dst) }
func (avxMachine) lastOperand(from address) vec   { return memOf(from) }
func (m avxMachine) factor(from address) vec      { return m.broadcast(memOf(from)) }
func (m avxMachine) fill(from field) vec          { return m.broadcastFloat64(m.args.field(string(from))) }

func (m avxMachine) masked(lanes integer) (func(address) vec, func(vec, address)) {
	first := isa.firstLanes(m.avx, lanes.(reg.Register))
	return func(from address) vec { return first.load(memOf(from)) }, func(value vec, to address) { first.store(value, memOf(to)) }
}

func (avxMachine) prefetch(level cacheLevel, line address) {
	[...]func(operand.Op){firstLevel: x.PREFETCHT0, secondLevel: x.PREFETCHT1}[level](memOf(line))
}

func (m avxMachine) addInto(sum, a vec) { pick(m.precision, x.VADDPS, x.VADDPD)(a, sum, sum) }

func (avxMachine) replace(dst, src vec) { x.VMOVAPS(src, dst) }

func (m avxMachine) addScaled(sum, a, factor vec) { m.addProduct(sum, factor, a) }

func (m avxMachine) totalsAtOnce() int { return xmmBytes / m.size }

// totals sums within each 128 bits, where shuffles are cheap, and then across them.
func (m avxMachine) totals(vectors []vec) vec {
	sums := sumLanes(vectors, m.totalsAtOnce(), func(a, b vec) vec { return isa.addPairs(m.avx, a, b) })
	for half := vectorBytes() / 2; half >= xmmBytes; half /= 2 {
		sums = intoLow(half, pick(m.precision, x86.VADDPS, x86.VADDPD), low(half, sums), isa.highHalf(2*half, sums))
	}
	return sums
}

func (m avxMachine) clip(c vec, mode field) {
	floor := m.fill("Low")
	when(m, mode, is, clipClampingNaN, func() { x.VMOVAPS(m.max(c, floor), c) })
	x.VMOVAPS(m.min(m.fill("High"), m.max(floor, c)), c)
}

// inFloatMode carries the thread's exception flags over, so that only the controls change.
func (m avxMachine) inFloatMode(body func()) {
	const flags, controls = 0x3f, 0x9fc0 // as kernelMode
	found, wanted := m.args.field("found"), x.AllocLocal(8)
	switchTo := func(mode mem) {
		same, value := newLabel("same"), x.GP32()
		x.MOVL(found, value)
		x.CMPL(value, wanted)
		x.JE(operand.LabelRef(same))
		x.LDMXCSR(mode)
		x.Label(same)
	}
	when(m, field("Entered"), is, 0, func() {
		mode := x.GP32()
		x.STMXCSR(found)
		x.MOVL(found, mode)
		x.ANDL(operand.U32(flags), mode)
		x.ORL(operand.U32(controls), mode)
		x.MOVL(mode, wanted)
		switchTo(wanted)
	})
	body()
	when(m, field("Entered"), is, 0, func() { switchTo(found) })
}
