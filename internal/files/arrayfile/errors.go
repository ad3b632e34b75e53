package arrayfile

import (
	"errors"
	"io/fs"
	"os"

	"github.com/rnnshim/rnnshim/internal/basics/plain"
	"github.com/rnnshim/rnnshim/status"
)

type fileError struct {
	path  string
	cause error
}

// Blame makes one line, "PATH: CAUSE", of what is wrong with a file. The result
// is both the cause and a status.BadParameter, or nil if the cause is.
func Blame(path string, cause error) error {
	if cause == nil {
		return nil
	}
	// The system's errors would name the file again, or a temporary one.
	if e, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = e.Err
	} else if e, ok := errors.AsType[*os.LinkError](cause); ok {
		cause = e.Err
	}
	return &fileError{path, cause}
}

func (e *fileError) Error() string { return plain.Text(e.path + ": " + e.cause.Error()) }

func (e *fileError) Unwrap() []error { return []error{e.cause, status.BadParameter} }
