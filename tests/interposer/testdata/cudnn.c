/* Needs no GPU, so it runs on the mock and on the real cuDNN alike. */
#define _GNU_SOURCE
#include <cudnn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cases.h"

static cudnnTensorDescriptor_t tensor;
static cudnnDropoutDescriptor_t dropout;
static cudnnRNNDescriptor_t rnn;

static cudnnStatus_t set_rnn(int layers, cudnnDropoutDescriptor_t lent) {
    return cudnnSetRNNDescriptor_v8(rnn, CUDNN_RNN_ALGO_STANDARD, CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS, CUDNN_UNIDIRECTIONAL,
                                    CUDNN_LINEAR_INPUT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_DEFAULT_MATH, 3, 5, 5, layers, lent, 0);
}

#define GET_DROPOUT(out) cudnnGetRNNDescriptor_v8(rnn, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, out, 0)
#define SET_TENSOR(t, n) cudnnSetTensor4dDescriptor(t, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, n, 2, 3, 4)

static void clean(void) {
    cudnnDropoutDescriptor_t got;
    cudnnRNNClipMode_t mode;
    double low, high;
    for (int i = 0; i < 3; i++) {
        OK(cudnnCreateDropoutDescriptor(&dropout));
        OK(cudnnCreateRNNDescriptor(&rnn));
        OK(set_rnn(2, dropout));
        OK(GET_DROPOUT(&got));
        EXPECT(got == dropout);
        OK(cudnnRNNSetClip_v9(rnn, CUDNN_RNN_CLIP_MINMAX, -0.1, 0.7));
        OK(cudnnRNNGetClip_v9(rnn, &mode, &low, &high));
        EXPECT(low == -0.1 && high == 0.7);
        OK(cudnnDestroyDropoutDescriptor(dropout));
        OK(GET_DROPOUT(NULL));
        OK(set_rnn(2, NULL));
        OK(GET_DROPOUT(&got));
        OK(cudnnDestroyRNNDescriptor(rnn));
        OK(cudnnDestroyTensorDescriptor(NULL));
    }
}

static void leak(void) {
    for (int i = 0; i < 20000; i++) OK(cudnnCreateTensorDescriptor(&tensor)); /* leak: created */
}

static void leakOfEachKind(void) {
    OK(cudnnCreateTensorDescriptor(&tensor));
    OK(cudnnCreateFilterDescriptor(&(cudnnFilterDescriptor_t){0}));
    OK(cudnnCreateRNNDataDescriptor(&(cudnnRNNDataDescriptor_t){0}));
    OK(cudnnCreateDropoutDescriptor(&dropout));
    OK(cudnnCreateRNNDescriptor(&rnn));
    OK(set_rnn(2, dropout));
}

static void leakOfAttention(void) {
    OK(cudnnCreateAttnDescriptor(&(cudnnAttnDescriptor_t){0})); /* leakOfAttention: created */
}

static void leakOfSeqData(void) {
    OK(cudnnCreateSeqDataDescriptor(&(cudnnSeqDataDescriptor_t){0})); /* leakOfSeqData: created */
}

static void leakAtReusedAddress(void) {
    for (int i = 0; i < 20000; i++) {
        OK(cudnnCreateTensorDescriptor(&tensor));
        OK(cudnnDestroyTensorDescriptor(tensor));
    }
    OK(cudnnCreateTensorDescriptor(&tensor)); /* leakAtReusedAddress: created */
    OK(SET_TENSOR(tensor, 1));
}

static void doubleDestroy(void) {
    OK(setrlimit(RLIMIT_CORE, &(struct rlimit){0}));
    OK(cudnnCreateDropoutDescriptor(&dropout)); /* doubleDestroy: created */
    OK(cudnnDestroyDropoutDescriptor(dropout)); /* doubleDestroy: destroyed */
    cudnnDestroyDropoutDescriptor(dropout);     /* doubleDestroy: call */
}

static void useAfterDestroy(void) {
    OK(cudnnCreateTensorDescriptor(&tensor));          /* useAfterDestroy: created */
    OK(cudnnDestroyTensorDescriptor(tensor));          /* useAfterDestroy: destroyed */
    for (int i = 0; i < 3; i++) SET_TENSOR(tensor, 0); /* useAfterDestroy: call */
    _exit(0);                                          /* the library may have written to freed memory */
}

static void wrongKind(void) {
    OK(cudnnCreateRNNDescriptor(&rnn));                /* wrongKind: created */
    SET_TENSOR((cudnnTensorDescriptor_t)rnn, 0);       /* wrongKind: call */
    OK(cudnnDestroyRNNDescriptor(rnn));
}

static void wrongDestroy(void) {
    OK(cudnnCreateTensorDescriptor(&tensor));
    cudnnDestroyDropoutDescriptor((cudnnDropoutDescriptor_t)tensor);
}

