//go:build unix

package testkit

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// MakePipe makes a named pipe.
func MakePipe(t testing.TB, path string) { require.NoError(t, syscall.Mkfifo(path, 0o600)) }
