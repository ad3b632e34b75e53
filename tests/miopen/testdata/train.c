/* Trains an LSTM to repeat its input one step late, with only what MIOpen's manual describes. Each round is
 * repeated through rnnshim's own API, in cuDNN's weight layout, and must give the same outputs and gradients. */
#include "harness.h"

enum { STEPS = 6, BATCH = 4, WIDTH = 8, LAYERS = 2, GATES = 4, VALUES = STEPS * BATCH * WIDTH, ROUNDS = 300 };
enum { WEIGHTS = LAYERS * GATES * WIDTH * (2 * WIDTH + 2), STATES = LAYERS * BATCH * WIDTH };

typedef struct {
    float w[WEIGHTS], dw[WEIGHTS], y[VALUES], dy[VALUES];
} trainee;

static float x[VALUES];

static float loss_of(trainee *t) {
    float loss = 0;
    for (int i = 0; i < VALUES; i++) {
        t->dy[i] = t->y[i] - (i < BATCH * WIDTH ? 0 : x[i - BATCH * WIDTH]);
        loss += t->dy[i] * t->dy[i] / 2;
    }
    return loss;
}

static void *on_device(const void *host, size_t bytes) {
    void *block;
    OK(hipMalloc(&block, bytes));
    OK(host ? hipMemcpy(block, host, bytes, hipMemcpyHostToDevice) : hipMemset(block, 0, bytes));
    return block;
}

static miopenHandle_t handle;
static miopenRNNDescriptor_t rnn;
static miopenTensorDescriptor_t steps[STEPS], state, w_desc;

static float miopen_round(trainee *t) {
    size_t work_bytes, reserve_bytes;
    OK(miopenGetRNNWorkspaceSize(handle, rnn, STEPS, steps, &work_bytes));
    OK(miopenGetRNNTrainingReserveSize(handle, rnn, STEPS, steps, &reserve_bytes));
    void *work = on_device(NULL, work_bytes), *reserve = on_device(NULL, reserve_bytes);
    void *input = on_device(x, sizeof x), *dx = on_device(NULL, sizeof x), *y = on_device(NULL, sizeof t->y);
    void *w = on_device(t->w, sizeof t->w), *dw = on_device(NULL, sizeof t->w), *zeros = on_device(NULL, STATES * sizeof(float));

    OK(miopenRNNForwardTraining(handle, rnn, STEPS, steps, input, state, zeros, state, zeros, w_desc, w, steps, y, state,
                                NULL, state, NULL, work, work_bytes, reserve, reserve_bytes));
    OK(hipMemcpy(t->y, y, sizeof t->y, hipMemcpyDeviceToHost));
    float loss = loss_of(t);
    void *dy = on_device(t->dy, sizeof t->dy);
    OK(miopenRNNBackwardData(handle, rnn, STEPS, steps, y, steps, dy, state, NULL, state, NULL, w_desc, w, state, zeros,
                             state, zeros, steps, dx, state, NULL, state, NULL, work, work_bytes, reserve, reserve_bytes));
    OK(miopenRNNBackwardWeights(handle, rnn, STEPS, steps, input, state, zeros, steps, y, w_desc, dw, work, work_bytes,
                                reserve, reserve_bytes));
    OK(hipMemcpy(t->dw, dw, sizeof t->dw, hipMemcpyDeviceToHost));

    void *blocks[] = {work, reserve, input, dx, y, dy, w, dw, zeros};
    for (int i = 0; i < COUNT(blocks); i++) OK(hipFree(blocks[i]));
    return loss;
}

static rnnshimHandle_t own_handle;
static rnnshimRNNDescriptor_t own_rnn;
static rnnshimSequenceDescriptor_t sequence;

static void own_round(trainee *t) {
    size_t bytes;
    OK(rnnshimGetRNNTempSizes(own_rnn, RNNSHIM_TRAINING, sequence, NULL, &bytes));
    void *reserve = on_device(NULL, bytes);
#define SHARED .xDesc = sequence, .weightBytes = sizeof t->w, .reserve = reserve, .reserveBytes = bytes
    rnnshimRNNForwardArgs_t forward = {sizeof forward, SHARED, .x = x, .yDesc = sequence, .y = t->y, .weights = t->w};
    rnnshimRNNBackwardDataArgs_t data = {sizeof data, SHARED, .yDesc = sequence, .dy = t->dy, .weights = t->w};
    rnnshimRNNBackwardWeightsArgs_t weights = {sizeof weights, SHARED, .x = x, .dweights = t->dw};
    OK(rnnshimRNNForward(own_handle, own_rnn, RNNSHIM_TRAINING, &forward));
    loss_of(t);
    OK(rnnshimRNNBackwardData(own_handle, own_rnn, &data));
    OK(rnnshimRNNBackwardWeights(own_handle, own_rnn, &weights));
    OK(hipFree(reserve));
}

