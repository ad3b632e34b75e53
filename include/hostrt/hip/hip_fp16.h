/* rnnshim's stand-in: the half type, for host code. */
#include "../rnnshim_half.h"
