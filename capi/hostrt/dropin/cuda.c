/* What nvcc adds to a program that has kernels: calls that register them before main, and calls that launch them.
 * Registering succeeds, so that the program runs for as long as it launches none. A function that reads none of its
 * arguments is declared with none. */
#include "runtime.h"

void **__cudaRegisterFatBinary(void) {
    static void *module;
    return &module;
}

void __cudaRegisterFatBinaryEnd(void) {}
void __cudaUnregisterFatBinary(void) {}
void __cudaRegisterFunction(void) {}
void __cudaRegisterVar(void) {}
void __cudaRegisterHostVar(void) {}
char __cudaInitModule(void) { return 1; }

/* These succeed too, so that the failure is the launch's. */
unsigned __cudaPushCallConfiguration(void) { return 0; }

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *sharedBytes, cudaStream_t *stream) {
    *grid = *block = (dim3){1, 1, 1};
    *sharedBytes = 0;
    *stream = NULL;
    return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void **kernel, const void *function) {
    *kernel = function;
    return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(void) { return LAUNCH(); }
cudaError_t __cudaLaunchKernel_ptsz(void) { return LAUNCH(); }
cudaError_t cudaLaunchKernelExC(void) { return LAUNCH(); }
cudaError_t cudaLaunchKernelExC_ptsz(void) { return LAUNCH(); }
cudaError_t cudaLaunchCooperativeKernel(void) { return LAUNCH(); }
cudaError_t cudaLaunchCooperativeKernel_ptsz(void) { return LAUNCH(); }
