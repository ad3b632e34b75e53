/* The work that soak repeats. Every buffer is managed, so it runs on any device. */
#ifndef SOAK_ROUNDS_H
#define SOAK_ROUNDS_H

#include "cycle.h"

/* The buffers of one round. */
typedef struct {
    rnnshimHandle_t handle;
    void *blocks[16];
    int count;
} buffers;

static void *new_buffer(buffers *b, size_t bytes) {
    CHECK(b->count < COUNT(b->blocks));
    void **block = &b->blocks[b->count++];
    OK(rnnshimMalloc(b->handle, block, bytes, "soak"));
    OK(rnnshimMemset(b->handle, *block, 0x3c, bytes)); /* each float is about 0.01 */
    return *block;
}

static void free_buffers(buffers *b) {
    OK(rnnshimSynchronize(b->handle));
    while (b->count > 0) OK(rnnshimFree(b->handle, b->blocks[--b->count]));
}

static void set_rate(rnnshimDropoutDescriptor_t dropout, rnnshimHandle_t handle, double rate) {
    rnnshimDropoutConfig_t config = RNNSHIM_DROPOUT_CONFIG_INIT;
    config.rate = rate;
    config.ownStates = 1;
    OK(rnnshimSetDropoutDescriptor(dropout, handle, &config));
}

static void descriptors_round(rnnshimHandle_t handle) {
    (void)handle;
    create_set_destroy(1);
}

static void dropout_round(rnnshimHandle_t handle) {
    static const int64_t dims[] = {8, 100};
    const size_t bytes = dims[0] * dims[1] * sizeof(float);
    buffers b = {.handle = handle};
    rnnshimDropoutDescriptor_t dropout;
    OK(rnnshimCreateDropoutDescriptor(&dropout));
    set_rate(dropout, handle, 0.3);

    rnnshimDropoutArgs_t args = RNNSHIM_DROPOUT_ARGS_INIT;
    OK(rnnshimCreateTensorDescriptor(&args.inputDesc));
    OK(rnnshimSetTensorDescriptor(args.inputDesc, RNNSHIM_FLOAT32, COUNT(dims), dims, NULL));
    OK(rnnshimGetDropoutMaskSize(args.inputDesc, args.maskFormat, &args.maskBytes));
    args.outputDesc = args.inputDesc;
    args.input = new_buffer(&b, bytes);
    args.output = new_buffer(&b, bytes);
    args.mask = new_buffer(&b, args.maskBytes);
    OK(rnnshimDropoutForward(handle, dropout, &args));
    OK(rnnshimDropoutBackward(handle, dropout, &args));

    free_buffers(&b);
    OK(rnnshimDestroyTensorDescriptor(args.inputDesc));
    OK(rnnshimDestroyDropoutDescriptor(dropout));
}

/* A training step of two layers, with the dropout descriptor that a Get hands over. */
static void lstm_round(rnnshimHandle_t handle) {
    enum { STEPS = 5, BATCH = 3, WIDTH = 16, BYTES = STEPS * BATCH * WIDTH * sizeof(float) };
    static const int64_t lengths[BATCH] = {2, 5, 4};
    const rnnshimRNNConfig_t config = lstm_config(WIDTH, WIDTH, 2);
    buffers b = {.handle = handle};
    rnnshimRNNDescriptor_t rnn;
    rnnshimDropoutDescriptor_t dropout;
    OK(rnnshimCreateRNNDescriptor(&rnn));
    OK(rnnshimSetRNNDescriptor(rnn, &config, NULL));
    OK(rnnshimGetRNNDescriptor(rnn, NULL, &dropout));
    set_rate(dropout, handle, 0.2);

    rnnshimSequenceDescriptor_t shape = new_sequence(RNNSHIM_FLOAT32, STEPS, BATCH, WIDTH, lengths);
    rnnshimRNNForwardArgs_t f = {
        .structSize = sizeof f, .xDesc = shape, .x = new_buffer(&b, BYTES), .yDesc = shape};
    OK(rnnshimGetRNNWeightSize(rnn, &f.weightBytes));
    OK(rnnshimGetRNNTempSizes(rnn, RNNSHIM_TRAINING, shape, NULL, &f.reserveBytes));
    f.y = new_buffer(&b, BYTES);
    f.weights = new_buffer(&b, f.weightBytes);
    f.reserve = new_buffer(&b, f.reserveBytes);
    const rnnshimRNNBackwardDataArgs_t data = {
        .structSize = sizeof data, .xDesc = shape, .dx = new_buffer(&b, BYTES), .yDesc = shape, .dy = f.y,
        .weights = f.weights, .weightBytes = f.weightBytes, .reserve = f.reserve, .reserveBytes = f.reserveBytes};
    const rnnshimRNNBackwardWeightsArgs_t gradients = {
        .structSize = sizeof gradients, .xDesc = shape, .x = f.x, .dweights = new_buffer(&b, f.weightBytes),
        .weightBytes = f.weightBytes, .reserve = f.reserve, .reserveBytes = f.reserveBytes};
    OK(rnnshimRNNForward(handle, rnn, RNNSHIM_TRAINING, &f));
    OK(rnnshimRNNBackwardData(handle, rnn, &data));
    OK(rnnshimRNNBackwardWeights(handle, rnn, &gradients));

    free_buffers(&b);
    OK(rnnshimDestroySequenceDescriptor(shape));
    OK(rnnshimDestroyRNNDescriptor(rnn));
    OK(rnnshimDestroyDropoutDescriptor(dropout));
}

