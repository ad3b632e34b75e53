package model

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
)

// Tensor is a named array on its way to [Save].
type Tensor struct {
	data     *arrayfile.Tensor
	rnn      *Info             // what must load from it and its fellows, if it is part of an RNN
	metadata map[string]string // what the file must say beside it
}

// NewTensor names row-major values. It keeps them, and reads them when it is saved. A shape that
// they do not fill is refused then.
func NewTensor[T Number](name string, shape []int, values []T) Tensor {
	t := nativeTensor(name, slices.Clone(shape), values)
	if slices.ContainsFunc(shape, func(length int) bool { return length < 0 }) || t.Shape.Elements() != len(values) {
		t.Fault = status.BadParameter.Errorf("%s has %d elements, which do not make shape %v", name, len(values), t.Shape)
	}
	return Tensor{data: t}
}

// nativeTensor is a tensor of values that lie in memory.
func nativeTensor[T Number](name string, shape arrayfile.Shape, values []T) *arrayfile.Tensor {
	element := arrayfile.ElementOf[T]()
	data := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*element.Size())
	return &arrayfile.Tensor{
		Name: name, Type: element, Shape: shape, BigEndian: binary.NativeEndian.Uint16([]byte{0, 1}) == 1,
		Open: func() (io.Reader, error) { return bytes.NewReader(data), nil },
	}
}

// Export gives tensors of the file, such as a [Description]'s Unapplied, to be saved with the
// types and bits that they have. The file must stay open until then.
func (f *File) Export(names ...string) (tensors []Tensor, err error) {
	defer trace.Enter("model.File.Export").Exit(&err)
	for _, name := range names {
		t, err := f.readable(name)
		if t != nil {
			err = f.blame(t.CheckSavable())
		}
		if err != nil {
			return nil, err
		}
		named := *t
		named.Name = name // a tied tensor has several
		named.Open = func() (io.Reader, error) {
			if err := f.checkOpen(); err != nil {
				return nil, err
			}
			return t.Open()
		}
		tensors = append(tensors, Tensor{data: &named, metadata: f.nonlinearityBeside(name)})
	}
	return tensors, nil
}

// StateDict gives a copy of the weights as PyTorch's module has them. The name is that module's
// path, or [TopLevel]; empty means the model's own. A single bias gets zeros for the other.
//
// It fails with [status.NotSupported] if PyTorch's names cannot express the model, which would
// then load as another.
func (m *Model[T]) StateDict(name string) (tensors []Tensor, err error) {
	defer trace.Enter("model.Model.StateDict").Exit(&err)
	saved := &Info{Name: cmp.Or(name, m.info.Name), SavedAsCell: m.info.SavedAsCell}
	if saved.Config, err = pytorchConfig(m.Config()); err != nil {
		return nil, err
	}
	if m.initial.isSet() {
		return nil, status.NotSupported.Errorf("a state dict has no place for the model's initial states; New makes a model of its Config and Weights without them")
	}
	err = m.viewWeights(func(weights []T) error {
		return eachParameter(saved.Config, func(p rnn.Parameter, gates []rnn.Location) error {
			key, shape := prefixOf(saved.Name)+pytorchName(p, saved.SavedAsCell), pytorchShape(p.Part, gates)
			values, err := arrayfile.Make[T](shape.Elements())
			if err != nil {
				return status.OutOfMemory.Errorf("the weights cannot be copied: %v", err)
			}
			own, err := locateGates(m.config, p)
			for gate, at := range own {
				copy(values[gate*at.Elements():], weights[at.Offset:][:at.Elements()])
			}
			tensors = append(tensors, Tensor{nativeTensor(key, shape, values), saved, nonlinearityOf(saved)})
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return tensors, nil
}

func prefixOf(rnnName string) string {
	if rnnName == TopLevel {
		return ""
	}
	return rnnName + "."
}

func nameOf(prefix string) string { return cmp.Or(strings.TrimSuffix(prefix, "."), TopLevel) }

// pytorchConfig gives the settings of the PyTorch module that computes as c does. It lists what
// PyTorch has, so that any setting which is added later is refused.
func pytorchConfig(c rnn.Config) (rnn.Config, error) {
	// These make no difference to a result, beyond rounding.
	c.WeightLayout, c.HoldMasks, c.Math = rnn.CuDNNLayout, false, device.DefaultMath
	if c.ProjectionSize == c.HiddenSize {
		c.ProjectionSize = 0
	}
	if !c.Clip.Enabled {
		c.Clip = rnn.Clip{}
	}
	if c.Bias != rnn.NoBias {
		c.Bias = rnn.DoubleBias
	}
	module := rnn.Config{
		Cell: c.Cell, Type: c.Type, InputSize: c.InputSize, HiddenSize: c.HiddenSize, Layers: c.Layers,
		Bidirectional: c.Bidirectional, Bias: c.Bias, ProjectionSize: c.ProjectionSize,
	}
	if module != c {
		return module, status.NotSupported.Errorf("PyTorch's names cannot express %s, so the file would load as another RNN", differingFields(module, c))
	}
	return module, nil
}

func differingFields(a, b rnn.Config) string {
	var names []string
	for field, value := range reflect.ValueOf(a).Fields() {
		if !value.Equal(reflect.ValueOf(b).FieldByIndex(field.Index)) {
			names = append(names, field.Name)
		}
	}
	return strings.Join(names, ", ")
}
