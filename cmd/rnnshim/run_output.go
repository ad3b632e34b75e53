package main

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/internal/host/hostfile"
)

const standardOutput = "-"

// openDescriptor matches the names of a file that the caller holds open, and would
// not see replaced.
var openDescriptor = regexp.MustCompile(`^/(dev/stdout|(dev|proc/self)/fd/\d+)$`)

type outputFile struct {
	path  string
	write func(io.Writer) error
}

// checkOutputs refuses, before any work is done, outputs that cannot be written
// or that would replace an input or each other. Empty paths are ignored.
func checkOutputs(outputs, inputs []string) error {
	for i, path := range outputs {
		isSame := func(other string) bool { return other != "" && samePlace(path, other) }
		var err error
		switch {
		case path == "":
		case slices.ContainsFunc(outputs[:i], isSame):
			err = errors.New("it is given for two outputs")
		case slices.ContainsFunc(inputs, isSame):
			err = errors.New("it is an input, and writing would destroy it")
		case path != standardOutput:
			err = checkWritable(path)
		}
		if err != nil {
			return arrayfile.Blame(path, err)
		}
	}
	return nil
}

func samePlace(a, b string) bool {
	folderA, nameA := filepath.Split(hostfile.Destination(a))
	folderB, nameB := filepath.Split(hostfile.Destination(b))
	infoA, errA := os.Stat(folderA)
	infoB, errB := os.Stat(folderB)
	return nameA == nameB && errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func checkWritable(path string) error {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return mayWrite(filepath.Dir(hostfile.Destination(path)))
	case err != nil:
		return err
	case info.IsDir():
		return syscall.EISDIR
	}
	return mayWrite(path)
}

// writeOutputs writes every file beside its destination, and only then renames
// them, so that a failure leaves the old ones as they were.
func writeOutputs(outputs []outputFile, stdout io.Writer) error {
	var hidden temporaries
	defer hidden.close()
	written := make([]string, len(outputs))
	for i, output := range outputs {
		var err error
		switch old, absent := os.Stat(output.path); {
		case output.path == standardOutput:
			err = output.write(stdout)
		case absent == nil && (!old.Mode().IsRegular() || openDescriptor.MatchString(output.path)):
			err = output.writeToStream()
		default:
			written[i], err = output.writeTemporary(&hidden, old)
		}
		if err != nil {
			return arrayfile.Blame(output.path, err)
		}
	}
	hidden.Lock() // so that a signal leaves all the old files or none
	defer hidden.Unlock()
	for i, output := range outputs {
		if written[i] == "" {
			continue
		}
		if err := os.Rename(written[i], hostfile.Destination(output.path)); err != nil {
			return arrayfile.Blame(output.path, err)
		}
	}
	return nil
}

// writeToStream writes to a pipe, a device or an open file, which cannot be replaced.
func (o outputFile) writeToStream() error {
	file, err := os.OpenFile(o.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return cmp.Or(o.write(file), file.Close())
}

// writeTemporary makes a new file, with the permissions of the old one if there is one.
func (o outputFile) writeTemporary(hidden *temporaries, old fs.FileInfo) (path string, err error) {
	file, err := hidden.create(filepath.Dir(hostfile.Destination(o.path)))
	if err != nil {
		return "", err
	}
	if old != nil {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	return file.Name(), cmp.Or(o.write(file), file.Sync(), file.Close())
}
