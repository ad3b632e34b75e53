package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rnnshim/rnnshim/internal/basics/version"
)

// The help lists commands in the order in which they are added.
func init() { cobra.EnableCommandSorting = false }

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "rnnshim",
		Short:         "Run, verify and time recurrent networks, and find leaks around them",
		Version:       version.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("rnnshim {{.Version}}\n")
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	addGroup(root, "Models and programs:", newRunCommand(), newCheckCommand(), newInfoCommand())
	addGroup(root, "Verify and time the library:", slices.Concat(
		newRNNCommands(), newDropoutCommands(), []*cobra.Command{newAttentionCommand(), newMatMulCommand(), newOwnershipCommand()})...)
	for _, command := range root.Commands() {
		addCompletions(command)
	}
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
	}
	root.AddCommand(commands...)
}

// exitCoder is an error that chooses the exit code. Its text may be empty.
type exitCoder interface {
	error
	ExitCode() int
}

// runCommandLine runs a command, reports its error and gives the exit code.
func runCommandLine(root *cobra.Command, args []string) int {
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	err := root.Execute()
	if err == nil {
		return 0
	}
	if err.Error() != "" {
		fmt.Fprintln(root.ErrOrStderr(), "rnnshim:", err)
	}
	if exit, ok := errors.AsType[exitCoder](err); ok {
		return exit.ExitCode()
	}
	return 1
}
