/* Runs a kernel's grid on the calling thread, one block after another. The stand-in runtimes use it for a program's
 * kernels, and the GPU tests' stand-in for the CUDA back end's. */
#ifndef RNNSHIM_GRID_H
#define RNNSHIM_GRID_H

#include <stdbool.h>

#include "rnnshim_launch.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(hidden)

#ifndef GRID_SHARED_KIB
#define GRID_SHARED_KIB 163
#endif

enum { GRID_MAX_THREADS = 1024, GRID_MAX_SHARED_BYTES = GRID_SHARED_KIB << 10 };

/* HIP's runtime, CUDA's and CUDA's driver agree on these errors. */
enum { GRID_OUT_OF_MEMORY = 2, GRID_ILLEGAL_ADDRESS = 700, GRID_LAUNCH_FAILURE = 719 };

typedef struct {
    unsigned warp_size; /* at most 64 */
    bool downward;      /* blocks and threads run from the last to the first */
    bool whole_blocks;  /* it is a fault if some threads return while others wait at a barrier */
} grid_rules;

typedef struct {
    int error; /* 0 if the whole grid ran */
    char reason[512];
} grid_fault;

/* The grid must be within the limits above, and none may be running on this thread. */
void grid_run(const rnnshimGrid *grid, grid_rules rules, grid_fault *fault);
bool grid_is_running(void);
/* Gives NULL if there is no memory. */
void *grid_shared_memory(void);

/* For the threads of a running grid; see rnnshim_launch.h. */
rnnshimTally grid_barrier(bool vote);
const rnnshimExchange *grid_exchange(uint64_t mask, unsigned line, uint64_t value);
__attribute__((noreturn)) void grid_abort(int error, const char *reason);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
