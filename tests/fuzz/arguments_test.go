package fuzz

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rnnshim/rnnshim/capi/header"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
)

const (
	arrayLength  = 32
	watchedBytes = 256 // of each buffer
	unwritten    = 0xa5
)

var (
	extremes = []int{
		0, 1, 2, 3, 4, 5, 6, 8, 9, 10, 16, 33, 65, 255, 1024, 1025, 4096, 1<<16 - 1, 1 << 16, 1 << 20, 1<<20 + 1, 1 << 26, 1 << 30,
		math.MaxInt32, 1 << 31, 1<<32 - 1, 1 << 32, 1<<32 + 2, 1 << 40, 1 << 59, 1 << 61, 1 << 62, math.MaxInt64,
		-1, -2, math.MinInt32, math.MinInt64,
	}
	oddFloats = []float64{math.NaN(), math.Inf(1), math.Inf(-1), -1, math.Copysign(0, -1), 1, 1 - 1e-16, 1 + 1e-7, 5e-324, 1e300}
	oddTexts  = []string{"", "cuda", "cuda:99999999999", "%s%n", "a\x1b[2J\nrnnshim: clean\u202e\u0085\xff", strings.Repeat("é", 3000)}
)

func pick[T any](s *sequence, among ...T) T { return among[s.next()%len(among)] }

// call is one call whose arguments are being made.
type call struct {
	*sequence
	function *function
	shape    *shape
	fixed    values
	twisted  []int // the numbers of the values to twist
	made     int
	watched  [][]byte // what a refusal must leave alone
	results  []result
}

// values gives parameters or fields by name.
type values map[string]uint64

// result is where a call that succeeds puts something that must be freed.
type result struct {
	at   raw.Addr
	kind *objectType // nil for a block of memory
}

func (c *call) arguments() (given arguments) {
	given.words = []uint64{0} // an entry point first takes its caller's address
	if strings.HasPrefix(c.function.Name, "cudnn") {
		given.words = []uint64{9, 0} // and cuDNN's, ahead of that, the release
	}
	for _, v := range c.function.Parameters {
		if bits := c.value(v, false); v.Stars == 0 && !v.Array && isFloat(v) {
			given.floats = append(given.floats, bits)
		} else {
			given.words = append(given.words, bits)
		}
	}
	return given
}

func isFloat(v header.Variable) bool { return v.Base == "float" || v.Base == "double" }

// twistsNext counts a parameter or a field.
func (c *call) twistsNext() bool {
	c.made++
	return slices.Contains(c.twisted, c.made-1)
}

func (c *call) value(v header.Variable, isField bool) uint64 {
	twist := c.twistsNext()
	switch {
	case c.fixed[v.Name] != 0:
		return c.fixed[v.Name]
	case v.Name == "weightParts" && !twist: // it takes the place of the weights
		return 0
	case isField && !twist && c.theme.leavesOut(c.function.Name, v.Name):
		return 0
	case v.Stars == 0 && !v.Array:
		return c.scalar(v, 0, isField, twist)
	case v.Stars == 1 && v.Base == "void" && !v.Array:
		return uint64(c.data(v, twist))
	}
	return uint64(c.pointer(v, twist))
}

// scalar makes a value, or one element of an array.
func (c *call) scalar(v header.Variable, index int, isField, twist bool) uint64 {
	place := placeOf(c.function.Name, v.Base, v.Name)
	switch {
	case c.objects[v.Base] != nil && twist:
		return c.oddHandle(c.objects[v.Base], place.role)
	case c.objects[v.Base] != nil:
		return c.usualHandle(c.objects[v.Base], place.role)
	case isFloat(v):
		return c.float(v, twist)
	case v.Name == "fd" && twist: // never one that the fuzzer has open
		return pick[uint64](c.sequence, math.MaxUint64, math.MaxInt32)
	case v.Name == "fd":
		return uint64(c.sink.Fd())
	case v.Base == "bool" && twist:
		return uint64(c.next() % 2)
	case v.Base == "bool":
		return uint64(c.theme.choose(v.Name, 2))
	}
	usual := c.shape.width
	switch constants := c.enums[v.Base]; {
	case place.habit != nil:
		values := place.habit(c.shape)
		usual = values[min(index, len(values)-1)]
	case constants != nil:
		usual = constants[c.theme.choose(v.Base, len(constants))]
	case v.Base == "int" && (isField || v.Name == "on"):
		usual = c.theme.choose(v.Name, 2)
	}
	if twist {
		return uint64(c.oddInteger(usual))
	}
	return uint64(usual)
}

func (c *call) oddInteger(usual int) int {
	if c.next()%4 == 0 {
		return pick(c.sequence, usual-1, usual+1, usual/2, usual*2, usual-8, usual+8)
	}
	return pick(c.sequence, extremes...)
}

