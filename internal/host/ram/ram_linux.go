//go:build linux && !rnnshim_portable

package ram

import (
	"math"

	"golang.org/x/sys/unix"
)

// WithSwap gives the bytes that all processes together can have.
func WithSwap() int {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return math.MaxInt
	}
	return int(info.Totalram+info.Totalswap) * int(info.Unit)
}

// TryGrowing asks the kernel whether the Go heap could take so many more bytes.
func TryGrowing(bytes int) error {
	// The heap grows in aligned arenas of 64 MiB, and its tables take a share of the size besides.
	const slack, tableShare = 128 << 20, 256
	trial, err := unix.Mmap(-1, 0, bytes+bytes/tableShare+slack, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return err
	}
	return unix.Munmap(trial)
}
