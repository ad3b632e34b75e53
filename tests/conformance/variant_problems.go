package conformance

import (
	"math/rand/v2"
	"slices"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
)

// No corner here is a short binary fraction, which data of a half type could hit exactly.
const gateClip = 0.7

var (
	recurrentMasks = problem.Masks{Rate: 0.4, Seed: 0x0123456789abcdef, Generator: dropout.Philox}
	hardSigmoid    = rnn.Activation{Function: rnn.HardSigmoid, Alpha: 0.45, Beta: 0.4}

	// boundedFunctions stay within ±1, so that as gates they cannot make the states grow.
	boundedFunctions = []rnn.Activation{
		{Function: rnn.Sigmoid},
		{Function: rnn.TanhFunction},
		hardSigmoid,
		{Function: rnn.HardSigmoid, Alpha: -0.7, Beta: 0.6},
		{Function: rnn.ScaledTanh, Alpha: 0.9, Beta: 1.3},
		{Function: rnn.ScaledTanh, Alpha: -0.8, Beta: -0.6},
		{Function: rnn.Softsign},
	}
	// With a negative α, a function's value no longer tells on which side of the corner x lies.
	functions = slices.Concat(boundedFunctions, []rnn.Activation{
		{Function: rnn.ReLUFunction},
		{Function: rnn.Affine, Alpha: 0.6, Beta: 0.2},
		{Function: rnn.LeakyReLU, Alpha: 0.1},
		{Function: rnn.LeakyReLU, Alpha: -0.3},
		{Function: rnn.ThresholdedReLU, Alpha: 0.1},
		{Function: rnn.ThresholdedReLU, Alpha: -0.3},
		{Function: rnn.ELU, Alpha: 0.8},
		{Function: rnn.ELU, Alpha: -0.4},
		{Function: rnn.Softplus},
	})
)

// change turns a problem into a variant.
type change func(*problem.RNN)

func resetBefore(p *problem.RNN)  { p.Config.ResetBefore = true }
func peepholes(p *problem.RNN)    { p.Config.Peepholes, p.Config.WeightLayout = true, rnn.CuDNNLayout }
func coupledGates(p *problem.RNN) { p.Config.CoupledGates = true }
func clippedGates(p *problem.RNN) { p.Config.GateClip = gateClip }
func hardGates(p *problem.RNN)    { p.Config.Activations.Gate = hardSigmoid }
func heldMask(p *problem.RNN)     { p.RecurrentMasks = recurrentMasks }
func zoneout(p *problem.RNN)      { p.RecurrentMasks, p.Config.Zoneout = recurrentMasks, true }
func heldBetween(p *problem.RNN)  { p.Config.HoldMasks = true }
func sharedMasks(p *problem.RNN)  { p.SharedMasks = true }
func cSteps(p *problem.RNN)       { p.CSteps, p.DCSteps = true, true }
func projected(p *problem.RNN)    { p.Config.ProjectionSize = 5 }
func clippedCell(p *problem.RNN)  { p.Config.Clip = clip(-0.5, 0.5) }
func onRead(p *problem.RNN)       { p.Config.Clip.OnRead = true }
func skipInput(p *problem.RNN)    { p.Config.SkipInput, p.Config.InputSize = true, p.Config.HiddenSize }
func threeLayers(p *problem.RNN)  { p.Config.Layers = 3 }

func forward(p *problem.RNN) {
	p.Config.Bidirectional, p.Config.Reverse, p.Config.ReverseActivations = false, false, rnn.Activations{}
}

func reverse(p *problem.RNN) {
	forward(p)
	p.Config.Reverse = true
}

// otherCandidates gives each direction its own, and leaves the gates to the first direction's setting.
func otherCandidates(p *problem.RNN) {
	p.Config.Activations.Candidate = rnn.Activation{Function: rnn.Softsign}
	p.Config.ReverseActivations.Candidate = rnn.Activation{Function: rnn.ScaledTanh, Alpha: 0.9, Beta: 1.3}
}

func variant(cell rnn.Cell, changes ...change) problem.RNN {
	p := typical(cell)
	for _, apply := range changes {
		apply(&p)
	}
	return p
}

