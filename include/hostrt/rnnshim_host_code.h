/* What both stand-in runtimes give to code that a GPU compiler would otherwise see. */
#ifndef RNNSHIM_HOST_CODE_H
#define RNNSHIM_HOST_CODE_H

/* There is no __global__: a kernel cannot run here, and should not compile. */
#ifndef __host__
#define __host__
#endif
#ifndef __device__
#define __device__
#endif

#ifdef __cplusplus
#define RNNSHIM_DEFAULT(value) = value
#else
#define RNNSHIM_DEFAULT(value)
#endif

typedef struct dim3 {
    unsigned int x, y, z;
#ifdef __cplusplus
    constexpr dim3(unsigned int width = 1, unsigned int height = 1, unsigned int depth = 1) : x(width), y(height), z(depth) {}
#endif
} dim3;

#endif
