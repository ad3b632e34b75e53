package kernels

import "golang.org/x/sys/cpu"

// vectorSets relies on package cpu to deny a feature whose registers the system does not save.
func vectorSets() []*Set {
	switch has := &cpu.X86; {
	case !has.HasAVX2 || !has.HasFMA: // every processor with these two has F16C as well
		return nil
	case has.HasAVX512F && has.HasAVX512DQ && has.HasAVX512VL:
		return []*Set{avx512, avx2}
	}
	return []*Set{avx2}
}

// Skylake has AVX-512 without VNNI.
func init() {
	if !cpu.X86.HasAVX512VNNI {
		avx512.Int8 = avx2.Int8
	}
}

// Round to nearest, no traps, and denormals taken and given as zero.
const kernelMode FloatMode = 0x9fc0

func swapFloatMode(mode FloatMode) (old FloatMode)

func pause()
