package model

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/rnn"
)

var partNames = [...]string{
	rnn.InputMatrix: "weight_ih", rnn.RecurrentMatrix: "weight_hh", rnn.ProjectionMatrix: "weight_hr",
	rnn.InputBias: "bias_ih", rnn.RecurrentBias: "bias_hh",
}

// module is the tensors of one RNN in a state dict.
type module struct {
	dict         *stateDict
	name, prefix string
	wrapper      *string // the prefix of a module around it that holds NAME_raw
	keys         []parameterKey
}

// saved is a module while it is being checked.
type saved struct {
	Info
	*module
	deriver
	projected bool
}

func (m *module) recipe() (*recipe, error) {
	s := &saved{module: m, deriver: deriver{stateDict: m.dict, used: map[string]bool{}}}
	s.inferStructure()
	if err := s.inferSizes(); err != nil {
		return nil, err
	}
	pieces, err := s.checkTensors()
	if err != nil {
		return nil, err
	}
	settings := m.dict.modules[m.prefix]
	r := &recipe{Info: s.Info, pieces: pieces, uses: slices.Collect(maps.Keys(s.used)), warnings: s.warnings(), batchFirst: settings.BatchFirst}
	if r.Config.Cell == rnn.Tanh {
		if r.mayBeReLU = settings.Nonlinearity == ""; settings.Nonlinearity == "relu" {
			r.Config.Cell = rnn.ReLU
		}
		if r.mayBeReLU && m.dict.reluAt != "" {
			r.unlessReLU = []string{"the RNN is run with tanh, but ReLU is named in " + m.dict.reluAt + "; choose ReLU if that is meant for it"}
		}
	}
	return r, nil
}

// inferStructure takes the layers, directions and biases from the names. A source counts too, or the RNN
// would run without its layer, direction or bias.
func (s *saved) inferStructure() {
	s.Info = Info{Name: s.name, SavedAsCell: true, Config: rnn.Config{Layers: 1, Bias: rnn.NoBias}}
	for _, k := range s.keys {
		if index, err := strconv.Atoi(k.layer); err == nil {
			s.SavedAsCell, s.Config.Layers = false, max(s.Config.Layers, index+1)
		}
		if strings.HasPrefix(k.part, "bias") {
			s.Config.Bias = rnn.DoubleBias
		}
		s.Config.Bidirectional = s.Config.Bidirectional || k.isReverse
		s.projected = s.projected || k.part == partNames[rnn.ProjectionMatrix]
	}
}

// warnings names the module's own tensors that go unused, since its author's cell may well use them.
func (s *saved) warnings() []string {
	var unused []string
	for _, key := range s.dict.under(s.prefix) {
		if owner, isOfRNN := s.dict.owners[key]; !s.used[key] && (!isOfRNN || owner == s.prefix) {
			unused = append(unused, key)
		}
	}
	if unused == nil {
		return nil
	}
	return []string{fmt.Sprintf("the RNN's own module also holds %s, which a plain %v cell does not use", arrayfile.Listed(unused), s.Config.Cell)}
}

func (s *saved) key(p rnn.Parameter) string { return s.prefix + pytorchName(p, s.SavedAsCell) }

func pytorchName(p rnn.Parameter, isOfCell bool) string {
	name := partNames[p.Part]
	if !isOfCell {
		name += "_l" + strconv.Itoa(p.Layer)
	}
	if p.Direction == 1 {
		name += "_reverse"
	}
	return name
}

// pytorchShape has a part's gates one above another.
func pytorchShape(part rnn.Part, gates []rnn.Location) arrayfile.Shape {
	if part == rnn.InputBias || part == rnn.RecurrentBias {
		return arrayfile.Shape{len(gates) * gates[0].Elements()}
	}
	return arrayfile.Shape{len(gates) * gates[0].Rows, gates[0].Cols}
}

func (s *saved) tensor(p rnn.Parameter) (*arrayfile.Tensor, error) {
	name := pytorchName(p, s.SavedAsCell)
	if s.wrapper != nil && s.has(*s.wrapper, name+"_raw", 0) {
		s.used[s.key(p)] = true
		return s.derive(*s.wrapper, name+"_raw", 0)
	}
	return s.derive(s.prefix, name, maxDerivations)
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
	s.Config.Type = s.lastType
	recurrent, err := s.firstMatrix(rnn.RecurrentMatrix)
	if err != nil {
		return err
	}
	c := &s.Config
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

// checkTensors passes only if the file holds every weight, so that the size of the file bounds what
// loading allocates. In the cuDNN layout a part's gates follow one another in PyTorch's order, so each
// tensor is one piece.
func (s *saved) checkTensors() (pieces []piece, err error) {
	err = eachParameter(s.Config, func(p rnn.Parameter, gates []rnn.Location) error {
		t, err := s.tensor(p)
		if shape := pytorchShape(p.Part, gates); err == nil && !slices.Equal(t.Shape, shape) {
			err = fmt.Errorf("%s has shape %v, want %v", s.key(p), t.Shape, shape)
		}
		pieces = append(pieces, piece{p, t})
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, k := range s.keys {
		if !s.used[k.key] && (k.suffix == "" || !s.used[s.prefix+k.parameter]) {
			return nil, fmt.Errorf("the tensor %s has no place in the RNN beside it", k.key)
		}
	}
	return pieces, s.checkExpansion()
}

// checkExpansion bounds the work of loading, since any number of tensors may share a few stored bytes.
func (s *saved) checkExpansion() error {
	size := 0
	for key := range s.used {
		if t := s.dict.tensors[key]; t != nil && t.Fault == nil {
			size = checked.Add(size, max(t.Bytes(), t.Passed))
		}
	}
	return arrayfile.CheckExpansion("the RNN's weights", size, s.dict.fileBytes)
}
