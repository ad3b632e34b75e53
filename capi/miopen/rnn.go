package miopen

import (
	"cmp"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/capi/compat"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/rnn"
)

// settings is an RNN descriptor's note: all that MIOpen's Set was given. The
// core's settings are made from it at each call, when the input's width is known.
type settings struct {
	hidden, layers int32
	input          miopenRNNInputMode_t
	direction      miopenRNNDirectionMode_t
	mode           miopenRNNMode_t
	bias           miopenRNNBiasMode_t
	algo           miopenRNNAlgo_t
	dataType       miopenDataType_t
	padding        miopenRNNPaddingMode_t
	borrowed       dropout.Descriptor // none while the RNN owns its own
}

var cells = [...]rnn.Cell{miopenRNNRELU: rnn.ReLU, miopenRNNTANH: rnn.Tanh, miopenLSTM: rnn.LSTM, miopenGRU: rnn.GRU}

func (s *settings) config(inputSize int) rnn.Config {
	c := rnn.Config{
		Cell: cells[s.mode], Type: floatTypes[s.dataType], WeightLayout: rnn.MIOpenLayout,
		InputSize: inputSize, HiddenSize: int(s.hidden), Layers: int(s.layers),
		Bidirectional: s.direction == miopenRNNbidirection, SkipInput: s.input == miopenRNNskip,
	}
	if s.bias == miopenRNNNoBias {
		c.Bias = rnn.NoBias
	}
	return c
}

func (s *settings) validate() error {
	switch {
	case s.hidden < 0:
		return badParameter("hsize is %d, want 1 or more", s.hidden)
	case s.layers < 0:
		return badParameter("nlayers is %d, want 1 or more", s.layers)
	case s.dataType != miopenFloat && s.dataType != miopenHalf && s.dataType != miopenBFloat16:
		return badParameter("dataType is %v, want miopenFloat, miopenHalf or miopenBFloat16", s.dataType)
	}
	return cmp.Or(
		compat.CheckEnum("inMode", s.input, miopenRNNskip),
		compat.CheckEnum("direction", s.direction, miopenRNNbidirection),
		compat.CheckEnum("rnnMode", s.mode, miopenGRU),
		compat.CheckEnum("biasMode", s.bias, miopenRNNwithBias),
		compat.CheckEnum("algo", s.algo, miopenRNNroundedDynamic),
	)
}

func (s *settings) checkType(name string, dataType miopenDataType_t) error {
	if dataType != s.dataType {
		return badParameter("the type of %s is %v, want the RNN's, %v", name, dataType, s.dataType)
	}
	return nil
}

func editSettings(desc rnn.Descriptor, edit func(*settings)) error {
	return editNote(descriptor.ID(desc), descriptor.KindRNN, edit)
}

func settingsOf(desc rnn.Descriptor) (settings, error) {
	return readNote[settings](descriptor.ID(desc), descriptor.KindRNN)
}

func miopenCreateRNNDescriptor(desc boundary.Out[rnn.Descriptor]) error {
	return desc.Give(func() (rnn.Descriptor, error) {
		created, err := rnn.Create()
		if err != nil {
			return 0, err
		}
		return created, editSettings(created, func(s *settings) { *s = settings{layers: 1, mode: miopenRNNTANH, dataType: miopenFloat} })
	})
}

func miopenDestroyRNNDescriptor(desc rnn.Descriptor) error { return desc.Destroy() }

func (s settings) install(desc rnn.Descriptor) error {
	_, badDesc := settingsOf(desc)
	if err := cmp.Or(badDesc, s.validate()); err != nil {
		return err
	}
	if s.dataType == miopenBFloat16 {
		compat.WarnUnportable(desc, "MIOpen 3.3 refuses miopenBFloat16 in an RNN")
	}
	// MIOpen lets a size be 0 until the descriptor is used, and the core does not.
	nonEmpty := s
	nonEmpty.hidden, nonEmpty.layers = max(s.hidden, 1), max(s.layers, 1)
	if err := desc.Set(nonEmpty.config(int(nonEmpty.hidden)), s.borrowed); err != nil {
		return err
	}
	return editSettings(desc, func(note *settings) { *note = s })
}

