/* One mistake in each case, for rnnshim check. A comment of the form "case: stack" marks the line that the stack must
 * begin with. */
#define MAY_LEAK
#include "network.h"

static void leak(void) {
    for (int i = 0; i < 3; i++) {
        void *block;
        OK(rnnshimMalloc(NULL, &block, 100, "gradient")); /* leak: created */
    }
}

static void leak_by_get(void) {
    rnnshimRNNDescriptor_t rnn;
    rnnshimDropoutDescriptor_t dropout;
    OK(rnnshimCreateRNNDescriptor(&rnn));             /* leak_by_get: created */
    OK(rnnshimGetRNNDescriptor(rnn, NULL, &dropout)); /* leak_by_get: transferred */
    OK(rnnshimDestroyRNNDescriptor(rnn));
}

static void leak_by_recurrent_get(void) {
    rnnshimRNNDescriptor_t rnn;
    rnnshimDropoutDescriptor_t dropout;
    OK(rnnshimCreateRNNDescriptor(&rnn));
    OK(rnnshimSetRNNRecurrentDropout(rnn, NULL));     /* leak_by_recurrent_get: created */
    OK(rnnshimGetRNNRecurrentDropout(rnn, &dropout)); /* leak_by_recurrent_get: transferred */
    OK(rnnshimDestroyRNNDescriptor(rnn));
}

static void leak_by_asking(void) {
    rnnshimRNNDescriptor_t rnn;
    rnnshimDropoutDescriptor_t dropout;
    OK(rnnshimCreateRNNDescriptor(&rnn));
    OK(rnnshimGetRNNRecurrentDropout(rnn, &dropout)); /* leak_by_asking: transferred */
    OK(rnnshimDestroyRNNDescriptor(rnn));
}

static void leak_attention(void) {
    rnnshimAttentionDescriptor_t attention;
    OK(rnnshimCreateAttentionDescriptor(&attention)); /* leak_attention: created */
}

static void leak_by_attention_get(void) {
    rnnshimAttentionDescriptor_t attention;
    rnnshimDropoutDescriptor_t dropout;
    OK(rnnshimCreateAttentionDescriptor(&attention));                   /* leak_by_attention_get: created */
    OK(rnnshimGetAttentionDescriptor(attention, NULL, NULL, &dropout)); /* leak_by_attention_get: transferred */
    OK(rnnshimDestroyAttentionDescriptor(attention));
}

static void double_destroy(void) {
    rnnshimHandle_t handle;
    OK(rnnshimCreate(&handle));                    /* double_destroy: created */
    OK(rnnshimDestroy(handle));                    /* double_destroy: destroyed */
    GIVES(DOUBLE_DESTROY, rnnshimDestroy(handle)); /* double_destroy: call */
}

static void use_after_destroy(void) {
    void *block;
    OK(rnnshimMalloc(NULL, &block, 8, NULL));                   /* use_after_destroy: created */
    OK(rnnshimFree(NULL, block));                               /* use_after_destroy: destroyed */
    GIVES(USE_AFTER_DESTROY, rnnshimMemset(NULL, block, 0, 8)); /* use_after_destroy: call */
}

static void wrong_kind(void) {
    rnnshimTensorDescriptor_t tensor;
    OK(rnnshimCreateTensorDescriptor(&tensor));                 /* wrong_kind: created */
    GIVES(WRONG_KIND, rnnshimDestroy((rnnshimHandle_t)tensor)); /* wrong_kind: call */
    OK(rnnshimDestroyTensorDescriptor(tensor));
}

static void unknown_handle(void) {
    GIVES(UNKNOWN_HANDLE, rnnshimDestroyRNNDescriptor((rnnshimRNNDescriptor_t)0x1234)); /* unknown_handle: call */
}

static void not_owner(void) {
    network n;
    network_create(&n, 0);
    GIVES(NOT_OWNER, rnnshimDestroyDropoutDescriptor(n.dropout)); /* not_owner: call */
    network_destroy(&n);
}

static void buffer_overrun(void) {
    network n;
    network_create(&n, 0);
    OK(rnnshimMalloc(NULL, &n.forward.y, 4, "y"));                                            /* buffer_overrun: created */
    GIVES(BUFFER_OVERRUN, rnnshimRNNForward(n.handle, n.rnn, RNNSHIM_INFERENCE, &n.forward)); /* buffer_overrun: call */
    OK(rnnshimFree(NULL, n.forward.y));
    network_destroy(&n);
}

static void failed_call(void) {
    GIVES(BAD_PARAMETER, rnnshimCreate(NULL)); /* failed_call: call */
}

static void no_effect(void) {
    network n;
    rnnshimRNNConfig_t config = network_config();
    config.layers = 1;
    network_create(&n, 0.5);
    OK(rnnshimSetRNNDescriptor(n.rnn, &config, n.dropout));
    OK(rnnshimRNNForward(n.handle, n.rnn, RNNSHIM_TRAINING, &n.forward)); /* no_effect: call */
    network_destroy(&n);
}

static void unfilled_reserve(void) {
    network n;
    network_create(&n, 0);
    OK(rnnshimRNNBackwardData(n.handle, n.rnn, &n.data)); /* unfilled_reserve: call */
    network_destroy(&n);
}

static void clean(void) {
    network n;
    network_create(&n, 0.5);
    train(&n);
    network_destroy(&n);
}

MAIN(CASE(leak), CASE(leak_by_get), CASE(double_destroy), CASE(use_after_destroy), CASE(wrong_kind),
     CASE(unknown_handle), CASE(not_owner), CASE(buffer_overrun), CASE(failed_call), CASE(no_effect),
     CASE(unfilled_reserve), CASE(leak_attention), CASE(leak_by_attention_get), CASE(leak_by_recurrent_get),
     CASE(leak_by_asking), CASE(clean))
