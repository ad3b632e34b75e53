package onnx

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

// operator is one that exporters put before an RNN's weights and states, or between its layers.
type operator struct {
	// compute is called with a first input, and gives nil for what it cannot work out. It gives
	// either a new value or one of its inputs.
	compute      func(*call) []*value
	sources      int  // the first so many inputs decide the elements, and the others only the shape
	onlyArranges bool // so it is not worth naming as left out
}

const everyInput = math.MaxInt

var operators = map[string]operator{
	"Identity":  {single(func(c *call) *value { return c.in[0] }), 1, true},
	"Dropout":   {single((*call).dropout), 1, true},
	"Reshape":   {single((*call).reshape), 1, true},
	"Flatten":   {single((*call).flatten), 1, true},
	"Squeeze":   {single((*call).squeeze), 1, true},
	"Unsqueeze": {single((*call).unsqueeze), 1, true},
	"Transpose": {single((*call).transpose), 1, true},
	"Expand":    {single((*call).broadcastTo), 1, true},
	"Tile":      {single((*call).tile), 1, true},

	"Slice":        {single((*call).slice), everyInput, true},
	"DynamicSlice": {single((*call).slice), everyInput, true},
	"Split":        {(*call).split, everyInput, true},
	"Concat":       {single((*call).concat), everyInput, true},
	"Gather":       {single((*call).gather), everyInput, true},

	"Shape":           {single((*call).shapeOperator), 0, true},
	"Size":            {single((*call).sizeOperator), 0, true},
	"ConstantOfShape": {single((*call).constantOfShape), 0, true},
	"ConstantFill":    {single((*call).constantFill), 0, true},

	"Cast":     {single((*call).cast), 1, true},
	"CastLike": {single((*call).cast), 1, true},
	"ReduceL2": {single((*call).norm), everyInput, false},
	"Add":      elementwise(2, onNumbers(func(a, b float64) float64 { return a + b })),
	"Sub":      elementwise(2, onNumbers(func(a, b float64) float64 { return a - b })),
	"Mul":      elementwise(2, multiply),
	"Div":      elementwise(2, divide),
	"Neg":      elementwise(1, onNumber(func(a float64) float64 { return -a })),
	"Abs":      elementwise(1, onNumber(math.Abs)),
	"Sqrt":     elementwise(1, onNumber(math.Sqrt)),
	"Tanh":     elementwise(1, onNumber(math.Tanh)),
	"Sigmoid":  elementwise(1, onNumber(func(a float64) float64 { return 1 / (1 + math.Exp(-a)) })),
	"Relu":     elementwise(1, onNumber(func(a float64) float64 { return max(a, 0) })),
	"Not":      elementwise(1, onNumber(func(a float64) float64 { return 1 - a })),
	"Equal":    elementwise(2, equal),
	"Where":    elementwise(3, where),
}

func single(compute func(*call) *value) func(*call) []*value {
	return func(c *call) []*value { return []*value{compute(c)} }
}

// dropout does nothing, unless it is told to train.
func (c *call) dropout() *value {
	if training := c.input(2); training != nil && !training.isZero() {
		c.skip(c.in)
		return nil
	}
	return c.in[0]
}

func sizesValue(sizes shape, lengths ...int) *value {
	elements := make([]element, len(sizes))
	for i, s := range sizes {
		elements[i] = s.element()
	}
	return &value{kind: arrayfile.Int64, shape: fixedShape(lengths...), data: literal(elements)}
}

func (c *call) shapeOperator() *value {
	x := c.in[0]
	start, end := c.intOr("start", 0), c.intOr("end", math.MaxInt)
	switch {
	case x.shape != nil:
		start, count := sliceOf(len(x.shape), start, end, 1)
		return sizesValue(x.shape[start:start+count], count)
	case start == 0 && end == math.MaxInt:
		return &value{kind: arrayfile.Int64, shapeOf: x}
	case end == start+1 && end != 0:
		return sizesValue(shape{c.length(x, start)}, 1)
	}
	return nil
}

func (c *call) sizeOperator() *value {
	if c.in[0].shape == nil {
		return sizesValue(shape{c.newSize()})
	}
	return sizesValue(shape{c.in[0].shape.elements()})
}

// lengths takes a value for a shape, with new symbols for what is not known of it.
func (c *call) lengths(v *value) shape {
	if v == nil || len(v.shape) != 1 || !v.shape.isFixed() || v.shape[0].factor > maxRank {
		return nil
	}
	lengths := v.sizes()
	if lengths == nil {
		lengths = make(shape, v.shape[0].factor)
		for axis := range lengths {
			lengths[axis] = c.newSize()
		}
	}
	return lengths
}

// newShape is lengths for a shape that has no special entries.
func (c *call) newShape(v *value) shape {
	lengths := c.lengths(v)
	for _, length := range lengths {
		if length.factor < 0 {
			return nil
		}
	}
	return lengths
}

func (c *call) constantOfShape() *value {
	v := &value{kind: arrayfile.Float32, shape: c.newShape(c.in[0]), fill: &element{}}
	if c.has("value") {
		t := c.tensor(c.node.label(), c.last(c.attribute("value"), attributeTensor).span)
		if c.err != nil || t.Shape.Elements() != 1 {
			return nil
		}
		numbers, err := arrayfile.Values[float64](t)
		if err != nil {
			return nil
		}
		v.kind, v.fill.number = t.Type, numbers[0]
	}
	return v
}

// constantFill is what PyTorch wrote for zeros before opset 9.
func (c *call) constantFill() *value {
	v := &value{kind: elementType(c.intOr("dtype", 1)), fill: &element{number: c.float("value")}}
	if c.intOr("input_as_shape", 0) != 0 && !c.has("extra_shape") {
		v.shape = c.newShape(c.in[0])
	}
	return v
}

// constantLists has the attributes by which a Constant node gives numbers without a tensor.
var constantLists = map[string]struct {
	list
	element  arrayfile.Element
	isScalar bool
}{
	"value_float":  {list{attributeFloat, protowire.Fixed32Type}, arrayfile.Float32, true},
	"value_floats": {list{attributeFloats, protowire.Fixed32Type}, arrayfile.Float32, false},
	"value_int":    {list{attributeInt, protowire.VarintType}, arrayfile.Int64, true},
	"value_ints":   {list{attributeInts, protowire.VarintType}, arrayfile.Int64, false},
}

func (c *call) constantNode() (v *value) {
	if len(c.attributes) != 1 || len(c.node.outputs) != 1 {
		return nil
	}
	name, a := c.node.outputs[0], c.attributes[0]
	if numbers, ok := constantLists[a.name]; ok {
		v = c.load(name, a.span, func(name string, message span) *arrayfile.Tensor {
			return c.listedTensor(name, message, numbers.list, numbers.element, numbers.isScalar)
		})
	} else if f := c.last(a.span, attributeTensor); f.length() > 0 {
		v = c.load(name, f.span, c.tensor)
	} else if f := c.last(a.span, attributeSparseTensor); f.length() > 0 {
		v = c.load(name, f.span, c.sparseTensor)
	}
	if v != nil && v.fill != nil {
		c.plumbing = append(c.plumbing, v.tensor)
	}
	return v
}
