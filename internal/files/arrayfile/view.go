package arrayfile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
)

// View gives the tensor whose element at an index is t's at offset + index·strides.
func (t *Tensor) View(offset int, shape Shape, strides []int) *Tensor {
	if len(strides) != len(shape) || shape.Elements() < 0 {
		return t.faulty(shape, "%s has shape %v and strides %v, which make no tensor", t.Name, shape, Shape(strides))
	}
	if shape.Elements() == 0 {
		return t.Part(0, shape)
	}
	axes, span, isContiguous := viewAxes(shape, strides)
	switch end := checked.Add(offset, span); {
	case end < 0 || end > t.Shape.Elements():
		return t.faulty(shape, "%s has shape %v, which reaches beyond the %d elements that are stored for it", t.Name, shape, t.Shape.Elements())
	case isContiguous:
		return t.Part(offset, shape)
	}
	stored := t.Part(offset, Shape{span})
	view := *stored
	view.Shape, view.Passed = shape, max(t.Passed, stored.Bytes())
	view.Open = func() (io.Reader, error) { return gather(stored, axes, view.Bytes()) }
	view.Fault = cmp.Or(view.Fault, CheckExpansion(t.Name, view.Bytes(), stored.Bytes()))
	return &view
}

// ColumnMajor gives the tensor that t's elements make if they are in Fortran's order.
func (t *Tensor) ColumnMajor() *Tensor {
	strides, stride := make([]int, len(t.Shape)), 1
	for i, length := range t.Shape {
		strides[i], stride = stride, checked.Mul(stride, length)
	}
	return t.View(0, t.Shape, strides)
}

func (t *Tensor) faulty(shape Shape, format string, args ...any) *Tensor {
	return &Tensor{Name: t.Name, Type: t.Type, Shape: shape, Fault: cmp.Or(t.Fault, fmt.Errorf(format, args...))}
}

// axis has the strides of one axis in the storage and in the row-major result.
type axis struct{ length, from, to int }

// viewAxes gives the axes that are longer than 1, in the order of their strides in the storage, and the
// elements from the view's first to its last.
func viewAxes(shape Shape, strides []int) (axes []axis, span int, isContiguous bool) {
	span, isContiguous = 1, true
	to := 1
	for i, length := range slices.Backward(shape) {
		if length > 1 {
			axes = append(axes, axis{length, strides[i], to})
			span, isContiguous = checked.Add(span, checked.Mul(length-1, strides[i])), isContiguous && strides[i] == to
			to *= length
		}
	}
	slices.SortStableFunc(axes, func(a, b axis) int { return cmp.Compare(a.from, b.from) })
	return axes, span, isContiguous
}

// goesBack reports whether counting through the axes ever returns to an earlier element.
func goesBack(axes []axis) bool {
	last := 0
	for _, a := range axes {
		if a.from < last {
			return true
		}
		last += (a.length - 1) * a.from
	}
	return false
}

// gather reads a view in the storage's order, through a window, so that a few columns of a large
// matrix take little memory.
func gather(stored *Tensor, axes []axis, viewBytes int) (io.Reader, error) {
	size, windowBytes := stored.Type.Size(), stored.Bytes()
	if !goesBack(axes) {
		windowBytes = min(windowBytes, chunkElements*size)
	}
	memory, err := allocate[byte](checked.Add(viewBytes, windowBytes), viewBytes)
	if err != nil {
		return nil, err
	}
	in, err := stored.Open()
	if err != nil {
		return nil, err
	}
	view, window := memory[:viewBytes], memory[viewBytes:]
	index := make([]int, len(axes))
	var from, to, windowStart, windowEnd int
	for range viewBytes / size {
		if from >= windowEnd {
			if err := Skip(in, from-windowEnd); err != nil {
				return nil, err
			}
			windowStart, windowEnd = from, min(from+windowBytes, stored.Bytes())
			if _, err := io.ReadFull(in, window[:windowEnd-windowStart]); err != nil {
				return nil, err
			}
		}
		copy(view[to:to+size], window[from-windowStart:])
		for i, a := range axes {
			from, to = from+a.from*size, to+a.to*size
			if index[i]++; index[i] < a.length {
				break
			}
			index[i], from, to = 0, from-a.length*a.from*size, to-a.length*a.to*size
		}
	}
	return bytes.NewReader(view), checkEnd(in)
}
