package conformance

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/internal/verify/reference"
	"github.com/rnnshim/rnnshim/internal/verify/reference/pytorch"
	"github.com/rnnshim/rnnshim/rnn"
)

func testPyTorch(t *testing.T, b Backend) {
	fixtures, err := pytorch.Fixtures()
	require.NoError(t, err)
	target := b.target(t, defaultThreads)
	for _, f := range fixtures {
		config := configOf(t, f.Network)
		if fitted := fit(b.FitRNN, problem.RNN{Config: config, Lengths: f.Lengths()}); !slices.Equal(fitted.Lengths, f.Lengths()) {
			sortLongestFirst(f)
		}
		t.Run(f.Name, func(t *testing.T) {
			expressible := false
			for _, config.Type = range dataTypes {
				for _, config.WeightLayout = range weightLayouts {
					if config.WeightLayout == rnn.MIOpenLayout && !fitsMIOpen(config) {
						continue
					}
					p := fit(b.FitRNN, problem.RNN{Config: config, Layout: descriptor.TimeMajor, Lengths: f.Lengths()})
					if p.Config != config || !slices.Equal(p.Lengths, f.Lengths()) || p.Absent != nil || p.Add {
						continue
					}
					expressible = true
					assertClose(t, config.Type, problem.ResultValues(f.Results), pass(t, withData(p, f.Inputs).on(t, target)))
				}
			}
			if !expressible {
				t.Skip("the face cannot express this fixture")
			}
		})
	}
}

// configOf gives those of a fixture's settings that torch.nn has.
func configOf(t *testing.T, n reference.Network) rnn.Config {
	t.Helper()
	config := rnn.Config{
		Cell:      cellNamed(t, n.Cell),
		InputSize: n.Input, HiddenSize: n.Hidden, ProjectionSize: n.Projection, Layers: n.Layers,
		Bidirectional: n.Directions == 2, Bias: rnn.NoBias,
	}
	if n.InputBias {
		config.Bias = rnn.DoubleBias
	}
	return config
}

func cellNamed(t *testing.T, name reference.Cell) rnn.Cell {
	t.Helper()
	for cell, spec := range cells.All() {
		if spec.Name == string(name) {
			return cell
		}
	}
	require.FailNow(t, "the table has no such cell", name)
	return 0
}

// sortLongestFirst reorders a fixture's batch, for a face that takes no other order.
func sortLongestFirst(f pytorch.Fixture) {
	for _, batch := range [][]reference.Signals{f.In, f.DOut, f.Out, f.DIn} {
		slices.SortStableFunc(batch, func(a, b reference.Signals) int { return len(b.Steps) - len(a.Steps) })
	}
}

func testRandom(t *testing.T, b Backend) {
	verifyAll(t, b, slices.Concat(
		randomRNNs(240, descriptor.Float32),
		randomRNNs(200, descriptor.Float64),
		randomRNNs(60, descriptor.Float16),
		randomRNNs(60, descriptor.BFloat16),
	))
}

// large crosses the edges of cache blocks in each dimension in turn, and is
// enough work to be shared among threads.
func large() (problems []problem.RNN) {
	for _, c := range []struct {
		cell                              rnn.Cell
		dataType                          descriptor.DataType
		input, hidden, projection, layers int
		batch, steps                      int
	}{
		{rnn.LSTM, descriptor.Float32, 20, 520, 0, 1, 3, 3},
		{rnn.LSTM, descriptor.Float32, 30, 530, 70, 2, 7, 2},
		{rnn.GRU, descriptor.Float32, 1030, 65, 0, 1, 9, 4},
		{rnn.Tanh, descriptor.Float64, 9, 515, 0, 1, 8, 3},
		{rnn.ReLU, descriptor.Float32, 33, 50, 0, 2, 130, 3},
		{rnn.GRU, descriptor.Float16, 17, 40, 0, 2, 110, 9},
		{rnn.LSTM, descriptor.Float32, 16, 32, 0, 2, 5, 150},
		{rnn.LSTM, descriptor.Float32, 64, 130, 0, 1, 1, 20},
	} {
		p := typical(c.cell)
		p.Config.Type, p.Config.InputSize, p.Config.HiddenSize = c.dataType, c.input, c.hidden
		p.Config.ProjectionSize, p.Config.Layers, p.Config.Bidirectional = c.projection, c.layers, c.layers > 1
		p.Lengths, p.Steps = raggedLengths(c.batch, c.steps), c.steps
		problems = append(problems, p)
	}
	return problems
}

func testLarge(t *testing.T, b Backend) { verifyAll(t, b, large()) }