static void failedCall(void) {
    OK(cudnnCreateTensorDescriptor(&tensor));                /* failedCall: created */
    EXPECT(SET_TENSOR(tensor, 0) == CUDNN_STATUS_BAD_PARAM); /* failedCall: call */
    OK(cudnnDestroyTensorDescriptor(tensor));
}

/* The new descriptor is likely to have the lost one's address. */
static void lostBorrow(void) {
    size_t work, reserve;
    OK(cudnnCreateRNNDescriptor(&rnn));
    OK(cudnnCreateDropoutDescriptor(&dropout)); /* lostBorrow: created */
    OK(set_rnn(2, dropout));
    OK(cudnnDestroyDropoutDescriptor(dropout)); /* lostBorrow: destroyed */
    OK(cudnnCreateDropoutDescriptor(&dropout));
    cudnnGetRNNTempSpaceSizes(NULL, rnn, CUDNN_FWD_MODE_TRAINING, NULL, &work, &reserve); /* lostBorrow: call */
    OK(cudnnDestroyDropoutDescriptor(dropout));
    OK(cudnnDestroyRNNDescriptor(rnn));
}

static void refusedSetKeepsTheBorrow(void) {
    OK(cudnnCreateRNNDescriptor(&rnn));
    OK(cudnnCreateDropoutDescriptor(&dropout));
    OK(set_rnn(2, dropout));
    EXPECT(set_rnn(0, NULL) == CUDNN_STATUS_BAD_PARAM);
    OK(cudnnDestroyDropoutDescriptor(dropout));
    OK(GET_DROPOUT(&dropout));
    OK(cudnnDestroyRNNDescriptor(rnn));
}

static void lostSecondBorrow(void) {
    cudnnAttnDescriptor_t attention;
    size_t bytes;
    OK(cudnnCreateAttnDescriptor(&attention));
    OK(cudnnCreateDropoutDescriptor(&dropout));
    OK(cudnnSetAttnDescriptor(attention, 0, 2, 0.25, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_DEFAULT_MATH, NULL, dropout, 4, 4, 4, 0,
                              0, 0, 0, 3, 3, 1, 2));
    OK(cudnnDestroyDropoutDescriptor(dropout));
    cudnnGetMultiHeadAttnBuffers(NULL, attention, &bytes, &bytes, &bytes);
    OK(cudnnDestroyAttnDescriptor(attention));
}

static void *churn(void *unused) {
    for (int i = 0; i < 5000; i++) {
        cudnnTensorDescriptor_t own;
        OK(cudnnCreateTensorDescriptor(&own));
        OK(SET_TENSOR(own, 1));
        OK(cudnnDestroyTensorDescriptor(own));
    }
    return unused;
}

static void in_child(void (*work)(void)) {
    int status;
    if (fork() == 0) {
        alarm(10);
        work();
        exit(0);
    }
    EXPECT(wait(&status) > 0 && status == 0);
}

static void idle(void) {}
static void destroy_inherited(void) { OK(cudnnDestroyTensorDescriptor(tensor)); }
static void leak_filter(void) { OK(cudnnCreateFilterDescriptor(&(cudnnFilterDescriptor_t){0})); /* forkedWorkers: created */ }

static void forkedWorkers(void) {
    pthread_t threads[3];
    OK(cudnnCreateTensorDescriptor(&tensor));
    for (int i = 0; i < 3; i++) OK(pthread_create(&threads[i], NULL, churn, NULL));
    for (int i = 0; i < 5; i++) {
        in_child(idle);
        in_child(destroy_inherited);
        in_child(leak_filter);
    }
    for (int i = 0; i < 3; i++) OK(pthread_join(threads[i], NULL));
    OK(SET_TENSOR(tensor, 1));
    OK(cudnnDestroyTensorDescriptor(tensor));
}

static void leave(int signal) { exit(signal == SIGPROF ? 0 : 1); }

static void call_until_signalled(void) {
    signal(SIGPROF, leave);
    OK(SET_TENSOR(tensor, 1));
    OK(setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 1000}, NULL));
    for (;;) OK(SET_TENSOR(tensor, 1));
}

/* The interposer's exit handler would wait for ever if the signal came while its lock was held. */
static void exitInSignalHandler(void) {
    OK(cudnnCreateTensorDescriptor(&tensor));
    for (int i = 0; i < 50; i++) in_child(call_until_signalled);
    OK(cudnnDestroyTensorDescriptor(tensor));
}

MAIN(CASE(clean), CASE(leak), CASE(leakOfEachKind), CASE(leakAtReusedAddress), CASE(doubleDestroy), CASE(useAfterDestroy),
     CASE(wrongKind), CASE(wrongDestroy), CASE(failedCall), CASE(lostBorrow), CASE(refusedSetKeepsTheBorrow), CASE(lostSecondBorrow),
     CASE(leakOfAttention), CASE(leakOfSeqData), CASE(forkedWorkers), CASE(exitInSignalHandler))
