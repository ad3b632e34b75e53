package kernels

import (
	"slices"

	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"
)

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

func init() {
	// One row does little else but widen, and Zen 4 widens float16 at half the rate in 512 bits.
	// Every tile adds in the same order, so the bits stay as they are.
	avx512.Float16.Tile[1] = avx2.Float16.Tile[1]

	// Half a panel is a vector of AVX2, which Zen 4 multiplies in half the time. A processor that takes
	// a whole panel as fast would only lose by the extra pass: 5% on a Zen 5, and 30% for a tanh layer of 17 units.
	if halvesWideVectors(&cpuid.CPU) {
		avx512.Float32.LeftTile, avx512.Float64.LeftTile = avx2.Float32.LeftTile, avx2.Float64.LeftTile
	}

	if !cpu.X86.HasAVX512VNNI { // as on Skylake
		avx512.Int8 = avx2.Int8
	}

	isSlow := hasSlowFMA(&cpuid.CPU)
	avx2.Float32.HasSlowFMA, avx2.Float64.HasSlowFMA = isSlow, isSlow
}

// halvesWideVectors reports whether a processor with AVX-512 is known to take its instructions in two halves.
func halvesWideVectors(c *cpuid.CPUInfo) bool {
	const zen4Family = 0x19
	return c.VendorID == cpuid.AMD && c.Family == zen4Family
}

// hasSlowFMA goes by the model, since no feature bit tells of it.
func hasSlowFMA(c *cpuid.CPUInfo) bool {
	const zen2Family, coreFamily = 0x17, 6
	haswellAndBroadwell := []int{0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47, 0x4f, 0x56}
	return c.VendorID == cpuid.AMD && c.Family <= zen2Family ||
		c.VendorID == cpuid.Intel && c.Family == coreFamily && slices.Contains(haswellAndBroadwell, c.Model)
}

// Round to nearest, no traps, and denormals taken and given as zero.
const kernelMode FloatMode = 0x9fc0

func swapFloatMode(mode FloatMode) (old FloatMode)

func pause()

func fetch(first, end uintptr)

func prefetchW(first, end uintptr)

func fetchToWrite(first, end uintptr) {
	if cpu.X86.HasAVX2 { // some of the first 64-bit processors would fault
		prefetchW(first, end)
	}
}
