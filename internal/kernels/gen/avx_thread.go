package main

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// thread emits what belongs to no set of kernels.
func thread() {
	x.Function("swapFloatMode")
	x.Attributes(attr.NOSPLIT)
	x.SignatureExpr("func(mode uint32) (old uint32)")
	mode, err := x.Param("mode").Resolve()
	check(err)
	old, err := x.Return("old").Resolve()
	check(err)
	x.STMXCSR(old.Addr)
	x.LDMXCSR(mode.Addr)
	x.RET()

	eachLine("fetch", func() { x.PREFETCHT0(at(reg.RAX)) })
	eachLine("prefetchW", func() {
		for _, code := range []operand.U8{0x0f, 0x0d, 0x08} { // PREFETCHW (AX), which Go's assembler lacks
			x.Instruction(&ir.Instruction{Opcode: "BYTE", Operands: []operand.Op{code}})
		}
	})

	x.Function("pause")
	x.Attributes(attr.NOSPLIT)
	x.PAUSE()
	x.RET()
}

// eachLine emits a function that takes AX through the cache lines between two addresses.
func eachLine(name string, body func()) {
	x.Function(name)
	x.Attributes(attr.NOSPLIT)
	x.SignatureExpr("func(first, end uintptr)")
	line, end := x.Load(x.Param("first"), reg.RAX), x.Load(x.Param("end"), x.GP64())
	x.Label("next")
	body()
	x.ADDQ(imm(panelBytes), line)
	x.CMPQ(line, end)
	x.JB(operand.LabelRef("next"))
	x.RET()
}
