//go:build linux && !rnnshim_portable

package hostfile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// File is a descriptor that stays the host's.
type File int

// Stderr gives standard error.
func Stderr() File { return File(os.Stderr.Fd()) }

func (fd File) Write(data []byte) (written int, err error) {
	for written < len(data) {
		n, err := writeQuietly(int(fd), data[written:])
		if errors.Is(err, unix.EAGAIN) {
			_, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, -1)
		}
		if err != nil && !errors.Is(err, unix.EINTR) {
			return written, err
		}
		written += max(n, 0)
	}
	return written, nil
}

// Close leaves the descriptor open.
func (File) Close() error { return nil }
