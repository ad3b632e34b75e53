package arrayfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
)

// Tensor is an array of any format, which is read only when it is asked for.
//
// Whoever makes one holds its shape against the bytes that the file has, and sets Fault if they
// are too few. Readers may then allocate for the shape.
type Tensor struct {
	Name      string
	Type      Element
	Shape     Shape
	BigEndian bool
	// Open gives the elements' bytes in row-major order. Goroutines may call it at once.
	Open func() (io.Reader, error)
	// Passed is the most bytes that a read goes through, if that can be far more than the tensor has.
	Passed int
	// Fault is why the tensor cannot be read. It does not spoil the rest of the file.
	Fault error
}

// Stored gives a tensor whose bytes are all of data.
func Stored(name string, element Element, shape Shape, data *io.SectionReader) *Tensor {
	t := &Tensor{Name: name, Type: element, Shape: shape}
	t.Open = func() (io.Reader, error) { return io.NewSectionReader(data, 0, data.Size()), nil }
	if element.Size() > 0 && t.Bytes() != int(data.Size()) {
		t.Fault = fmt.Errorf("the header is damaged: %s has %d bytes, which do not make shape %v in %s", name, data.Size(), shape, element)
	}
	return t
}

// Computed gives a tensor whose row-major values are worked out each time that it is read.
func Computed[T Number](name string, shape Shape, compute func() ([]T, error)) *Tensor {
	return &Tensor{Name: name, Type: ElementOf[T](), Shape: shape, Open: func() (io.Reader, error) {
		values, err := compute()
		if err != nil {
			return nil, err
		}
		data, err := binary.Append(nil, binary.LittleEndian, values)
		return bytes.NewReader(data), err
	}}
}

// Section makes a file of bytes in memory.
func Section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// Bytes gives the size of the elements as they are stored, or checked.Overflow.
func (t *Tensor) Bytes() int { return checked.Mul(t.Shape.Elements(), t.Type.Size()) }

// Part gives the elements that follow the first so many, as a tensor of the given shape.
func (t *Tensor) Part(skipped int, shape Shape) *Tensor {
	part := *t
	part.Shape = shape
	end := checked.Add(skipped, shape.Elements())
	if part.Fault == nil && (end < 0 || end > t.Shape.Elements()) {
		part.Fault = fmt.Errorf("%s has shape %v, which has no part of shape %v after %d elements", t.Name, t.Shape, shape, skipped)
	}
	part.Open = func() (io.Reader, error) {
		in, err := t.Open()
		if err != nil {
			return nil, err
		}
		if err := Skip(in, skipped*t.Type.Size()); err != nil || end == t.Shape.Elements() {
			return in, err
		}
		if section, ok := in.(*io.SectionReader); ok { // which stays able to seek
			at, err := section.Seek(0, io.SeekCurrent)
			return io.NewSectionReader(section, at, int64(part.Bytes())), err
		}
		return io.LimitReader(in, int64(part.Bytes())), nil
	}
	return &part
}

// Skip passes over so many bytes, without reading them if it can.
func Skip(in io.Reader, count int) (err error) {
	if seeker, ok := in.(io.Seeker); ok && count > 0 {
		_, err = seeker.Seek(int64(count), io.SeekCurrent)
	} else {
		_, err = io.CopyN(io.Discard, in, int64(count))
	}
	return err
}

// Check tells whether the tensor can be read.
func (t *Tensor) Check() error {
	if t.Fault == nil && t.Type.Size() == 0 {
		return fmt.Errorf("%s has type %s, want real numbers: floating-point of 16 to 64 bits, integers or bool", t.Name, t.Type)
	}
	return t.Fault
}

// FloatType gives the tensor's type. It fails unless the tensor can be read and is floating-point.
func (t *Tensor) FloatType() (descriptor.DataType, error) {
	stored, isFloat := floatTypes[t.Type]
	if t.Fault == nil && !isFloat {
		return 0, fmt.Errorf("%s has type %s, want float16, bfloat16, float32 or float64", t.Name, t.Type)
	}
	return stored, t.Fault
}

// Values gives a tensor's elements in row-major order.
func Values[T Number](t *Tensor) ([]T, error) {
	if err := t.Check(); err != nil {
		return nil, err
	}
	values, err := allocate[T](t.Shape.Elements(), t.Bytes())
	if err != nil {
		return nil, err
	}
	return values, ReadTensor(values, t)
}

// ReadTensor fills dst with all of a tensor's elements. Floating-point numbers are not read as integers.
func ReadTensor[T Number](dst []T, t *Tensor) error {
	switch err := t.Check(); {
	case err != nil:
		return err
	case t.Type.IsFloat() && !ElementOf[T]().IsFloat():
		return fmt.Errorf("%s has type %s, want integers", t.Name, t.Type)
	case len(dst) != t.Shape.Elements():
		return fmt.Errorf("%s has %d elements, and there is room for %d", t.Name, t.Shape.Elements(), len(dst))
	}
	if err := readElements(dst, t); err != nil {
		return fmt.Errorf("reading %s: %w", t.Name, err)
	}
	return nil
}

func readElements[T Number](dst []T, t *Tensor) error {
	in, err := t.Open()
	if err != nil {
		return err
	}
	var order binary.ByteOrder = binary.LittleEndian
	if t.BigEndian {
		order = binary.BigEndian
	}
	const perRead = 8 << 10 // a model has many tensors, and each leaves its buffer to the collector
	buffer := make([]byte, min(len(dst), perRead)*t.Type.Size())
	for chunk := range slices.Chunk(dst, perRead) {
		if _, err := io.ReadFull(in, buffer[:len(chunk)*t.Type.Size()]); err != nil {
			return err
		}
		decode(chunk, buffer, t.Type, order)
	}
	return checkEnd(in)
}

// checkEnd reads on, since an archive compares its checksum only when it meets the end.
func checkEnd(in io.Reader) error {
	_, err := io.Copy(io.Discard, io.LimitReader(in, 1))
	return err
}

// Integers gives the elements of a vector of integers.
func (t *Tensor) Integers() ([]int, error) {
	switch {
	case t.Type.IsFloat():
		return nil, errors.New("the array holds floating-point numbers, want integers")
	case t.Type == Bool:
		return nil, errors.New("the array holds truth values, want integers")
	case len(t.Shape) > 1:
		return nil, fmt.Errorf("the shape is %v, want one axis", t.Shape)
	}
	wide, err := Values[int64](t)
	if err != nil {
		return nil, err
	}
	values, err := allocate[int](len(wide), t.Bytes())
	for i := range values {
		values[i] = int(wide[i])
	}
	return values, err
}
