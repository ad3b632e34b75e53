package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func newOwnershipCommand() *cobra.Command {
	var names []string
	var list strings.Builder
	for _, sequence := range ownershipSequences {
		names = append(names, sequence.name)
		fmt.Fprintf(&list, "\n  %-15s %s", sequence.name, sequence.moral)
	}
	return &cobra.Command{
		Use:   "ownership [SEQUENCE...]",
		Short: "Play the ownership rules, and show who owns what after each call",
		Long: `Make real calls on RNN descriptors (A, B) and dropout descriptors (d1, d2, ...),
and after each ask the library who owns what. The sequences, all by default:
` + list.String(),
		ValidArgs: names,
		RunE: func(command *cobra.Command, args []string) error {
			for _, name := range args {
				if !slices.Contains(names, name) {
					return fmt.Errorf("the sequence is %q, want one of %s", name, strings.Join(names, ", "))
				}
			}
			for _, sequence := range ownershipSequences {
				if len(args) > 0 && !slices.Contains(args, sequence.name) {
					continue
				}
				if err := sequence.playTo(command.OutOrStdout()); err != nil {
					return fmt.Errorf("%s: %w", sequence.name, err)
				}
			}
			return nil
		},
	}
}
