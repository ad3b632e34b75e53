//go:build !linux || rnnshim_portable

package hostfile

import (
	"io"
	"os"
	"strings"
)

// The host is a Go program here, so package os acts on its terms.

type borrowed struct{ io.Writer }

func (borrowed) Close() error { return nil }

// Stderr gives standard error, which Close leaves open.
func Stderr() io.WriteCloser { return borrowed{os.Stderr} }

// Open is [os.OpenFile].
func Open(path string, flags int) (*os.File, error) { return os.OpenFile(path, flags, 0o666) }

// Text gives the trimmed contents of a file of the kernel's, or "" if it cannot be read.
func Text(path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(text))
}

// CheckSize refuses nothing: a Go program survives writing past a limit.
func CheckSize(int64) error { return nil }
