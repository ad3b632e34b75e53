//go:build linux && !rnnshim_portable

package affinity

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Mask is a set of processors. It is empty if the system did not tell.
type Mask struct{ set unix.CPUSet }

var ofRuntime = Current()

// Current gives the processors on which the calling thread may run.
func Current() (m Mask) {
	if unix.SchedGetaffinity(0, &m.set) != nil {
		return Mask{}
	}
	return m
}

func (m Mask) count() int { return m.set.Count() }

// Run calls work on the mask's processors.
func (m Mask) Run(work func()) {
	if m != ofRuntime && m != (Mask{}) { // a locked goroutine takes longer to wake
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer Current().apply()
		m.apply()
	}
	work()
}

// apply leaves the thread where it is if the processors have been taken away.
func (m Mask) apply() { _ = unix.SchedSetaffinity(0, &m.set) }

// Here gives the processor that the calling thread is on.
func Here() Processor {
	p := Nowhere
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&p)), 0, 0) //nolint:gosec // a failure leaves p alone
	return p
}

// Vacate moves the calling thread to another processor, if it is on this one and may use
// another. Its affinity is afterwards as it was.
func (p Processor) Vacate() {
	if p == Nowhere || p != Here() {
		return
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	allowed := Current()
	others := allowed
	if others.set.Clear(int(p)); others != (Mask{}) {
		others.apply()
		allowed.apply()
	}
}
