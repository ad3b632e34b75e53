// All that the kernels need of the GPU. The tests' stand-in for the driver has its own version of this file,
// and compiles the rest for the CPU.
#pragma once

#include <cooperative_groups.h>

#include "../arguments.h"

#define DEVICE __device__ __forceinline__
#define OUTLINED __device__ __noinline__
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define KERNEL(name, Arguments, threads, function)                                                   \
    extern "C" __global__ void __launch_bounds__(threads) name(const __grid_constant__ Arguments a) { \
        function(a);                                                                                 \
    }
// A team's block has a multiprocessor to itself. Told so, the assembler spends registers on hiding latencies.
#define TEAM_KERNEL(name, function)                                                                                \
    extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, 1) name(const __grid_constant__ LayerArguments a) { \
        function(a);                                                                                               \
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

// One instruction each. They take numbers below 2^-126 for 0.
DEVICE float quick_exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

DEVICE float quick_inverse(float x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

// All lanes of a warp call this. It gives the value of the lane whose number differs in these bits.
DEVICE float swap_with_lane(float value, int bits) { return __shfl_xor_sync(~0u, value, bits); }

DEVICE uint32_t shared_address(const void *place) { return uint32_t(__cvta_generic_to_shared(place)); }

// Reads shared memory here and now. The compiler would move the load down to its first use.
DEVICE void load_early(float (&into)[4], const void *source) {
    asm volatile("ld.volatile.shared.v4.f32 {%0, %1, %2, %3}, [%4];" : "=f"(into[0]), "=f"(into[1]), "=f"(into[2]), "=f"(into[3]) : "r"(shared_address(source)));
}

// Keeps an argument in a register, where the compiler would take 30 cycles to load it again in each step. All lanes of a warp call this.
// The assembler sees through a shuffle of what it knows every lane to have.
DEVICE int pinned(int value) { return __shfl_sync(~0u, value + threadIdx.x % 32, 0); }

// For a cooperative launch.
DEVICE void sync_grid() { cooperative_groups::this_grid().sync(); }

// These pass by the multiprocessor's own cache. Each 32-bit element is atomic, and nothing is ordered.
DEVICE void store_for_others(uint32_t &place, const uint32_t (&bits)[1]) {
    asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(__cvta_generic_to_global(&place)), "r"(bits[0]));
}

DEVICE void store_for_others(uint32_t &place, const uint32_t (&bits)[4]) {
    asm volatile("st.relaxed.gpu.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(&place)), "r"(bits[0]), "r"(bits[1]),
                 "r"(bits[2]), "r"(bits[3]));
}

// It loads the pack at index + further. With a branch, each of several loads would wait for the one before.
template <class T> DEVICE void load_from_others_if(bool is_wanted, T &pack, Address base, int index, int further) {
    auto &e = pack.elements;
    asm volatile("{ .reg .pred wanted; setp.ne.s32 wanted, %5, 0; @wanted ld.relaxed.gpu.global.v4.u32 {%0, %1, %2, %3}, [%4]; }"
                 : "+r"(e[0]), "+r"(e[1]), "+r"(e[2]), "+r"(e[3])
                 : "l"(__cvta_generic_to_global(&at<T>(base, index) + further)), "r"(int(is_wanted)));
}

// On a GPU they do anyway.
DEVICE void let_others_run() {}

#if __CUDA_ARCH__ >= 900
#define IS_HOPPER

DEVICE float round_to_tf32(float value) {
    uint32_t bits;
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
    return __uint_as_float(bits);
}

// All lanes of a warp call this. It adds a product of 16 by 8 by 8, of which each lane has these parts.
DEVICE void add_tf32_product(float (&c)[4], const float (&a)[4], float b0, float b1) {
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(__float_as_uint(a[0])), "r"(__float_as_uint(a[1])), "r"(__float_as_uint(a[2])), "r"(__float_as_uint(a[3])),
                   "r"(__float_as_uint(b0)), "r"(__float_as_uint(b1)));
}

DEVICE float take_from_lane(float value, int lane) { return __shfl_sync(~0u, value, lane); }

// The compiler loses sight of where an address lies once a loop has advanced it.
DEVICE void store_global(float &place, float value) { asm volatile("st.global.f32 [%0], %1;" ::"l"(__cvta_generic_to_global(&place)), "f"(value)); }

DEVICE void store_whole(float *place, const float (&values)[1]) { *place = values[0]; }
DEVICE void store_whole(float *place, const float (&values)[4]) { *reinterpret_cast<float4 *>(place) = {values[0], values[1], values[2], values[3]}; }

// A thread fetches elements of global memory into shared memory, closes a group of them, and waits until at most so many groups are open.
DEVICE void start_fetch(float &place, const float &source) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared_address(&place)), "l"(__cvta_generic_to_global(&source)) : "memory");
}

DEVICE void close_fetches() { asm volatile("cp.async.commit_group;" ::: "memory"); }
template <int OPEN> DEVICE void wait_for_fetches() { asm volatile("cp.async.wait_group %0;" ::"n"(OPEN) : "memory"); }

DEVICE void sync_cluster() { asm volatile("barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;" ::: "memory"); }

// A barrier's phase ends when one thread has said how many bytes to expect, and they have come.
DEVICE void start_counting(uint64_t &barrier) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.mbarrier_init.release.cluster;" ::"r"(shared_address(&barrier)) : "memory");
}

DEVICE void expect_bytes(uint64_t &barrier, int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(&barrier)), "r"(bytes) : "memory");
}

DEVICE void wait_for_bytes(uint64_t &barrier, unsigned parity) {
    for (uint32_t has_ended = 0; !has_ended;) {
        asm volatile("{ .reg .pred ended; mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 ended, [%1], %2; selp.u32 %0, 1, 0, ended; }"
                     : "=r"(has_ended)
                     : "r"(shared_address(&barrier)), "r"(parity)
                     : "memory");
    }
}

DEVICE uint32_t address_in_block(int block, const void *place) {
    uint32_t address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(shared_address(place)), "r"(block));
    return address;
}

// The place and the barrier are this block's, and stand for the same ones in the other.
DEVICE void send_to_block(int block, float *place, const float (&values)[1], uint64_t &barrier) {
    asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.f32 [%0], %2, [%1];" ::"r"(address_in_block(block, place)),
                 "r"(address_in_block(block, &barrier)), "f"(values[0]));
}

DEVICE void send_to_block(int block, float *place, const float (&values)[4], uint64_t &barrier) {
    asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [%0], {%2, %3, %4, %5}, [%1];" ::"r"(address_in_block(block, place)),
                 "r"(address_in_block(block, &barrier)), "f"(values[0]), "f"(values[1]), "f"(values[2]), "f"(values[3]));
}
#endif
