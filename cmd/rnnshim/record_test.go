//go:build linux && !rnnshim_portable

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/tests/api/record"
)

func TestRecordOfDriver(t *testing.T) {
	t.Setenv(trace.SuppressionsVariable, "") // a default of check
	root := newRootCommand()
	root.InitDefaultVersionFlag()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	record.Check(t, "driver.txt", commandFacts(root))
}

func commandFacts(command *cobra.Command) []string {
	path := command.CommandPath()
	facts := []string{path}
	for _, alias := range command.Aliases {
		facts = append(facts, fmt.Sprintf("%s is also called %s", path, alias))
	}
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		facts = append(facts, fmt.Sprintf("%s --%s is by default %q", path, flag.Name, flag.DefValue))
		for choice := range strings.SplitSeq(flag.Value.Type(), "|") {
			facts = append(facts, fmt.Sprintf("%s --%s takes %s", path, flag.Name, choice))
		}
		if flag.Shorthand != "" {
			facts = append(facts, fmt.Sprintf("%s --%s is also -%s", path, flag.Name, flag.Shorthand))
		}
	})
	for _, child := range command.Commands() {
		facts = append(facts, commandFacts(child)...)
	}
	return facts
}
