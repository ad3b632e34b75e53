package rnn

import (
	"cmp"
	"math"
	"slices"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/status"
)

// cellVariant gives nil if the settings amount to the usual cell, which has faster kernels.
func (c *Config) cellVariant() *cells.Variant {
	usual := c.spec().Usual
	forward := replacing(usual, c.Activations)
	v := cells.Variant{
		ResetBefore: c.ResetBefore, Peepholes: c.Peepholes, Coupled: c.CoupledGates, GateClip: c.GateClip,
		Activations: [2]Activations{forward, replacing(forward, c.ReverseActivations)},
	}
	if v == (cells.Variant{Activations: [2]Activations{usual, usual}}) {
		return nil
	}
	return new(v)
}

// replacing gives some activations, with those of the others that are not zero in their places.
func replacing(a, others Activations) Activations {
	return Activations{Gate: cmp.Or(others.Gate, a.Gate), Candidate: cmp.Or(others.Candidate, a.Candidate), Output: cmp.Or(others.Output, a.Output)}
}

func places(a *Activations) [3]Activation { return [...]Activation{a.Gate, a.Candidate, a.Output} }

// row gives the row of the cell table by which the settings run.
func (c *Config) row() *cells.Spec { return cells.Row(c.Cell, c.cellVariant()) }

// variantFault refuses a variant that makes no sense, for a valid cell.
func (c *Config) variantFault() *status.Error {
	bad := status.BadParameter.Errorf
	for _, option := range [...]struct {
		name   string
		isSet  bool
		suited func(*cells.Spec) bool
	}{
		{"peepholes", c.Peepholes, func(s *cells.Spec) bool { return slices.Contains(s.Parts, cells.PeepholeVector) }},
		{"coupled gates", c.CoupledGates, func(s *cells.Spec) bool { return slices.Contains(s.Gates, "f") }},
		{"a reset before the product", c.ResetBefore, func(s *cells.Spec) bool { return slices.Contains(s.Gates, "r") }},
	} {
		if option.isSet && !option.suited(c.spec()) {
			return bad("the cell is %v, want %s for %s", c.Cell, cells.Names(option.suited), option.name)
		}
	}
	switch {
	case c.Reverse && c.Bidirectional:
		return bad("the RNN is both reverse and bidirectional, want one of the two")
	case !(c.GateClip >= 0):
		return bad("the gate clip is %v, want a bound above 0, or 0 for none", c.GateClip)
	case c.ReverseActivations != Activations{} && !c.Bidirectional:
		return bad("the RNN has reverse activations and one direction, want it bidirectional")
	case c.Clip.Enabled && c.Clip.OnRead && c.cellVariant() != nil:
		return status.NotSupported.Errorf("the LSTM has peepholes, coupled gates, a gate clip or other activations, want none of them with a clip on read")
	case c.Peepholes && c.WeightLayout == MIOpenLayout:
		return status.NotSupported.Errorf("MIOpen's weight layout has no place for peepholes")
	}
	return cmp.Or(c.activationFault("", &c.Activations), c.activationFault("reverse ", &c.ReverseActivations))
}

func (c *Config) activationFault(direction string, given *Activations) *status.Error {
	bad, usual := status.BadParameter.Errorf, places(&c.spec().Usual)
	for place, a := range places(given) {
		if a == (Activation{}) {
			continue
		}
		name := direction + placeNames[place]
		switch constants := a.Function.Constants(); {
		case a.Function < 0 || a.Function >= cells.FunctionCount:
			return bad("the %s activation is %v, want 0 to %d", name, a.Function, cells.FunctionCount-1)
		case usual[place].Function == UsualFunction:
			return bad("the cell is %v, which has no %s activation", c.Cell, name)
		case math.IsNaN(a.Alpha-a.Alpha) || math.IsNaN(a.Beta-a.Beta):
			return bad("the %s activation's alpha and beta are %v and %v, want finite numbers", name, a.Alpha, a.Beta)
		case c.Type != descriptor.Float64 && max(math.Abs(a.Alpha), math.Abs(a.Beta)) > math.MaxFloat32:
			return bad("the %s activation's alpha and beta are %v and %v, want numbers that are finite in float32", name, a.Alpha, a.Beta)
		case constants < 1 && a.Alpha != 0:
			return bad("the %s activation's alpha is %v, want 0, since %v takes none", name, a.Alpha, a.Function)
		case constants < 2 && a.Beta != 0:
			return bad("the %s activation's beta is %v, want 0, since %v takes none", name, a.Beta, a.Function)
		}
	}
	return nil
}
