package kernels

import "golang.org/x/sys/cpu"

func vectorSets() []*Set { return []*Set{neon} }

// Processors before Armv8.2 have no dot product of bytes.
func init() {
	if !cpu.ARM64.HasASIMDDP {
		neon.Int8 = Portable.Int8
	}
}

// Round to nearest, no traps, and denormals taken and given as zero.
const kernelMode FloatMode = 1 << 24

func swapFloatMode(mode FloatMode) (old FloatMode)

func pause()

func fetch(_, _ uintptr) {}

func fetchToWrite(_, _ uintptr) {}
