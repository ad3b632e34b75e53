package model

import (
	"math"

	"gonum.org/v1/gonum/mathext/prng"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/rnn"
)

// InitWeights fills a buffer of weights as PyTorch does: uniformly between ±1/√HiddenSize. T stands
// for the config's Type. The values are those of a module that is made on the CPU straight after
// torch.manual_seed(seed), so only the seed's low 32 bits count.
func InitWeights[T Float](weights []T, config rnn.Config, seed uint64) (err error) {
	defer trace.Enter("model.InitWeights").Exit(&err)
	config.Type = arrayfile.TypeOf[T]()
	if err := checkWeightCount(config, len(weights)); err != nil {
		return err
	}
	twister := prng.NewMT19937()
	twister.Seed(seed)
	// A fraction takes the low bits of a draw, as many as T has.
	fraction := func() float64 { return float64(twister.Uint32()%(1<<24)) / (1 << 24) }
	if config.Type.Size() == 8 {
		fraction = func() float64 { return float64(twister.Uint64()%(1<<53)) / (1 << 53) }
	}
	bound := float64(T(1 / math.Sqrt(float64(config.HiddenSize))))
	return eachParameter(config, func(_ rnn.Parameter, gates []rnn.Location) error {
		for _, at := range gates {
			for i := range at.Elements() {
				weights[at.Offset+i] = T(math.FMA(fraction(), 2*bound, -bound))
			}
		}
		return nil
	})
}

// eachParameter visits the parts that a network has, in the order of PyTorch's parameters. Each
// comes with the places of its gates, in any layout.
func eachParameter(c rnn.Config, visit func(p rnn.Parameter, gates []rnn.Location) error) error {
	parts := [...]rnn.Part{rnn.InputMatrix, rnn.RecurrentMatrix, rnn.InputBias, rnn.RecurrentBias, rnn.ProjectionMatrix, rnn.PeepholeVector}
	for pass := range c.Layers * c.Directions() {
		for _, part := range parts {
			p := rnn.Parameter{Layer: pass / c.Directions(), Direction: pass % c.Directions(), Part: part}
			gates, err := locateGates(c, p)
			if err == nil && len(gates) > 0 {
				err = visit(p, gates)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func locateGates(c rnn.Config, p rnn.Parameter) (gates []rnn.Location, err error) {
	count := c.Cell.Gates()
	if p.Part == rnn.ProjectionMatrix {
		count = 1
	}
	for p.Gate = range count {
		at, err := c.Locate(p)
		if err != nil {
			return nil, err
		}
		if at.Rows > 0 {
			gates = append(gates, at)
		}
	}
	return gates, nil
}
