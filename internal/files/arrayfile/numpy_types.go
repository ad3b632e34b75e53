package arrayfile

import (
	"slices"
	"strings"
)

// numpyNames has NumPy's names for each type. A C long has 64 bits, as on Linux and macOS.
var numpyNames = map[Element][]string{
	Float16:  {"f2", "e", "float16", "half"},
	BFloat16: {"V2", "bfloat16"}, // NumPy itself has none, and saves two bytes with no meaning
	Float32:  {"f4", "f", "float32", "single"},
	Float64:  {"f8", "d", "float64", "double", "float"},
	Int8:     {"i1", "b", "int8", "byte"},
	Int16:    {"i2", "h", "int16", "short"},
	Int32:    {"i4", "i", "int32", "intc"},
	Int64:    {"i8", "l", "q", "n", "p", "int64", "long", "longlong", "intp", "int_", "int"},
	Uint8:    {"u1", "B", "uint8", "ubyte"},
	Uint16:   {"u2", "H", "uint16", "ushort"},
	Uint32:   {"u4", "I", "uint32", "uintc"},
	Uint64:   {"u8", "L", "Q", "N", "P", "uint64", "ulong", "ulonglong", "uintp", "uint"},
	Bool:     {"b1", "?", "bool", "bool_"},
}

// NumPyType gives the type that a name such as "<f4" stands for. One that cannot be read keeps that name.
func NumPyType(descr string) (element Element, isBigEndian bool) {
	name := descr
	if strings.IndexAny(descr, "<>|=") == 0 {
		name = descr[1:]
	}
	for element, names := range numpyNames {
		if slices.Contains(names, name) {
			return element, descr[0] == '>'
		}
	}
	return Element(descr), false
}
