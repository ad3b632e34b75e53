/* An ordinary MIOpen program, which knows nothing of rnnshim. It prints an LSTM's output. */
#include <hip/hip_runtime_api.h>
#include <miopen/miopen.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 4, BATCH = 2, WIDTH = 3, OUTPUTS = STEPS * BATCH * WIDTH };

#define OK(call) ((call) == 0 ? (void)0 : (fprintf(stderr, "%s failed\n", #call), exit(1)))

static void *upload(size_t bytes) {
    float *values = malloc(bytes);
    void *buffer;
    for (size_t i = 0; i < bytes / sizeof *values; i++) values[i] = (float)(i * 7 % 11) / 11 - 0.4f;
    OK(hipMalloc(&buffer, bytes));
    OK(hipMemcpy(buffer, values, bytes, hipMemcpyHostToDevice));
    free(values);
    return buffer;
}

int main(void) {
    int stepDims[] = {BATCH, WIDTH}, stateDims[] = {1, BATCH, WIDTH};
    miopenTensorDescriptor_t step, state, weights, steps[STEPS];
    miopenRNNDescriptor_t rnn;
    miopenHandle_t handle;
    hipStream_t stream;
    size_t weightBytes, workBytes;
    float y[OUTPUTS];

    OK(hipStreamCreate(&stream));
    OK(miopenCreateWithStream(&handle, stream));
    OK(miopenCreateTensorDescriptor(&step));
    OK(miopenCreateTensorDescriptor(&state));
    OK(miopenCreateTensorDescriptor(&weights));
    OK(miopenSetTensorDescriptor(step, miopenFloat, 2, stepDims, NULL));
    OK(miopenSetTensorDescriptor(state, miopenFloat, 3, stateDims, NULL));
    for (int i = 0; i < STEPS; i++) steps[i] = step;
    OK(miopenCreateRNNDescriptor(&rnn));
    OK(miopenSetRNNDescriptor(rnn, WIDTH, 1, miopenRNNlinear, miopenRNNunidirection, miopenLSTM, miopenRNNwithBias, miopenRNNdefault, miopenFloat));
    OK(miopenGetRNNParamsDescriptor(handle, rnn, step, weights, miopenFloat));
    OK(miopenGetRNNParamsSize(handle, rnn, step, &weightBytes, miopenFloat));
    OK(miopenGetRNNWorkspaceSize(handle, rnn, STEPS, steps, &workBytes));

    void *x = upload(sizeof y), *out = upload(sizeof y), *w = upload(weightBytes), *work = upload(workBytes);
    OK(miopenRNNForwardInference(handle, rnn, STEPS, steps, x, state, NULL, state, NULL, weights, w, steps, out, state, NULL, state, NULL, work, workBytes));
    OK(hipStreamSynchronize(stream));
    OK(hipMemcpy(y, out, sizeof y, hipMemcpyDeviceToHost));
    for (int i = 0; i < OUTPUTS; i++) printf("%.9g\n", y[i]);

    OK(hipFree(x) || hipFree(out) || hipFree(w) || hipFree(work));
    OK(miopenDestroyTensorDescriptor(step) || miopenDestroyTensorDescriptor(state) || miopenDestroyTensorDescriptor(weights));
    OK(miopenDestroyRNNDescriptor(rnn) || miopenDestroy(handle) || hipStreamDestroy(stream));
    return 0;
}
