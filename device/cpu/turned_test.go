package cpu

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
)

func turningSet(t *testing.T) *kernels.Set {
	t.Helper()
	set := kernels.Available()[0]
	if !set.Float32.HasTurned() {
		t.Skip("needs AVX-512")
	}
	return set
}

func TestTurnedTilesCoverEveryShapeAndStayInTheirRows(t *testing.T) {
	r, w := rand.New(rand.NewPCG(7, 8)), &worker{float: &turningSet(t).Float32}
	verify := func(rows, cols, depth int, hasBias bool) {
		var room scratchPlan
		panels := room.takeTurnedRows(rows, depth).in(fenceAfter.around(t, junk(room.bytes)).Addr())
		x, weights, bias := drawWholeNumbers[float32](t, r, rows, depth), drawWholeNumbers[float32](t, r, cols, depth), drawWholeNumbers[float32](t, r, 1, cols)
		c := drawWholeNumbers[float32](t, r, rows, checked.RoundUp(cols, kernels.TurnedCols))
		p := dotProduct{c: operandOf(c.Matrix), a: w.turn(panels, operandOf(x.Matrix), rows, depth), b: operandOf(weights.Matrix), rows: rows, cols: cols, depth: depth}
		if hasBias {
			p.init.Addr = bias.Addr
		}
		want := slices.Clone(c.values)
		w.multiplyTurned(&p, operand{})
		for row := range rows {
			copy(want[row*c.Stride+cols:][:c.Cols-cols], c.values[row*c.Stride+cols:]) // junk
			for col := range cols {
				var sum float32
				if hasBias {
					sum = bias.at(0, col)
				}
				for k := range depth {
					sum += x.at(row, k) * weights.at(col, k)
				}
				want[row*c.Stride+col] = sum
			}
		}
		require.Equal(t, wholeNumbers[float32]{values: want}.bytes(), c.bytes(), "%d by %d by %d", rows, cols, depth)
	}
	for rows := 1; rows <= 2*kernels.TurnedPanels*kernels.PanelRows+1; rows++ {
		verify(rows, 1+r.IntN(40), 1+rows%19, rows%3 > 0)
	}
	verify(101, 17, 2800, true) // in three blocks
}

func TestTurnedLayersAreRightAndStayInTheirBuffers(t *testing.T) {
	set := turningSet(t)
	of := func(count, steps int) []int { return slices.Repeat([]int{steps}, count) }
	for i, c := range []struct {
		config  rnn.Config
		lengths []int
		sides   []int
	}{
		{rnn.Config{Cell: rnn.LSTM, InputSize: 260, HiddenSize: 259}, of(35, 1), []int{inputSide, recurrentSide}},
		{rnn.Config{Cell: rnn.GRU, InputSize: 5, HiddenSize: 297, Bias: rnn.NoBias, Bidirectional: true}, slices.Concat(of(50, 2), of(21, 1)), []int{recurrentSide}},
		{rnn.Config{Cell: rnn.GRU, InputSize: 3, HiddenSize: 300, ResetBefore: true}, of(33, 2), []int{recurrentSide}},
		{rnn.Config{Cell: rnn.LSTM, InputSize: 4, HiddenSize: 450, ProjectionSize: 147}, of(32, 2), []int{recurrentSide}},
		{rnn.Config{Cell: rnn.Tanh, InputSize: 2851, HiddenSize: 93}, of(5, 8), []int{inputSide}},
	} {
		c.config.Layers = 1
		p := problem.RNN{Config: c.config, Layout: descriptor.Packed, Lengths: c.lengths, Inference: i > 0}
		d := []division{{1, 1, 2}, {1, 3, 1}, {1, 2, 3}}[i%3]
		t.Run(fmt.Sprint(i, d), func(t *testing.T) {
			b := watchPlans(t, dividedBackend(set, d))
			verifyShared(t, set, p, handleOn(t, b, d.workers()))
			for _, side := range c.sides {
				require.Equal(t, byTurnedRows, b.first.weights[side].form, "side %d", side)
			}
		})
	}
}

func TestWhichRawWIsTurned(t *testing.T) {
	double := lstm(300, 20, 4)
	double.Type = descriptor.Float64
	for _, c := range []struct {
		reason string
		shape  compute.Shape
		want   bool
	}{
		{"large weights and some rows", lstm(300, 20, 4), true},
		{"small weights", lstm(190, 20, 4), false},
		{"few rows", lstm(300, 4, 4), false},
		{"many rows", lstm(300, 101, 4), false},
		{"many steps", lstm(300, 9, 9), false},
		{"float64", double, false},
		{"long rows", shapeOf(cells.LSTM, 3100, 300, 20, 4), false},
		{"much padding", shapeOf(cells.LSTM, 3000, 41, 20, 4), false},
	} {
		shape := unprepared(c.shape)
		assert.Equal(t, c.want, turns(&shape, inputSide), c.reason)
	}
}

