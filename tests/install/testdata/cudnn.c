/* Prints the size of an LSTM's weights. */
#include <assert.h>
#include <cuda_runtime.h>
#include <cudnn.h>
#include <stdio.h>

int main(void) {
    cudnnHandle_t handle;
    cudnnRNNDescriptor_t rnn;
    size_t bytes;
    void *weights;
    assert(!cudnnCreate(&handle) && !cudnnCreateRNNDescriptor(&rnn));
    assert(!cudnnSetRNNDescriptor_v8(rnn, CUDNN_RNN_ALGO_STANDARD, CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS, CUDNN_UNIDIRECTIONAL,
                                     CUDNN_LINEAR_INPUT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_DEFAULT_MATH, 3, 8, 8, 1,
                                     NULL, 0));
    assert(!cudnnGetRNNWeightSpaceSize(handle, rnn, &bytes));
    assert(!cudaMalloc(&weights, bytes));
    printf("%zu bytes\n", bytes);
    assert(!cudaFree(weights) && !cudnnDestroyRNNDescriptor(rnn) && !cudnnDestroy(handle));
    return 0;
}
