/* What the libraries that stand in for a vendor's share: the way to librnnshim. */
#ifndef RNNSHIM_DROPIN_H
#define RNNSHIM_DROPIN_H

#include <stdatomic.h>

#pragma GCC visibility push(hidden)

/* Loads librnnshim and gives one of its private entry points. If it cannot, it says why, once, and gives NULL. */
void *dropin_load(const char *name);

#pragma GCC visibility pop

/* Nothing is loaded before the first call, so that preloading a drop-in into a shell starts no Go runtime. */
static inline void *dropin_resolve(void *_Atomic *cached, const char *name) {
    void *entry = *cached;
    return entry ? entry : (*cached = dropin_load(name));
}

#endif
