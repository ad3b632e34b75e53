package main

// moveBytes gives the instruction that loads or stores just so many bytes of a
// vector, and the part of the register that it names. A masked store is slow on AMD's processors.
func moveBytes(bytes int, v vec) (func(...vec), vec) {
	switch bytes {
	case 4:
		return x.VMOVSS, lowHalf(v)
	case 8:
		return x.VMOVSD, lowHalf(v)
	case vectorBytes / 2:
		return x.VMOVUPS, lowHalf(v)
	}
	return x.VMOVUPS, v
}

func (p avx2) small(e entry, rows, bytes int) {
	read := func(from mem) vec {
		result := x.YMM()
		move, part := moveBytes(bytes, result)
		move(from, part)
		return result
	}
	kernel(e, func(args arguments) {
		alpha, beta := p.broadcastFloat64(args.field("Alpha")), p.broadcastFloat64(args.field("Beta"))
		repeat(args.field("Count"), func() {
			s := newSums(rows, max(bytes/vectorBytes, 1))
			a, b := args.rows("A", rows), args.rows("B", 1)
			repeat(args.load("Depth"), func() {
				p.accumulate(s, func(i int) vec { return p.broadcast(a.row(i)) }, func(j int) vec { return read(b.row(0).Offset(j * vectorBytes)) })
				a.advance(args.field("AStep"))
				b.advance(b.pitch)
			})
			c := args.rows("C", rows)
			s.with(c, func(sum vec, _ mem) { pick(p.precision, x.VMULPS, x.VMULPD)(alpha, sum, sum) })
			ifNonZero(args.field("Beta"), func() { s.with(c, func(sum vec, place mem) { p.addProduct(sum, beta, read(place)) }) })
			s.with(c, func(sum vec, place mem) {
				move, part := moveBytes(bytes, sum)
				move(part, place)
			})
			for _, name := range []string{"A", "B", "C"} {
				x.ADDQ(args.load("Next"+name), args.field(name+".Addr"))
			}
		})
	})
}
