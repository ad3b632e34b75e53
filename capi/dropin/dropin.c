#define _GNU_SOURCE

#include "dropin.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <sched.h>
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

static cpu_set_t affinity_at_load;

__attribute__((constructor)) static void note_affinity(void) {
    int caller_errno = errno;
    sched_getaffinity(0, sizeof affinity_at_load, &affinity_at_load);
    errno = caller_errno;
}

/* One that is loaded already comes first: a second copy would know none of its objects. */
static void *open_library(void) {
    void *library = dlopen(SONAME, RTLD_NOW | RTLD_NOLOAD);
    if (!library && beside[0]) library = dlopen(beside, RTLD_NOW);
    return library ? library : dlopen(SONAME, RTLD_NOW);
}

/* The Go runtime runs only as many calls at once as the thread that starts it has processors. The first call may come
 * from a thread that is pinned to one, so the runtime gets those that it would have had in a program linked to it. */
static void *open_library_unpinned(void) {
    cpu_set_t own;
    int moved = sched_getaffinity(0, sizeof own, &own) == 0 && !CPU_EQUAL(&own, &affinity_at_load) &&
                sched_setaffinity(0, sizeof affinity_at_load, &affinity_at_load) == 0;
    void *library = open_library();
    if (moved) sched_setaffinity(0, sizeof own, &own);
    return library;
}

void *dropin_load(const char *name) {
    static atomic_flag complained = ATOMIC_FLAG_INIT;
    static void *_Atomic library;
    if (!library) library = open_library_unpinned();
    void *entry = library ? dlvsym(library, name, PRIVATE_VERSION) : NULL;
    if (!entry && !atomic_flag_test_and_set(&complained)) {
        fprintf(stderr, "rnnshim: a drop-in library needs the %s of its own build, at %s: %s\n", SONAME, beside, dlerror());
    }
    return entry;
}
