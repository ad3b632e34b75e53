package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strconv"
)

// avo does not know arm64, so this file is a small assembler for it, with
// allocation of vector registers alone.

func generateNEON() {
	for _, p := range []precision{single, double} {
		writeNEON("products"+p.bits, p, (*neon).products)
		writeNEON("small"+p.bits, p, func(n *neon) { n.eachSmall(n.small) })
		writeNEON("blocks"+p.bits, p, (*neon).blocks)
		writeNEON("cells"+p.bits, p, (*neon).cells)
		writeNEON("softmax"+p.bits, p, (*neon).softmax)
	}
	writeNEON("spans", single, (*neon).spans)
}

// neon is the arm64 file being assembled.
type neon struct {
	precision
	text      bytes.Buffer
	constants []uint32 // four words each

	// For the current kernel:
	current entry
	lines   []line
	lives   []life // of each neonVector
}

// neonVector stands for a vector register, and prints as a mark for its number.
type neonVector int

func (v neonVector) Asm() string    { return v.String() }
func (v neonVector) String() string { return fmt.Sprintf("<%d>", int(v)) }

var vectorMark = regexp.MustCompile(`<(\d+)>`)

// line is an instruction. One that Go's assembler lacks has an encoding, to which
// the destination and the two sources in its text are added.
type line struct {
	text     string
	encoding uint32
}

// life is the first and the last line at which a vector is needed.
type life struct{ first, last int }

// The general registers have fixed roles. R1 to R11 point at rows.
const (
	argsReg      = "R0"
	constantsReg = "R12"
	leftReg      = "R13" // elements or depth still to do
	offsetReg    = "R14"
	placeReg     = "R15"
	tempReg      = "R16"
	otherReg     = "R17"
)

