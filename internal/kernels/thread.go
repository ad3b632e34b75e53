package kernels

import "github.com/rnnshim/rnnshim/internal/basics/raw"

// FloatMode is a thread's floating-point settings.
type FloatMode uint32

// EnterFloatMode sets the mode in which kernels run, and gives the one to
// restore. The goroutine must stay locked to its thread until then.
func EnterFloatMode() FloatMode { return swapFloatMode(kernelMode) }

// Restore puts the mode back.
func (m FloatMode) Restore() { swapFloatMode(m) }

// Pause tells the processor that the thread is in a spin loop.
func Pause() { pause() }

// Fetch asks for some bytes to be brought into the first-level cache, and does not wait for them.
// Only x86 heeds it, since the gain has not been measured elsewhere.
func Fetch(addr raw.Addr, bytes int) { fetch(uintptr(addr)&^(PanelBytes-1), uintptr(addr.Plus(bytes))) }

// FetchToWrite is Fetch for bytes that are about to be written, so it also takes them from other cores.
func FetchToWrite(addr raw.Addr, bytes int) {
	fetchToWrite(uintptr(addr)&^(PanelBytes-1), uintptr(addr.Plus(bytes)))
}