static void own_create(void) {
    rnnshimRNNConfig_t config = RNNSHIM_RNN_CONFIG_INIT;
    config.cell = RNNSHIM_CELL_LSTM, config.inputSize = config.hiddenSize = WIDTH, config.layers = LAYERS;
    rnnshimSequenceConfig_t shape = RNNSHIM_SEQUENCE_CONFIG_INIT;
    shape.steps = STEPS, shape.batch = BATCH, shape.width = WIDTH;
    OK(rnnshimCreate(&own_handle));
    OK(rnnshimCreateRNNDescriptor(&own_rnn)), OK(rnnshimSetRNNDescriptor(own_rnn, &config, NULL));
    OK(rnnshimCreateSequenceDescriptor(&sequence)), OK(rnnshimSetSequenceDescriptor(sequence, &shape, NULL));
}

/* Copies weights from MIOpen's layout to the own API's, by each one's offset queries. */
static void translate(float *own, const float *w) {
    const int own_gate[GATES] = {0, 1, 3, 2};
    const rnnshimWeightPart_t parts[] = {RNNSHIM_INPUT_MATRIX, RNNSHIM_RECURRENT_MATRIX, RNNSHIM_INPUT_BIAS, RNNSHIM_RECURRENT_BIAS};
    miopenTensorDescriptor_t block = TENSOR(1);
    for (int layer = 0; layer < LAYERS; layer++) {
        for (int i = 0; i < COUNT(parts) * GATES; i++) {
            size_t from;
            rnnshimWeightLocation_t to = RNNSHIM_WEIGHT_LOCATION_INIT;
            OK((i < 2 * GATES ? miopenGetRNNLayerParamOffset : miopenGetRNNLayerBiasOffset)(rnn, layer, steps[0], i % (2 * GATES), block, &from));
            OK(rnnshimGetRNNWeightLocation(own_rnn, layer, 0, parts[i / GATES], own_gate[i % GATES], &to));
            memcpy(own + to.offset, w + from, to.rows * to.cols * sizeof(float));
        }
    }
    OK(miopenDestroyTensorDescriptor(block));
}

int main(void) {
    static trainee ours, own;
    OK(miopenCreate(&handle));
    OK(miopenCreateRNNDescriptor(&rnn));
    OK(miopenSetRNNDescriptor(rnn, WIDTH, LAYERS, miopenRNNlinear, miopenRNNunidirection, miopenLSTM, miopenRNNwithBias,
                              miopenRNNdefault, miopenFloat));
    for (int t = 0; t < STEPS; t++) steps[t] = TENSOR(BATCH, WIDTH);
    state = TENSOR(LAYERS, BATCH, WIDTH);
    OK(miopenCreateTensorDescriptor(&w_desc));
    OK(miopenGetRNNParamsDescriptor(handle, rnn, steps[0], w_desc, miopenFloat));
    own_create();

    float *random = new_floats(VALUES + WEIGHTS, 1);
    memcpy(x, random, sizeof x), memcpy(ours.w, random + VALUES, sizeof ours.w);
    float first = 0, last = 0, dw[WEIGHTS];
    for (int round = 0; round < ROUNDS; round++) {
        translate(own.w, ours.w);
        last = miopen_round(&ours), own_round(&own);
        if (round == 0) first = last;
        translate(dw, ours.dw);
        CHECK(all_near(ours.y, own.y, VALUES) && all_near(dw, own.dw, WEIGHTS));
        for (int i = 0; i < WEIGHTS; i++) ours.w[i] -= 0.05f * ours.dw[i];
    }
    printf("the loss fell from %.3f to %.3f\n", first, last);
    CHECK(last < first / 2);

    for (int t = 0; t < STEPS; t++) OK(miopenDestroyTensorDescriptor(steps[t]));
    OK(miopenDestroyTensorDescriptor(state)), OK(miopenDestroyTensorDescriptor(w_desc));
    OK(miopenDestroyRNNDescriptor(rnn)), OK(miopenDestroy(handle)), OK(hipFree(random));
    OK(rnnshimDestroySequenceDescriptor(sequence)), OK(rnnshimDestroyRNNDescriptor(own_rnn)), OK(rnnshimDestroy(own_handle));
    return 0;
}
