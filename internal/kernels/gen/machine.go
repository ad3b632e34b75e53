package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
)

// target is a file of kernels being written, for one instruction set and precision.
type target interface {
	set() *instructionSet
	format() precision
	define(e entry, body func(machine))
}

// machine emits the instructions of one kernel.
type machine interface {
	arithmetic
	integers
	memory
	set() *instructionSet

	// addInto adds to a vector in place.
	addInto(sum, a vec)
	replace(dst, src vec)
	// addScaled is addProduct for a factor that comes from [memory.factor].
	addScaled(sum, a, factor vec)
	// totals sums the lanes of each of up to totalsAtOnce vectors, into a lane each of one.
	totals(vectors []vec) vec
	totalsAtOnce() int
	// clip bounds a vector in place, as a ClipMode and the fields Low and High say.
	clip(c vec, mode field)
	// inFloatMode runs body in the kernels' floating-point mode, and notes the thread's
	// own in the field found. It does neither if the field Entered is set.
	inFloatMode(body func())
}

// integer is a 64-bit value: a general register, a [field] or a [number].
type integer = operand.Op

// field is a field of the kernel's argument struct, such as "Depth" or "A.Pitch".
type field string

// number is a constant.
type number int

func (f field) Asm() string  { return string(f) }
func (n number) Asm() string { return fmt.Sprint(int(n)) }

// relation is how two integers compare.
type relation int

const (
	is relation = iota
	isNot
	exceeds
	isAtMost
)

// integers is the general registers, and the flow of control.
type integers interface {
	// These give a new register.
	copyOf(value integer) integer
	addressOf(f field) integer
	integerAt(from address) integer
	times(a, b integer) integer

	// These change their first operand. For assign and increase it may be a field.
	assign(dst, value integer)
	increase(dst, amount integer)
	keepBits(dst integer, mask number)
	divide(dst integer, powerOfTwo int)

	// repeat emits body as a loop that counts a positive register or field down to 0.
	repeat(counter integer, body func())
	// consume emits body as a loop that takes an amount from a register for as long as it can.
	consume(left integer, amount int, body func())
	// branch emits one body for when a relation holds, and another, unless it is nil, for when not.
	branch(a integer, r relation, b number, then, otherwise func())
}

// address is base + index·scale + offset. Only prefetches and a machine's own [rowSet] use an index.
type address struct {
	base, index   integer
	scale, offset int
}

func (a address) plus(bytes int) address {
	a.offset += bytes
	return a
}

// rowSet is pointers to evenly spaced rows.
type rowSet interface {
	row(index int) address
	advance(bytes integer)
}

// cacheLevel is where a prefetch brings a line.
type cacheLevel int

const (
	firstLevel cacheLevel = iota
	secondLevel
)

// memory moves vectors.
type memory interface {
	// rows takes over first, which is a register.
	rows(first, pitch integer, count int) rowSet

	// loadBytes and storeBytes move a power of two of bytes. A load clears the rest.
	loadBytes(bytes int, from address) vec
	storeBytes(bytes int, value vec, to address)
	// loadInto replaces a vector.
	loadInto(dst vec, from address)
	// lastOperand gives a vector in memory for one use, as an instruction's last operand.
	lastOperand(from address) vec
	// factor loads an element that is to multiply whole vectors.
	factor(from address) vec
	// fill fills a vector from a float64 field.
	fill(from field) vec
	// masked gives a load and a store of so many first lanes, if the instruction set has masks.
	masked(lanes integer) (load func(from address) vec, store func(value vec, to address))
	prefetch(level cacheLevel, line address)
}

func when(m machine, a integer, r relation, b number, body func()) { m.branch(a, r, b, body, nil) }

func ifPresent(m machine, value integer, body func()) { when(m, value, isNot, 0, body) }

func loadVector(m machine, from address) vec { return m.loadBytes(m.set().vectorBytes, from) }

func storeVector(m machine, value vec, to address) { m.storeBytes(m.set().vectorBytes, value, to) }

// rowsOf points at the first rows of a kernels.Operand.
func rowsOf(m machine, name field, count int) rowSet {
	return m.rows(m.copyOf(name+".Addr"), name+".Pitch", count)
}
