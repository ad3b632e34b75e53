package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
)

func newRNNCommands() (commands []*cobra.Command) {
	for _, base := range []string{"rnn", "rnnfp16", "rnn_seq", "rnn_seqfp16"} {
		commands = append(commands, newRNNCommand(base))
	}
	return commands
}

type rnnFlags struct {
	miopenFlags
	problem problem.RNN

	useDropout, padded bool
	batch              int
	batches, lengths   []int
	clip               []float64
	clipsOnRead        bool
	absent             []string
	precision          precisionFlag
}

func newRNNCommand(base string) *cobra.Command {
	f := &rnnFlags{problem: problem.RNN{Config: rnn.Config{Cell: rnn.Tanh, Bias: rnn.NoBias}, Layout: descriptor.Packed}}
	p, c := &f.problem, &f.problem.Config
	bySequence := strings.HasPrefix(base, "rnn_seq")
	short, lengths := "Verify and time an RNN, given the batch at each step", f.lengthsFromBatches
	if bySequence {
		short, lengths = "Verify and time an RNN, given the length of each sequence", f.lengthsFromList
	}
	cmd := newMIOpenCommand(base, short, &f.miopenFlags, func(cmd *cobra.Command) error {
		c.Math = f.math
		return f.run(cmd, lengths)
	})
	cmd.Example = "  rnnshim " + base + " -m lstm -n 32 -k 50 -W 128 -H 256 -l 2 -b 1 -i 10"

	flags := cmd.Flags()
	if bySequence {
		flags.IntVarP(&f.batch, "batch_size", "n", 4, "sequences")
		flags.IntVarP(&p.Steps, "seq_len", "k", 10, "greatest length")
		flags.IntVarP(&c.InputSize, "in_vec", "W", 32, "input width")
	} else {
		flags.IntSliceVarP(&f.batches, "batchsize", "n", []int{4}, "batch at each step; the last is repeated")
		flags.IntVarP(&p.Steps, "seq_len", "k", 1, "steps")
		flags.IntVarP(&c.InputSize, "in_h", "W", 32, "input width")
		flags.VarP(choose(&f.padded, switchNames), "use_padding", "q", "time-major with padding, not packed")
	}
	flags.IntSliceVarP(&f.lengths, "seq_len_array", "K", nil, "length of each sequence; the last is repeated")
	flags.VarP(choose(&p.Layout, layoutNames), "io_layout", "I", "1 packed, 2 time-major, 3 batch-major")
	f.addTrainingFlags(cmd, &p.Inference)
	f.addMathFlag(cmd)
	flags.VarP(choose(&c.Cell, cellNames), "mode", "m", "cell")
	flags.IntVarP(&c.Layers, "num_layer", "l", 1, "layers")
	flags.IntVarP(&c.HiddenSize, "hid_h", "H", 32, "hidden width")
	flags.VarP(choose(&c.Bidirectional, switchNames), "bidirection", "r", "two directions")
	flags.VarP(choose(&c.Bias, biasNames), "bias", "b", "0 none, 1 both, or one side only")
	flags.VarP(choose(&c.SkipInput, switchNames), "inputmode", "p", "skip the first layer's input matrices")
	flags.VarP(choose(&f.useDropout, switchNames), "use_dropout", "U", "apply the rate of -P between layers")
	flags.Float64VarP(&f.masks.Rate, "dropout", "P", 0, "dropout rate")
	flags.Int64VarP(&f.seedLow, "seed_low", "L", 0, "low half of the dropout seed")
	flags.Int64VarP(&f.seedHigh, "seed_high", "M", 0, "high half of the dropout seed")
	flags.IntP("rnnalgo", "a", 0, "accepted and unused")
	flags.IntP("datatype", "f", 1, "accepted and unused")

	flags.IntVar(&c.ProjectionSize, "projection", 0, "width of an LSTM's projection")
	flags.Float64SliceVar(&f.clip, "clip", nil, "limit an LSTM's cell state to `LOW,HIGH`")
	flags.BoolVar(&f.clipsOnRead, "clip-on-read", false, "apply --clip wherever the state is read, and store it unbounded, as cuDNN does")
	flags.Var(choose(&c.WeightLayout, weightLayoutNames), "weights", "weight layout")
	flags.Float64Var(&p.Fill, "fill", 0, "value for the padding of y and dx")
	flags.BoolVar(&p.KeepPadding, "keep-padding", false, "leave the padding of y and dx alone")
	flags.BoolVar(&p.Add, "add", false, "add to dw instead of overwriting it")
	flags.StringSliceVar(&f.absent, "null", nil, "buffers to pass as NULL, of hx,cx,hy,cy,dhx,dcx,dhy,dcy,dx")
	flags.BoolVar(&p.Prepared, "prepared", false, "give the forward call prepared weights")
	f.precision.addTo(flags, &c.Precision, "prepare the weights in this, before the clock starts; below float32 it needs -c 1")
	addVariantFlags(flags, p)
	return cmd
}

