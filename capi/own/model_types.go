package own

import (
	"cmp"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
)

// Package model has a type parameter where C has an enum and void pointers. This file joins the two.

// modelCalls is the functions of package model, for one data type.
type modelCalls interface {
	load(f *model.File, options model.Options) (untypedModel, error)
	create(config rnn.Config, weights device.Buffer, options model.Options) (untypedModel, error)
	initWeights(config rnn.Config, weights device.Buffer, seed uint64) error
}

func callsFor(dataType descriptor.DataType) (modelCalls, error) {
	switch dataType {
	case descriptor.Float32:
		return callsOf[float32]{}, nil
	case descriptor.Float64:
		return callsOf[float64]{}, nil
	}
	if err := dataType.Validate(); err != nil {
		return nil, err
	}
	return nil, status.NotSupported.Errorf("the data type is %v, want float32 or float64", dataType)
}

type callsOf[T model.Float] struct{}

func (callsOf[T]) load(f *model.File, options model.Options) (untypedModel, error) {
	return untyped(model.LoadFrom[T](f, options))
}

func (callsOf[T]) create(config rnn.Config, weights device.Buffer, options model.Options) (untypedModel, error) {
	values, err := viewWeights(boundary.Readable[T], config, weights)
	if err != nil {
		return nil, err
	}
	return untyped(model.New(config, values, options))
}

func (callsOf[T]) initWeights(config rnn.Config, weights device.Buffer, seed uint64) error {
	values, err := viewWeights(boundary.Writable[T], config, weights)
	if err != nil {
		return err
	}
	return model.InitWeights(values, config, seed)
}

// viewer is [boundary.Readable] or [boundary.Writable].
type viewer[T any] = func(name string, buffer device.Buffer, count int) ([]T, error)

func viewWeights[T model.Float](view viewer[T], config rnn.Config, weights device.Buffer) ([]T, error) {
	bytes, err := config.WeightBytes()
	if err != nil {
		return nil, err
	}
	return view("the weight buffer", weights, bytes/config.Type.Size())
}

// untypedModel is a model of any data type.
type untypedModel interface {
	Info() model.Info
	Config() rnn.Config
	Precision() rnn.Precision
	PreparedBytes() int
	Network() rnn.Descriptor
	StateDict(name string) ([]model.Tensor, error)
	Close() error

	withWeights(weights device.Buffer) (untypedModel, error)
	copyWeights(dst device.Buffer) error
	newStream(batch int) (untypedStream, error)
	run(args *rnnshimModelRunArgs_t) error
}

type modelOf[T model.Float] struct{ *model.Model[T] }

func untyped[T model.Float](m *model.Model[T], err error) (untypedModel, error) {
	return modelOf[T]{m}, err
}

func (m modelOf[T]) withWeights(weights device.Buffer) (untypedModel, error) {
	values, err := viewWeights(boundary.Readable[T], m.Config(), weights)
	if err != nil {
		return nil, err
	}
	return untyped(m.WithWeights(values))
}

func (m modelOf[T]) copyWeights(dst device.Buffer) error {
	values, err := viewWeights(boundary.Writable[T], m.Config(), dst)
	if err != nil {
		return err
	}
	return m.CopyWeights(values)
}

func (m modelOf[T]) newStream(batch int) (untypedStream, error) { return m.NewStream(batch) }

func (m modelOf[T]) run(a *rnnshimModelRunArgs_t) error {
	c := m.Config()
	lengths, err := boundary.Array[int]{Pointer: boundary.Pointer{Name: "lengths", Addr: a.Lengths}}.Read(a.Batch)
	required := func(view viewer[T], name string, addr device.Addr, vectors, width int) []T {
		values, fault := view(name, boundary.Bare(addr), checked.Mul(vectors, a.Batch, width))
		err = cmp.Or(err, fault)
		return values
	}
	optional := func(view viewer[T], name string, addr device.Addr, vectors, width int) []T {
		if addr == 0 {
			return nil
		}
		return required(view, name, addr, vectors, width)
	}
	in, out, passes := boundary.Readable[T], boundary.Writable[T], c.Layers*c.Directions()
	batch := model.Batch[T]{
		Size: a.Batch, Lengths: lengths, BatchFirst: a.BatchFirst != 0,
		X: required(in, "x", a.X, a.Steps, c.InputSize), Y: optional(out, "y", a.Y, a.Steps, c.OutputSize()),
		Initial: model.State[T]{H: optional(in, "hx", a.Hx, passes, c.StateSize()), C: optional(in, "cx", a.Cx, passes, cSize(&c))},
		Final:   model.State[T]{H: optional(out, "hy", a.Hy, passes, c.StateSize()), C: optional(out, "cy", a.Cy, passes, cSize(&c))},
	}
	switch {
	case err != nil:
		return err
	case batch.Y == nil && batch.Final.H == nil && batch.Final.C == nil:
		return status.BadParameter.Errorf("y and the final states are all NULL, want at least one")
	}
	return m.Run(batch)
}
