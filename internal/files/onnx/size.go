package onnx

import (
	"math"
	"slices"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

// symbol stands for a number that is known only when the model runs, such as the batch size.
type symbol int32

// product is up to two symbols, the greater first, and 0 where there is none. That is enough for
// the steps and the batch in one axis.
type product [2]symbol

// unknown is a product of which nothing can be said, not even that it equals itself.
var unknown = product{-1}

func (p product) times(q product) product {
	all := []symbol{p[0], p[1], q[0], q[1]}
	if slices.Sort(all); all[0] != 0 || all[1] != 0 {
		return unknown
	}
	return product{all[3], all[2]}
}

// cancel takes out of two products the symbols that they share.
func cancel(p, q product) (product, product) {
	if p == unknown || q == unknown {
		return unknown, unknown
	}
	for i := range p {
		if j := slices.Index(q[:], p[i]); j >= 0 {
			p[i], q[j] = 0, 0
		}
	}
	return p.times(product{}), q.times(product{})
}

// size is an integer times a product of symbols.
type size struct {
	factor int
	of     product
}

var one = fixed(1)

func fixed(n int) size { return size{factor: n} }

func (s size) isFixed() bool { return s.of == product{} }

func (s size) equals(t size) bool { return s == t && s.of != unknown }

func (s size) times(t size) size {
	if factor := checked.Mul(s.factor, t.factor); factor >= 0 {
		return size{factor, s.of.times(t.of)}
	}
	return size{1, unknown}
}

// over divides, and is unknown unless that is exact for every value of the symbols.
func (s size) over(t size) size {
	above, below := cancel(s.of, t.of)
	if below != (product{}) || t.factor < 1 || s.factor%t.factor != 0 {
		return size{1, unknown}
	}
	return size{s.factor / t.factor, above}
}

// shape is nil if even the rank is unknown, and empty for a scalar.
type shape []size

func fixedShape(lengths ...int) shape {
	s := make(shape, len(lengths))
	for axis, length := range lengths {
		s[axis] = fixed(length)
	}
	return s
}

func (s shape) elements() size {
	total := one
	for _, length := range s {
		total = total.times(length)
	}
	return total
}

func (s shape) isFixed() bool { return s != nil && s.elements().isFixed() }

// kept gives the shape in which a constant's elements are kept. A constant can have a symbolic axis
// only by being repeated along it, so one index of such an axis stands for all.
func (s shape) kept() arrayfile.Shape {
	lengths := make(arrayfile.Shape, len(s))
	for axis, length := range s {
		if lengths[axis] = 1; length.isFixed() {
			lengths[axis] = length.factor
		}
	}
	return lengths
}

func (s shape) with(axis int, length size) shape {
	changed := slices.Clone(s)
	changed[axis] = length
	return changed
}

func (s shape) withoutOnes() shape { return slices.DeleteFunc(slices.Clone(s), one.equals) }

// axisOf resolves an axis that may count from the end.
func axisOf(axis, rank int) (_ int, ok bool) {
	if axis < 0 {
		axis += rank
	}
	return axis, axis >= 0 && axis < rank
}

// element is one number of a constant. Those that come from a shape may be symbolic.
type element struct {
	number float64
	of     product
}

var unknownElement = element{1, unknown}

func (x element) isFixed() bool { return x.of == product{} }

func (s size) element() element { return element{float64(s.factor), s.of} }

func (x element) size() size {
	const most = 1 << 62 // models write "to the end" as the greatest int64, which a float64 rounds up
	if x.number != math.Trunc(x.number) {
		return size{1, unknown}
	}
	return size{int(min(max(x.number, -most), most)), x.of}
}
