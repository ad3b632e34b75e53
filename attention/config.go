// Package attention defines the attention descriptor and runs multi-head
// attention, forward and backward.
//
// For each head h and query q, over the keys k_j and values v_j in q's window:
//
//	p_j = softmax_j(scale · (WQ_h·q + bQ_h)·(WK_h·k_j + bK_h))
//	r_h = Σ_j dropout(p_j) (WV_h·v_j + bV_h)
//	out = dropout(WO·[r_1 … r_n] + bO) + residual
//
// The weights p are never stored, so memory grows with the sequences' lengths and
// not with their product, in training too.
//
// # Internal names
//
// These serve the library's other packages, and any release may change them, with
// their methods and constants: [Call], and the deprecated [Snapshot], [NewSnapshot] and
// [Descriptor.Snapshot].
package attention

import (
	"cmp"
	"math"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/status"
)

// Config is an attention descriptor's settings.
type Config struct {
	Type  descriptor.DataType // of the data, weights and gradients
	Heads int

	// The widths of the vectors given.
	QuerySize, KeySize, ValueSize int
	// The widths that each head projects them to. With 0 there is no such
	// projection, and every head sees the vector itself. Queries and keys must
	// reach a head equally wide.
	QueryProjection, KeyProjection, ValueProjection int
	// OutputProjection is the width of the output. With 0 the output is the heads'
	// results side by side.
	OutputProjection int
	Bias             bool // each projection has a bias
	WeightLayout     WeightLayout

	// Scale multiplies the logits. 0 stands for 1/√HeadKeySize, unless ZeroScale is
	// true: then all keys in a window weigh the same.
	Scale     float64
	ZeroScale bool

	// Math says what a GPU may round the factors of the projections to.
	Math device.Math
}

// HeadKeySize gives the width of one head's queries and keys.
func (c *Config) HeadKeySize() int { return cmp.Or(c.KeyProjection, c.KeySize) }

// HeadValueSize gives the width of one head's values and result.
func (c *Config) HeadValueSize() int { return cmp.Or(c.ValueProjection, c.ValueSize) }

// OutputSize gives the width of the output.
func (c *Config) OutputSize() int { return c.widths(Output).out }

// LogitScale gives the factor that Scale and ZeroScale stand for.
func (c *Config) LogitScale() float64 {
	if c.Scale != 0 || c.ZeroScale {
		return c.Scale
	}
	return 1 / math.Sqrt(float64(c.HeadKeySize()))
}

// widths is what goes into a projection and what comes out, for all heads.
type widths struct {
	in, out  int
	projects bool // otherwise out is copies of in
}

func (c *Config) widths(p Projection) widths {
	if p == Output {
		in := checked.Mul(c.Heads, c.HeadValueSize())
		return widths{in, cmp.Or(c.OutputProjection, in), c.OutputProjection > 0}
	}
	in := [...]int{c.QuerySize, c.KeySize, c.ValueSize}[p]
	each := [...]int{c.QueryProjection, c.KeyProjection, c.ValueProjection}[p]
	return widths{in, checked.Mul(c.Heads, cmp.Or(each, in)), each > 0}
}

// Validate tells whether Set would accept the settings.
func (c *Config) Validate() error { return c.tabulate(&weightTable{}) }

// tabulate validates the settings, and fills a zero table for them.
func (c *Config) tabulate(table *weightTable) error {
	if err := c.firstFault(); err != nil {
		return err.About(descriptor.KindAttention, 0)
	}
	table.fill(c)
	if checked.Mul(table.elements, c.Type.Compute().Size()) < 0 || min(c.widths(Query).out, c.widths(Key).out, c.widths(Value).out) < 0 {
		return status.BadParameter.Errorf("the size of the projections overflows 64 bits, with %d heads and vectors %d, %d and %d wide", c.Heads, c.QuerySize, c.KeySize, c.ValueSize).About(descriptor.KindAttention, 0)
	}
	return c.Type.Validate()
}

func (c *Config) firstFault() *status.Error {
	bad := status.BadParameter.Errorf
	for _, size := range [...]struct {
		name         string
		value, least int
	}{
		{"number of heads", c.Heads, 1},
		{"query size", c.QuerySize, 1},
		{"key size", c.KeySize, 1},
		{"value size", c.ValueSize, 1},
		{"query projection's size", c.QueryProjection, 0},
		{"key projection's size", c.KeyProjection, 0},
		{"value projection's size", c.ValueProjection, 0},
		{"output projection's size", c.OutputProjection, 0},
	} {
		if size.value < size.least {
			return bad("the %s is %d, want %d or more", size.name, size.value, size.least)
		}
	}
	switch queries := cmp.Or(c.QueryProjection, c.QuerySize); {
	case queries != c.HeadKeySize():
		return bad("a head's queries are %d wide, want the width of its keys, %d", queries, c.HeadKeySize())
	case c.WeightLayout != CuDNNLayout && c.WeightLayout != PyTorchLayout:
		return bad("the weight layout is %v, want cudnn or pytorch", c.WeightLayout)
	case !(c.Scale >= 0 && c.Scale <= math.MaxFloat32):
		return bad("the scale is %v, want 0 to %.2g", c.Scale, math.MaxFloat32)
	case c.ZeroScale && c.Scale != 0:
		return bad("the scale is %v, want 0 where a zero scale is asked for", c.Scale)
	}
	return compute.MathFault(c.Math)
}
