/* Prints the size of an LSTM's weights. With an argument, it leaks them. It is also C++. */
#include <assert.h>
#include <hip/hip_runtime_api.h>
#include <miopen/miopen.h>
#include <stdio.h>

int main(int argc, char **argv) {
    (void)argv;
    miopenHandle_t handle;
    miopenRNNDescriptor_t rnn;
    miopenTensorDescriptor_t x;
    int dims[] = {2, 3}, strides[] = {3, 1};
    size_t bytes;
    void *weights;
    assert(!miopenCreate(&handle) && !miopenCreateRNNDescriptor(&rnn) && !miopenCreateTensorDescriptor(&x));
    assert(!miopenSetTensorDescriptor(x, miopenFloat, 2, dims, strides));
    assert(!miopenSetRNNDescriptor(rnn, 8, 1, miopenRNNlinear, miopenRNNunidirection, miopenLSTM, miopenRNNwithBias,
                                   miopenRNNdefault, miopenFloat));
    assert(!miopenGetRNNParamsSize(handle, rnn, x, &bytes, miopenFloat));
    assert(!hipMalloc(&weights, bytes));
    printf("%zu bytes\n", bytes);
    if (argc == 1) assert(!hipFree(weights));
    assert(!miopenDestroyTensorDescriptor(x) && !miopenDestroyRNNDescriptor(rnn) && !miopenDestroy(handle));
    return 0;
}
