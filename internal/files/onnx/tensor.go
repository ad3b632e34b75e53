package onnx

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"strconv"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

// elementTypes is in the order of TensorProto.DataType.
var elementTypes = [...]arrayfile.Element{
	"undefined", arrayfile.Float32, arrayfile.Uint8, arrayfile.Int8, arrayfile.Uint16, arrayfile.Int16, arrayfile.Int32,
	arrayfile.Int64, "string", arrayfile.Bool, arrayfile.Float16, arrayfile.Float64, arrayfile.Uint32, arrayfile.Uint64,
	"complex64", "complex128", arrayfile.BFloat16, "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
	"uint4", "int4", "float4e2m1", "float8e8m0", "uint2", "int2",
}

func elementType(code int) arrayfile.Element {
	if code < 0 || code >= len(elementTypes) {
		return arrayfile.Element("number " + strconv.Itoa(code))
	}
	return elementTypes[code]
}

// list is a repeated field of numbers.
type list struct {
	id   protowire.Number
	kind protowire.Type
}

// listOf gives the field that holds a tensor's elements, if it has no raw data.
func listOf(element arrayfile.Element) list {
	switch element {
	case arrayfile.Float32:
		return list{tensorFloats, protowire.Fixed32Type}
	case arrayfile.Float64:
		return list{tensorDoubles, protowire.Fixed64Type}
	case arrayfile.Int64:
		return list{tensorInt64s, protowire.VarintType}
	case arrayfile.Uint32, arrayfile.Uint64:
		return list{tensorUint64s, protowire.VarintType}
	}
	return list{tensorInt32s, protowire.VarintType} // the bits of 16-bit floats too
}

// store makes lazy tensors of a model's messages.
type store struct {
	*wire
	sibling  Sibling
	external map[*io.SectionReader]bool
	held     int // the bytes of the model's file, and of the external ones so far
}

func newStore(w *wire, sibling Sibling) *store {
	return &store{wire: w, sibling: sibling, external: map[*io.SectionReader]bool{}, held: w.whole().end}
}

func (s *store) section(at span) *io.SectionReader {
	return io.NewSectionReader(s.file, int64(at.start), int64(at.length()))
}

func (s *store) dims(name string, message span, id protowire.Number) (shape arrayfile.Shape) {
	for bits := range s.numbers(message, id, protowire.VarintType) {
		if shape = append(shape, int(bits)); len(shape) > maxRank {
			s.fail("%s has more than %d axes", name, maxRank)
		}
	}
	if shape.Elements() < 0 {
		s.fail("%s has shape %v, which is negative or overflows 64 bits", name, shape)
	}
	if s.err != nil {
		return nil
	}
	return shape
}

func (s *store) sparseTensor(name string, message span) *arrayfile.Tensor {
	values := s.last(message, sparseValues)
	return &arrayfile.Tensor{
		Name: name, Type: elementType(int(s.last(values.span, tensorType).bits)), Shape: s.dims(name, message, sparseDims),
		Fault: fmt.Errorf("%s is a sparse tensor, want a dense one", name),
	}
}

func (s *store) tensor(name string, message span) *arrayfile.Tensor {
	t := &arrayfile.Tensor{Name: name, Type: elementType(0), Shape: s.dims(name, message, tensorDims)}
	var raw field
	var isExternal bool
	for f := range s.fields(message) {
		switch f.id {
		case tensorType:
			t.Type = elementType(s.integer(f))
		case tensorRaw:
			s.message(f)
			raw = f
		case tensorLocation:
			isExternal = s.integer(f) == 1
		case tensorSegment:
			t.Fault = fmt.Errorf("%s is one segment of a tensor, want a whole one", name)
		}
	}
	switch {
	case t.Fault != nil, s.err != nil:
	case isExternal:
		s.findExternal(t, message)
	case t.Type.Size() == 0:
	case raw.id == tensorRaw:
		s.holds(t, raw.length() == t.Bytes(), raw.length())
		return arrayfile.Stored(name, t.Type, t.Shape, s.section(raw.span))
	default:
		s.findListed(t, message, listOf(t.Type))
	}
	return t
}

