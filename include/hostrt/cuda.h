/* rnnshim's stand-in, for programs that include this out of habit. The driver API is not provided. */
#ifndef RNNSHIM_CUDA_H
#define RNNSHIM_CUDA_H

#include <stdint.h>
#include <stdlib.h>

#include "driver_types.h"

#define CUDA_VERSION CUDART_VERSION

#endif
