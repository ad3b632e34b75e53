package model

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/rnn"
)

// parameterName matches PyTorch's names: a prefix, the part, and, except in the
// Cell modules, the layer and direction. A suffix marks a tensor from which
// pruning or a parametrization computes the parameter.
var parameterName = regexp.MustCompile(`^(.*?)(?:parametrizations\.)?((weight_ih|weight_hh|weight_hr|bias_ih|bias_hh)` +
	`(?:_l(\d{1,9})(_reverse)?)?)(_orig|_v|\.original\d*)?$`)

var partNames = [...]string{
	rnn.InputMatrix: "weight_ih", rnn.RecurrentMatrix: "weight_hh", rnn.ProjectionMatrix: "weight_hr",
	rnn.InputBias: "bias_ih", rnn.RecurrentBias: "bias_hh",
}

// saved is one RNN of a state dict.
type saved struct {
	Info
	prefix    string
	projected bool
	tensors   map[string]*arrayfile.Tensor
	sources   map[string]string // by parameter, a tensor that it is computed from
}

// stateDictContents groups the tensors that have an RNN's names, and takes from those names
// the layers, directions and biases.
func stateDictContents(format Format, tensors map[string]*arrayfile.Tensor) *contents {
	found := map[string]*saved{}
	for _, key := range slices.Sorted(maps.Keys(tensors)) {
		match := parameterName.FindStringSubmatch(key)
		if match == nil {
			continue
		}
		prefix, parameter, part, layer, reverse, isSource := match[1], match[2], match[3], match[4], match[5] != "", match[6] != ""
		name := cmp.Or(strings.TrimSuffix(prefix, "."), TopLevel)
		s := found[name]
		if s == nil {
			s = &saved{prefix: prefix, tensors: map[string]*arrayfile.Tensor{}, sources: map[string]string{}}
			s.Info = Info{Name: name, SavedAsCell: true, Config: rnn.Config{Layers: 1, Bias: rnn.NoBias}}
			found[name] = s
		}
		// A source counts too, or the RNN would run without its layer, direction or bias.
		if isSource {
			s.sources[prefix+parameter] = key
		} else {
			s.tensors[key] = tensors[key]
		}
		if index, err := strconv.Atoi(layer); err == nil {
			s.SavedAsCell, s.Config.Layers = false, max(s.Config.Layers, index+1)
		}
		if strings.HasPrefix(part, "bias") {
			s.Config.Bias = rnn.DoubleBias
		}
		s.Config.Bidirectional = s.Config.Bidirectional || reverse
		s.projected = s.projected || part == partNames[rnn.ProjectionMatrix]
	}
	c := &contents{format: format, tensors: tensors, rnns: map[string]savedRNN{}}
	for name, s := range found {
		c.rnns[name] = s
	}
	c.whyNoRNN = fmt.Sprintf("none of its %d tensors belongs to an RNN: no name ends in weight_ih_l0 or weight_ih", len(tensors))
	return c
}

// recipe works on a copy, since goroutines may share the file.
func (s saved) recipe() (*recipe, error) {
	if err := s.inferSizes(); err != nil {
		return nil, err
	}
	if err := s.checkTensors(); err != nil {
		return nil, err
	}
	// In the cuDNN layout a part's gates follow one another in PyTorch's order.
	r := &recipe{Info: s.Info, mayBeReLU: s.Config.Cell == rnn.Tanh, uses: slices.Collect(maps.Keys(s.tensors))}
	return r, s.eachPart(func(p rnn.Parameter, _ arrayfile.Shape) error {
		r.pieces = append(r.pieces, piece{p, s.tensors[s.key(p)]})
		return nil
	})
}

