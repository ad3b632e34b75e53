package model

import (
	"cmp"

	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
)

// Precision gives that of the matrices with which the model computes.
func (m *Model[T]) Precision() rnn.Precision { return m.config.Precision }

// PreparedBytes gives the size of the weights with which the model computes. It also keeps them in full,
// on the host, and no run reads those.
func (m *Model[T]) PreparedBytes() int { return m.weights.Bytes() }

// takePrecision moves a precision from settings to the options.
func (o *Options) takePrecision(config *rnn.Config) error {
	if o.Precision != rnn.FullPrecision && config.Precision != rnn.FullPrecision && o.Precision != config.Precision {
		return status.BadParameter.Errorf("the options say precision %v, but the RNN's settings say %v", o.Precision, config.Precision)
	}
	o.Precision, config.Precision = cmp.Or(o.Precision, config.Precision), rnn.FullPrecision
	return nil
}
