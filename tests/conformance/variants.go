package conformance

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

func testVariants(t *testing.T, b Backend) {
	var problems []problem.RNN
	for _, p := range loneVariants() {
		problems = append(problems, inEverySetting(p)...)
	}
	for _, p := range typicalOfEach() {
		reverse(&p)
		problems = append(problems, p, dense(p))
	}
	verifyAll(t, b, slices.Concat(problems, mixedVariants()))
}

func testVariantFunctions(t *testing.T, b Backend) { verifyAll(t, b, everyFunction()) }

func testVariantsRandom(t *testing.T, b Backend) {
	verifyAll(t, b, slices.Concat(
		randomVariants(70, descriptor.Float32),
		randomVariants(50, descriptor.Float64),
		randomVariants(15, descriptor.Float16),
		randomVariants(15, descriptor.BFloat16),
	))
}

func testVariantThreads(t *testing.T, b Backend) {
	single, others := b.target(t, 1), []problem.Target{b.target(t, 2), b.target(t, 5)}
	eachRNN(t, largeVariants(), func(t *testing.T, p problem.RNN) {
		for _, p.Inference = range []bool{false, true} {
			l := rnnLoader(t, p)
			want := l.verify(t, single)
			for _, target := range others {
				assertSameBits(t, want, pass(t, l.on(t, target)))
			}
		}
	})
}

// Inference has paths of its own for full rows, for one sequence and for one step.
func testVariantInference(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	eachRNN(t, slices.Concat(loneVariants(), mixedVariants()), func(t *testing.T, p problem.RNN) {
		p.Inference, p.Steps = true, 0
		oneWay := p
		forward(&oneWay)
		for _, lengths := range [][]int{{3, 0, 5}, {4, 4}, {6}, {1}} {
			p.Lengths, p.Prepared = lengths, !p.Prepared
			oneWay.Lengths, oneWay.Prepared = lengths, !p.Prepared
			rnnLoader(t, p).verify(t, target)
			rnnLoader(t, oneWay).verify(t, target)
		}
		oneWay.Prepared = false
		rnnLoader(t, oneWay).verify(t, target)
	})
}

func testVariantSteppers(t *testing.T, b Backend) {
	const steps = 6
	target := b.target(t, defaultThreads)
	eachRNN(t, slices.Concat(loneVariants(), mixedVariants()), func(t *testing.T, p problem.RNN) {
		forward(&p)
		p.Inference, p.CSteps, p.Layout, p.Steps = true, false, descriptor.TimeMajor, steps
		for _, batch := range []int{1, 3} {
			p.Lengths = slices.Repeat([]int{steps}, batch)
			instance := rnnLoader(t, p).on(t, target)
			buffers := instance.Buffers
			stepper, err := instance.Calls.(*problem.GoRNN).RNN.NewStepper(target.Handle, rnn.StepperConfig{Batch: batch, Weights: buffers[problem.W]})
			require.NoError(t, err)
			testkit.UntilEnd(t, stepper)
			require.NoError(t, stepper.Restore(buffers[problem.HX], buffers[problem.CX]))
			x, y := buffers[problem.X].Bytes()/steps, buffers[problem.Y].Bytes()/steps
			for _, span := range [][2]int{{0, 1}, {1, 2}, {2, 5}, {5, steps}} {
				first, count := span[0], span[1]-span[0]
				require.NoError(t, stepper.Step(buffers[problem.Y].Slice(first*y, count*y), buffers[problem.X].Slice(first*x, count*x), count))
			}
			require.NoError(t, stepper.Save(buffers[problem.HY], buffers[problem.CY]))
			assertClose(t, p.Config.Type, instance.Expected(), testkit.Must(instance.Read(problem.Forward)))
		}
	})
}

// Each call goes on in both generators where the last one stopped, and a rate of 1 drops everything.
func testVariantMaskSequence(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	var problems []problem.RNN
	for turn, p := range []problem.RNN{
		variant(rnn.GRU, sharedMasks, zoneout, heldBetween),
		variant(rnn.GRU, sharedMasks, threeLayers),
		variant(rnn.LSTM, zoneout, projected),
		variant(rnn.LSTM, heldMask, heldBetween),
	} {
		problems = append(problems, p)
		// The two XORWOWs take turns, since they are slow to seed.
		if generator := generators[1+turn%2].Generator; p.SharedMasks {
			p.Masks.Generator = generator
		} else {
			p.RecurrentMasks.Generator = generator
		}
		problems = append(problems, p)
	}
	eachRNN(t, problems, func(t *testing.T, p problem.RNN) {
		in := p.Inputs()
		instance, sources := withData(p, in).on(t, target), p.Generators()
		first := pass(t, instance)
		assertClose(t, p.Config.Type, p.Expect(in, sources), first)
		second := pass(t, instance)
		assertClose(t, p.Config.Type, p.Expect(in, sources), second)
		if p.Masks.Generator != dropout.XORWOW {
			assert.NotEqual(t, first[problem.Y], second[problem.Y])
		}
		require.NoError(t, instance.Reseed())
		assertSameBits(t, first, pass(t, instance))

		p.Masks.Rate, p.RecurrentMasks.Rate = 1, 1
		withData(p, in).verify(t, target)
	})
}

