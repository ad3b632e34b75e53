package onnx

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

// tensor gives the elements from start on, as float64.
func (c *constant) tensor(name string, start int, s arrayfile.Shape) *arrayfile.Tensor {
	return &arrayfile.Tensor{Name: name, Type: arrayfile.Float64, Shape: s, Open: func() (io.Reader, error) {
		return &encoder{source: c, next: start, end: start + s.Elements()}, nil
	}}
}

// encoder computes a constant's bytes a chunk at a time.
type encoder struct {
	source         *constant
	next, end      int
	elements       []element
	buffer, unread []byte
}

func (e *encoder) Read(dst []byte) (int, error) {
	if len(e.unread) == 0 {
		count := min(e.end-e.next, chunkElements)
		if count == 0 {
			return 0, io.EOF
		}
		e.elements, e.buffer = slices.Grow(e.elements[:0], count)[:count], slices.Grow(e.buffer[:0], 8*count)
		if err := e.source.read(e.elements, e.next); err != nil {
			return 0, err
		}
		for _, x := range e.elements {
			if !x.isFixed() {
				return 0, errors.New("its numbers are not known until the model runs")
			}
			e.buffer = binary.LittleEndian.AppendUint64(e.buffer, math.Float64bits(x.number))
		}
		e.unread, e.next = e.buffer, e.next+count
	}
	count := copy(dst, e.unread)
	e.unread = e.unread[count:]
	return count, nil
}
