/* Times each compute call through the own API and through cuDNN's, on the same buffers and in turns. */
#define _POSIX_C_SOURCE 200809L

#include <time.h>

#include "client.h"
#include "own.h"

enum { WIDTH = 8, ROUNDS = 1000, REPEATS = 50 };

static own_net n;
static cudnnRNNDescriptor_t rnn;
static cudnnRNNDataDescriptor_t data;
static cudnnTensorDescriptor_t state;
static float h[WIDTH], c[WIDTH];

#define TEMPORARY n.forward.workspaceBytes, n.forward.workspace, n.forward.reserveBytes, n.forward.reserve

static void own_forward(void) { OWN(rnnshimRNNForward(n.handle, n.rnn, RNNSHIM_TRAINING, &n.forward)); }
static void own_data(void) { OWN(rnnshimRNNBackwardData(n.handle, n.rnn, &n.data)); }
static void own_weights(void) { OWN(rnnshimRNNBackwardWeights(n.handle, n.rnn, &n.weights)); }

static void face_forward(void) {
    OK(cudnnRNNForward(handle, rnn, CUDNN_FWD_MODE_TRAINING, NULL, data, n.x, data, n.y, state, h, NULL, state, c, NULL,
                       n.forward.weightBytes, n.w, TEMPORARY));
}

static void face_data(void) {
    OK(cudnnRNNBackwardData_v8(handle, rnn, NULL, data, n.y, n.dy, data, n.data.dx, state, h, NULL, NULL, state, c, NULL, NULL,
                               n.forward.weightBytes, n.w, TEMPORARY));
}

static void face_weights(void) {
    OK(cudnnRNNBackwardWeights_v8(handle, rnn, CUDNN_WGRAD_MODE_ADD, NULL, data, n.x, state, h, data, n.y, n.forward.weightBytes,
                                  n.dw, TEMPORARY));
}

static double nanoseconds_each(void (*call)(void)) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < REPEATS; i++) call();
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) / REPEATS;
}

static void compare(const char *name, void (*own)(void), void (*face)(void)) {
    double best_own = INFINITY, best_face = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        best_own = fmin(best_own, nanoseconds_each(own));
        best_face = fmin(best_face, nanoseconds_each(face));
    }
    printf("%-18s own %6.0f ns   cuDNN %6.0f ns   added %5.0f ns\n", name, best_own, best_face, best_face - best_own);
}

int main(void) {
    const int length = 1, dims[] = {1, 1, WIDTH};
    open_own(&n, length, 1, WIDTH, WIDTH, 1, 0, 0);
    n.forward.hx = h, n.forward.cx = c, n.weights.accumulate = 1;
    OK(cudnnCreate(&handle));
    OK(cudnnCreateRNNDescriptor(&rnn));
    OK(cudnnCreateRNNDataDescriptor(&data));
    OK(cudnnSetRNNDescriptor_v8(rnn, CUDNN_RNN_ALGO_STANDARD, CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS, CUDNN_UNIDIRECTIONAL,
                                CUDNN_LINEAR_INPUT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_DEFAULT_MATH, WIDTH, WIDTH, WIDTH, 1,
                                NULL, 0));
    OK(cudnnSetRNNDataDescriptor(data, CUDNN_DATA_FLOAT, CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED, length, 1, WIDTH, &length, NULL));
    OK(cudnnSetTensorNdDescriptorEx(state = new_tensor(), CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 3, dims));
    compare("forward", own_forward, face_forward);
    compare("backward data", own_data, face_data);
    compare("backward weights", own_weights, face_weights);
    return 0;
}
