package main

import (
	"fmt"
	"log"
	"math/bits"
)

func (*neon) set() *instructionSet { return neonSet }

func (n *neon) define(e entry, body func(machine)) { n.kernel(e, func() { body(neonMachine{n}) }) }

// neonMachine is the [machine] of NEON.
type neonMachine struct{ *neon }

// operand gives an integer in the assembler's notation.
func (m neonMachine) operand(value integer) string {
	switch value := value.(type) {
	case field:
		return m.field(string(value))
	case number:
		return fmt.Sprint("$", int(value))
	}
	return fmt.Sprint("R", value)
}

// inRegister gives a register that holds an integer: its own, or else the spare one.
func (m neonMachine) inRegister(value integer, spare string) string {
	if _, isRegister := value.(neonRegister); isRegister {
		return m.operand(value)
	}
	m.emit("MOVD %s, %s", m.operand(value), spare)
	return spare
}

// change emits an instruction on a register or a field, and gives a register with the result.
func (m neonMachine) change(instruction string, dst, by integer) string {
	source := m.operand(by)
	if _, inMemory := by.(field); inMemory {
		source = m.inRegister(by, otherReg)
	}
	register := m.inRegister(dst, tempReg)
	m.emit("%s %s, %s", instruction, source, register)
	if register == tempReg {
		m.emit("MOVD %s, %s", tempReg, m.operand(dst))
	}
	return register
}

func (m neonMachine) copyOf(value integer) integer {
	result := m.newRegister(true)
	m.emit("MOVD %s, R%v", m.operand(value), result)
	return result
}

func (m neonMachine) addressOf(f field) integer {
	result := m.newRegister(true)
	m.emit("ADD $(%s), %s, R%v", m.current.offset(string(f)), argsReg, result)
	return result
}

func (m neonMachine) integerAt(from address) integer {
	result := m.newRegister(true)
	m.emit("MOVD %s, R%v", m.place(from), result)
	return result
}

func (m neonMachine) times(a, b integer) integer {
	result := m.copyOf(b)
	m.emit("MUL %s, R%v", m.inRegister(a, tempReg), result)
	return result
}

func (m neonMachine) assign(dst, value integer) {
	m.emit("MOVD %s, %s", m.inRegister(value, tempReg), m.operand(dst))
}

func (m neonMachine) increase(dst, amount integer)      { m.change("ADD", dst, amount) }
func (m neonMachine) keepBits(dst integer, mask number) { m.change("AND", dst, mask) }

func (m neonMachine) divide(dst integer, powerOfTwo int) {
	m.change("ASR", dst, number(bits.TrailingZeros(uint(powerOfTwo))))
}

func (m neonMachine) repeat(counter integer, body func()) {
	m.loop(func(top string) {
		body()
		m.emit("CBNZ %s, %s", m.change("SUB", counter, number(1)), top)
	})
}

func (m neonMachine) consume(left integer, amount int, body func()) {
	when(m, left, exceeds, number(amount-1), func() {
		m.loop(func(top string) {
			body()
			m.emit("CMP $%d, %s", amount, m.change("SUB", left, number(amount)))
			m.emit("BGE %s", top)
		})
	})
}

func (m neonMachine) branch(a integer, r relation, b number, then, otherwise func()) {
	skip := newLabel("skip")
	m.emit("CMP %s, %s", m.operand(b), m.inRegister(a, tempReg))
	m.emit("%s %s", [...]string{is: "BNE", isNot: "BEQ", exceeds: "BLE", isAtMost: "BGT"}[r], skip)
	then()
	if otherwise != nil {
		end := newLabel("end")
		m.emit("B %s", end)
		m.emit("%s:", skip)
		otherwise()
		skip = end
	}
	m.emit("%s:", skip)
}

// neonRowSet has a register for each row.
type neonRowSet struct {
	m        neonMachine
	pointers []integer
}

func (m neonMachine) rows(first, pitch integer, count int) rowSet {
	s, step := neonRowSet{m, []integer{first}}, ""
	if count > 1 {
		step = m.inRegister(pitch, otherReg)
	}
	for row := 1; row < count; row++ {
		s.pointers = append(s.pointers, m.newRegister(true))
		m.emit("ADD %s, R%v, R%v", step, s.pointers[row-1], s.pointers[row])
	}
	return s
}

func (s neonRowSet) row(index int) address { return address{base: s.pointers[index]} }

func (s neonRowSet) advance(bytes integer) {
	for _, pointer := range s.pointers {
		s.m.increase(pointer, bytes)
	}
}

func (m neonMachine) place(a address) string { return offsetFrom(m.operand(a.base), a.offset) }

func (m neonMachine) loadBytes(bytes int, from address) vec { return m.read(bytes, m.place(from)) }

func (m neonMachine) storeBytes(bytes int, value vec, to address) { m.write(bytes, value, m.place(to)) }

func (m neonMachine) loadInto(dst vec, from address) { m.emit("FMOVQ %s, F%v", m.place(from), dst) }
func (m neonMachine) lastOperand(from address) vec   { return loadVector(m, from) }
func (m neonMachine) fill(from field) vec            { return m.broadcastFloat64(string(from)) }

// factor fills only lane 0, by which addScaled multiplies.
func (m neonMachine) factor(from address) vec { return m.loadBytes(m.size, from) }

func (m neonMachine) addInto(sum, a vec) { m.binaryInto(sum, "fadd", sum, a) }

func (m neonMachine) replace(dst, src vec) { m.nativeInto(dst, "VORR", "B16", src, src) }

func (m neonMachine) addScaled(sum, a, factor vec) { m.binaryInto(sum, "fmla", a, factor) }

func (neonMachine) masked(integer) (func(address) vec, func(vec, address)) {
	log.Fatal("NEON has no masks")
	return nil, nil
}

// prefetch leaves it to the processor, since no distance has been measured on one.
func (neonMachine) prefetch(cacheLevel, address) {}

func (m neonMachine) totalsAtOnce() int { return m.lanes() }

func (m neonMachine) totals(vectors []vec) vec {
	return sumLanes(vectors, m.lanes(), func(a, b vec) vec { return m.binary("faddp", a, b) })
}

func (m neonMachine) inFloatMode(body func()) {
	const mode = 1 << 24 // as kernelMode
	found := m.copyOf(number(mode))
	switchTo := func(value integer) {
		when(m, found, isNot, mode, func() { m.emit("MSR %s, FPCR", m.inRegister(value, tempReg)) })
	}
	when(m, field("Entered"), is, 0, func() {
		m.emit("MRS FPCR, R%v", found)
		m.emit("MOVW R%v, %s", found, m.field("found"))
		switchTo(number(mode))
	})
	body()
	switchTo(found)
}
