package main

func (n *neon) small(e entry, rows, rowBytes int) {
	const stepReg, pitchReg = offsetReg, placeReg
	bytes := min(rowBytes, neonBytes)
	n.kernel(e, func() {
		alpha, beta := n.broadcastFloat64("Alpha"), n.broadcastFloat64("Beta")
		n.fetch("AStep", stepReg)
		n.fetch("B.Pitch", pitchReg)
		n.repeat("Count", func() {
			s := n.zeros(rows, rowBytes/bytes)
			a, b := n.rows("A", firstOfA, rows), n.rows("B", firstOfB, 1)[0]
			n.fetch("Depth", leftReg)
			n.consume(1, func() {
				n.accumulate(s, func(i int) vec { return n.broadcastStepping(a[i], stepReg) }, func(j int) vec { return n.read(bytes, offsetFrom(b, j*bytes)) })
				n.emit("ADD %s, %s", pitchReg, b)
			})
			c := n.rows("C", firstOfA, rows)
			each := func(use func(sum vec, place string)) {
				for i := range s {
					for j, sum := range s[i] {
						use(sum, offsetFrom(c[i], j*bytes))
					}
				}
			}
			each(func(sum vec, _ string) { n.binaryInto(sum, "fmul", sum, alpha) })
			n.unlessEqual("Beta", 0, func() { each(func(sum vec, place string) { n.addProduct(sum, beta, n.read(bytes, place)) }) })
			each(func(sum vec, place string) { n.write(bytes, sum, place) })
			for _, name := range []string{"A", "B", "C"} {
				n.fetch("Next"+name, otherReg)
				n.bump(name+".Addr", otherReg)
			}
		})
	})
}
