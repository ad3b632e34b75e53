package conformance

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/internal/verify/reference"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
)

// The tests in this file call the Go API directly.

func testWeightOffsets(t *testing.T, _ Backend) {
	parts := map[reference.Role]rnn.Part{
		reference.InputMatrix: rnn.InputMatrix, reference.RecurrentMatrix: rnn.RecurrentMatrix,
		reference.ProjectionMatrix: rnn.ProjectionMatrix, reference.InputBias: rnn.InputBias, reference.RecurrentBias: rnn.RecurrentBias,
		reference.Peephole: rnn.PeepholeVector,
	}
	eachRNN(t, slices.Concat(randomRNNs(60, descriptor.Float32), randomVariants(60, descriptor.Float32)), func(t *testing.T, p problem.RNN) {
		offsets, _ := problem.WeightOffsets(p.Config)
		directions := p.Config.Directions()
		for part, m := range problem.Network(p.Config).NewWeights().All() {
			at, err := p.Config.Locate(rnn.Parameter{Layer: part.Unit / directions, Direction: part.Unit % directions, Part: parts[part.Role], Gate: part.Gate})
			require.NoError(t, err)
			assert.Equal(t, rnn.Location{Offset: offsets[part], Rows: len(m), Cols: len(m[0])}, at, part)
		}
	})
}

func testWeightConversion(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	problems := slices.DeleteFunc(slices.Concat(b.variety(), randomRNNs(30, descriptor.Float32)), func(p problem.RNN) bool { return !fitsMIOpen(p.Config) })
	eachRNN(t, problems, func(t *testing.T, p problem.RNN) {
		p.Inference = false
		in := p.Inputs()
		for _, from := range weightLayouts {
			p.Config.WeightLayout = from
			source := withData(p, in).on(t, target)
			for _, p.Config.WeightLayout = range weightLayouts {
				destination := withData(p, in).on(t, target)
				require.NoError(t, destination.Spoil(problem.DW))
				require.NoError(t, p.Config.ConvertWeights(target.Handle, destination.Buffers[problem.DW], p.Config.WeightLayout, source.Buffers[problem.W], from))
				assert.Equal(t, bytesOf(t, destination, problem.W), bytesOf(t, destination, problem.DW))
				require.NoError(t, destination.CheckGuards())
			}
		}
	})
}

func testMismatchedDescriptors(t *testing.T, b Backend) {
	p := typical(rnn.LSTM)
	instance := rnnLoader(t, p).on(t, b.target(t, defaultThreads))
	pass(t, instance)
	good := *instance.Calls.(*problem.GoRNN)

	sequences := func(width int, change func(*descriptor.SequenceConfig)) *descriptor.SequenceShape {
		config := p.Sequences(width)
		if change != nil {
			change(&config)
		}
		shape, err := descriptor.NewSequenceShape(config)
		require.NoError(t, err)
		return shape
	}
	state := func(dataType descriptor.DataType, dims ...int) *descriptor.TensorShape {
		shape, err := descriptor.NewTensorShape(descriptor.TensorConfig{Type: dataType, Dims: dims})
		require.NoError(t, err)
		return shape
	}
	half := func(c *descriptor.SequenceConfig) { c.Type = descriptor.Float16 }
	shorter := func(c *descriptor.SequenceConfig) { c.Lengths = []int{3, 0, 4, 1, 5} }
	fewer := func(c *descriptor.SequenceConfig) { c.Batch, c.Lengths = 2, c.Lengths[:2] }
	for _, c := range []struct {
		givenThenWanted string
		stages          int
		change          func(*problem.GoRNN)
	}{
		{`\b6\b.*\b7\b`, 3, func(g *problem.GoRNN) { g.X = sequences(6, nil) }},
		{`float16.*float32`, 3, func(g *problem.GoRNN) { g.X = sequences(7, half) }},
		{`19.*38`, 2, func(g *problem.GoRNN) { g.Y = sequences(19, nil) }},
		{`float16.*float32`, 2, func(g *problem.GoRNN) { g.Y = sequences(38, half) }},
		{`\b4\b.*\b5\b`, 2, func(g *problem.GoRNN) { g.Y = sequences(38, shorter) }},
		{`\b2\b.*\b5\b`, 2, func(g *problem.GoRNN) { g.Y = sequences(38, fewer) }},
		{`2 5 19.*4 5 19`, 2, func(g *problem.GoRNN) { g.H = state(descriptor.Float32, 2, 5, 19) }},
		{`4 5 18.*4 5 19`, 2, func(g *problem.GoRNN) { g.C = state(descriptor.Float32, 4, 5, 18) }},
		{`float64.*float32`, 2, func(g *problem.GoRNN) { g.C = state(descriptor.Float64, 4, 5, 19) }},
	} {
		calls := good
		c.change(&calls)
		for _, stage := range instance.Stages()[:c.stages] {
			require.NoError(t, instance.Spoil(stage.Outputs()...))
			before := snapshot(t, instance)
			err := calls.Run(stage, instance.Buffers)
			require.ErrorIs(t, err, status.BadParameter, "%s, %s", stage, c.givenThenWanted)
			assert.Regexp(t, c.givenThenWanted, err.Error())
			assertUnchanged(t, instance, before, "a refused "+string(stage))
		}
	}
}
