package torchfile

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/nlpodyssey/gopickle/types"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

// isTensor reports whether an object is a tensor or a NumPy array, even one that cannot be read.
func (o *object) isTensor() bool {
	switch {
	case strings.HasPrefix(o.maker, "torch._utils._rebuild_"), strings.HasPrefix(o.maker, "torch._tensor._rebuild_"),
		strings.HasPrefix(o.maker, "torch.tensor._rebuild_"):
		return true
	case strings.HasPrefix(o.maker, "numpy."):
		return lastName(o.maker) == "_reconstruct" || lastName(o.maker) == "_frombuffer"
	}
	return o.maker == "torch.nn.parameter.Parameter" || o.maker == "torch.autograd.variable.Variable"
}

// tensor follows the arguments of the call that would rebuild a tensor.
func (o *object) tensor(name string, pickle source) *arrayfile.Tensor {
	const mostWrappers = 8
	for range mostWrappers {
		switch lastName(o.maker) {
		case "_rebuild_parameter", "_rebuild_parameter_with_state":
			o = asObject(at(o.args, 0))
		case "Parameter", "Variable":
			o = asObject(cmp.Or(at(sequence(o.state), 0), at(o.args, 0)))
		case "_rebuild_from_type", "_rebuild_from_type_v2": // a subclass
			o = &object{maker: asObject(at(o.args, 0)).global, args: sequence(at(o.args, 2))}
		case "_rebuild_tensor", "_rebuild_tensor_v2", "_rebuild_qtensor":
			return strided(name, o.args, "", at(o.args, 6))
		case "_rebuild_tensor_v3":
			return strided(name, o.args, arrayfile.Element(cmp.Or(lastName(asObject(at(o.args, 6)).global), "unknown")), at(o.args, 7))
		case "_reconstruct":
			state := sequence(o.state)
			return ndarray(name, at(state, 4), at(state, 2), at(state, 1), at(state, 3) == true, pickle)
		case "_frombuffer":
			if order := text(at(o.args, 3)); order == "C" || order == "F" {
				return ndarray(name, at(o.args, 0), at(o.args, 1), at(o.args, 2), order == "F", pickle)
			}
		}
	}
	return unreadable(name, "it is not a plain dense tensor, but made by "+cmp.Or(o.maker, "an unknown call"))
}

func unreadable(name, why string) *arrayfile.Tensor {
	return &arrayfile.Tensor{Name: name, Fault: fmt.Errorf("%s cannot be read: %s", name, why)}
}

// strided takes (storage, offset, shape, strides).
func strided(name string, args []value, element arrayfile.Element, flags value) *arrayfile.Tensor {
	s, ok := at(args, 0).(*storage)
	if !ok {
		return unreadable(name, "it has no storage")
	}
	t := s.vector(name, element).View(size(at(args, 1)), sizes(at(args, 2)), sizes(at(args, 3)))
	t.Fault = t.Check() // without its type's size, not even its bytes can be found
	if set, ok := flags.(*types.Dict); ok && set.Len() > 0 && t.Fault == nil {
		t.Fault = fmt.Errorf("%s cannot be read: it is a negated or conjugate view; save its clone", name)
	}
	return t
}

// ndarray is a NumPy array, whose bytes are in the pickle itself.
func ndarray(name string, content, dtype, shape value, isFortran bool, pickle source) *arrayfile.Tensor {
	t := &arrayfile.Tensor{Name: name, Shape: sizes(shape), Passed: pickle.passed}
	t.Type, t.BigEndian = arrayfile.NumPyType(text(at(sequence(asObject(dtype).state), 1)) + text(at(asObject(dtype).args, 0)))
	if encoded := asObject(content); encoded.maker == "_codecs.encode" { // protocol 2 has only text
		content = at(encoded.args, 0)
	}
	data, ok := content.(*literal)
	switch {
	case t.Type.Size() == 0:
		t.Fault = t.Check()
		return t
	case t.Bytes() == 0:
		data = &literal{}
	case !ok || t.Bytes() < 0 || t.Bytes() > data.length:
		return unreadable(name, "the pickle lacks its bytes")
	}
	t.Open = func() (io.Reader, error) {
		in, err := pickle.open()
		if err != nil {
			return nil, err
		}
		err = arrayfile.Skip(in, data.offset)
		if in = io.LimitReader(in, int64(data.length)); data.isUnicode {
			in = transform.NewReader(in, charmap.ISO8859_1.NewEncoder())
		}
		return in, err
	}
	if isFortran {
		return t.ColumnMajor()
	}
	return t
}
