#include "network.h"

static rnnshimStatus_t set(rnnshimRNNDescriptor_t rnn, rnnshimDropoutDescriptor_t dropout) {
    rnnshimRNNConfig_t config = network_config();
    return rnnshimSetRNNDescriptor(rnn, &config, dropout);
}

static rnnshimRNNDescriptor_t new_rnn(rnnshimDropoutDescriptor_t dropout) {
    rnnshimRNNDescriptor_t rnn;
    OK(rnnshimCreateRNNDescriptor(&rnn));
    OK(set(rnn, dropout));
    return rnn;
}

static rnnshimDropoutDescriptor_t new_dropout(void) {
    rnnshimDropoutDescriptor_t dropout;
    OK(rnnshimCreateDropoutDescriptor(&dropout));
    return dropout;
}

static rnnshimDropoutDescriptor_t get(rnnshimRNNDescriptor_t rnn) {
    rnnshimDropoutDescriptor_t dropout;
    OK(rnnshimGetRNNDescriptor(rnn, NULL, &dropout));
    return dropout;
}

static rnnshimOwnership_t hold(rnnshimRNNDescriptor_t rnn) {
    rnnshimOwnership_t ownership;
    OK(rnnshimGetRNNDropoutOwnership(rnn, &ownership));
    return ownership;
}

static const void *owner(const void *object) {
    const void *found;
    OK(rnnshimGetOwner(object, &found));
    return found;
}

static void set_twice(void) {
    rnnshimRNNDescriptor_t rnn = new_rnn(NULL);
    OK(set(rnn, NULL));
    CHECK(live(RNNSHIM_KIND_RNN) == 1 && live(RNNSHIM_KIND_DROPOUT) == 1 && live(RNNSHIM_KIND_ALL) == 2);
    CHECK(hold(rnn) == RNNSHIM_OWNED && owner(rnn) == NULL);
    OK(rnnshimDestroyRNNDescriptor(rnn));
}

static void get_outlives_its_rnn(void) {
    rnnshimRNNDescriptor_t first;
    OK(rnnshimCreateRNNDescriptor(&first));
    rnnshimDropoutDescriptor_t dropout = get(first);
    OK(rnnshimDestroyRNNDescriptor(first));
    CHECK(live(RNNSHIM_KIND_DROPOUT) == 1);

    network n;
    network_create(&n, 0);
    OK(set(n.rnn, dropout));
    train(&n);
    network_destroy(&n);
    OK(rnnshimDestroyDropoutDescriptor(dropout));
}

static void get_twice(void) {
    rnnshimRNNDescriptor_t rnn = new_rnn(NULL);
    rnnshimDropoutDescriptor_t dropout = get(rnn);
    CHECK(get(rnn) == dropout && hold(rnn) == RNNSHIM_BORROWED && owner(dropout) == NULL);
    OK(rnnshimDestroyRNNDescriptor(rnn));
    OK(rnnshimDestroyDropoutDescriptor(dropout));
}

static void get_without_asking(void) {
    rnnshimRNNDescriptor_t rnn = new_rnn(NULL);
    rnnshimRNNConfig_t config = RNNSHIM_RNN_CONFIG_INIT;
    OK(rnnshimGetRNNDescriptor(rnn, &config, NULL));
    CHECK(config.hiddenSize == HIDDEN && hold(rnn) == RNNSHIM_OWNED);
    OK(rnnshimDestroyRNNDescriptor(rnn));
}

static void dropout_destroyed_first(void) {
    network n;
    size_t bytes;
    network_create(&n, 0.5);
    OK(rnnshimDestroyDropoutDescriptor(get(n.rnn)));
    CHECK(hold(n.rnn) == RNNSHIM_LOST);
    GIVES(USE_AFTER_DESTROY, infer(&n));
    GIVES(USE_AFTER_DESTROY, rnnshimGetRNNTempSizes(n.rnn, RNNSHIM_TRAINING, n.forward.xDesc, &bytes, NULL));
    GIVES(USE_AFTER_DESTROY, rnnshimGetRNNDescriptor(n.rnn, NULL, &n.dropout));
    OK(rnnshimGetRNNWeightSize(n.rnn, &bytes));
    OK(set(n.rnn, NULL));
    OK(infer(&n));
    network_destroy(&n);
}

