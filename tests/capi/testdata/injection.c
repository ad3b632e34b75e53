/* For each call that can allocate, fail its first allocation, then its second, and so on until it has no more. */
#include "network.h"

static network n;
static rnnshimTensorDescriptor_t tensor;
static void *block;
static uint64_t saved_states[4];
static real prepared[1 << 15];

/* All that a refused call must leave alone. */
typedef struct {
    outputs out;
    real prepared[COUNT(prepared)];
    rnnshimDropoutConfig_t dropout;
    unsigned char states[sizeof saved_states], reserve[1 << 15];
    void *block;
    int64_t objects;
} state;

static void capture(state *s) {
    memset(s, 0, sizeof *s);
    s->out = n.out;
    memcpy(s->prepared, prepared, sizeof prepared);
    s->dropout.structSize = sizeof s->dropout;
    OK(rnnshimGetDropoutDescriptor(n.dropout, &s->dropout));
    CHECK(s->dropout.statesBytes == sizeof s->states && n.forward.reserveBytes <= sizeof s->reserve);
    memcpy(s->states, s->dropout.states, sizeof s->states);
    memcpy(s->reserve, n.forward.reserve, n.forward.reserveBytes);
    s->block = block;
    OK(rnnshimGetLiveTotals(NULL, &s->objects, NULL));
}

/* Gives the number of allocations that the call makes. */
static int sweep(rnnshimStatus_t (*call)(void)) {
    static state before, after;
    for (int nth = 1;; nth++) {
        const int64_t elements = Y_SIZE;
        network_create(&n, 0.5);
        train(&n);
        OK(rnnshimCreateTensorDescriptor(&tensor));
        OK(rnnshimSetTensorDescriptor(tensor, REAL_TYPE, 1, &elements, NULL));
        OK(rnnshimDestroy(n.handle)); /* a new one has no scratch memory yet */
        OK(rnnshimCreate(&n.handle));
        memset(&n.out, 0x55, sizeof n.out);
        memset(prepared, 0x55, sizeof prepared);
        capture(&before);
        memcpy(saved_states, before.states, sizeof saved_states);

        int64_t failures = memory_stats().failures;
        OK(rnnshimFailAllocation(NULL, nth));
        rnnshimStatus_t status = call();
        OK(rnnshimFailAllocation(NULL, 0));
        int struck = memory_stats().failures > failures;
        if (struck) {
            GIVES(OUT_OF_MEMORY, status);
            capture(&after);
            CHECK(SAME(before, after));
            status = call();
        }
        OK(status);

        OK(rnnshimFree(NULL, block));
        block = NULL;
        OK(rnnshimDestroyTensorDescriptor(tensor));
        network_destroy(&n);
        CHECK_NOTHING_LIVE();
        if (!struck) return nth - 1;
    }
}

static rnnshimStatus_t allocate(void) { return rnnshimMalloc(n.handle, &block, 100, NULL); }

static rnnshimStatus_t set_dropout_with(rnnshimGenerator_t generator) {
    rnnshimDropoutConfig_t config = {sizeof config, 0.25, 9, generator, 1, NULL, 0};
    return rnnshimSetDropoutDescriptor(n.dropout, n.handle, &config);
}

static rnnshimStatus_t set_philox(void) { return set_dropout_with(RNNSHIM_PHILOX); }

static rnnshimStatus_t set_xorwow(void) { return set_dropout_with(RNNSHIM_XORWOW); }

static rnnshimStatus_t restore(void) {
    rnnshimDropoutConfig_t config = {sizeof config, 0.25, 9, RNNSHIM_PHILOX, 1, saved_states, sizeof saved_states};
    return rnnshimRestoreDropoutDescriptor(n.dropout, n.handle, &config);
}

static rnnshimStatus_t inference(void) { return infer(&n); }

static rnnshimStatus_t training(void) { return rnnshimRNNForward(n.handle, n.rnn, RNNSHIM_TRAINING, &n.forward); }