// loneVariants has each variant by itself, in each kind of cell that takes it.
func loneVariants() []problem.RNN {
	problems := []problem.RNN{
		variant(rnn.GRU, resetBefore),
		variant(rnn.GRU, hardGates),
		variant(rnn.LSTM, hardGates),
		variant(rnn.LSTM, peepholes),
		variant(rnn.LSTM, coupledGates),
		variant(rnn.LSTM, cSteps),
		variant(rnn.LSTM, heldBetween, threeLayers),
	}
	for _, cell := range []rnn.Cell{rnn.Tanh, rnn.LSTM, rnn.GRU} {
		for _, apply := range []change{clippedGates, otherCandidates, heldMask, zoneout} {
			problems = append(problems, variant(cell, apply))
		}
	}
	return problems
}

// mixedVariants has the settings that act on one another. The types and layouts take turns.
func mixedVariants() []problem.RNN {
	problems := []problem.RNN{
		variant(rnn.LSTM, heldMask, cSteps, heldBetween),
		variant(rnn.LSTM, zoneout, peepholes, cSteps, projected, clippedCell),
		variant(rnn.LSTM, heldMask, peepholes, coupledGates, projected, skipInput, reverse),
		variant(rnn.LSTM, peepholes, clippedGates, hardGates, otherCandidates, cSteps),
		variant(rnn.GRU, resetBefore, heldMask, skipInput, otherCandidates),
		variant(rnn.GRU, resetBefore, zoneout, sharedMasks, clippedGates, reverse),
		variant(rnn.GRU, sharedMasks, heldBetween, threeLayers, forward),
		variant(rnn.ReLU, zoneout, skipInput),
		variant(rnn.LSTM, zoneout, cSteps, projected, clippedCell, onRead),
		variant(rnn.LSTM, heldMask, clippedCell, onRead),
	}
	for turn := range problems {
		problems[turn].Config.Type, problems[turn].Layout = dataTypes[turn%len(dataTypes)], layouts[turn%len(layouts)]
	}
	return problems
}

// inEverySetting has a bidirectional problem in every pair of type, layout and direction.
func inEverySetting(base problem.RNN) (problems []problem.RNN) {
	for i, dataType := range dataTypes {
		for j, direct := range []change{func(*problem.RNN) {}, forward, reverse} {
			p := base
			direct(&p)
			p.Config.Type, p.Layout = dataType, layouts[(i+j)%len(layouts)]
			if fitsMIOpen(p.Config) {
				p.Config.WeightLayout = weightLayouts[len(problems)%len(weightLayouts)]
			}
			problems = append(problems, p)
		}
	}
	return problems
}

// everyFunction has each function in each place of each cell. The sequences are short, since
// gates without bounds make the states grow fast.
func everyFunction() (problems []problem.RNN) {
	for _, a := range functions {
		for _, p := range []problem.RNN{
			variant(rnn.Tanh, func(p *problem.RNN) { p.Config.Activations.Candidate = a }),
			variant(rnn.GRU, func(p *problem.RNN) { p.Config.Activations.Gate = a }),
			variant(rnn.GRU, func(p *problem.RNN) { p.Config.Activations.Candidate = a }),
			variant(rnn.GRU, resetBefore, func(p *problem.RNN) { p.Config.ReverseActivations = rnn.Activations{Gate: a, Candidate: a} }),
			variant(rnn.LSTM, func(p *problem.RNN) { p.Config.Activations.Gate = a }),
			variant(rnn.LSTM, func(p *problem.RNN) { p.Config.Activations.Candidate = a }),
			variant(rnn.LSTM, func(p *problem.RNN) { p.Config.Activations.Output = a }),
		} {
			p.Config.Layers, p.Masks, p.Lengths, p.Steps = 1, problem.Masks{}, []int{1, 2}, 0
			for _, p.Config.Type = range dataTypes[:2] {
				problems = append(problems, p)
			}
		}
	}
	return problems
}

// loneFunctions has each function as one step of a plain RNN, which shows its value and slope bare.
func loneFunctions(activations []rnn.Activation) (problems []problem.RNN) {
	for _, a := range activations {
		p := typical(rnn.Tanh)
		p.Config.Layers, p.Config.Activations.Candidate, p.Masks, p.Lengths = 1, a, problem.Masks{}, []int{1, 1}
		for _, p.Config.Type = range dataTypes[:2] {
			problems = append(problems, p)
		}
	}
	return problems
}

