package onnx

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

// evaluator works out the values of a model, and gathers its tensors and recurrent nodes.
type evaluator struct {
	*store
	*room
	functions map[operatorID]*function

	tensors  namespace[arrayfile.Tensor]
	plumbing []string // the tensors that are shapes, axes or lone numbers, and no weights
	layers   []*layer
	skipped  map[string]bool // the operators that compute on the model's inputs

	loaded     map[int]*value      // by the place in the file
	results    map[string][]*value // by the operator and all that it was given
	literals   map[string]*value   // by content
	dimensions map[string]size     // by the name that declarations use

	lastID                int
	lastSymbol            symbol
	depth, calls, inlined int
}

func newEvaluator(s *store, functions map[operatorID]*function) *evaluator {
	return &evaluator{
		store: s, room: &room{}, functions: functions, tensors: newNamespace[arrayfile.Tensor](), skipped: map[string]bool{},
		loaded: map[int]*value{}, results: map[string][]*value{}, literals: map[string]*value{}, dimensions: map[string]size{},
	}
}

// mostElements bounds a constant and an RNN, in step with the bytes that the files hold. It leaves
// room for weights that are used several times.
func (e *evaluator) mostElements() int { return 1<<16 + 2*e.held }

func (e *evaluator) run(main *graph) {
	e.allowRoom()
	inputs := make([]*value, len(main.inputs))
	for i, name := range main.inputs {
		inputs[i] = &value{why: "comes from the graph's input " + name, dependence: dependence{onInput: true}}
	}
	escape(e.graph(main, &scope{region: main}, inputs)...)
	e.allowRoom()
}

func (e *evaluator) allowRoom() { e.most.Store(int64(min(e.mostElements(), 1<<26))) }

func (e *evaluator) newSize() size {
	e.lastSymbol++
	return size{1, product{e.lastSymbol}}
}

// length gives the length of an axis, which is the same symbol each time if the shape is unknown.
func (e *evaluator) length(v *value, axis int) size {
	if axis, ok := axisOf(axis, len(v.shape)); ok {
		return v.shape[axis]
	}
	if _, ok := v.axes[axis]; !ok {
		if v.axes == nil {
			v.axes = map[int]size{}
		}
		v.axes[axis] = e.newSize()
	}
	return v.axes[axis]
}

// evaluate gives a value for each of a node's outputs.
func (c *call) evaluate() []*value {
	id := c.node.operator
	if fn := c.functions[id]; fn != nil && id.domain != "" {
		return c.inline(fn)
	}
	if id.domain == "" {
		switch id.name {
		case "Constant":
			return c.complete([]*value{c.constantNode()}, nil)
		case "If":
			return c.branch()
		}
		if op, ok := operators[id.name]; ok && c.input(0) != nil {
			return c.apply(op)
		}
	}
	if isRecurrent(id) {
		return c.recurrent()
	}
	escape(c.in...)
	c.skip(c.in)
	return c.complete(nil, slices.Concat(c.in, c.subgraphs()))
}

// apply gives the same values for the same question, so that equal constants can be told by their pointers.
func (c *call) apply(op operator) []*value {
	key := c.key()
	if results, ok := c.results[key]; ok {
		return results
	}
	sources := c.in[:min(op.sources, len(c.in))]
	results := c.complete(op.compute(c), sources)
	if !slices.ContainsFunc(results, func(v *value) bool { return v.carried != nil }) {
		escape(sources...)
	}
	if !op.onlyArranges {
		c.skip(sources)
	}
	if key != "" {
		c.results[key] = results
	}
	return results
}

func (c *call) key() string {
	const mostAttributeBytes = 256
	key := fmt.Append(nil, c.node.operator.name, " ", len(c.node.outputs))
	for _, v := range c.in {
		if key = append(key, ' '); v != nil {
			key = strconv.AppendInt(key, int64(v.id), 36)
		}
	}
	for _, a := range c.attributes {
		if a.length() > mostAttributeBytes {
			return ""
		}
		key = fmt.Appendf(key, ",%q%d:%s", a.name, a.length(), c.bytes(a.span))
	}
	return string(key)
}

// skip notes that the node is left out, if it computes on the model's inputs.
func (c *call) skip(sources []*value) {
	if slices.ContainsFunc(sources, func(v *value) bool { return v != nil && v.onInput }) {
		c.skipped[c.node.operator.String()] = true
	}
}

