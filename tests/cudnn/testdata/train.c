/* Trains an LSTM with nothing but cuDNN and the CUDA runtime. Prints each epoch's loss, then the weights. */
#include "client.h"
#include "task.h"

static cudnnRNNDataDescriptor_t new_data(int width, const int *lengths) {
    cudnnRNNDataDescriptor_t desc;
    OK(cudnnCreateRNNDataDescriptor(&desc));
    OK(cudnnSetRNNDataDescriptor(desc, CUDNN_DATA_FLOAT, CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED, STEPS, BATCH, width, lengths, NULL));
    return desc;
}

static void initialise(cudnnRNNDescriptor_t rnn, size_t bytes, void *weights) {
    cudnnTensorDescriptor_t matrix_desc = new_tensor(), bias_desc = new_tensor();
    for (int layer = 0; layer < LAYERS; layer++) {
        for (int id = 0; id < 2 * GATES; id++) {
            void *matrix, *bias;
            cudnnDataType_t type;
            int rank, dims[3], strides[3];
            float values[HIDDEN * HIDDEN];
            OK(cudnnGetRNNWeightParams(handle, rnn, layer, bytes, weights, id, matrix_desc, &matrix, bias_desc, &bias));
            OK(cudnnGetTensorNdDescriptor(matrix_desc, 3, &type, &rank, dims, strides));
            for (int i = 0; i < dims[1] * dims[2]; i++) values[i] = initial_weight(layer, id, i);
            CUDA(cudaMemcpy(matrix, values, dims[1] * dims[2] * sizeof(float), cudaMemcpyHostToDevice));
            CUDA(cudaMemset(bias, 0, HIDDEN * sizeof(float)));
        }
    }
    OK(cudnnDestroyTensorDescriptor(matrix_desc));
    OK(cudnnDestroyTensorDescriptor(bias_desc));
}

int main(void) {
    OK(cudnnCreate(&handle));
    void *states = filled(states_size(), 0);
    cudnnDropoutDescriptor_t dropout = new_dropout();
    OK(cudnnSetDropoutDescriptor(dropout, handle, DROPOUT, states, states_size(), SEED));
    cudnnRNNDescriptor_t rnn;
    OK(cudnnCreateRNNDescriptor(&rnn));
    OK(cudnnSetRNNDescriptor_v8(rnn, CUDNN_RNN_ALGO_STANDARD, CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS, CUDNN_UNIDIRECTIONAL,
                                CUDNN_LINEAR_INPUT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_DEFAULT_MATH, INPUT, HIDDEN, HIDDEN,
                                LAYERS, dropout, CUDNN_RNN_PADDED_IO_DISABLED));
    const int lengths[BATCH] = {STEPS, STEPS, STEPS, STEPS}, state_dims[] = {LAYERS, BATCH, HIDDEN};
    cudnnRNNDataDescriptor_t x_desc = new_data(INPUT, lengths), y_desc = new_data(HIDDEN, lengths);
    cudnnTensorDescriptor_t state = new_tensor();
    OK(cudnnSetTensorNdDescriptorEx(state, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 3, state_dims));

    size_t w_bytes, work_bytes, reserve_bytes;
    OK(cudnnGetRNNWeightSpaceSize(handle, rnn, &w_bytes));
    OK(cudnnGetRNNTempSpaceSizes(handle, rnn, CUDNN_FWD_MODE_TRAINING, x_desc, &work_bytes, &reserve_bytes));
    float host_x[X_COUNT], host_y[Y_COUNT], host_dy[Y_COUNT], *host_w = malloc(w_bytes), *host_dw = malloc(w_bytes);
    for (int i = 0; i < X_COUNT; i++) host_x[i] = input_at(i);
    void *x = upload(host_x, X_COUNT), *dx = filled(sizeof host_x, 0), *y = filled(sizeof host_y, 0), *dy = filled(sizeof host_y, 0);
    void *w = filled(w_bytes, 0xff), *dw = filled(w_bytes, 0), *work = filled(work_bytes, 0), *reserve = filled(reserve_bytes, 0);
    initialise(rnn, w_bytes, w);
    CUDA(cudaMemcpy(host_w, w, w_bytes, cudaMemcpyDeviceToHost));

    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        OK(cudnnRNNForward(handle, rnn, CUDNN_FWD_MODE_TRAINING, NULL, x_desc, x, y_desc, y, state, NULL, NULL, state, NULL, NULL,
                           w_bytes, w, work_bytes, work, reserve_bytes, reserve));
        CUDA(cudaMemcpy(host_y, y, sizeof host_y, cudaMemcpyDeviceToHost));
        report_loss(host_y, host_dy);
        CUDA(cudaMemcpy(dy, host_dy, sizeof host_dy, cudaMemcpyHostToDevice));
        OK(cudnnRNNBackwardData_v8(handle, rnn, NULL, y_desc, y, dy, x_desc, dx, state, NULL, NULL, NULL, state, NULL, NULL, NULL,
                                   w_bytes, w, work_bytes, work, reserve_bytes, reserve));
        CUDA(cudaMemset(dw, 0, w_bytes));
        OK(cudnnRNNBackwardWeights_v8(handle, rnn, CUDNN_WGRAD_MODE_ADD, NULL, x_desc, x, state, NULL, y_desc, y, w_bytes, dw,
                                      work_bytes, work, reserve_bytes, reserve));
        CUDA(cudaMemcpy(host_dw, dw, w_bytes, cudaMemcpyDeviceToHost));
        descend(host_w, host_dw, w_bytes / sizeof(float));
        CUDA(cudaMemcpy(w, host_w, w_bytes, cudaMemcpyHostToDevice));
    }
    report_weights(host_w, w_bytes / sizeof(float));

    void *buffers[] = {states, x, dx, y, dy, w, dw, work, reserve};
    for (size_t i = 0; i < COUNT(buffers); i++) CUDA(cudaFree(buffers[i]));
    free(host_w);
    free(host_dw);
    OK(cudnnDestroyTensorDescriptor(state));
    OK(cudnnDestroyRNNDataDescriptor(x_desc));
    OK(cudnnDestroyRNNDataDescriptor(y_desc));
    OK(cudnnDestroyRNNDescriptor(rnn));
    OK(cudnnDestroyDropoutDescriptor(dropout));
    OK(cudnnDestroy(handle));
    return 0;
}
