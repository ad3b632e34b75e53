package main

import (
	"bytes"
	"log"
	"os"
	"regexp"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

func generateAVX(e extension) {
	isa = e
	for _, p := range []avx{{single}, {double}} {
		for _, family := range families {
			assemble(family.name+p.bits, func() { family.write(p) })
		}
		assemble("blocks"+p.bits, p.blocks)
		assemble("cells"+p.bits, func() { p.cells(p.steps()) })
		assemble("maps"+p.bits, func() { p.cells(p.maps()) })
		assemble("softmax"+p.bits, p.softmax)
	}
	assemble("spans", spans)
}

// x is the x86 file being assembled, and isa its instruction set.
var (
	x   *build.Context
	isa extension
)

// avo takes these for free once the first 16 are in use, but they need AVX-512.
var highRegister = regexp.MustCompile(`\b[XY](1[6-9]|[23]\d)\b`)

// Go keeps the goroutine in R14, and a dynamically linked program uses R15 to reach its data.
var reservedRegister = regexp.MustCompile(`\bR1[45]\b`)

func assemble(name string, kernels func()) {
	x, constants = build.NewContext(), map[string]constant{}
	kernels()
	file, err := x.Result()
	check(err)
	check(pass.Compile.Execute(file))
	text, err := printer.NewGoAsm(printer.Config{Name: "gen"}).Print(file)
	check(err)
	if isa.set().registers == 16 && highRegister.Match(text) {
		log.Fatalf("%s: a kernel needs more than 16 vector registers", name)
	}
	if reservedRegister.Match(text) {
		log.Fatalf("%s: a kernel needs a general register that Go reserves", name)
	}
	text = bytes.Replace(text, []byte("#include"), []byte("#include \"go_asm.h\"\n#include"), 1)
	check(os.WriteFile(isa.set().path(name), text, 0o644))
}

type mem = operand.Mem

// arguments is the struct that the current kernel takes.
type arguments struct {
	entry   entry
	pointer reg.Register
}

func kernel(e entry, body func(args arguments)) {
	x.Function(isa.set().declare(e))
	x.Attributes(attr.NOSPLIT)
	x.SignatureExpr("func(args *byte)")
	body(arguments{e, x.Load(x.Param("args"), x.GP64())})
	x.VZEROUPPER()
	x.RET()
}

func (a arguments) field(path string) mem {
	return mem{Symbol: operand.Symbol{Name: a.entry.offset(path)}, Base: a.pointer}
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

// avxRows addresses rows that are a pitch apart, with a register for every three.
type avxRows struct {
	bases []reg.GPVirtual
	pitch reg.GPVirtual
}

func newAVXRows(first, pitch reg.GPVirtual, count int) avxRows {
	s := avxRows{[]reg.GPVirtual{first}, pitch}
	for row := 3; row < count; row += 3 {
		base := x.GP64()
		x.LEAQ(s.at(row-1), base)
		x.ADDQ(s.pitch, base)
		s.bases = append(s.bases, base)
	}
	return s
}

func (s avxRows) at(row int) mem {
	if row%3 == 0 {
		return at(s.bases[row/3])
	}
	return at(s.bases[row/3]).Idx(s.pitch, uint8(row%3))
}

func (s avxRows) advance(bytes operand.Op) {
	for _, base := range s.bases {
		x.ADDQ(bytes, base)
	}
}
