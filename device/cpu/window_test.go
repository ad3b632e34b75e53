package cpu

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
)

func TestWindowsLeaveTheBitsAlone(t *testing.T) {
	oneStep := slices.Repeat([]int{1}, 60)
	for name, c := range map[string]struct {
		config     rnn.Config
		lengths    []int
		split      division
		forW, forR bool
	}{
		"one step, with a dense group": {rnn.Config{Cell: rnn.LSTM, InputSize: 61, HiddenSize: 99}, oneStep, division{1, 1, 2}, true, true},
		"gathered rows":                {rnn.Config{Cell: rnn.GRU, InputSize: 60, HiddenSize: 50, Bidirectional: true}, slices.Repeat([]int{8}, 9), division{1, 2, 1}, true, false},
		"different lengths":            {rnn.Config{Cell: rnn.LSTM, InputSize: 60, HiddenSize: 70, ProjectionSize: 9}, []int{25, 20, 7}, division{1, 1, 1}, true, false},
		"and those divided":            {rnn.Config{Cell: rnn.LSTM, InputSize: 60, HiddenSize: 70}, []int{25, 20, 7}, division{1, 2, 1}, false, false},
		"R alone, with a late gate":    {rnn.Config{Cell: rnn.GRU, InputSize: 5, HiddenSize: 70, ResetBefore: true}, oneStep, division{1, 1, 1}, false, true},
		"several groups at a time":     {rnn.Config{Cell: rnn.Tanh, InputSize: 60, HiddenSize: 75, Type: descriptor.Float64}, oneStep, division{1, 3, 1}, true, true},
		"16-bit weights":               {rnn.Config{Cell: rnn.LSTM, InputSize: 61, HiddenSize: 67, Type: descriptor.Float16}, oneStep, division{1, 1, 1}, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			p := problem.RNN{Config: c.config, Layout: descriptor.Packed, Lengths: c.lengths, Inference: c.config.Type == descriptor.Float16}
			p.Config.Layers = 1
			b := watchPlans(t, dividedBackend(packingSet(), c.split))
			b.machine.secondCacheBytes = 1 // so that every matrix is large
			verifyShared(t, b.kernels, p, handleOn(t, b, c.split.workers()))
			assert.Equal(t, c.forW, b.first.weights[inputSide].isWindow, "W")
			assert.Equal(t, c.forR, b.first.weights[recurrentSide].isWindow, "R")
		})
	}
}

func TestOneStepOnLargeWeightsNeedsLittleScratch(t *testing.T) {
	shape := shapeOf(cells.LSTM, 1024, 1024, 128, 1)
	shape.IsPrepared = false
	plan := planOnZen3(&shape, division{1, 1, 1})
	require.True(t, plan.weights[inputSide].packs() && plan.weights[recurrentSide].packs())
	assert.Less(t, float64(plan.bytes), weightBytes(&shape, inputSide)/4)
}

func TestAWindowTakesAllTheRowsAtOnceAndNeverCostsScratch(t *testing.T) {
	for _, c := range []struct {
		input, hidden, batch, steps int
		isWindow                    bool
	}{{2048, 512, 32, 20, true}, {2048, 128, 32, 80, false}, {8192, 128, 64, 180, false}} {
		shape, halves := shapeOf(cells.LSTM, c.input, c.hidden, c.batch, c.steps), division{1, 2, 1}
		shape.IsPrepared = false
		plan := planOnZen3(&shape, halves)
		require.Equal(t, c.isWindow, plan.weights[inputSide].isWindow, c)
		assert.Less(t, float64(plan.bytes), 2*(weightBytes(&shape, inputSide)+weightBytes(&shape, recurrentSide)), c)
		if c.isWindow {
			assert.Equal(t, c.batch/2*c.steps, plan.chunkRows)
			assert.True(t, plan.gathers)
		}
	}
}
