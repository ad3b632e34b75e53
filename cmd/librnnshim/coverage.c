//go:build rnnshim_coverage

#include <unistd.h>

void rnnshim_go_write_coverage(void);

static pid_t loaded_by;

__attribute__((constructor)) static void at_load(void) { loaded_by = getpid(); }

/* The priority puts this after the library's own work at exit. A forked child has no Go runtime to call. */
__attribute__((destructor(101))) static void at_exit(void) {
    if (getpid() == loaded_by) rnnshim_go_write_coverage();
}
