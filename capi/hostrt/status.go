// Package hostrt stands in for the HIP and CUDA runtimes. It serves entries.h,
// through which the libraries built from dropin/ give both sets of names to one
// implementation. All work is done before a call returns.
package hostrt

import (
	"errors"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/status"
)

// refusal is an error for which the runtimes have a status of their own.
type refusal struct {
	error
	code hostrtStatus_t
}

func (r refusal) Unwrap() error { return r.error }

func statusOf(err error) int32 { return int32(classify(err)) }

func classify(err error) hostrtStatus_t {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.code
	}
	e, ok := errors.AsType[*status.Error](err)
	switch {
	case !ok, e.Code == status.DeviceError, e.Code == status.Internal:
		return HOSTRT_UNKNOWN
	case e.Code == status.OutOfMemory:
		return HOSTRT_OUT_OF_MEMORY
	case e.Code == status.NotSupported:
		return HOSTRT_NOT_SUPPORTED
	case e.Kind != 0 && e.Kind != descriptor.KindMemory:
		return HOSTRT_INVALID_HANDLE
	}
	return HOSTRT_INVALID_VALUE
}

func hostrtAnswer(result boundary.Out[int32], value int32) error {
	return result.Give(func() (int32, error) { return value, nil })
}

func hostrtRefuse(code hostrtStatus_t, reason boundary.String) error {
	text, err := reason.Read()
	if err != nil {
		return err
	}
	if code == HOSTRT_NOT_SUPPORTED {
		return status.NotSupported.Errorf("%s", text)
	}
	return refusal{status.BadParameter.Errorf("%s", text), code}
}

// checkResult checks a struct whose layout only the runtime's library knows.
func checkResult(result boundary.Array[byte], bytes boundary.Size) error {
	if result.IsNull() {
		return boundary.Out[device.Addr](result).Check()
	}
	_, err := result.Write(bytes.Int())
	return err
}
