package onnx

import (
	"fmt"
	"math"
	"sort"
	"sync/atomic"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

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
	return r.holding(c)
}

func (r *room) take(count int) error {
	if most := r.most.Load(); int64(count) > most || r.used.Add(int64(count)) > most {
		return fmt.Errorf("computing it would hold more than %d numbers in memory", most)
	}
	return nil
}

// holding gives a way to read a constant that computes all of it, once.
func (r *room) holding(c *constant) func([]element, int) error {
	return func(dst []element, start int) error {
		c.once.Do(func() {
			if c.holdErr = r.take(c.count); c.holdErr == nil {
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

// norms gives the Euclidean norm of each of so many rows.
func (r *room) norms(source *constant, rows int) *constant {
	width := source.count / rows
	each := &constant{count: rows, read: func(dst []element, start int) error {
		if err := r.take(len(dst) * width); err != nil { // as if the rows were held, to bound the time
			return err
		}
		chunk := make([]element, min(width, chunkElements))
		for i := range dst {
			var squares element
			for column := 0; column < width; column += len(chunk) {
				part := chunk[:min(len(chunk), width-column)]
				if err := source.read(part, (start+i)*width+column); err != nil {
					return err
				}
				for _, x := range part {
					if squares.number += x.number * x.number; !x.isFixed() {
						squares.of = unknown
					}
				}
			}
			dst[i] = element{math.Sqrt(squares.number), squares.of}
		}
		return nil
	}}
	return &constant{count: rows, cost: source.cost + 1, read: r.holding(each)}
}
