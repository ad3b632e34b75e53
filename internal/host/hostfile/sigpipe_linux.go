//go:build linux && !rnnshim_portable

package hostfile

import (
	"errors"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

const kernelSigsetBytes = 8

// writeQuietly is write(2) without the SIGPIPE, whose default action would end a C host.
func writeQuietly(fd int, data []byte) (int, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var sigpipe, mask unix.Sigset_t
	sigpipe.Val[0] = 1 << (unix.SIGPIPE - 1)
	if err := unix.PthreadSigmask(unix.SIG_BLOCK, &sigpipe, &mask); err != nil {
		return 0, err
	}
	n, err := unix.Write(fd, data)
	// A write that the reader's leaving cuts short raises it too.
	if errors.Is(err, unix.EPIPE) || err == nil && n < len(data) {
		var noWait unix.Timespec
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGTIMEDWAIT,
			uintptr(unsafe.Pointer(&sigpipe)), 0, uintptr(unsafe.Pointer(&noWait)), kernelSigsetBytes, 0, 0)
	}
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &mask, nil) // it has just accepted the same arguments
	return n, err
}
