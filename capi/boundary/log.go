package boundary

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"

	"github.com/rnnshim/rnnshim/descriptor"
)

// Argument is a C argument of any type, for the call log.
type Argument struct {
	Name  string
	Value any
}

// pointee is a pointer that the log shows by what it points to.
type pointee interface {
	describe(succeeded bool) string
}

func formatArguments(arguments []Argument, succeeded bool) string {
	texts := make([]string, len(arguments))
	for i, argument := range arguments {
		if pointer, ok := argument.Value.(pointee); ok {
			texts[i] = argument.Name + "=" + pointer.describe(succeeded)
		} else {
			texts[i] = argument.Name + "=" + formatValue(reflect.ValueOf(argument.Value))
		}
	}
	return strings.Join(texts, ", ")
}

func (p Pointer) describe(bool) string { return formatValue(reflect.ValueOf(p.Addr)) }

func (p In[T]) describe(bool) string {
	value, err := p.Read()
	if err != nil {
		return p.Pointer.describe(false)
	}
	return "&" + formatValue(reflect.ValueOf(value))
}

func (p Out[T]) describe(succeeded bool) string {
	if !succeeded {
		return p.Pointer.describe(false)
	}
	return In[T](p).describe(true)
}

func (p String) describe(bool) string {
	text, err := p.Read()
	if err != nil || p.IsNull() {
		return p.Pointer.describe(false)
	}
	return fmt.Sprintf("%q", text)
}

func formatValue(value reflect.Value) string {
	switch kind, valueType := value.Kind(), value.Type(); {
	case kind == reflect.Struct:
		return formatFields(value)
	case kind == reflect.Array && valueType.Elem().Kind() == reflect.Uint8:
		text := make([]byte, value.Len())
		reflect.Copy(reflect.ValueOf(text), value)
		return fmt.Sprintf("%q", bytes.TrimRight(text, "\x00"))
	case kind == reflect.Uintptr, kind == reflect.Uint64 && valueType.PkgPath() != "" && valueType != reflect.TypeFor[Size]():
		return descriptor.ID(value.Uint()).String() // an address or a handle
	}
	return fmt.Sprint(value)
}

// formatFields leaves out what is zero, as an initialiser may.
func formatFields(value reflect.Value) string {
	var texts []string
	for field, fieldValue := range value.Fields() {
		name := field.Tag.Get("c")
		if _, isEnum := fieldValue.Interface().(fmt.Stringer); name != "structSize" && (isEnum || !fieldValue.IsZero()) {
			texts = append(texts, name+"="+formatValue(fieldValue))
		}
	}
	return "{" + strings.Join(texts, ", ") + "}"
}
