//go:build linux && !rnnshim_portable

package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func executeCheck(args ...string) (stderr string, err error) {
	var text strings.Builder
	command := newCheckCommand()
	command.SilenceErrors, command.SilenceUsage = true, true
	command.SetErr(&text)
	command.SetArgs(append([]string{}, args...))
	err = command.Execute()
	return text.String(), err
}

func TestCheckRefusesBadArguments(t *testing.T) {
	for args, want := range map[string]string{
		"":                        "no program given",
		"--fail-on never -- true": `--fail-on is "never", want error or warning`,
		"--wait -1s -- true":      "--wait is -1s",
		"--json . -- true":        "cannot write the JSON report",
		"-- ./absent":             "no such file",
	} {
		_, err := executeCheck(strings.Fields(args)...)
		require.ErrorContains(t, err, want)
	}
}

func TestCheckLeavesTheProgramItsFlagsAndItsExitCode(t *testing.T) {
	stderr, err := executeCheck("--wait", "0s", "sh", "-c", "exit 7")
	exit, ok := errors.AsType[checkExit](err)
	require.True(t, ok, "%v", err)
	assert.Equal(t, 7, exit.ExitCode())
	assert.Empty(t, exit.Error())
	assert.Contains(t, stderr, "never loaded")
}

func TestCheckCompletesItsSeverities(t *testing.T) {
	assert.Equal(t, []string{"error", "warning", ":4"}, strings.Fields(invoke(t, "__complete", "check", "--fail-on", "").stdout))
}
