package main

import (
	"math/bits"

	"github.com/mmcloughlin/avo/reg"
)

// eachBundle takes a sweep through as much of a row as it can with vectors abreast. The
// bundles are powers of two, widest first, so that each starts on a panel.
func (p avx) eachBundle(left, offset reg.Register, s bundledSweep, unitsOf func(a access, vectors int) *avxUnits) {
	for vectors := 1 << (bits.Len(uint(mostAbreast(p.set(), s.chains))) - 1); vectors > 1; vectors /= 2 {
		consume(left, vectors*p.lanes(), func() {
			row := unitsOf(wholeBundles{vectors}, vectors)
			s.body(bundleUnits{abreast{row, vectors}, row})
			x.ADDQ(imm(vectors*vectorBytes()), offset)
		})
	}
}

// wholeBundles is the [access] to so many adjacent vectors.
type wholeBundles struct{ vectors int }

func (b wholeBundles) load(from mem) vec {
	return abreast{width: b.vectors}.each(func(i int) vec { return load(from.Offset(i * vectorBytes())) })
}

func (wholeBundles) store(value vec, to mem) {
	for i, vector := range value.(bundle) {
		x.VMOVUPS(vector, to.Offset(i*vectorBytes()))
	}
}

// bundleUnits is the [backwardUnits] of several adjacent vectors, whose row has [wholeBundles].
type bundleUnits struct {
	abreast
	row *avxUnits
}

func (u bundleUnits) load(operand string) vec         { return u.row.load(operand) }
func (u bundleUnits) store(operand string, value vec) { u.row.store(operand, value) }
func (u bundleUnits) save(values ...vec)              { u.row.save(values...) }
func (u bundleUnits) ifSet(name string, body func())  { u.row.ifSet(name, body) }

func (u bundleUnits) saved(planes int) []vec { return u.row.saved(planes) }

func (u bundleUnits) storeGate(gate int, gradient vec, operands ...string) {
	u.row.storeGate(gate, gradient, operands...)
}

func (u bundleUnits) keepWhereEqual(kept, a, b vec) { u.change(u.row.keepWhereEqual, kept, a, b) }

func (u bundleUnits) keepWherePositive(kept, a vec) {
	u.change(func(kept, a, _ vec) { u.row.keepWherePositive(kept, a) }, kept, a, a)
}

func (u bundleUnits) sum(gate int) vec {
	return u.each(func(i int) vec { return u.row.sumOf(gate, i) })
}

func (u bundleUnits) sides(gate int) (input, recurrent vec) {
	var inputs, recurrents bundle
	for i := range u.width {
		inputSum, recurrentSum := u.row.sums(gate, i)
		inputs, recurrents = append(inputs, load(inputSum)), append(recurrents, load(recurrentSum))
	}
	return inputs, recurrents
}

func (u bundleUnits) setAside(value vec) {
	for i, vector := range value.(bundle) {
		x.VMOVUPS(vector, u.row.asidePlace(i))
	}
	u.row.fetchOutput()
}

func (u bundleUnits) aside() vec {
	return u.each(func(i int) vec { return load(u.row.asidePlace(i)) })
}

func (u bundleUnits) clip(c vec, mode field) {
	for _, vector := range c.(bundle) {
		u.row.clip(vector, mode)
	}
}
