// The stand-in for libnvidia-ml.so.1: just enough to show that calls get through the trampolines.
// It knows the first card only, so the second is described by the driver.
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "standin.h"

using namespace standin;

namespace {

enum Return { SUCCESS = 0, NOT_FOUND = 6 };

struct Memory {
    uint64_t total, free, used;
};

struct Process {
    unsigned pid;
    uint64_t used;
    unsigned gpu_instance, compute_instance;
};

} // namespace

extern "C" {

Return nvmlInit_v2() { return SUCCESS; }

Return nvmlDeviceGetHandleByUUID(const char *uuid, const Card **card) {
    *card = &CARDS[0];
    return std::strcmp(uuid, "GPU-00000000-0000-0000-0000-000000000000") == 0 ? SUCCESS : NOT_FOUND;
}

Return nvmlDeviceGetName(const Card *card, char *name, unsigned size) {
    std::snprintf(name, size, "%s", card->name);
    return SUCCESS;
}

Return nvmlDeviceGetMemoryInfo(const Card *card, Memory *memory) {
    *memory = {card->memory, card->memory - used_memory(0), used_memory(0)};
    return SUCCESS;
}

Return nvmlDeviceGetComputeRunningProcesses_v3(const Card *, unsigned *count, Process *processes) {
    *count = 1;
    processes[0] = {unsigned(getpid()), used_memory(0), 0, 0};
    return SUCCESS;
}
}
