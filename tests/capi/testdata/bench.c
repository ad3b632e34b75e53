/* bench [LABEL] times the C boundary: the best and the median of several rounds. */
#include "cycle.h"

#include <time.h>

enum { ROUNDS = 15, REPEATS = 20000 };

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const char *label, const char *name, void (*run)(long)) {
    double nanoseconds[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start = seconds();
        run(REPEATS);
        nanoseconds[round] = (seconds() - start) * 1e9 / REPEATS;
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

int main(int argc, char **argv) {
    const char *label = argc > 1 ? argv[1] : "";
    measure(label, "a call that does nothing", empty_call);
    measure(label, "tensor Create+Destroy", create_destroy_tensor);
    measure(label, "RNN Create+Set+Destroy", create_set_destroy);
    return 0;
}
