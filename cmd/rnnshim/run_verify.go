package main

import (
	"errors"
	"fmt"
	"math"

	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/rnn"
)

// compareWithFull runs a batch that reduced has run, again at full precision, and says what was lost.
func compareWithFull[T model.Float](o *runOptions, file *model.File, reduced *model.Model[T], batch model.Batch[T], shapes runShapes) (lines []string, err error) {
	options := o.Options
	options.Precision = rnn.FullPrecision
	full, err := model.LoadFrom[T](file, options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, full.Close()) }()
	again := batch
	free, err := runIntoNewResults(o, full, &again, shapes)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, free()) }()

	padding := 0
	for _, length := range batch.Lengths {
		padding += (shapes.steps - length) * full.OutputSize()
	}
	precision := o.precision.String()
	lines = append(lines, fmt.Sprintf("the weights take %d bytes in %s, and %d in float32", reduced.PreparedBytes(), precision, full.PreparedBytes()))
	compare := func(name string, want, got []T, padding int) {
		lines = append(lines, fmt.Sprintf("%s in %s against float32: %s", name, precision, describeLoss(want, got, padding)))
	}
	compare("Y", again.Y, batch.Y, padding)
	if o.hn != "" {
		compare("the final h", again.Final.H, batch.Final.H, 0)
	}
	if o.cn != "" {
		compare("the final c", again.Final.C, batch.Final.C, 0)
	}
	return lines, nil
}

// describeLoss leaves out of its means so many zeros of padding, which would make the loss look smaller.
func describeLoss[T model.Float](want, got []T, padding int) string {
	var largest, squares, signal float64
	notFinite := 0
	for i := range want {
		value := float64(want[i])
		if difference := math.Abs(float64(got[i]) - value); difference < math.Inf(1) {
			largest, squares, signal = max(largest, difference), squares+difference*difference, signal+value*value
		} else {
			notFinite++
		}
	}
	count, text := float64(len(want)-padding-notFinite), "no values to compare"
	if count > 0 {
		text = fmt.Sprintf("largest difference %.3g, RMS difference %.3g, of values whose RMS is %.3g", largest, math.Sqrt(squares/count), math.Sqrt(signal/count))
	}
	if notFinite > 0 {
		text += fmt.Sprintf("; %d that are NaN or infinite in either run are left out", notFinite)
	}
	return text
}