func writeNEON(name string, p precision, kernels func(*neon)) {
	n := &neon{precision: p}
	n.text.WriteString(banner + "#include \"go_asm.h\"\n#include \"textflag.h\"\n")
	kernels(n)
	if len(n.constants) > 0 {
		n.text.WriteString("\n")
		for i := 0; i < len(n.constants); i += 2 {
			fmt.Fprintf(&n.text, "DATA constants<>+%d(SB)/8, $0x%08x%08x\n", 4*i, n.constants[i+1], n.constants[i])
		}
		fmt.Fprintf(&n.text, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", 4*len(n.constants))
	}
	check(os.WriteFile("../neon_"+name+"_arm64.s", n.text.Bytes(), 0o644))
}

func (n *neon) kernel(e entry, body func()) {
	e.declare()
	n.current, n.lines, n.lives = e, nil, nil
	body()
	fmt.Fprintf(&n.text, "\n// func %s(args *%s)\nTEXT ·%[1]s(SB), NOSPLIT, $0-8\n\tMOVD args+0(FP), %[3]s\n", e.name, e.typ, argsReg)
	if len(n.constants) > 0 {
		fmt.Fprintf(&n.text, "\tMOVD $constants<>(SB), %s\n", constantsReg)
	}
	registers := n.allocate()
	for _, l := range n.lines {
		var fields []uint32
		text := vectorMark.ReplaceAllStringFunc(l.text, func(mark string) string {
			register := registers[vectorsIn(mark)[0]]
			fields = append(fields, uint32(register))
			return strconv.Itoa(register)
		})
		switch fields = append(fields, 0); {
		case l.encoding != 0:
			fmt.Fprintf(&n.text, "\tWORD $0x%08x // %s\n", l.encoding|fields[0]|fields[1]<<5|fields[2]<<16, text)
		case text[len(text)-1] == ':':
			fmt.Fprintf(&n.text, "\n%s\n", text)
		default:
			fmt.Fprintf(&n.text, "\t%s\n", text)
		}
	}
	n.text.WriteString("\tRET\n")
}

func vectorsIn(text string) (vectors []int) {
	for _, match := range vectorMark.FindAllStringSubmatch(text, -1) {
		vector, err := strconv.Atoi(match[1])
		check(err)
		vectors = append(vectors, vector)
	}
	return vectors
}

// allocate gives each vector the lowest register that is free for all its life.
func (n *neon) allocate() []int {
	registers, taken := make([]int, len(n.lives)), make([][]life, 32)
	for vector, l := range n.lives {
		register := slices.IndexFunc(taken, func(lives []life) bool {
			return !slices.ContainsFunc(lives, func(other life) bool { return l.first <= other.last && other.first <= l.last })
		})
		if register < 0 {
			log.Fatalf("%s needs more than 32 vector registers", n.current.name)
		}
		registers[vector], taken[register] = register, append(taken[register], l)
	}
	return registers
}

func (n *neon) vector() vec {
	n.lives = append(n.lives, life{len(n.lines), len(n.lines)})
	return neonVector(len(n.lives) - 1)
}

func (n *neon) emit(format string, operands ...any) { n.encoded(0, format, operands...) }

func (n *neon) encoded(encoding uint32, format string, operands ...any) {
	text := fmt.Sprintf(format, operands...)
	for _, vector := range vectorsIn(text) {
		n.lives[vector].last = len(n.lines)
	}
	n.lines = append(n.lines, line{text, encoding})
}

// loop emits body, which ends in a branch back to top. What it uses from before
// must last until then.
func (n *neon) loop(body func(top string)) {
	top, start := newLabel("loop"), len(n.lines)
	n.emit("%s:", top)
	body(top)
	for i, l := range n.lives {
		if l.first < start && l.last >= start {
			n.lives[i].last = len(n.lines)
		}
	}
}

func (n *neon) field(path string) string { return "(" + n.current.offset(path) + ")(" + argsReg + ")" }

func (n *neon) fetch(path, register string) { n.emit("MOVD %s, %s", n.field(path), register) }

// bump adds a register or a constant to a field.
func (n *neon) bump(path, amount string) {
	n.fetch(path, tempReg)
	n.emit("ADD %s, %s", amount, tempReg)
	n.emit("MOVD %s, %s", tempReg, n.field(path))
}

func (n *neon) nextRow(operands ...string) {
	for _, name := range operands {
		n.fetch(name+".Pitch", otherReg)
		n.bump(name+".Addr", otherReg)
	}
}

// repeat emits body as a loop that counts a positive field down to 0.
func (n *neon) repeat(counter string, body func()) {
	n.loop(func(top string) {
		body()
		n.bump(counter, "$-1")
		n.emit("CBNZ %s, %s", tempReg, top)
	})
}

// consume emits body as a loop that takes an amount from leftReg for as long as it can.
func (n *neon) consume(amount int, body func()) {
	end := newLabel("done")
	n.loop(func(top string) {
		n.emit("CMP $%d, %s", amount, leftReg)
		n.emit("BLT %s", end)
		body()
		n.emit("SUB $%d, %s", amount, leftReg)
		n.emit("B %s", top)
	})
	n.emit("%s:", end)
}

// unlessEqual emits body, to be jumped over if a field has the value.
func (n *neon) unlessEqual(path string, value int, body func()) {
	end := newLabel("skip")
	n.fetch(path, tempReg)
	n.emit("CMP $%d, %s", value, tempReg)
	n.emit("BEQ %s", end)
	body()
	n.emit("%s:", end)
}

// rows points registers, from a number on, at the rows of an operand.
func (n *neon) rows(operand string, firstRegister, count int) (registers []string) {
	n.fetch(operand+".Pitch", otherReg)
	for row := range count {
		registers = append(registers, fmt.Sprint("R", firstRegister+row))
		if row == 0 {
			n.fetch(operand+".Addr", registers[0])
		} else {
			n.emit("ADD %s, %s, %s", otherReg, registers[row-1], registers[row])
		}
	}
	return registers
}
