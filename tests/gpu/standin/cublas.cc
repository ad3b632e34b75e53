// The stand-in for libcublas.so.12: column-major products, with cuBLAS's checks of their arguments and its types.
#include <cstring>
#include <vector>

#include "standin.h"

using namespace standin;

namespace {

enum Status { SUCCESS = 0, NOT_INITIALIZED = 1, INVALID_VALUE = 7, EXECUTION_FAILED = 13, NOT_SUPPORTED = 15 };

enum DataType { R_32F = 0, R_64F = 1, R_16F = 2, R_16BF = 14 };
enum ComputeType { COMPUTE_32F = 68, COMPUTE_32F_PEDANTIC = 69, COMPUTE_64F = 70, COMPUTE_32F_FAST_TF32 = 77 };

constexpr int DEFAULT_ALGORITHM = -1, AMPERE = 8;
constexpr size_t ALIGNMENT = 256; // of a workspace

struct Handle {
    int device;
    CUstream stream;
    CUdeviceptr workspace = 0;
    size_t workspace_bytes = 0;
};

struct BFloat16 {
    uint16_t bits;
    explicit BFloat16(float value) {
        const uint32_t wide = __builtin_bit_cast(uint32_t, value);
        bits = uint16_t(value != value ? 0x7fc0 : (wide + 0x7fff + (wide >> 16 & 1)) >> 16);
    }
    explicit operator float() const { return __builtin_bit_cast(float, uint32_t(bits) << 16); }
};

struct Operand {
    CUdeviceptr at;
    int type;
    int64_t leading, next;
    bool transposed = false;

    // Gives null unless the matrix of that index lies in one live block.
    template <class T> T *matrix(int64_t index, int64_t rows, int64_t cols) const {
        if (transposed) std::swap(rows, cols);
        if (leading < rows || at % sizeof(T) != 0) return nullptr;
        return reinterpret_cast<T *>(translate(at + index * next * sizeof(T), ((cols - 1) * leading + rows) * sizeof(T)));
    }

    int64_t index(int64_t row, int64_t col) const { return transposed ? row * leading + col : col * leading + row; }
};

struct Products {
    int64_t m, n, k, count;
    Operand a, b, c;
    int compute;
};

// TF32 keeps 10 bits of the fraction.
float to_tf32(float value) {
    return value != value ? value : __builtin_bit_cast(float, (__builtin_bit_cast(uint32_t, value) + 0x1000) & ~0x1fffu);
}

// Gives a factor as the sums see it: lines of k elements.
template <class Sum, class T> std::vector<Sum> lines_of(const T *elements, int64_t lines, int64_t k, int64_t across, int64_t along, bool rounds) {
    std::vector<Sum> wide;
    wide.reserve(lines * k);
    for (int64_t line = 0; line < lines; line++)
        for (int64_t i = 0; i < k; i++) {
            const Sum value = Sum(elements[line * across + i * along]);
            wide.push_back(rounds ? to_tf32(float(value)) : value);
        }
    return wide;
}

// With no effect it only checks the operands.
template <class Factor, class Result, class Sum> bool multiply(const Handle &handle, const Products &p, Sum alpha, Sum beta, bool takes_effect) {
    // cuBLAS would fall back on memory of its own, which the manager cannot count.
    char *workspace = translate(handle.workspace, handle.workspace_bytes);
    if (workspace == nullptr || handle.workspace_bytes < ALIGNMENT) return false;
    const bool rounds = p.compute == COMPUTE_32F_FAST_TF32 && CARDS[handle.device].major >= AMPERE;
    // cuBLAS picks its kernel, and so its order of summation, by the operands' alignment.
    const bool forward = __builtin_ctzll(p.a.at | p.b.at | p.c.at | ALIGNMENT) % 3 == 2;
    for (int64_t index = 0; index < p.count; index++) {
        const Factor *a = p.a.matrix<Factor>(index, p.m, p.k), *b = p.b.matrix<Factor>(index, p.k, p.n);
        Result *c = p.c.matrix<Result>(index, p.m, p.n);
        if (!a || !b || !c) return false;
        if (!takes_effect) continue;
        for (char *end : {workspace, workspace + handle.workspace_bytes - ALIGNMENT}) std::memset(end, 0xff, ALIGNMENT);
        const auto rows = lines_of<Sum>(a, p.m, p.k, p.a.index(1, 0), p.a.index(0, 1), rounds);
        const auto cols = lines_of<Sum>(b, p.n, p.k, p.b.index(0, 1), p.b.index(1, 0), rounds);
        for (int64_t col = 0; col < p.n; col++) {
            for (int64_t row = 0; row < p.m; row++) {
                Sum sum = 0; // a running sum, the least accurate that cuBLAS might use
                for (int64_t done = 0; done < p.k; done++) {
                    const int64_t i = forward ? done : p.k - 1 - done;
                    sum += rows[row * p.k + i] * cols[col * p.k + i];
                }
                Result &result = c[p.c.index(row, col)];
                result = Result(alpha * sum + (beta == 0 ? 0 : beta * Sum(result)));
            }
        }
    }
    return true;
}

template <class Factor, class Result, class Sum = float> Status queue(const Handle &handle, const Products &p, const void *alpha_at, const void *beta_at) {
    const Sum alpha = *static_cast<const Sum *>(alpha_at), beta = *static_cast<const Sum *>(beta_at);
    if (!multiply<Factor, Result>(handle, p, alpha, beta, false)) return INVALID_VALUE;
    const Work work = [=] { return multiply<Factor, Result>(handle, p, alpha, beta, true) ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS; };
    return submit(handle.stream, work) == CUDA_SUCCESS ? SUCCESS : EXECUTION_FAILED;
}

// The factors have one type. The result has that too, or is float32 where they have 16 bits.
Status gemm(const Handle &handle, const Products &p, const void *alpha, const void *beta, int algorithm) {
    if (handle.device != current_device()) return EXECUTION_FAILED;
    if (p.m < 1 || p.n < 1 || p.k < 1 || p.count < 1 || algorithm != DEFAULT_ALGORITHM) return INVALID_VALUE;
    const int type = p.a.type;
    const bool widens = p.c.type == R_32F && (type == R_16F || type == R_16BF);
    const bool sums_floats = p.compute == COMPUTE_32F || p.compute == COMPUTE_32F_PEDANTIC || (p.compute == COMPUTE_32F_FAST_TF32 && type == R_32F);
    if (p.b.type != type || (p.c.type != type && !widens) || !(type == R_64F ? p.compute == COMPUTE_64F : sums_floats)) return NOT_SUPPORTED;
    if (type == R_16BF && CARDS[handle.device].major < AMPERE) return NOT_SUPPORTED;
    count_call("gemm of " + std::to_string(type) + " in " + std::to_string(p.compute));
    switch (type) {
    case R_32F: return queue<float, float>(handle, p, alpha, beta);
    case R_64F: return queue<double, double, double>(handle, p, alpha, beta);
    case R_16F: return (widens ? queue<_Float16, float> : queue<_Float16, _Float16>)(handle, p, alpha, beta);
    case R_16BF: return (widens ? queue<BFloat16, float> : queue<BFloat16, BFloat16>)(handle, p, alpha, beta);
    }
    return NOT_SUPPORTED;
}

} // namespace

