/* A small two-layer, bidirectional LSTM over sequences of unequal length, with all that a training step needs. */
#ifndef NETWORK_H
#define NETWORK_H

#include "harness.h"

#ifdef IN_FLOAT64
typedef double real;
#define REAL_TYPE RNNSHIM_FLOAT64
#else
typedef float real;
#define REAL_TYPE RNNSHIM_FLOAT32
#endif

enum { STEPS = 4, BATCH = 3, INPUT = 3, HIDDEN = 5, LAYERS = 2, DIRECTIONS = 2, GATES = 4 };
enum { OUTPUT = DIRECTIONS * HIDDEN, PASSES = LAYERS * DIRECTIONS };
enum { WEIGHTS = DIRECTIONS * GATES * HIDDEN * (INPUT + OUTPUT + LAYERS * (HIDDEN + 2)) };
enum { X_SIZE = STEPS * BATCH * INPUT, Y_SIZE = STEPS * BATCH * OUTPUT, STATE_SIZE = PASSES * BATCH * HIDDEN };

static const int64_t LENGTHS[BATCH] = {2, 4, 3};

typedef struct {
    real y[Y_SIZE], hy[STATE_SIZE], cy[STATE_SIZE];
    real dx[X_SIZE], dhx[STATE_SIZE], dcx[STATE_SIZE], dweights[WEIGHTS];
} outputs;

typedef struct {
    rnnshimHandle_t handle;
    rnnshimRNNDescriptor_t rnn;
    rnnshimDropoutDescriptor_t dropout; /* which the RNN owns */
    rnnshimRNNForwardArgs_t forward;
    rnnshimRNNBackwardDataArgs_t data;
    rnnshimRNNBackwardWeightsArgs_t gradients;
    real x[X_SIZE], hx[STATE_SIZE], cx[STATE_SIZE], weights[WEIGHTS];
    real dy[Y_SIZE], dhy[STATE_SIZE], dcy[STATE_SIZE];
    outputs out;
} network;

static inline void fill(real *values, int count, uint32_t seed) {
    for (int i = 0; i < count; i++) {
        seed = seed * 1664525u + 1013904223u;
        values[i] = (real)(seed >> 8) / (1 << 24) - (real)0.5;
    }
}

static inline rnnshimRNNConfig_t network_config(void) {
    rnnshimRNNConfig_t config = lstm_config(INPUT, HIDDEN, LAYERS);
    config.dataType = REAL_TYPE;
    config.bidirectional = 1;
    return config;
}

static inline void network_seed(network *n, double rate) {
    rnnshimDropoutConfig_t config = RNNSHIM_DROPOUT_CONFIG_INIT;
    config.rate = rate;
    config.seed = 7;
    config.ownStates = 1;
    OK(rnnshimSetDropoutDescriptor(n->dropout, n->handle, &config));
}

static inline void network_create(network *n, double rate) {
    memset(n, 0, sizeof *n);
    fill(n->x, X_SIZE, 1), fill(n->hx, STATE_SIZE, 2), fill(n->cx, STATE_SIZE, 3), fill(n->weights, WEIGHTS, 4);
    fill(n->dy, Y_SIZE, 5), fill(n->dhy, STATE_SIZE, 6), fill(n->dcy, STATE_SIZE, 7);

    rnnshimRNNConfig_t config = network_config();
    OK(rnnshimCreate(&n->handle));
    OK(rnnshimCreateDropoutDescriptor(&n->dropout));
    network_seed(n, rate);
    OK(rnnshimCreateRNNDescriptor(&n->rnn));
    OK(rnnshimSetRNNDescriptor(n->rnn, &config, n->dropout));
    OK(rnnshimAdoptRNNDropout(n->rnn, n->dropout));

    rnnshimSequenceDescriptor_t x = new_sequence(REAL_TYPE, STEPS, BATCH, INPUT, LENGTHS);
    rnnshimSequenceDescriptor_t y = new_sequence(REAL_TYPE, STEPS, BATCH, OUTPUT, LENGTHS);
    void *reserve;
    size_t reserve_bytes;
    OK(rnnshimGetRNNTempSizes(n->rnn, RNNSHIM_TRAINING, x, NULL, &reserve_bytes));
    OK(rnnshimMalloc(n->handle, &reserve, reserve_bytes, "reserve"));

    n->forward = (rnnshimRNNForwardArgs_t){
        .structSize = sizeof n->forward, .xDesc = x, .x = n->x, .yDesc = y, .y = n->out.y,
        .hx = n->hx, .hy = n->out.hy, .cx = n->cx, .cy = n->out.cy,
        .weights = n->weights, .weightBytes = sizeof n->weights, .reserve = reserve, .reserveBytes = reserve_bytes};
    n->data = (rnnshimRNNBackwardDataArgs_t){
        .structSize = sizeof n->data, .xDesc = x, .dx = n->out.dx, .yDesc = y, .dy = n->dy,
        .dhx = n->out.dhx, .dhy = n->dhy, .dcx = n->out.dcx, .dcy = n->dcy,
        .weights = n->weights, .weightBytes = sizeof n->weights, .reserve = reserve, .reserveBytes = reserve_bytes};
    n->gradients = (rnnshimRNNBackwardWeightsArgs_t){
        .structSize = sizeof n->gradients, .xDesc = x, .x = n->x, .dweights = n->out.dweights,
        .weightBytes = sizeof n->weights, .reserve = reserve, .reserveBytes = reserve_bytes};
}

static inline void network_destroy(network *n) {
    OK(rnnshimDestroy(n->handle));
    OK(rnnshimFree(NULL, n->forward.reserve));
    OK(rnnshimDestroySequenceDescriptor(n->forward.xDesc));
    OK(rnnshimDestroySequenceDescriptor(n->forward.yDesc));
    OK(rnnshimDestroyRNNDescriptor(n->rnn));
}

static inline rnnshimStatus_t infer(network *n) {
    return rnnshimRNNForward(n->handle, n->rnn, RNNSHIM_INFERENCE, &n->forward);
}

static inline void train(network *n) {
    OK(rnnshimRNNForward(n->handle, n->rnn, RNNSHIM_TRAINING, &n->forward));
    OK(rnnshimRNNBackwardData(n->handle, n->rnn, &n->data));
    OK(rnnshimRNNBackwardWeights(n->handle, n->rnn, &n->gradients));
}

#define SAME(a, b) (memcmp(&(a), &(b), sizeof(a)) == 0)

#endif
