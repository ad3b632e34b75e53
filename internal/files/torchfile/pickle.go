// Package torchfile finds the tensors in what torch.save and torch.jit.save write.
//
// A pickle is a program. Here each class or function that it names is only a name, and calling one
// only records the arguments, so nothing is ever run.
package torchfile

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/nlpodyssey/gopickle/pickle"
	"github.com/nlpodyssey/gopickle/types"
)

// value is what a pickle makes: nil, a bool or number, a *literal, an *object, a *storage, or one of
// the unpickler's tuples, lists, dicts and sets.
type value = any

// object is a class or function, or the record of a call to one with all that was done to the result.
type object struct {
	global   string // such as "torch.FloatStorage", if it is a class or function
	maker    string // the global that was called, if it is a result
	args     []value
	state    value
	entries  types.Dict
	elements types.List
}

func (o *object) Call(args ...value) (value, error) { return &object{maker: o.global, args: args}, nil }

func (o *object) PyNew(args ...value) (value, error) { return o.Call(args...) }

func (o *object) PySetState(state value) error {
	o.state = state
	return nil
}

func (o *object) Set(key, item value) { o.entries.Set(key, item) }

func (o *object) Append(item value) { o.elements.Append(item) }

func (o *object) Add(item value) { o.elements.Append(item) }

// unpickle reads the next pickle. It adds the storages that this refers to, by key.
func (s *screener) unpickle(storages map[string]*storage) (result value, err error) {
	screened, err := s.next()
	if err != nil {
		return nil, err
	}
	defer func() {
		if recover() != nil { // as for a dict with a key and no value
			err = errors.New("the pickle is damaged: its opcodes do not fit together")
		}
	}()
	unpickler := pickle.NewUnpickler(bytes.NewReader(screened))
	unpickler.PersistentLoad = func(id value) (value, error) {
		if number, ok := id.(int); ok && number >= 0 && number < len(s.literals) {
			return s.literals[number], nil
		}
		switch fields := sequence(id); {
		case len(fields) == 2:
			return &object{global: text(fields[0]) + "." + text(fields[1])}, nil
		case text(at(fields, 0)) == "module": // a class, with its source text
			return at(fields, 1), nil
		case text(at(fields, 0)) == "storage":
			return referToStorage(fields, storages)
		}
		return nil, errors.New("it refers to something that is not a storage")
	}
	if result, err = unpickler.Load(); err != nil {
		return nil, fmt.Errorf("the pickle is damaged: %.100s", err.Error())
	}
	return result, nil
}

// The functions below give a zero value for a value of another kind.

func text(v value) string {
	if l, ok := v.(*literal); ok {
		return l.text
	}
	return ""
}

func asObject(v value) *object {
	if o, ok := v.(*object); ok {
		return o
	}
	return &object{}
}

func sequence(v value) []value {
	switch v := v.(type) {
	case *types.Tuple:
		return *v
	case *types.List:
		return *v
	}
	return nil
}

func at(values []value, index int) value {
	if index < len(values) {
		return values[index]
	}
	return nil
}

// size gives -1 for anything but an integer.
func size(v value) int {
	if number, ok := v.(int); ok {
		return number
	}
	return -1
}

// sizes gives a shape or its strides. One that is not valid has a negative length.
func sizes(v value) []int {
	const maxRank = 64
	if o, ok := v.(*object); ok && o.maker == "torch.Size" {
		v = at(o.args, 0)
	}
	lengths := sequence(v)
	if _, isTuple := v.(*types.Tuple); !isTuple && lengths == nil || len(lengths) > maxRank {
		return []int{-1}
	}
	numbers := make([]int, len(lengths))
	for i, length := range lengths {
		numbers[i] = size(length)
	}
	return numbers
}
