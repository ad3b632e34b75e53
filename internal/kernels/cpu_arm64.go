package kernels

func vectorSets() []*Set { return []*Set{neon} }

// Round to nearest, no traps, and denormals taken and given as zero.
const kernelMode FloatMode = 1 << 24

func swapFloatMode(mode FloatMode) (old FloatMode)

func pause()