// Far beyond the range of exp, no function turns into NaN or loses its slope.
func testVariantSaturation(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	problems := append(loneFunctions(functions), variant(rnn.GRU, resetBefore), variant(rnn.LSTM, peepholes, coupledGates), variant(rnn.LSTM, clippedGates))
	eachRNN(t, problems, func(t *testing.T, p problem.RNN) { withData(p, withExtremeBiases(p.Inputs())).verify(t, target) })
}

// A sum of exactly 0 is common, as with no bias and no initial state, so every back end must
// take the same side of a corner there.
func testVariantCorners(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	onTheBounds := []rnn.Activation{{Function: rnn.HardSigmoid, Alpha: 0.5}, {Function: rnn.HardSigmoid, Alpha: 0.5, Beta: 1}, {Function: rnn.ThresholdedReLU}}
	eachRNN(t, loneFunctions(slices.Concat(functions, onTheBounds)), func(t *testing.T, p problem.RNN) {
		p.Config.Bias, p.Absent = rnn.NoBias, []problem.Tensor{problem.HX}
		in := p.Inputs()
		clear(in.In[0].Steps[0])
		withData(p, in).verify(t, target)
	})
}

// A sum right on the gate clip keeps its gradient, as it does in PyTorch's clamp.
func testVariantOnTheClip(t *testing.T, b Backend) {
	const bound = 0.5
	target := b.target(t, defaultThreads)
	eachRNN(t, loneFunctions([]rnn.Activation{{Function: rnn.TanhFunction}}), func(t *testing.T, p problem.RNN) {
		skipInput(&p)
		p.Config.GateClip, p.Config.Bias, p.Absent = bound, rnn.NoBias, []problem.Tensor{problem.HX}
		in := p.Inputs()
		copy(in.In[0].Steps[0], []float64{bound, -bound, 2 * bound})
		dx := withData(p, in).verify(t, target)[problem.DX]
		assert.Equal(t, []bool{true, true, false}, []bool{dx[0] != 0, dx[1] != 0, dx[2] != 0})
	})
}

// No function and no gate clip hides a NaN, and it stays in its own sequence.
func testVariantNaN(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	problems := append(loneFunctions(functions), variant(rnn.Tanh, clippedGates), variant(rnn.GRU, clippedGates, hardGates), variant(rnn.LSTM, clippedGates, hardGates))
	eachRNN(t, problems, func(t *testing.T, p problem.RNN) {
		in := p.Inputs()
		want := run(t, withData(p, in).on(t, target), problem.Forward)[problem.Y]
		in.In[0].Steps[0][0] = math.NaN()
		got, first := run(t, withData(p, in).on(t, target), problem.Forward)[problem.Y], p.Lengths[0]*p.Config.OutputSize()
		assert.False(t, slices.ContainsFunc(got[:first], func(y float64) bool { return !math.IsNaN(y) }), "%v", got[:first])
		assert.Equal(t, want[first:], got[first:])
	})
}

// The backward calls replay the masks and their scale, whatever the rates have become.
func testVariantReplay(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	eachRNN(t, []problem.RNN{variant(rnn.LSTM, heldMask, heldBetween), variant(rnn.GRU, resetBefore, heldMask), variant(rnn.LSTM, zoneout)}, func(t *testing.T, p problem.RNN) {
		for _, p.NoDropout = range []bool{false, true} {
			for _, rates := range [][2]float64{{0.4, 0}, {0.4, 0.9}, {0, 0.4}} {
				p.RecurrentMasks.Rate = rates[0]
				instance := rnnLoader(t, p).on(t, target)
				run(t, instance, problem.Forward)
				later := testkit.UntilEnd(t, testkit.Must(dropout.Create()))
				require.NoError(t, later.Set(target.Handle, dropout.Config{Rate: rates[1]}))
				require.NoError(t, instance.Calls.(*problem.GoRNN).RNN.SetRecurrentDropout(later))
				assertClose(t, p.Config.Type, instance.Expected(), run(t, instance, problem.BackwardData, problem.BackwardWeights))
			}
		}
	})
}
