package problem

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/verify/reference"
	"github.com/rnnshim/rnnshim/rnn"
)

// RNN describes one pass of an RNN over a batch.
type RNN struct {
	Config      rnn.Config
	Layout      descriptor.Layout
	Lengths     []int
	Steps       int     // the padded length, if that is more than the longest sequence's
	Fill        float64 // for the padding of y and dx
	KeepPadding bool
	// FillsEmptyStates expects Fill in the states and gradients that a sequence with no steps gives, as cuDNN has it.
	FillsEmptyStates bool
	Masks            Masks // between layers

	// RecurrentMasks is the second dropout descriptor. With a rate of 0 its slot stays empty.
	RecurrentMasks Masks
	SharedMasks    bool // the descriptor of Masks is in both slots, and RecurrentMasks is unused
	CSteps         bool // ask for an LSTM's c at every step
	DCSteps        bool // give a gradient for that

	Inference bool
	Prepared  bool     // forward takes prepared weights, through the Go face
	NoDropout bool     // train with the descriptor's dropout switched off
	Add       bool     // add to a dw that starts with the values of w
	Absent    []Tensor // those of OptionalTensors that are passed as NULL
	Seed      uint64   // of the data
	Hazards   Hazards
}

// MaxLength gives the length of the time axis.
func (p RNN) MaxLength() int { return max(p.Steps, slices.Max(p.Lengths)) }

// Rows gives the sum of the lengths.
func (p RNN) Rows() (rows int) {
	for _, length := range p.Lengths {
		rows += length
	}
	return rows
}

// Sequences describes x, or y, given its width.
func (p RNN) Sequences(width int) descriptor.SequenceConfig {
	return descriptor.SequenceConfig{
		Type: p.Config.Type, Layout: p.Layout, Steps: p.MaxLength(), Batch: len(p.Lengths), Width: width,
		Lengths: p.Lengths, Fill: p.Fill, KeepPadding: p.KeepPadding,
	}
}

func (p RNN) has(name Tensor) bool {
	if name == CSteps || name == DCSteps {
		return name == CSteps && p.CSteps || name == DCSteps && p.DCSteps
	}
	cellState := slices.Contains([]Tensor{CX, CY, DCX, DCY}, name)
	return !slices.Contains(p.Absent, name) && (!cellState || cells.Of(p.Config.Cell).HasC())
}

// Inputs draws the problem's data.
func (p RNN) Inputs() (in reference.Inputs) {
	n, s := Network(p.Config), newSource(p.Config.Type, p.Seed, 0)
	in.Weights = s.weights(n)
	for _, length := range p.Lengths {
		in.In = append(in.In, s.signals(n, length, n.Input, p.has(HX), p.has(CX)))
	}
	if p.Inference {
		return in
	}
	for _, length := range p.Lengths {
		in.DOut = append(in.DOut, s.signals(n, length, n.Directions*n.Output(), p.has(DHY), p.has(DCY)))
	}
	if p.DCSteps {
		for b, length := range p.Lengths {
			in.DOut[b].CSteps = s.fill(reference.NewMatrix(length, n.Directions*n.Hidden), 1)
		}
	}
	return in
}

// Where a pass comes within rounding of a function's corner or a clipping bound,
// either side's gradient is right, and no comparison means anything.
const (
	cornerMargin = 1e-6
	redraws      = 8
)

// AvoidCorners redraws the x of each sequence that passes too near a point
// where the gradient jumps, on a device whose rounding may move a value by so
// much more than float32's. It reports whether it got every one clear.
func (p RNN) AvoidCorners(in reference.Inputs, rounding float64) bool {
	n, s := Network(p.Config), newSource(p.Config.Type, p.Seed, 1)
	if p.Inference && !n.HasJump() || p.Config.Type == descriptor.Float64 || !n.HasCorner() {
		return true
	}
	masks, weights := p.masks(p.Generators()), p.reduced(in.Weights)
	margin := cornerMargin + rounding + Allowance(p.Config.Precision)
	for b, sequence := range in.In {
		for try := 0; n.Forward(weights, sequence, masks[b]).Margin < margin; try++ {
			if try == redraws {
				return false
			}
			s.fill(sequence.Steps, 1)
			if p.Config.Clip.OnRead { // the initial c may itself lie on a bound
				s.fill(sequence.C, 1)
			}
		}
	}
	return true
}

