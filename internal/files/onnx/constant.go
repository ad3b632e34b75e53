package onnx

import (
	"fmt"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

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
	cost  int // the operators behind one element, which bounds both the time and the depth of a read
	read  func(dst []element, start int) error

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

func stored(t *arrayfile.Tensor) *constant {
	return &constant{count: t.Shape.Elements(), cost: 1, read: func(dst []element, start int) error {
		numbers := make([]float64, len(dst))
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

// room bounds the elements that a model's constants hold in memory.
type room struct {
	most atomic.Int64
	used atomic.Int64
}

// inRuns gives a way to read so many elements at a time, for a result that takes so many in all.
// For short runs the constant is held in memory, unless a few are picked straight from the file.
func (r *room) inRuns(c *constant, run, taken int) func([]element, int) error {
	if run >= min(shortRun, taken) || c.cost == 1 && c.count/8 > taken {
		return c.read
	}
	return func(dst []element, start int) error {
		c.once.Do(func() {
			if most := r.most.Load(); int64(c.count) > most || r.used.Add(int64(c.count)) > most {
				c.holdErr = fmt.Errorf("rearranging it would hold more than %d numbers in memory", most)
			} else {
				c.held, c.holdErr = c.all()
			}
		})
		if c.holdErr == nil {
			copy(dst, c.held[start:])
		}
		return c.holdErr
	}
}

// picked is runs of a source, each from where locate says.
func (r *room) picked(source *constant, count, run int, locate func(run int) int) *constant {
	read := r.inRuns(source, run, count)
	return &constant{count: count, cost: source.cost + 1, read: func(dst []element, start int) error {
		for len(dst) > 0 {
			length := min(len(dst), run-start%run)
			if err := read(dst[:length], locate(start/run)+start%run); err != nil {
				return err
			}
			dst, start = dst[length:], start+length
		}
		return nil
	}}
}

func stridesOf(lengths arrayfile.Shape) []int {
	strides := make([]int, len(lengths))
	for axis, stride := len(lengths)-1, 1; axis >= 0; axis-- {
		strides[axis], stride = stride, stride*lengths[axis]
	}
	return strides
}

// strided is a view of a source, which serves for slicing, transposing and repeating.
func (r *room) strided(source *constant, offset int, lengths arrayfile.Shape, strides []int) *constant {
	run, outer := 1, len(lengths)
	for ; outer > 0 && (lengths[outer-1] == 1 || strides[outer-1] == run); outer-- {
		run *= lengths[outer-1]
	}
	if outer == 0 && offset == 0 && run == source.count {
		return source
	}
	return r.picked(source, lengths.Elements(), run, func(index int) int {
		at := offset
		for axis := outer - 1; axis >= 0; axis-- {
			at, index = at+index%lengths[axis]*strides[axis], index/lengths[axis]
		}
		return at
	})
}

// broadcast repeats a source along the axes that it lacks, or has with length 1.
func (r *room) broadcast(source *constant, from, to arrayfile.Shape) *constant {
	strides := make([]int, len(to))
	for axis, stride := range stridesOf(from) {
		if from[axis] != 1 {
			strides[len(to)-len(from)+axis] = stride
		}
	}
	return r.strided(source, 0, to, strides)
}

// joined has so many rows, each with a row of every source in turn. No source is empty.
func (r *room) joined(sources []*constant, rows int) *constant {
	ends := make([]int, len(sources))
	reads := make([]func([]element, int) error, len(sources))
	width, cost := 0, 0
	for i, source := range sources {
		width, cost = width+source.count/rows, max(cost, source.cost)
		ends[i], reads[i] = width, r.inRuns(source, source.count/rows, source.count)
	}
	return &constant{count: rows * width, cost: cost + 1, read: func(dst []element, start int) error {
		for len(dst) > 0 {
			row, column := start/width, start%width
			i := sort.SearchInts(ends, column+1)
			length := min(len(dst), ends[i]-column)
			if err := reads[i](dst[:length], (row+1)*(sources[i].count/rows)-(ends[i]-column)); err != nil {
				return err
			}
			dst, start = dst[length:], start+length
		}
		return nil
	}}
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
