package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These mirror package kernels, whose tests would fail if they differed.
const (
	vectorBytes = 32
	panelBytes  = 64
	tileRows    = 6
	tilePanels  = 4
	dotRows     = 3
	dotCols     = 4
)

type mem = operand.Mem

// arguments is the struct that the current kernel takes.
type arguments struct {
	pointer reg.Register
	typ     string
}

// kernel emits a function of one struct, and enters it in the Set under a field.
func kernel(name, field, typ string, body func(args arguments)) {
	fmt.Fprintf(&stubs, "\n//go:noescape\nfunc %s(args *%s)\n", name, typ)
	fmt.Fprintf(&table, "s.%s = %s\n", field, name)
	x.Function(name)
	x.Attributes(attr.NOSPLIT)
	x.SignatureExpr("func(args *byte)")
	labels = 0
	body(arguments{x.Load(x.Param("args"), x.GP64()), typ})
	x.VZEROUPPER()
	x.RET()
}

// field gives a field such as "Depth" or "A.Pitch", by its name in go_asm.h.
func (a arguments) field(path string) mem {
	name := a.typ + "_" + strings.Replace(path, ".", "+Operand_", 1)
	return mem{Symbol: operand.Symbol{Name: name}, Base: a.pointer}
}

func (a arguments) load(path string) reg.GPVirtual { return copyOf(a.field(path)) }

// nextRow moves operands on by their pitch.
func (a arguments) nextRow(operands ...string) {
	for _, name := range operands {
		x.ADDQ(a.load(name+".Pitch"), a.field(name+".Addr"))
	}
}

func copyOf(source operand.Op) reg.GPVirtual {
	r := x.GP64()
	x.MOVQ(source, r)
	return r
}

func zeroed() reg.GPVirtual { return copyOf(imm(0)) }

func imm(value int) operand.Op { return operand.I32(value) }

func at(base reg.Register) mem { return mem{Base: base} }

var labels int

func newLabel(name string) string {
	labels++
	return fmt.Sprint(name, labels)
}

// repeat emits body as a loop that counts a positive counter down to 0.
func repeat(counter operand.Op, body func()) {
	top := newLabel("repeat")
	x.Label(top)
	body()
	x.DECQ(counter)
	x.JNZ(operand.LabelRef(top))
}

// consume emits body as a loop that takes an amount from left for as long as it can.
func consume(left reg.Register, amount int, body func()) {
	unless(x.JL, left, imm(amount), func() {
		top := newLabel("consume")
		x.Label(top)
		body()
		x.SUBQ(imm(amount), left)
		x.CMPQ(left, imm(amount))
		x.JGE(operand.LabelRef(top))
	})
}

// unless emits body, to be jumped over if comparing a with b meets the jump's condition.
func unless(jump func(operand.Op), a, b operand.Op, body func()) {
	end := newLabel("skip")
	x.CMPQ(a, b)
	jump(operand.LabelRef(end))
	body()
	x.Label(end)
}

func ifNonZero(value operand.Op, body func()) { unless(x.JE, value, imm(0), body) }

// rowSet addresses rows that are a pitch apart, with a register for every three.
type rowSet struct {
	bases []reg.GPVirtual
	pitch reg.GPVirtual
}

func (a arguments) rows(name string, count int) rowSet {
	s := rowSet{[]reg.GPVirtual{a.load(name + ".Addr")}, a.load(name + ".Pitch")}
	for row := 3; row < count; row += 3 {
		base := x.GP64()
		x.LEAQ(s.row(row-1), base)
		x.ADDQ(s.pitch, base)
		s.bases = append(s.bases, base)
	}
	return s
}

func (s rowSet) row(index int) mem {
	if index%3 == 0 {
		return at(s.bases[index/3])
	}
	return at(s.bases[index/3]).Idx(s.pitch, uint8(index%3))
}

func (s rowSet) advance(bytes operand.Op) {
	for _, base := range s.bases {
		x.ADDQ(bytes, base)
	}
}
