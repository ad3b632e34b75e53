/* Uses the C API on the device that the argument names, or that it sets RNNSHIM_DEVICE to if a second
 * follows. Prints what it finds, or the status and message of the first failure. */
#define _POSIX_C_SOURCE 200809L
#include <rnnshim.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void ok(rnnshimStatus_t status) {
    if (status == RNNSHIM_STATUS_SUCCESS) return;
    printf("%s: %s\n", rnnshimGetErrorString(status), rnnshimGetLastErrorMessage());
    exit(0);
}

int main(int argc, char **argv) {
    rnnshimHandle_t handle;
    rnnshimDeviceInfo_t info = RNNSHIM_DEVICE_INFO_INIT;
    rnnshimMemoryStats_t stats = RNNSHIM_MEMORY_STATS_INIT;
    void *block, *stream;
    unsigned char bytes[2] = {0, 0};

    if (argc > 2 && setenv("RNNSHIM_DEVICE", argv[1], 1) != 0) return 1;
    ok(rnnshimCreateOnDevice(&handle, argc == 2 ? argv[1] : NULL));
    ok(rnnshimSetStream(handle, (void *)2)); /* cudaStreamPerThread */
    ok(rnnshimGetStream(handle, &stream));
    ok(rnnshimMalloc(handle, &block, 4096, "block"));
    ok(rnnshimMemset(handle, block, 7, 4096));
    ok(rnnshimSynchronize(handle));
    ok(rnnshimMemcpy(handle, bytes, block, 1));
    ok(rnnshimGetDeviceInfo(handle, &info));
    printf("%s \"%s\" total %lld used %lld process %lld stream %p bytes %d %d\n", info.device, info.name, (long long)info.totalBytes,
           (long long)(info.totalBytes - info.freeBytes), (long long)info.processBytes, stream, bytes[0], bytes[1]);
    ok(rnnshimGetMemoryStats(handle, &stats));
    if (strcmp(stats.name, info.name) != 0 || stats.totalBytes != info.totalBytes || stats.freeBytes != info.freeBytes ||
        stats.processBytes != info.processBytes)
        puts("the statistics describe another device");
    ok(rnnshimFree(handle, block));
    ok(rnnshimDestroy(handle));
    return 0;
}