func miopenSetRNNDescriptor(desc rnn.Descriptor, hidden, layers int32, input miopenRNNInputMode_t, direction miopenRNNDirectionMode_t, mode miopenRNNMode_t, bias miopenRNNBiasMode_t, algo miopenRNNAlgo_t, dataType miopenDataType_t) error {
	return settings{hidden, layers, input, direction, mode, bias, algo, dataType, miopenRNNIONotPadded, rnn.NoDropout}.install(desc)
}

func miopenSetRNNDescriptor_V2(desc rnn.Descriptor, hidden, layers int32, borrowed dropout.Descriptor, input miopenRNNInputMode_t, direction miopenRNNDirectionMode_t, mode miopenRNNMode_t, bias miopenRNNBiasMode_t, algo miopenRNNAlgo_t, dataType miopenDataType_t) error { //nolint:revive // a C name
	if borrowed == rnn.NoDropout {
		compat.WarnUnportable(desc, "a NULL dropoutDesc means no dropout here, but MIOpen then refuses to train")
	}
	return settings{hidden, layers, input, direction, mode, bias, algo, dataType, miopenRNNIONotPadded, borrowed}.install(desc)
}

func miopenGetRNNDescriptor(desc rnn.Descriptor, mode boundary.Out[miopenRNNMode_t], algo boundary.Out[miopenRNNAlgo_t], input boundary.Out[miopenRNNInputMode_t], direction boundary.Out[miopenRNNDirectionMode_t], bias boundary.Out[miopenRNNBiasMode_t], hidden, layers boundary.Out[int32]) error {
	return miopenGetRNNDescriptor_V2(desc, hidden, layers, boundary.Out[dropout.Descriptor]{}, input, direction, mode, bias, algo, boundary.Out[miopenDataType_t]{})
}

func miopenGetRNNDescriptor_V2(desc rnn.Descriptor, hidden, layers boundary.Out[int32], dropoutDesc boundary.Out[dropout.Descriptor], input boundary.Out[miopenRNNInputMode_t], direction boundary.Out[miopenRNNDirectionMode_t], mode boundary.Out[miopenRNNMode_t], bias boundary.Out[miopenRNNBiasMode_t], algo boundary.Out[miopenRNNAlgo_t], dataType boundary.Out[miopenDataType_t]) error { //nolint:revive // a C name
	s, err := settingsOf(desc)
	if err := cmp.Or(err, hidden.CheckOptional(), layers.CheckOptional(), dropoutDesc.CheckOptional(), input.CheckOptional(),
		direction.CheckOptional(), mode.CheckOptional(), bias.CheckOptional(), algo.CheckOptional(), dataType.CheckOptional()); err != nil {
		return err
	}
	if !dropoutDesc.IsNull() {
		transferred, err := desc.GetDropout()
		if err != nil {
			return err
		}
		dropoutDesc.Store(transferred)
		_ = editSettings(desc, func(s *settings) { s.borrowed = transferred }) // the transfer stands even if a Destroy races with it
	}
	hidden.Store(s.hidden)
	layers.Store(s.layers)
	input.Store(s.input)
	direction.Store(s.direction)
	mode.Store(s.mode)
	bias.Store(s.bias)
	algo.Store(s.algo)
	dataType.Store(s.dataType)
	return nil
}

func miopenSetRNNPaddingMode(desc rnn.Descriptor, padding miopenRNNPaddingMode_t) error {
	if err := compat.CheckEnum("paddingMode", padding, miopenRNNIOWithPadding); err != nil {
		return err
	}
	return editSettings(desc, func(s *settings) { s.padding = padding })
}

func miopenGetRNNPaddingMode(desc rnn.Descriptor, padding boundary.Out[miopenRNNPaddingMode_t]) error {
	return padding.Give(func() (miopenRNNPaddingMode_t, error) {
		s, err := settingsOf(desc)
		return s.padding, err
	})
}
