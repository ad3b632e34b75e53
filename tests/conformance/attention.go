package conformance

import (
	"bytes"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/rnnshim/rnnshim/attention"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/internal/verify/reference"
	"github.com/rnnshim/rnnshim/internal/verify/reference/pytorch"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// The suite's general tests take in attention too, through everyKind.

// verifyAttention runs a problem and compares it with the reference.
func verifyAttention(t *testing.T, target problem.Target, p problem.AttentionVariant, in reference.AttentionInputs) problem.Values {
	t.Helper()
	instance := attentionLoader(p, in).on(t, target)
	got, want := pass(t, instance), instance.Expected()
	require.NotEmpty(t, got)
	for name, values := range got {
		require.Len(t, values, len(want[name]), name)
		difference := problem.Compare(name, want[name], values).Max
		// Where each query sees one key, gradients cancel to 0, and there is nothing to be relative to.
		if floats.Norm(want[name], 1) == 0 && !floats.HasNaN(values) {
			difference = floats.Norm(values, math.Inf(1))
		}
		assert.LessOrEqual(t, difference, problem.Limit(p.Config.Type), name)
	}
	return got
}

func testAttentionPyTorch(t *testing.T, b Backend) {
	fixtures, err := pytorch.AttentionFixtures()
	require.NoError(t, err)
	target := b.target(t, defaultThreads)
	lengths := func(sequences []reference.Matrix) (lengths []int) {
		for _, sequence := range sequences {
			lengths = append(lengths, len(sequence))
		}
		return lengths
	}
	for _, f := range fixtures {
		t.Run(f.Name, func(t *testing.T) {
			p := problem.AttentionVariant{
				Config: transformer(f.Attention.QuerySize, f.Attention.Heads), QueryLengths: lengths(f.Q), KeyLengths: lengths(f.K),
				Beams: len(f.Q) / len(f.K), Residual: f.Residual != nil,
			}
			p.Config.KeySize, p.Config.ValueSize, p.Config.Bias = f.Attention.KeySize, f.Attention.ValueSize, f.Attention.Bias
			for _, window := range f.Windows {
				p.Windows = append(p.Windows, attention.Window(window))
			}
			for _, p.Config.Type = range dataTypes {
				for _, p.Config.WeightLayout = range attentionLayouts {
					got := pass(t, attentionLoader(p, f.AttentionInputs).on(t, target))
					assertClose(t, p.Config.Type, p.ResultValues(f.AttentionInputs, f.AttentionResults), got)
				}
			}
		})
	}
}

func testAttentionRandom(t *testing.T, b Backend) {
	var problems []problem.AttentionVariant
	for seed := range uint64(120) {
		problems = append(problems, randomAttention(seed, dataTypes[seed%4]))
	}
	target := b.target(t, defaultThreads)
	eachAttention(t, problems, func(t *testing.T, p problem.AttentionVariant) { verifyAttention(t, target, p, p.Inputs()) })
}

// Neither the threads nor the junk in padding and temporary memory changes one bit. Nor does
// alignment, unless the back end says so.
func testAttentionLong(t *testing.T, b Backend) {
	single, several := b.target(t, 1), b.target(t, 3)
	eachAttention(t, longAttention(), func(t *testing.T, p problem.AttentionVariant) {
		in := p.Inputs()
		want := verifyAttention(t, single, p, in)
		p.Hazards = problem.Hazards{Shift: 3, Junk: new(byte(0x7b))}
		if b.RoundsByAlignment {
			verifyAttention(t, several, p, in)
			p.Hazards.Shift = 0
		}
		assertSameBits(t, want, pass(t, attentionLoader(p, in).on(t, several)))
	})
}

// A key or value that is not finite spoils the queries that see it, and no others.
func testAttentionJunkOutsideWindows(t *testing.T, b Backend) {
	const steps, model = 70, 6
	junk := map[int]float64{9: math.Inf(1), 10: math.NaN(), 37: math.Inf(-1), 100: math.NaN()}
	var problems []problem.AttentionVariant
	for turn, windows := range [][]attention.Window{attention.Causal(steps), band(steps, 2, 1), scattered(rand.New(rand.NewPCG(0, 0)), steps, 110), band(steps, -11, 40)} {
		p := problem.AttentionVariant{Config: transformer(model, 2), QueryLengths: []int{steps}, KeyLengths: []int{110}, Windows: windows, Inference: true}
		p.Config.Type = dataTypes[turn]
		problems = append(problems, p)
		p.Stepwise = true
		problems = append(problems, p)
	}
	target := b.target(t, defaultThreads)
	eachAttention(t, problems, func(t *testing.T, p problem.AttentionVariant) {
		for _, keysToo := range []bool{false, true} {
			in := p.Inputs()
			want := p.ResultValues(in, p.Reference().Compute(in, reference.AttentionFactors{}))[problem.Y]
			for key, value := range junk {
				if in.V[0][key][key%model] = value; keysToo {
					in.K[0][key][0] = math.NaN()
				}
			}
			got := pass(t, attentionLoader(p, in).on(t, target))[problem.Y]
			for step, window := range p.Windows {
				if slices.ContainsFunc(slices.Collect(maps.Keys(junk)), func(key int) bool { return window.First <= key && key < window.End }) {
					assert.True(t, math.IsNaN(0*got[step*model]), "step %d sees junk, yet gives %v", step, got[step*model])
					copy(got[step*model:][:model], want[step*model:])
				}
			}
			assert.LessOrEqual(t, problem.Compare(problem.Y, want, got).Max, problem.Limit(p.Config.Type))
		}
	})
}

// Reseeding gives every pass the same masks, so the loss is a smooth function of the inputs.
func testAttentionFiniteDifferences(t *testing.T, b Backend) {
	const step, directions = 1e-5, 3
	p, r := typicalAttention(), rand.New(rand.NewPCG(0, 0))
	p.Config.Type = descriptor.Float64
	in := p.Inputs()
	instance, inputs := attentionLoader(p, in).on(t, b.target(t, defaultThreads)), p.InputValues(in)
	gradients := pass(t, instance)
	for name, gradient := range map[problem.Tensor]problem.Tensor{
		problem.X: problem.DX, problem.KV: problem.DKV, problem.V: problem.DV, problem.Residual: problem.DResidual, problem.W: problem.DW,
	} {
		direction := make([]float64, len(inputs[name]))
		loss := func(distance float64) float64 {
			require.NoError(t, instance.Write(name, floats.AddScaledTo(make([]float64, len(direction)), inputs[name], distance, direction)))
			require.NoError(t, instance.Reseed())
			return floats.Dot(run(t, instance, problem.AttentionForward)[problem.Y], inputs[problem.DY])
		}
		for range directions {
			for i := range direction {
				direction[i] = r.NormFloat64()
			}
			slope := (loss(step) - loss(-step)) / (2 * step)
			require.NotZero(t, slope, name)
			testkit.Near(t, []float64{slope}, []float64{floats.Dot(gradients[gradient], direction)}, 1e-6*math.Abs(slope), name)
		}
		require.NoError(t, instance.Write(name, inputs[name]))
	}
}

func testAttentionLargeLogits(t *testing.T, b Backend) {
	p := longAttention()[0]
	p.Config, p.Residual = attention.Config{Heads: 1, QuerySize: 3, KeySize: 3, ValueSize: 2, Scale: 1}, false
	// Whole numbers make every logit exact. They lie around ±100,000, and differ by units.
	in := p.Inputs()
	for _, sequence := range in.Q {
		for step, query := range sequence {
			copy(query, []float64{float64(step%2*2000 - 1000), float64(step%3 - 1), 1})
		}
	}
	for _, sequence := range in.K {
		for step, key := range sequence {
			copy(key, []float64{100, float64(step % 5), float64(step / 40)})
		}
	}
	p.Absent = []problem.Tensor{problem.DX} // the keys' common part cancels in it, and takes the digits along
	verifyAttention(t, b.target(t, defaultThreads), p, in)
}

func testAttentionMaskSequence(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	eachAttention(t, attentionVariety(), func(t *testing.T, p problem.AttentionVariant) {
		in, a := p.Inputs(), p.Reference()
		instance := attentionLoader(p, in).on(t, target)
		onWeights, onOutput := p.Masks[attention.WeightDropout], p.Masks[attention.OutputDropout]
		first, second := onWeights.Reference(), onOutput.Reference()
		for range 3 {
			factors := reference.AttentionFactors{Weights: a.WeightFactors(first, onWeights.Rate, in), Output: a.OutputFactors(second, onOutput.Rate, in)}
			assertClose(t, p.Config.Type, p.ResultValues(in, a.Compute(in, factors)), pass(t, instance))
		}
	})
}

func testAttentionRateOne(t *testing.T, b Backend) {
	for slot := range attention.SlotCount {
		p := typicalAttention()
		p.Masks[slot].Rate = 1
		verifyAttention(t, b.target(t, defaultThreads), p, p.Inputs())
	}
}

func testAttentionOverNothing(t *testing.T, b Backend) {
	noQueries, noKeys, neither := typicalAttention(), typicalAttention(), typicalAttention()
	clear(noQueries.QueryLengths)
	clear(noKeys.KeyLengths)
	neither.QueryLengths, neither.KeyLengths, neither.Axes[attention.Output].ExtraSteps = noQueries.QueryLengths, noKeys.KeyLengths, 2
	target := b.target(t, defaultThreads)
	eachAttention(t, []problem.AttentionVariant{noQueries, noKeys, neither}, func(t *testing.T, p problem.AttentionVariant) {
		verifyAttention(t, target, p, p.Inputs())
	})
}

// The backward calls get a new handle and descriptors with other rates, and a copy of the
// reserve space at another address.
func testAttentionReserve(t *testing.T, b Backend) {
	eachAttention(t, attentionVariety(), func(t *testing.T, p problem.AttentionVariant) {
		in := p.Inputs()
		first := attentionLoader(p, in).on(t, b.target(t, defaultThreads))
		run(t, first, problem.AttentionForward)
		p.Masks, p.Hazards.Shift = [attention.SlotCount]problem.Masks{}, 2
		second := attentionLoader(p, in).on(t, b.target(t, 1))
		require.NoError(t, second.SetBytes(problem.Reserve, bytesOf(t, first, problem.Reserve)))
		b.assertSameElsewhere(t, p.Config.Type, run(t, first, first.Stages()[1:]...), run(t, second, second.Stages()[1:]...))
	})
}

// As in decoding, each step's input is there only just in time. NaNs stand in for the rest.
func testAttentionOneStep(t *testing.T, b Backend) {
	const steps, batch, model = 5, 3, 6
	lengths := slices.Repeat([]int{steps}, batch)
	p := problem.AttentionVariant{
		Config: transformer(model, 2), QueryLengths: lengths, KeyLengths: lengths, Windows: attention.Causal(steps), Self: true, Residual: true, Inference: true,
	}
	target := b.target(t, defaultThreads)
	instance := attentionLoader(p, p.Inputs()).on(t, target)
	calls, x := instance.Calls.(*problem.GoVariant), bytesOf(t, instance, problem.X)
	require.NoError(t, instance.Spoil(problem.X))
	args := calls.ForwardArgs(instance.Buffers)
	for args.OneStep = true; args.Step < steps; args.Step++ {
		done := len(x) / steps * (args.Step + 1)
		require.NoError(t, instance.SetBytes(problem.X, x[:done]))
		args.Windows = p.Windows[:args.Step+1]
		require.NoError(t, calls.Descriptor.Forward(target.Handle, args))
		assert.Equal(t, bytes.Repeat([]byte{0xff}, len(x)-done), bytesOf(t, instance, problem.Y)[done:], "the steps after %d", args.Step)
	}
	got, err := instance.Read(problem.AttentionForward)
	require.NoError(t, err)
	assertClose(t, p.Config.Type, instance.Expected(), got)
}

// A step over many keys takes another way than one over few.
func testAttentionStepwise(t *testing.T, b Backend) {
	var problems []problem.AttentionVariant
	for turn := range 8 {
		p := typicalAttention()
		p.Inference, p.Stepwise, p.KeyLengths, p.Windows = true, true, []int{30, 110, 0}, band(5, 1, 100)
		p.Config.Type, p.Config.WeightLayout, p.Windows[2].End = dataTypes[turn%4], attentionLayouts[turn%2], 2
		if turn/2%2 == 1 {
			p.Config.QueryProjection, p.Config.KeyProjection = p.Config.KeySize, 0
		}
		if turn >= 4 {
			p.Config.ValueProjection = 0
		}
		problems = append(problems, p)
	}
	target := b.target(t, defaultThreads)
	eachAttention(t, problems, func(t *testing.T, p problem.AttentionVariant) { verifyAttention(t, target, p, p.Inputs()) })
}

// The output replaces the input, and the input's gradient the output's.
func testAttentionInPlace(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	for _, layout := range layouts {
		p := typicalAttention()
		p.Config, p.Self, p.QueryLengths, p.KeyLengths = transformer(6, 2), true, []int{4, 4}, []int{4, 4}
		for which := range p.Axes {
			p.Axes[which].Layout = layout
		}
		in := p.Inputs()
		want, instance := verifyAttention(t, target, p, in), attentionLoader(p, in).on(t, target)
		for i, names := range [][2]problem.Tensor{{problem.X, problem.Y}, {problem.DY, problem.DX}} {
			input, output, buffers := names[0], names[1], maps.Clone(instance.Buffers)
			require.NoError(t, instance.SetBytes(output, bytesOf(t, instance, input)))
			buffers[input] = buffers[output]
			require.NoError(t, instance.Calls.Run(instance.Stages()[i], buffers))
		}
		got, err := instance.Read(instance.Stages()[:2]...)
		require.NoError(t, err)
		assertSameBits(t, want, got)
	}
}

// All that the device holds counts: the tensors, both spaces, and the handle's scratch.
func testAttentionMemoryIsLinear(t *testing.T, b Backend) {
	const steps = 128
	var used [3]int
	for i := range used {
		p := typicalAttention()
		p.Config, p.Self, p.Beams, p.Windows = transformer(2, 2), true, 1, nil
		p.QueryLengths, p.KeyLengths = []int{steps << i}, []int{steps << i}
		target := b.target(t, 1)
		memory, err := target.Handle.Memory()
		require.NoError(t, err)
		before := memory.Stats().Live
		instance := attentionLoader(p, p.Inputs()).on(t, target)
		instance.Buffers[problem.Work] = device.Buffer{}
		pass(t, instance)
		used[i] = memory.Stats().Live - before
	}
	// Doubling the length again adds twice as much. A bit for each weight would add 24 KiB more.
	const rounding = 4 << 10
	assert.Greater(t, used[1], used[0])
	assert.LessOrEqual(t, used[2]-used[1], 2*(used[1]-used[0])+rounding, "bytes at each length: %v", used)
}
