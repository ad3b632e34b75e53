//go:build linux && !rnnshim_portable

package check

import (
	"errors"
	"os"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A witness tells a signal that was sent to the whole process group, and that the program has
// thus had already, from one that was sent to this process alone. The kernel does not say
// which it was, so the witness is another member of the group, with every signal blocked.
//
// It is a fork without an exec, because a Go runtime would unblock them.
type witness struct {
	pid, socket int // both 0 if there is none
}

const (
	// witnessGrace serves senders that signal a group's members one by one, as systemd does.
	witnessGrace = 50 * time.Millisecond
	// witnessPatience ends the wait for a witness that has been stopped.
	witnessPatience = 10 * time.Second
)

// witnessKit is all that the child uses: it can neither allocate nor grow its stack.
type witnessKit struct {
	socket, otherEnd uintptr
	name             []byte
	arguments        []string
	grace            unix.Timespec
	signal           uint64 // as a set
	answer           bool
}

// startWitness gives one that saw nothing if it cannot start a process.
func startWitness() *witness {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return &witness{}
	}
	defer unix.Close(ends[1])
	kit := &witnessKit{
		socket: uintptr(ends[1]), otherEnd: uintptr(ends[0]), name: []byte("signal-witness\x00"), arguments: os.Args,
		grace: unix.NsecToTimespec(witnessGrace.Nanoseconds()),
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, before unix.Sigset_t
	all.Val[0]--
	pid := 0
	if unix.PthreadSigmask(unix.SIG_SETMASK, &all, &before) == nil {
		pid = kit.fork()
		_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil)
	}
	if pid == 0 {
		_ = unix.Close(ends[0])
		return &witness{}
	}
	return &witness{pid: pid, socket: ends[0]}
}

// fork gives the child's pid, or 0. The child has no exit signal, so that waiting for
// any child passes it over, and it ends when the socket is closed.
//
//go:nosplit
//go:norace
//go:nocheckptr
func (k *witnessKit) fork() int {
	pid, _, failure := syscall.RawSyscall6(unix.SYS_CLONE, 0, 0, 0, 0, 0, 0)
	if failure != 0 {
		return 0
	} else if pid != 0 {
		return int(pid)
	}
	_, _, _ = syscall.RawSyscall6(unix.SYS_CLOSE, k.otherEnd, 0, 0, 0, 0, 0)
	// Under its parent's name or arguments, pkill would signal both and not the program.
	_, _, _ = syscall.RawSyscall6(unix.SYS_PRCTL, unix.PR_SET_NAME, uintptr(unsafe.Pointer(&k.name[0])), 0, 0, 0, 0)
	for _, argument := range k.arguments {
		clear(unsafe.Slice(unsafe.StringData(argument), len(argument)))
	}
	const setBytes = unsafe.Sizeof(k.signal)
	for {
		if n, _, _ := syscall.RawSyscall6(unix.SYS_READ, k.socket, uintptr(unsafe.Pointer(&k.signal)), setBytes, 0, 0, 0); n != setBytes {
			_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, 0, 0, 0, 0, 0, 0)
		}
		for failure = unix.EINTR; failure == unix.EINTR; {
			_, _, failure = syscall.RawSyscall6(unix.SYS_RT_SIGTIMEDWAIT, uintptr(unsafe.Pointer(&k.signal)), 0, uintptr(unsafe.Pointer(&k.grace)), setBytes, 0, 0)
		}
		k.answer = failure == 0
		_, _, _ = syscall.RawSyscall6(unix.SYS_WRITE, k.socket, uintptr(unsafe.Pointer(&k.answer)), 1, 0, 0, 0)
	}
}

// saw reports whether the witness has had the signal since it was last asked.
func (w *witness) saw(s syscall.Signal) bool {
	if w.pid == 0 {
		return false
	}
	set, answer := uint64(1)<<(s-1), []byte{0}
	patience := unix.NsecToTimeval(witnessPatience.Nanoseconds())
	n, err := 0, errors.Join(
		unix.SetsockoptTimeval(w.socket, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &patience),
		unix.Send(w.socket, unsafe.Slice((*byte)(unsafe.Pointer(&set)), unsafe.Sizeof(set)), unix.MSG_NOSIGNAL))
	for again := err == nil; again; again = errors.Is(err, unix.EINTR) {
		n, err = unix.Read(w.socket, answer)
	}
	if n != 1 {
		w.dismiss()
	}
	return answer[0] != 0
}

func (w *witness) dismiss() {
	if w.pid != 0 {
		_ = unix.Close(w.socket)
		_ = unix.Kill(w.pid, unix.SIGKILL)
		_, _ = unix.Wait4(w.pid, nil, unix.WALL, nil)
		*w = witness{}
	}
}
