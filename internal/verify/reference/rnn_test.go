package reference_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/rnnshim/rnnshim/internal/verify/reference"
	"github.com/rnnshim/rnnshim/internal/verify/reference/pytorch"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// rowsOf lists every row of the signals and weights, sharing their memory.
func rowsOf(batch []reference.Signals, weights reference.Weights) (rows reference.Matrix) {
	for _, s := range batch {
		rows = slices.Concat(rows, s.Steps, s.H, s.C, s.CSteps)
	}
	for _, m := range weights.All() {
		rows = append(rows, m...)
	}
	return rows
}

func assertClose(t *testing.T, want, got reference.Matrix) {
	t.Helper()
	require.NotEmpty(t, want)
	require.Len(t, got, len(want))
	for i := range want {
		if !testkit.Near(t, want[i], got[i], 1e-13, "row %d", i) {
			t.FailNow()
		}
	}
}

func TestMatchesPyTorch(t *testing.T) {
	fixtures, err := pytorch.Fixtures()
	require.NoError(t, err)
	require.NotEmpty(t, fixtures)
	for _, f := range fixtures {
		t.Run(f.Name, func(t *testing.T) {
			got := f.Network.Compute(f.Inputs, nil)
			assertClose(t, rowsOf(f.Out, nil), rowsOf(got.Out, nil))
			assertClose(t, rowsOf(f.DIn, f.DWeights), rowsOf(got.DIn, got.DWeights))
		})
	}
}

