package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/model"
)

// runShapes is what the shape of X implies, by PyTorch's conventions.
type runShapes struct {
	steps, batch int
	y, h, c      arrayfile.Shape
}

func inferShapes(x arrayfile.Shape, info *model.Info, batchFirst bool) (runShapes, error) {
	config := &info.Config
	s := runShapes{steps: 1, batch: 1}
	var stateAxes arrayfile.Shape
	if !info.SavedAsCell {
		stateAxes = append(stateAxes, config.Layers*config.Directions())
	}
	if len(x) == 1 && x[0] != 1 && config.InputSize == 1 { // a series. One number is one step, as for any other width.
		x = arrayfile.Shape{x[0], 1}
	}
	switch len(x) {
	case 1:
	case 2:
		s.steps = x[0]
	case 3:
		if s.steps, s.batch = x[0], x[1]; batchFirst {
			s.steps, s.batch = s.batch, s.steps
		}
		stateAxes = append(stateAxes, s.batch)
	default:
		return s, fmt.Errorf("the shape is %v, want (steps, batch, %d) or (steps, %[2]d)", x, config.InputSize)
	}
	leading, width := x[:len(x)-1], x[len(x)-1]
	switch {
	case width != config.InputSize:
		return s, fmt.Errorf("the shape is %v, want a last axis of %d, the model's input size", x, config.InputSize)
	case s.steps == 0:
		return s, fmt.Errorf("the shape is %v, want at least one step", x)
	}
	s.y = slices.Concat(leading, arrayfile.Shape{config.OutputSize()})
	s.h = slices.Concat(stateAxes, arrayfile.Shape{config.StateSize()})
	s.c = slices.Concat(stateAxes, arrayfile.Shape{config.HiddenSize})
	return s, nil
}

// readBatch reads and checks every input but the model.
func readBatch[T model.Float](o *runOptions, info *model.Info) (batch model.Batch[T], shapes runShapes, err error) {
	batch.X, err = readFloats[T](o.x, "x", func(x *arrayfile.Tensor) (err error) {
		if shapes, err = inferShapes(x.Shape, info, o.batchFirst); err != nil && !x.Type.IsFloat() {
			return fmt.Errorf("%w; if these integers are token IDs, look up their embeddings first", err)
		}
		return err
	})
	if err != nil {
		return batch, shapes, err
	}
	batch.Size, batch.BatchFirst = shapes.batch, o.batchFirst
	if batch.Initial.H, err = readState[T](o.h0, "h0", shapes.h); err != nil {
		return batch, shapes, err
	}
	if batch.Initial.C, err = readState[T](o.c0, "c0", shapes.c); err != nil {
		return batch, shapes, err
	}
	batch.Lengths, err = readLengths(o.lengths, shapes)
	return batch, shapes, err
}

// readFloats takes usualName from an archive that has several arrays, unless the argument names another.
func readFloats[T model.Float](argument, usualName string, check func(*arrayfile.Tensor) error) (values []T, err error) {
	err = arrayfile.ParseInput(argument).Read(usualName, func(array *arrayfile.Tensor) (err error) {
		if err = check(array); err == nil {
			values, err = arrayfile.Values[T](array)
		}
		return err
	})
	return values, arrayfile.Blame(argument, err)
}

// readState takes the wanted shape with or without its axes of length 1, which
// do not change the order of the elements.
func readState[T model.Float](path, usualName string, want arrayfile.Shape) ([]T, error) {
	if path == "" {
		return nil, nil
	}
	squeezed := func(shape arrayfile.Shape) arrayfile.Shape {
		return slices.DeleteFunc(slices.Clone(shape), func(length int) bool { return length == 1 })
	}
	return readFloats[T](path, usualName, func(state *arrayfile.Tensor) error {
		if !slices.Equal(squeezed(state.Shape), squeezed(want)) {
			return fmt.Errorf("the shape is %v, want %v", state.Shape, want)
		}
		return nil
	})
}

// readLengths takes a list of numbers, or else an array's file.
func readLengths(argument string, shapes runShapes) ([]int, error) {
	if argument == "" {
		return nil, nil
	}
	source, read := argument, readLengthsFile
	isFile := strings.HasSuffix(argument, ".npy") || arrayfile.ParseInput(argument).IsArchive
	if strings.Contains(argument, ",") && !isFile || strings.Trim(argument, "-0123456789") == "" {
		source, read = "--lengths", parseLengths
	}
	lengths, err := read(argument)
	if err == nil {
		err = checkLengths(lengths, shapes)
	}
	return lengths, arrayfile.Blame(source, err)
}

func readLengthsFile(argument string) (lengths []int, err error) {
	err = arrayfile.ParseInput(argument).Read("lengths", func(array *arrayfile.Tensor) (err error) {
		lengths, err = array.Integers()
		return err
	})
	return lengths, err
}

func parseLengths(list string) (lengths []int, err error) {
	for field := range strings.SplitSeq(list, ",") {
		length, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil {
			return nil, errors.New(strconv.Quote(field) + " is not a length, want a list such as 7,3,5")
		}
		lengths = append(lengths, length)
	}
	return lengths, nil
}

func checkLengths(lengths []int, shapes runShapes) error {
	if len(lengths) != shapes.batch {
		return fmt.Errorf("the number of lengths is %d, want the batch size, %d", len(lengths), shapes.batch)
	}
	for sequence, length := range lengths {
		if length < 0 || length > shapes.steps {
			return fmt.Errorf("sequence %d has length %d, want 0 to the number of steps, %d", sequence, length, shapes.steps)
		}
	}
	return nil
}
