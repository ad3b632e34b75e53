package onnx

import (
	"math"
	"slices"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
)

// sliceOf clamps a slice to an axis, as ONNX does. The step is not 0.
func sliceOf(length, start, end, step int) (first, count int) {
	if start < 0 {
		start += length
	}
	if end < 0 {
		end += length
	}
	if step > 0 {
		start, end = min(max(start, 0), length), min(max(end, 0), length)
		return start, checked.CeilDiv(max(end-start, 0), step)
	}
	start, end = min(max(start, 0), length-1), min(max(end, -1), length-1)
	return start, checked.CeilDiv(max(start-end, 0), -step)
}

// sliced takes so many indices of an axis whose length is fixed.
func (e *evaluator) sliced(x *value, axis, start, count, step int) *value {
	if x.shape[axis] == fixed(count) && (step == 1 || count == 1) {
		return x
	}
	v := like(x, x.shape.with(axis, fixed(count)))
	v.carried = x.carried.sliced(x.shape, axis, start, count)
	if movable(x, v) {
		strides := stridesOf(x.shape.kept())
		offset := start * strides[axis]
		strides[axis] *= step
		v.data = e.strided(x.data, offset, v.shape.kept(), strides)
	}
	return v
}

// resized takes so many indices, whichever they are, of an axis whose length is symbolic.
func resized(x *value, axis int, length size) *value {
	v := like(x, x.shape.with(axis, length))
	if movable(x, v) && slices.Equal(v.shape.kept(), x.shape.kept()) {
		v.data = x.data
	}
	return v
}

func (c *call) slice() *value {
	x := c.in[0]
	starts, _ := c.setting("starts", 1)
	ends, _ := c.setting("ends", 2)
	axes, hasAxes := c.setting("axes", 3)
	steps, hasSteps := c.setting("steps", 4)
	for i := range starts {
		if !hasAxes {
			axes = append(axes, i)
		}
		if !hasSteps {
			steps = append(steps, 1)
		}
	}
	if starts == nil || len(ends) != len(starts) || len(axes) != len(starts) || len(steps) != len(starts) || slices.Contains(steps, 0) {
		return like(x, nil)
	}
	if x.shapeOf != nil && len(starts) == 1 && steps[0] == 1 && ends[0] == starts[0]+1 && ends[0] != 0 {
		return sizesValue(shape{c.length(x.shapeOf, starts[0])}, 1)
	}
	if x.shape == nil || marked(axes, len(x.shape)) == nil {
		return like(x, nil)
	}
	for i, axis := range axes {
		axis, _ = axisOf(axis, len(x.shape))
		switch length := x.shape[axis]; {
		case length.isFixed():
			start, count := sliceOf(length.factor, starts[i], ends[i], steps[i])
			x = c.sliced(x, axis, start, count, steps[i])
		case starts[i] != 0 || ends[i] < math.MaxInt32 || steps[i] != 1:
			x = resized(x, axis, c.newSize())
		}
	}
	return x
}

func (c *call) split() []*value {
	x, parts := c.in[0], make([]*value, len(c.node.outputs))
	for i := range parts {
		parts[i] = like(x, nil)
	}
	axis, ok := axisOf(c.intOr("axis", 0), len(x.shape))
	if !ok || !x.shape[axis].isFixed() || len(parts) == 0 {
		return parts
	}
	length := x.shape[axis].factor
	counts, isGiven := c.setting("split", 1)
	if !isGiven {
		for rest := length; len(counts) < len(parts); rest -= counts[len(counts)-1] {
			counts = append(counts, min(rest, checked.CeilDiv(length, len(parts))))
		}
	}
	if len(counts) != len(parts) || checked.Add(counts...) != length {
		return parts
	}
	start := 0
	for i, count := range counts {
		parts[i], start = c.sliced(x, axis, start, count, 1), start+count
	}
	return parts
}

