/* rnnshim's stand-in for the HIP runtime. It has none of the kernel language. */
#ifndef RNNSHIM_HIP_HIP_RUNTIME_H
#define RNNSHIM_HIP_HIP_RUNTIME_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "hip_runtime_api.h"
#include "library_types.h"

#endif
