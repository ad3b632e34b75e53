package cudnn

import (
	"errors"

	"github.com/rnnshim/rnnshim/status"
)

// notInitialized marks a failure that cuDNN reports as CUDNN_STATUS_NOT_INITIALIZED.
type notInitialized struct{ error }

func (e notInitialized) Unwrap() error { return e.error }

func statusOf(err error) int32 {
	if errors.As(err, new(notInitialized)) {
		return int32(CUDNN_STATUS_NOT_INITIALIZED)
	}
	switch status.Of(err) {
	case status.NotSupported:
		return int32(CUDNN_STATUS_NOT_SUPPORTED)
	case status.OutOfMemory:
		return int32(CUDNN_STATUS_ALLOC_FAILED)
	case status.DeviceError:
		return int32(CUDNN_STATUS_EXECUTION_FAILED)
	case status.Internal:
		return int32(CUDNN_STATUS_INTERNAL_ERROR)
	}
	return int32(CUDNN_STATUS_BAD_PARAM)
}
