package onnx

import (
	"slices"
)

// like starts a value that has some of another's elements, in any order.
func like(x *value, s shape) *value { return &value{kind: x.kind, shape: s, fill: x.fill} }

// movable reports whether a new value's elements have to be, and can be, taken from another's.
func movable(x, to *value) bool {
	return x.data != nil && to.fill == nil && to.shape != nil && to.shape.kept().Elements() >= 0
}

func reshaped(x *value, to shape) *value {
	v := like(x, to)
	if to == nil {
		return v
	}
	v.carried, v.shape = x.carried.reshaped(to)
	keepsAxes := slices.EqualFunc(x.shape.withoutOnes(), to.withoutOnes(), size.equals)
	if movable(x, v) && (keepsAxes || x.shape.isFixed() && to.isFixed() && x.shape.elements() == to.elements()) {
		v.data = x.data
	}
	return v
}

func (c *call) reshape() *value {
	x, to := c.in[0], c.lengths(c.input(1))
	if lengths := c.ints("shape"); lengths != nil {
		to = fixedShape(lengths...)
	}
	inferred := -1
	for axis, length := range to {
		switch {
		case length == fixed(0) && c.intOr("allowzero", 0) == 0:
			to[axis] = c.length(x, axis)
		case length == fixed(-1) && inferred < 0:
			to[axis], inferred = one, axis
		case length.factor < 0:
			return nil
		}
	}
	if inferred >= 0 {
		rest := to.elements()
		if to[inferred] = x.shape.elements().over(rest); x.shape == nil || to[inferred].of == unknown {
			to[inferred] = c.newSize()
		}
	}
	return reshaped(x, to)
}

func (c *call) flatten() *value {
	x, axis := c.in[0], c.intOr("axis", 1)
	if axis < 0 {
		axis += len(x.shape)
	}
	if x.shape == nil || axis < 0 || axis > len(x.shape) {
		return like(x, nil)
	}
	return reshaped(x, shape{x.shape[:axis].elements(), x.shape[axis:].elements()})
}

// marked tells for each axis whether it is listed. It is nil unless the list is sound.
func marked(axes []int, rank int) []bool {
	if axes == nil {
		return nil
	}
	isListed := make([]bool, rank)
	for _, axis := range axes {
		axis, ok := axisOf(axis, rank)
		if !ok || isListed[axis] {
			return nil
		}
		isListed[axis] = true
	}
	return isListed
}

func (c *call) squeeze() *value {
	x := c.in[0]
	axes, isGiven := c.setting("axes", 1)
	if !isGiven && x.shape.isFixed() {
		return reshaped(x, x.shape.withoutOnes())
	}
	isDropped := marked(axes, len(x.shape))
	if x.shape == nil || isDropped == nil || len(axes) == 0 {
		return like(x, nil)
	}
	to := shape{}
	for axis, length := range x.shape {
		if !isDropped[axis] {
			to = append(to, length)
		}
	}
	return reshaped(x, to)
}

func (c *call) unsqueeze() *value {
	x := c.in[0]
	axes, _ := c.setting("axes", 1)
	isNew := marked(axes, len(x.shape)+len(axes))
	if x.shape == nil || isNew == nil || len(isNew) > maxRank {
		return like(x, nil)
	}
	to := slices.Clone(x.shape)
	for axis := range isNew {
		if isNew[axis] {
			to = slices.Insert(to, axis, one)
		}
	}
	return reshaped(x, to)
}

func (c *call) transpose() *value {
	x, permutation := c.in[0], c.ints("perm")
	if !c.has("perm") && x.shape != nil {
		permutation = make([]int, len(x.shape))
		for axis := range permutation {
			permutation[axis] = len(x.shape) - 1 - axis
		}
	}
	if marked(permutation, len(permutation)) == nil || len(permutation) > maxRank ||
		slices.ContainsFunc(permutation, func(axis int) bool { return axis < 0 }) || x.shape != nil && len(permutation) != len(x.shape) {
		return like(x, nil)
	}
	v := c.transposed(x, permutation)
	v.isSwapped = !x.isSwapped && slices.Equal(permutation, []int{1, 0, 2})
	return v
}

func (e *evaluator) transposed(x *value, permutation []int) *value {
	v := like(x, make(shape, len(permutation)))
	for to, from := range permutation {
		v.shape[to] = e.length(x, from)
	}
	v.carried = x.carried.transposed(x.shape, permutation)
	if movable(x, v) {
		v.data = e.strided(x.data, 0, v.shape.kept(), permuted(stridesOf(x.shape.kept()), permutation))
	}
	return v
}

// broadcastShape gives the shape that two are broadcast to, or nil.
func (e *evaluator) broadcastShape(a, b shape) shape {
	if a == nil || b == nil {
		return nil
	}
	if len(a) < len(b) {
		a, b = b, a
	}
	both := slices.Clone(a)
	for i, q := range b {
		switch p := &both[len(a)-len(b)+i]; {
		case q == one || *p == q:
		case *p == one || !p.isFixed() && q.isFixed():
			*p = q
		case q.isFixed():
			return nil
		case !p.isFixed():
			*p = e.newSize()
		}
	}
	return both
}

func (e *evaluator) expanded(x *value, to shape) *value {
	if to != nil && slices.Equal(to, x.shape) {
		return x
	}
	v := like(x, to)
	if movable(x, v) {
		v.data = e.broadcast(x.data, x.shape.kept(), to.kept())
	}
	return v
}

func (c *call) broadcastTo() *value {
	c.in[0].findZeros() // PyTorch's default state, which stays zero even if its new shape is unknown
	return c.expanded(c.in[0], c.broadcastShape(c.in[0].shape, c.newShape(c.input(1))))
}

func (c *call) tile() *value {
	x, repeats := c.in[0], c.newShape(c.input(1))
	if x.shape == nil || repeats == nil || len(repeats) != len(x.shape) || len(c.in) != 2 {
		return like(x, nil)
	}
	// Each axis is taken for two: the repeats, and within them the axis as it was.
	v := like(x, slices.Clone(x.shape))
	var from, to shape
	isKept := true
	for axis, length := range x.shape {
		v.shape[axis] = length.times(repeats[axis])
		if v.shape[axis].isFixed() {
			from, to = append(from, one, length), append(to, repeats[axis], length)
		} else {
			isKept = isKept && (length == one || !length.isFixed())
		}
	}
	if slices.Equal(v.shape, x.shape) {
		return x
	}
	if isKept && movable(x, v) && to.kept().Elements() == v.shape.kept().Elements() {
		v.data = c.broadcast(x.data, from.kept(), to.kept())
	}
	return v
}
