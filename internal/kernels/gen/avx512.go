package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// avx512 is the [extension] of AVX-512 F, DQ and VL.
type avx512 struct{}

func (avx512) set() *instructionSet { return avx512Set }

// repeated broadcasts into a register, of which there are enough. The linker aligns data
// to 32 bytes at most, so a whole vector in memory might lie across two cache lines.
func (avx512) repeated(values ...uint32) vec { return unary(x.VBROADCASTSD, words(values...)) }

// registerMask is the [access] through a mask register. The lanes that it leaves out cannot fault.
type registerMask struct {
	precision
	mask reg.Register
}

func (avx512) firstLanes(p avx, count reg.Register) access {
	bits, mask := zeroed(), x.K()
	x.BTSQ(count, bits)
	x.DECQ(bits)
	x.KMOVW(bits.As32(), mask)
	return registerMask{p.precision, mask}
}

func (m registerMask) load(from mem) vec {
	result := x.ZMM()
	pick(m.precision, x.VMOVUPS_Z, x.VMOVUPD_Z)(from, m.mask, result)
	return result
}

func (m registerMask) store(value vec, to mem) {
	pick(m.precision, x.VMOVUPS, x.VMOVUPD)(value, m.mask, to)
}

func (avx512) compare(p precision, a vec, relation predicate, b vec) reg.Register {
	mask := x.K()
	pick(p, x.VCMPPS, x.VCMPPD)(relation, b, a, mask)
	return mask
}

func (e avx512) keepWhere(p avx, kept, a vec, relation predicate, b vec) {
	pick(p.precision, x.VMOVAPS_Z, x.VMOVAPD_Z)(kept, e.compare(p.precision, a, relation, b), kept)
}

// addPairs is two shuffles and an addition, since VHADDPS has no 512-bit form.
func (avx512) addPairs(p avx, a, b vec) vec {
	if p.precision == single {
		return p.add(evenLanes(a, b), oddLanes(a, b))
	}
	return p.add(binary(x.VUNPCKLPD, a, b), binary(x.VUNPCKHPD, a, b))
}

func (avx512) highHalf(bytes int, v vec) vec {
	high, extract := newVector(bytes/2), x.VEXTRACTF64X4
	if bytes == ymmBytes {
		extract = x.VEXTRACTF32X4
	}
	extract(operand.U8(1), low(bytes, v), high)
	return high
}

func (avx512) xor3(a, b, c vec) vec {
	const oddParity = operand.U8(0x96)
	x.VPTERNLOGD(oddParity, a, b, c)
	return c
}

func (avx512) mask(p avx, elements int, dst, src, bits mem, scale vec) {
	kept, result, move := x.K(), x.ZMM(), x.KMOVW
	if elements == 8 {
		move = x.KMOVB
	}
	move(bits, kept)
	pick(p.precision, x.VMULPS_Z, x.VMULPD_Z)(loadBytes(elements*p.size, src), scale, kept, result)
	storeBytes(elements*p.size, result, dst)
}

func (e avx512) packBFloat16(value, rounded vec) vec {
	x.VMOVAPS(e.repeated(bfloat16NaN), e.compare(single, value, unordered, value), rounded)
	packed := x.YMM()
	x.VPMOVDW(rounded, packed)
	return packed
}

func (avx512) philoxBlocks() []constant {
	return []constant{words(0, 0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0, 7, 0)}
}

// philoxBits compares whole lanes, once it has shifted out their junk.
func (avx512) philoxBits(drawn []vec, threshold vec, to mem) {
	const notLess = operand.U8(5)
	kept := x.K()
	x.VPCMPUQ(notLess, shifted(x.VPSLLQ, threshold, 32), shifted(x.VPSLLQ, drawn[0], 32), kept)
	x.KMOVB(kept, to)
}

func (avx512) quad(bytes vec) vec { return bytes }

// addDots needs VNNI, which package kernels looks for.
func (avx512) addDots(sum, weights, quad vec) { x.VPDPBUSD(weights, quad, sum) }

func (avx512) swapped(bytes int, v vec) vec {
	result := x.ZMM()
	x.VSHUFF32X4(map[int]operand.U8{ymmBytes: 0b01_00_11_10, xmmBytes: 0b10_11_00_01}[bytes], v, v, result)
	return result
}

func (avx512) storeLowBytes(v vec, to mem) {
	packed := x.XMM()
	x.VPMOVDB(v, packed)
	x.VMOVUPS(packed, to)
}