func randomActivations(r *rand.Rand, c rnn.Config) (a rnn.Activations) {
	gates := boundedFunctions
	if c.GateClip > 0 {
		gates = functions
	}
	if c.Cell.Gates() > 1 && chance(r, 0.5) {
		a.Gate = pick(r, gates...)
	}
	if chance(r, 0.5) {
		a.Candidate = pick(r, functions...)
	}
	if cellOf(c).HasC() && chance(r, 0.5) {
		a.Output = pick(r, functions...)
	}
	return a
}

// randomVariant is randomRNN with variants, which are drawn from a stream of their own. Its
// seeds lie beyond those of randomRNNs.
func randomVariant(seed uint64, dataType descriptor.DataType) problem.RNN {
	const firstSeed = 1 << 32
	p, r := randomRNN(firstSeed+seed, dataType), rand.New(rand.NewPCG(uint64(dataType), seed))
	c, sometimes := &p.Config, func(probability float64, apply change) {
		if chance(r, probability) {
			apply(&p)
		}
	}
	c.Reverse = !c.Bidirectional && chance(r, 0.4)
	if c.Cell == rnn.GRU {
		sometimes(0.6, resetBefore)
	}
	if c.Cell == rnn.LSTM {
		sometimes(0.4, peepholes)
		sometimes(0.3, coupledGates)
		p.CSteps, p.DCSteps = chance(r, 0.4), chance(r, 0.4)
	}
	sometimes(0.25, clippedGates)
	if chance(r, 0.4) {
		c.Activations = randomActivations(r, *c)
	}
	if c.Bidirectional && chance(r, 0.3) {
		c.ReverseActivations = randomActivations(r, *c)
	}
	if chance(r, 0.6) {
		if chance(r, 0.15) {
			p.RecurrentMasks = pick(r, generators[1:]...)
		}
		p.RecurrentMasks.Rate, p.RecurrentMasks.Seed = pick(r, 0.1, 0.25, 0.5), r.Uint64()
		c.Zoneout, p.SharedMasks = chance(r, 0.5), p.Masks.Rate > 0 && chance(r, 0.4)
	}
	c.HoldMasks, p.NoDropout = chance(r, 0.4), chance(r, 0.1)
	return p
}

func randomVariants(count int, dataType descriptor.DataType) []problem.RNN {
	problems := make([]problem.RNN, count)
	for i := range problems {
		problems[i] = randomVariant(uint64(i), dataType)
	}
	return problems
}

// largeVariants is enough work to be shared among threads: by units, by sequences and by directions.
func largeVariants() (problems []problem.RNN) {
	sized := func(input, hidden, layers, batch, steps int) change {
		return func(p *problem.RNN) {
			p.Config.InputSize, p.Config.HiddenSize, p.Config.Layers, p.Config.Bidirectional = input, hidden, layers, layers > 1
			p.Lengths, p.Steps = raggedLengths(batch, steps), steps
		}
	}
	wide, many, long := sized(20, 270, 1, 3, 3), sized(17, 40, 2, 50, 4), sized(16, 130, 1, 1, 20)
	return []problem.RNN{
		variant(rnn.GRU, wide, resetBefore, heldMask),
		variant(rnn.LSTM, wide, peepholes, zoneout, cSteps, reverse),
		variant(rnn.LSTM, wide, heldMask, projected),
		variant(rnn.LSTM, many, heldMask, heldBetween, cSteps),
		variant(rnn.GRU, many, resetBefore, zoneout),
		variant(rnn.GRU, long, resetBefore, reverse),
		variant(rnn.LSTM, long, coupledGates, zoneout, projected),
	}
}

// hasVariants tells whether the Face has what the vendors' APIs lack.
func (b Backend) hasVariants() bool {
	_, isGo := b.Face.(problem.Go)
	return isGo
}

// variety is the function of that name, with the mixed variants for a Face that has them.
func (b Backend) variety() []problem.RNN {
	if !b.hasVariants() {
		return variety()
	}
	return slices.Concat(variety(), mixedVariants())
}
