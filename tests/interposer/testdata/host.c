/* For each pair of arguments, loads a library with RTLD_LOCAL and calls a function of it with somewhere to write. The
 * library "-" stands for the global scope. Exits with the first status that is not 0. */
#define _GNU_SOURCE
#include <dlfcn.h>

#include "cases.h"

int main(int argc, char **argv) {
    int flags = RTLD_NOW | RTLD_LOCAL | (getenv("DEEPBIND") ? RTLD_DEEPBIND : 0);
    for (int i = 1; i + 1 < argc; i += 2) {
        void *library = dlopen(strcmp(argv[i], "-") ? argv[i] : NULL, flags), *out;
        EXPECT(library);
        int (*function)(void **) = (int (*)(void **))dlsym(library, argv[i + 1]);
        EXPECT(function);
        int status = function(&out);
        if (status != 0) return status;
    }
    return 0;
}
