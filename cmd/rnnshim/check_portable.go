//go:build !linux || rnnshim_portable

package main

import (
	"errors"

	"github.com/spf13/cobra"
)

func newCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "check",
		Short:              "Run a program and report its leaks and misuse (Linux only)",
		DisableFlagParsing: true,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("check needs a build for Linux; here a Go program can report its own leaks, with the package leakcheck")
		},
	}
}
