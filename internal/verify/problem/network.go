package problem

import (
	"github.com/rnnshim/rnnshim/internal/verify/reference"
	"github.com/rnnshim/rnnshim/rnn"
)

// ReferenceCell gives the reference's cell of the same name.
func ReferenceCell(c rnn.Cell) reference.Cell { return reference.Cell(c.String()) }

// Network gives the reference's description of the same RNN.
func Network(c rnn.Config) reference.Network {
	n := reference.Network{
		Cell: ReferenceCell(c.Cell), Input: c.InputSize, Hidden: c.HiddenSize,
		Layers: c.Layers, Directions: c.Directions(), SkipInput: c.SkipInput,
		InputBias:     c.Bias == rnn.DoubleBias || c.Bias == rnn.InputBiasOnly,
		RecurrentBias: c.Bias == rnn.DoubleBias || c.Bias == rnn.RecurrentBiasOnly,

		Reverse: c.Reverse, ResetBefore: c.ResetBefore, Peepholes: c.Peepholes, CoupledGates: c.CoupledGates, GateClip: c.GateClip,
		Activations: referenceActivations(c.Activations), ReverseActivations: referenceActivations(c.ReverseActivations),
		Zoneout: c.Zoneout, HoldMasks: c.HoldMasks,
	}
	if c.ProjectionSize != c.HiddenSize {
		n.Projection = c.ProjectionSize
	}
	if bounds := (&reference.Range{Low: c.Clip.Min, High: c.Clip.Max}); c.Clip.Enabled && c.Clip.OnRead {
		n.ReadClip = bounds
	} else if c.Clip.Enabled {
		n.Clip = bounds
	}
	return n
}

func referenceActivations(all rnn.Activations) reference.Activations {
	twin := func(a rnn.Activation) reference.Activation {
		if a.Function == rnn.UsualFunction {
			return reference.Activation{}
		}
		return reference.Activation{Function: reference.Function(a.Function.String()), Alpha: a.Alpha, Beta: a.Beta}
	}
	return reference.Activations{Gate: twin(all.Gate), Candidate: twin(all.Candidate), Output: twin(all.Output)}
}

func (p RNN) network() reference.Network {
	n := Network(p.Config)
	n.CSteps = p.CSteps
	return n
}
