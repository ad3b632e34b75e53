/* A mock of the part of cuDNN that needs no GPU. */
#include "pool.h"

enum { BAD_PARAM = 2000 };

LIFE(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor)
LIFE(cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor)
LIFE(cudnnCreateDropoutDescriptor, cudnnDestroyDropoutDescriptor)
LIFE(cudnnCreateRNNDescriptor, cudnnDestroyRNNDescriptor)
LIFE(cudnnCreateRNNDataDescriptor, cudnnDestroyRNNDataDescriptor)
LIFE(cudnnCreateSeqDataDescriptor, cudnnDestroySeqDataDescriptor)
LIFE(cudnnCreateAttnDescriptor, cudnnDestroyAttnDescriptor)

const char *cudnnGetErrorString(int status) { return status == BAD_PARAM ? "CUDNN_STATUS_BAD_PARAM" : "CUDNN_UNKNOWN_STATUS"; }

int cudnnSetTensor4dDescriptor(block *tensor, int format, int type, int n, int c, int h, int w) { return n > 0 ? 0 : BAD_PARAM; }

int cudnnSetRNNDescriptor_v8(block *rnn, int algo, int cell, int bias, int direction, int input_mode, int type, int precision,
                             int math, int input, int hidden, int projection, int layers, block *dropout, unsigned flags) {
    if (layers <= 0) return BAD_PARAM;
    rnn->slots[0] = dropout;
    return 0;
}

int cudnnGetRNNDescriptor_v8(block *rnn, int *algo, int *cell, int *bias, int *direction, int *input_mode, int *type, int *precision,
                             int *math, int *input, int *hidden, int *projection, int *layers, block **dropout, unsigned *flags) {
    if (dropout) *dropout = rnn->slots[0];
    return 0;
}

int cudnnGetRNNTempSpaceSizes(block *handle, block *rnn, int mode, block *x, size_t *work, size_t *reserve) { return BAD_PARAM; }

static double clip[2];

int cudnnRNNSetClip_v9(block *rnn, int mode, double low, double high) {
    clip[0] = low;
    clip[1] = high;
    return 0;
}

int cudnnRNNGetClip_v9(block *rnn, int *mode, double *low, double *high) {
    *low = clip[0];
    *high = clip[1];
    return 0;
}

int cudnnSetAttnDescriptor(block *attention, unsigned mode, int heads, double scale, int type, int precision, int math, block *inner,
                           block *outer, int q, int k, int v, int qp, int kp, int vp, int op, int qo, int kv, int batch, int beam) {
    return scale == 0.25 && beam == 2 ? 0 : BAD_PARAM;
}

int cudnnGetMultiHeadAttnBuffers(block *handle, block *attention, size_t *weights, size_t *work, size_t *reserve) { return BAD_PARAM; }
