package onnx

import "slices"

// role is one of the four axes of a recurrent node's Y.
type role int

const (
	stepAxis role = iota
	batchAxis
	directionAxis
	unitAxis
	roleCount
)

// carried says that a value is a recurrent node's Y, with nothing changed but the order and the shape.
// Its methods give nil where they cannot follow an operator.
type carried struct {
	from      *layer
	lengths   [roleCount]size
	order     []role // of the elements in memory, outermost first
	direction int    // the only one that is left, if the layer has more than lengths says
}

func (c *carried) shape() (s shape) {
	for _, r := range c.order {
		s = append(s, c.lengths[r])
	}
	return s
}

// significant leaves out the roles of length 1, whose place makes no difference.
func (c *carried) significant(order []role) []role {
	return slices.DeleteFunc(slices.Clone(order), func(r role) bool { return c.lengths[r] == one })
}

// groups gives the roles that make up each axis of a shape, or nil if an axis cuts through one.
func (c *carried) groups(s shape) [][]role {
	if c == nil {
		return nil
	}
	groups, rest := make([][]role, len(s)), c.significant(c.order)
	for axis, length := range s {
		for sofar := one; !sofar.equals(length); rest = rest[1:] {
			if len(rest) == 0 {
				return nil
			}
			sofar, groups[axis] = sofar.times(c.lengths[rest[0]]), append(groups[axis], rest[0])
		}
	}
	if len(rest) > 0 {
		return nil
	}
	return groups
}

func (c *carried) inOrder(groups [][]role) *carried {
	changed := *c
	changed.order = slices.Concat(groups...)
	return &changed
}

// reshaped also gives the shape again. A reshape keeps the number of elements, which fixes a symbol
// that only one side has.
func (c *carried) reshaped(to shape) (*carried, shape) {
	if c == nil {
		return nil, to
	}
	changed, before, after := *c, c.shape().elements(), to.elements()
	to = slices.Clone(to)
	if before.equals(after) || solve(changed.lengths[:], before, after) || solve(to, after, before) {
		return &changed, to
	}
	return nil, to
}

// solve replaces the one symbol among sizes that keeps their product from being the wanted one.
func solve(sizes []size, total, wanted size) bool {
	extra, missing := cancel(total.of, wanted.of)
	if extra[0] <= 0 || extra[1] != 0 || missing != (product{}) || total.factor == 0 || wanted.factor%total.factor != 0 {
		return false
	}
	for i, s := range sizes {
		if rest, lacked := cancel(s.of, extra); lacked == (product{}) {
			sizes[i] = size{s.factor, rest}.times(fixed(wanted.factor / total.factor))
			return true
		}
	}
	return false
}

func (c *carried) transposed(s shape, permutation []int) *carried {
	groups := c.groups(s)
	if groups == nil {
		return nil
	}
	return c.inOrder(permuted(groups, permutation))
}

// sliced follows a slice that takes one of two directions.
func (c *carried) sliced(s shape, axis, start, count int) *carried {
	groups := c.groups(s)
	if groups == nil || !slices.Equal(groups[axis], []role{directionAxis}) || count != 1 {
		return nil
	}
	changed := *c
	changed.lengths[directionAxis], changed.direction = one, start
	return &changed
}

// rejoined follows a concatenation of the two directions, each in a shape s.
func (c *carried) rejoined(second *carried, s shape, axis int) *carried {
	groups := c.groups(s)
	if groups == nil || second == nil || second.from != c.from || c.isWhole() || c.direction != 0 || second.direction != 1 ||
		c.lengths != second.lengths || !slices.Equal(c.significant(c.order), c.significant(second.order)) {
		return nil
	}
	groups[axis] = slices.Insert(groups[axis], 0, directionAxis)
	joined := c.inOrder(groups)
	joined.lengths[directionAxis] = fixed(2)
	return joined
}

func (c *carried) isWhole() bool {
	return c.lengths[directionAxis] == fixed(c.from.config.Directions())
}

// isInput reports whether a shape has the two given roles, and then the directions side by side.
func (c *carried) isInput(s shape, first, second role) bool {
	want := shape{c.lengths[first], c.lengths[second], c.lengths[directionAxis].times(c.lengths[unitAxis])}
	return c.isWhole() && slices.EqualFunc(s, want, size.equals) &&
		slices.Equal(c.significant(c.order), c.significant([]role{first, second, directionAxis, unitAxis}))
}

func permuted[T any](items []T, permutation []int) []T {
	result := make([]T, len(items))
	for to, from := range permutation {
		result[to] = items[from]
	}
	return result
}
