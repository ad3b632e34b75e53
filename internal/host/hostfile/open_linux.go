//go:build linux && !rnnshim_portable

package hostfile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const firstFreeDescriptor = 3

// Opened is a descriptor of the library's own.
type Opened struct{ File }

// Open is open(2), but the descriptor is none of the standard three, even if the host has closed them.
func Open(path string, flags int) (Opened, error) {
	fd, err := -1, error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		fd, err = unix.Open(path, unix.O_CLOEXEC|flags, 0o666)
	}
	if err == nil && fd < firstFreeDescriptor {
		defer unix.Close(fd)
		fd, err = unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, firstFreeDescriptor)
	}
	if err != nil {
		return Opened{-1}, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return Opened{File(fd)}, nil
}

// Close closes the descriptor.
func (o Opened) Close() error { return unix.Close(int(o.File)) }

// Sync waits until what was written is on the disk.
func (o Opened) Sync() error { return unix.Fsync(int(o.File)) }

// CheckSize refuses a size past the process's limit for files. Writing there would raise
// SIGXFSZ, which ends a C host.
func CheckSize(bytes int64) error {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) == nil && uint64(bytes) > limit.Cur {
		return unix.EFBIG
	}
	return nil
}
