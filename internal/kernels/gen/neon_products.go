package main

import "fmt"

// The first registers that point at the rows of A and of B.
const firstOfA, firstOfB = 1, 8

func (n *neon) products() {
	counted := func(body func(rows, width int)) func(entry, int, int) {
		return func(e entry, rows, width int) {
			n.kernel(e, func() { n.repeat("Count", func() { body(rows, width) }) })
		}
	}
	n.eachProduct(counted(n.tile), counted(n.dot))
}

func (n *neon) zeros(rows, cols int) [][]vec {
	s := make([][]vec, rows)
	for i := range s {
		for range cols {
			s[i] = append(s[i], n.register(0))
		}
	}
	return s
}

// accumulate adds every a times every b, with all the a in registers.
func (n *neon) accumulate(s [][]vec, a, b func(int) vec) {
	var factors []vec
	for i := range s {
		factors = append(factors, a(i))
	}
	for j := range s[0] {
		column := b(j)
		for i, factor := range factors {
			n.addProduct(s[i][j], factor, column)
		}
	}
}

// broadcastStepping fills a vector with an element, and moves its pointer on by a register.
func (n *neon) broadcastStepping(pointer, step string) vec {
	result := n.vector()
	n.emit("VLD1R.P (%s)(%s), [V%v.%s]", pointer, step, result, n.shape())
	return result
}

func (n *neon) tile(rows, panels int) {
	const perPanel, stepReg = panelBytes / neonBytes, offsetReg
	s := n.zeros(rows, perPanel*panels)
	each := func(operand string, use func(sum vec, place string)) {
		for i, row := range n.rows(operand, firstOfA, rows) {
			for j, sum := range s[i] {
				use(sum, offsetFrom(row, j*neonBytes))
			}
		}
	}
	n.unlessEqual("Init.Addr", 0, func() { each("Init", func(sum vec, place string) { n.emit("FMOVQ %s, F%v", place, sum) }) })
	a, b := n.rows("A", firstOfA, rows), n.rows("B", firstOfB, panels)
	n.fetch("AStep", stepReg)
	n.fetch("Depth", leftReg)
	n.consume(1, func() {
		n.accumulate(s, func(i int) vec { return n.broadcastStepping(a[i], stepReg) }, func(j int) vec { return n.read(neonBytes, offsetFrom(b[j/perPanel], j%perPanel*neonBytes)) })
		for _, panel := range b {
			n.emit("ADD $%d, %s", panelBytes, panel)
		}
	})
	each("C", func(sum vec, place string) { n.write(neonBytes, sum, place) })
	n.nextTile(panels, panels*panelBytes)
}

func (n *neon) nextTile(rowsOfB, bytesOfC int) {
	for range rowsOfB {
		n.nextRow("B")
	}
	n.bump("C.Addr", fmt.Sprint("$", bytesOfC))
	n.unlessEqual("Init.Addr", 0, func() { n.bump("Init.Addr", fmt.Sprint("$", bytesOfC)) })
}

func (n *neon) dot(rows, cols int) {
	s := n.zeros(rows, cols)
	a, b := n.rows("A", firstOfA, rows), n.rows("B", firstOfA+rows, cols)
	n.eachVector("Depth", func(bytes int) {
		n.accumulate(s, func(i int) vec { return n.take(bytes, a[i]) }, func(j int) vec { return n.take(bytes, b[j]) })
	})
	group := min(cols, n.lanes())
	c, initial := n.rows("C", firstOfA, rows), n.rows("Init", firstOfB, rows)
	for i := range s {
		for j := 0; j < cols; j += group {
			totals := sumLanes(s[i][j:j+group], n.lanes(), func(a, b vec) vec { return n.binary("faddp", a, b) })
			n.unlessEqual("Init.Addr", 0, func() {
				n.binaryInto(totals, "fadd", totals, n.read(group*n.size, offsetFrom(initial[i], j*n.size)))
			})
			n.write(group*n.size, totals, offsetFrom(c[i], j*n.size))
		}
	}
	n.nextTile(cols, cols*n.size)
	if cols > 1 {
		n.fetch("Count", tempReg)
		n.fetch("Gap", otherReg)
		n.emit("SUB $1, %s", tempReg)
		n.emit("TST $%d, %s", panelBytes/n.size/cols-1, tempReg) // the tiles left in the panel
		n.emit("CSEL EQ, %s, ZR, %[1]s", otherReg)
		n.bump("C.Addr", otherReg)
	}
}