// Generators is the scalar generators of the two dropout slots.
type Generators struct{ Between, Recurrent reference.Generator }

// Generators gives them freshly seeded.
func (p RNN) Generators() Generators {
	between := p.Masks.Reference()
	if p.SharedMasks {
		return Generators{between, between}
	}
	return Generators{between, p.RecurrentMasks.Reference()}
}

func (p RNN) masks(g Generators) []reference.Masks {
	if p.Inference || p.NoDropout {
		g = Generators{}
	}
	between, recurrent := reference.Dropout{Generator: g.Between, Rate: p.Masks.Rate}, reference.Dropout{Generator: g.Recurrent, Rate: p.RecurrentMasks.Rate}
	if p.SharedMasks {
		recurrent.Rate = between.Rate
	}
	return p.network().Masks(between, recurrent, p.Lengths)
}

// Expect runs the reference, drawing masks from g.
func (p RNN) Expect(in reference.Inputs, g Generators) Values {
	in.Weights = p.reduced(in.Weights)
	results := p.network().Compute(in, p.masks(g))
	if p.FillsEmptyStates {
		p.fillEmptyStates(results.Out)
		p.fillEmptyStates(results.DIn)
	}
	want := ResultValues(results)
	if p.Add && !p.Inference {
		floats.Add(want[DW], InputValues(in)[W])
	}
	return want
}

func (p RNN) fillEmptyStates(batch []reference.Signals) {
	for b, sequence := range batch {
		for _, row := range slices.Concat(sequence.H, sequence.C) {
			for i := 0; i < len(row) && p.Lengths[b] == 0; i++ {
				row[i] = p.Fill
			}
		}
	}
}

// Load readies the problem with the given data.
func (p RNN) Load(target Target, in reference.Inputs) (*Instance, error) {
	calls, err := target.Face.RNN(target.Handle, p)
	if err != nil {
		return nil, err
	}
	instance := &Instance{
		Calls:      calls,
		stages:     []Stage{Forward, BackwardData, BackwardWeights},
		expected:   func() Values { return p.Expect(in, p.Generators()) },
		operations: p.operations,
	}
	if p.Inference {
		instance.stages = instance.stages[:1]
	}
	return instance.open(target, p.Config.Type, p.Hazards, func(sizes map[Tensor]int) error {
		if err := p.place(instance.Memory, InputValues(in), sizes[W]); err != nil || !p.Prepared {
			return err
		}
		return calls.(*GoRNN).prepare(instance.Memory)
	})
}

func (p RNN) place(m *Memory, values Values, weightBytes int) error {
	n := Network(p.Config)
	weights := placeWeights(p.Config)
	if err := m.checkWeightBytes(weightBytes, weights.elements); err != nil {
		return err
	}
	if p.Add {
		values[DW] = values[W]
	}
	x, y := placeSequences(p.Sequences(n.Input)), placeSequences(p.Sequences(n.Directions*n.Output()))
	h := placeStates(n.Layers*n.Directions, len(p.Lengths), n.Output())
	c := placeStates(n.Layers*n.Directions, len(p.Lengths), n.Hidden)
	var cSteps placement
	if p.CSteps || p.DCSteps {
		cSteps = placeSequences(p.Sequences(n.Directions * n.Hidden))
	}
	for _, t := range []struct {
		name, gradient Tensor
		placement      placement
	}{{W, DW, weights}, {X, DX, x}, {Y, DY, y}, {HX, DHX, h}, {HY, DHY, h}, {CX, DCX, c}, {CY, DCY, c}, {CSteps, DCSteps, cSteps}} {
		for _, name := range []Tensor{t.name, t.gradient} {
			if !p.has(name) || p.Inference && name == t.gradient {
				continue
			}
			if err := m.place(name, t.placement, values[name]); err != nil {
				return err
			}
			if (name == Y || name == CSteps || name == DX) && !p.KeepPadding {
				m.blocks[name].gap = m.element.encode(p.Fill)
			}
		}
	}
	return nil
}

// operations counts the matrix products alone. Each stage has one multiply-add
// for every row and matrix element.
func (p RNN) operations(Stage) float64 {
	count := 0
	for part, m := range Network(p.Config).NewWeights().All() {
		if slices.Contains(matrixRoles, part.Role) {
			count += len(m) * len(m[0])
		}
	}
	return 2 * float64(count) * float64(p.Rows())
}
