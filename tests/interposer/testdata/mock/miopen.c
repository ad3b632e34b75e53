/* A mock of MIOpen, with its hidden dropout descriptors. It also calls watched functions itself, in each way that a
 * library might. */
#include <stdint.h>

#include "pool.h"

enum { BAD_PARM = 3 };

int hipMalloc(void **out, size_t bytes);
int hipFree(void *memory);
int hipStreamCreate(void **out);
int hipStreamDestroy(void *stream);

LIFE(miopenCreateTensorDescriptor, miopenDestroyTensorDescriptor)
LIFE(miopenCreateDropoutDescriptor, miopenDestroyDropoutDescriptor)

const char *miopenGetErrorString(int status) { return status == BAD_PARM ? "miopenStatusBadParm" : "Unknown error status"; }

int miopenCreate(block **handle) {
    take(handle);
    return hipStreamCreate(&(*handle)->slots[0]);
}

int miopenDestroy(block *handle) {
    hipStreamDestroy(handle->slots[0]);
    return give_back(handle);
}

int miopenGetStream(block *handle, void **stream) {
    *stream = handle->slots[0];
    return 0;
}

int miopenCreateRNNDescriptor(block **rnn) {
    take(rnn);
    return take((block **)&(*rnn)->slots[0]);
}

int miopenDestroyRNNDescriptor(block *rnn) { return give_back(rnn); }

int miopenSetRNNDescriptor(block *rnn, int hidden, int layers, int input, int direction, int cell, int bias, int algo, int type) {
    return miopenCreateDropoutDescriptor((block **)&rnn->slots[0]);
}

int miopenSetRNNDescriptor_V2(block *rnn, int hidden, int layers, block *dropout, int input, int direction, int cell, int bias,
                              int algo, int type) {
    rnn->slots[0] = dropout;
    return 0;
}

int miopenGetRNNDescriptor_V2(block *rnn, int *hidden, int *layers, block **dropout, int *input, int *direction, int *cell, int *bias,
                              int *algo, int *type) {
    *dropout = rnn->slots[0];
    return 0;
}

int miopenGetRNNWorkspaceSize(block *handle, block *rnn, int steps, block **x, size_t *bytes) { return 0; }
int miopenGetRNNTrainingReserveSize(block *handle, block *rnn, int steps, block **x, size_t *bytes) { return 0; }

int miopenSetDropoutDescriptor(block *dropout, block *handle, float rate, void *states, size_t bytes, unsigned long long seed,
                               bool use_mask, bool evolve, int generator) {
    return rate == 0.125f && bytes == 5 && seed == UINT64_MAX - 1 && use_mask && !evolve ? 0 : BAD_PARM;
}

/* The call with the most arguments. It succeeds if its last ones are their own positions. */
typedef uintptr_t word;
int miopenRNNBackwardData(word a0, word a1, int a2, word a3, word a4, word a5, word a6, word a7, word a8, word a9, word a10, word a11,
                          word a12, word a13, word a14, word a15, word a16, word a17, word a18, word a19, word a20, word a21,
                          word a22, word a23, word a24, word a25, word a26) {
    return a4 == 4 && a6 == 6 && a14 == 14 && a23 == 23 && a24 == 24 && a25 == 25 && a26 == 26 ? 0 : BAD_PARM;
}

static void *fill_cache(void *cache) {
    hipFree(&(block){0}); /* fails */
    hipMalloc(cache, 100);
    return NULL;
}

/* Stands for a call that is not watched, such as a convolution. */
void mockFillCaches(void (*allocator)(void)) {
    static void *caches[2];
    pthread_t thread;
    pthread_create(&thread, NULL, fill_cache, &caches[0]);
    pthread_join(thread, NULL);
    allocator();
    fill_cache(&caches[1]);
}
