#include <miopen/miopen.h>
#include <stdint.h>

#include "cases.h"

/* Weak, so that the client also links to the drop-in. */
__attribute__((weak)) void mockFillCaches(void (*allocator)(void));

static miopenDropoutDescriptor_t dropout, hidden;
static miopenRNNDescriptor_t rnn;
static size_t bytes;

#define SETTINGS miopenRNNlinear, miopenRNNunidirection, miopenLSTM, miopenRNNwithBias, miopenRNNdefault, miopenFloat
#define GET_DROPOUT(out) miopenGetRNNDescriptor_V2(rnn, 0, 0, out, 0, 0, 0, 0, 0, 0)

static void hiddenLeft(void) {
    OK(miopenCreateRNNDescriptor(&rnn));
    OK(GET_DROPOUT(&hidden));
    OK(miopenSetRNNDescriptor(rnn, 4, 2, SETTINGS));
    OK(GET_DROPOUT(&hidden));
    OK(miopenDestroyRNNDescriptor(rnn));
}

/* The hidden descriptor has the address of one that the caller destroyed. */
static void hiddenDestroyed(void) {
    miopenDropoutDescriptor_t other;
    OK(miopenCreateDropoutDescriptor(&other));
    OK(miopenCreateDropoutDescriptor(&dropout));
    OK(miopenDestroyDropoutDescriptor(dropout));
    OK(miopenDestroyDropoutDescriptor(other));
    OK(miopenCreateRNNDescriptor(&rnn));
    for (int i = 0; i < 3; i++) {
        OK(GET_DROPOUT(&hidden));
        EXPECT(hidden == dropout);
        OK(miopenDestroyDropoutDescriptor(hidden));
        OK(GET_DROPOUT(&hidden));
        OK(miopenSetRNNDescriptor(rnn, 4, 2, SETTINGS));
    }
    OK(miopenDestroyRNNDescriptor(rnn));
}

static void hiddenDestroyedAndNeeded(void) {
    OK(miopenCreateRNNDescriptor(&rnn));
    OK(GET_DROPOUT(&hidden));                   /* hiddenDestroyedAndNeeded: transferred */
    OK(miopenDestroyDropoutDescriptor(hidden)); /* hiddenDestroyedAndNeeded: destroyed */
    OK(miopenGetRNNWorkspaceSize(NULL, rnn, 0, NULL, &bytes));
    OK(miopenGetRNNTrainingReserveSize(NULL, rnn, 0, NULL, &bytes)); /* hiddenDestroyedAndNeeded: call */
    OK(miopenDestroyRNNDescriptor(rnn));
}

/* As MIOpen's own driver does. */
static void ownAndHiddenLeft(void) {
    OK(miopenCreateDropoutDescriptor(&dropout)); /* ownAndHiddenLeft: created */
    OK(miopenCreateRNNDescriptor(&rnn));
    OK(GET_DROPOUT(&hidden));
    OK(miopenSetRNNDescriptor_V2(rnn, 4, 2, dropout, SETTINGS));
    OK(GET_DROPOUT(&hidden));
    OK(miopenDestroyRNNDescriptor(rnn));
}

static void destroyedStep(void) {
    miopenTensorDescriptor_t steps[2];
    OK(miopenCreateTensorDescriptor(&steps[0]));
    OK(miopenCreateTensorDescriptor(&steps[1])); /* destroyedStep: created */
    OK(miopenDestroyTensorDescriptor(steps[1])); /* destroyedStep: destroyed */
    OK(miopenGetRNNWorkspaceSize(NULL, NULL, 1, steps, &bytes));
    OK(miopenGetRNNWorkspaceSize(NULL, NULL, 2, steps, &bytes)); /* destroyedStep: call */
    OK(miopenDestroyTensorDescriptor(steps[0]));
}

static void argumentsArrive(void) {
    OK(miopenSetDropoutDescriptor(NULL, NULL, 0.125f, NULL, 5, UINT64_MAX - 1, true, false, MIOPEN_RNG_PSEUDO_XORWOW));
    OK(miopenRNNBackwardData(0, 0, 2, 0, (void *)4, 0, (void *)6, 0, 0, 0, 0, 0, 0, 0, (void *)14, 0, 0, 0, 0, 0, 0, 0, 0, (void *)23, 24,
                             (void *)25, 26));
}

static void allocate_for_library(void) { OK(hipMalloc(&(void *){0}, 10)); }

/* The library's stream has the address of one that the caller destroyed. */
static void innerCalls(void) {
    miopenHandle_t handle;
    hipStream_t own, libraries;
    hipEvent_t event;
    OK(hipEventCreate(&event));
    OK(hipStreamCreate(&own));
    OK(hipStreamDestroy(own));
    OK(miopenCreate(&handle)); /* innerCalls: created */
    OK(miopenGetStream(handle, &libraries));
    EXPECT(libraries == own);
    OK(hipEventRecord(event, libraries));
    OK(hipEventDestroy(event));
    mockFillCaches(allocate_for_library);
}

MAIN(CASE(hiddenLeft), CASE(hiddenDestroyed), CASE(hiddenDestroyedAndNeeded), CASE(ownAndHiddenLeft), CASE(destroyedStep),
     CASE(argumentsArrive), CASE(innerCalls))
