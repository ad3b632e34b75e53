package onnx

import (
	"slices"
	"sync"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

const (
	chunkElements = 4096 // are computed at a time
	shortRun      = 64   // elements, below which a read costs more than its elements do
)

// constant is row-major elements that are computed when they are read, and only those that are.
// Any number of goroutines may read it.
type constant struct {
	count int
	cost  int                                  // the operators behind one element, which bounds both the time and the depth of a read
	read  func(dst []element, start int) error // of up to chunkElements

	once    sync.Once
	held    []element
	holdErr error
}

func literal(elements []element) *constant {
	return &constant{count: len(elements), cost: 1, read: func(dst []element, start int) error {
		copy(dst, elements[start:])
		return nil
	}}
}

func repeated(x element, count int) *constant {
	return &constant{count: count, cost: 1, read: func(dst []element, _ int) error {
		for i := range dst {
			dst[i] = x
		}
		return nil
	}}
}

var scratches = sync.Pool{New: func() any { return new([chunkElements]float64) }}

func stored(t *arrayfile.Tensor) *constant {
	return &constant{count: t.Shape.Elements(), cost: 1, read: func(dst []element, start int) error {
		scratch := scratches.Get().(*[chunkElements]float64)
		defer scratches.Put(scratch)
		numbers := scratch[:len(dst)]
		err := arrayfile.ReadTensor(numbers, t.Part(start, arrayfile.Shape{len(dst)}))
		for i, number := range numbers {
			dst[i] = element{number: number}
		}
		return err
	}}
}

func (c *constant) all() ([]element, error) {
	elements := make([]element, c.count)
	for start := 0; start < c.count; start += chunkElements {
		if err := c.read(elements[start:min(c.count, start+chunkElements)], start); err != nil {
			return nil, err
		}
	}
	return elements, nil
}

// combined applies a function to the elements of sources of one shape.
func combined(sources []*constant, apply func([]element) element) *constant {
	cost := 1
	for _, source := range sources {
		cost += source.cost
	}
	return &constant{count: sources[0].count, cost: cost, read: func(dst []element, start int) error {
		columns := [][]element{dst}
		for range sources[1:] {
			columns = append(columns, slices.Clone(dst))
		}
		for i, source := range sources {
			if err := source.read(columns[i], start); err != nil {
				return err
			}
		}
		operands := make([]element, len(sources))
		for at := range dst {
			for i, column := range columns {
				operands[i] = column[at]
			}
			dst[at] = apply(operands)
		}
		return nil
	}}
}
