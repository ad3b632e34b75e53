/* Leaks from stacks that differ only far from the call, at the same depth, in turn: none may be taken for another. */
#include "harness.h"

#include <pthread.h>
#include <signal.h>

enum { ROUNDS = 100, THREADS = 4, DEPTH = 20 };

/* The volatile keeps each call from becoming a jump, and each function distinct. */
#define CALLER(name, call)                             \
    __attribute__((noinline)) static void name(void) { \
        call;                                          \
        volatile int line = __LINE__;                  \
        (void)line;                                    \
    }

__attribute__((noinline)) static void descend(int depth) {
    rnnshimTensorDescriptor_t tensor;
    volatile char varying[depth + 1];
    varying[0] = 0;
    if (depth > 0) descend(depth - 1);
    else OK(rnnshimCreateTensorDescriptor(&tensor));
    (void)varying[0];
}

CALLER(left, descend(DEPTH))
CALLER(right, descend(DEPTH))
CALLER(handling, descend(0))
CALLER(raising, raise(SIGUSR1))

static void on_signal(int number) {
    (void)number;
    handling();
}

static void *take_turns(void *result) {
    for (int i = 0; i < ROUNDS; i++) {
        left();
        right();
        raising();
    }
    return result;
}

int main(void) {
    pthread_t threads[THREADS];
    signal(SIGUSR1, on_signal);
    for (int i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], NULL, take_turns, NULL) == 0);
    for (int i = 0; i < THREADS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
    return 0;
}
