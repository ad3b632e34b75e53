/* rnnshim's stand-in for the CUDA runtime, with the overloads for C++. */
#ifndef RNNSHIM_CUDA_RUNTIME_H
#define RNNSHIM_CUDA_RUNTIME_H

#include "cuda_runtime_api.h"
#include "library_types.h"

#ifdef __cplusplus
extern "C++" {

template <class T> inline cudaError_t cudaMalloc(T **block, size_t bytes) { return cudaMalloc((void **)block, bytes); }

template <class T> inline cudaError_t cudaMallocAsync(T **block, size_t bytes, cudaStream_t stream) {
    return cudaMallocAsync((void **)block, bytes, stream);
}

template <class T> inline cudaError_t cudaMallocManaged(T **block, size_t bytes, unsigned int flags = cudaMemAttachGlobal) {
    return cudaMallocManaged((void **)block, bytes, flags);
}

template <class T> inline cudaError_t cudaHostAlloc(T **block, size_t bytes, unsigned int flags) {
    return cudaHostAlloc((void **)block, bytes, flags);
}

template <class T> inline cudaError_t cudaMallocHost(T **block, size_t bytes, unsigned int flags = cudaHostAllocDefault) {
    return cudaHostAlloc((void **)block, bytes, flags);
}

template <class T> inline cudaError_t cudaHostGetDevicePointer(T **devicePointer, void *hostPointer, unsigned int flags) {
    return cudaHostGetDevicePointer((void **)devicePointer, hostPointer, flags);
}

inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned int flags) { return cudaEventCreateWithFlags(event, flags); }
}
#endif

#endif
