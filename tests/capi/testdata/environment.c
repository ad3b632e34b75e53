/* Sets the variables that its arguments give, prints what the library makes of them, and leaks a handle. */
#include "harness.h"

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) CHECK(putenv(argv[i]) == 0);
    rnnshimHandle_t handle;
    rnnshimDeviceInfo_t info = RNNSHIM_DEVICE_INFO_INIT;
    int threads;
    if (rnnshimCreateOnDevice(&handle, NULL)) return puts(rnnshimGetLastErrorMessage()) < 0;
    OK(rnnshimGetThreads(handle, &threads));
    OK(rnnshimGetDeviceInfo(handle, &info));
    printf("threads %d, kernels %s, limit %zu\n", threads, info.kernels, memory_stats().limit);
    return 0;
}
