package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rnnshim/rnnshim/attention"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
)

type attentionFlags struct {
	driverFlags
	problem     problem.Attention
	dropoutSeed uint64
}

func newAttentionCommand() *cobra.Command {
	f := &attentionFlags{problem: problem.Attention{Bias: true}}
	p := &f.problem
	cmd := newDriverCommand("attention", "Verify and time multi-head attention", &f.driverFlags, f.run)
	cmd.Example = "  rnnshim attention --model 512 --heads 16 --steps 10 --batch 15 --iter 100\n" +
		"  rnnshim attention --steps 1024 --batch 1 --causal --fwdtype 1"
	f.addTrainingFlags(cmd, &p.Inference)
	f.addMathFlag(cmd)

	flags := cmd.Flags()
	flags.IntVar(&p.Model, "model", 512, "width of the inputs and the output")
	flags.IntVar(&p.Heads, "heads", 16, "heads, among which the width is divided")
	flags.IntVar(&p.Steps, "steps", 10, "length of each query sequence")
	flags.IntVar(&p.Batch, "batch", 15, "sequences")
	flags.IntVar(&p.KeySteps, "key-steps", 0, "attend to other sequences of this length (default self-attention)")
	flags.BoolVar(&p.Causal, "causal", false, "let a query see only the keys up to its own step")
	flags.BoolVar(&p.Residual, "residual", false, "add the queries to the output")
	flags.VarP(choose(&p.Bias, switchNames), "bias", "b", "give each projection a bias")
	flags.Var(choose(&p.WeightLayout, ownNames(attention.CuDNNLayout, attention.PyTorchLayout)), "weights", "weight layout")
	flags.Float64Var(&p.Masks[attention.WeightDropout].Rate, "dropout", 0, "dropout rate of the attention weights")
	flags.Float64Var(&p.Masks[attention.OutputDropout].Rate, "output-dropout", 0, "dropout rate of the output")
	flags.Uint64Var(&f.dropoutSeed, "dropout-seed", 0, "seed of the weights' masks; the output's is one more")
	return cmd
}

func (f *attentionFlags) run(cmd *cobra.Command) error {
	p := f.problem
	p.Type, p.Math, p.Seed = f.dataType, f.math, f.dataSeed
	onWeights, onOutput := &p.Masks[attention.WeightDropout], &p.Masks[attention.OutputDropout]
	onWeights.Seed, onOutput.Seed = f.dropoutSeed, f.dropoutSeed+1
	if err := cmp.Or(
		within("--model", p.Model, 1, maxCount), atLeast("--heads", p.Heads, 1),
		within("--steps", p.Steps, 1, attention.MaxQueries), within("--key-steps", p.KeySteps, 0, maxCount),
		within("--batch", p.Batch, 1, attention.MaxQueries),
		isRate("--dropout", onWeights.Rate), isRate("--output-dropout", onOutput.Rate),
	); err != nil {
		return err
	}
	if p.Model%p.Heads != 0 {
		return fmt.Errorf("--model is %d, want a multiple of --heads, %d", p.Model, p.Heads)
	}
	stages, err := f.trainingStages(p.Inference, problem.AttentionForward, problem.AttentionBackwardData, problem.AttentionBackwardWeights)
	if err != nil {
		return err
	}
	if p.Inference && max(onWeights.Rate, onOutput.Rate) > 0 {
		cmd.PrintErrln("note: dropout has no effect in inference")
	}
	return drive(cmd, &f.driverFlags, stages, p.Load)
}
