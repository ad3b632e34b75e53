/* The functions that only HIP has. */
#include "runtime.h"

hipError_t hipInit(unsigned int flags) {
    return flags ? CALL(Refuse, HOSTRT_INVALID_VALUE, "the flags are not 0") : CALL(SetDevice, 0);
}

hipError_t hipHostMalloc(void **block, size_t bytes, unsigned int flags) {
    (void)flags;
    return CALL(Allocate, block, bytes, HOSTRT_PINNED, NULL);
}

hipError_t hipHostFree(void *block) { return CALL(Free, block, HOSTRT_PINNED, NULL); }

hipError_t hipMemcpyWithStream(void *dst, const void *src, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
    return CALL(Copy, dst, src, bytes, (hostrtDirection_t)kind, STREAM(stream));
}

hipError_t hipMemcpyHtoD(hipDeviceptr_t dst, const void *src, size_t bytes) {
    return CALL(Copy, dst, src, bytes, HOSTRT_HOST_TO_DEVICE, NULL);
}

hipError_t hipMemcpyDtoH(void *dst, hipDeviceptr_t src, size_t bytes) {
    return CALL(Copy, dst, src, bytes, HOSTRT_DEVICE_TO_HOST, NULL);
}

hipError_t hipMemcpyDtoD(hipDeviceptr_t dst, hipDeviceptr_t src, size_t bytes) {
    return CALL(Copy, dst, src, bytes, HOSTRT_DEVICE_TO_DEVICE, NULL);
}
