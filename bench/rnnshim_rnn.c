/* Times one shape through the C API, as onednn_rnn.cpp does for oneDNN, and prints the median seconds of a pass.
 *
 *     rnnshim_rnn WEIGHTS MODE CELL INPUT HIDDEN BATCH STEPS LAYERS DIRECTIONS SECONDS
 *
 * WEIGHTS is raw, prepared, or a reduced precision to prepare them in: float16, bfloat16 or int8.
 * Training always has raw weights, since each update changes them. With RNNSHIM_BENCH_MEAN set it prints the mean, in
 * which the rare slow passes of a busy host show. */
#define _XOPEN_SOURCE 700

#include <rnnshim.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CHECK(call) do { if (call) { fprintf(stderr, "%s\n", rnnshimGetLastErrorMessage()); exit(1); } } while (0)

enum { WARM_UP_PASSES = 2, FEWEST_PASSES = 3, MOST_PASSES = 1 << 20 };

typedef struct {
    rnnshimHandle_t handle;
    rnnshimRNNDescriptor_t rnn;
    rnnshimMode_t mode;
    rnnshimRNNForwardArgs_t forward;
    rnnshimRNNBackwardDataArgs_t data;
    rnnshimRNNBackwardWeightsArgs_t gradients;
} problem;

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

static void *noise(const problem *p, size_t bytes, double scale) {
    void *block;
    CHECK(rnnshimMalloc(p->handle, &block, bytes, "operand"));
    for (size_t i = 0; i < bytes / sizeof(float); i++) ((float *)block)[i] = (float)(scale * (2 * drand48() - 1));
    return block;
}

static rnnshimSequenceDescriptor_t sequences(int64_t steps, int64_t batch, int64_t width) {
    rnnshimSequenceDescriptor_t descriptor;
    rnnshimSequenceConfig_t config = RNNSHIM_SEQUENCE_CONFIG_INIT;
    config.steps = steps;
    config.batch = batch;
    config.width = width;
    CHECK(rnnshimCreateSequenceDescriptor(&descriptor));
    CHECK(rnnshimSetSequenceDescriptor(descriptor, &config, NULL));
    return descriptor;
}

static void set_up(problem *p, const rnnshimRNNConfig_t *config, int64_t batch, int64_t steps) {
    const double weight_scale = 0.04;
    int64_t directions = config->bidirectional ? 2 : 1, width = directions * config->hiddenSize;
    size_t x_bytes = sizeof(float) * (size_t)(steps * batch * config->inputSize), y_bytes = sizeof(float) * (size_t)(steps * batch * width);
    size_t state_bytes = sizeof(float) * (size_t)(config->layers * batch * width);
    CHECK(rnnshimCreate(&p->handle));
    CHECK(rnnshimCreateRNNDescriptor(&p->rnn));
    CHECK(rnnshimSetRNNDescriptor(p->rnn, config, NULL));

    rnnshimRNNForwardArgs_t *f = &p->forward;
    *f = (rnnshimRNNForwardArgs_t){
        .structSize = sizeof *f, .xDesc = sequences(steps, batch, config->inputSize), .x = noise(p, x_bytes, 1),
        .yDesc = sequences(steps, batch, width), .y = noise(p, y_bytes, 1),
        .hx = noise(p, state_bytes, weight_scale), .hy = noise(p, state_bytes, 0), .cx = noise(p, state_bytes, weight_scale), .cy = noise(p, state_bytes, 0)};
    CHECK(rnnshimGetRNNWeightSize(p->rnn, &f->weightBytes));
    CHECK(rnnshimGetRNNTempSizes(p->rnn, p->mode, f->xDesc, NULL, &f->reserveBytes));
    f->weights = noise(p, f->weightBytes, weight_scale);
    f->reserve = noise(p, f->reserveBytes, 0);
    p->data = (rnnshimRNNBackwardDataArgs_t){
        .structSize = sizeof p->data, .xDesc = f->xDesc, .dx = noise(p, x_bytes, 0), .yDesc = f->yDesc, .dy = noise(p, y_bytes, 1),
        .dhx = f->hy, .dcx = f->cy, .weights = f->weights, .weightBytes = f->weightBytes, .reserve = f->reserve, .reserveBytes = f->reserveBytes};
    p->gradients = (rnnshimRNNBackwardWeightsArgs_t){
        .structSize = sizeof p->gradients, .xDesc = f->xDesc, .x = f->x, .dweights = noise(p, f->weightBytes, 0),
        .weightBytes = f->weightBytes, .reserve = f->reserve, .reserveBytes = f->reserveBytes};
}

