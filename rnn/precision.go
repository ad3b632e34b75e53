package rnn

import (
	"cmp"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/space"
	"github.com/rnnshim/rnnshim/status"
)

// Precision is how many bits prepared weights keep of each element of a matrix. Biases, peepholes,
// sums, inputs, outputs and states are not reduced.
type Precision = compute.Precision

// The precisions.
const (
	FullPrecision     = compute.FullPrecision // all that the RNN's type has
	Float16Precision  = compute.Float16Precision
	BFloat16Precision = compute.BFloat16Precision
	// Int8Precision has a scale for each row of a matrix. It also rounds each vector that the matrix
	// multiplies to 8 bits, with a scale of the vector's own, so it needs no calibration.
	Int8Precision = compute.Int8Precision
)

func (c *Config) precisionFault() *status.Error {
	switch {
	case c.Precision < 0 || c.Precision >= compute.PrecisionCount:
		return status.BadParameter.Errorf("the precision is %v, want full, float16, bfloat16 or int8", c.Precision)
	case c.Precision != FullPrecision && c.Type == descriptor.Float64:
		return status.BadParameter.Errorf("the type is float64, want float32 or less for %v weights", c.Precision)
	}
	return nil
}

// checkReducer refuses a precision that the handle's device lacks.
func (c *Config) checkReducer(session *compute.Session) error {
	if c.Precision != FullPrecision && session.Reducer() == nil {
		return status.NotSupported.Errorf("this device has no kernels for %v weights, want the CPU or full precision", c.Precision)
	}
	return nil
}

// preparedPrecision gives what a reducer is to keep. The weights of a 16-bit type need no more than that.
func (c *Config) preparedPrecision() Precision {
	return cmp.Or(c.Precision, compute.PrecisionOf(c.Type))
}

// describePrecision notes in which precision a call's layers find their matrices.
func (p *plan) describePrecision(session *compute.Session) error {
	switch {
	case p.Precision != FullPrecision && !p.isPrepared:
		return status.BadParameter.Errorf("the precision is %v and the weights are not prepared, want them prepared, which reduces them", p.Precision)
	case !p.isPrepared && !p.trains() && session.Reducer() != nil:
		p.given = compute.PrecisionOf(p.Type)
	default:
		p.describeHalves(session)
	}
	return p.checkReducer(session)
}

var partNames = [partCount]string{"input matrix", "recurrent matrix", "projection", "input bias", "recurrent bias", "peepholes"}

// checkFit refuses float32 weights on the host that are not finite, or would not be once reduced.
func (c *Config) checkFit(reducer compute.Reducer, table *weightTable, weights device.Addr) error {
	for pass := range c.Layers * c.Directions() {
		for part := range Part(partCount) {
			layer, direction, precision := pass/c.Directions(), pass%c.Directions(), c.Precision
			if part >= InputBias {
				precision = FullPrecision
			}
			block := space.Block(table.locatePart(layer, direction, part), weights, descriptor.Float32)
			if i := reducer.FirstUnfit(block, precision); i >= 0 {
				return status.BadParameter.Errorf("element %d of the %s of layer %d, direction %d, is %v, want weights that are finite in %v",
					i, partNames[part], layer, direction, *raw.Element[float32](block.Addr, i), c.Precision)
			}
		}
	}
	return nil
}
