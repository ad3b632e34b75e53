/* An LSTM in rnnshim's own API, to hold the cuDNN face against. Its memory lasts as long as the program. */
#ifndef OWN_H
#define OWN_H

#include <rnnshim.h>
#include <stdio.h>
#include <stdlib.h>

#define OWN(call) ((call) ? (fprintf(stderr, "%s\n", rnnshimGetLastErrorMessage()), exit(1)) : (void)0)

typedef struct {
    rnnshimHandle_t handle;
    rnnshimRNNDescriptor_t rnn;
    rnnshimRNNForwardArgs_t forward;
    rnnshimRNNBackwardDataArgs_t data;
    rnnshimRNNBackwardWeightsArgs_t weights;
    float *x, *y, *dy, *w, *dw;
} own_net;

static inline rnnshimSequenceDescriptor_t own_sequences(int steps, int batch, int width) {
    rnnshimSequenceDescriptor_t desc;
    rnnshimSequenceConfig_t config = RNNSHIM_SEQUENCE_CONFIG_INIT;
    config.steps = steps, config.batch = batch, config.width = width;
    OWN(rnnshimCreateSequenceDescriptor(&desc));
    OWN(rnnshimSetSequenceDescriptor(desc, &config, NULL));
    return desc;
}

static inline void open_own(own_net *n, int steps, int batch, int input, int hidden, int layers, double rate, uint64_t seed) {
    rnnshimDropoutDescriptor_t dropout;
    rnnshimDropoutConfig_t masks = RNNSHIM_DROPOUT_CONFIG_INIT;
    rnnshimRNNConfig_t config = RNNSHIM_RNN_CONFIG_INIT;
    masks.rate = rate, masks.seed = seed;
    config.cell = RNNSHIM_CELL_LSTM, config.inputSize = input, config.hiddenSize = hidden, config.layers = layers;
    OWN(rnnshimCreate(&n->handle));
    OWN(rnnshimCreateDropoutDescriptor(&dropout));
    OWN(rnnshimSetDropoutDescriptor(dropout, n->handle, &masks));
    OWN(rnnshimCreateRNNDescriptor(&n->rnn));
    OWN(rnnshimSetRNNDescriptor(n->rnn, &config, dropout));

    rnnshimRNNForwardArgs_t f = RNNSHIM_RNN_FORWARD_ARGS_INIT;
    size_t rows = (size_t)steps * batch;
    f.xDesc = own_sequences(steps, batch, input), f.yDesc = own_sequences(steps, batch, hidden);
    OWN(rnnshimGetRNNWeightSize(n->rnn, &f.weightBytes));
    OWN(rnnshimGetRNNTempSizes(n->rnn, RNNSHIM_TRAINING, f.xDesc, &f.workspaceBytes, &f.reserveBytes));
    f.x = n->x = calloc(rows * input, sizeof(float)), f.y = n->y = calloc(rows * hidden, sizeof(float));
    f.weights = n->w = calloc(f.weightBytes, 1), f.workspace = malloc(f.workspaceBytes), f.reserve = malloc(f.reserveBytes);
    n->dy = calloc(rows * hidden, sizeof(float)), n->dw = calloc(f.weightBytes, 1);
    n->forward = f;
    n->data = (rnnshimRNNBackwardDataArgs_t){
        .structSize = sizeof n->data, .xDesc = f.xDesc, .dx = calloc(rows * input, sizeof(float)), .yDesc = f.yDesc, .dy = n->dy,
        .weights = f.weights, .weightBytes = f.weightBytes, .workspace = f.workspace, .workspaceBytes = f.workspaceBytes,
        .reserve = f.reserve, .reserveBytes = f.reserveBytes};
    n->weights = (rnnshimRNNBackwardWeightsArgs_t){
        .structSize = sizeof n->weights, .xDesc = f.xDesc, .x = f.x, .dweights = n->dw, .weightBytes = f.weightBytes,
        .workspace = f.workspace, .workspaceBytes = f.workspaceBytes, .reserve = f.reserve, .reserveBytes = f.reserveBytes};
}

#endif
