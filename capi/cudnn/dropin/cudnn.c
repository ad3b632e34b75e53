/* The functions that give no status. They do not load librnnshim. */
#include "compat/cudnn.h"

#include <dlfcn.h>
#include <stdio.h>

size_t cudnnGetVersion(void) { return CUDNN_VERSION; }

size_t cudnnGetCudartVersion(void) { return CUDART_VERSION; }

void cudnnGetLastErrorString(char *message, size_t max_size) {
    if (!message) return;
    /* If the library is not loaded, no call has reached it. */
    void *library = dlopen("librnnshim.so.0", RTLD_NOW | RTLD_NOLOAD);
    const char *(*latest)(void) = library ? dlsym(library, "rnnshimGetLastErrorMessage") : NULL;
    snprintf(message, max_size, "%s", latest ? latest() : "");
    if (library) dlclose(library);
}
