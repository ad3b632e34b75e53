package model

import (
	"fmt"
	"slices"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/status"
)

// initialState is the constant states that a file starts its RNN from.
type initialState[T Float] struct{ h, c constantState[T] }

// constantState is [passes][batch][width]. It has no values if they are all zero, and a batch of 1
// if every sequence starts alike.
type constantState[T Float] struct {
	values       []T
	batch, width int
}

func readInitialState[T Float](r *recipe) (state initialState[T], err error) {
	passes := r.Config.Layers * r.Config.Directions()
	if state.h, err = readConstantState[T](r.h0, passes, r.Config.StateSize()); err == nil {
		state.c, err = readConstantState[T](r.c0, passes, r.Config.HiddenSize)
	}
	return state, err
}

func readConstantState[T Float](t *arrayfile.Tensor, passes, width int) (none constantState[T], err error) {
	if t == nil {
		return none, nil
	}
	if len(t.Shape) != 3 || t.Shape[0] != passes || t.Shape[2] != width {
		return none, fmt.Errorf("the initial state %s has shape %v, want (%d, batch, %d)", t.Name, t.Shape, passes, width)
	}
	values, err := arrayfile.Values[T](t)
	if err != nil || !slices.ContainsFunc(values, func(value T) bool { return value != 0 }) {
		return none, err
	}
	first := constantState[T]{batch: 1, width: width}
	for pass := range slices.Chunk(values, t.Shape[1]*width) {
		first.values = append(first.values, pass[:width]...)
	}
	if slices.Equal(first.repeated(t.Shape[1]), values) {
		return first, nil
	}
	return constantState[T]{values, t.Shape[1], width}, nil
}

func (s *initialState[T]) isSet() bool { return s.h.values != nil || s.c.values != nil }

// complete fills in the states that the caller does not give. They must not be written to.
func (s *initialState[T]) complete(given State[T], batch int) (_ State[T], err error) {
	if given.H == nil {
		given.H, err = s.h.forBatch(batch)
	}
	if given.C == nil && err == nil {
		given.C, err = s.c.forBatch(batch)
	}
	return given, err
}

func (s *constantState[T]) forBatch(batch int) ([]T, error) {
	switch {
	case s.values == nil || s.batch == batch:
		return s.values, nil
	case s.batch == 1:
		return s.repeated(batch), nil
	}
	return nil, status.BadParameter.Errorf("the batch size is %d, but the model's own initial states are for %d sequences", batch, s.batch)
}

func (s *constantState[T]) repeated(batch int) []T {
	values := make([]T, 0, len(s.values)*batch)
	for row := range slices.Chunk(s.values, s.width) {
		for range batch {
			values = append(values, row...)
		}
	}
	return values
}
