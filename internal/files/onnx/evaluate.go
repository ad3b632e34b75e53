package onnx

import (
	"fmt"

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

	lastID              int
	lastSymbol          symbol
	depth, calls, spent int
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

// spend counts work that the file's size does not bound by itself: the bytes of a function at each
// call, and the numbers that are computed on the way through the graph.
func (e *evaluator) spend(steps int) {
	if e.spent += steps; e.spent > 1<<20+16*e.held {
		e.fail("the model's functions and constants expand out of proportion to its %d bytes", e.held)
	}
}

func (e *evaluator) readNow(c *constant) ([]element, error) {
	e.spend(c.count * c.cost)
	return c.all()
}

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
	elements, err := e.readNow(v.data)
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
