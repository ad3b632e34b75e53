// The stand-in for libcublas.so.12: column-major products, with cuBLAS's checks of their arguments.
#include <cstring>

#include "standin.h"

using namespace standin;

namespace {

enum Status { SUCCESS = 0, NOT_INITIALIZED = 1, INVALID_VALUE = 7, EXECUTION_FAILED = 13 };

constexpr size_t ALIGNMENT = 256; // of a workspace

struct Handle {
    int device;
    CUstream stream;
    CUdeviceptr workspace = 0;
    size_t workspace_bytes = 0;
};

template <class T> T *matrix(CUdeviceptr address, int64_t rows, int64_t cols, int64_t leading) {
    if (leading < rows || address % sizeof(T) != 0) return nullptr;
    return reinterpret_cast<T *>(translate(address, ((cols - 1) * leading + rows) * sizeof(T)));
}

template <class T>
Status gemm(const char *name, Handle *handle, int transpose_a, int transpose_b, int64_t m, int64_t n, int64_t k, const T *alpha,
            CUdeviceptr a_at, int64_t lda, CUdeviceptr b_at, int64_t ldb, const T *beta, CUdeviceptr c_at, int64_t ldc) {
    if (injected(name) || handle->device != current_device()) return EXECUTION_FAILED;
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
            T sum = 0; // a running sum, the least accurate that cuBLAS might use
            for (int64_t done = 0; done < k; done++) {
                const int64_t i = aligned ? done : k - 1 - done;
                sum += a[transpose_a ? row * lda + i : i * lda + row] * b[transpose_b ? i * ldb + col : col * ldb + i];
            }
            T &result = c[col * ldc + row];
            result = *alpha * sum + (*beta == 0 ? 0 : *beta * result);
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

const char *cublasGetStatusName(Status status) {
    if (status == INVALID_VALUE) return "CUBLAS_STATUS_INVALID_VALUE";
    return status == NOT_INITIALIZED ? "CUBLAS_STATUS_NOT_INITIALIZED" : "CUBLAS_STATUS_EXECUTION_FAILED";
}

#define GEMM(name, T)                                                                                                        \
    Status name(Handle *handle, int transpose_a, int transpose_b, int64_t m, int64_t n, int64_t k, const T *alpha,           \
                CUdeviceptr a, int64_t lda, CUdeviceptr b, int64_t ldb, const T *beta, CUdeviceptr c, int64_t ldc) {         \
        return gemm(__func__, handle, transpose_a, transpose_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);               \
    }

GEMM(cublasSgemm_v2_64, float)
GEMM(cublasDgemm_v2_64, double)
}
