package miopen

import (
	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/status"
)

type convolution uint64

func noConvolutions() error {
	return status.NotSupported.Errorf("rnnshim has no convolutions: it provides MIOpen's RNN and dropout calls")
}

func miopenCreateConvolutionDescriptor(boundary.Out[convolution]) error { return noConvolutions() }

func miopenInitConvolutionDescriptor(_ convolution, _ miopenConvolutionMode_t, _, _, _, _, _, _ int32) error {
	return noConvolutions()
}

func miopenDestroyConvolutionDescriptor(convolution) error { return noConvolutions() }
