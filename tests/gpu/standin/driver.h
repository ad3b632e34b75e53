// What the files of the stand-in for libcuda.so.1 share.
#pragma once

#include <mutex>
#include <vector>

#include "standin.h"

struct CUctx_st {
    int device;
    uint64_t used = 0;
    // Work is asynchronous, so a fault shows at the next wait. From then on every call gives it.
    CUresult fault = CUDA_SUCCESS;
    bool is_dead = false;

    CUresult wait() {
        is_dead = fault != CUDA_SUCCESS;
        return fault;
    }
};

namespace standin {

inline std::recursive_mutex mutex;
inline bool initialized;
inline thread_local std::vector<CUcontext> stack;

// Each of these reports whether a call conflicts with a capture, which it then invalidates.
bool breaks_any_capture();
// For the calls that are "potentially unsafe", which the thread's capture mode may allow.
bool breaks_strict_capture();
// For work on the legacy default stream, which would wait for every blocking stream.
bool breaks_blocking_capture();

} // namespace standin

#define REQUIRE(condition, code) \
    if (!(condition)) return CUDA_ERROR_##code
#define ENTER                                                       \
    const std::lock_guard lock(mutex);                              \
    if (const int code = injected(__func__)) return CUresult(code); \
    REQUIRE(initialized, NOT_INITIALIZED)
#define ENTER_CONTEXT                         \
    ENTER;                                    \
    REQUIRE(!stack.empty(), INVALID_CONTEXT); \
    CUctx_st &context = *stack.back();        \
    if (context.is_dead) return context.fault
