/* Makes the GPU of the argument current, unless that is -1, as cudaSetDevice is documented to do. Then it makes a cuDNN
 * handle and a MIOpen one, and prints their devices. */
#include <cudnn.h>
#include <dlfcn.h>
#include <miopen/miopen.h>
#include <rnnshim.h>
#include <stdio.h>
#include <stdlib.h>

#define OK(call) ((call) == 0 ? (void)0 : (fprintf(stderr, "%s failed\n", #call), exit(1)))

static void set_device(int ordinal) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY), *context;
    int (*init)(unsigned), (*retain)(void **, int), (*set_current)(void *);
    *(void **)&init = dlsym(driver, "cuInit");
    *(void **)&retain = dlsym(driver, "cuDevicePrimaryCtxRetain");
    *(void **)&set_current = dlsym(driver, "cuCtxSetCurrent");
    OK(init(0) || retain(&context, ordinal) || set_current(context));
}

static void describe(void *handle) {
    rnnshimDeviceInfo_t info = RNNSHIM_DEVICE_INFO_INIT;
    OK(rnnshimGetDeviceInfo(handle, &info));
    printf("%s ", info.device);
}

int main(int argc, char **argv) {
    cudnnHandle_t cudnn;
    miopenHandle_t miopen;
    rnnshimHandle_t own;
    if (argc > 1 && atoi(argv[1]) >= 0) set_device(atoi(argv[1]));
    OK(cudnnCreate(&cudnn) || miopenCreate(&miopen) || rnnshimCreateOnDevice(&own, NULL));
    describe(cudnn), describe(miopen), describe(own);
    OK(cudnnDestroy(cudnn) || miopenDestroy(miopen) || rnnshimDestroy(own));
    return 0;
}
