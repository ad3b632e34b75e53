package onnx

import (
	"slices"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

// maxSizes is the most integers in a tensor that is taken for a shape, or for axes, and read at once.
const maxSizes = 64

// value is what is known of a tensor before the model runs. Two values that are one pointer are equal.
type value struct {
	id    int
	kind  arrayfile.Element // empty if it is unknown
	shape shape
	axes  map[int]size // the symbols that were handed out for an unknown shape

	// Of a constant:
	data      *constant // in the kept shape
	fill      *element  // if every element is the same; the shape may then be unknown
	known     []element // the data, if it has been read
	tensor    string    // the name of the file's tensor that it is
	from      []*value
	isScanned bool // for zeros

	// Of any other:
	carried   *carried
	isSwapped bool   // a Transpose has just exchanged the first two of its three axes
	shapeOf   *value // it lists the axes of a value of unknown rank
	why       string // it is not constant; this fits after its name
	dependence
}

// dependence is what a value's elements come from, leaving aside its shape.
type dependence struct {
	onInput   bool
	onWeights bool
	onLayers  int // it comes from no recurrent node but the first so many
}

func (d *dependence) add(e dependence) {
	*d = dependence{d.onInput || e.onInput, d.onWeights || e.onWeights, max(d.onLayers, e.onLayers)}
}

func (v *value) isConstant() bool { return v.data != nil || v.fill != nil }

func (v *value) isZero() bool { return v.fill != nil && *v.fill == element{} }

// findZeros sets the fill of one of the file's tensors that is all zeros.
func (v *value) findZeros() {
	if v.tensor == "" || v.data == nil || v.isScanned {
		return
	}
	v.isScanned = true
	chunk := make([]element, min(v.data.count, shortRun))
	for start := 0; start < v.data.count; start += len(chunk) {
		chunk = chunk[:min(len(chunk), v.data.count-start)]
		if v.data.read(chunk, start) != nil || slices.ContainsFunc(chunk, func(x element) bool { return x != element{} }) {
			return
		}
	}
	v.fill = &element{}
}

// isSizes reports whether the value is small and integral enough to be a shape, axes or indices.
func (v *value) isSizes() bool {
	isInteger := v.kind == arrayfile.Int64 || v.kind == arrayfile.Int32 || v.kind == arrayfile.Bool
	return isInteger && v.shape.isFixed() && v.shape.elements().factor <= maxSizes
}

// sizes gives the elements of a small constant, or nil.
func (v *value) sizes() shape {
	if v == nil || v.known == nil {
		return nil
	}
	sizes := make(shape, len(v.known))
	for i, x := range v.known {
		sizes[i] = x.size()
	}
	return sizes
}

// integers gives the elements of a constant with no symbols, or nil.
func (e *evaluator) integers(v *value) []int {
	if v == nil || v.data == nil || v.data.count > maxList || v.kind.IsFloat() || !v.shape.isFixed() {
		return nil
	}
	elements, err := e.readNow(v.data)
	if err != nil || slices.ContainsFunc(elements, func(x element) bool { return !x.size().isFixed() }) {
		return nil
	}
	integers := make([]int, len(elements))
	for i, x := range elements {
		integers[i] = x.size().factor
	}
	return integers
}

// tensorsBehind names the file's tensors that constants are computed from.
func tensorsBehind(values []*value) (names []string) {
	seen := map[*value]bool{nil: true}
	for len(values) > 0 {
		v := values[len(values)-1]
		if values = values[:len(values)-1]; !seen[v] {
			seen[v], values = true, append(values, v.from...)
			if v.tensor != "" {
				names = append(names, v.tensor)
			}
		}
	}
	return names
}
