/* Gives compute calls memory that the runtime did not allocate. */
#include <cudnn.h>
#include <rnnshim.h>

#include "either.h"

static float x[4], y[4];
static uint64_t reserve[32], host_states[1024];

static void drop(void *states) {
    cudnnHandle_t handle;
    cudnnTensorDescriptor_t shape;
    cudnnDropoutDescriptor_t dropout;
    EXPECT(!cudnnCreate(&handle) && !cudnnCreateTensorDescriptor(&shape) && !cudnnCreateDropoutDescriptor(&dropout));
    EXPECT(!cudnnSetTensor4dDescriptor(shape, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 1, 1, 4));
    EXPECT(!cudnnSetDropoutDescriptor(dropout, handle, 0.5f, states, sizeof host_states, 1));
    EXPECT(!cudnnDropoutForward(handle, dropout, shape, x, shape, y, reserve, sizeof reserve)); /* beside_runtime: call */
    EXPECT(!cudnnDestroyDropoutDescriptor(dropout) && !cudnnDestroyTensorDescriptor(shape) && !cudnnDestroy(handle));
}

static void beside_runtime(void) {
    void *block;
    OK(Malloc(&block, sizeof host_states));
    drop(block);
    OK(Free(block));
}

static void no_runtime(void) { drop(host_states); }

static void own_api(void) {
    rnnshimHandle_t handle;
    rnnshimTensorDescriptor_t shape;
    rnnshimDropoutDescriptor_t dropout;
    OK(DeviceSynchronize());
    const int64_t length = 4;
    EXPECT(!rnnshimCreate(&handle) && !rnnshimCreateTensorDescriptor(&shape) && !rnnshimCreateDropoutDescriptor(&dropout));
    EXPECT(!rnnshimSetTensorDescriptor(shape, RNNSHIM_FLOAT32, 1, &length, NULL));
    const rnnshimDropoutArgs_t args = {.structSize = sizeof args, .inputDesc = shape, .input = x, .outputDesc = shape, .output = y};
    EXPECT(!rnnshimDropoutForward(handle, dropout, &args));
    EXPECT(!rnnshimDestroyDropoutDescriptor(dropout) && !rnnshimDestroyTensorDescriptor(shape) && !rnnshimDestroy(handle));
}

MAIN(CASE(beside_runtime), CASE(no_runtime), CASE(own_api))
