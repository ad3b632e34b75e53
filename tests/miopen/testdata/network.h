/* A small RNN with all that a training step needs, through either generation of calls or through rnnshim's own API. */
#ifndef NETWORK_H
#define NETWORK_H

#include "harness.h"

enum { MAX_STEPS = 32, BATCH = 3, HIDDEN = 5, INPUT = HIDDEN, MAX_LAYERS = 2 };
enum { MAX_VALUES = MAX_STEPS * BATCH * 2 * HIDDEN, MAX_WEIGHTS = 2000, MAX_STATES = MAX_LAYERS * 2 * BATCH * HIDDEN };

typedef struct {
    miopenRNNMode_t mode;
    miopenRNNInputMode_t input;
    miopenRNNDirectionMode_t direction;
    miopenRNNBiasMode_t bias;
    int layers;
    int lengths[BATCH];
    miopenRNNBaseLayout_t layout;
    int rank; /* of the step and state descriptors, which are padded with 1s */
} options;

static const options LSTM = {
    miopenLSTM, miopenRNNlinear, miopenRNNbidirection, miopenRNNwithBias, 2, {4, 3, 1}, miopenRNNDataSeqMajorNotPadded, 3};

typedef struct {
    float y[MAX_VALUES], hy[MAX_STATES], cy[MAX_STATES];
    float dx[MAX_VALUES], dhx[MAX_STATES], dcx[MAX_STATES], dw[MAX_WEIGHTS];
} outputs;

typedef struct {
    options o;
    int steps, output;
    miopenHandle_t handle;
    miopenRNNDescriptor_t rnn;
    miopenTensorDescriptor_t x_steps[MAX_STEPS], y_steps[MAX_STEPS], state, w_desc;
    miopenSeqTensorDescriptor_t x_desc, y_desc;
    float *x, *hx, *cx, *w, *dy, *dhy, *dcy;
    outputs *out;
    void *work, *reserve;
    size_t w_bytes, work_bytes, reserve_bytes;
} network;

/* Every output starts as this, and keeps it where nothing is written. */
static const float UNWRITTEN = 77;

static inline void reset_outputs(outputs *out) {
    for (size_t i = 0; i < sizeof *out / sizeof(float); i++) memcpy((float *)out + i, &UNWRITTEN, sizeof(float));
}

static inline void network_set(network *n, miopenDropoutDescriptor_t dropout) {
    const options *o = &n->o;
    if (dropout) {
        OK(miopenSetRNNDescriptor_V2(n->rnn, HIDDEN, o->layers, dropout, o->input, o->direction, o->mode, o->bias,
                                     miopenRNNdefault, miopenFloat));
    } else {
        OK(miopenSetRNNDescriptor(n->rnn, HIDDEN, o->layers, o->input, o->direction, o->mode, o->bias, miopenRNNdefault,
                                  miopenFloat));
    }
}

static inline void network_describe(network *n, const float *marker) {
    OK(miopenSetRNNDataSeqTensorDescriptor(n->x_desc, miopenFloat, n->o.layout, n->steps, BATCH, INPUT, n->o.lengths, (void *)marker));
    OK(miopenSetRNNDataSeqTensorDescriptor(n->y_desc, miopenFloat, n->o.layout, n->steps, BATCH, n->output, n->o.lengths, (void *)marker));
}

