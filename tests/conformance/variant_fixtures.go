package conformance

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/internal/verify/reference"
	"github.com/rnnshim/rnnshim/internal/verify/reference/variants"
	"github.com/rnnshim/rnnshim/rnn"
)

// fixtureLimit is float32's. The fixtures have too few digits for a tighter one in float64.
const fixtureLimit = 1e-4

func testVariantFixtures(t *testing.T, b Backend) {
	fixtures, err := variants.Fixtures()
	require.NoError(t, err)
	require.NotEmpty(t, fixtures)
	target := b.target(t, defaultThreads)
	for turn, f := range fixtures {
		t.Run(f.Name, func(t *testing.T) {
			p := problemOf(t, f)
			for i, dataType := range dataTypes {
				p.Config.Type, p.Layout = dataType, layouts[(turn+i)%len(layouts)]
				hold := func(peer string, want, got problem.Values) {
					require.NotEmpty(t, got)
					for name, values := range got {
						assert.LessOrEqual(t, problem.Compare(name, want[name], values).Max, max(fixtureLimit, problem.Limit(dataType)), "%s in %v, against %s", name, dataType, peer)
					}
				}
				hold("PyTorch", problem.ResultValues(f.Results), pass(t, withData(p, f.Inputs).on(t, target)))
				if f.ONNXRuntime != nil {
					inference := p
					inference.Inference = true
					hold("ONNX Runtime", problem.ResultValues(reference.Results{Out: f.ONNXRuntime}), pass(t, withData(inference, f.Inputs).on(t, target)))
				}
			}
		})
	}
}

func problemOf(t *testing.T, f variants.Fixture) problem.RNN {
	t.Helper()
	n := f.Network
	c := configOf(t, n)
	c.Reverse, c.ResetBefore, c.Peepholes, c.CoupledGates, c.GateClip = n.Reverse, n.ResetBefore, n.Peepholes, n.CoupledGates, n.GateClip
	c.Activations, c.ReverseActivations = activationsOf(t, n.Activations), activationsOf(t, n.ReverseActivations)
	c.Zoneout, c.HoldMasks = n.Zoneout, n.HoldMasks
	if n.Clip != nil {
		c.Clip = clip(n.Clip.Low, n.Clip.High)
	}
	return problem.RNN{
		Config: c, Lengths: f.Lengths(), CSteps: n.CSteps, DCSteps: n.CSteps, SharedMasks: f.Shared, NoDropout: f.NoDropout,
		Masks:          problem.Masks{Rate: f.Between.Rate, Seed: f.Between.Seed},
		RecurrentMasks: problem.Masks{Rate: f.Recurrent.Rate, Seed: f.Recurrent.Seed},
	}
}

func activationsOf(t *testing.T, all reference.Activations) rnn.Activations {
	t.Helper()
	named := map[reference.Function]rnn.Function{"": rnn.UsualFunction}
	for function := range rnn.Function(cells.FunctionCount) {
		named[reference.Function(function.String())] = function
	}
	twin := func(a reference.Activation) rnn.Activation {
		require.Contains(t, named, a.Function)
		return rnn.Activation{Function: named[a.Function], Alpha: a.Alpha, Beta: a.Beta}
	}
	return rnn.Activations{Gate: twin(all.Gate), Candidate: twin(all.Candidate), Output: twin(all.Output)}
}
