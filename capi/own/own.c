/* The functions that need no Go, and so also work in a forked child. */
#include "rnnshim.h"

#include "boundary.h"

const char *rnnshimGetVersion(void) { return RNNSHIM_VERSION; }

const char *rnnshimGetLastErrorMessage(void) { return boundary_message(); }
