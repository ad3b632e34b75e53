/* Times small compute calls through the face and through the own API. The difference is what the face adds. */
#define _POSIX_C_SOURCE 200809L

#include <time.h>

#include "network.h"

enum { ROUNDS = 41, REPEATS = 300 };

static network n;
static twin t;

static int own_forward(void) { return rnnshimRNNForward(t.handle, t.rnn, RNNSHIM_TRAINING, &t.forward); }
static int own_data(void) { return rnnshimRNNBackwardData(t.handle, t.rnn, &t.data); }
static int own_weights(void) { return rnnshimRNNBackwardWeights(t.handle, t.rnn, &t.weights); }

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* The three take turns, so that they meet the same noise, and each keeps its best round. */
static void compare(const char *name, int (*own)(void), miopenStatus_t (*sequences)(network *), miopenStatus_t (*steps)(network *)) {
    double best[3] = {INFINITY, INFINITY, INFINITY};
    for (int turn = 0; turn < 3 * ROUNDS; turn++) {
        double start = nanoseconds();
        for (int i = 0; i < REPEATS; i++) OK(turn % 3 == 0 ? own() : (int)(turn % 3 == 1 ? sequences : steps)(&n));
        best[turn % 3] = fmin(best[turn % 3], (nanoseconds() - start) / REPEATS);
    }
    printf("%-17s %2d steps   own API %6.0f ns   sequence descriptors %+6.0f ns   per-step descriptors %+6.0f ns\n", name,
           n.steps, best[0], best[1] - best[0], best[2] - best[0]);
}

int main(void) {
    for (int steps = 1; steps <= MAX_STEPS; steps *= MAX_STEPS) {
        n = network_create((options){miopenLSTM, miopenRNNlinear, miopenRNNunidirection, miopenRNNwithBias, 1,
                                     {steps, steps, steps}, miopenRNNDataSeqMajorNotPadded, 2});
        t = twin_create(&n, PLAIN);
        compare("forward", own_forward, sequences_forward, steps_forward);
        compare("backward data", own_data, sequences_data, steps_data);
        compare("backward weights", own_weights, sequences_weights, steps_weights);
        twin_destroy(&t);
        network_destroy(&n);
    }
    return 0;
}
