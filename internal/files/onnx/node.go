package onnx

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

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
	sources := c.in
	if id.domain == "" && strings.HasPrefix(id.name, "Random") {
		// Like an input, noise is new at each run, so a state that is made of it is the caller's to give.
		sources = append(slices.Clip(sources), &value{dependence: dependence{onInput: true, onWeights: true}})
	}
	escape(sources...)
	c.skip(sources)
	return c.complete(nil, slices.Concat(sources, c.subgraphs()))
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
			} else if v.add(from); v.why == "" {
				v.why = why
			}
			v = c.settle(v, c.scope.types[c.node.outputs[i]])
		}
		outputs[i] = v
	}
	return outputs
}
