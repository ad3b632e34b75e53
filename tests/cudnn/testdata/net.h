/* A small two-layer network with all its buffers, for a test to bend. */
#ifndef NET_H
#define NET_H

#include "client.h"

enum { STEPS = 4, BATCH = 3, WIDTH = 5, LAYERS = 2, DATA = STEPS * BATCH * WIDTH, STATE = LAYERS * BATCH * WIDTH };

static const int ragged[BATCH] = {STEPS, 2, 3};

typedef struct {
    cudnnRNNDescriptor_t rnn;
    cudnnRNNDataDescriptor_t x_desc, y_desc;
    cudnnTensorDescriptor_t h_desc, c_desc;
    int32_t *lengths;
    float *x, *y, *dx, *dy, *hx, *hy, *cx, *cy, *w, *dw;
    void *work, *reserve;
    size_t w_bytes, work_bytes, reserve_bytes;
} net;

static inline cudnnStatus_t set_rnn(cudnnRNNDescriptor_t rnn, cudnnRNNMode_t cell, cudnnDropoutDescriptor_t dropout) {
    return cudnnSetRNNDescriptor_v8(rnn, CUDNN_RNN_ALGO_STANDARD, cell, CUDNN_RNN_DOUBLE_BIAS, CUDNN_UNIDIRECTIONAL,
                                    CUDNN_LINEAR_INPUT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_DEFAULT_MATH, WIDTH, WIDTH,
                                    WIDTH, LAYERS, dropout, CUDNN_RNN_PADDED_IO_ENABLED);
}

static inline cudnnStatus_t get_dropout(cudnnRNNDescriptor_t rnn, cudnnDropoutDescriptor_t *dropout) {
    return cudnnGetRNNDescriptor_v8(rnn, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, dropout, NULL);
}

static inline cudnnStatus_t set_data(cudnnRNNDataDescriptor_t desc, const int *lengths, void *fill) {
    return cudnnSetRNNDataDescriptor(desc, CUDNN_DATA_FLOAT, CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED, STEPS, BATCH, WIDTH,
                                     lengths, fill);
}

static inline void describe(net *n, cudnnRNNMode_t cell, cudnnDropoutDescriptor_t dropout) {
    const int dims[] = {LAYERS, BATCH, WIDTH}, strides[] = {BATCH * WIDTH, WIDTH, 1};
    OK(cudnnCreateRNNDescriptor(&n->rnn));
    OK(cudnnCreateRNNDataDescriptor(&n->x_desc));
    OK(cudnnCreateRNNDataDescriptor(&n->y_desc));
    OK(set_rnn(n->rnn, cell, dropout));
    OK(set_data(n->x_desc, ragged, NULL));
    OK(set_data(n->y_desc, ragged, NULL));
    OK(cudnnSetTensorNdDescriptor(n->h_desc = new_tensor(), CUDNN_DATA_FLOAT, 3, dims, strides));
    OK(cudnnSetTensorNdDescriptor(n->c_desc = new_tensor(), CUDNN_DATA_FLOAT, 3, dims, strides));
}

static inline void destroy_descriptors(net *n) {
    OK(cudnnDestroyRNNDescriptor(n->rnn));
    OK(cudnnDestroyRNNDataDescriptor(n->x_desc));
    OK(cudnnDestroyRNNDataDescriptor(n->y_desc));
    OK(cudnnDestroyTensorDescriptor(n->h_desc));
    OK(cudnnDestroyTensorDescriptor(n->c_desc));
}

static inline net open_net(cudnnRNNMode_t cell, cudnnDropoutDescriptor_t dropout) {
    net n = {0};
    describe(&n, cell, dropout);
    OK(cudnnGetRNNWeightSpaceSize(handle, n.rnn, &n.w_bytes));
    OK(cudnnGetRNNTempSpaceSizes(handle, n.rnn, CUDNN_FWD_MODE_TRAINING, n.x_desc, &n.work_bytes, &n.reserve_bytes));
    n.lengths = filled(sizeof ragged, 0);
    CUDA(cudaMemcpy(n.lengths, ragged, sizeof ragged, cudaMemcpyHostToDevice));
    n.x = noise(DATA), n.dy = noise(DATA), n.hx = noise(STATE), n.cx = noise(STATE);
    n.y = filled(DATA * sizeof(float), 0xff), n.dx = filled(DATA * sizeof(float), 0xff);
    n.hy = filled(STATE * sizeof(float), 0xff), n.cy = filled(STATE * sizeof(float), 0xff);
    n.w = noise(n.w_bytes / sizeof(float)), n.dw = filled(n.w_bytes, 0);
    n.work = filled(n.work_bytes, 0), n.reserve = filled(n.reserve_bytes, 0);
    return n;
}

