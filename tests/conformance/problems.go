package conformance

import (
	"math/rand/v2"
	"testing"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
)

var (
	dataTypes     = []descriptor.DataType{descriptor.Float32, descriptor.Float64, descriptor.Float16, descriptor.BFloat16}
	layouts       = []descriptor.Layout{descriptor.TimeMajor, descriptor.BatchMajor, descriptor.Packed}
	biasModes     = []rnn.Bias{rnn.NoBias, rnn.InputBiasOnly, rnn.RecurrentBiasOnly, rnn.DoubleBias}
	weightLayouts = []rnn.WeightLayout{rnn.CuDNNLayout, rnn.MIOpenLayout}
	generators    = []problem.Masks{
		{Rate: 0.3, Seed: 0xfedcba9876543210, Generator: dropout.Philox},
		{Rate: 0.3, Seed: 0xfedcba9876543210, Generator: dropout.XORWOWEvolving},
		{Rate: 0.3, Seed: 0xfedcba9876543210, Generator: dropout.XORWOW},
	}

	generatorStates = []problem.Tensor{problem.States, problem.RecurrentStates}

	// widths lie below, at and above the edges of vectors and tiles.
	widths = []int{1, 2, 3, 7, 8, 9, 15, 16, 17, 24, 33, 50}
)

func cellOf(c rnn.Config) *cells.Spec { return cells.Of(c.Cell) }