static inline network network_create(options o) {
    network n = {.o = o, .output = (o.direction + 1) * HIDDEN};
    for (int b = 0; b < BATCH; b++) n.steps = o.lengths[b] > n.steps ? o.lengths[b] : n.steps;
    OK(miopenCreate(&n.handle));
    OK(miopenCreateRNNDescriptor(&n.rnn));
    network_set(&n, NULL);
    for (int t = 0; t < n.steps; t++) {
        int running = 0;
        for (int b = 0; b < BATCH; b++) running += o.lengths[b] > t;
        n.x_steps[t] = new_tensor(o.rank, (int[]){running, INPUT, 1, 1, 1});
        n.y_steps[t] = new_tensor(o.rank, (int[]){running, n.output, 1, 1, 1});
    }
    n.state = new_tensor(o.rank < 3 ? 3 : o.rank, (int[]){o.layers * (o.direction + 1), BATCH, HIDDEN, 1, 1});
    OK(miopenCreateSeqTensorDescriptor(&n.x_desc));
    OK(miopenCreateSeqTensorDescriptor(&n.y_desc));
    network_describe(&n, NULL);
    OK(miopenCreateTensorDescriptor(&n.w_desc));
    OK(miopenGetRNNParamsDescriptor(n.handle, n.rnn, n.x_steps[0], n.w_desc, miopenFloat));
    OK(miopenGetRNNParamsSize(n.handle, n.rnn, n.x_steps[0], &n.w_bytes, miopenFloat));
    OK(miopenGetRNNTempSpaceSizes(n.handle, n.rnn, n.x_desc, miopenRNNTraining, &n.work_bytes, &n.reserve_bytes));

    n.x = new_floats(MAX_VALUES, 1), n.hx = new_floats(MAX_STATES, 2), n.cx = new_floats(MAX_STATES, 3);
    n.dy = new_floats(MAX_VALUES, 4), n.dhy = new_floats(MAX_STATES, 5), n.dcy = new_floats(MAX_STATES, 6);
    n.w = new_floats(n.w_bytes / sizeof(float), 7);
    n.work = new_bytes(n.work_bytes), n.reserve = new_bytes(n.reserve_bytes), n.out = new_bytes(sizeof *n.out);
    reset_outputs(n.out);
    return n;
}

/* Sizes for exactly the per-step descriptors, in blocks that are no longer. */
static inline void network_size_by_steps(network *n) {
    OK(miopenGetRNNWorkspaceSize(n->handle, n->rnn, n->steps, n->x_steps, &n->work_bytes));
    OK(miopenGetRNNTrainingReserveSize(n->handle, n->rnn, n->steps, n->x_steps, &n->reserve_bytes));
    OK(hipFree(n->work)), OK(hipFree(n->reserve));
    n->work = new_bytes(n->work_bytes), n->reserve = new_bytes(n->reserve_bytes);
}

static inline void network_destroy(network *n) {
    void *blocks[] = {n->x, n->hx, n->cx, n->w, n->dy, n->dhy, n->dcy, n->out, n->work, n->reserve};
    for (int i = 0; i < COUNT(blocks); i++) OK(hipFree(blocks[i]));
    for (int t = 0; t < n->steps; t++) {
        OK(miopenDestroyTensorDescriptor(n->x_steps[t]));
        OK(miopenDestroyTensorDescriptor(n->y_steps[t]));
    }
    OK(miopenDestroyTensorDescriptor(n->state));
    OK(miopenDestroyTensorDescriptor(n->w_desc));
    OK(miopenDestroySeqTensorDescriptor(n->x_desc));
    OK(miopenDestroySeqTensorDescriptor(n->y_desc));
    OK(miopenDestroyRNNDescriptor(n->rnn));
    OK(miopenDestroy(n->handle));
}

static inline miopenStatus_t steps_infer(network *n) {
    return miopenRNNForwardInference(n->handle, n->rnn, n->steps, n->x_steps, n->x, n->state, n->hx, n->state, n->cx,
                                     n->w_desc, n->w, n->y_steps, n->out->y, n->state, n->out->hy, n->state, n->out->cy,
                                     n->work, n->work_bytes);
}

static inline miopenStatus_t steps_forward(network *n) {
    return miopenRNNForwardTraining(n->handle, n->rnn, n->steps, n->x_steps, n->x, n->state, n->hx, n->state, n->cx,
                                    n->w_desc, n->w, n->y_steps, n->out->y, n->state, n->out->hy, n->state, n->out->cy,
                                    n->work, n->work_bytes, n->reserve, n->reserve_bytes);
}

static inline miopenStatus_t steps_data(network *n) {
    return miopenRNNBackwardData(n->handle, n->rnn, n->steps, n->y_steps, n->out->y, n->y_steps, n->dy, n->state, n->dhy,
                                 n->state, n->dcy, n->w_desc, n->w, n->state, n->hx, n->state, n->cx, n->x_steps,
                                 n->out->dx, n->state, n->out->dhx, n->state, n->out->dcx, n->work, n->work_bytes,
                                 n->reserve, n->reserve_bytes);
}

