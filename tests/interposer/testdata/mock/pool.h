/* Objects for the mock libraries. As with the real ones, the address that was freed last is handed out next, a second
 * free aborts, and nothing else is checked. */
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

typedef struct block {
    struct block *next;
    bool is_live;
    void *slots[2];
} block;

static block *unused;
static pthread_mutex_t pool_mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock_pool(void) { pthread_mutex_lock(&pool_mutex); }
static void unlock_pool(void) { pthread_mutex_unlock(&pool_mutex); }
__attribute__((constructor)) static void survive_fork(void) { pthread_atfork(lock_pool, unlock_pool, unlock_pool); }

static int take(block **out) {
    lock_pool();
    block *b = unused ? unused : calloc(1, sizeof *b);
    unused = b->next;
    *b = (block){.is_live = true};
    unlock_pool();
    *out = b;
    return 0;
}

static int give_back(block *b) {
    if (!b) return 0;
    lock_pool();
    if (!b->is_live) abort();
    b->is_live = false;
    b->next = unused;
    unused = b;
    unlock_pool();
    return 0;
}

#define LIFE(create, destroy)                     \
    int create(block **out) { return take(out); } \
    int destroy(block *b) { return give_back(b); }
