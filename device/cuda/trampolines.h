#ifndef RNNSHIM_CUDA_TRAMPOLINES_H
#define RNNSHIM_CUDA_TRAMPOLINES_H

/* Each points the trampolines at a library from dlopen. */
__attribute__((visibility("hidden"))) void rnnshim_bind_driver(void *library);
__attribute__((visibility("hidden"))) void rnnshim_bind_nvml(void *library);

#endif