func (f *rnnFlags) lengthsFromBatches() ([]int, error) {
	running := f.batches[0]
	if len(f.lengths) > 0 {
		if len(f.batches) > 1 {
			return nil, errors.New("--seq_len_array and a list in --batchsize both give the lengths: give one number in --batchsize")
		}
		f.batch = running
		return f.lengthsFromList()
	}
	if err := cmp.Or(atMostValues("--batchsize", f.batches, max(f.problem.Steps, 1), "--seq_len"), within("--batchsize", running, 1, maxCount)); err != nil {
		return nil, err
	}
	lengths := slices.Repeat([]int{f.problem.Steps}, running)
	for t, batch := range f.batches {
		if err := within(fmt.Sprintf("--batchsize at step %d", t), batch, 0, running); err != nil {
			return nil, err
		}
		for ; running > batch; running-- {
			lengths[running-1] = t
		}
	}
	return lengths, nil
}

func (f *rnnFlags) lengthsFromList() ([]int, error) {
	if err := within("--batch_size", f.batch, 1, maxCount); err != nil {
		return nil, err
	}
	if len(f.lengths) == 0 {
		f.lengths = []int{f.problem.Steps}
	}
	for _, length := range f.lengths {
		if err := within("a length in --seq_len_array", length, 0, f.problem.Steps); err != nil {
			return nil, err
		}
	}
	if err := atMostValues("--seq_len_array", f.lengths, f.batch, "--batch_size"); err != nil {
		return nil, err
	}
	return slices.Concat(f.lengths, slices.Repeat(f.lengths[len(f.lengths)-1:], f.batch-len(f.lengths))), nil
}

// describe completes the problem from the flags that do not map straight onto it.
func (f *rnnFlags) describe(lengths func() ([]int, error)) (p problem.RNN, err error) {
	p = f.problem
	p.Config.Type, p.Seed = f.dataType, f.dataSeed
	if f.useDropout {
		p.Masks = f.masks
	}
	if f.padded {
		p.Layout = descriptor.TimeMajor
	}
	p.Prepared = p.Prepared || f.precision.given
	switch {
	case f.precision.given && f.dataType == descriptor.Float64:
		return p, fmt.Errorf("--precision %v computes in float32, so it cannot go with --type float64", &f.precision)
	case p.Config.Precision != rnn.FullPrecision && !p.Inference:
		return p, fmt.Errorf("--precision %v is for inference, not for training: give --fwdtype 1", &f.precision)
	}
	if f.clip != nil {
		if len(f.clip) != 2 {
			return p, fmt.Errorf("--clip has %d values, want LOW,HIGH", len(f.clip))
		}
		p.Config.Clip = rnn.Clip{Enabled: true, Min: f.clip[0], Max: f.clip[1], OnRead: f.clipsOnRead}
	} else if f.clipsOnRead {
		return p, errors.New("--clip-on-read has no bounds, want --clip LOW,HIGH too")
	}
	for _, name := range f.absent {
		if !slices.Contains(problem.OptionalTensors, problem.Tensor(name)) {
			return p, fmt.Errorf("--null names %q, want some of %v", name, problem.OptionalTensors)
		}
		p.Absent = append(p.Absent, problem.Tensor(name))
	}
	if err := cmp.Or(within("--seq_len", p.Steps, 0, maxCount), checkVariantFlags(p)); err != nil {
		return p, err
	}
	p.Lengths, err = lengths()
	return p, err
}

func (f *rnnFlags) run(cmd *cobra.Command, lengths func() ([]int, error)) error {
	p, err := f.describe(lengths)
	if err != nil {
		return err
	}
	stages, err := f.trainingStages(p.Inference, problem.Forward, problem.BackwardData, problem.BackwardWeights)
	if err != nil {
		return err
	}
	if f.masks.Rate != 0 && !f.useDropout {
		cmd.PrintErrln("note: --dropout has no effect without --use_dropout 1")
	}
	for _, note := range idleFlags(p) {
		cmd.PrintErrln("note:", note)
	}
	f.allowance = problem.Allowance(p.Config.Precision)
	return drive(cmd, &f.driverFlags, stages, func(target problem.Target) (*problem.Instance, error) {
		if err := p.Check(target); err != nil {
			return nil, err
		}
		in := p.Inputs()
		if f.verify && (f.forw != 1 || problem.Network(p.Config).HasJump()) && !p.AvoidCorners(in, f.rounding(target.Handle)) {
			cmd.PrintErrln("note: a value lies within rounding of a function's corner or a clipping bound, so the results may rightly differ; --type float64, at full precision, settles it")
		}
		return p.Load(target, in)
	})
}

// atMostValues checks a list whose last value is repeated up to count, as in MIOpenDriver.
func atMostValues(flag string, list []int, count int, countFlag string) error {
	if len(list) > count {
		return fmt.Errorf("%s has %d values, but %s is %d", flag, len(list), countFlag, count)
	}
	return nil
}
