package main

func (n *neon) softmax() {
	n.eachSoftmax(func(e entry, body func(panels)) {
		n.kernel(e, func() { body(neonPanels{n, map[string]string{}}) })
	})
}

type neonPanels struct {
	*neon
	pointers map[string]string // within eachRow
}

func (p neonPanels) max(a, b vec) vec { return p.binary("fmaxnm", a, b) }

func (p neonPanels) assign(dst, src vec) { p.nativeInto(dst, "VORR", "B16", src, src) }

func (p neonPanels) in(name string) string {
	if pointer, inLoop := p.pointers[name]; inLoop {
		return pointer
	}
	p.fetch(name, placeReg)
	return placeReg
}

func (p neonPanels) load(name string) (panel []vec) {
	from := p.in(name)
	for offset := 0; offset < panelBytes; offset += neonBytes {
		panel = append(panel, p.read(neonBytes, offsetFrom(from, offset)))
	}
	return panel
}

func (p neonPanels) store(name string, panel []vec) {
	to := p.in(name)
	for i, value := range panel {
		p.write(neonBytes, value, offsetFrom(to, i*neonBytes))
	}
}

func (p neonPanels) eachRow(body func(), operands ...string) {
	for i, name := range operands {
		p.pointers[name] = p.rows(name, 1+i, 1)[0]
	}
	p.fetch("Rows", leftReg)
	p.consume(1, func() {
		body()
		for _, name := range operands {
			p.fetch(name+".Pitch", tempReg)
			p.emit("ADD %s, %s", tempReg, p.pointers[name])
		}
	})
	clear(p.pointers)
}

// eachRowAbreast takes one, which is four vectors already.
func (p neonPanels) eachRowAbreast(body func(), operands ...string) { p.eachRow(body, operands...) }
