package main

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
)

func spans() {
	kernel(single.entry("Mask", "Mask", "Span"), avx{single}.mask)
	kernel(double.entry("Mask", "Mask", "Span"), avx{double}.mask)
	half("Float16", widenFloat16, narrowFloat16)
	half("BFloat16", widenBFloat16, narrowBFloat16)
	kernel(entry{"Philox", "Philox", "Draw"}, philox)
	limits(avx{single})
}

// eachPiece emits body for whole vectors of so many lanes, and for the eight elements that may be left.
func eachPiece(args arguments, lanes, dstSize, srcSize int, body func(elements int, dst, src mem)) {
	dst, src, left := args.load("Dst"), args.load("Src"), args.load("Count")
	for elements := max(lanes, 8); elements >= 8; elements /= 2 {
		consume(left, elements, func() {
			body(elements, at(dst), at(src))
			x.ADDQ(imm(elements*dstSize), dst)
			x.ADDQ(imm(elements*srcSize), src)
		})
	}
}

func shifted(instruction func(...operand.Op), value vec, bits uint8) vec {
	return binary(instruction, value, operand.U8(bits))
}

func (p avx) mask(args arguments) {
	bits, scale := args.load("Bits"), p.broadcastFloat64(args.field("Scale"))
	eachPiece(args, p.lanes(), p.size, p.size, func(elements int, dst, src mem) {
		isa.mask(p, elements, dst, src, at(bits), scale)
		x.ADDQ(imm(elements/8), bits)
	})
}

// half writes a 16-bit type's kernels, from its conversions between half a vector and a whole one.
func half(name string, widen, narrow func(vec) vec) {
	lanes := avx{single}.lanes()
	kernel(entry{"Widen" + name, name + ".Widen", "Span"}, func(args arguments) {
		eachPiece(args, lanes, 4, 2, func(elements int, dst, src mem) {
			halves := vec(src)
			if elements < lanes {
				halves = low(2*lanes, loadBytes(2*elements, src))
			}
			storeBytes(4*elements, widen(halves), dst)
		})
	})
	kernel(entry{"Narrow" + name, name + ".Narrow", "Span"}, func(args arguments) {
		eachPiece(args, lanes, 2, 4, func(elements int, dst, src mem) {
			storeBytes(2*elements, narrow(loadBytes(4*elements, src)), dst)
		})
	})
}

func narrowFloat16(value vec) vec {
	const nearestEven = operand.U8(0)
	halves := newVector(vectorBytes() / 2)
	x.VCVTPS2PH(nearestEven, value, halves)
	return halves
}

func narrowBFloat16(value vec) vec {
	odd := and(shifted(x.VPSRLD, value, 16), isa.repeated(1))
	return isa.packBFloat16(value, shifted(x.VPSRLD, binary(x.VPADDD, binary(x.VPADDD, value, isa.repeated(0x7fff)), odd), 16))
}

// philox keeps each word of a block in the low half of a 64-bit lane, where the
// multiplier wants it, and lets the high halves hold junk. Eight blocks, in one
// set of vectors or two, make a word of the mask.
func philox(args arguments) {
	// A round waits for the one before, so several words go abreast where the registers allow.
	const registersInSet = 8
	bits, left := args.load("Bits"), args.load("Count")
	abreast := isa.set().registers / registersInSet / len(isa.philoxBlocks())
	for _, count := range slices.Compact([]int{abreast, 1}) {
		consume(left, count, func() {
			philoxWords(args, count, at(bits))
			x.ADDQ(imm(4*count), bits)
		})
	}
}

func philoxWords(args arguments, count int, to mem) {
	var sets [][4]vec
	for range count {
		for _, blocks := range isa.philoxBlocks() {
			counter := binary(x.VPADDQ, avx{double}.broadcast(args.field("Counter")), blocks)
			sets = append(sets, [4]vec{counter, shifted(x.VPSRLQ, counter, 32), zero(), zero()})
		}
		x.ADDQ(imm(8), args.field("Counter"))
	}
	multiplier0, multiplier1 := isa.repeated(philoxMultiplier0), isa.repeated(philoxMultiplier1)
	for round := range philoxRounds {
		key0, key1 := avx{single}.broadcast(args.field("Keys").Offset(8*round)), avx{single}.broadcast(args.field("Keys").Offset(8*round+4))
		for set, w := range sets {
			product0, product1 := binary(x.VPMULUDQ, w[0], multiplier0), binary(x.VPMULUDQ, w[2], multiplier1)
			sets[set] = [4]vec{
				isa.xor3(w[1], key0, shifted(x.VPSRLQ, product1, 32)), product1,
				isa.xor3(w[3], key1, shifted(x.VPSRLQ, product0, 32)), product0,
			}
		}
	}
	threshold := avx{single}.broadcast(args.field("Threshold"))
	for word := range slices.Chunk(sets, len(sets)/count) {
		for w := range 4 {
			var drawn []vec
			for _, set := range word {
				drawn = append(drawn, set[w])
			}
			isa.philoxBits(drawn, threshold, to.Offset(w))
		}
		to = to.Offset(4)
	}
}