// randomCell favours the cells that have more settings to try.
func randomCell(r *rand.Rand) rnn.Cell {
	var choices []rnn.Cell
	for cell, spec := range cells.All() {
		choices = append(choices, cell)
		if spec.Projects() || spec.Clips {
			choices = append(choices, cell)
		}
	}
	return pick(r, choices...)
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func chance(r *rand.Rand, probability float64) bool { return r.Float64() < probability }

func clip(low, high float64) rnn.Clip { return rnn.Clip{Enabled: true, Min: low, Max: high} }

func randomConfig(r *rand.Rand, dataType descriptor.DataType) rnn.Config {
	c := rnn.Config{
		Cell:          randomCell(r),
		Type:          dataType,
		InputSize:     pick(r, widths...),
		HiddenSize:    pick(r, widths...),
		Layers:        pick(r, 1, 2, 2, 3),
		Bidirectional: chance(r, 0.5),
		Bias:          pick(r, biasModes...),
	}
	if chance(r, 0.2) {
		c.SkipInput, c.InputSize = true, c.HiddenSize
	}
	if cellOf(c).Projects() && c.HiddenSize > 1 && chance(r, 0.4) {
		c.ProjectionSize = 1 + r.IntN(c.HiddenSize-1)
	}
	if cellOf(c).Clips && chance(r, 0.3) {
		c.Clip = clip(-0.25, 0.375)
	}
	if fitsMIOpen(c) && chance(r, 0.7) {
		c.WeightLayout = rnn.MIOpenLayout
	}
	return c
}

func fitsMIOpen(c rnn.Config) bool {
	return c.ProjectionSize == 0 && !c.Peepholes && (c.Bias == rnn.NoBias || c.Bias == rnn.DoubleBias)
}

func randomRNN(seed uint64, dataType descriptor.DataType) problem.RNN {
	r := rand.New(rand.NewPCG(seed, uint64(dataType)))
	p := problem.RNN{
		Config:    randomConfig(r, dataType),
		Layout:    pick(r, layouts...),
		Lengths:   make([]int, pick(r, 1, 1, 2, 3, 4, 5, 6, 7, 13, 17)),
		Steps:     pick(r, 1, 2, 3, 5, 8),
		Inference: chance(r, 0.15),
		Add:       chance(r, 0.5),
		Seed:      seed,
		Hazards:   problem.Hazards{Shift: r.IntN(8)},
	}
	ragged := chance(r, 0.7)
	for b := range p.Lengths {
		if p.Lengths[b] = p.Steps; ragged {
			p.Lengths[b] = r.IntN(p.Steps + 1)
		}
	}
	p.Fill, p.KeepPadding = pick(r, 0, -7.5), chance(r, 0.2)
	if chance(r, 0.4) {
		p.Masks = pick(r, generators[0], generators[0], generators[0], generators[0], generators[1], generators[2])
		p.Masks.Rate, p.Masks.Seed = pick(r, 0.1, 0.25, 0.5), r.Uint64()
	}
	for _, name := range problem.OptionalTensors {
		if chance(r, 0.2) {
			p.Absent = append(p.Absent, name)
		}
	}
	return p
}

func randomRNNs(count int, dataType descriptor.DataType) []problem.RNN {
	problems := make([]problem.RNN, count)
	for i := range problems {
		problems[i] = randomRNN(uint64(i), dataType)
	}
	return problems
}

// typical is a small problem with most of what can go wrong: depth, two
// directions, unsorted and empty rows, padding and dropout.
func typical(cell rnn.Cell) problem.RNN {
	return problem.RNN{
		Config:  rnn.Config{Cell: cell, Type: descriptor.Float32, InputSize: 7, HiddenSize: 19, Layers: 2, Bidirectional: true, Bias: rnn.DoubleBias},
		Layout:  descriptor.TimeMajor,
		Lengths: []int{3, 0, 5, 1, 5},
		Steps:   6,
		Masks:   generators[0],
	}
}

// typicalOfEach gives the typical problem of each cell of the table.
func typicalOfEach() (problems []problem.RNN) {
	for cell := range cells.All() {
		problems = append(problems, typical(cell))
	}
	return problems
}

// variety has every cell in every data layout, and once more with a projection and
// clipping if it takes either, and with a clip on read. The types and weight layouts take turns.
func variety() (problems []problem.RNN) {
	bases := typicalOfEach()
	for _, p := range typicalOfEach() {
		plain := p.Config
		if cellOf(plain).Projects() {
			p.Config.ProjectionSize = 5
		}
		if cellOf(plain).Clips {
			p.Config.Clip = clip(-0.5, 0.5)
		}
		if p.Config != plain {
			bases = append(bases, p)
		}
		if p.Config.Clip.OnRead = true; cellOf(plain).Clips {
			p.Config.ProjectionSize = 0
			bases = append(bases, p)
		}
	}
	for _, base := range bases {
		for _, layout := range layouts {
			p, turn := base, len(problems)
			p.Layout = layout
			p.Config.Type = dataTypes[turn%len(dataTypes)]
			if fitsMIOpen(p.Config) {
				p.Config.WeightLayout = weightLayouts[turn%len(weightLayouts)]
			}
			problems = append(problems, p)
		}
	}
	return problems
}

func typicalDropout(masks problem.Masks) problem.Dropout {
	return problem.Dropout{Type: descriptor.Float32, Dims: []int{3, 5, 37}, Masks: masks}
}

// everyKind is the variety of RNNs, a stand-alone dropout for each generator, and
// through the Go API the variety of attention.
func (b Backend) everyKind(t *testing.T) (loaders []loader) {
	t.Helper()
	for _, p := range b.variety() {
		loaders = append(loaders, rnnLoader(t, fit(b.FitRNN, p)))
	}
	for _, masks := range generators {
		loaders = append(loaders, dropoutLoader(fit(b.FitDropout, typicalDropout(masks))))
	}
	if _, isGo := b.Face.(problem.Go); isGo {
		for _, p := range attentionVariety() {
			loaders = append(loaders, attentionLoader(p, p.Inputs()))
		}
	}
	return loaders
}

// raggedLengths gives unsorted lengths from 1 to steps.
func raggedLengths(batch, steps int) []int {
	lengths := make([]int, batch)
	for b := range lengths {
		lengths[b] = steps - b*7%steps
	}
	return lengths
}
