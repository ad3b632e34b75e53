// The kernels' source, compiled for the CPU.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <deque>
#include <map>
#include <type_traits>
#include <utility>

#include "../../../device/cuda/arguments.h"
#include "blocks.h"

namespace {

using standin::threadIdx, standin::blockIdx, standin::blockDim, standin::gridDim;
using standin::let_others_run, standin::sync_cluster, standin::sync_grid;

[[noreturn]] __attribute__((noinline)) void fault(CUresult code, Address address) {
    char reason[64];
    std::snprintf(reason, sizeof reason, "it faults at %#lx", address);
    grid_abort(code, reason);
}

std::map<std::string, standin::Kernel> &kernels() {
    static std::map<std::string, standin::Kernel> all;
    return all;
}

// The platform, as device/cuda/kernels/platform.cuh gives it on a GPU.
#define DEVICE inline
#define OUTLINED
#define UNROLL
#define ROLLED
#define KERNEL(name, Arguments, threads, function) \
    const auto name##_entry = kernels().insert(    \
        {#name, {sizeof(Arguments), threads, [](const void *a) { function(*static_cast<const Arguments *>(a)); }}});
#define TEAM_KERNEL(name, function) KERNEL(name, LayerArguments, BLOCK_THREADS, function)

using std::exp, std::expm1, std::fabs, std::fma, std::log1p, std::max, std::min, std::tanh;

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

float quick_exp2(float x) { return std::exp2(x); }
float quick_inverse(float x) { return 1 / x; }

uint32_t __float_as_uint(float value) { return __builtin_bit_cast(uint32_t, value); }
float __uint_as_float(uint32_t bits) { return __builtin_bit_cast(float, bits); }
double __longlong_as_double(uint64_t bits) { return __builtin_bit_cast(double, bits); }
float widen_float16(uint16_t half) { return float(__builtin_bit_cast(_Float16, half)); }
uint16_t narrow_float16(float value) { return __builtin_bit_cast(uint16_t, _Float16(value)); }

float take_from_lane(float value, int lane) { return __uint_as_float(uint32_t(grid_exchange(~0u, 0, __float_as_uint(value))->values[lane])); }
float swap_with_lane(float value, int bits) { return take_from_lane(value, threadIdx.x % 32 ^ bits); }

int pinned(int value) { return value; }

template <class T, int COUNT> void store_aligned(void *place, const T (&values)[COUNT]) {
    if (Address(place) % sizeof values != 0) fault(CUDA_ERROR_MISALIGNED_ADDRESS, Address(place));
    std::memcpy(place, values, sizeof values);
}

void load_early(float (&into)[4], const void *source) {
    if (Address(source) % sizeof into != 0) fault(CUDA_ERROR_MISALIGNED_ADDRESS, Address(source));
    std::memcpy(into, source, sizeof into);
}

template <int COUNT> void store_for_others(uint32_t &place, const uint32_t (&bits)[COUNT]) { store_aligned(&place, bits); }

template <class T> void load_from_others_if(bool is_wanted, T &pack, Address base, int index, int further) {
    if (is_wanted) pack = at<T>(base, index + further);
}

#define IS_HOPPER

float round_to_tf32(float value) { return std::isfinite(value) ? __uint_as_float((__float_as_uint(value) + 0x1000) & ~0x1fffu) : value; }

// The lanes' parts are as the PTX manual gives them for mma.m16n8k8 in TF32, which ignores a factor's last 13 bits.
void add_tf32_product(float (&c)[4], const float (&a)[4], float b0, float b1) {
    using Pair = std::array<float, 2>;
    const auto from_four_lanes = [](Pair own, std::initializer_list<int> firsts, float (*into)[8]) {
        const uint64_t *all = grid_exchange(~0u, 0, __builtin_bit_cast(uint64_t, own) & ~0x1fff00001fffull)->values;
        for (const int first : firsts) {
            for (int k = 0; k < 8; k++) (*into)[k] = __builtin_bit_cast(Pair, all[first + k % 4])[k / 4];
            into++;
        }
    };
    const int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
    float rows[2][8], columns[2][8];
    from_four_lanes({a[0], a[2]}, {4 * g}, rows), from_four_lanes({a[1], a[3]}, {4 * g}, rows + 1);
    from_four_lanes({b0, b1}, {8 * t, 8 * t + 4}, columns);
    for (int i = 0; i < 4; i++)
        for (int k = 0; k < 8; k++) c[i] += rows[i / 2][k] * columns[i % 2][k];
}

void store_global(float &place, float value) { place = value; }
template <int COUNT> void store_whole(float *place, const float (&values)[COUNT]) { store_aligned(place, values); }

// A fetch spoils its place, and fills it only when a wait covers its group. A null place closes a group.
thread_local std::deque<std::pair<float *, float>> fetches[BLOCK_THREADS];

void start_fetch(float &place, const float &source) { fetches[threadIdx.x].push_back({&place, source}), place = NAN; }
void close_fetches() { fetches[threadIdx.x].push_back({}); }

template <int OPEN> void wait_for_fetches() {
    auto &own = fetches[threadIdx.x];
    for (auto closed = std::count_if(own.begin(), own.end(), [](auto fetch) { return !fetch.first; }); closed > OPEN; own.pop_front()) {
        if (const auto [place, value] = own.front(); place) *place = value;
        else closed--;
    }
}

struct Barrier {
    int32_t awaited_bytes;
    bool is_expecting, parity;

    static Barrier &in(uint64_t &word) { return reinterpret_cast<Barrier &>(word); }

    void count(int bytes) {
        if ((awaited_bytes += bytes) == 0 && is_expecting) *this = {0, false, !parity};
    }
};

void start_counting(uint64_t &barrier) { Barrier::in(barrier) = {}; }

void expect_bytes(uint64_t &barrier, int bytes) {
    if (std::exchange(Barrier::in(barrier).is_expecting, true)) trap();
    Barrier::in(barrier).count(bytes);
}

void wait_for_bytes(uint64_t &barrier, unsigned parity) {
    __syncthreads(); // a thread that waits here lets other blocks run, but not its own block's other threads
    while (Barrier::in(barrier).parity == parity) let_others_run();
}

template <int COUNT> void send_to_block(int block, float *place, const float (&values)[COUNT], uint64_t &barrier) {
    store_aligned(standin::in_block(block, place), values);
    static_cast<Barrier *>(standin::in_block(block, &barrier))->count(-int(sizeof values));
}

#include "../../../device/cuda/kernels/entries.cuh"
#include "../../../device/cuda/kernels/hopper_entries.cuh"

} // namespace

const standin::Kernel *standin::find_kernel(const std::string &name) {
    const auto found = kernels().find(name);
    return found == kernels().end() ? nullptr : &found->second;
}