/* Self-attention, ready for inference. The handle keeps the workspace. */
typedef struct {
    buffers buffers;
    rnnshimAttentionDescriptor_t desc;
    rnnshimAttentionForwardArgs_t forward;
    size_t bytes; /* of a batch */
} attention;

static attention new_attention(rnnshimHandle_t handle, int64_t model, int64_t heads, int64_t steps, int64_t batch) {
    attention a = {.buffers.handle = handle, .bytes = steps * batch * model * sizeof(float)};
    rnnshimAttentionConfig_t config = RNNSHIM_ATTENTION_CONFIG_INIT;
    config.heads = heads;
    config.querySize = config.keySize = config.valueSize = config.outputProjection = model;
    config.queryProjection = config.keyProjection = config.valueProjection = model / heads;
    config.bias = 1;
    OK(rnnshimCreateAttentionDescriptor(&a.desc));
    OK(rnnshimSetAttentionDescriptor(a.desc, &config, NULL, NULL));

    rnnshimAttentionForwardArgs_t *f = &a.forward;
    f->structSize = sizeof *f;
    f->qDesc = f->kDesc = f->vDesc = f->outDesc = new_sequence(RNNSHIM_FLOAT32, steps, batch, model, NULL);
    f->q = f->k = f->v = new_buffer(&a.buffers, a.bytes);
    f->out = new_buffer(&a.buffers, a.bytes);
    OK(rnnshimGetAttentionWeightSize(a.desc, &f->weightBytes));
    f->weights = new_buffer(&a.buffers, f->weightBytes);
    return a;
}

static void destroy_attention(attention *a) {
    free_buffers(&a->buffers);
    OK(rnnshimDestroySequenceDescriptor(a->forward.qDesc));
    OK(rnnshimDestroyAttentionDescriptor(a->desc));
}

static void infer(attention *a) {
    OK(rnnshimAttentionForward(a->buffers.handle, a->desc, RNNSHIM_INFERENCE, &a->forward));
}

/* Inference and a training step. In the end one slot borrows its dropout descriptor, and the other owns it. */
static void attention_round(rnnshimHandle_t handle) {
    attention a = new_attention(handle, 32, 4, 5, 3);
    rnnshimAttentionForwardArgs_t *f = &a.forward;
    rnnshimSequenceDescriptor_t shape = f->qDesc;
    infer(&a);

    rnnshimDropoutDescriptor_t on_weights, on_output;
    OK(rnnshimGetAttentionDescriptor(a.desc, NULL, &on_weights, &on_output));
    set_rate(on_weights, handle, 0.1);
    set_rate(on_output, handle, 0.2);
    OK(rnnshimAdoptAttentionDropout(a.desc, RNNSHIM_SLOT_OUTPUT, on_output));
    OK(rnnshimGetAttentionTempSizes(a.desc, RNNSHIM_TRAINING, shape, shape, NULL, &f->reserveBytes));
    f->reserve = new_buffer(&a.buffers, f->reserveBytes);
    void *dx = new_buffer(&a.buffers, a.bytes);
    const rnnshimAttentionBackwardDataArgs_t data = {
        .structSize = sizeof data, .qDesc = shape, .dq = dx, .kDesc = shape, .dk = dx, .vDesc = shape, .dv = dx,
        .outDesc = shape, .dout = f->out, .weights = f->weights, .weightBytes = f->weightBytes,
        .reserve = f->reserve, .reserveBytes = f->reserveBytes};
    const rnnshimAttentionBackwardWeightsArgs_t gradients = {
        .structSize = sizeof gradients, .qDesc = shape, .q = f->q, .kDesc = shape, .k = f->k, .vDesc = shape, .v = f->v,
        .dweights = new_buffer(&a.buffers, f->weightBytes), .weightBytes = f->weightBytes,
        .reserve = f->reserve, .reserveBytes = f->reserveBytes};
    OK(rnnshimAttentionForward(handle, a.desc, RNNSHIM_TRAINING, f));
    OK(rnnshimAttentionBackwardData(handle, a.desc, &data));
    OK(rnnshimAttentionBackwardWeights(handle, a.desc, &gradients));

    destroy_attention(&a);
    OK(rnnshimDestroyDropoutDescriptor(on_weights));
}

#endif
