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
// allocation of registers.

func generateNEON() {
	for _, p := range []precision{single, double} {
		for _, family := range families {
			writeNEON(family.name+p.bits, p, func(n *neon) { family.write(n) })
		}
		writeNEON("blocks"+p.bits, p, (*neon).blocks)
		writeNEON("cells"+p.bits, p, func(n *neon) { n.cells(p.steps()) })
		writeNEON("maps"+p.bits, p, func(n *neon) { n.cells(p.maps()) })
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
	lives   []life // of each neonRegister
}

// neonRegister stands for a register, and prints as a mark for its number.
type neonRegister int

func (r neonRegister) Asm() string    { return r.String() }
func (r neonRegister) String() string { return fmt.Sprintf("<%d>", int(r)) }

var registerMark = regexp.MustCompile(`<(\d+)>`)

// line is an instruction. One that Go's assembler lacks has an encoding, to which
// the destination and the two sources in its text are added.
type line struct {
	text     string
	encoding uint32
}

// life is the first and the last line at which a register is needed.
type life struct {
	first, last int
	general     bool // and not a vector
}

// generalPool is the general registers that are allocated, for the kernels that are
// written over a [machine]. Go and the platforms reserve R18 and those from R27 on.
var generalPool = []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14, 15, 19, 20, 21, 22, 23, 24, 25, 26}

// In the other kernels the general registers have fixed roles, and R1 to R11 point at rows.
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
	check(os.WriteFile(neonSet.path(name), n.text.Bytes(), 0o644))
}

func (n *neon) kernel(e entry, body func()) {
	symbol := neonSet.declare(e)
	n.current, n.lines, n.lives = e, nil, nil
	body()
	fmt.Fprintf(&n.text, "\n// func %s(args *%s)\nTEXT ·%[1]s(SB), NOSPLIT, $0-8\n\tMOVD args+0(FP), %[3]s\n", symbol, e.typ, argsReg)
	if len(n.constants) > 0 {
		fmt.Fprintf(&n.text, "\tMOVD $constants<>(SB), %s\n", constantsReg)
	}
	registers := n.allocate()
	for _, l := range n.lines {
		var fields []uint32
		text := registerMark.ReplaceAllStringFunc(l.text, func(mark string) string {
			register := registers[marksIn(mark)[0]]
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

func marksIn(text string) (marks []int) {
	for _, match := range registerMark.FindAllStringSubmatch(text, -1) {
		mark, err := strconv.Atoi(match[1])
		check(err)
		marks = append(marks, mark)
	}
	return marks
}

// allocate gives each mark the lowest register of its kind that is free for all its life.
func (n *neon) allocate() []int {
	registers := make([]int, len(n.lives))
	taken := map[bool][][]life{false: make([][]life, neonSet.registers), true: make([][]life, len(generalPool))}
	for mark, l := range n.lives {
		kind := taken[l.general]
		free := slices.IndexFunc(kind, func(lives []life) bool {
			return !slices.ContainsFunc(lives, func(other life) bool { return l.first <= other.last && other.first <= l.last })
		})
		if free < 0 {
			log.Fatalf("%s needs more than %d registers", n.current.name, len(kind))
		}
		registers[mark], kind[free] = free, append(kind[free], l)
		if l.general {
			registers[mark] = generalPool[free]
		}
	}
	return registers
}

func (n *neon) newRegister(general bool) neonRegister {
	n.lives = append(n.lives, life{len(n.lines), len(n.lines), general})
	return neonRegister(len(n.lives) - 1)
}

func (n *neon) vector() vec { return n.newRegister(false) }

func (n *neon) emit(format string, operands ...any) { n.encoded(0, format, operands...) }

func (n *neon) encoded(encoding uint32, format string, operands ...any) {
	text := fmt.Sprintf(format, operands...)
	for _, mark := range marksIn(text) {
		n.lives[mark].last = len(n.lines)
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