/* Frees a buffer and leaves NULL in its place. */
#define DROP(buffer) (CUDA(cudaFree(buffer)), (buffer) = NULL)

static inline void close_net(net *n) {
    void *buffers[] = {n->lengths, n->x, n->y, n->dx, n->dy, n->hx, n->hy, n->cx, n->cy, n->w, n->dw, n->work, n->reserve};
    for (size_t i = 0; i < COUNT(buffers); i++) CUDA(cudaFree(buffers[i]));
    destroy_descriptors(n);
}

static inline cudnnStatus_t forward_as(net *n, cudnnForwardMode_t mode) {
    return cudnnRNNForward(handle, n->rnn, mode, n->lengths, n->x_desc, n->x, n->y_desc, n->y, n->h_desc, n->hx, n->hy, n->c_desc,
                           n->cx, n->cy, n->w_bytes, n->w, n->work_bytes, n->work, n->reserve_bytes, n->reserve);
}

static inline cudnnStatus_t forward(net *n) { return forward_as(n, CUDNN_FWD_MODE_TRAINING); }

static inline cudnnStatus_t backward_data(net *n) {
    return cudnnRNNBackwardData_v8(handle, n->rnn, n->lengths, n->y_desc, n->y, n->dy, n->x_desc, n->dx, n->h_desc, n->hx, NULL,
                                   NULL, n->c_desc, n->cx, NULL, NULL, n->w_bytes, n->w, n->work_bytes, n->work, n->reserve_bytes,
                                   n->reserve);
}

static inline cudnnStatus_t backward_weights(net *n, cudnnWgradMode_t mode) {
    return cudnnRNNBackwardWeights_v8(handle, n->rnn, mode, n->lengths, n->x_desc, n->x, n->h_desc, n->hx, n->y_desc, n->y,
                                      n->w_bytes, n->dw, n->work_bytes, n->work, n->reserve_bytes, n->reserve);
}

static inline void train(net *n) {
    OK(forward(n));
    OK(backward_data(n));
    OK(backward_weights(n, CUDNN_WGRAD_MODE_ADD));
}

/* Requires the results that an unbent network gives, and closes the bent one. */
static inline void close_as_plain(net *n, cudnnRNNMode_t cell, cudnnDropoutDescriptor_t dropout) {
    net plain = open_net(cell, dropout);
    train(&plain);
    REQUIRE(element(plain.y, 0) != 0 && element(plain.dx, 0) != 0 && element(plain.dw, 0) != 0);
    REQUIRE(same(plain.y, n->y, DATA) && same(plain.dx, n->dx, DATA));
    REQUIRE(same(plain.dw, n->dw, plain.w_bytes / sizeof(float)));
    close_net(&plain);
    close_net(n);
}

/* Gives the address of a matrix, or of a bias, and asks for nothing of the other. */
static inline float *weight_at(net *n, int is_bias, int layer, int id, cudnnTensorDescriptor_t desc) {
    void *addr = &addr;
    if (is_bias) OK(cudnnGetRNNWeightParams(handle, n->rnn, layer, n->w_bytes, n->w, id, NULL, NULL, desc, &addr));
    if (!is_bias) OK(cudnnGetRNNWeightParams(handle, n->rnn, layer, n->w_bytes, n->w, id, desc, &addr, NULL, NULL));
    return addr;
}

/* A dropout descriptor with rate 0.5 and a states buffer. */
typedef struct {
    cudnnDropoutDescriptor_t desc;
    void *states;
} seeded;

static inline seeded open_seeded(void) {
    seeded s = {new_dropout(), filled(states_size(), 0)};
    OK(cudnnSetDropoutDescriptor(s.desc, handle, 0.5f, s.states, states_size(), 7));
    return s;
}

static inline void close_seeded(seeded s) {
    OK(cudnnDestroyDropoutDescriptor(s.desc));
    CUDA(cudaFree(s.states));
}

/* Gives the next mask of 64 elements, a bit for each one that is kept. */
static inline uint64_t next_mask(cudnnDropoutDescriptor_t dropout) {
    cudnnTensorDescriptor_t desc = new_tensor();
    size_t bytes;
    OK(cudnnSetTensor4dDescriptor(desc, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 1, 8, 8));
    OK(cudnnDropoutGetReserveSpaceSize(desc, &bytes));
    float *x = noise(64), *reserve = filled(bytes, 0);
    OK(cudnnDropoutForward(handle, dropout, desc, x, desc, x, reserve, bytes));
    uint64_t mask = 0;
    for (int i = 0; i < 64; i++) mask = mask << 1 | (element(x, i) != 0);
    DROP(x), DROP(reserve);
    OK(cudnnDestroyTensorDescriptor(desc));
    return mask;
}

#endif
