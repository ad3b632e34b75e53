package onnx

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// call is a node with its inputs found, and with the attributes that it takes from its function.
type call struct {
	*evaluator
	node       *node
	scope      *scope
	in         []*value // nil for one that is left out
	attributes []attribute
}

func (c *call) input(index int) *value {
	if index >= len(c.in) {
		return nil
	}
	return c.in[index]
}

func findAttribute(attributes []attribute, name string) *attribute {
	for i := range attributes {
		if attributes[i].name == name {
			return &attributes[i]
		}
	}
	return nil
}

func (c *call) has(name string) bool { return findAttribute(c.attributes, name) != nil }

// attribute gives an attribute's message, which is empty if there is none.
func (c *call) attribute(name string) span {
	if a := findAttribute(c.attributes, name); a != nil {
		return a.span
	}
	return span{}
}

// holding is attribute for one that must hold nothing but a given field. Writers may leave a 0 out.
func (c *call) holding(name string, id protowire.Number) span {
	for f := range c.fields(c.attribute(name)) {
		if f.id != id && f.id >= attributeFloat && f.id <= attributeGraphs {
			c.fail("the attribute %s of the %v node %s has the wrong type", name, c.node.operator, c.node.label())
		}
	}
	return c.attribute(name)
}

func (c *call) numbersOf(name string, id protowire.Number, kind protowire.Type) []uint64 {
	if !c.has(name) {
		return nil
	}
	numbers := []uint64{}
	for bits := range c.numbers(c.holding(name, id), id, kind) {
		if numbers = append(numbers, bits); len(numbers) > maxList {
			return nil
		}
	}
	return numbers
}

func (c *call) intOr(name string, usual int) int {
	if !c.has(name) {
		return usual
	}
	return int(c.last(c.holding(name, attributeInt), attributeInt).bits)
}

func (c *call) float(name string) float64 {
	return float64(math.Float32frombits(uint32(c.last(c.holding(name, attributeFloat), attributeFloat).bits)))
}

func (c *call) floats(name string) (floats []float64) {
	for _, bits := range c.numbersOf(name, attributeFloats, protowire.Fixed32Type) {
		floats = append(floats, float64(math.Float32frombits(uint32(bits))))
	}
	return floats
}

func (c *call) string(name string) string {
	return c.textOf(c.holding(name, attributeString), attributeString)
}

func (c *call) strings(name string) (texts []string) {
	for f := range c.fields(c.holding(name, attributeStrings)) {
		if f.id == attributeStrings {
			texts = append(texts, c.text(f))
		}
	}
	return texts
}

// ints gives an attribute's integers, or nil.
func (c *call) ints(name string) []int {
	numbers := c.numbersOf(name, attributeInts, protowire.VarintType)
	if numbers == nil {
		return nil
	}
	integers := make([]int, len(numbers))
	for i, bits := range numbers {
		integers[i] = int(bits)
	}
	return integers
}

// setting gives integers that early opsets have as an attribute, and later ones as an input. They
// are nil if they are not given, or not known.
func (c *call) setting(name string, index int) (integers []int, isGiven bool) {
	if v := c.input(index); v != nil {
		return c.integers(v), true
	}
	return c.ints(name), c.has(name)
}