func (c *call) gather() *value {
	x, indices := c.in[0], c.input(1)
	if indices == nil {
		return nil
	}
	if indices.onInput && !x.onInput && x.onWeights {
		c.skip(c.in) // an embedding
	}
	picks := c.integers(indices)
	if x.shapeOf != nil && picks != nil && indices.isSizes() {
		var lengths shape
		for _, axis := range picks {
			lengths = append(lengths, c.length(x.shapeOf, axis))
		}
		return sizesValue(lengths, indices.shape.kept()...)
	}
	axis, ok := axisOf(c.intOr("axis", 0), len(x.shape))
	isList := indices.shape == nil || len(indices.shape) == 1
	switch {
	case !ok:
		return like(x, nil)
	case !x.shape[axis].isFixed() && isList:
		return c.reordered(x, axis, indices)
	case picks == nil && isList && axis == 1 && c.startsAllAlike(x):
		return c.expanded(c.sliced(x, axis, 0, 1, 1), x.shape.with(axis, c.length(indices, 0)))
	case indices.shape == nil:
		return like(x, nil)
	}
	v := like(x, slices.Concat(x.shape[:axis], indices.shape, x.shape[axis+1:]))
	if v.shape == nil {
		v.shape = shape{}
	}
	if picks == nil || !x.shape[axis].isFixed() {
		return v
	}
	length := x.shape[axis].factor
	for i := range picks {
		if picks[i], ok = axisOf(picks[i], length); !ok {
			return nil
		}
	}
	if len(picks) == 1 {
		return reshaped(c.sliced(x, axis, picks[0], 1, 1), v.shape)
	}
	if movable(x, v) {
		run := stridesOf(x.shape.kept())[axis]
		v.data = c.picked(x.data, v.shape.kept().Elements(), run, func(index int) int {
			return (index/len(picks)*length + picks[index%len(picks)]) * run
		})
	}
	return v
}

// reordered follows the sorting of a batch by its lengths, which leaves alone a state that is the
// same for every sequence. Indices of unknown rank are taken for a list: any other would give a
// state that no recurrent node takes.
func (c *call) reordered(x *value, axis int, indices *value) *value {
	if indices.shape == nil && x.data == nil {
		return like(x, nil)
	}
	return resized(x, axis, c.length(indices, 0))
}

// startsAllAlike reports whether a constant is a state that is the same for each sequence of a fixed batch.
func (e *evaluator) startsAllAlike(x *value) bool {
	const mostWork = 1 << 18
	if x.data == nil || len(x.shape) != 3 || !x.shape.isFixed() || x.data.count == 0 || x.data.count > mostWork/x.data.cost {
		return false
	}
	elements, err := e.readNow(x.data)
	batch, width := x.shape[1].factor, x.shape[2].factor
	for i, each := range elements {
		if each != elements[i-i/width%batch*width] {
			return false
		}
	}
	return err == nil
}

func (c *call) concat() *value {
	if slices.Contains(c.in, nil) {
		return nil
	}
	return c.concatenated(c.in, c.intOr("axis", 1))
}

func (e *evaluator) concatenated(parts []*value, axis int) *value {
	first := parts[0]
	if len(parts) == 1 {
		return first
	}
	v := like(first, nil)
	if slices.ContainsFunc(parts, func(x *value) bool { return x.fill == nil || first.fill == nil || *x.fill != *first.fill }) {
		v.fill = nil
	}
	axis, ok := axisOf(axis, len(first.shape))
	if !ok || slices.ContainsFunc(parts, func(x *value) bool { return len(x.shape) != len(first.shape) }) {
		return v
	}
	length, isAlike := 0, true
	var sources []*constant
	for _, x := range parts {
		if length = checked.Add(length, x.shape[axis].factor); !x.shape[axis].isFixed() {
			length = checked.Overflow
		}
		isAlike = isAlike && x.data != nil && slices.Equal(x.shape.with(axis, one).kept(), first.shape.with(axis, one).kept())
		if isAlike && x.data.count > 0 {
			sources = append(sources, x.data)
		}
	}
	if length < 0 {
		v.shape = first.shape.with(axis, e.newSize())
		return v
	}
	v.shape = first.shape.with(axis, fixed(length))
	if len(parts) == 2 && slices.Equal(first.shape, parts[1].shape) {
		v.carried = first.carried.rejoined(parts[1].carried, first.shape, axis)
	}
	if isAlike && movable(first, v) {
		v.data = e.joined(sources, v.shape.kept()[:axis].Elements())
	}
	return v
}
