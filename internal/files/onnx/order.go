package onnx

import (
	"maps"
	"slices"
)

// order puts each node after those that it depends on, and finds what the graph captures. The
// standard asks for that order, but some converters do not keep to it, and ONNX Runtime forgives them.
func (p *parser) order(g *graph) {
	producers := p.producers(g)
	captured := map[string]bool{}
	producer := func(name string) *node {
		n, isLocal := producers[name]
		if !isLocal && name != "" {
			captured[name] = true
		}
		return n
	}
	type visit struct {
		*node
		needs []string
	}
	placed := make(map[*node]bool, len(g.nodes)) // false while it is on the path
	ordered := make([]*node, 0, len(g.nodes))
	var path []visit
	enter := func(n *node) {
		if isPlaced, isSeen := placed[n]; !isSeen {
			placed[n], path = false, append(path, visit{n, n.needs()})
		} else if !isPlaced {
			p.fail("the graph has a cycle through the %v node %s", n.operator, n.label())
		}
	}
	for _, n := range g.nodes {
		for enter(n); len(path) > 0 && p.err == nil; {
			top := &path[len(path)-1]
			if len(top.needs) == 0 {
				placed[top.node], ordered, path = true, append(ordered, top.node), path[:len(path)-1]
				continue
			}
			need := producer(top.needs[0])
			if top.needs = top.needs[1:]; need != nil {
				enter(need)
			}
		}
	}
	for _, name := range g.outputs {
		producer(name)
	}
	g.nodes, g.captures = ordered, slices.Sorted(maps.Keys(captured))
}

// producers has every value that a graph defines. An input or an initializer has no node.
func (p *parser) producers(g *graph) map[string]*node {
	producers := make(map[string]*node, len(g.nodes))
	define := func(name string, n *node) {
		if _, isTaken := producers[name]; isTaken {
			p.fail("two values are named %s", name)
		}
		if name != "" {
			producers[name] = n
		}
	}
	for _, t := range g.initializers {
		define(t.name, nil)
	}
	for _, name := range g.inputs {
		producers[name] = nil // an initializer may be an input as well
	}
	for _, n := range g.nodes {
		for _, name := range n.outputs {
			define(name, n)
		}
	}
	return producers
}

// needs names a node's inputs, and what its subgraphs capture.
func (n *node) needs() []string {
	needs := slices.Clip(n.inputs)
	for _, a := range n.attributes {
		for _, g := range a.graphs {
			needs = append(needs, g.captures...)
		}
	}
	return needs
}

// label is the node's name, or else that of its first output.
func (n *node) label() string {
	if n.name != "" {
		return n.name
	}
	if first := slices.IndexFunc(n.outputs, func(name string) bool { return name != "" }); first >= 0 {
		return n.outputs[first]
	}
	return n.operator.name
}
