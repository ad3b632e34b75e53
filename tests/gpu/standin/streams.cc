// Streams, events and graphs, by the rules in cuda.h. Any value is taken for a blocking stream, unless
// cuStreamCreate made it otherwise.
#include <map>
#include <memory>
#include <set>
#include <thread>
#include <utility>

#include "driver.h"

using namespace standin;

struct CUstream_st {};
struct CUevent_st {
    bool is_recorded = false;
    cuuint64_t capture = 0; // in which it was last recorded
};
struct CUuserObject_st {
    std::shared_ptr<void> reference;
};
struct CUgraph_st {
    std::vector<Work> nodes;
    std::vector<std::shared_ptr<void>> references;
};
struct CUgraphExec_st : CUgraph_st {};

namespace {

struct Capture {
    CUstream origin;
    CUstreamCaptureMode mode;
    std::thread::id thread;
    CUgraph graph;
    std::set<CUstream> streams;
    cuuint64_t id;
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
};

std::map<cuuint64_t, Capture> captures;
std::set<CUstream> non_blocking;
std::set<CUevent> events;
thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

bool is_legacy(CUstream stream) { return stream == nullptr || stream == CU_STREAM_LEGACY; }

Capture *capture_of(CUstream stream) {
    for (auto &[id, capture] : captures)
        if (capture.streams.count(stream)) return &capture;
    return nullptr;
}

bool blocks_legacy(const Capture &capture) {
    for (CUstream stream : capture.streams)
        if (!non_blocking.count(stream)) return true;
    return false;
}

template <class Conflicts> bool breaks(Conflicts conflicts) {
    bool found = false;
    for (auto &[id, capture] : captures)
        if (conflicts(capture)) capture.status = CU_STREAM_CAPTURE_STATUS_INVALIDATED, found = true;
    return found;
}

bool breaks_capture_of(CUstream stream) {
    return breaks([&](const Capture &capture) { return capture.streams.count(stream); });
}

// The checks of whatever adds to a stream.
CUresult admit(CUstream stream) {
    REQUIRE(!is_legacy(stream) || !breaks_blocking_capture(), STREAM_CAPTURE_IMPLICIT);
    const Capture *capture = capture_of(stream);
    REQUIRE(capture == nullptr || capture->status == CU_STREAM_CAPTURE_STATUS_ACTIVE, STREAM_CAPTURE_INVALIDATED);
    queued(stream);
    return CUDA_SUCCESS;
}

CUresult wait_for(CUstream stream, CUctx_st &context) {
    REQUIRE(!is_legacy(stream) || !breaks_blocking_capture(), STREAM_CAPTURE_IMPLICIT);
    REQUIRE(!breaks_capture_of(stream) && !breaks_strict_capture(), STREAM_CAPTURE_UNSUPPORTED);
    return context.wait();
}

} // namespace

bool standin::breaks_any_capture() {
    return breaks([](const Capture &) { return true; });
}

bool standin::breaks_blocking_capture() { return breaks(blocks_legacy); }

bool standin::breaks_strict_capture() {
    return breaks([](const Capture &capture) {
        if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture.mode == CU_STREAM_CAPTURE_MODE_RELAXED) return false;
        const bool both_global = thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL && capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
        return both_global || capture.thread == std::this_thread::get_id();
    });
}

CUresult standin::submit(CUstream stream, const Work &work) {
    const std::lock_guard lock(mutex);
    CUctx_st &context = *stack.back();
    if (context.is_dead) return context.fault;
    if (const CUresult refusal = admit(stream)) return refusal;
    if (Capture *capture = capture_of(stream)) capture->graph->nodes.push_back(work);
    else if (context.fault == CUDA_SUCCESS) context.fault = work();
    return CUDA_SUCCESS;
}

