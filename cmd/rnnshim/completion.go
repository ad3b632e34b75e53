package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rnnshim/rnnshim/internal/tracking/findings"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
)

// addCompletions tells the shells what may follow each flag of a command.
func addCompletions(command *cobra.Command) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		values := flagValues(flag)
		if values == nil && flag.Value.Type() == "string" {
			return // the shell offers files
		}
		// This fails only for a flag that is absent or has its completion already.
		_ = command.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	})
}

// flagValues gives the values of a flag that has only a few.
func flagValues(flag *pflag.Flag) (values []string) {
	if choice, ok := flag.Value.(interface{ choices() []string }); ok {
		return choice.choices()
	}
	switch flag.Name {
	case "device":
		return []string{"cpu", "cuda"}
	case "fail-on":
		return []string{string(findings.Error), string(findings.Warning)}
	case "null":
		for _, tensor := range problem.OptionalTensors {
			values = append(values, string(tensor))
		}
	}
	return values
}

// completeFiles offers files for so many arguments. It offers all, since formats are told by content.
func completeFiles(count int) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= count {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return nil, cobra.ShellCompDirectiveDefault
	}
}