static rnnshimStatus_t backward_data(void) { return rnnshimRNNBackwardData(n.handle, n.rnn, &n.data); }

static rnnshimStatus_t backward_weights(void) { return rnnshimRNNBackwardWeights(n.handle, n.rnn, &n.gradients); }

static rnnshimDropoutArgs_t dropout_args(void) {
    return (rnnshimDropoutArgs_t){sizeof(rnnshimDropoutArgs_t), tensor, n.dy, tensor, n.out.y, n.out.dweights, Y_SIZE, RNNSHIM_BYTE_MASK, 0};
}

static rnnshimStatus_t dropout_forward(void) {
    rnnshimDropoutArgs_t args = dropout_args();
    return rnnshimDropoutForward(n.handle, n.dropout, &args);
}

static rnnshimStatus_t dropout_backward(void) {
    rnnshimDropoutArgs_t args = dropout_args();
    return rnnshimDropoutBackward(n.handle, n.dropout, &args);
}

static rnnshimStatus_t convert(void) {
    return rnnshimConvertRNNWeights(n.handle, n.rnn, n.out.dweights, RNNSHIM_WEIGHTS_MIOPEN, n.weights, RNNSHIM_WEIGHTS_CUDNN, sizeof n.weights);
}

static rnnshimStatus_t prepared_size(void) {
    size_t bytes;
    return rnnshimGetRNNPreparedSize(n.handle, n.rnn, &bytes);
}

/* The network's weights are long enough to be read as any narrower type. */
static rnnshimStatus_t prepare_as(rnnshimDataType_t type) {
    rnnshimRNNConfig_t config = network_config();
    config.dataType = type;
    OK(rnnshimSetRNNDescriptor(n.rnn, &config, n.dropout));
    return rnnshimPrepareRNNWeights(n.handle, n.rnn, prepared, sizeof prepared, n.weights, sizeof n.weights);
}

static rnnshimStatus_t prepare(void) { return prepare_as(REAL_TYPE); }

static rnnshimStatus_t prepare_float16(void) { return prepare_as(RNNSHIM_FLOAT16); }

static rnnshimStatus_t prepare_bfloat16(void) { return prepare_as(RNNSHIM_BFLOAT16); }

static void calls_that_allocate(void) {
    rnnshimStatus_t (*const calls[])(void) = {allocate, set_philox, set_xorwow, restore, inference, training,
                                              backward_data, backward_weights, prepare_float16, prepare_bfloat16};
    for (int i = 0; i < COUNT(calls); i++) CHECK(sweep(calls[i]) >= 1);
}

static void calls_that_may_want_scratch(void) {
    sweep(dropout_forward);
    sweep(dropout_backward);
    sweep(convert);
    sweep(prepared_size);
    sweep(prepare);
}

/* So the sweeps above are all that are needed. */
static void descriptors_take_no_managed_memory(void) {
    rnnshimRNNConfig_t config = network_config();
    rnnshimCheckpoint_t checkpoint;
    OK(rnnshimCreate(&n.handle));
    OK(rnnshimCreateTensorDescriptor(&tensor));
    OK(rnnshimSetTensorDescriptor(tensor, REAL_TYPE, BATCH, LENGTHS, NULL));
    OK(rnnshimDestroyTensorDescriptor(tensor));
    OK(rnnshimCreateDropoutDescriptor(&n.dropout));
    OK(rnnshimCreateRNNDescriptor(&n.rnn));
    OK(rnnshimSetRNNDescriptor(n.rnn, &config, NULL));
    OK(rnnshimAdoptRNNDropout(n.rnn, n.dropout));
    n.forward.xDesc = new_sequence(REAL_TYPE, STEPS, BATCH, INPUT, LENGTHS);
    OK(rnnshimCreateCheckpoint(&checkpoint));
    OK(rnnshimDestroyCheckpoint(checkpoint));
    network_destroy(&n);
    CHECK(memory_stats().allocations == 0);
}

MAIN(CASE(calls_that_allocate), CASE(calls_that_may_want_scratch), CASE(descriptors_take_no_managed_memory))