extern "C" {

Status cublasCreate_v2(Handle **handle) {
    if (injected(__func__) || current_device() < 0) return NOT_INITIALIZED;
    *handle = new Handle{current_device(), nullptr};
    return SUCCESS;
}

Status cublasDestroy_v2(Handle *handle) {
    delete handle;
    return injected(__func__) ? EXECUTION_FAILED : SUCCESS;
}

Status cublasSetStream_v2(Handle *handle, CUstream stream) {
    if (injected(__func__)) return EXECUTION_FAILED;
    *handle = {handle->device, stream};
    return SUCCESS;
}

Status cublasSetWorkspace_v2(Handle *handle, CUdeviceptr workspace, size_t bytes) {
    if (injected(__func__)) return EXECUTION_FAILED;
    if (workspace % ALIGNMENT != 0) return INVALID_VALUE;
    *handle = {handle->device, handle->stream, workspace, bytes};
    return SUCCESS;
}

Status cublasSetMathMode(Handle *, int mode) {
    constexpr int DISALLOW_REDUCED_PRECISION_REDUCTION = 16; // the only mode that these sums stand for
    if (injected(__func__)) return EXECUTION_FAILED;
    return mode == DISALLOW_REDUCED_PRECISION_REDUCTION ? SUCCESS : INVALID_VALUE;
}

const char *cublasGetStatusName(Status status) {
    if (status == INVALID_VALUE) return "CUBLAS_STATUS_INVALID_VALUE";
    if (status == NOT_SUPPORTED) return "CUBLAS_STATUS_NOT_SUPPORTED";
    return status == NOT_INITIALIZED ? "CUBLAS_STATUS_NOT_INITIALIZED" : "CUBLAS_STATUS_EXECUTION_FAILED";
}

Status cublasGemmEx_64(Handle *handle, int transpose_a, int transpose_b, int64_t m, int64_t n, int64_t k, const void *alpha,
                       CUdeviceptr a, int a_type, int64_t lda, CUdeviceptr b, int b_type, int64_t ldb, const void *beta,
                       CUdeviceptr c, int c_type, int64_t ldc, int compute, int algorithm) {
    if (injected(__func__)) return EXECUTION_FAILED;
    const Operand first = {a, a_type, lda, 0, transpose_a != 0}, second = {b, b_type, ldb, 0, transpose_b != 0};
    return gemm(*handle, {m, n, k, 1, first, second, {c, c_type, ldc, 0}, compute}, alpha, beta, algorithm);
}

Status cublasGemmStridedBatchedEx_64(Handle *handle, int transpose_a, int transpose_b, int64_t m, int64_t n, int64_t k, const void *alpha,
                                     CUdeviceptr a, int a_type, int64_t lda, long long a_stride, CUdeviceptr b, int b_type, int64_t ldb,
                                     long long b_stride, const void *beta, CUdeviceptr c, int c_type, int64_t ldc, long long c_stride,
                                     int64_t count, int compute, int algorithm) {
    if (injected(__func__)) return EXECUTION_FAILED;
    const Operand first = {a, a_type, lda, a_stride, transpose_a != 0}, second = {b, b_type, ldb, b_stride, transpose_b != 0};
    return gemm(*handle, {m, n, k, count, first, second, {c, c_type, ldc, c_stride}, compute}, alpha, beta, algorithm);
}
}
