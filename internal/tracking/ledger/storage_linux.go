//go:build linux && !rnnshim_portable

package ledger

import (
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/rnnshim/rnnshim/internal/host/hostfile"
)

var zeros [chunkSize]byte

func (s *storage) mapChunk() ([]byte, error) {
	if s.path == "" {
		return mapPrivate(chunkSize)
	}
	offset := int64(len(s.chunks)) * chunkSize
	if err := hostfile.CheckSize(offset + chunkSize); err != nil {
		return nil, err
	}
	// No descriptor is kept, since the host may close it and reuse the number.
	file, err := hostfile.Open(s.path, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, err := unix.Seek(int(file.File), offset, io.SeekStart); err != nil {
		return nil, err
	}
	if _, err := file.Write(zeros[:]); err != nil {
		return nil, err
	}
	return unix.Mmap(int(file.File), offset, chunkSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

func mapPrivate(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
}

// forkGuard tells a forked child from the process that made it.
type forkGuard struct {
	pid  int
	page []byte // zeroed by the kernel in a child, which saves a system call
}

func newForkGuard() forkGuard {
	guard := forkGuard{pid: os.Getpid()}
	if page, err := mapPrivate(os.Getpagesize()); err == nil && unix.Madvise(page, unix.MADV_WIPEONFORK) == nil {
		page[0] = 1
		guard.page = page
	}
	return guard
}

func (g *forkGuard) inChild() bool {
	if g.page != nil {
		return g.page[0] == 0
	}
	return os.Getpid() != g.pid
}
