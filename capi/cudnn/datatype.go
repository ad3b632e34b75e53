package cudnn

import (
	"github.com/rnnshim/rnnshim/capi/compat"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/status"
)

// computable gives cuDNN's name for each of the library's data types.
var computable = [...]cudnnDataType_t{
	descriptor.Float32:  CUDNN_DATA_FLOAT,
	descriptor.Float64:  CUDNN_DATA_DOUBLE,
	descriptor.Float16:  CUDNN_DATA_HALF,
	descriptor.BFloat16: CUDNN_DATA_BFLOAT16,
}

// computed gives the library's name for a type, if it computes in it.
func (t cudnnDataType_t) computed() (descriptor.DataType, error) {
	for ours, theirs := range computable {
		if theirs == t {
			return descriptor.DataType(ours), nil
		}
	}
	return 0, status.NotSupported.Errorf("the data type is %v, want FLOAT, DOUBLE, HALF or BFLOAT16", t)
}

// checkPrecision refuses a type, or a precision of the arithmetic on it, that cuDNN does not compute in.
func (t cudnnDataType_t) checkPrecision(name string, precision cudnnDataType_t) error {
	ours, err := t.computed()
	if want := computable[ours.Compute()]; err == nil && precision != want && (precision != CUDNN_DATA_HALF || t != CUDNN_DATA_HALF) {
		return status.NotSupported.Errorf("%s is %v, want %v with %v", name, precision, want, t)
	}
	return err
}

// elementBytes gives the size of a type that a tensor can have.
func (t cudnnDataType_t) elementBytes() (int, error) {
	switch t {
	case CUDNN_DATA_INT8, CUDNN_DATA_UINT8:
		return 1, nil
	case CUDNN_DATA_INT32:
		return 4, nil
	case CUDNN_DATA_INT8x4, CUDNN_DATA_UINT8x4, CUDNN_DATA_INT8x32:
		return 0, status.NotSupported.Errorf("dataType is %v, want a scalar type: vectorized ones serve only convolutions", t)
	}
	if err := compat.CheckEnum("dataType", t, CUDNN_DATA_BFLOAT16); err != nil {
		return 0, err
	}
	ours, err := t.computed()
	return ours.Size(), err
}
