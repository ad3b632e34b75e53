package main

func (m neonMachine) widen(from halfType, bytes int, place address) vec {
	var halves vec
	if bytes < neonBytes/2 {
		halves = m.vector()
		m.emit("MOVHU %s, %s", m.place(place), tempReg)
		m.emit("FMOVD %s, F%v", tempReg, halves)
	} else {
		halves = m.loadBytes(bytes, place)
	}
	return m.unary(map[halfType]string{float16: "fcvtl", bfloat16: "shll"}[from], halves)
}

func (m neonMachine) evenTerms(pairs vec) vec {
	terms := m.vector()
	m.emit("VSHL $16, V%v.S4, V%v.S4", pairs, terms)
	return terms
}

func (m neonMachine) oddTerms(pairs, mask vec) vec { return m.native("VAND", "B16", pairs, mask) }

func (m neonMachine) highHalfMask() vec { return m.words(0xffff0000) }

func (m neonMachine) quad(from address) vec { return m.factor(from) }

// addDots needs the dot-product extension, which package kernels looks for.
func (m neonMachine) addDots(sum, weights, quad vec) { m.binaryInto(sum, "sdot", weights, quad) }

func (m neonMachine) repeatedWord(from address) vec {
	word := m.factor(from)
	m.emit("VDUP V%v.S[0], V%[1]v.S4", word)
	return word
}

func (m neonMachine) multiplyIntegers(a, b vec) vec { return m.binary("mul", a, b) }
func (m neonMachine) subtractIntegers(a, b vec) vec { return m.native("VSUB", "S4", a, b) }
func (m neonMachine) toFloat(integers vec) vec      { return m.unary("scvtf", integers) }
func (m neonMachine) least(a, b vec) vec            { return m.binary("fmin", a, b) }
func (m neonMachine) greatest(a, b vec) vec         { return m.binary("fmax", a, b) }

func (m neonMachine) spread(op func(a, b vec) vec, v vec) vec {
	for _, bytes := range []int{8, 4} {
		rotated := m.vector()
		m.emit("VEXT $%d, V%v.B16, V%[2]v.B16, V%v.B16", bytes, v, rotated)
		v = op(v, rotated)
	}
	return v
}

func (m neonMachine) storeLowBytes(v vec, to address) {
	for range 2 {
		v = m.native("VUZP1", "B16", v, v)
	}
	m.storeBytes(neonBytes/4, v, to)
}
