/* A cuDNN program that warms up, captures a training forward call on another stream, replays it twice and then calls
 * as usual. It prints whether each output is that of the same turn in a run without a graph, and differs from the last. */
#include <cudnn.h>
#include <dlfcn.h>
#include <rnnshim.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OK(call) ((call) == 0 ? (void)0 : (fprintf(stderr, "%s failed: %s\n", #call, rnnshimGetLastErrorMessage()), exit(1)))
#define DRIVER(name, ...) ((int (*)(__VA_ARGS__))dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name))

enum { STEPS = 4, WIDTH = 100, BYTES = 1 << 20, TURNS = 4, SEED = 7 };

static rnnshimHandle_t own;
static cudnnHandle_t handle;
static cudnnDropoutDescriptor_t dropout;
static cudnnRNNDescriptor_t rnn;
static cudnnRNNDataDescriptor_t data;
static cudnnTensorDescriptor_t state;
static void *x, *y, *w, *work, *reserve, *states, *lengths;

/* As PyTorch does, it restores the dropout descriptor each time. */
static void forward(void *stream) {
    OK(cudnnSetStream(handle, stream) || cudnnRestoreDropoutDescriptor(dropout, handle, 0.5f, states, BYTES, SEED));
    OK(cudnnRNNForward(handle, rnn, CUDNN_FWD_MODE_TRAINING, lengths, data, x, data, y, state, NULL, NULL, state, NULL, NULL,
                       BYTES, w, BYTES, work, BYTES, reserve));
}

static void describe(void) {
    const int length = STEPS, dims[] = {2, 1, WIDTH}, strides[] = {WIDTH, WIDTH, 1};
    void **blocks[] = {&x, &y, &w, &work, &reserve, &states, &lengths};
    OK(rnnshimCreateOnDevice(&own, NULL) || cudnnCreate(&handle));
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        OK(rnnshimMalloc(own, blocks[i], BYTES, NULL) || rnnshimMemset(own, *blocks[i], 0x3c, BYTES)); /* about 0.01 */
    OK(rnnshimMemcpy(own, lengths, &length, sizeof length));
    OK(cudnnCreateDropoutDescriptor(&dropout) || cudnnCreateRNNDescriptor(&rnn));
    OK(cudnnCreateRNNDataDescriptor(&data) || cudnnCreateTensorDescriptor(&state));
    OK(cudnnSetRNNDescriptor_v8(rnn, CUDNN_RNN_ALGO_STANDARD, CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS, CUDNN_UNIDIRECTIONAL, CUDNN_LINEAR_INPUT,
                                CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_DEFAULT_MATH, WIDTH, WIDTH, WIDTH, 2, dropout, 0));
    OK(cudnnSetRNNDataDescriptor(data, CUDNN_DATA_FLOAT, CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED, STEPS, 1, WIDTH, &length, NULL));
    OK(cudnnSetTensorNdDescriptor(state, CUDNN_DATA_FLOAT, 3, dims, strides));
}

int main(void) {
    static float want[TURNS][STEPS * WIDTH], got[STEPS * WIDTH];
    void *context, *stream, *graph, *executable = NULL;
    describe();
    OK(cudnnSetDropoutDescriptor(dropout, handle, 0.5f, states, BYTES, SEED));
    for (int turn = 0; turn < TURNS; turn++) forward(NULL), OK(rnnshimMemcpy(own, want[turn], y, sizeof got));

    OK(DRIVER("cuDevicePrimaryCtxRetain", void **, int)(&context, 0) || DRIVER("cuCtxSetCurrent", void *)(context));
    OK(DRIVER("cuStreamCreate", void **, unsigned)(&stream, 0));
    OK(cudnnSetDropoutDescriptor(dropout, handle, 0.5f, states, BYTES, SEED));
    for (int turn = 0; turn < TURNS; turn++) {
        if (turn == 1) {
            OK(DRIVER("cuStreamBeginCapture_v2", void *, int)(stream, 0));
            forward(stream);
            OK(DRIVER("cuStreamEndCapture", void *, void **)(stream, &graph));
            OK(DRIVER("cuGraphInstantiateWithFlags", void **, void *, unsigned long long)(&executable, graph, 0));
        }
        if (turn == 1 || turn == 2) OK(DRIVER("cuGraphLaunch", void *, void *)(executable, stream));
        else forward(NULL);
        OK(rnnshimMemcpy(own, got, y, sizeof got));
        const int is_fresh = turn == 0 || memcmp(got, want[turn - 1], sizeof got) != 0;
        printf("%s ", memcmp(got, want[turn], sizeof got) != 0 ? "wrong" : is_fresh ? "right" : "stale");
    }
    OK(cudnnDestroy(handle));
    return 0;
}