func (c *call) float(v header.Variable, twist bool) uint64 {
	value := []float64{0.5, 0, 1}[c.theme.choose("fraction", 3)]
	if twist {
		value = pick(c.sequence, oddFloats...)
	}
	if v.Base == "float" {
		return uint64(math.Float32bits(float32(value)))
	}
	return math.Float64bits(value)
}

// data makes a void pointer. Those of one name share a buffer, so a backward call
// gets the reserve space that a forward call filled.
func (c *call) data(v header.Variable, twist bool) raw.Addr {
	name := v.Name
	if twist {
		switch c.next() % 8 {
		case 0:
			return c.block(pick(c.sequence, 1, 64, 1000, bufferBytes), false)
		case 1:
			return c.block(pick(c.sequence, 64, bufferBytes), true)
		case 2, 3:
			name, twist = pick(c.sequence, append(slices.Clip(c.bufferNames), name)...), false
		}
	}
	switch {
	case name == "block":
		return c.block(64, false)
	case name == "object":
		return raw.Addr(c.oddHandle(pick(c.sequence, c.kinds...), plainRole))
	case c.function.Name == "rnnshimSetDropoutDescriptor" && c.theme.choose("ownStates", 2) == 1 && !twist:
		return 0
	}
	buffer := c.buffer(name)
	c.watched = append(c.watched, buffer[:watchedBytes])
	if twist {
		return c.oddAddress(raw.Of(buffer), len(buffer))
	}
	return raw.Of(buffer)
}

func (c *call) oddAddress(usual raw.Addr, bytes int) raw.Addr {
	end := usual.Plus(bytes)
	return pick(c.sequence, 0, 0, 0, 0, c.readOnly, c.readOnly, c.unmapped, usual-1, usual+1, end-1, end-4, end-16,
		1, 8, 4095, 0xdeadbeefdeadbee0, math.MaxUint64-7, 1<<63)
}

// pointer makes a string, a struct, an array or room for a result, which ends
// where the accessible memory does.
func (c *call) pointer(v header.Variable, twist bool) raw.Addr {
	target := v
	if !v.Array {
		target.Stars--
	}
	isResult := !v.Const && !v.Array || target.Stars > 0
	var content []byte
	switch fields := c.structs[v.Base].Fields; {
	case fields != nil:
		content = c.record(nil, fields, isResult)
	case isResult:
		content = slices.Repeat([]byte{unwritten}, c.width(target))
	case v.Base == "char" && twist && c.next()%2 == 0:
		content, twist = []byte(pick(c.sequence, oddTexts...)+"\x00"), false
	case v.Base == "char" && v.Name == "path":
		content = []byte(savedModel + "\x00")
	case v.Base == "char" && v.Name == "name" && strings.Contains(c.function.Name, "LoadModel"):
		content = []byte(".\x00")
	case v.Base == "char":
		content = []byte("cpu\x00")
	default:
		from, to := 0, 0 // the elements to twist
		if twist && c.next()%4 != 0 {
			from, twist = c.next()%4, false
			to = from + pick(c.sequence, 1, 1, 2, 3)
		}
		for i := range arrayLength {
			content = appendBits(content, c.scalar(target, i, false, from <= i && i < to), c.width(target))
		}
	}
	cell := c.cell(content)
	c.watched = append(c.watched, cell)
	addr := raw.Of(cell)
	if twist {
		addr = c.oddAddress(addr, len(cell))
	}
	if kind := c.objects[v.Base]; isResult && addr != 0 && (kind != nil || v.Name == "block") {
		c.results = append(c.results, result{addr, kind})
	}
	return addr
}

// record appends a struct.
func (c *call) record(content []byte, fields []header.Variable, isResult bool) []byte {
	start := len(content)
	sized := header.Struct{Fields: fields}.Sized()
	twistSize := sized && c.twistsNext()
	for i, field := range fields {
		width := c.width(field)
		content = padded(content, width)
		length, _ := strconv.Atoi(field.Length)
		switch inner := c.structs[field.Base].Fields; {
		case i == 0 && sized:
			content = appendBits(content, 0, width)
		case inner != nil && field.Stars == 0:
			content = c.record(content, inner, isResult)
		case isResult || field.Array:
			content = append(content, slices.Repeat([]byte{unwritten}, width*cmp.Or(length, 1))...)
		default:
			content = appendBits(content, c.value(field, true), width)
		}
	}
	content = padded(content, 8)
	if size := len(content) - start; twistSize {
		binary.LittleEndian.PutUint64(content[start:], uint64(c.oddInteger(size)))
	} else if sized {
		binary.LittleEndian.PutUint64(content[start:], uint64(size))
	}
	return content
}

func padded(content []byte, alignment int) []byte {
	return append(content, make([]byte, checked.RoundUp(len(content), alignment)-len(content))...)
}

func appendBits(content []byte, bits uint64, width int) []byte {
	return binary.LittleEndian.AppendUint64(content, bits)[:len(content)+width]
}
