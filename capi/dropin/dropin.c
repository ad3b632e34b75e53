#define _GNU_SOURCE

#include "dropin.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SONAME "librnnshim.so.0"
#define PRIVATE_VERSION "RNNSHIM_PRIVATE"

/* A run path would not do: a sanitizer's dlopen does not search its caller's. */
static char beside[PATH_MAX + sizeof "/../../" SONAME];

/* This runs at load, since the name may be relative to a directory that the program then leaves. */
__attribute__((constructor)) static void find_own_directory(void) {
    int caller_errno = errno;
    Dl_info self;
    if (dladdr(beside, &self) && realpath(self.dli_fname, beside)) {
        strcpy(strrchr(beside, '/'), "/../../" SONAME);
    } else {
        beside[0] = '\0';
    }
    errno = caller_errno;
}

/* One that is loaded already comes first: a second copy would know none of its objects. */
static void *open_library(void) {
    void *library = dlopen(SONAME, RTLD_NOW | RTLD_NOLOAD);
    if (!library && beside[0]) library = dlopen(beside, RTLD_NOW);
    return library ? library : dlopen(SONAME, RTLD_NOW);
}

void *dropin_load(const char *name) {
    static atomic_flag complained = ATOMIC_FLAG_INIT;
    static void *_Atomic library;
    if (!library) library = open_library();
    void *entry = library ? dlvsym(library, name, PRIVATE_VERSION) : NULL;
    if (!entry && !atomic_flag_test_and_set(&complained)) {
        fprintf(stderr, "rnnshim: a drop-in library needs the %s of its own build, at %s: %s\n", SONAME, beside, dlerror());
    }
    return entry;
}
