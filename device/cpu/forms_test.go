package cpu

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
)

func TestWhichRawRIsPacked(t *testing.T) {
	tall, narrow := kernels.Geometry{DotRows: 6, DotCols: 4}, kernels.Geometry{DotRows: 3, DotCols: 4}
	for _, c := range []struct {
		reason               string
		geometry             kernels.Geometry
		hidden, batch, steps int
		want                 form
	}{
		{"a step's h stays in the cache", tall, 600, 8, 6, byDotProducts},
		{"it does not", tall, 1000, 8, 6, byPanels},
		{"which narrow tiles do not notice", narrow, 1000, 8, 6, byDotProducts},
		{"too few steps to pay for packing", tall, 1000, 8, 5, byDotProducts},
		{"the packed copy would leave the cache", tall, 1300, 8, 6, byDotProducts},
		{"many steps always pay", narrow, 1300, 8, 20, byPanels},
	} {
		shape := shapeOf(cells.Tanh, 100, c.hidden, c.batch, c.steps)
		shape.IsPrepared = false
		assert.Equal(t, c.want, formsOf(&shape, unfused, &kernels.Float{Geometry: c.geometry, Size: 4})[recurrentSide], c.reason)
	}
}

func TestAnRThatIsPackedAgainstTheRuleIsRight(t *testing.T) {
	set := kernels.Available()[0]
	if !takesTallDotTiles(&set.Float64, 13) {
		t.Skip("needs AVX-512")
	}
	for _, c := range []rnn.Config{
		{Cell: rnn.Tanh, HiddenSize: 601},
		{Cell: rnn.Tanh, HiddenSize: 601, Type: descriptor.BFloat16},
		{Cell: rnn.GRU, HiddenSize: 301, ResetBefore: true, Type: descriptor.Float64},
	} {
		c.InputSize, c.Layers = 7, 1
		p := problem.RNN{Config: c, Layout: descriptor.Packed, Lengths: slices.Repeat([]int{4}, 13), Inference: true}
		b := watchPlans(t, dividedBackend(set, division{1, 2, 2}))
		verifyShared(t, set, p, handleOn(t, b, 4))
		require.True(t, b.first.weights[recurrentSide].packs())
	}
}