func TestThreadsKeepTurnedTilesTall(t *testing.T) {
	m, shape := modelled(48, 1024, 1, 2, 64), unprepared(inTraining(shapeOf(cells.LSTM, 170, 350, 36, 2)))
	require.Equal(t, division{1, 2, 1}, m.cheapestDivision(shape, 2, unfusedKind))
	m.hasTurned = true
	assert.Equal(t, division{1, 1, 2}, m.cheapestDivision(shape, 2, unfusedKind))
	shape.Input = 0
	assert.Equal(t, division{1, 1, 2}, m.cheapestDivision(shape, 2, unfusedKind), "with no W")

	b := newBackend(kernels.Portable)
	defer b.Close()
	b.machine = *m
	var plan layerPlan
	require.NoError(t, b.planLayer(&plan, shape, true, 2))
	assert.Equal(t, division{1, 2, 1}, plan.split, "backward turns nothing")
}

func TestTheCostModelCountsThePackingOfRowsThatAreNotTurned(t *testing.T) {
	m, shape := modelled(48, 1024, 1, 2, 64), unprepared(inTraining(shapeOf(cells.LSTM, 20, 350, 22, 2)))
	m.hasTurned = true
	require.Equal(t, byDotProducts, usualForms(&shape)[recurrentSide])
	assert.Equal(t, byTurnedRows, m.formOf(&shape, recurrentSide, span{0, 22}))
	assert.Equal(t, byPanels, m.formOf(&shape, recurrentSide, span{0, 11}))
}

func TestALayerWhoseWIsTurnedIsNotFed(t *testing.T) {
	m, shape := modelled(48, 1024, 1, 2, 64), unprepared(shapeOf(cells.GRU, 2048, 48, 5, 8))
	require.NotZero(t, m.cheapestFeeding(&shape, division{1, 1, 1}, 2).workers)
	m.hasTurned = true
	assert.Zero(t, m.cheapestFeeding(&shape, division{1, 1, 1}, 2).workers)
}

func passOn(t *testing.T, p *problem.RNN, h device.Handle) problem.Values {
	t.Helper()
	instance := must(p.Load(problem.Target{Handle: h, Face: problem.Go{}}, p.Inputs()))
	defer func() { assert.NoError(t, instance.Close()) }()
	return must(instance.Pass())
}

func TestAWorkerPacksRInsteadIfItsRowsWouldBeMuchPadded(t *testing.T) {
	set := turningSet(t)
	p := problem.RNN{
		Config: rnn.Config{Cell: rnn.GRU, InputSize: 5, HiddenSize: 243, Layers: 1},
		Layout: descriptor.Packed, Lengths: slices.Repeat([]int{4}, 50),
	}
	pass := func(d division, want form) problem.Values {
		b := watchPlans(t, dividedBackend(set, d))
		values := passOn(t, &p, handleOn(t, b, d.workers()))
		require.Equal(t, want, b.first.weights[recurrentSide].form)
		return values
	}
	assert.True(t, assert.ObjectsAreEqual(pass(division{1, 1, 1}, byTurnedRows), pass(division{1, 2, 1}, byPanels)))
}

func TestTheCostModelKnowsWhichSetTurnsRows(t *testing.T) {
	shape := unprepared(lstm(300, 20, 4))
	for _, set := range kernels.Available() {
		m := hostMachine(set)
		assert.Equal(t, formsOf(&shape, unfused, &set.Float32)[inputSide] == byTurnedRows, m.turns(&shape, inputSide), set.Name)
	}
}

func TestALongChunkCountsTheTurnedCopyOfX(t *testing.T) {
	m, shape := modelled(48, 1024, 1, 2, 64), unprepared(shapeOf(cells.LSTM, 3072, 256, 32, 8))
	p := m.planForward(&shape, division{1, 1, 1}.share(&shape, 0), division{1, 1, 1}, feeding{}, fusedPlan{}, tiers{}, &turningSet(t).Float32)
	require.Equal(t, byTurnedRows, p.weights[inputSide].form)
	assert.Equal(t, minChunkRows, p.chunkRows, "more rows, of 16 KiB each, would outgrow an R of 1 MiB")
}

func TestTurnedRowsGiveTheBitsOfPreparedWeights(t *testing.T) {
	set := turningSet(t)
	p := problem.RNN{
		Config: rnn.Config{Cell: rnn.LSTM, InputSize: 300, HiddenSize: 301, Layers: 1},
		Layout: descriptor.Packed, Lengths: slices.Repeat([]int{2}, 37), Inference: true,
	}
	pass := func(prepared bool, want form) problem.Values {
		p.Prepared = prepared
		b := watchPlans(t, newBackend(set))
		values := passOn(t, &p, handleOn(t, b, 1))
		require.Equal(t, [2]form{want, want}, [2]form{b.first.weights[inputSide].form, b.first.weights[recurrentSide].form})
		return values
	}
	assert.True(t, assert.ObjectsAreEqual(pass(true, byPanels), pass(false, byTurnedRows)))
}
