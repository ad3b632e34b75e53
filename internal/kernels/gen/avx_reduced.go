package main

import (
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/x86"
)

func widenFloat16(halves operand.Op) vec { return unary(x.VCVTPH2PS, halves) }

func widenBFloat16(halves operand.Op) vec { return shifted(x.VPSLLD, unary(x.VPMOVZXWD, halves), 16) }

func (avxMachine) widen(from halfType, bytes int, place address) vec {
	halves := vec(memOf(place))
	if bytes < vectorBytes()/2 {
		word, move := x.GP32(), func(ops ...operand.Op) (*ir.Instruction, error) { return x86.VMOVD(ops[0], ops[1]) }
		x.MOVWLZX(halves, word)
		halves = low(vectorBytes()/2, intoLow(xmmBytes, move, word))
	}
	if from == float16 {
		return widenFloat16(halves)
	}
	return widenBFloat16(halves)
}

func (avxMachine) evenTerms(pairs vec) vec      { return shifted(x.VPSLLD, pairs, 16) }
func (avxMachine) oddTerms(pairs, mask vec) vec { return and(pairs, mask) }
func (avxMachine) highHalfMask() vec            { return isa.repeated(0xffff0000) }

func (m avxMachine) quad(from address) vec         { return isa.quad(m.repeatedWord(from)) }
func (avxMachine) addDots(sum, weights, quad vec)  { isa.addDots(sum, weights, quad) }
func (avxMachine) repeatedWord(from address) vec   { return unary(x.VPBROADCASTD, memOf(from)) }
func (avxMachine) multiplyIntegers(a, b vec) vec   { return binary(x.VPMULLD, a, b) }
func (avxMachine) subtractIntegers(a, b vec) vec   { return binary(x.VPSUBD, a, b) }
func (avxMachine) toFloat(integers vec) vec        { return unary(x.VCVTDQ2PS, integers) }
func (m avxMachine) least(a, b vec) vec            { return m.min(a, b) }
func (m avxMachine) greatest(a, b vec) vec         { return m.max(a, b) }
func (avxMachine) storeLowBytes(v vec, to address) { isa.storeLowBytes(v, memOf(to)) }

func (avxMachine) spread(op func(a, b vec) vec, v vec) vec {
	for bytes := vectorBytes() / 2; bytes >= xmmBytes; bytes /= 2 {
		v = op(v, isa.swapped(bytes, v))
	}
	for _, lanes := range []operand.U8{0b01_00_11_10, 0b10_11_00_01} {
		v = op(v, shuffled(lanes, v, v))
	}
	return v
}
