package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (p avx) blocks() {
	kernel(p.entry("Transpose", "Transpose", "Block"), p.transpose)
	if vectorBytes() == panelBytes {
		kernel(p.entry("TransposeWhole", "TransposeWhole", "Block"), p.transposeWhole)
	}
	kernel(p.entry("Panels", "Panels", "Block"), func(args arguments) { cut(args, panelBytes) })
	kernel(p.entry("Strips", "Strips", "Block"), func(args arguments) { cut(args, isa.set().mr*p.size) })
	kernel(p.entry("Copy", "Copy", "Block"), p.copyRows)
	kernel(p.entry("Add", "Add", "Block"), p.addRows)
}

// cut takes a band of rows at a time, down each piece in turn. A row at a time would write to every
// row of Dst at once, and the processor follows so many streams at half the speed.
func cut(args arguments, pieceBytes int) {
	const bandRows = 16
	left, pitch, nextBand := args.load("Rows"), args.load("Src.Pitch"), x.GP64()
	x.IMUL3Q(imm(bandRows), pitch, nextBand)
	band := func(rows operand.Op) {
		firstSrc, firstDst := args.load("Src.Addr"), args.load("Dst.Addr")
		repeat(args.load("Count"), func() {
			src, dst := copyOf(firstSrc), copyOf(firstDst)
			repeat(copyOf(rows), func() {
				x.PREFETCHT1(at(src).Idx(nextBand, 1))
				x.PREFETCHT1(at(dst).Offset(bandRows * pieceBytes))
				copyPiece(at(dst), at(src), pieceBytes)
				x.ADDQ(pitch, src)
				x.ADDQ(imm(pieceBytes), dst)
			})
			x.ADDQ(imm(pieceBytes), firstSrc)
			x.ADDQ(args.field("Dst.Pitch"), firstDst)
		})
	}
	consume(left, bandRows, func() {
		band(imm(bandRows))
		x.ADDQ(nextBand, args.field("Src.Addr"))
		x.ADDQ(imm(bandRows*pieceBytes), args.field("Dst.Addr"))
	})
	ifNonZero(left, func() { band(left) })
}

func copyPiece(dst, src mem, bytes int) {
	for done := 0; done < bytes; {
		move, carrier := x.VMOVUPS, reg.Register(newVector(vectorBytes()))
		switch left := bytes - done; {
		case left < xmmBytes:
			move, carrier = func(ops ...operand.Op) { x.MOVQ(ops[0], ops[1]) }, x.GP64()
		case left < ymmBytes:
			carrier = x.XMM()
		case left < vectorBytes():
			carrier = x.YMM()
		}
		move(src.Offset(done), carrier)
		move(carrier, dst.Offset(done))
		done += int(carrier.Size())
	}
}

func (p avx) copyRows(args arguments) {
	src, dst := args.load("Src.Addr"), args.load("Dst.Addr")
	repeat(args.load("Rows"), func() {
		p.eachVector(args.field("Count"), func(offset reg.Register, a access) { a.store(a.load(at(src).Idx(offset, 1)), at(dst).Idx(offset, 1)) })
		x.ADDQ(args.field("Src.Pitch"), src)
		x.ADDQ(args.field("Dst.Pitch"), dst)
	})
}

func (p avx) addRows(args arguments) {
	unless(x.JNE, args.field("Dst.Pitch"), imm(0), func() {
		p.addToOneRow(args)
		x.VZEROUPPER()
		x.RET()
	})
	repeat(args.field("Rows"), func() {
		src, dst := args.load("Src.Addr"), args.load("Dst.Addr")
		p.eachVector(args.field("Count"), func(offset reg.Register, a access) {
			place := at(dst).Idx(offset, 1)
			a.store(p.add(a.load(place), a.load(at(src).Idx(offset, 1))), place)
		})
		args.nextRow("Src", "Dst")
	})
}

// addToOneRow keeps the sums in registers for a band of rows, or each row would wait for the stores of the last.
func (p avx) addToOneRow(args arguments) {
	const bandRows = 8
	left, pitch, dst := args.load("Rows"), args.load("Src.Pitch"), args.load("Dst.Addr")
	for _, rows := range []int{bandRows, 1} {
		consume(left, rows, func() {
			p.eachVector(args.field("Count"), func(offset reg.Register, a access) {
				src, sum := args.load("Src.Addr"), a.load(at(dst).Idx(offset, 1))
				for range rows {
					sum = p.add(sum, a.load(at(src).Idx(offset, 1)))
					x.ADDQ(pitch, src)
				}
				a.store(sum, at(dst).Idx(offset, 1))
			})
			bytes := x.GP64()
			x.IMUL3Q(imm(rows), pitch, bytes)
			x.ADDQ(bytes, args.field("Src.Addr"))
		})
	}
}