func listed(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func (s *saved) key(p rnn.Parameter) string {
	key := s.prefix + partNames[p.Part]
	if !s.SavedAsCell {
		key += "_l" + strconv.Itoa(p.Layer)
	}
	if p.Direction == 1 {
		key += "_reverse"
	}
	return key
}

func (s *saved) tensor(p rnn.Parameter) (*arrayfile.Tensor, error) {
	t := s.tensors[s.key(p)]
	if source := s.sources[s.key(p)]; t == nil && source != "" {
		return nil, fmt.Errorf("the tensor %s is saved as %s; before saving, call torch.nn.utils' "+
			"prune.remove, remove_weight_norm or parametrize.remove_parametrizations", s.key(p), source)
	}
	if t == nil {
		return nil, fmt.Errorf("the tensor %s is missing", s.key(p))
	}
	_, err := t.FloatType()
	return t, err
}

// firstMatrix gives a matrix of the first layer.
func (s *saved) firstMatrix(part rnn.Part) (*arrayfile.Tensor, error) {
	p := rnn.Parameter{Part: part}
	t, err := s.tensor(p)
	if err == nil && (len(t.Shape) != 2 || t.Shape.Elements() == 0) {
		err = fmt.Errorf("%s has shape %v, want a matrix that is not empty", s.key(p), t.Shape)
	}
	return t, err
}

// inferSizes takes the cell, the type and the sizes from the first layer.
func (s *saved) inferSizes() error {
	input, err := s.firstMatrix(rnn.InputMatrix)
	if err != nil {
		return err
	}
	recurrent, err := s.firstMatrix(rnn.RecurrentMatrix)
	if err != nil {
		return err
	}
	c := &s.Config
	if c.Type, err = input.FloatType(); err != nil {
		return err
	}
	c.InputSize, c.HiddenSize = input.Shape[1], recurrent.Shape[1]
	if s.projected {
		return s.inferProjection()
	}
	for _, cell := range []rnn.Cell{rnn.Tanh, rnn.GRU, rnn.LSTM} {
		if recurrent.Shape[0] == cell.Gates()*c.HiddenSize {
			c.Cell = cell
			return nil
		}
	}
	return fmt.Errorf("%s has shape %v, want 1 (RNN), 3 (GRU) or 4 (LSTM) rows for each column, or else a projection %s",
		s.key(rnn.Parameter{Part: rnn.RecurrentMatrix}), recurrent.Shape, s.key(rnn.Parameter{Part: rnn.ProjectionMatrix}))
}

func (s *saved) inferProjection() error {
	projection, err := s.firstMatrix(rnn.ProjectionMatrix)
	if err != nil {
		return err
	}
	c := &s.Config
	c.Cell, c.ProjectionSize, c.HiddenSize = rnn.LSTM, projection.Shape[0], projection.Shape[1]
	if c.ProjectionSize >= c.HiddenSize {
		return fmt.Errorf("%s has shape %v, want fewer rows than columns", s.key(rnn.Parameter{Part: rnn.ProjectionMatrix}), projection.Shape)
	}
	return nil
}

// eachPart visits the parts that the network has, each with the shape in which
// PyTorch saves it: its gates one above another.
func (s *saved) eachPart(visit func(p rnn.Parameter, shape arrayfile.Shape) error) error {
	c := &s.Config
	for pass := range c.Layers * c.Directions() {
		for part := range rnn.Part(len(partNames)) {
			p := rnn.Parameter{Layer: pass / c.Directions(), Direction: pass % c.Directions(), Part: part}
			gate, err := c.Locate(p)
			if err != nil {
				return err
			}
			if gate.Rows == 0 {
				continue
			}
			shape := arrayfile.Shape{c.Cell.Gates() * gate.Rows, gate.Cols}
			switch part {
			case rnn.ProjectionMatrix:
				shape[0] = gate.Rows
			case rnn.InputBias, rnn.RecurrentBias:
				shape = arrayfile.Shape{c.Cell.Gates() * gate.Cols}
			}
			if err := visit(p, shape); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkTensors passes only if the file holds every weight, so that the size of
// the file bounds what loading allocates.
func (s *saved) checkTensors() error {
	unused := maps.Clone(s.tensors)
	err := s.eachPart(func(p rnn.Parameter, shape arrayfile.Shape) error {
		t, err := s.tensor(p)
		if err == nil && !slices.Equal(t.Shape, shape) {
			err = fmt.Errorf("%s has shape %v, want %v", s.key(p), t.Shape, shape)
		}
		delete(unused, s.key(p))
		return err
	})
	if err == nil && len(unused) > 0 {
		err = fmt.Errorf("the tensor %s has no place in the RNN beside it", slices.Min(slices.Collect(maps.Keys(unused))))
	}
	return err
}