static inline miopenStatus_t steps_weights(network *n) {
    return miopenRNNBackwardWeights(n->handle, n->rnn, n->steps, n->x_steps, n->x, n->state, n->hx, n->y_steps, n->out->y,
                                    n->w_desc, n->out->dw, n->work, n->work_bytes, n->reserve, n->reserve_bytes);
}

static inline miopenStatus_t sequences_run(network *n, miopenRNNFWDMode_t mode) {
    return miopenRNNForward(n->handle, n->rnn, mode, n->x_desc, n->x, n->state, n->hx, n->out->hy, n->state, n->cx,
                            n->out->cy, n->y_desc, n->out->y, n->w, n->w_bytes, n->work, n->work_bytes, n->reserve,
                            n->reserve_bytes);
}

static inline miopenStatus_t sequences_forward(network *n) { return sequences_run(n, miopenRNNTraining); }

static inline miopenStatus_t sequences_data(network *n) {
    return miopenRNNBackwardSeqData(n->handle, n->rnn, n->y_desc, n->out->y, n->dy, n->state, n->hx, n->dhy, n->out->dhx,
                                    n->state, n->cx, n->dcy, n->out->dcx, n->x_desc, n->out->dx, n->w, n->w_bytes, n->work,
                                    n->work_bytes, n->reserve, n->reserve_bytes);
}

static inline miopenStatus_t sequences_weights(network *n) {
    return miopenRNNBackwardWeightsSeqTensor(n->handle, n->rnn, n->x_desc, n->x, n->state, n->hx, n->y_desc, n->out->y,
                                             n->out->dw, n->w_bytes, n->work, n->work_bytes, n->reserve, n->reserve_bytes);
}

static inline void steps_train(network *n) { OK(steps_forward(n)), OK(steps_data(n)), OK(steps_weights(n)); }

static inline void sequences_train(network *n) { OK(sequences_forward(n)), OK(sequences_data(n)), OK(sequences_weights(n)); }

/* What the own API needs beyond the options. */
typedef struct {
    double rate, fill;
    uint64_t seed;
    rnnshimGenerator_t generator;
    int keep_padding;
} extras;

/* The network as the own API sees it. */
typedef struct {
    rnnshimHandle_t handle;
    rnnshimRNNDescriptor_t rnn;
    outputs *out;
    rnnshimRNNForwardArgs_t forward;
    rnnshimRNNBackwardDataArgs_t data;
    rnnshimRNNBackwardWeightsArgs_t weights;
} twin;

static inline rnnshimSequenceDescriptor_t twin_sequence(const network *n, extras e, int width) {
    const rnnshimLayout_t layouts[] = {RNNSHIM_PACKED, RNNSHIM_TIME_MAJOR, RNNSHIM_BATCH_MAJOR};
    rnnshimSequenceConfig_t config = RNNSHIM_SEQUENCE_CONFIG_INIT;
    config.layout = layouts[n->o.layout - 1], config.steps = n->steps, config.batch = BATCH, config.width = width;
    config.paddingFill = e.fill, config.keepPadding = e.keep_padding;
    rnnshimSequenceDescriptor_t sequence;
    OK(rnnshimCreateSequenceDescriptor(&sequence));
    OK(rnnshimSetSequenceDescriptor(sequence, &config, (int64_t[]){n->o.lengths[0], n->o.lengths[1], n->o.lengths[2]}));
    return sequence;
}

