package own

import (
	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/status"
)

// elementCalls moves tensors of one element type between files and the caller's memory.
type elementCalls interface {
	read(dst device.Buffer, f *model.File, t model.TensorInfo) error
	tensor(name string, shape []int, values device.Buffer) (model.Tensor, error)
}

func elementCallsFor(element rnnshimElement_t) (elementCalls, error) {
	switch element {
	case RNNSHIM_ELEMENT_FLOAT32:
		return elementsOf[float32]{}, nil
	case RNNSHIM_ELEMENT_FLOAT64:
		return elementsOf[float64]{}, nil
	case RNNSHIM_ELEMENT_INT64:
		return elementsOf[int64]{}, nil
	}
	return nil, status.BadParameter.Errorf("the element type is %v, want float32, float64 or int64", element)
}

type elementsOf[T model.Number] struct{}

func (elementsOf[T]) read(dst device.Buffer, f *model.File, t model.TensorInfo) error {
	values, err := boundary.Writable[T]("the buffer for "+t.Name, dst, checked.Mul(t.Shape...))
	if err != nil {
		return err
	}
	return model.ReadTensorInto(values, f, t.Name)
}

func (elementsOf[T]) tensor(name string, shape []int, buffer device.Buffer) (model.Tensor, error) {
	values, err := boundary.Readable[T]("the buffer of "+name, buffer, checked.Mul(shape...))
	return model.NewTensor(name, shape, values), err
}