static void shared_by_two(void) {
    rnnshimDropoutDescriptor_t dropout = new_dropout();
    rnnshimRNNDescriptor_t a = new_rnn(dropout), b = new_rnn(dropout);
    CHECK(live(RNNSHIM_KIND_DROPOUT) == 1 && get(a) == dropout);
    OK(rnnshimDestroyRNNDescriptor(a));
    CHECK(hold(b) == RNNSHIM_BORROWED && get(b) == dropout);
    OK(rnnshimDestroyRNNDescriptor(b));
    OK(rnnshimDestroyDropoutDescriptor(dropout));
}

static void adopt_get_adopt(void) {
    rnnshimDropoutDescriptor_t dropout = new_dropout();
    rnnshimRNNDescriptor_t rnn = new_rnn(NULL), other = new_rnn(NULL);
    OK(rnnshimAdoptRNNDropout(rnn, dropout));
    CHECK(owner(dropout) == rnn && live(RNNSHIM_KIND_DROPOUT) == 2);
    GIVES(NOT_OWNER, rnnshimDestroyDropoutDescriptor(dropout));
    GIVES(NOT_OWNER, rnnshimAdoptRNNDropout(other, dropout));
    GIVES(NOT_OWNER, set(other, dropout));
    CHECK(get(rnn) == dropout && owner(dropout) == NULL);
    OK(rnnshimAdoptRNNDropout(rnn, dropout));
    OK(set(rnn, dropout));
    CHECK(hold(rnn) == RNNSHIM_OWNED);
    OK(rnnshimDestroyRNNDescriptor(rnn));
    OK(rnnshimDestroyRNNDescriptor(other));
}

static void failed_set(void) {
    rnnshimDropoutDescriptor_t dropout = new_dropout();
    rnnshimRNNDescriptor_t rnn = new_rnn(NULL);
    rnnshimRNNConfig_t config = lstm_config(1, 0, 1);
    GIVES(BAD_PARAMETER, rnnshimSetRNNDescriptor(rnn, &config, dropout));
    OK(rnnshimGetRNNDescriptor(rnn, &config, NULL));
    CHECK(config.hiddenSize == HIDDEN && hold(rnn) == RNNSHIM_OWNED && live(RNNSHIM_KIND_DROPOUT) == 2);
    OK(rnnshimDestroyRNNDescriptor(rnn));
    OK(rnnshimDestroyDropoutDescriptor(dropout));
}

static void double_destroy(void) {
    rnnshimRNNDescriptor_t rnn = new_rnn(NULL);
    OK(rnnshimDestroyRNNDescriptor(rnn));
    rnnshimRNNDescriptor_t next = new_rnn(NULL);
    CHECK(next != rnn);
    GIVES(DOUBLE_DESTROY, rnnshimDestroyRNNDescriptor(rnn));
    GIVES(USE_AFTER_DESTROY, set(rnn, NULL));
    OK(rnnshimDestroyRNNDescriptor(next));
}

static void wrong_kind_and_unknown(void) {
    rnnshimDropoutDescriptor_t dropout = new_dropout();
    const void *found;
    GIVES(WRONG_KIND, rnnshimDestroyRNNDescriptor((rnnshimRNNDescriptor_t)dropout));
    GIVES(UNKNOWN_HANDLE, rnnshimDestroyRNNDescriptor((rnnshimRNNDescriptor_t)&dropout));
    GIVES(UNKNOWN_HANDLE, rnnshimDestroyRNNDescriptor((rnnshimRNNDescriptor_t)1));
    GIVES(UNKNOWN_HANDLE, rnnshimGetOwner(&dropout, &found));
    GIVES(BAD_PARAMETER, rnnshimGetOwner(NULL, &found));
    OK(rnnshimDestroyDropoutDescriptor(dropout));
}

static void destroy_null(void) {
    OK(rnnshimDestroy(NULL));
    OK(rnnshimDestroyTensorDescriptor(NULL));
    OK(rnnshimDestroySequenceDescriptor(NULL));
    OK(rnnshimDestroyDropoutDescriptor(NULL));
    OK(rnnshimDestroyRNNDescriptor(NULL));
    OK(rnnshimDestroyCheckpoint(NULL));
    OK(rnnshimFree(NULL, NULL));
}

MAIN(CASE(set_twice), CASE(get_outlives_its_rnn), CASE(get_twice), CASE(get_without_asking),
     CASE(dropout_destroyed_first), CASE(shared_by_two), CASE(adopt_get_adopt), CASE(failed_set), CASE(double_destroy),
     CASE(wrong_kind_and_unknown), CASE(destroy_null))
