// What tests use to watch the stand-in and to make it fail; see tests/gpu/control.
#include <map>
#include <mutex>

#include "standin.h"

namespace {

std::mutex mutex;
std::map<std::string, long, std::less<>> calls; // "" counts them all
std::map<CUstream, long> work;

struct {
    std::string name;
    long countdown;
    int code;
} failure;

} // namespace

int standin::injected(const char *name) {
    const std::lock_guard lock(mutex);
    calls[""]++, calls[name]++;
    const bool matches = failure.name.empty() || failure.name == name;
    return matches && failure.countdown > 0 && --failure.countdown == 0 ? failure.code : 0;
}

void standin::count_call(const std::string &name) {
    const std::lock_guard lock(mutex);
    calls[name]++;
}

void standin::queued(CUstream stream) {
    const std::lock_guard lock(mutex);
    work[stream]++;
}

// Gives the calls that the last setting still had to wait for.
extern "C" long standinFail(const char *name, long nth, int code) {
    const std::lock_guard lock(mutex);
    const long left = failure.countdown;
    failure = {name, nth, code};
    return left;
}

extern "C" long standinCalls(const char *name) {
    const std::lock_guard lock(mutex);
    return calls[name];
}

extern "C" long standinQueued(CUstream stream) {
    const std::lock_guard lock(mutex);
    return work[stream];
}
