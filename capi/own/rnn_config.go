package own

import (
	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/rnn"
)

func configFromC(c *rnnshimRNNConfig_t) rnn.Config {
	return rnn.Config{
		Cell: rnn.Cell(c.Cell), Type: descriptor.DataType(c.DataType),
		InputSize: c.InputSize, HiddenSize: c.HiddenSize, Layers: c.Layers, ProjectionSize: c.ProjectionSize,
		Bidirectional: c.Bidirectional != 0, SkipInput: c.SkipInput != 0,
		Bias: rnn.Bias(c.Bias), WeightLayout: rnn.WeightLayout(c.WeightLayout),
		Clip:    rnn.Clip{Enabled: c.Clip != 0, ClampNaN: c.ClipNaN != 0, Min: c.ClipMin, Max: c.ClipMax, OnRead: c.ClipOnRead != 0},
		Reverse: c.Reverse != 0, ResetBefore: c.ResetBefore != 0, Peepholes: c.Peepholes != 0, CoupledGates: c.CoupledGates != 0,
		Zoneout: c.Zoneout != 0, HoldMasks: c.HoldMasks != 0, GateClip: c.GateClip, Precision: rnn.Precision(c.Precision),
		Activations: activationsFromC(&c.Activations), ReverseActivations: activationsFromC(&c.ReverseActivations), Math: device.Math(c.Math),
	}
}

func configToC(c *rnn.Config) rnnshimRNNConfig_t {
	return rnnshimRNNConfig_t{
		Cell: rnnshimCell_t(c.Cell), DataType: rnnshimDataType_t(c.Type),
		InputSize: c.InputSize, HiddenSize: c.HiddenSize, Layers: c.Layers, ProjectionSize: c.ProjectionSize,
		Bidirectional: boundary.Bool(c.Bidirectional), SkipInput: boundary.Bool(c.SkipInput),
		Bias: rnnshimBias_t(c.Bias), WeightLayout: rnnshimWeightLayout_t(c.WeightLayout),
		Clip: boundary.Bool(c.Clip.Enabled), ClipNaN: boundary.Bool(c.Clip.ClampNaN), ClipMin: c.Clip.Min, ClipMax: c.Clip.Max,
		ClipOnRead: int(boundary.Bool(c.Clip.OnRead)),
		Reverse:    boundary.Bool(c.Reverse), ResetBefore: boundary.Bool(c.ResetBefore),
		Peepholes: boundary.Bool(c.Peepholes), CoupledGates: boundary.Bool(c.CoupledGates),
		Zoneout: boundary.Bool(c.Zoneout), HoldMasks: boundary.Bool(c.HoldMasks), GateClip: c.GateClip, Precision: int(c.Precision),
		Activations: activationsToC(&c.Activations), ReverseActivations: activationsToC(&c.ReverseActivations), Math: int(c.Math),
	}
}

func activationsFromC(all *rnnshimActivations_t) rnn.Activations {
	one := func(a rnnshimActivation_t) rnn.Activation {
		return rnn.Activation{Function: rnn.Function(a.Function), Alpha: a.Alpha, Beta: a.Beta}
	}
	return rnn.Activations{Gate: one(all.Gate), Candidate: one(all.Candidate), Output: one(all.Output)}
}

func activationsToC(all *rnn.Activations) rnnshimActivations_t {
	one := func(a rnn.Activation) rnnshimActivation_t {
		return rnnshimActivation_t{Function: int(a.Function), Alpha: a.Alpha, Beta: a.Beta}
	}
	return rnnshimActivations_t{Gate: one(all.Gate), Candidate: one(all.Candidate), Output: one(all.Output)}
}