static void prepare(problem *p) {
    size_t bytes;
    CHECK(rnnshimGetRNNPreparedSize(p->handle, p->rnn, &bytes));
    void *prepared = noise(p, bytes, 0);
    CHECK(rnnshimPrepareRNNWeights(p->handle, p->rnn, prepared, bytes, p->forward.weights, p->forward.weightBytes));
    p->forward.weights = prepared;
    p->forward.weightBytes = bytes;
    p->forward.isPrepared = 1;
}

static double time_pass(const problem *p) {
    double start = now();
    CHECK(rnnshimRNNForward(p->handle, p->rnn, p->mode, &p->forward));
    if (p->mode == RNNSHIM_TRAINING) {
        CHECK(rnnshimRNNBackwardData(p->handle, p->rnn, &p->data));
        CHECK(rnnshimRNNBackwardWeights(p->handle, p->rnn, &p->gradients));
    }
    return now() - start;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static rnnshimCell_t cell_named(const char *name) {
    static const char *const names[] = {[RNNSHIM_CELL_RELU] = "relu", [RNNSHIM_CELL_TANH] = "tanh", [RNNSHIM_CELL_LSTM] = "lstm", [RNNSHIM_CELL_GRU] = "gru"};
    for (size_t cell = 0; cell < sizeof names / sizeof names[0]; cell++)
        if (strcmp(name, names[cell]) == 0) return (rnnshimCell_t)cell;
    fprintf(stderr, "there is no cell %s\n", name);
    exit(1);
}

static rnnshimPrecision_t precision_named(const char *name) {
    static const char *const names[] = {[RNNSHIM_PRECISION_FLOAT16] = "float16", [RNNSHIM_PRECISION_BFLOAT16] = "bfloat16", [RNNSHIM_PRECISION_INT8] = "int8"};
    for (size_t precision = RNNSHIM_PRECISION_FLOAT16; precision < sizeof names / sizeof names[0]; precision++)
        if (strcmp(name, names[precision]) == 0) return (rnnshimPrecision_t)precision;
    return RNNSHIM_PRECISION_FULL;
}

int main(int argc, char **argv) {
    enum { WEIGHTS = 1, MODE, CELL, INPUT, HIDDEN, BATCH, STEPS, LAYERS, DIRECTIONS, SECONDS, ARGUMENTS };
    if (argc != ARGUMENTS) {
        fputs("usage: rnnshim_rnn WEIGHTS MODE CELL INPUT HIDDEN BATCH STEPS LAYERS DIRECTIONS SECONDS\n", stderr);
        return 1;
    }
    rnnshimRNNConfig_t config = RNNSHIM_RNN_CONFIG_INIT;
    config.cell = cell_named(argv[CELL]);
    config.inputSize = atoi(argv[INPUT]);
    config.hiddenSize = atoi(argv[HIDDEN]);
    config.layers = atoi(argv[LAYERS]);
    config.bidirectional = atoi(argv[DIRECTIONS]) == 2;
    config.precision = precision_named(argv[WEIGHTS]);
    problem p = {.mode = strcmp(argv[MODE], "train") == 0 ? RNNSHIM_TRAINING : RNNSHIM_INFERENCE};
    set_up(&p, &config, atoi(argv[BATCH]), atoi(argv[STEPS]));
    if (p.mode == RNNSHIM_INFERENCE && strcmp(argv[WEIGHTS], "raw") != 0) prepare(&p);

    static double times[MOST_PASSES];
    for (int pass = 0; pass < WARM_UP_PASSES; pass++) time_pass(&p);
    size_t passes = 0;
    double total = 0;
    while (passes < FEWEST_PASSES || (total < atof(argv[SECONDS]) && passes < MOST_PASSES)) total += times[passes++] = time_pass(&p);
    qsort(times, passes, sizeof times[0], ascending);
    printf("%.9g\n", getenv("RNNSHIM_BENCH_MEAN") ? total / (double)passes : times[passes / 2]);
    return 0;
}
