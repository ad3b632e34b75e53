//go:build cuda

/* gorgonia.org/cu and go-nvml call NVIDIA's libraries as if they were linked, which would keep a
 * program from starting where they are missing. So each of their functions is defined here, hidden,
 * as a jump through a pointer that is bound when a GPU is first asked for. */
#include "trampolines.h"

#include <dlfcn.h>
#include <stddef.h>

#ifndef __x86_64__
#error "the CUDA back end is for x86-64"
#endif

#define TRAMPOLINE(name, unbound)                                                \
    __attribute__((visibility("hidden"), used)) void *rnnshim_##name = unbound;  \
    __asm__(".pushsection .text\n.globl " #name "\n.hidden " #name "\n"          \
            ".type " #name ",@function\n" #name ": jmp *rnnshim_" #name "(%rip)\n.popsection");

static int succeed(void) { return 0; }
static int driver_lacks_it(void) { return 500; } /* CUDA_ERROR_NOT_FOUND */
static int nvml_lacks_it(void) { return 13; }    /* NVML_ERROR_FUNCTION_NOT_FOUND */

/* gorgonia.org/cu calls this as the program starts, and exits if it fails. */
TRAMPOLINE(cuInit, succeed)

#define SYMBOL(name) TRAMPOLINE(name, driver_lacks_it)
#include "symbols_driver.h"
#undef SYMBOL

#define SYMBOL(name) TRAMPOLINE(name, nvml_lacks_it)
#include "symbols_nvml.h"
#undef SYMBOL

static void bind(void *library, const char *name, void **target) {
    void *function = dlsym(library, name);
    if (function != NULL) *target = function;
}

#define SYMBOL(name) bind(library, #name, &rnnshim_##name);

void rnnshim_bind_driver(void *library) {
    rnnshim_cuInit = driver_lacks_it;
    SYMBOL(cuInit)
#include "symbols_driver.h"
}

void rnnshim_bind_nvml(void *library) {
#include "symbols_nvml.h"
    /* go-nvml calls the third version, with room for records of 24 bytes. Drivers 535.43 to 535.86
     * write 32 there. The second has the same parameters, and its records have never changed. */
    bind(library, "nvmlDeviceGetComputeRunningProcesses_v2", &rnnshim_nvmlDeviceGetComputeRunningProcesses_v3);
}
