package attention_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/attention"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

func random(elements int, bound float32) device.Buffer {
	values, r := make([]float32, elements), rand.New(rand.NewPCG(0, uint64(elements)))
	for i := range values {
		values[i] = bound * (2*r.Float32() - 1)
	}
	return device.BufferOf(values)
}

// BenchmarkOneStep is the last step of decoding a sequence.
func BenchmarkOneStep(b *testing.B) {
	const model, steps = 512, 1024
	h, config, shape := testkit.Handle(b), transformer(model, 8), testkit.Sequences(steps, 1, model)
	d, x := create(b, config, attention.Dropouts{}), random(steps*model, 1)
	args := attention.ForwardArgs{
		QDesc: shape, KDesc: shape, VDesc: shape, OutDesc: shape, Q: x, K: x, V: x, OneStep: true, Step: steps - 1,
		Out: testkit.Bytes(shape.Bytes()), Weights: random(testkit.Must(config.WeightBytes())/4, 0.1),
	}
	for b.Loop() {
		require.NoError(b, d.Forward(h, args))
	}
}

// BenchmarkSelfAttention takes its threads from -cpu.
func BenchmarkSelfAttention(b *testing.B) {
	for _, size := range []struct{ model, heads, steps, batch int }{{512, 16, 10, 15}, {768, 12, 128, 4}, {256, 4, 2048, 1}} {
		for _, name := range []string{"inference", "training"} {
			b.Run(fmt.Sprintf("model=%d,heads=%d,steps=%d,batch=%d/%s", size.model, size.heads, size.steps, size.batch, name), func(b *testing.B) {
				h, config := testkit.Handle(b), transformer(size.model, size.heads)
				d := create(b, config, attention.Dropouts{})
				shape := testkit.Must(descriptor.NewSequenceShape(descriptor.SequenceConfig{
					Layout: descriptor.BatchMajor, Steps: size.steps, Batch: size.batch, Width: size.model,
				}))
				x, weightBytes := random(shape.Bytes()/4, 1), testkit.Must(config.WeightBytes())
				f := attention.ForwardArgs{
					QDesc: shape, KDesc: shape, VDesc: shape, OutDesc: shape, Q: x, K: x, V: x,
					Out: testkit.Bytes(shape.Bytes()), Weights: random(weightBytes/4, 0.1),
				}
				if name == "training" {
					f.Mode, f.Reserve = attention.Training, testkit.Bytes(testkit.Must(d.TempSizes(attention.Training, shape, shape)).Reserve)
				}
				dx, dWeights := testkit.Bytes(shape.Bytes()), testkit.Bytes(weightBytes)
				b.ReportAllocs()
				for b.Loop() {
					require.NoError(b, d.Forward(h, f))
					if f.Mode == attention.Training {
						require.NoError(b, d.BackwardData(h, backwardData(f, dx)))
						require.NoError(b, d.BackwardWeights(h, backwardWeights(f, dWeights)))
					}
				}
			})
		}
	}
}

// BenchmarkSmallCalls is mostly what a call costs beyond its arithmetic.
func BenchmarkSmallCalls(b *testing.B) {
	const model, steps = 16, 8
	h, config, shape := testkit.Handle(b), transformer(model, 2), testkit.Sequences(steps, 1, model)
	d, x := create(b, config, attention.Dropouts{}), random(steps*model, 1)
	var keysSoFar [steps]*descriptor.SequenceShape
	for step := range keysSoFar {
		keysSoFar[step] = testkit.Sequences(step+1, 1, model)
	}
	for _, name := range []string{"whole", "step", "step with growing keys"} {
		b.Run(name, func(b *testing.B) {
			args := attention.ForwardArgs{
				QDesc: shape, KDesc: shape, VDesc: shape, OutDesc: shape, Q: x, K: x, V: x, Windows: attention.Causal(steps), OneStep: name != "whole",
				Out: testkit.Bytes(shape.Bytes()), Weights: random(testkit.Must(config.WeightBytes())/4, 0.1),
			}
			b.ReportAllocs()
			for b.Loop() {
				if args.Step = (args.Step + 1) % steps; name == "step with growing keys" {
					args.KDesc, args.VDesc = keysSoFar[args.Step], keysSoFar[args.Step]
				}
				if err := d.Forward(h, args); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
