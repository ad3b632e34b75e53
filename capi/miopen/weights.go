package miopen

import (
	"cmp"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/capi/compat"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/rnn"
)

// weights is an RNN whose input's width is known.
type weights struct {
	settings
	rnn.Config
	bytes int
}

func (s *settings) weights(inputSize int) (w weights, err error) {
	w = weights{settings: *s, Config: s.config(inputSize)}
	w.bytes, err = w.WeightBytes()
	return w, err
}

func weightsOf(desc rnn.Descriptor, xDesc tensorID) (weights, error) {
	s, badDesc := settingsOf(desc)
	x, badX := xDesc.get("xDesc")
	if err := cmp.Or(badDesc, badX); err != nil {
		return weights{}, err
	}
	if err := s.checkStep("xDesc", x); err != nil {
		return weights{}, err
	}
	return s.weights(x.dims[1])
}

func miopenGetRNNParamsSize(handle device.Handle, desc rnn.Descriptor, xDesc tensorID, bytes boundary.Out[boundary.Size], dataType miopenDataType_t) error {
	w, err := weightsOf(desc, xDesc)
	if err := cmp.Or(compat.CheckHandle(handle), err, w.checkType("dtype", dataType)); err != nil {
		return err
	}
	return compat.GiveSize(bytes, w.bytes)
}

func miopenGetRNNParamsDescriptor(handle device.Handle, desc rnn.Descriptor, xDesc, wDesc tensorID, dataType miopenDataType_t) error {
	w, err := weightsOf(desc, xDesc)
	if err := cmp.Or(compat.CheckHandle(handle), err, w.checkType("dtype", dataType)); err != nil {
		return err
	}
	width := w.Directions() * w.Cell.Gates() * w.HiddenSize
	return wDesc.set(dataType, []int{w.bytes / w.Type.Size() / width, width}, nil)
}
