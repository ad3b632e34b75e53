/* bench [LABEL] times the C boundary: the best and the median of several rounds. */
#include "cycle.h"

#include <time.h>

enum { ROUNDS = 15, REPEATS = 20000, DEEP = 40 };

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* undo, which may be NULL, is not timed. */
static void measure(const char *label, const char *name, void (*run)(long), void (*undo)(long)) {
    double nanoseconds[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start = seconds();
        run(REPEATS);
        nanoseconds[round] = (seconds() - start) * 1e9 / REPEATS;
        if (undo) undo(REPEATS);
    }
    qsort(nanoseconds, ROUNDS, sizeof nanoseconds[0], ascending);
    printf("%-20s %-28s best %7.0f ns   median %7.0f ns\n", label, name, nanoseconds[0], nanoseconds[ROUNDS / 2]);
}

static void empty_call(long repeats) {
    for (long i = 0; i < repeats; i++) OK(rnnshimFree(NULL, NULL));
}

static void create_destroy_tensor(long repeats) {
    for (long i = 0; i < repeats; i++) {
        rnnshimTensorDescriptor_t tensor;
        OK(rnnshimCreateTensorDescriptor(&tensor));
        OK(rnnshimDestroyTensorDescriptor(tensor));
    }
}

static rnnshimTensorDescriptor_t tensors[REPEATS];
static rnnshimRNNDescriptor_t rnns[REPEATS];

static void create_tensors(long repeats) {
    for (long i = 0; i < repeats; i++) OK(rnnshimCreateTensorDescriptor(&tensors[i]));
}

static void destroy_tensors(long repeats) {
    for (long i = 0; i < repeats; i++) OK(rnnshimDestroyTensorDescriptor(tensors[i]));
}

static void create_rnns(long repeats) {
    for (long i = 0; i < repeats; i++) OK(rnnshimCreateRNNDescriptor(&rnns[i]));
}

static void destroy_rnns(long repeats) {
    for (long i = 0; i < repeats; i++) OK(rnnshimDestroyRNNDescriptor(rnns[i]));
}

/* A framework calls from far down its stack. The volatile keeps the compiler from making this a loop. */
__attribute__((noinline)) static void create_rnns_deep(long repeats) {
    static volatile int depth;
    ++depth < DEEP ? create_rnns_deep(repeats) : create_rnns(repeats);
    depth--;
}

int main(int argc, char **argv) {
    const char *label = argc > 1 ? argv[1] : "";
    measure(label, "a call that does nothing", empty_call, NULL);
    measure(label, "tensor Create", create_tensors, destroy_tensors);
    measure(label, "RNN Create", create_rnns, destroy_rnns);
    measure(label, "RNN Create, 40 frames deep", create_rnns_deep, destroy_rnns);
    measure(label, "tensor Create+Destroy", create_destroy_tensor, NULL);
    measure(label, "RNN Create+Set+Destroy", create_set_destroy, NULL);
    return 0;
}