// complete gives a value for each output, from those that an operator could work out.
func (c *call) complete(results, sources []*value) []*value {
	var from dependence
	why := ""
	for _, source := range sources {
		if source != nil {
			if from.add(source.dependence); why == "" {
				why = source.why
			}
		}
	}
	if why == "" {
		why = "is computed by " + c.node.operator.String() + ", which is not evaluated in this form"
	}
	outputs := make([]*value, len(c.node.outputs))
	copy(outputs, results)
	for i, v := range outputs {
		if v == nil {
			v = &value{}
		}
		if v.id == 0 {
			if v.isConstant() {
				v.from, v.onWeights = sources, from.onWeights
			} else if v.dependence.add(from); v.why == "" {
				v.why = why
			}
			v = c.settle(v, c.scope.types[c.node.outputs[i]])
		}
		outputs[i] = v
	}
	return outputs
}

// settle finishes a new value, with what its graph declares of it.
func (e *evaluator) settle(v *value, declared span) *value {
	e.lastID++
	v.id = e.lastID
	if len(v.shape) > maxRank {
		v.shape, v.data, v.carried = nil, nil, nil
	}
	for axis, length := range v.shape {
		if length.of == unknown {
			v.shape = v.shape.with(axis, e.newSize())
		}
	}
	if !v.isConstant() && v.carried == nil {
		e.declare(v, declared)
	}
	switch count := v.shape.kept().Elements(); {
	case v.fill != nil && v.shape != nil && count >= 0:
		v.data = repeated(*v.fill, count)
	case v.data == nil:
	case count < 0 || count > e.mostElements():
		v.data, v.why = nil, fmt.Sprintf("comes from a constant of shape %v, which is out of proportion to the file", v.shape.kept())
	case v.data.cost > maxCost:
		v.data, v.why = nil, fmt.Sprintf("is computed by more than %d operators", maxCost)
	}
	return e.readIfSmall(v)
}

// readIfSmall reads shapes, axes and lone numbers, on which later operators depend.
func (e *evaluator) readIfSmall(v *value) *value {
	if v.data == nil || !v.isSizes() && v.data.count != 1 {
		return v
	}
	elements, err := v.data.all()
	if err != nil {
		return v // the fault is told to whoever needs the elements
	}
	for i, x := range elements {
		if x.of == unknown {
			elements[i] = e.newSize().element()
		}
	}
	if v.data = literal(elements); len(elements) == 1 {
		v.fill = &elements[0]
	}
	if !v.isSizes() {
		return v
	}
	v.known = elements
	key := fmt.Sprint(v.kind, v.shape, elements)
	if e.literals[key] == nil {
		e.literals[key] = v
	}
	return e.literals[key]
}

// declare adds what a TypeProto.Tensor says to what is known.
func (e *evaluator) declare(v *value, tensorType span) {
	if code := e.last(tensorType, typeElement); v.kind == "" && code.bits != 0 {
		v.kind = elementType(int(code.bits))
	}
	switch declared := e.declaredShape(tensorType); {
	case v.shape == nil:
		v.shape = declared
	case len(declared) == len(v.shape):
		for axis, length := range declared {
			if length.isFixed() && !v.shape[axis].isFixed() {
				v.shape = v.shape.with(axis, length)
			}
		}
	}
}

func (e *evaluator) declaredShape(tensorType span) shape {
	message := e.last(tensorType, typeShape)
	if message.id == 0 {
		return nil
	}
	declared := shape{}
	for dim := range e.fields(message.span) {
		if len(declared) == maxRank || dim.id != shapeDim {
			return nil
		}
		length, name := int(e.last(dim.span, dimValue).bits), e.textOf(dim.span, dimName)
		switch {
		case length > 0:
			declared = append(declared, fixed(length))
		case name == "" || name == "?" || name == "None": // converters write these for any unknown length
			declared = append(declared, e.newSize())
		default:
			if _, ok := e.dimensions[name]; !ok {
				e.dimensions[name] = e.newSize()
			}
			declared = append(declared, e.dimensions[name])
		}
	}
	return declared
}

// load gives the value of a tensor in the file, and lists the tensor once, however often its function is called.
func (e *evaluator) load(name string, at span, read func(string, span) *arrayfile.Tensor) *value {
	if v := e.loaded[at.start]; v != nil {
		return v
	}
	t := read(name, at)
	v := &value{kind: t.Type, shape: fixedShape(t.Shape...), tensor: e.tensors.add(name, t)}
	if err := t.Check(); err != nil {
		v.why = "cannot be read: " + err.Error()
	} else if e.err == nil {
		v.data = stored(t)
	}
	if v.isSizes() {
		e.plumbing = append(e.plumbing, v.tensor)
	}
	v.onWeights = t.Type.IsFloat() && t.Shape.Elements() > 1
	e.loaded[at.start] = e.settle(v, span{})
	return e.loaded[at.start]
}

// escape notes that values are used in another way than as the next layer's input.
func escape(values ...*value) {
	for _, v := range values {
		if v != nil && v.carried != nil {
			v.carried.from.escapes = true
		}
	}
}
