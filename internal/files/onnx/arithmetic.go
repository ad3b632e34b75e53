package onnx

import (
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

type formula func(operands []element) element

func elementwise(operands int, apply formula) operator {
	return operator{sources: everyInput, compute: single(func(c *call) *value {
		// Before opset 7, an axis moved the second operand within the first.
		if len(c.in) != operands || slices.Contains(c.in, nil) || c.has("axis") {
			return nil
		}
		kind := c.in[operands-1].kind
		if c.node.operator.name == "Equal" {
			kind = arrayfile.Bool
		}
		return c.computed(kind, c.in, apply)
	})}
}

// computed broadcasts the operands, and applies a formula to them if they are constant.
func (e *evaluator) computed(kind arrayfile.Element, operands []*value, apply formula) *value {
	v := &value{kind: kind, shape: shape{}}
	var fills []element
	for _, x := range operands {
		if v.shape = e.broadcastShape(v.shape, x.shape); x.fill != nil {
			fills = append(fills, *x.fill)
		}
	}
	rounded := func(operands []element) element { return convert(apply(operands), kind) }
	if len(fills) == len(operands) {
		fill := rounded(fills)
		v.fill = &fill
		return v
	}
	var sources []*constant
	for _, x := range operands {
		if !movable(x, v) {
			return v
		}
		sources = append(sources, e.broadcast(x.data, x.shape.kept(), v.shape.kept()))
	}
	v.data = combined(sources, rounded)
	return v
}

// norm is part of PyTorch's weight_norm.
func (c *call) norm() *value {
	x := c.in[0]
	axes, isGiven := c.setting("axes", 1)
	isReduced := marked(axes, len(x.shape))
	if !isGiven && !c.has("noop_with_empty_axes") {
		isReduced = slices.Repeat([]bool{true}, len(x.shape))
	}
	if x.data == nil || x.data.count == 0 || !x.shape.isFixed() || !x.kind.IsFloat() || isReduced == nil || isGiven && len(axes) == 0 {
		return nil
	}
	v := &value{kind: x.kind, shape: shape{}}
	var outer, inner []int
	for axis, length := range x.shape {
		if !isReduced[axis] {
			outer, v.shape = append(outer, axis), append(v.shape, length)
		} else if inner = append(inner, axis); c.intOr("keepdims", 1) != 0 {
			v.shape = append(v.shape, one)
		}
	}
	rows := c.transposed(&value{shape: x.shape, data: x.data}, slices.Concat(outer, inner))
	v.data = c.norms(rows.data, v.shape.kept().Elements())
	return v
}

func (c *call) cast() *value {
	var kind arrayfile.Element
	if model := c.input(1); model != nil {
		kind = model.kind
	} else if to := c.last(c.attribute("to"), attributeInt); to.id != 0 { // opset 1 has a string
		kind = elementType(int(to.bits))
	}
	x := c.in[0]
	if kind != "" && kind == x.kind {
		return x
	}
	if x.shapeOf != nil && (kind == arrayfile.Int32 || kind == arrayfile.Int64 || kind == arrayfile.Float32) {
		return &value{kind: kind, shapeOf: x.shapeOf}
	}
	if x.carried != nil && holdsExactly(kind, x.carried.from.in[inputW].kind) {
		return &value{kind: kind, shape: x.shape, carried: x.carried}
	}
	if x.isZero() {
		return &value{kind: kind, shape: x.shape, fill: x.fill}
	}
	if !kind.IsFloat() && kind != arrayfile.Int32 && kind != arrayfile.Int64 && kind != arrayfile.Bool {
		return &value{kind: kind, shape: x.shape}
	}
	v := c.computed(kind, c.in[:1], func(operands []element) element { return operands[0] })
	if x.tensor != "" && v.isSizes() { // before opset 9, a Constant node held integers as floats
		c.plumbing = append(c.plumbing, x.tensor)
	}
	return v
}

func holdsExactly(kind, other arrayfile.Element) bool {
	return kind == other || kind.IsFloat() && kind.Size() > other.Size()
}

// convert rounds a number to a type.
func convert(x element, kind arrayfile.Element) element {
	switch {
	case !x.isFixed() && (kind == arrayfile.Bool || x.number != math.Trunc(x.number)):
		return unknownElement
	case !x.isFixed(), kind == arrayfile.Float64:
	case kind == arrayfile.Float32:
		x.number = float64(float32(x.number))
	case kind == arrayfile.Float16:
		x.number = float64(float16.Fromfloat32(float32(x.number)).Float32())
	case kind == arrayfile.BFloat16:
		if bits := math.Float32bits(float32(x.number)); !math.IsNaN(x.number) {
			x.number = float64(math.Float32frombits((bits + 0x7fff + bits>>16&1) &^ 0xffff))
		}
	case kind == arrayfile.Bool:
		return truth(x.number != 0)
	case kind == arrayfile.Int64, kind == arrayfile.Int32 && x.number >= math.MinInt32 && x.number <= math.MaxInt32:
		x.number = math.Trunc(x.number)
	default: // it would wrap
		return unknownElement
	}
	return x
}

func truth(is bool) element {
	if is {
		return element{number: 1}
	}
	return element{}
}

func onNumber(f func(float64) float64) formula {
	return onNumbers(func(a, _ float64) float64 { return f(a) })
}

func onNumbers(f func(a, b float64) float64) formula {
	return func(x []element) element {
		a, b := x[0], x[len(x)-1]
		if !a.isFixed() || !b.isFixed() {
			return unknownElement
		}
		return element{number: f(a.number, b.number)}
	}
}

func multiply(x []element) element {
	if x[0].isFixed() && x[1].isFixed() {
		return element{number: x[0].number * x[1].number}
	}
	return x[0].size().times(x[1].size()).element()
}

func divide(x []element) element {
	if x[0].isFixed() && x[1].isFixed() {
		return element{number: x[0].number / x[1].number}
	}
	return x[0].size().over(x[1].size()).element()
}

func equal(x []element) element {
	switch a, b := x[0], x[1]; {
	case a.of == unknown || b.of == unknown:
	case a == b || a.isFixed() && b.isFixed():
		return truth(a == b)
	case a.isFixed() && a.number < 0 || b.isFixed() && b.number < 0: // no length is negative
		return truth(false)
	}
	return unknownElement
}

func where(x []element) element {
	switch {
	case !x[0].isFixed():
		return unknownElement
	case x[0].number != 0:
		return x[1]
	}
	return x[2]
}
