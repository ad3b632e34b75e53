/* loader LIBRARY uses the library as Python's ctypes does: through dlopen, with no link to it. */
#include "harness.h"

#include <dlfcn.h>

int main(int argc, char **argv) {
    CHECK(argc == 2);
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (!library) FAIL("%s", dlerror());
    rnnshimStatus_t (*create)(rnnshimHandle_t *) = (rnnshimStatus_t(*)(rnnshimHandle_t *))dlsym(library, "rnnshimCreate");
    rnnshimHandle_t handle = NULL;
    CHECK(create(&handle) == RNNSHIM_STATUS_SUCCESS && handle);
    CHECK(dlclose(library) == 0);
    return 0;
}