func (s *store) holds(t *arrayfile.Tensor, isEnough bool, has int) {
	if !isEnough {
		s.fail("the file is damaged: %s has %d bytes, which do not make shape %v in %s", t.Name, has, t.Shape, t.Type)
	}
}

// findListed lets a tensor read its elements from a repeated field.
func (s *store) findListed(t *arrayfile.Tensor, message span, from list) {
	if f := s.last(message, from.id); from.kind != protowire.VarintType && f.length() == t.Bytes() && s.countFields(message, from.id) == 1 {
		t.Open = arrayfile.Stored(t.Name, t.Type, t.Shape, s.section(f.span)).Open
		return
	}
	s.holds(t, t.Shape.Elements() <= message.length(), message.length())
	// Such numbers cannot be found by their index, so they are kept once they have been read.
	file := s.file
	unpack := sync.OnceValues(func() ([]byte, error) {
		w := wire{file: file}
		data := make([]byte, 0, t.Bytes()+8)
		for bits := range w.numbers(message, from.id, from.kind) {
			if data = binary.LittleEndian.AppendUint64(data, bits)[:len(data)+t.Type.Size()]; len(data) > t.Bytes() {
				break
			}
		}
		if len(data) != t.Bytes() {
			w.fail("the file is damaged: its numbers do not make shape %v", t.Shape)
		}
		return data, w.err
	})
	t.Open = func() (io.Reader, error) {
		data, err := unpack()
		return bytes.NewReader(data), err
	}
}

func (s *store) countFields(message span, id protowire.Number) (count int) {
	for f := range s.fields(message) {
		if f.id == id {
			count++
		}
	}
	return count
}

// findExternal lets a tensor read its elements from another file.
func (s *store) findExternal(t *arrayfile.Tensor, message span) {
	entries := map[string]string{}
	for f := range s.fields(message) {
		if f.id == tensorExternal {
			entries[s.textOf(s.message(f), entryKey)] = s.textOf(f.span, entryValue)
		}
	}
	location := entries["location"]
	file, err := s.sibling(location)
	if err != nil {
		s.fail("the external data of %s: %v", t.Name, err) // not wrapped, or Blame would keep only the cause
		return
	}
	if !s.external[file] {
		s.external[file], s.held = true, s.held+int(file.Size())
	}
	offset, badOffset := strconv.Atoi(cmp.Or(entries["offset"], "0"))
	length, badLength := strconv.Atoi(cmp.Or(entries["length"], "0"))
	switch end := checked.Add(offset, t.Bytes()); {
	case t.Type.Size() == 0:
	case badOffset != nil || badLength != nil || end < 0 || length != 0 && length != t.Bytes():
		s.fail("the external data of %s has offset %q and length %q, which do not suit shape %v in %s",
			t.Name, entries["offset"], entries["length"], t.Shape, t.Type)
	case end > int(file.Size()):
		s.fail("%s is cut off: it has %d bytes, and %s calls for %d", location, file.Size(), t.Name, end)
	default:
		t.Open = arrayfile.Stored(t.Name, t.Type, t.Shape, io.NewSectionReader(file, int64(offset), int64(t.Bytes()))).Open
	}
}

// listedTensor makes a tensor of an attribute's numbers.
func (s *store) listedTensor(name string, message span, from list, element arrayfile.Element, isScalar bool) *arrayfile.Tensor {
	count := 0
	for range s.numbers(message, from.id, from.kind) {
		count++
	}
	t := &arrayfile.Tensor{Name: name, Type: element, Shape: arrayfile.Shape{count}}
	if isScalar {
		if t.Shape = nil; count == 0 { // writers may leave a 0 out
			return arrayfile.Stored(name, element, nil, arrayfile.Section(make([]byte, element.Size())))
		}
	}
	s.findListed(t, message, from)
	return t
}
