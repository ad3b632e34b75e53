package onnx

import "slices"

// graph is a main graph, a subgraph or a function's body, with its tensors and attributes left in the file.
type graph struct {
	nodes           []*node // each after those that it depends on
	initializers    []initializer
	inputs, outputs []string
	types           map[string]span // the values that are declared
	captures        []string        // the values that it takes from the graphs around it
}

type initializer struct {
	name     string
	isSparse bool
	span
}

// operatorID has an empty domain for the standard operators.
type operatorID struct{ domain, name, overload string }

func (id operatorID) String() string {
	if id.domain == "" {
		return id.name
	}
	return id.domain + "." + id.name
}

type node struct {
	name            string
	operator        operatorID
	inputs, outputs []string
	attributes      []attribute
}

type attribute struct {
	name      string
	reference string // to an attribute of the function that the node is in
	graphs    []*graph
	span
}

type function struct {
	graph
	defaults []attribute
	bytes    int
}

type parser struct {
	*wire
	depth, entries int
}

func (p *parser) model() (main *graph, functions map[operatorID]*function) {
	functions = map[operatorID]*function{}
	for f := range p.fields(p.whole()) {
		switch f.id {
		case modelGraph:
			if main != nil {
				p.fail("the file has two graphs")
			}
			main = p.graph(p.message(f))
		case modelFunction:
			id, body := p.function(p.message(f))
			if functions[id] != nil {
				p.fail("two functions are named %v", id)
			}
			functions[id] = body
		}
	}
	if main == nil {
		p.fail("the file has no graph, so it is cut off or is no ONNX model")
	}
	return main, functions
}

func (p *parser) count() {
	if p.entries++; p.entries > maxEntries {
		p.fail("the model has more than %d nodes, attributes, tensors and declarations", maxEntries)
	}
}

func (p *parser) graph(message span) *graph {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxDepth {
		p.fail("subgraphs are nested more than %d deep", maxDepth)
	}
	g := &graph{types: map[string]span{}}
	for f := range p.fields(message) {
		p.count()
		switch f.id {
		case graphNode:
			g.nodes = append(g.nodes, p.node(p.message(f)))
		case graphInitializer:
			g.initializers = append(g.initializers, initializer{p.textOf(p.message(f), tensorName), false, f.span})
		case graphSparseInitializer:
			values := p.last(p.message(f), sparseValues)
			g.initializers = append(g.initializers, initializer{p.textOf(values.span, tensorName), true, f.span})
		case graphInput:
			g.inputs = append(g.inputs, p.declare(g, f))
		case graphOutput:
			g.outputs = append(g.outputs, p.declare(g, f))
		case graphValueInfo:
			p.declare(g, f)
		}
	}
	p.order(g)
	return g
}

func (p *parser) declare(g *graph, info field) (name string) {
	name = p.textOf(p.message(info), infoName)
	g.types[name] = p.last(p.last(info.span, infoType).span, typeTensor).span
	return name
}

func (p *parser) function(message span) (id operatorID, fn *function) {
	fn = &function{bytes: message.length()}
	for f := range p.fields(message) {
		p.count()
		switch f.id {
		case functionName:
			id.name = p.text(f)
		case functionDomain:
			id.domain = p.domain(f)
		case functionOverload:
			id.overload = p.text(f)
		case functionInput:
			fn.inputs = append(fn.inputs, p.text(f))
		case functionOutput:
			fn.outputs = append(fn.outputs, p.text(f))
		case functionNode:
			fn.nodes = append(fn.nodes, p.node(p.message(f)))
		case functionDefault:
			fn.defaults = append(fn.defaults, p.attribute(p.message(f)))
		}
	}
	p.order(&fn.graph)
	return id, fn
}

func (p *parser) domain(f field) string {
	if domain := p.text(f); domain != "ai.onnx" {
		return domain
	}
	return ""
}

// maxAttributes keeps the search for one by its name short.
const maxAttributes = 256

func (p *parser) node(message span) *node {
	n := &node{}
	for f := range p.fields(message) {
		switch f.id {
		case nodeInput:
			n.inputs = append(n.inputs, p.text(f))
		case nodeOutput:
			n.outputs = append(n.outputs, p.text(f))
		case nodeName:
			n.name = p.text(f)
		case nodeOperator:
			n.operator.name = p.text(f)
		case nodeDomain:
			n.operator.domain = p.domain(f)
		case nodeOverload:
			n.operator.overload = p.text(f)
		case nodeAttribute:
			p.count()
			a := p.attribute(p.message(f))
			if slices.ContainsFunc(n.attributes, func(b attribute) bool { return b.name == a.name }) {
				p.fail("a node has two attributes named %s", a.name)
			}
			if n.attributes = append(n.attributes, a); len(n.attributes) > maxAttributes {
				p.fail("a node has more than %d attributes", maxAttributes)
			}
		}
	}
	if n.operator.name == "" {
		p.damaged(message.start)
	}
	return n
}

func (p *parser) attribute(message span) attribute {
	a := attribute{span: message}
	for f := range p.fields(message) {
		switch f.id {
		case attributeName:
			a.name = p.text(f)
		case attributeReference:
			a.reference = p.text(f)
		case attributeGraph, attributeGraphs:
			p.count()
			a.graphs = append(a.graphs, p.graph(p.message(f)))
		}
	}
	return a
}
