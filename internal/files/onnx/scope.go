package onnx

import (
	"slices"
)

// scope is the values of one graph, or of one call of a function.
type scope struct {
	outer     *scope
	values    map[string]*value
	types     map[string]span
	arguments []attribute // of the function that is being called
	region    *graph      // all the nodes of a region run together, or not at all
}

func (s *scope) inner(g *graph) *scope { return &scope{outer: s, arguments: s.arguments, region: g} }

func (e *evaluator) find(s *scope, name string) *value {
	if name == "" {
		return nil
	}
	for ; s != nil; s = s.outer {
		if v, ok := s.values[name]; ok {
			return v
		}
	}
	e.fail("the graph uses %s, which nothing defines", name)
	return nil
}

func (e *evaluator) findAll(s *scope, names []string) []*value {
	values := make([]*value, len(names))
	for i, name := range names {
		values[i] = e.find(s, name)
	}
	return values
}

// graph evaluates a graph in a new scope, and gives its outputs. Inputs beyond those given are left out.
func (e *evaluator) graph(g *graph, s *scope, inputs []*value) []*value {
	e.depth++
	defer func() { e.depth-- }()
	if e.depth > maxDepth {
		e.fail("subgraphs and function calls are nested more than %d deep", maxDepth)
	}
	s.values, s.types = make(map[string]*value, len(g.nodes)), g.types
	for i, name := range g.inputs {
		if s.values[name] = nil; i < len(inputs) && inputs[i] != nil {
			if s.values[name] = inputs[i]; inputs[i].id == 0 {
				e.settle(inputs[i], g.types[name])
			}
		}
	}
	for _, t := range g.initializers {
		read := e.tensor
		if t.isSparse {
			read = e.sparseTensor
		}
		s.values[t.name] = e.load(t.name, t.span, read)
	}
	for _, n := range g.nodes {
		if e.calls++; e.calls > maxEntries {
			e.fail("the model's functions expand to more than %d nodes", maxEntries)
		}
		c := call{evaluator: e, node: n, scope: s, in: e.findAll(s, n.inputs), attributes: e.resolve(s, n.attributes)}
		if e.err != nil {
			return nil
		}
		for i, v := range c.evaluate() {
			s.values[n.outputs[i]] = v
		}
	}
	return e.findAll(s, g.outputs)
}

// resolve replaces references by the function's arguments, and drops those that are not given.
func (e *evaluator) resolve(s *scope, attributes []attribute) (resolved []attribute) {
	for _, a := range attributes {
		if a.reference == "" {
			resolved = append(resolved, a)
		} else if given := findAttribute(s.arguments, a.reference); given != nil {
			e.spend(given.length())
			resolved = append(resolved, attribute{name: a.name, graphs: given.graphs, span: given.span})
		}
	}
	return resolved
}

func (c *call) inline(fn *function) []*value {
	c.spend(fn.bytes)
	s := &scope{arguments: slices.Concat(c.attributes, fn.defaults), region: c.scope.region}
	return c.complete(c.graph(&fn.graph, s, c.in), nil)
}

// subgraphs looks through the bodies of a Loop, a Scan or the like, and gives what they put out.
func (c *call) subgraphs() (outputs []*value) {
	from := dependence{onInput: true} // at least, they change from one turn to the next
	for _, v := range c.in {
		if v != nil {
			from.add(v.dependence)
		}
	}
	for _, a := range c.attributes {
		for _, g := range a.graphs {
			inputs := make([]*value, len(g.inputs))
			for i, name := range g.inputs {
				inputs[i] = &value{why: "comes from " + name + ", an input of a subgraph", dependence: from}
			}
			outputs = append(outputs, c.graph(g, c.scope.inner(g), inputs)...)
		}
	}
	escape(outputs...)
	return outputs
}

// branch goes through both sides of an If, since either may hold an RNN.
func (c *call) branch() []*value {
	var sides [2][]*value
	for i, name := range [...]string{"then_branch", "else_branch"} {
		if a := findAttribute(c.attributes, name); a != nil && len(a.graphs) == 1 {
			sides[i] = c.graph(a.graphs[0], c.scope.inner(a.graphs[0]), nil)
		}
		if len(sides[i]) != len(c.node.outputs) || slices.Contains(sides[i], nil) {
			c.fail("the If node %s has no %s that gives its outputs", c.node.label(), name)
			return nil
		}
	}
	if condition := c.integers(c.input(0)); len(condition) == 1 {
		return sides[1-min(uint(condition[0]), 1)]
	}
	either := make([]*value, len(c.node.outputs))
	for i, a := range sides[0] {
		switch b := sides[1][i]; {
		case a == b:
			either[i] = a
		case a.isZero() && b.isZero():
			either[i] = &value{kind: a.kind, fill: a.fill}
		default:
			escape(a, b)
			either[i] = &value{why: "depends on the branch that the If node " + c.node.label() + " takes", dependence: a.dependence}
			either[i].add(b.dependence)
		}
	}
	return c.complete(either, c.in)
}
