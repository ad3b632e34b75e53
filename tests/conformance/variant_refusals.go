package conformance

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/leakcheck"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

func testVariantRefusals(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	set := func(apply func(*rnn.Config)) change { return func(p *problem.RNN) { apply(&p.Config) } }
	candidate := func(function rnn.Function, alpha, beta float64) change {
		return set(func(c *rnn.Config) {
			c.Activations.Candidate = rnn.Activation{Function: function, Alpha: alpha, Beta: beta}
		})
	}
	stored := func(as descriptor.DataType) change { return set(func(c *rnn.Config) { c.Type = as }) }
	output := set(func(c *rnn.Config) { c.Activations.Output = hardSigmoid })
	reverseOutput := set(func(c *rnn.Config) { c.ReverseActivations.Output = hardSigmoid })
	for message, p := range map[string]problem.RNN{
		"gru, want lstm for peepholes":                              variant(rnn.GRU, peepholes),
		"relu, want lstm for peepholes":                             variant(rnn.ReLU, peepholes),
		"gru, want lstm for coupled gates":                          variant(rnn.GRU, coupledGates),
		"tanh, want lstm for coupled gates":                         variant(rnn.Tanh, coupledGates),
		"lstm, want gru for a reset before the product":             variant(rnn.LSTM, resetBefore),
		"tanh, want gru for a reset before the product":             variant(rnn.Tanh, resetBefore),
		"tanh, which has no gate activation":                        variant(rnn.Tanh, hardGates),
		"relu, which has no output activation":                      variant(rnn.ReLU, output),
		"gru, which has no output activation":                       variant(rnn.GRU, output),
		"gru, which has no reverse output activation":               variant(rnn.GRU, reverseOutput),
		"reverse activations and one direction":                     variant(rnn.LSTM, reverse, reverseOutput),
		"both reverse and bidirectional":                            variant(rnn.LSTM, set(func(c *rnn.Config) { c.Reverse = true })),
		"gate clip is -1":                                           variant(rnn.LSTM, set(func(c *rnn.Config) { c.GateClip = -1 })),
		"gate clip is NaN":                                          variant(rnn.LSTM, set(func(c *rnn.Config) { c.GateClip = math.NaN() })),
		"candidate activation is 12":                                variant(rnn.GRU, candidate(12, 0, 0)),
		"candidate activation is -1":                                variant(rnn.GRU, candidate(-1, 0, 0)),
		"alpha is 2, want 0, since sigmoid takes none":              variant(rnn.GRU, candidate(rnn.Sigmoid, 2, 0)),
		"alpha is 2, want 0, since usual takes none":                variant(rnn.GRU, candidate(rnn.UsualFunction, 2, 0)),
		"beta is 3, want 0, since elu takes none":                   variant(rnn.GRU, candidate(rnn.ELU, 2, 3)),
		"are NaN and 0, want finite":                                variant(rnn.GRU, candidate(rnn.ELU, math.NaN(), 0)),
		"are 1 and +Inf, want finite":                               variant(rnn.GRU, candidate(rnn.Affine, 1, math.Inf(1))),
		"are -1e+39 and 0, want numbers that are finite in float32": variant(rnn.GRU, candidate(rnn.LeakyReLU, -1e39, 0), stored(descriptor.Float32)),
		"are 1 and 1e+39, want numbers that are finite in float32":  variant(rnn.GRU, candidate(rnn.Affine, 1, 1e39), stored(descriptor.BFloat16)),
	} {
		testkit.Refused(t, testkit.Error(p.Sizes(target)), status.BadParameter, message)
	}
	wide := variant(rnn.GRU, candidate(rnn.Affine, 1e39, -1e39), stored(descriptor.Float64))
	require.NoError(t, wide.Config.Validate())
	miopen := variant(rnn.LSTM, peepholes, set(func(c *rnn.Config) { c.WeightLayout = rnn.MIOpenLayout }))
	testkit.Refused(t, testkit.Error(miopen.Sizes(target)), status.NotSupported, "no place for peepholes")
	testkit.Refused(t, testkit.Error(variant(rnn.LSTM, peepholes, clippedCell, onRead).Sizes(target)), status.NotSupported, "none of them with a clip on read")

	backwards := rnnLoader(t, variant(rnn.GRU, reverse, cSteps)).on(t, target)
	config := rnn.StepperConfig{Batch: 1, Weights: backwards.Buffers[problem.W]}
	testkit.Refused(t, testkit.Error(backwards.Calls.(*problem.GoRNN).RNN.NewStepper(target.Handle, config)), status.NotSupported, "a reverse RNN")
	refusesUntouched(t, backwards, problem.Forward, "gru, want lstm for c at every step")
	delete(backwards.Buffers, problem.CSteps)
	require.NoError(t, backwards.Run(problem.Forward))
	refusesUntouched(t, backwards, problem.BackwardData, "gru, want lstm for c at every step")

	overlapping := rnnLoader(t, variant(rnn.LSTM, cSteps, heldMask)).on(t, target)
	overlapping.Buffers[problem.CSteps] = overlapping.Buffers[problem.Y]
	refusesUntouched(t, overlapping, problem.Forward, "y and c at every step overlap")
}

func refusesUntouched(t *testing.T, instance *problem.Instance, stage problem.Stage, message string) {
	t.Helper()
	before := snapshot(t, instance)
	testkit.Refused(t, instance.Run(stage), status.BadParameter, message)
	assertUnchanged(t, instance, before, "a refused "+string(stage))
}

// Without the second slot, the backward calls would give the gradients of another function.
func testVariantReplayNeedsTheSlot(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	masked, plain := rnnLoader(t, variant(rnn.GRU, heldMask)).on(t, target), rnnLoader(t, typical(rnn.GRU)).on(t, target)
	pass(t, masked)
	if testkit.Must(target.Handle.Info()).Device != "cpu" {
		defer leakcheck.Track()() // a GPU reads the reserve space's header only then
	}
	for _, stage := range masked.Stages()[1:] {
		testkit.Refused(t, plain.Calls.Run(stage, masked.Buffers), status.BadParameter, "filled with recurrent dropout")
	}
}
