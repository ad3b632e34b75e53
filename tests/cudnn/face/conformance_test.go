//go:build cgo

package face_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device/cpu"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/tests/conformance"
	"github.com/rnnshim/rnnshim/tests/cudnn/face"
)

func fitMasks(m problem.Masks) problem.Masks {
	return problem.Masks{Rate: float64(float32(m.Rate)), Seed: m.Seed, Generator: dropout.Philox}
}

func fitRNN(p problem.RNN) problem.RNN {
	if !face.HasCell(p.Config.Cell) {
		p.Config.Cell = rnn.LSTM // which takes every other setting
	}
	p.Config.WeightLayout, p.KeepPadding, p.Masks = rnn.CuDNNLayout, false, fitMasks(p.Masks)
	p.Config.Clip.OnRead, p.FillsEmptyStates = true, true
	if p.Layout == descriptor.Packed {
		p.Lengths, p.Steps = slices.Sorted(slices.Values(p.Lengths)), 0
		slices.Reverse(p.Lengths)
		for i, length := range p.Lengths {
			p.Lengths[i] = max(length, 1)
		}
	}
	return p
}

func fitDropout(p problem.Dropout) problem.Dropout {
	p.Masks, p.UseMask, p.ByteMask = fitMasks(p.Masks), false, false
	return p
}

const noSteps = "it describes a batch of no steps, which cuDNN cannot"

var skip = map[string]string{
	"Pieces":       noSteps,
	"Sizes":        noSteps,
	"DropoutOff":   "cuDNN has no training mode that leaves dropout out",
	"ShortBuffers": "cuDNN passes most buffers without a size",
	"Threads":      "cuDNN has no setting for them",
}

func TestConformance(t *testing.T) {
	conformance.Run(t, conformance.Backend{NewHandle: cpu.NewHandle, Face: face.CuDNN{}, FitRNN: fitRNN, FitDropout: fitDropout, Skip: skip})
}

func TestConformanceOfTheOldCalls(t *testing.T) {
	for name, old := range map[string]face.Old{"steps": {}, "Ex": {Ex: true}} {
		skip := maps.Clone(skip)
		for _, name := range []string{"Large", "Beyond16Bits", "Dropout"} {
			skip[name] = "slow, and about what these calls share with those of TestConformance"
		}
		if old.Ex {
			skip["Random"] = skip["Large"]
		}
		fit := func(p problem.RNN) problem.RNN {
			if !old.Ex {
				p.Layout = descriptor.Packed
			}
			return fitRNN(p)
		}
		t.Run(name, func(t *testing.T) {
			conformance.Run(t, conformance.Backend{NewHandle: cpu.NewHandle, Face: old, FitRNN: fit, FitDropout: fitDropout, Skip: skip})
		})
	}
}
