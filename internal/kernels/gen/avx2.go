package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// avx2 is the [extension] of AVX2 with FMA and F16C.
type avx2 struct{}

func (avx2) set() *instructionSet { return avx2Set }

func (avx2) repeated(values ...uint32) vec { return words(values...) }

// vectorMask is the [access] through a mask in memory, which so takes no register between its uses.
type vectorMask struct{ mask mem }

func (avx2) firstLanes(p avx, count reg.Register) access {
	const on = math.MaxUint32
	ramp, back := x.GP64(), copyOf(count)
	x.LEAQ(words(on, on, on, on, on, on, on, on, 0, 0, 0, 0, 0, 0, 0, 0).Offset(ymmBytes), ramp)
	x.NEGQ(back)
	x.LEAQ(at(ramp).Idx(back, uint8(p.size)), ramp)
	return vectorMask{at(ramp)}
}

func (m vectorMask) load(from mem) vec {
	result := load(m.mask)
	x.VMASKMOVPS(from, result, result)
	return result
}

func (m vectorMask) store(value vec, to mem) { x.VMASKMOVPS(value, load(m.mask), to) }

func (avx2) compare(p precision, a vec, relation predicate, b vec) vec {
	result := x.YMM()
	pick(p, x.VCMPPS, x.VCMPPD)(relation, b, a, result)
	return result
}

func (e avx2) keepWhere(p avx, kept, a vec, relation predicate, b vec) {
	x.VANDPS(e.compare(p.precision, a, relation, b), kept, kept)
}

func (avx2) addPairs(p avx, a, b vec) vec {
	result := x.YMM()
	pick(p.precision, x.VHADDPS, x.VHADDPD)(b, a, result)
	return result
}

func (avx2) highHalf(_ int, v vec) vec {
	high := x.XMM()
	x.VEXTRACTF128(operand.U8(1), v, high)
	return high
}

func (avx2) xor3(a, b, c vec) vec { return binary(x.VXORPS, binary(x.VXORPS, a, b), c) }

func (avx2) mask(p avx, elements int, dst, src, bits mem, scale vec) {
	kept := unary(x.VPBROADCASTB, bits)
	for first := 0; first < elements; first += p.lanes() {
		own := words(p.laneBits(first, ymmBytes/4)...)
		lanes := binary(x.VPCMPEQD, and(kept, own), own)
		x.VMOVUPS(and(lanes, p.mul(scale, src.Offset(first*p.size))), dst.Offset(first*p.size))
	}
}

func (e avx2) packBFloat16(value, rounded vec) vec {
	x.VBLENDVPS(e.compare(single, value, unordered, value), words(bfloat16NaN), rounded, rounded)
	packed := x.XMM()
	x.VEXTRACTI128(operand.U8(1), rounded, packed)
	x.VPACKUSDW(packed, low(xmmBytes, rounded), packed)
	return packed
}

// philoxBlocks is in the order that the shuffle in philoxBits undoes: it takes two lanes from each vector in turn.
func (avx2) philoxBlocks() []constant {
	return []constant{words(0, 0, 1, 0, 4, 0, 5, 0), words(2, 0, 3, 0, 6, 0, 7, 0)}
}

func (avx2) philoxBits(drawn []vec, threshold vec, to mem) {
	both, kept := evenLanes(drawn[0], drawn[1]), x.GP32()
	x.VMOVMSKPS(binary(x.VPCMPEQD, binary(x.VPMAXUD, both, threshold), both), kept)
	x.MOVB(kept.As8(), to)
}

// quad gives the bytes with their sizes.
func (avx2) quad(bytes vec) vec { return bundle{bytes, unary(x.VPABSB, bytes)} }

// addDots moves each sign of the quad to its weight. VPMADDUBSW saturates its pairs at 2¹⁵ − 1,
// which two unsigned bytes could pass, but not two sizes of 128 at most.
func (avx2) addDots(sum, weights, quad vec) {
	signed, sizes := quad.(bundle)[0], quad.(bundle)[1]
	turned := x.YMM()
	x.VPSIGNB(signed, weights, turned)
	pairs := binary(x.VPMADDUBSW, sizes, turned)
	x.VPADDD(binary(x.VPMADDWD, pairs, words(0x0001_0001)), sum, sum)
}

func (avx2) swapped(_ int, v vec) vec {
	result := x.YMM()
	x.VPERM2F128(operand.U8(1), v, v, result)
	return result
}

func (e avx2) storeLowBytes(v vec, to mem) {
	gathered := binary(x.VPSHUFB, v, words(0x0c08_0400))
	x.VMOVQ(binary(x.VPUNPCKLDQ, low(xmmBytes, gathered), e.highHalf(ymmBytes, gathered)), to)
}
