package torchfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

// storage is the elements that tensors are views of. The pickle gives its type and size, and the rest
// of the file its bytes.
type storage struct {
	storageType
	elements int

	source
	bigEndian bool
	fault     error

	// Before PyTorch 0.4.1 a storage could be a stretch of another.
	root   *storage
	offset int
}

// source is a part of the file that can be read again.
type source struct {
	open   func() (io.Reader, error)
	passed int // as for a tensor
}

type storageType struct {
	element arrayfile.Element
	size    int
}

var storageTypes = map[string]storageType{
	"Half": {arrayfile.Float16, 2}, "BFloat16": {arrayfile.BFloat16, 2}, "Float": {arrayfile.Float32, 4}, "Double": {arrayfile.Float64, 8},
	"Char": {arrayfile.Int8, 1}, "Short": {arrayfile.Int16, 2}, "Int": {arrayfile.Int32, 4}, "Long": {arrayfile.Int64, 8},
	"Byte": {arrayfile.Uint8, 1}, "Untyped": {arrayfile.Uint8, 1}, "Bool": {arrayfile.Bool, 1},
	"ComplexFloat": {"complex64", 8}, "ComplexDouble": {"complex128", 16},
	"QInt8": {"qint8", 1}, "QUInt8": {"quint8", 1}, "QInt32": {"qint32", 4}, "QUInt4x2": {"quint4x2", 1}, "QUInt2x4": {"quint2x4", 1},
}

func lastName(global string) string { return global[strings.LastIndexByte(global, '.')+1:] }

// referToStorage takes ("storage", class, key, device, elements), to which the legacy format adds None
// or (key, offset, elements).
func referToStorage(fields []value, storages map[string]*storage) (*storage, error) {
	class, key, elements := asObject(at(fields, 1)).global, text(at(fields, 2)), size(at(fields, 4))
	kind, isKnown := storageTypes[strings.TrimSuffix(lastName(class), "Storage")]
	if !isKnown {
		return nil, fmt.Errorf("it has a storage of the unknown class %s", class)
	}
	if checked.Mul(elements, kind.size) < 0 {
		return nil, errors.New("a storage has no valid size")
	}
	s := &storage{storageType: kind, elements: elements, fault: errors.New("the file lacks its storage")}
	switch first := storages[key]; {
	case first == nil:
		storages[key] = s
	case first.bytes() != s.bytes():
		return nil, fmt.Errorf("the storage %s has two sizes", key)
	default:
		s.root = first
	}
	if view := sequence(at(fields, 5)); view != nil {
		return &storage{storageType: kind, root: storages[key], offset: size(at(view, 1)), elements: size(at(view, 2))}, nil
	}
	return s, nil
}

func (s *storage) bytes() int { return s.elements * s.size }

// vector gives the storage's bytes as elements of the given type, or of its own if that is empty.
func (s *storage) vector(name string, element arrayfile.Element) *arrayfile.Tensor {
	root := cmp.Or(s.root, s)
	t := &arrayfile.Tensor{Name: name, Type: cmp.Or(element, s.element), BigEndian: root.bigEndian, Open: root.open, Passed: root.passed}
	elementBytes := cmp.Or(t.Type.Size(), s.size)
	t.Shape = arrayfile.Shape{root.bytes() / elementBytes}
	if root.fault != nil {
		t.Fault = fmt.Errorf("%s cannot be read: %w", name, root.fault)
	}
	return t.Part(s.offset, arrayfile.Shape{checked.Mul(s.elements, s.size) / elementBytes})
}
