package main

import "github.com/mmcloughlin/avo/operand"

// Shuffles are cheap within 128 bits, which hold a row of a small square: 4×4 in float32, and 2×2 in
// float64. So the loads bring together the rows of several such squares, one in each part of a register.

// transpose writes half lines, from two squares that lie one above the other.
func (p avx) transpose(args arguments) {
	side := xmmBytes / p.size
	p.transposeColumns(args, 2*side, side, func(src func(row int) mem, dst mem) {
		var squares []vec
		for i := range side {
			both := x.YMM()
			x.VMOVUPS(src(i), both.AsX())
			x.VINSERTF128(operand.U8(1), src(i+side), both, both)
			squares = append(squares, both)
		}
		for i, column := range p.transposeSquares(squares) {
			x.VMOVUPS(column, dst.Offset(i*panelBytes))
		}
	})
}

// transposeWhole has two registers for each row of a square. Their four parts are squares that lie
//
//	upper:  0 1      lower:  0 1
//	        2 3              2 3
//
// So the even parts of both make a line of the left columns, and the odd parts one of the right.
func (p avx) transposeWhole(args arguments) {
	const evenParts, oddParts = 0x88, 0xdd
	side := xmmBytes / p.size
	p.transposeColumns(args, 4*side, 2*side, func(src func(row int) mem, dst mem) {
		fourSquares := func(firstRow int) (squares []vec) {
			for i := range side {
				both := x.ZMM()
				x.VMOVUPS(src(firstRow+i), both.AsY())
				x.VINSERTF64X4(operand.U8(1), src(firstRow+i+side), both, both)
				squares = append(squares, both)
			}
			return p.transposeSquares(squares)
		}
		upper, lower := fourSquares(0), fourSquares(2*side)
		for right, parts := range []operand.U8{evenParts, oddParts} {
			for i := range side {
				line := x.ZMM()
				x.VSHUFF64X2(parts, lower[i], upper[i], line)
				x.VMOVUPS(line, dst.Offset((right*side+i)*panelBytes))
			}
		}
	})
}

// transposeSquares gives the columns of the squares whose rows it is given.
func (p avx) transposeSquares(rows []vec) (columns []vec) {
	if p.precision == single {
		rows = []vec{
			binary(x.VUNPCKLPS, rows[0], rows[1]), binary(x.VUNPCKLPS, rows[2], rows[3]),
			binary(x.VUNPCKHPS, rows[0], rows[1]), binary(x.VUNPCKHPS, rows[2], rows[3]),
		}
	}
	for i := 0; i < len(rows); i += 2 {
		columns = append(columns, binary(x.VUNPCKLPD, rows[i], rows[i+1]), binary(x.VUNPCKHPD, rows[i], rows[i+1]))
	}
	return columns
}

// transposeColumns is the loop around a block that transposes so many rows and columns.
func (p avx) transposeColumns(args arguments, rows, blockColumns int, block func(src func(row int) mem, dst mem)) {
	const columns = 8
	src, dst := newAVXRows(args.load("Src.Addr"), args.load("Src.Pitch"), rows), args.load("Dst.Addr")
	far, farDst, pace := args.load("Src.Addr"), args.load("Dst.Pitch"), x.GP64()
	x.ADDQ(dst, farDst)
	x.IMUL3Q(imm(rows), args.field("Src.Pitch"), pace)
	x.ADDQ(pace, far)
	consume(args.load("Count"), columns, func() {
		// The rows that come next are fetched in the order in which they lie, if they are dense.
		for line := range rows * columns * p.size / panelBytes {
			x.PREFETCHT1(at(far).Offset(line * panelBytes))
			if rows*p.size < panelBytes { // whole lines are written faster without
				x.PREFETCHT1(at(farDst).Offset(line * panelBytes))
			}
		}
		x.ADDQ(imm(rows*columns*p.size), farDst)
		x.ADDQ(imm(rows*columns*p.size), far)
		for column := 0; column < columns; column += blockColumns {
			block(func(row int) mem { return src.at(row).Offset(column * p.size) }, at(dst).Offset(column*panelBytes))
		}
		src.advance(imm(columns * p.size))
		x.ADDQ(imm(columns*panelBytes), dst)
	})
}
