package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (p avx) blocks() {
	kernel(p.entry("Transpose", "Transpose", "Block"), p.transpose)
	kernel(p.entry("Panels", "Panels", "Block"), func(args arguments) { cut(args, panelBytes) })
	kernel(p.entry("Strips", "Strips", "Block"), func(args arguments) { cut(args, isa.set().mr*p.size) })
	kernel(p.entry("Add", "Add", "Block"), p.addRows)
}

// transpose loads half a vector from each of two rows into one register, so that
// the shuffles need not cross its halves. It writes half lines, and so keeps to 256 bits
// with AVX-512 too.
func (p avx) transpose(args arguments) {
	const columns = 8
	half := xmmBytes / p.size
	src, dst := newAVXRows(args.load("Src.Addr"), args.load("Src.Pitch"), 2*half), args.load("Dst.Addr")
	far, pace := args.load("Src.Addr"), x.GP64()
	x.IMUL3Q(imm(2*half), args.field("Src.Pitch"), pace)
	x.ADDQ(pace, far)
	consume(args.load("Count"), columns, func() {
		// The rows that come next are fetched in the order in which they lie, if they are dense.
		for line := range 2 * half * columns * p.size / panelBytes {
			x.PREFETCHT1(at(far).Offset(line * panelBytes))
		}
		x.ADDQ(imm(2*half*columns*p.size), far)
		for column := 0; column < columns; column += half {
			var square []vec
			for i := range half {
				both := x.YMM()
				x.VMOVUPS(src.at(i).Offset(column*p.size), both.AsX())
				x.VINSERTF128(operand.U8(1), src.at(i+half).Offset(column*p.size), both, both)
				square = append(square, both)
			}
			if p.precision == single {
				square = []vec{
					binary(x.VUNPCKLPS, square[0], square[1]), binary(x.VUNPCKLPS, square[2], square[3]),
					binary(x.VUNPCKHPS, square[0], square[1]), binary(x.VUNPCKHPS, square[2], square[3]),
				}
			}
			for i := 0; i < half; i += 2 {
				x.VMOVUPS(binary(x.VUNPCKLPD, square[i], square[i+1]), at(dst).Offset((column+i)*panelBytes))
				x.VMOVUPS(binary(x.VUNPCKHPD, square[i], square[i+1]), at(dst).Offset((column+i+1)*panelBytes))
			}
		}
		src.advance(imm(columns * p.size))
		x.ADDQ(imm(columns*panelBytes), dst)
	})
}

func cut(args arguments, pieceBytes int) {
	const rowsAhead = 12 // rows lie too far apart for the processor to guess the next
	pitch, ahead := args.load("Dst.Pitch"), x.GP64()
	x.IMUL3Q(imm(rowsAhead), args.field("Src.Pitch"), ahead)
	repeat(args.field("Rows"), func() {
		src, dst := args.load("Src.Addr"), args.load("Dst.Addr")
		repeat(args.load("Count"), func() {
			x.PREFETCHT0(at(src).Idx(ahead, 1))
			for done := 0; done < pieceBytes; {
				move, carrier := x.VMOVUPS, reg.Register(newVector(vectorBytes()))
				switch left := pieceBytes - done; {
				case left < xmmBytes:
					move, carrier = func(ops ...operand.Op) { x.MOVQ(ops[0], ops[1]) }, x.GP64()
				case left < ymmBytes:
					carrier = x.XMM()
				case left < vectorBytes():
					carrier = x.YMM()
				}
				move(at(src).Offset(done), carrier)
				move(carrier, at(dst).Offset(done))
				done += int(carrier.Size())
			}
			x.ADDQ(imm(pieceBytes), src)
			x.ADDQ(pitch, dst)
		})
		args.nextRow("Src")
		x.ADDQ(imm(pieceBytes), args.field("Dst.Addr"))
	})
}

func (p avx) addRows(args arguments) {
	repeat(args.field("Rows"), func() {
		src, dst := args.load("Src.Addr"), args.load("Dst.Addr")
		p.eachVector(args.field("Count"), func(offset reg.Register, a access) {
			place := at(dst).Idx(offset, 1)
			a.store(p.add(a.load(place), a.load(at(src).Idx(offset, 1))), place)
		})
		args.nextRow("Src", "Dst")
	})
}
