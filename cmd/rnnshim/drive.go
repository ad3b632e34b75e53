package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/device/devices"
	"github.com/rnnshim/rnnshim/internal/verify/measure"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
)

// driverFlags are the flags of every command that verifies and times a problem.
// As in MIOpenDriver, a switch takes a value, 0 or 1.
type driverFlags struct {
	forw, iterations, wall, threads int
	verify, timed, dump, json       bool
	dataType                        descriptor.DataType
	math                            device.Math
	dataSeed                        uint64
	device                          string
	allowance                       float64 // beyond the type's limit
	// program comes before the command where the report repeats it.
	program string
}

// newDriverCommand makes a command with the shared flags. Its run ends in [drive].
func newDriverCommand(name, short string, f *driverFlags, run func(*cobra.Command) error) *cobra.Command {
	f.verify, f.program = true, cmp.Or(f.program, "rnnshim")
	cmd := &cobra.Command{
		Use:   name + " [flags]",
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(atLeast("--iter", f.iterations, 1), atLeast("--threads", f.threads, 0), within("--wall", f.wall, 0, 3)); err != nil {
				return err
			}
			return run(cmd)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := cmd.Flags()
	flags.IntVarP(&f.iterations, "iter", "i", 1, "repetitions of each call")
	flags.VarP(choose(&f.verify, switchNames), "verify", "V", "compare with the float64 reference")
	flags.VarP(choose(&f.timed, switchNames), "time", "t", "print MIOpenDriver's timing lines")
	flags.IntVarP(&f.wall, "wall", "w", 0, "1 is the same as -t 1; 2 and 3 also print each call's time")
	flags.VarP(choose(&f.dump, switchNames), "dump_output", "o", "write each buffer to dump_NAME.bin")
	flags.Var(choose(&f.dataType, typeNames), "type", "data type")
	flags.Uint64Var(&f.dataSeed, "data-seed", 0, "seed of the weights and inputs")
	flags.IntVar(&f.threads, "threads", 0, "threads (default RNNSHIM_THREADS, or every core)")
	addDeviceFlag(cmd, &f.device)
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	return cmd
}

// addMathFlag is for a problem with matrix products.
func (f *driverFlags) addMathFlag(cmd *cobra.Command) {
	cmd.Flags().Var(choose(&f.math, ownNames(device.DefaultMath, device.TF32Math, device.FMAMath)), "math", "what a GPU may round the factors of products to")
}

// rounding gives the error that TF32 may bring, or 0. That is float16's, which has as many bits of fraction.
func (f *driverFlags) rounding(handle device.Handle) float64 {
	if memory, _ := handle.Memory(); f.math == device.TF32Math && f.dataType == descriptor.Float32 && memory != device.HostMemory() {
		return problem.Limit(descriptor.Float16)
	}
	return 0
}

// stages picks those of all that the bits of --forw name.
func (f *driverFlags) stages(all ...problem.Stage) (stages []problem.Stage, err error) {
	for bit, stage := range all {
		if f.forw == 0 || f.forw&(1<<bit) != 0 {
			stages = append(stages, stage)
		}
	}
	return stages, within("--forw", f.forw, 0, 1<<len(all)-1)
}

// addTrainingFlags is for a problem with the three calls of a training step.
func (f *driverFlags) addTrainingFlags(cmd *cobra.Command, inference *bool) {
	cmd.Flags().IntVarP(&f.forw, "forw", "F", 0, "0 every call, or a sum of 1 forward, 2 backward data, 4 backward weights")
	cmd.Flags().VarP(choose(inference, switchNames), "fwdtype", "c", "0 training, 1 inference")
}

// trainingStages is stages for such a problem, of which inference has the first alone.
func (f *driverFlags) trainingStages(inference bool, all ...problem.Stage) ([]problem.Stage, error) {
	if inference {
		if f.forw = cmp.Or(f.forw, 1); f.forw != 1 {
			return nil, errors.New("--fwdtype 1 is inference, which has no backward pass: give --forw 1")
		}
	}
	return f.stages(all...)
}

// drive loads a problem, measures it and reports.
func drive[L problem.Loaded](cmd *cobra.Command, f *driverFlags, stages []problem.Stage, load func(problem.Target) (L, error)) (err error) {
	handle, err := devices.NewHandle(f.device)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, handle.Destroy()) }()
	if err := handle.SetThreads(f.threads); err != nil {
		return err
	}
	progress := newProgressLine(cmd.ErrOrStderr())
	defer progress.clear()

	progress.show("making the data")
	instance, err := load(problem.Target{Handle: handle, Face: problem.Go{}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, instance.Close()) }()

	out := cmd.OutOrStdout()
	plan := measure.Plan{Stages: stages, Iterations: f.iterations, Verify: f.verify, Limit: max(problem.Limit(f.dataType), f.rounding(handle)) + f.allowance}
	if progress != nil {
		plan.Progress = progress.show
	}
	if !f.json {
		progress.clear()
		fmt.Fprintln(out, f.program, cmd.Name()+givenFlags(cmd))
		if f.timed || f.wall > 0 {
			plan.Launched = measure.TimingLines(clearing{progress, out}, f.iterations, f.wall >= 2)
		}
	}
	report, err := plan.Run(instance)
	progress.clear()
	if err != nil {
		return err
	}
	if f.dump {
		if err := dumpBuffers(instance); err != nil {
			return err
		}
	}
	return errors.Join(f.print(out, report), report.Err())
}

func (f *driverFlags) print(out io.Writer, report measure.Report) error {
	if f.json {
		return json.NewEncoder(out).Encode(report)
	}
	report.WriteChecks(out)
	return report.WriteSummary(out)
}

func dumpBuffers(loaded problem.Loaded) error {
	for name := range loaded.Sizes() {
		data, err := loaded.Bytes(name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(fmt.Sprintf("dump_%s.bin", name), data, 0o666); err != nil {
			return err
		}
	}
	return nil
}
