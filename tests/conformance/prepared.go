package conformance

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/status"
)

// Weights prepared on one handle serve another, with the originals spoiled.
func testPreparedWeights(t *testing.T, b Backend) {
	preparing, target := b.target(t, 1).Handle, b.target(t, defaultThreads)
	memory, err := preparing.Memory()
	require.NoError(t, err)
	eachRNN(t, slices.Concat(b.variety(), randomRNNs(30, descriptor.Float32)), func(t *testing.T, p problem.RNN) {
		instance := rnnLoader(t, p).on(t, target)
		weights := instance.Buffers[problem.W]
		bytes, err := p.Config.PreparedBytes(preparing)
		require.NoError(t, err)
		prepared := allocate(t, memory, bytes)
		require.NoError(t, memory.Fill(prepared, 0xff, bytes))
		short := prepared.Slice(0, bytes-1)
		require.ErrorIs(t, p.Config.PrepareWeights(preparing, short, weights), status.BufferTooSmall)
		require.NoError(t, p.Config.PrepareWeights(preparing, prepared, weights))
		require.NoError(t, memory.Fill(weights, 0xff, weights.Bytes()))

		calls := instance.Calls.(*problem.GoRNN)
		calls.Prepared = short
		require.ErrorIs(t, instance.Run(problem.Forward), status.BufferTooSmall)
		calls.Prepared = prepared
		assertClose(t, p.Config.Type, instance.Expected(), run(t, instance, problem.Forward))
	})
}
