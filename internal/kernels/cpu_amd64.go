package kernels

import "golang.org/x/sys/cpu"

func vectorSets() []*Set {
	// Every processor with these two has F16C as well.
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		return []*Set{avx2}
	}
	return nil
}

// FloatMode is a thread's floating-point settings and flags.
type FloatMode uint32

// Round to nearest, no traps, and denormals taken and given as zero.
const kernelMode FloatMode = 0x9fc0

// EnterFloatMode sets the mode in which kernels run, and gives the one to
// restore. The goroutine must stay locked to its thread until then.
func EnterFloatMode() FloatMode { return swapMXCSR(kernelMode) }

// Restore puts the mode back.
func (m FloatMode) Restore() { swapMXCSR(m) }

// Pause tells the processor that the thread is in a spin loop.
func Pause() { pause() }
