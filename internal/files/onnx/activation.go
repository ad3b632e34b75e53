package onnx

import (
	"fmt"
	"math"
	"strings"

	"github.com/rnnshim/rnnshim/rnn"
)

var noDefault = math.NaN()

// activations has each function with its default constants, which are those of the operator of its name.
var activations = map[string]rnn.Activation{
	"sigmoid":         {Function: rnn.Sigmoid},
	"tanh":            {Function: rnn.TanhFunction},
	"relu":            {Function: rnn.ReLUFunction},
	"hardsigmoid":     {Function: rnn.HardSigmoid, Alpha: float64(float32(0.2)), Beta: 0.5},
	"affine":          {Function: rnn.Affine, Alpha: 1},
	"leakyrelu":       {Function: rnn.LeakyReLU, Alpha: float64(float32(0.01))},
	"thresholdedrelu": {Function: rnn.ThresholdedReLU, Alpha: 1},
	"scaledtanh":      {Function: rnn.ScaledTanh, Alpha: noDefault, Beta: noDefault},
	"elu":             {Function: rnn.ELU, Alpha: 1},
	"softsign":        {Function: rnn.Softsign},
	"softplus":        {Function: rnn.Softplus},
}

func (l *layer) findActivations(c *call) error {
	names, places, directions := c.strings("activations"), len(l.functions), l.config.Directions()
	if len(names) == 0 {
		return nil
	}
	if l.Cell == rnn.Tanh && len(names) == 2 { // the standard's default has two, even for one direction
		names = names[:directions]
	}
	if len(names) != places*directions {
		return fmt.Errorf("it has %d activations, want %d", len(names), places*directions)
	}
	// ONNX Runtime gives an RNN's constants to its directions by their place, used or not.
	given, err := withConstants(names, c.floats("activation_alpha"), c.floats("activation_beta"), l.Cell == rnn.Tanh)
	if err != nil {
		return err
	}
	forward, reverse := given[:places], given[len(given)-places:]
	for place, usual := range l.functions {
		if usual == rnn.TanhFunction && places == 1 && forward[0].Function == rnn.ReLUFunction && reverse[0] == forward[0] {
			l.config.Cell = rnn.ReLU
			break
		}
		if forward[place].Function != usual {
			*l.place(&l.config.Activations, place) = forward[place]
		}
		if reverse[place] != forward[place] {
			*l.place(&l.config.ReverseActivations, place) = reverse[place]
		}
	}
	return nil
}

// place finds what the standard calls f, g and h.
func (c *cell) place(all *rnn.Activations, index int) *rnn.Activation {
	if len(c.functions) == 1 {
		return &all.Candidate
	}
	return [...]*rnn.Activation{&all.Gate, &all.Candidate, &all.Output}[index]
}

// withConstants hands out the constants in turn, to the functions that take them.
func withConstants(names []string, alphas, betas []float64, mayBeByPlace bool) ([]rnn.Activation, error) {
	given := make([]rnn.Activation, len(names))
	for i, name := range names {
		var ok bool
		if given[i], ok = activations[strings.ToLower(name)]; !ok {
			return nil, fmt.Errorf("it has the unknown activation %q", name)
		}
	}
	for which, constants := range [...][]float64{alphas, betas} {
		isByPlace := mayBeByPlace && len(constants) >= len(given)
		for i := range given {
			constant, isTaken := [...]*float64{&given[i].Alpha, &given[i].Beta}[which], given[i].Function.Constants() > which
			if isTaken && len(constants) > 0 {
				*constant = constants[0]
			}
			if (isTaken || isByPlace) && len(constants) > 0 {
				constants = constants[1:]
			}
			if math.IsNaN(*constant) {
				return nil, fmt.Errorf("its activation %s has no %s", names[i], [...]string{"alpha", "beta"}[which])
			}
		}
	}
	return given, nil
}
