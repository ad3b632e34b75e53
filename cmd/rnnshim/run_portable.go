//go:build !linux || rnnshim_portable

package main

import (
	"io/fs"
	"os"
	"syscall"
)

// mayWrite refuses what is absent, and a read-only file. Writing finds any other fault.
func mayWrite(path string) error {
	info, err := os.Stat(path)
	if err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o222 == 0 {
		return fs.ErrPermission
	}
	return err
}

// dieOf exits with the code that a shell gives for the signal.
func dieOf(s syscall.Signal) { os.Exit(128 + int(s)) }
