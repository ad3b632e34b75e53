#ifndef RNNSHIM_CALLERS_H
#define RNNSHIM_CALLERS_H

#include "boundary.h"

/* Gives the return addresses on this thread's stack from caller outwards, and their number, which is at least 1. */
__attribute__((visibility("hidden"))) int boundary_callers(void *frames[BOUNDARY_MAX_FRAMES], void *caller);

#endif