// Gate inputs far beyond the range of exp must saturate, not turn into NaN.
func testSaturation(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	var problems []problem.RNN
	for _, p := range typicalOfEach() {
		if problem.Network(p.Config).HasCorner() {
			continue // a rectifier does not saturate
		}
		for _, p.Config.Type = range dataTypes {
			problems = append(problems, p)
		}
	}
	b.eachRNN(t, problems, func(t *testing.T, p problem.RNN) { withData(p, withExtremeBiases(p.Inputs())).verify(t, target) })
}

func withExtremeBiases(in reference.Inputs) reference.Inputs {
	extremes := []float64{0, 20, -20, 0, 96, -96, 0, 768, -768, 0, 0x1p15, -0x1p15, 0}
	for part, bias := range in.Weights.All() {
		if part.Role == reference.InputBias {
			for j := range bias[0] {
				bias[0][j] = extremes[(j+3*part.Gate)%len(extremes)]
			}
		}
	}
	return in
}

func testEmptyRows(t *testing.T, b Backend) {
	var problems []problem.RNN
	for _, p := range b.variety() {
		for _, p.Lengths = range [][]int{{0}, {0, 0, 0}, {2, 0, 0}} {
			p.Add = len(problems)%2 == 0
			problems = append(problems, p)
		}
	}
	verifyAll(t, b, problems)
}

func testAbsentStates(t *testing.T, b Backend) {
	var problems []problem.RNN
	for _, p := range typicalOfEach() {
		for i := range problem.OptionalTensors {
			p.Absent = problem.OptionalTensors[i : i+1]
			problems = append(problems, p)
		}
		p.Absent = problem.OptionalTensors
		problems = append(problems, p)
	}
	verifyAll(t, b, problems)
}

// A stream fed in pieces, with each final state passed back in place as the
// next initial one, gives what the whole sequence gives.
func testPieces(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	b.eachRNN(t, variety(), func(t *testing.T, p problem.RNN) {
		p.Inference, p.Config.Bidirectional, p.Lengths, p.Steps = true, false, []int{9, 9, 4}, 0
		whole := p.Inputs()
		want := problem.Network(p.Config).Compute(whole, nil).Out
		var previous *problem.Instance
		for _, span := range [][2]int{{0, 1}, {1, 2}, {2, 6}, {6, 6}, {6, 9}} {
			piece := reference.Inputs{Weights: whole.Weights, In: cut(whole.In, span)}
			p.Lengths = piece.Lengths()
			instance := withData(p, piece).on(t, target)
			if previous == nil {
				previous = instance
			}
			for initial, final := range map[problem.Tensor]problem.Tensor{problem.HX: problem.HY, problem.CX: problem.CY} {
				instance.Buffers[initial], instance.Buffers[final] = previous.Buffers[initial], previous.Buffers[initial]
			}
			got := problem.Values{problem.Y: pass(t, instance)[problem.Y]}
			assertClose(t, p.Config.Type, problem.ResultValues(reference.Results{Out: cut(want, span)}), got)
		}
		h, err := previous.Values(problem.HX)
		require.NoError(t, err)
		assertClose(t, p.Config.Type, problem.ResultValues(reference.Results{Out: want}), problem.Values{problem.HY: h})
	})
}

func cut(batch []reference.Signals, span [2]int) []reference.Signals {
	pieces := slices.Clone(batch)
	for b, s := range pieces {
		pieces[b].Steps = s.Steps[min(span[0], len(s.Steps)):min(span[1], len(s.Steps))]
	}
	return pieces
}

// Gradients with dropout off come from the same descriptor, and use no random numbers.
func testDropoutOff(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	b.eachRNN(t, b.variety(), func(t *testing.T, p problem.RNN) {
		p.NoDropout = true
		instance := rnnLoader(t, p).on(t, target)
		before := snapshot(t, instance)
		maps.DeleteFunc(before, func(name problem.Tensor, _ []byte) bool { return !slices.Contains(generatorStates, name) })
		got := pass(t, instance)
		assertClose(t, p.Config.Type, instance.Expected(), got)
		assertUnchanged(t, instance, before, "training without dropout")
	})
}

func testRateOne(t *testing.T, b Backend) {
	target := b.target(t, defaultThreads)
	for _, masks := range generators {
		masks.Rate = 1
		for _, dataType := range dataTypes {
			p := typicalDropout(masks)
			p.Type = dataType
			for name, values := range dropoutLoader(fit(b.FitDropout, p)).verify(t, target) {
				assert.Zero(t, floats.Norm(values, 1), name)
			}
		}
		for _, p := range typicalOfEach() {
			p.Masks = masks
			rnnLoader(t, fit(b.FitRNN, p)).verify(t, target)
		}
	}
}
