package main

import (
	"fmt"
	"slices"
)

const neonBytes = 16

func (n *neon) format() precision { return n.precision }

func (n *neon) lanes() int { return neonBytes / n.size }

// shape is a whole vector's arrangement, in Go's notation.
func (n *neon) shape() string { return pick(n.precision, "S4", "D2") }

// moves gives the instruction that loads or stores so many bytes of a vector.
var moves = map[int]string{4: "FMOVS", 8: "FMOVD", 16: "FMOVQ"}

// read loads so many bytes, and clears the rest of the vector.
func (n *neon) read(bytes int, from string) vec {
	result := n.vector()
	n.emit("%s %s, F%v", moves[bytes], from, result)
	return result
}

func (n *neon) write(bytes int, value vec, to string) { n.emit("%s F%v, %s", moves[bytes], value, to) }

// take and put are read and write that move their pointer on.
func (n *neon) take(bytes int, pointer string) vec {
	result := n.vector()
	n.emit("%s.P %d(%s), F%v", moves[bytes], bytes, pointer, result)
	return result
}

func (n *neon) put(bytes int, value vec, pointer string) {
	n.emit("%s.P F%v, %d(%s)", moves[bytes], value, bytes, pointer)
}

func offsetFrom(pointer string, bytes int) string { return fmt.Sprintf("%d(%s)", bytes, pointer) }

// words loads 32-bit words, repeated to fill a vector.
func (n *neon) words(values ...uint32) vec {
	values = slices.Repeat(values, 4/len(values))
	index := slices.IndexFunc(slices.Collect(slices.Chunk(n.constants, 4)), func(known []uint32) bool { return slices.Equal(known, values) })
	if index < 0 {
		index, n.constants = len(n.constants)/4, append(n.constants, values...)
	}
	return n.read(neonBytes, offsetFrom(constantsReg, index*neonBytes))
}

func (n *neon) constant(value float64) vec { return n.register(value) }

func (n *neon) register(value float64) vec {
	if value != 0 {
		return n.words(n.wordsOf(value)...)
	}
	result := n.vector()
	n.emit("VMOVI $0, V%v.B16", result)
	return result
}

// broadcastFloat64 fills a vector from a float64 field.
func (n *neon) broadcastFloat64(path string) vec {
	value := n.read(8, n.field(path))
	if n.precision == single {
		n.emit("FCVTDS F%v, F%[1]v", value)
	}
	n.emit("VDUP V%v.%c[0], V%[1]v.%[3]s", value, n.shape()[0], n.shape())
	return value
}

// native emits an instruction that Go's assembler has, into a new register.
func (n *neon) native(name, shape string, a, b vec) vec {
	result := n.vector()
	n.nativeInto(result, name, shape, a, b)
	return result
}

func (n *neon) nativeInto(result vec, name, shape string, a, b vec) {
	n.emit("%s V%[3]v.%[2]s, V%[4]v.%[2]s, V%[5]v.%[2]s", name, shape, b, a, result)
}

// opcodes has the instructions that Go's assembler lacks, on four 32-bit lanes.
var opcodes = map[string]uint32{
	"fadd": 0x4e20d400, "fsub": 0x4ea0d400, "fmul": 0x6e20dc00, "fdiv": 0x6e20fc00, "faddp": 0x6e20d400,
	"fmax": 0x4e20f400, "fmin": 0x4ea0f400, "fmaxnm": 0x4e20c400, "fcmeq": 0x4e20e400, "fcmge": 0x6e20e400,
	"fmla": 0x4f801000, // by lane 0 of the last operand
	"sdot": 0x4f80e000, // likewise
	"mul":  0x4ea09c00, "scvtf": 0x4e21d800,
	"bic": 0x4e601c00, "cmhs": 0x6ea03c00, "umull": 0x2ea0c000, "umull2": 0x6ea0c000,
	"fcvtl": 0x0e217800, "fcvtn": 0x0e216800, "shll": 0x2e613800, "xtn": 0x0e612800,
}

func (n *neon) unary(name string, a vec) vec {
	result := n.vector()
	n.encoded(opcodes[name], "%s v%v, v%v", name, result, a)
	return result
}

func (n *neon) binary(name string, a, b vec) vec {
	result := n.vector()
	n.binaryInto(result, name, a, b)
	return result
}

func (n *neon) binaryInto(result vec, name string, a, b vec) {
	const doubleBit = 1 << 22
	encoding := opcodes[name]
	if name[0] == 'f' && n.precision == double {
		encoding |= doubleBit
	}
	n.encoded(encoding, "%s v%v, v%v, v%v", name, result, a, b)
}

func (n *neon) add(a, b vec) vec { return n.binary("fadd", a, b) }
func (n *neon) sub(a, b vec) vec { return n.binary("fsub", a, b) }
func (n *neon) mul(a, b vec) vec { return n.binary("fmul", a, b) }
func (n *neon) div(a, b vec) vec { return n.binary("fdiv", a, b) }

func (n *neon) atLeast(a vec, low float64) vec { return n.binary("fmax", a, n.constant(low)) }
func (n *neon) atMost(a vec, high float64) vec { return n.binary("fmin", a, n.constant(high)) }

func (n *neon) addProduct(sum, a, b vec) { n.nativeInto(sum, "VFMLA", n.shape(), a, b) }
func (n *neon) subProduct(sum, a, b vec) { n.nativeInto(sum, "VFMLS", n.shape(), a, b) }

func (n *neon) activate(values []vec, kinds ...activation) []vec {
	return activate(n, values, kinds...)
}

func (n *neon) shiftToExponent(a vec) {
	n.emit("VSHL $%d, V%[3]v.%[2]s, V%[3]v.%[2]s", n.mantissaBits, n.shape(), a)
}

func (n *neon) keepWhereEqual(kept, a, b vec) {
	n.nativeInto(kept, "VAND", "B16", kept, n.binary("fcmeq", a, b))
}

func (n *neon) keepWherePositive(kept, a vec) {
	n.binaryInto(kept, "bic", kept, n.binary("fcmge", n.register(0), a))
}

// eachVector emits body for the whole vectors of a number of elements, and again
// for one element at a time. It gives body the bytes to move.
func (n *neon) eachVector(elements string, body func(bytes int)) {
	n.fetch(elements, leftReg)
	n.consume(n.lanes(), func() { body(neonBytes) })
	n.consume(1, func() { body(n.size) })
}

func (n *neon) clip(c vec, mode field) {
	low := n.broadcastFloat64("Low")
	n.unlessEqual(string(mode), clipKeepingNaN, func() { n.binaryInto(c, "fmaxnm", c, low) })
	n.binaryInto(c, "fmin", n.binary("fmax", c, low), n.broadcastFloat64("High"))
}
