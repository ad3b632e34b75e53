package main

import (
	"errors"
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/rnnshim/rnnshim/device/cuda"
	"github.com/rnnshim/rnnshim/device/devices"
	"github.com/rnnshim/rnnshim/internal/basics/version"
)

func newInfoCommand() *cobra.Command {
	var deviceName string
	command := &cobra.Command{
		Use:   "info [MODEL]",
		Short: "Print the version, kernels, threads and GPUs, or what a model's file holds",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 1 {
				return printModel(command.OutOrStdout(), command.ErrOrStderr(), args[0])
			}
			return printLibrary(command.OutOrStdout(), deviceName)
		},
	}
	command.ValidArgsFunction = completeFiles(1)
	addDeviceFlag(command, &deviceName)
	return command
}

func printLibrary(w io.Writer, deviceName string) (err error) {
	handle, err := devices.NewHandle(deviceName)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, handle.Destroy()) }()
	info, err := handle.Info()
	if err != nil {
		return err
	}
	threads, err := handle.Threads()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "version  %s (%s, %s/%s)\ndevice   %s\nkernels  %s\nthreads  %d\n",
		version.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH, info.Device, info.Kernels, threads)
	return errors.Join(err, printGPUs(w))
}

func printGPUs(w io.Writer) error {
	count, reason := cuda.Count()
	if reason != nil {
		_, err := fmt.Fprintf(w, "gpu      none: %v\n", reason)
		return err
	}
	for ordinal := range count {
		memory, err := cuda.Memory(ordinal)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "gpu      cuda:%d is %v\n", ordinal, memory.Hardware()); err != nil {
			return err
		}
	}
	return nil
}
