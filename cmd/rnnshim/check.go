//go:build linux && !rnnshim_portable

package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/rnnshim/rnnshim/internal/tracking/check"
	"github.com/rnnshim/rnnshim/internal/tracking/findings"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
)

func newCheckCommand() *cobra.Command {
	var options check.Options
	var keepRuntime bool
	command := &cobra.Command{
		Use:   "check [flags] -- PROGRAM [ARGS...]",
		Short: "Run a program and report its leaks and misuse",
		Long: `Run a program, and its children, with tracking on. When it ends, report on
standard error what it leaked or misused, with the lines that did it.

The drop-ins for MIOpen, cuDNN, cuBLAS, cuRAND and the HIP and CUDA runtimes are
loaded in place of any that the program was linked to, unless --vendor is given.

The exit code is the program's own if that is not 0 (128+N after signal N),
else 23 if there is an error finding, else 0.`,
		Example: `  rnnshim check -- ./train --epochs 1
  rnnshim check --vendor -- ./train_on_gpu
  rnnshim check --json leaks.json --suppressions pools.supp -- make test`,
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
				return errors.New("no program given, want rnnshim check [flags] -- PROGRAM [ARGS...]")
			case options.FailOn != findings.Error && options.FailOn != findings.Warning:
				return fmt.Errorf("--fail-on is %q, want %s or %s", options.FailOn, findings.Error, findings.Warning)
			case options.Wait < 0:
				return fmt.Errorf("--wait is %v, want 0 or more", options.Wait)
			}
			command.SilenceUsage = true
			options.Command, options.Report = args, command.ErrOrStderr()
			options.Preload = slices.Concat(check.Faces, check.Runtimes, check.MathLibraries)
			if keepRuntime {
				options.Preload = check.Faces
			}
			code, err := check.Run(options)
			if code == 0 {
				return err
			}
			return checkExit{code, err}
		},
	}
	flags := command.Flags()
	flags.SetInterspersed(false) // what follows the program's name is its own
	flags.StringVar(&options.JSON, "json", "", "also write the report to `FILE` as JSON")
	flags.StringVar((*string)(&options.FailOn), "fail-on", string(findings.Error), "the least `SEVERITY` that exits with 23: error, or warning (which includes a run that was not checked)")
	flags.StringVar(&options.Suppressions, "suppressions", os.Getenv(trace.SuppressionsVariable), "hide the findings that match a line of `FILE` (also $"+trace.SuppressionsVariable+")")
	flags.StringVar(&options.WriteSuppressions, "write-suppressions", "", "add to `FILE` the lines that would hide this run's findings")
	flags.BoolVar(&keepRuntime, "keep-runtime", false, "leave the program its own HIP or CUDA runtime, and replace only MIOpen and cuDNN")
	flags.BoolVar(&options.Vendor, "vendor", false, "leave the real cuDNN or MIOpen, and its runtime, in charge, and watch the calls to them")
	flags.DurationVar(&options.Wait, "wait", 3*time.Second, "how long to wait for processes that outlive the program")
	return command
}
