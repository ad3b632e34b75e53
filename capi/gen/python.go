package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rnnshim/rnnshim/capi/header"
)

// pythonType is a C type as ctypes is told of it, and as a type checker is.
type pythonType struct{ CType, Hint string }

var pythonBuiltins = map[string]pythonType{
	"char":     {"c_char", "bytes"},
	"int":      {"c_int", "int"},
	"int64_t":  {"c_int64", "int"},
	"uint64_t": {"c_uint64", "int"},
	"size_t":   {"c_size_t", "int"},
	"double":   {"c_double", "float"},
}

// pythonName makes RNNConfig of rnnshimRNNConfig_t, and Create of rnnshimCreate.
func pythonName(name string) string {
	return strings.TrimSuffix(strings.TrimPrefix(name, "rnnshim"), "_t")
}

// pythonMembers gives an enum's constants without the words that they all begin with.
func pythonMembers(e header.Enum) []header.Constant {
	prefix := e.Constants[0].Name
	for slices.ContainsFunc(e.Constants, func(c header.Constant) bool { return c.Name == prefix || !strings.HasPrefix(c.Name, prefix) }) {
		prefix = prefix[:strings.LastIndex(prefix[:len(prefix)-1], "_")+1]
	}
	members := slices.Clone(e.Constants)
	for i := range members {
		members[i].Name = members[i].Name[len(prefix):]
	}
	return members
}

func (m *model) pythonValue(base string, stars int) (pythonType, error) {
	_, isStruct := m.structNamed(base)
	builtin, isBuiltin := pythonBuiltins[base]
	switch {
	case base == "char" && stars == 1:
		return pythonType{"c_char_p", "bytes | None"}, nil
	case base == "char" && stars == 2:
		return pythonType{"POINTER(c_char_p)", "_Pointer[c_char_p]"}, nil
	case stars > 0 || m.Handles[base] != "":
		return pythonType{"c_void_p", "Address"}, nil
	case isBuiltin:
		return builtin, nil
	case isStruct:
		return pythonType{pythonName(base), pythonName(base)}, nil
	case m.scalars[base].wire == wireInt32:
		return pythonBuiltins["int"], nil
	}
	return pythonType{}, fmt.Errorf("%s: Python has no type for %q", m.Header, base)
}

// PythonField gives the type of a struct's field.
func (m *model) PythonField(v header.Variable) (pythonType, error) {
	t, err := m.pythonValue(v.Base, v.Stars)
	if !v.Array {
		return t, err
	}
	if v.Base != "char" {
		t.Hint = "Array[" + t.CType + "]"
	}
	return pythonType{t.CType + " * " + v.Length, t.Hint}, err
}

// PythonParameter gives the type of an argument. For a typed pointer ctypes takes the value itself, or an array.
func (m *model) PythonParameter(v header.Variable) (pythonType, error) {
	stars := v.Stars
	if v.Array {
		stars++
	}
	if stars == 0 || stars == 1 && (v.Base == "void" || v.Base == "char") {
		return m.pythonValue(v.Base, stars)
	}
	t, err := m.pythonValue(v.Base, stars-1)
	return pythonType{"POINTER(" + t.CType + ")", fmt.Sprintf("%s | Array[%[1]s] | None", t.CType)}, err
}

// PythonResult gives the type of a function's result.
func (m *model) PythonResult(f header.Function) (pythonType, error) {
	switch f.Result {
	case m.Status:
		return pythonType{"c_int", "None"}, nil
	case "const char *":
		return pythonType{"c_char_p", "bytes"}, nil
	}
	return pythonType{}, fmt.Errorf("%s: Python has no type for the result of %s", m.Header, f.Name)
}
