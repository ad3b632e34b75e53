package trace

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rnnshim/rnnshim/internal/ledger"
)

// SuppressionsVariable is the environment variable that names a suppressions file.
const SuppressionsVariable = "RNNSHIM_SUPPRESSIONS"

// What the environment asked for when the library was loaded. Paths are
// absolute, since the program may change its directory before it ends.
var (
	ReportOutput     = outputFrom("RNNSHIM_REPORT")
	ProfileOutput    = outputFrom("RNNSHIM_PROFILE")
	SuppressionsPath = absolute(os.Getenv(SuppressionsVariable))
)

func init() {
	if !compiled {
		return
	}
	// The ledger is made at once: it is the proof that the library was loaded.
	if ReportOutput != Nowhere || os.Getenv(ledger.DirVariable) != "" {
		StartTracking()
	}
	if ProfileOutput != Nowhere {
		StartProfile()
	}
	if output := outputFrom("RNNSHIM_LOG"); output != Nowhere {
		// Appending lets a program's children share the file.
		if log, err := output.open(os.O_APPEND); err != nil {
			Complain(fmt.Errorf("RNNSHIM_LOG: %w", err))
		} else {
			StartLog(log)
		}
	}
}

// Output is where something is written: nowhere, standard error or a path.
type Output string

// The outputs that are not files.
const (
	Nowhere Output = ""
	Stderr  Output = "stderr"
)

func outputFrom(variable string) Output {
	value := os.Getenv(variable)
	switch strings.ToLower(value) {
	case "", "0", "off", "false", "no":
		return Nowhere
	case "1", "on", "true", "yes", "/dev/stderr", string(Stderr):
		return Stderr
	}
	return Output(absolute(strings.ReplaceAll(value, "%p", strconv.Itoa(os.Getpid()))))
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && path != "" {
		return full
	}
	return path
}

// IsJSON reports whether the output is a file that should hold JSON.
func (o Output) IsJSON() bool { return strings.EqualFold(filepath.Ext(string(o)), ".json") }

// Write replaces the output's content with what write produces.
func (o Output) Write(write func(io.Writer) error) error {
	file, err := o.open(os.O_TRUNC)
	if err != nil {
		return err
	}
	err = write(file)
	if o != Stderr {
		if closeErr := file.Close(); err == nil {
			err = closeErr
		}
	}
	return err
}

func (o Output) open(flag int) (*os.File, error) {
	if o == Stderr {
		return os.Stderr, nil
	}
	return os.OpenFile(string(o), os.O_WRONLY|os.O_CREATE|flag, 0o666)
}

// Complain reports a failure of the tracking itself, which has no caller to
// return it to.
func Complain(err error) { fmt.Fprintln(os.Stderr, "rnnshim:", err) }
