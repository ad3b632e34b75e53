package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
)

// addVariantFlags adds those for what the vendors' RNNs lack.
func addVariantFlags(flags *pflag.FlagSet, p *problem.RNN) {
	c := &p.Config
	flags.BoolVar(&c.Reverse, "reverse", false, "run the one direction from the last step to the first")
	flags.BoolVar(&c.ResetBefore, "reset-before", false, "apply a GRU's reset gate before the product")
	flags.BoolVar(&c.Peepholes, "peepholes", false, "let an LSTM's gates see c")
	flags.BoolVar(&c.CoupledGates, "coupled-gates", false, "make an LSTM's forget gate 1 - i")
	flags.Float64Var(&c.GateClip, "gate-clip", 0, "bound on the input of each gate's function")
	addActivationFlags(flags, &c.Activations, "", "")
	addActivationFlags(flags, &c.ReverseActivations, "reverse-", ", in the second direction")
	flags.BoolVar(&p.CSteps, "c-steps", false, "write an LSTM's c at every step")
	flags.BoolVar(&p.DCSteps, "dc-steps", false, "give a gradient for c at every step")

	flags.Float64Var(&p.RecurrentMasks.Rate, "recurrent-dropout", 0, "rate of the dropout on the recurrence")
	flags.Uint64Var(&p.RecurrentMasks.Seed, "recurrent-seed", 1, "seed of that dropout")
	flags.Var(choose(&p.RecurrentMasks.Generator, generatorNames), "recurrent-generator", "of that dropout")
	flags.BoolVar(&p.SharedMasks, "shared-dropout", false, "use the descriptor of -P on the recurrence too")
	flags.BoolVar(&c.Zoneout, "zoneout", false, "make the recurrent dropout zoneout, not a held mask")
	flags.BoolVar(&c.HoldMasks, "hold-masks", false, "hold each mask between layers across the steps")
	flags.BoolVar(&p.NoDropout, "without-dropout", false, "train with no masks drawn, and zoneout at its mean")
}

func checkVariantFlags(p problem.RNN) error {
	if p.SharedMasks && p.RecurrentMasks.Rate != 0 {
		return errors.New("--shared-dropout and --recurrent-dropout both fill the recurrent slot: give one")
	}
	return isRate("--recurrent-dropout", p.RecurrentMasks.Rate)
}

// idleFlags names the dropout flags that change nothing in the problem.
func idleFlags(p problem.RNN) (notes []string) {
	if p.SharedMasks && p.Masks.Rate == 0 {
		notes = append(notes, "--shared-dropout has no effect without --use_dropout 1 and a rate in --dropout")
	}
	if p.Config.HoldMasks && p.Masks.Rate == 0 {
		notes = append(notes, "--hold-masks has no effect without --use_dropout 1 and a rate in --dropout")
	}
	if p.Config.HoldMasks && p.Config.Layers == 1 {
		notes = append(notes, "--hold-masks has no effect on one layer")
	}
	if hasMasks := p.Config.HoldMasks || !p.Config.Zoneout && (p.SharedMasks || p.RecurrentMasks.Rate > 0); hasMasks && (p.Inference || p.NoDropout) {
		notes = append(notes, "a held mask has no effect in inference or with --without-dropout")
	}
	if p.Config.Zoneout && !p.SharedMasks && p.RecurrentMasks.Rate == 0 {
		notes = append(notes, "--zoneout has no effect without a rate in --recurrent-dropout")
	}
	return notes
}

func addActivationFlags(flags *pflag.FlagSet, a *rnn.Activations, prefix, where string) {
	const form = ", as `NAME[,ALPHA[,BETA]]`"
	flags.Var(&activationFlag{value: &a.Gate}, prefix+"gate-activation", "function of the gates"+where+form)
	flags.Var(&activationFlag{value: &a.Candidate}, prefix+"candidate-activation", "function of the candidate, or of a plain RNN"+where+form)
	flags.Var(&activationFlag{value: &a.Output}, prefix+"output-activation", "function of an LSTM's c on its way to h"+where+form)
}

// activationFlag takes a function's name and all of its constants.
type activationFlag struct {
	value *rnn.Activation
	given string
}

func functionNames() map[rnn.Function]string {
	names := map[rnn.Function]string{}
	for function := range rnn.Function(cells.FunctionCount) {
		names[function] = function.String()
	}
	return names
}

func (f *activationFlag) function() choiceFlag[rnn.Function] {
	return choiceFlag[rnn.Function]{&f.value.Function, functionNames()}
}

func (f *activationFlag) String() string { return cmp.Or(f.given, rnn.UsualFunction.String()) }

func (f *activationFlag) Type() string { return f.function().Type() }

func (f *activationFlag) choices() []string { return f.function().choices() }

func (f *activationFlag) Set(text string) (err error) {
	words := strings.Split(text, ",")
	*f.value, f.given = rnn.Activation{}, text
	if err := f.function().Set(words[0]); err != nil {
		return err
	}
	if count := f.value.Function.Constants(); len(words) != 1+count {
		return fmt.Errorf("want %s%s", words[0], [...]string{" alone", ",ALPHA", ",ALPHA,BETA"}[count])
	}
	constants := [...]*float64{&f.value.Alpha, &f.value.Beta}
	for i, word := range words[1:] {
		if *constants[i], err = strconv.ParseFloat(word, 64); err != nil {
			return fmt.Errorf("%q is not a number", word)
		}
	}
	return nil
}
