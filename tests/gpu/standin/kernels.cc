// Runs the kernels, as the stand-in runtimes run a program's.
// Launches take turns to run threads and blocks upward and downward, so that a missing barrier shows.
#include <cmath>
#include <cstdio>
#include <map>
#include <type_traits>

#include "../../../capi/hostrt/grid/grid.h"
#include "../../../device/cuda/arguments.h"
#include "standin.h"

namespace {

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

[[noreturn]] __attribute__((noinline)) void fault(CUresult code, Address address) {
    char reason[64];
    std::snprintf(reason, sizeof reason, "it faults at %#lx", address);
    grid_abort(code, reason);
}

std::map<std::string, standin::Kernel> &kernels() {
    static std::map<std::string, standin::Kernel> all;
    return all;
}

// The platform, as device/cuda/kernels/kernels.cu gives it on a GPU.
#define DEVICE inline
#define OUTLINED
#define UNROLL
#define ROLLED
#define KERNEL(name, Arguments, threads, function) \
    const auto name##_entry = kernels().insert(    \
        {#name, {sizeof(Arguments), threads, [](const void *a) { function(*static_cast<const Arguments *>(a)); }}});

using std::exp, std::expm1, std::fabs, std::fma, std::log1p, std::tanh;

template <class T> T &at(Address base, Word index) {
    const Address address = base + index * sizeof(T);
    char *host = standin::translate(address, sizeof(T));
    if (host == nullptr) fault(CUDA_ERROR_ILLEGAL_ADDRESS, address);
    if (address % alignof(T) != 0) fault(CUDA_ERROR_MISALIGNED_ADDRESS, address);
    return *reinterpret_cast<T *>(host);
}

template <class T> T *shared_memory() { return static_cast<T *>(grid_shared_memory()); }

template <class T> T load_whole(const T &source) {
    if (Address(&source) % sizeof source != 0) fault(CUDA_ERROR_MISALIGNED_ADDRESS, Address(&source));
    return source;
}

[[noreturn]] void trap() { fault(CUDA_ERROR_LAUNCH_FAILED, 0); }

void __syncthreads() { grid_barrier(false); }

template <class T> T atomicAdd(T *sum, T term) { return (*sum += term) - term; }

uint32_t __float_as_uint(float value) { return __builtin_bit_cast(uint32_t, value); }
float __uint_as_float(uint32_t bits) { return __builtin_bit_cast(float, bits); }
double __longlong_as_double(uint64_t bits) { return __builtin_bit_cast(double, bits); }
float widen_float16(uint16_t half) { return float(__builtin_bit_cast(_Float16, half)); }
uint16_t narrow_float16(float value) { return __builtin_bit_cast(uint16_t, _Float16(value)); }

#include "../../../device/cuda/kernels/entries.cuh"

struct Call {
    const standin::Kernel &kernel;
    const void *arguments;
};

void run_threads(const void *closure, rnnshimThreadQueue *queue) {
    const Call &call = *static_cast<const Call *>(closure);
    while (queue->next != queue->end) {
        threadIdx = *queue->next++;
        call.kernel.run(call.arguments);
    }
}

} // namespace

const standin::Kernel *standin::find_kernel(const std::string &name) {
    const auto found = kernels().find(name);
    return found == kernels().end() ? nullptr : &found->second;
}

CUresult standin::execute(const Kernel &kernel, unsigned grid_x, unsigned grid_y, unsigned threads, unsigned shared_bytes, const void *arguments) {
    static std::map<const Kernel *, bool> went_downward;
    const bool downward = went_downward[&kernel] = !went_downward[&kernel];
    const Call call = {kernel, arguments};
    gridDim = {grid_x, grid_y}, blockDim = {threads};
    const rnnshimGrid grid = {gridDim, blockDim, shared_bytes, run_threads, &call, &threadIdx, &blockIdx};
    grid_fault fault;
    grid_run(&grid, {32, downward, true}, &fault);
    if (fault.error) std::fprintf(stderr, "stand-in: %s\n", fault.reason);
    return CUresult(fault.error);
}
