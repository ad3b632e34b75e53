package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

// deriver works out parameters as a module in eval mode would. Where a parameter is saved beside its
// sources it is stale, or has been through dropout, so the sources win.
type deriver struct {
	*stateDict
	used map[string]bool
	// lastType is that in which the last parameter was saved. Deriving one widens it.
	lastType descriptor.DataType
}

// maxDerivations is how many may be stacked on one parameter, as when a weight_norm's v is pruned.
const maxDerivations = 3

// has reports whether a parameter is saved in any form.
func (d *deriver) has(prefix, name string, depth int) bool {
	return d.tensors[prefix+name] != nil || len(d.under(prefix+"parametrizations."+name+".")) > 0 ||
		depth > 0 && slices.ContainsFunc([]string{"_raw", "_orig", "_v"}, func(suffix string) bool { return d.has(prefix, name+suffix, depth-1) })
}

// take gives a tensor that has been checked.
func (d *deriver) take(key string) (*arrayfile.Tensor, error) {
	t := d.tensors[key]
	if t == nil {
		return nil, fmt.Errorf("the tensor %s is missing", key)
	}
	d.used[key] = true
	return t, t.Check()
}

func (d *deriver) derive(prefix, name string, depth int) (*arrayfile.Tensor, error) {
	key := prefix + name
	hasSource := func(suffix string) bool { return depth > 0 && d.has(prefix, name+suffix, depth-1) }
	from := func(suffix string, f formula, others ...string) (*arrayfile.Tensor, error) {
		source, err := d.derive(prefix, name+suffix, depth-1)
		if err != nil {
			return nil, err
		}
		return d.apply(f, key, source, others...)
	}
	d.used[key] = true
	switch saved := d.tensors; {
	case hasSource("_raw"):
		return d.derive(prefix, name+"_raw", depth-1)
	case len(d.under(prefix+"parametrizations."+name+".")) > 0:
		return d.parametrized(key, prefix+"parametrizations."+name+".")
	case hasSource("_orig") && saved[key+"_u"] != nil:
		return from("_orig", spectralNorm, key+"_u", key+"_v")
	case hasSource("_orig") && (saved[key+"_mask"] != nil || saved[key] == nil):
		return from("_orig", pruning, key+"_mask")
	case hasSource("_v") && (saved[key+"_g"] != nil || saved[key] == nil):
		return from("_v", weightNorm, key+"_g")
	}
	t := d.tensors[key]
	if t == nil {
		return d.take(key)
	}
	return t, d.noteType(t)
}

func (d *deriver) noteType(t *arrayfile.Tensor) (err error) {
	d.lastType, err = t.FloatType()
	return err
}

// parametrized tells a parametrization by the tensors that it saves, since its code is not in the file.
func (d *deriver) parametrized(key, folder string) (*arrayfile.Tensor, error) {
	saved := d.under(folder)
	for _, known := range []struct {
		formula
		keys []string // the source, then the others
	}{
		{weightNorm, []string{folder + "original1", folder + "original0"}},
		{spectralNorm, []string{folder + "original", folder + "0._u", folder + "0._v"}},
	} {
		if slices.Equal(saved, slices.Sorted(slices.Values(known.keys))) {
			source, err := d.take(known.keys[0])
			if err := cmp.Or(err, d.noteType(source)); err != nil {
				return nil, err
			}
			return d.apply(known.formula, key, source, known.keys[1:]...)
		}
	}
	return nil, fmt.Errorf("the tensor %s is saved as %s, by a parametrization other than weight_norm or spectral_norm; "+
		"before saving, call torch.nn.utils.parametrize.remove_parametrizations", key, arrayfile.Listed(saved))
}

// formula derives a parameter from a source of its own shape, and from other tensors.
type formula struct {
	name  string
	fits  func(shape arrayfile.Shape, others []arrayfile.Shape) bool
	apply func(w matrix, others []matrix)
}

// matrix holds a vector as one column, and a scalar as one element.
type matrix struct {
	values  []float64
	columns int
}

func (m matrix) rows() int { return len(m.values) / m.columns }

func readMatrix(t *arrayfile.Tensor) (m matrix, err error) {
	if m.columns = 1; len(t.Shape) == 2 {
		m.columns = t.Shape[1]
	}
	m.values, err = arrayfile.Values[float64](t)
	return m, err
}

func (d *deriver) apply(f formula, key string, source *arrayfile.Tensor, otherKeys ...string) (*arrayfile.Tensor, error) {
	tensors, shapes := []*arrayfile.Tensor{source}, []arrayfile.Shape{}
	for _, other := range otherKeys {
		t, err := d.take(other)
		if err != nil {
			return nil, fmt.Errorf("the tensor %s is saved as %s, by %s, but %w", key, source.Name, f.name, err)
		}
		tensors, shapes = append(tensors, t), append(shapes, t.Shape)
	}
	if !f.fits(source.Shape, shapes) {
		return nil, fmt.Errorf("%s has shape %v, which %s cannot combine with %s of shape %v",
			source.Name, source.Shape, f.name, strings.Join(otherKeys, " and "), shapes)
	}
	return arrayfile.Computed(key, source.Shape, func() (_ []float64, err error) {
		operands := make([]matrix, len(tensors))
		for i, t := range tensors {
			if operands[i], err = readMatrix(t); err != nil {
				return nil, err
			}
		}
		f.apply(operands[0], operands[1:])
		return operands[0].values, nil
	}), nil
}

var pruning = formula{
	name: "pruning",
	fits: func(shape arrayfile.Shape, mask []arrayfile.Shape) bool { return slices.Equal(shape, mask[0]) },
	apply: func(w matrix, mask []matrix) {
		for i, kept := range mask[0].values {
			w.values[i] *= kept
		}
	},
}

// weightNorm is g·v/‖v‖, with the norm taken along the axes that g does not have.
var weightNorm = formula{
	name: "weight_norm",
	fits: func(shape arrayfile.Shape, g []arrayfile.Shape) bool {
		if len(shape) == 2 {
			return len(g[0]) == 0 || slices.Equal(g[0], arrayfile.Shape{shape[0], 1}) || slices.Equal(g[0], arrayfile.Shape{1, shape[1]})
		}
		return len(g[0]) == 0 || slices.Equal(g[0], shape)
	},
	apply: func(v matrix, others []matrix) {
		g := others[0]
		groupOf := func(i int) int { return i/v.columns%g.rows()*g.columns + i%v.columns%g.columns }
		squares := make([]float64, len(g.values))
		for i, value := range v.values {
			squares[groupOf(i)] += value * value
		}
		for i := range v.values {
			group := groupOf(i)
			v.values[i] *= g.values[group] / math.Sqrt(squares[group])
		}
	},
}

// spectralNorm is W/(uᵀWv). In eval mode u and v are not iterated.
var spectralNorm = formula{
	name: "spectral_norm",
	fits: func(shape arrayfile.Shape, uv []arrayfile.Shape) bool {
		return len(shape) == 2 && slices.Equal(uv[0], shape[:1]) && slices.Equal(uv[1], shape[1:])
	},
	apply: func(w matrix, uv []matrix) {
		sigma := 0.0
		for i, value := range w.values {
			sigma += uv[0].values[i/w.columns] * value * uv[1].values[i%w.columns]
		}
		for i := range w.values {
			w.values[i] /= sigma
		}
	},
}
