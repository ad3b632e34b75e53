package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type vec = reg.VecVirtual

// precision lets one description of a kernel serve float32 and float64.
type precision struct {
	bits string
	size int

	mantissaBits int
	exponentBias float64
	expLimit     float64 // e to this power, and its inverse, are normal numbers
	expDegree    int     // of the Taylor series that is exact to rounding up to ln(2)/2
}

var (
	single = precision{"32", 4, 23, 127, 87, 7}
	double = precision{"64", 8, 52, 1023, 708, 13}
)

func (p precision) lanes() int { return vectorBytes / p.size }

func pick[T any](p precision, forSingle, forDouble T) T {
	if p == single {
		return forSingle
	}
	return forDouble
}

func (p precision) kernel(name, field, typ string, body func(args arguments)) {
	kernel(name+"Float"+p.bits, "Float"+p.bits+"."+field, typ, body)
}

type constant = mem

var constants map[string]constant

// words gives read-only 32-bit words, repeated if need be to fill a vector.
func words(values ...uint32) constant {
	key := fmt.Sprint(values)
	if _, known := constants[key]; !known {
		constants[key] = x.StaticGlobal(fmt.Sprint("constant", len(constants)))
		x.DataAttributes(attr.RODATA | attr.NOPTR)
		for i := 0; i < max(len(values), vectorBytes/4); i += 2 {
			x.AppendDatum(operand.U64(uint64(values[i%len(values)]) | uint64(values[(i+1)%len(values)])<<32))
		}
	}
	return constants[key]
}

// splat gives a vector with the value in every lane.
func (p precision) splat(value float64) constant {
	wide := math.Float64bits(value)
	return words(pick(p, []uint32{math.Float32bits(float32(value))}, []uint32{uint32(wide), uint32(wide >> 32)})...)
}

// firstLanes gives the address of a mask of the first count lanes.
func (p precision) firstLanes(count reg.Register) mem {
	const on = math.MaxUint32
	ramp, back := x.GP64(), copyOf(count)
	x.LEAQ(words(on, on, on, on, on, on, on, on, 0, 0, 0, 0, 0, 0, 0, 0).Offset(vectorBytes), ramp)
	x.NEGQ(back)
	x.LEAQ(at(ramp).Idx(back, uint8(p.size)), ramp)
	return at(ramp)
}

// unary and binary emit an instruction into a new register. Here and below, the
// operands are in the order of the mathematics, and the last may be in memory.
func unary(instruction func(...operand.Op), a operand.Op) vec {
	result := x.YMM()
	instruction(a, result)
	return result
}

func binary(instruction func(...operand.Op), a vec, b operand.Op) vec {
	result := x.YMM()
	instruction(b, a, result)
	return result
}

// variadic adapts the instructions that have no masked form.
func variadic(instruction func(a, b, c operand.Op)) func(...operand.Op) {
	return func(ops ...operand.Op) { instruction(ops[0], ops[1], ops[2]) }
}

func load(from operand.Op) vec { return unary(x.VMOVUPS, from) }

func zero() vec {
	result := x.YMM()
	x.VXORPS(result, result, result)
	return result
}

func and(a vec, b operand.Op) vec { return binary(x.VANDPS, a, b) }

func (p precision) add(a vec, b operand.Op) vec { return binary(pick(p, x.VADDPS, x.VADDPD), a, b) }
func (p precision) sub(a vec, b operand.Op) vec { return binary(pick(p, x.VSUBPS, x.VSUBPD), a, b) }
func (p precision) mul(a vec, b operand.Op) vec { return binary(pick(p, x.VMULPS, x.VMULPD), a, b) }
func (p precision) div(a vec, b operand.Op) vec { return binary(pick(p, x.VDIVPS, x.VDIVPD), a, b) }

// min and max give b if either is NaN.
func (p precision) min(a, b vec) vec { return binary(pick(p, x.VMINPS, x.VMINPD), a, b) }
func (p precision) max(a, b vec) vec { return binary(pick(p, x.VMAXPS, x.VMAXPD), a, b) }

// addProduct is sum += a·b, subProduct is sum -= a·b, and mulAdd is a = a·b + c.
func (p precision) addProduct(sum, a vec, b operand.Op) {
	pick(p, x.VFMADD231PS, x.VFMADD231PD)(b, a, sum)
}

func (p precision) subProduct(sum, a vec, b operand.Op) {
	pick(p, x.VFNMADD231PS, x.VFNMADD231PD)(b, a, sum)
}

func (p precision) mulAdd(a, b vec, c operand.Op) {
	pick(p, x.VFMADD213PS, x.VFMADD213PD)(c, b, a)
}

type predicate = operand.U8

const (
	equal     predicate = 0
	unordered predicate = 3
	notBelow  predicate = 6 // greater, or unordered
)

func (p precision) compare(a vec, relation predicate, b vec) vec {
	result := x.YMM()
	pick(p, x.VCMPPS, x.VCMPPD)(relation, b, a, result)
	return result
}

func (p precision) broadcast(from operand.Op) vec {
	return unary(pick(p, x.VBROADCASTSS, x.VBROADCASTSD), from)
}

// broadcastFloat64 fills a vector from a float64 in memory.
func (p precision) broadcastFloat64(from mem) vec {
	wide := double.broadcast(from)
	if p == double {
		return wide
	}
	narrow := x.XMM()
	x.VCVTPD2PSY(wide, narrow)
	return p.broadcast(narrow)
}

// access loads and stores whole vectors, or with a mask their first lanes.
type access struct{ mask *mem }

func (a access) load(from mem) vec {
	if a.mask == nil {
		return load(from)
	}
	result := load(*a.mask)
	x.VMASKMOVPS(from, result, result)
	return result
}

func (a access) store(value vec, to mem) {
	if a.mask == nil {
		x.VMOVUPS(value, to)
		return
	}
	x.VMASKMOVPS(value, load(*a.mask), to)
}

// eachVector emits body for the whole vectors of a number of elements, and again
// for what is left over. It gives body the offset in bytes.
func (p precision) eachVector(elements operand.Op, body func(offset reg.Register, a access)) {
	left, offset := copyOf(elements), zeroed()
	consume(left, p.lanes(), func() {
		body(offset, access{})
		x.ADDQ(imm(vectorBytes), offset)
	})
	ifNonZero(left, func() {
		mask := p.firstLanes(left)
		body(offset, access{&mask})
	})
}
