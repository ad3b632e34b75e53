//go:build linux && !rnnshim_portable

package hostfile

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"
)

// Text gives the trimmed contents of a file of the kernel's, or "" if it cannot be read.
func Text(path string) string {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var text strings.Builder
	for buffer := make([]byte, 4096); ; {
		switch n, err := unix.Read(fd, buffer); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return ""
		case n == 0:
			return strings.TrimSpace(text.String())
		default:
			text.Write(buffer[:n])
		}
	}
}