func randomInputs(n reference.Network, lengths ...int) reference.Inputs {
	signals := func(length, width int) reference.Signals {
		units := n.Layers * n.Directions
		s := reference.Signals{Steps: reference.NewMatrix(length, width), H: reference.NewMatrix(units, n.Output())}
		if n.Cell.HasC() {
			s.C = reference.NewMatrix(units, n.Hidden)
		}
		return s
	}
	in := reference.Inputs{Weights: n.NewWeights()}
	for _, length := range lengths {
		in.In = append(in.In, signals(length, n.Input))
		in.DOut = append(in.DOut, signals(length, n.Directions*n.Output()))
		if n.CSteps {
			in.DOut[len(in.DOut)-1].CSteps = reference.NewMatrix(length, n.Directions*n.Hidden)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, row := range rowsOf(slices.Concat(in.In, in.DOut), in.Weights) {
		for j := range row {
			row[j] = 2*random.Float64() - 1
		}
	}
	return in
}

func network(cell reference.Cell) reference.Network {
	return reference.Network{Cell: cell, Input: 3, Hidden: 3, Layers: 2, Directions: 2, InputBias: true, RecurrentBias: true}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	clip := &reference.Range{Low: -0.3, High: 0.4}
	variants := []struct {
		name                string
		change              func(*reference.Network)
		rate, recurrentRate float64
		only                reference.Cell
	}{
		{name: "input bias", change: func(n *reference.Network) { n.RecurrentBias = false }},
		{name: "recurrent bias", change: func(n *reference.Network) { n.InputBias = false }},
		{name: "skip", change: func(n *reference.Network) { n.SkipInput = true }},
		{name: "dropout", change: func(n *reference.Network) { n.Layers = 3 }, rate: 0.4},
		{name: "clip on read", change: func(n *reference.Network) { n.ReadClip = clip }, only: reference.LSTM},
		{name: "clip", change: func(n *reference.Network) { n.Clip = clip }, only: reference.LSTM},
		{name: "everything", rate: 0.4, only: reference.LSTM, change: func(n *reference.Network) {
			n.Clip, n.Projection, n.SkipInput, n.InputBias = clip, 2, true, false
		}},
		{name: "reverse", change: func(n *reference.Network) { n.Reverse, n.Directions, n.GateClip = true, 1, 0.7 }},
		{name: "held masks", change: func(n *reference.Network) { n.HoldMasks = true }, rate: 0.4, recurrentRate: 0.3},
		{name: "zoneout", change: func(n *reference.Network) { n.Zoneout = true }, recurrentRate: 0.3},
		{name: "reset before", change: func(n *reference.Network) { n.ResetBefore = true }, recurrentRate: 0.3, only: reference.GRU},
		{name: "every variant", recurrentRate: 0.3, only: reference.LSTM, change: func(n *reference.Network) {
			n.Peepholes, n.CoupledGates, n.Zoneout, n.CSteps, n.Projection, n.Clip = true, true, true, true, 2, clip
		}},
	}
	for _, cell := range reference.Cells() {
		for _, v := range variants {
			if v.only != "" && v.only != cell {
				continue
			}
			t.Run(string(cell)+"/"+v.name, func(t *testing.T) {
				n := network(cell)
				v.change(&n)
				in := randomInputs(n, 1, 0, 3)
				g := &reference.Philox{Seed: 5}
				checkGradients(t, n, in, n.Masks(reference.Dropout{Generator: g, Rate: v.rate}, reference.Dropout{Generator: g, Rate: v.recurrentRate}, in.Lengths()))
			})
		}
	}
}

func checkGradients(t *testing.T, n reference.Network, in reference.Inputs, masks []reference.Masks) {
	t.Helper()
	dout := slices.Concat(rowsOf(in.DOut, nil)...)
	loss := func() float64 {
		out := n.Compute(reference.Inputs{Weights: in.Weights, In: in.In}, masks).Out
		return floats.Dot(dout, slices.Concat(rowsOf(out, nil)...))
	}
	results := n.Compute(in, masks)
	gradients := rowsOf(results.DIn, results.DWeights)
	const step = 1e-6
	for i, row := range rowsOf(in.In, in.Weights) {
		slopes := make([]float64, len(row))
		for j, value := range row {
			row[j] = value + step
			above := loss()
			row[j] = value - step
			below := loss()
			row[j] = value
			slopes[j] = (above - below) / (2 * step)
		}
		if !testkit.Near(t, slopes, gradients[i], 1e-7, "row %d", i) {
			t.FailNow()
		}
	}
}

// Finite differences tie the gradients to the forward pass. The tests below tie
// the forward pass of each variant to one that PyTorch holds.

func TestMissingPartsActAsZerosOrIdentity(t *testing.T) {
	for _, cell := range reference.Cells() {
		for _, change := range []func(*reference.Network){
			func(n *reference.Network) { n.InputBias = false },
			func(n *reference.Network) { n.RecurrentBias = false },
			func(n *reference.Network) { n.SkipInput = true },
		} {
			full, variant := network(cell), network(cell)
			change(&variant)
			in := randomInputs(variant, 3)
			weights := full.NewWeights()
			for part, m := range weights.All() {
				given := in.Weights.At(part)
				for i := range m {
					if given != nil {
						copy(m[i], given[i])
					} else if part.Role == reference.InputMatrix {
						m[i][i] = 1
					}
				}
			}
			want := full.Compute(reference.Inputs{Weights: weights, In: in.In}, nil)
			assertClose(t, rowsOf(want.Out, nil), rowsOf(variant.Compute(in, nil).Out, nil))
		}
	}
}

func TestClippingPrecedesTheTanh(t *testing.T) {
	n := reference.Network{Cell: reference.LSTM, Input: 1, Hidden: 3, Layers: 1, Directions: 1, Clip: &reference.Range{Low: -1, High: 2}}
	// With zero weights every gate is 1/2 and the candidate 0, so c is halved.
	run := n.Forward(n.NewWeights(), reference.Signals{Steps: reference.Matrix{{0}}, C: reference.Matrix{{-8, 3.5, 8}}}, reference.Masks{})
	assertClose(t, reference.Matrix{{-1, 1.75, 2}}, run.Output.C)
	assertClose(t, reference.Matrix{{math.Tanh(-1) / 2, math.Tanh(1.75) / 2, math.Tanh(2) / 2}}, run.Output.Steps)
	assert.Equal(t, 0.25, run.Margin)
}

func TestEmptySequencePassesStatesAndGradientsThrough(t *testing.T) {
	for _, cell := range reference.Cells() {
		n := network(cell)
		in := randomInputs(n, 0)
		got := n.Compute(in, nil)
		assert.Equal(t, in.In, got.Out)
		assert.Equal(t, in.DOut, got.DIn)
		assert.Equal(t, n.NewWeights(), got.DWeights)
	}
}

func TestDropoutActsBetweenLayersOnly(t *testing.T) {
	stack := network(reference.GRU)
	in := randomInputs(stack, 4)
	masks := stack.Masks(reference.Dropout{Generator: &reference.Philox{}, Rate: 0.5}, reference.Dropout{}, in.Lengths())[0]
	x, h := in.In[0].Steps, in.In[0].H

	single := stack
	single.Layers = 1
	lower := single.Forward(in.Weights[:2], reference.Signals{Steps: x, H: h[:2]}, reference.Masks{}).Output
	for i, row := range lower.Steps {
		floats.Mul(row, masks.Between[0][i])
	}
	upper := single.Forward(in.Weights[2:], reference.Signals{Steps: lower.Steps, H: h[2:]}, reference.Masks{}).Output

	got := stack.Forward(in.Weights, in.In[0], masks).Output
	assertClose(t, upper.Steps, got.Steps)
	assertClose(t, slices.Concat(lower.H, upper.H), got.H)
}