extern "C" {

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    ENTER_CONTEXT;
    *stream = new CUstream_st;
    if (flags & CU_STREAM_NON_BLOCKING) non_blocking.insert(*stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
    ENTER;
    non_blocking.erase(stream);
    delete stream;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
    ENTER_CONTEXT;
    return wait_for(stream, context);
}

CUresult cuStreamQuery(CUstream stream) {
    ENTER_CONTEXT;
    return wait_for(stream, context);
}

CUresult cuEventCreate(CUevent *event, unsigned) {
    ENTER_CONTEXT;
    events.insert(*event = new CUevent_st);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
    const std::lock_guard lock(mutex);
    REQUIRE(events.erase(event), INVALID_HANDLE);
    delete event;
    return CUresult(injected(__func__));
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    ENTER_CONTEXT;
    REQUIRE(events.count(event), INVALID_HANDLE);
    if (const CUresult refusal = admit(stream)) return refusal;
    const Capture *capture = capture_of(stream);
    *event = {true, capture ? capture->id : 0};
    return CUDA_SUCCESS;
}

// A wait for an event of a capture brings the stream into that capture.
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    ENTER_CONTEXT;
    REQUIRE(events.count(event), INVALID_HANDLE);
    REQUIRE(flags == CU_EVENT_WAIT_DEFAULT, INVALID_VALUE);
    if (const CUresult refusal = admit(stream)) return refusal;
    if (event->capture == 0) {
        REQUIRE(!event->is_recorded || !breaks_capture_of(stream), STREAM_CAPTURE_ISOLATION);
        return CUDA_SUCCESS;
    }
    REQUIRE(captures.count(event->capture), CAPTURED_EVENT);
    REQUIRE(!is_legacy(stream), STREAM_CAPTURE_IMPLICIT);
    std::set<CUstream> &streams = captures.at(event->capture).streams;
    REQUIRE(streams.count(stream) || !breaks_capture_of(stream), STREAM_CAPTURE_MERGE);
    streams.insert(stream);
    return CUDA_SUCCESS;
}

// The mode changes even when the call is set to fail, unless it would be left relaxed.
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    const CUresult failure = CUresult(injected(__func__));
    if (failure == CUDA_SUCCESS || *mode != CU_STREAM_CAPTURE_MODE_RELAXED) std::swap(*mode, thread_mode);
    return failure;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
    ENTER_CONTEXT;
    REQUIRE(!is_legacy(stream), STREAM_CAPTURE_UNSUPPORTED);
    REQUIRE(capture_of(stream) == nullptr, ILLEGAL_STATE);
    static cuuint64_t last;
    last++;
    captures.insert({last, {stream, mode, std::this_thread::get_id(), new CUgraph_st, {stream}, last}});
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
    ENTER_CONTEXT;
    REQUIRE(capture_of(stream) != nullptr, ILLEGAL_STATE);
    const Capture capture = *capture_of(stream);
    REQUIRE(capture.origin == stream, STREAM_CAPTURE_UNMATCHED);
    REQUIRE(capture.mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture.thread == std::this_thread::get_id(), STREAM_CAPTURE_WRONG_THREAD);
    captures.erase(capture.id);
    *graph = capture.graph;
    if (capture.status == CU_STREAM_CAPTURE_STATUS_ACTIVE) return CUDA_SUCCESS;
    delete std::exchange(*graph, nullptr);
    return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph, const CUgraphNode **, size_t *) {
    ENTER_CONTEXT;
    const Capture *capture = capture_of(stream);
    // With the error below the status is unspecified, so it is the one that misleads.
    *status = capture ? capture->status : CU_STREAM_CAPTURE_STATUS_NONE;
    for (const auto &[other_id, other] : captures) REQUIRE(!is_legacy(stream) || !blocks_legacy(other), STREAM_CAPTURE_IMPLICIT);
    if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return CUDA_SUCCESS;
    if (id) *id = capture->id;
    if (graph) *graph = capture->graph;
    return CUDA_SUCCESS;
}

CUresult cuUserObjectCreate(CUuserObject *object, void *data, CUhostFn destroy, unsigned references, unsigned flags) {
    ENTER;
    REQUIRE(references == 1 && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, INVALID_VALUE);
    *object = new CUuserObject_st{{data, destroy}};
    return CUDA_SUCCESS;
}

CUresult cuUserObjectRelease(CUuserObject object, unsigned) {
    delete object;
    return CUresult(injected(__func__));
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned references, unsigned flags) {
    ENTER;
    REQUIRE(references == 1 && flags == 0, INVALID_VALUE);
    graph->references.push_back(object->reference);
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiate(CUgraphExec *executable, CUgraph graph, unsigned long long) {
    ENTER_CONTEXT;
    *executable = new CUgraphExec_st{*graph};
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
    ENTER_CONTEXT;
    for (const Work &node : executable->nodes)
        if (const CUresult refusal = submit(stream, node)) return refusal;
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
    delete graph;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
    delete executable;
    return CUDA_SUCCESS;
}

long standinEvents() {
    const std::lock_guard lock(mutex);
    return long(events.size());
}

int standinCaptureMode() { return thread_mode; }
}