static inline twin twin_create(const network *n, extras e) {
    twin t = {.out = new_bytes(sizeof *t.out)};
    reset_outputs(t.out);
    rnnshimRNNConfig_t config = RNNSHIM_RNN_CONFIG_INIT;
    config.cell = (rnnshimCell_t)n->o.mode, config.weightLayout = RNNSHIM_WEIGHTS_MIOPEN;
    config.inputSize = INPUT, config.hiddenSize = HIDDEN, config.layers = n->o.layers;
    config.bidirectional = n->o.direction, config.skipInput = n->o.input;
    config.bias = n->o.bias ? RNNSHIM_BIAS_DOUBLE : RNNSHIM_BIAS_NONE;
    rnnshimDropoutConfig_t masks = RNNSHIM_DROPOUT_CONFIG_INIT;
    masks.rate = e.rate, masks.seed = e.seed, masks.generator = e.generator, masks.ownStates = 1;
    rnnshimDropoutDescriptor_t dropout;
    OK(rnnshimCreate(&t.handle));
    OK(rnnshimCreateDropoutDescriptor(&dropout));
    OK(rnnshimSetDropoutDescriptor(dropout, t.handle, &masks));
    OK(rnnshimCreateRNNDescriptor(&t.rnn));
    OK(rnnshimSetRNNDescriptor(t.rnn, &config, NULL));
    OK(rnnshimAdoptRNNDropout(t.rnn, dropout));

    rnnshimSequenceDescriptor_t x = twin_sequence(n, e, INPUT), y = twin_sequence(n, e, n->output);
#define SPACES .weightBytes = n->w_bytes, .workspace = n->work, .workspaceBytes = n->work_bytes, .reserve = n->reserve, \
               .reserveBytes = n->reserve_bytes
    t.forward = (rnnshimRNNForwardArgs_t){sizeof t.forward, x, n->x, y, t.out->y, .hx = n->hx, .hy = t.out->hy, .cx = n->cx,
                                          .cy = t.out->cy, .weights = n->w, SPACES};
    t.data = (rnnshimRNNBackwardDataArgs_t){sizeof t.data, x, t.out->dx, y, n->dy, .dhx = t.out->dhx, .dhy = n->dhy,
                                            .dcx = t.out->dcx, .dcy = n->dcy, .weights = n->w, SPACES};
    t.weights = (rnnshimRNNBackwardWeightsArgs_t){sizeof t.weights, x, n->x, .dweights = t.out->dw, SPACES};
    return t;
}

static inline void twin_destroy(twin *t) {
    OK(rnnshimDestroySequenceDescriptor(t->forward.xDesc));
    OK(rnnshimDestroySequenceDescriptor(t->forward.yDesc));
    OK(rnnshimDestroyRNNDescriptor(t->rnn));
    OK(rnnshimDestroy(t->handle));
    OK(hipFree(t->out));
}

/* Tells whether every output is that of a training step through the own API. */
static inline bool agrees(const network *n, extras e) {
    twin t = twin_create(n, e);
    OK(rnnshimRNNForward(t.handle, t.rnn, RNNSHIM_TRAINING, &t.forward));
    OK(rnnshimRNNBackwardData(t.handle, t.rnn, &t.data));
    OK(rnnshimRNNBackwardWeights(t.handle, t.rnn, &t.weights));
    bool same = all_near((float *)n->out, (float *)t.out, sizeof *t.out / sizeof(float));
    twin_destroy(&t);
    return same;
}

static const extras PLAIN = {0};

static inline extras xorwow(double rate, uint64_t seed) {
    return (extras){.rate = rate, .seed = seed, .generator = RNNSHIM_XORWOW};
}

/* A dropout descriptor with its states buffer. */
typedef struct {
    miopenDropoutDescriptor_t desc;
    void *states;
    size_t bytes;
} masks;

static inline masks masks_create(miopenHandle_t handle, float rate, unsigned long long seed, bool use_mask, bool state_evo) {
    masks m;
    OK(miopenCreateDropoutDescriptor(&m.desc));
    OK(miopenDropoutGetStatesSize(handle, &m.bytes));
    m.states = new_bytes(m.bytes);
    OK(miopenSetDropoutDescriptor(m.desc, handle, rate, m.states, m.bytes, seed, use_mask, state_evo, MIOPEN_RNG_PSEUDO_XORWOW));
    return m;
}

static inline void masks_destroy(masks *m) {
    OK(miopenDestroyDropoutDescriptor(m->desc));
    OK(hipFree(m->states));
}

#endif
