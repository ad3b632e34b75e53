// The kernels that need compute capability 9.0. `make ptx` turns this into hopper.ptx, which the package embeds.
#include "platform.cuh"

#include "hopper_entries.cuh"
