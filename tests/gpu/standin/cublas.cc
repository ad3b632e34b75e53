// The stand-in for libcublas.so.12: column-major products, with cuBLAS's checks of their arguments.
#include <cstring>

#include "standin.h"

using namespace standin;

namespace {

enum Status { SUCCESS = 0, NOT_INITIALIZED = 1, INVALID_VALUE = 7, EXECUTION_FAILED = 13, NOT_SUPPORTED = 15 };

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

template <class T> T *matrix(CUdeviceptr address, int64_t rows, int64_t cols, int64_t leading) {
    if (leading < rows || address % sizeof(T) != 0) return nullptr;
    return reinterpret_cast<T *>(translate(address, ((cols - 1) * leading + rows) * sizeof(T)));
}

template <class T, class Sum>
Status gemm(Handle *handle, int transpose_a, int transpose_b, int64_t m, int64_t n, int64_t k, const Sum *alpha,
            CUdeviceptr a_at, int64_t lda, CUdeviceptr b_at, int64_t ldb, const Sum *beta, CUdeviceptr c_at, int64_t ldc) {
    if (handle->device != current_device()) return EXECUTION_FAILED;
    if (m < 1 || n < 1 || k < 1) return INVALID_VALUE;
    const T *a = transpose_a ? matrix<T>(a_at, k, m, lda) : matrix<T>(a_at, m, k, lda);
    const T *b = transpose_b ? matrix<T>(b_at, n, k, ldb) : matrix<T>(b_at, k, n, ldb);
    T *c = matrix<T>(c_at, m, n, ldc);
    if (!a || !b || !c) return INVALID_VALUE;
    // cuBLAS would fall back on memory of its own, which the manager cannot count.
    char *workspace = translate(handle->workspace, handle->workspace_bytes);
    if (workspace == nullptr || handle->workspace_bytes < ALIGNMENT) return INVALID_VALUE;
    for (char *end : {workspace, workspace + handle->workspace_bytes - ALIGNMENT}) std::memset(end, 0xff, ALIGNMENT);
    queued(handle->stream);
    const bool aligned = (a_at | b_at | c_at) % 16 == 0; // cuBLAS picks its kernel, and so its order of summation, by this
    for (int64_t col = 0; col < n; col++) {
        for (int64_t row = 0; row < m; row++) {
            Sum sum = 0; // a running sum, the least accurate that cuBLAS might use
            for (int64_t done = 0; done < k; done++) {
                const int64_t i = aligned ? done : k - 1 - done;
                sum += Sum(a[transpose_a ? row * lda + i : i * lda + row]) * Sum(b[transpose_b ? i * ldb + col : col * ldb + i]);
            }
            T &result = c[col * ldc + row];
            result = T(*alpha * sum + (*beta == 0 ? 0 : *beta * Sum(result)));
        }
    }
    return SUCCESS;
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
    return status == NOT_INITIALIZED ? "CUBLAS_STATUS_NOT_INITIALIZED" : "CUBLAS_STATUS_EXECUTION_FAILED";
}

#define GEMM(name, T)                                                                                                        \
    Status name(Handle *handle, int transpose_a, int transpose_b, int64_t m, int64_t n, int64_t k, const T *alpha,           \
                CUdeviceptr a, int64_t lda, CUdeviceptr b, int64_t ldb, const T *beta, CUdeviceptr c, int64_t ldc) {         \
        if (injected(__func__)) return EXECUTION_FAILED;                                                                     \
        return gemm<T>(handle, transpose_a, transpose_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);                      \
    }

GEMM(cublasSgemm_v2_64, float)
GEMM(cublasDgemm_v2_64, double)

Status cublasGemmStridedBatchedEx_64(Handle *handle, int transpose_a, int transpose_b, int64_t m, int64_t n, int64_t k, const void *alpha,
                                     CUdeviceptr a, int a_type, int64_t lda, long long a_stride, CUdeviceptr b, int b_type, int64_t ldb,
                                     long long b_stride, const void *beta, CUdeviceptr c, int c_type, int64_t ldc, long long c_stride,
                                     int64_t count, int compute, int algorithm) {
    enum { R_32F = 0, R_64F = 1, R_16F = 2, R_16BF = 14, COMPUTE_32F = 68, COMPUTE_64F = 70, DEFAULT_ALGORITHM = -1 };
    if (injected(__func__)) return EXECUTION_FAILED;
    if (a_type != c_type || b_type != c_type || compute != (c_type == R_64F ? COMPUTE_64F : COMPUTE_32F)) return NOT_SUPPORTED;
    if (count < 1 || algorithm != DEFAULT_ALGORITHM) return INVALID_VALUE;
    const auto all = [&](auto element, auto sum) {
        using Sum = decltype(sum);
        Status status = SUCCESS;
        for (int64_t i = 0, size = sizeof element; i < count && status == SUCCESS; i++)
            status = gemm<decltype(element)>(handle, transpose_a, transpose_b, m, n, k, static_cast<const Sum *>(alpha), a + i * a_stride * size, lda,
                                             b + i * b_stride * size, ldb, static_cast<const Sum *>(beta), c + i * c_stride * size, ldc);
        return status;
    };
    switch (c_type) {
    case R_32F: return all(0.f, 0.f);
    case R_64F: return all(0., 0.);
    case R_16F: return all(_Float16(0), 0.f);
    case R_16BF: return all(BFloat16(0), 0.f);
    }
    return NOT_SUPPORTED;
}
}
