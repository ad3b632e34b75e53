/* The half type, which HIP and CUDA spell alike. */
#ifndef RNNSHIM_HALF_H
#define RNNSHIM_HALF_H

#include "rnnshim_float16.h"

RNNSHIM_FLOAT16(__half, __x, RNNSHIM_HALF_FRACTION, __float2half, __double2half, __half2float)

typedef __half half;

static inline __half __float2half_rn(float value) { return __float2half(value); }

static inline unsigned short __half_as_ushort(__half value) { return value.__x; }

static inline __half __ushort_as_half(unsigned short bits) {
    __half result;
    result.__x = bits;
    return result;
}

#endif
