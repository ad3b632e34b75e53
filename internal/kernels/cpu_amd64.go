package kernels

import "golang.org/x/sys/cpu"

func vectorSets() []*Set {
	// Every processor with these two has F16C as well.
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		return []*Set{avx2}
	}
	return nil
}

// Round to nearest, no traps, and denormals taken and given as zero.
const kernelMode FloatMode = 0x9fc0

func swapFloatMode(mode FloatMode) (old FloatMode)

func pause()
