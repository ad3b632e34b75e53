// The kernels, for nvcc. `make ptx` turns this into kernels.ptx, which the package embeds.
//
// This file is all that they need of the platform. The tests' stand-in for the driver has its
// own version of it, and compiles the rest for the CPU.
#include "../arguments.h"

#define DEVICE __device__ __forceinline__
#define OUTLINED __device__ __noinline__
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define KERNEL(name, Arguments, threads, function)                                                   \
    extern "C" __global__ void __launch_bounds__(threads) name(const __grid_constant__ Arguments a) { \
        function(a);                                                                                 \
    }

// Every access to global memory goes through here.
template <class T> DEVICE T &at(Address base, Word index) {
    T *elements = reinterpret_cast<T *>(base);
    __builtin_assume(__isGlobal(elements));
    return elements[index];
}

template <class T> DEVICE T *shared_memory() {
    extern __shared__ __align__(PACK_BYTES) double words[];
    return reinterpret_cast<T *>(words);
}

// Reads 16 aligned bytes with one instruction, where the compiler might take the elements one by one.
template <class T> DEVICE T load_whole(const T &source) {
    const uint4 bits = reinterpret_cast<const uint4 &>(source);
    T whole;
    memcpy(&whole, &bits, sizeof whole);
    return whole;
}

// Makes the launch fail.
[[noreturn]] DEVICE void trap() {
    __trap();
    __builtin_unreachable();
}

DEVICE float widen_float16(uint16_t half) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
    return value;
}

DEVICE uint16_t narrow_float16(float value) {
    uint16_t half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
    return half;
}

#include "entries.cuh"
