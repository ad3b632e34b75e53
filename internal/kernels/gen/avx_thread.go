package main

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
)

// thread emits what any x86-64 processor can run.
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

	x.Function("fetch")
	x.Attributes(attr.NOSPLIT)
	x.SignatureExpr("func(first, end uintptr)")
	line, end := x.Load(x.Param("first"), x.GP64()), x.Load(x.Param("end"), x.GP64())
	x.Label("next")
	x.PREFETCHT0(at(line))
	x.ADDQ(imm(panelBytes), line)
	x.CMPQ(line, end)
	x.JB(operand.LabelRef("next"))
	x.RET()

	x.Function("pause")
	x.Attributes(attr.NOSPLIT)
	x.PAUSE()
	x.RET()
}
