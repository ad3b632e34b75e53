/* Who frees the dropout descriptor, for each way in which programs are known to treat it. */
#include "network.h"

static miopenRNNDescriptor_t new_rnn(void) {
    miopenRNNDescriptor_t rnn;
    OK(miopenCreateRNNDescriptor(&rnn));
    return rnn;
}

static miopenStatus_t set(miopenRNNDescriptor_t rnn, int hidden) {
    return miopenSetRNNDescriptor(rnn, hidden, 2, miopenRNNlinear, miopenRNNunidirection, miopenGRU, miopenRNNNoBias,
                                  miopenRNNdefault, miopenFloat);
}

static miopenStatus_t set_v2(miopenRNNDescriptor_t rnn, miopenDropoutDescriptor_t dropout) {
    return miopenSetRNNDescriptor_V2(rnn, 8, 2, dropout, miopenRNNlinear, miopenRNNunidirection, miopenGRU, miopenRNNNoBias,
                                     miopenRNNdefault, miopenFloat);
}

static miopenDropoutDescriptor_t get(miopenRNNDescriptor_t rnn) {
    miopenDropoutDescriptor_t dropout = NULL;
    OK(miopenGetRNNDescriptor_V2(rnn, NULL, NULL, &dropout, NULL, NULL, NULL, NULL, NULL, NULL));
    CHECK(dropout != NULL);
    return dropout;
}

static void never_asked_for(void) {
    miopenRNNDescriptor_t rnn = new_rnn();
    int hidden;
    for (int i = 0; i < 3; i++) OK(set(rnn, 8));
    OK(miopenGetRNNDescriptor(rnn, NULL, NULL, NULL, NULL, NULL, &hidden, NULL));
    OK(miopenGetRNNDescriptor_V2(rnn, &hidden, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL));
    CHECK(live(RNNSHIM_KIND_DROPOUT) == 1);
    OK(miopenDestroyRNNDescriptor(rnn));
    CHECK(live(RNNSHIM_KIND_ALL) == 0);
}

/* MIOpen's own tests. */
static void destroyed_before_each_set(void) {
    miopenRNNDescriptor_t rnn = new_rnn();
    for (int i = 0; i < 3; i++) {
        OK(miopenDestroyDropoutDescriptor(get(rnn)));
        OK(set(rnn, 8));
    }
    OK(miopenDestroyDropoutDescriptor(get(rnn)));
    OK(miopenDestroyRNNDescriptor(rnn));
}

static void destroyed_before_set_v2(void) {
    miopenRNNDescriptor_t rnn = new_rnn();
    miopenDropoutDescriptor_t own;
    OK(miopenCreateDropoutDescriptor(&own));
    OK(miopenDestroyDropoutDescriptor(get(rnn)));
    OK(set_v2(rnn, own));
    CHECK(get(rnn) == own);
    OK(miopenDestroyRNNDescriptor(rnn));
    OK(miopenDestroyDropoutDescriptor(own));
}

/* A binding that only means to borrow it. */
static void asked_for_and_left(void) {
    miopenRNNDescriptor_t rnn = new_rnn();
    CHECK(get(rnn) == get(rnn));
    OK(miopenDestroyRNNDescriptor(rnn));
}

static void outlives_its_rnn(void) {
    miopenRNNDescriptor_t rnn = new_rnn();
    miopenDropoutDescriptor_t dropout = get(rnn);
    OK(miopenDestroyRNNDescriptor(rnn));
    OK(miopenDestroyDropoutDescriptor(dropout));
    GIVES(BadParm, miopenDestroyDropoutDescriptor(dropout));
}

static void refused_calls_transfer_nothing(void) {
    miopenRNNDescriptor_t rnn = new_rnn();
    miopenDropoutDescriptor_t dropout = NULL;
    GIVES(BadParm, miopenGetRNNDescriptor_V2(rnn, (int *)8, NULL, &dropout, NULL, NULL, NULL, NULL, NULL, NULL));
    CHECK(dropout == NULL);
    OK(miopenCreateDropoutDescriptor(&dropout));
    OK(set_v2(rnn, dropout));
    GIVES(BadParm, set(rnn, -1));
    CHECK(get(rnn) == dropout);
    OK(miopenDestroyDropoutDescriptor(dropout));
    OK(miopenDestroyRNNDescriptor(rnn));
}

static void the_link_is_live(void) {
    network n = network_create(LSTM);
    masks m = masks_create(n.handle, 0, 0, false, false);
    network_set(&n, m.desc);
    OK(miopenSetDropoutDescriptor(m.desc, n.handle, 0.5f, m.states, m.bytes, 9, false, false, MIOPEN_RNG_PSEUDO_XORWOW));
    steps_train(&n);
    CHECK(agrees(&n, xorwow(0.5, 9)) && !agrees(&n, PLAIN));
    masks_destroy(&m);
    network_destroy(&n);
}

static void run_after_it_is_lost(void) {
    network n = network_create(LSTM);
    OK(miopenDestroyDropoutDescriptor(get(n.rnn)));
    OK(miopenGetRNNParamsSize(n.handle, n.rnn, n.x_steps[0], &n.w_bytes, miopenFloat));
    GIVES(BadParm, steps_forward(&n));
    CHECK(n.out->y[0] == UNWRITTEN);
    network_destroy(&n);
}

static void null_in_set_v2(void) {
    miopenRNNDescriptor_t rnn = new_rnn();
    OK(set_v2(rnn, NULL));
    OK(miopenDestroyRNNDescriptor(rnn));
}

static void adopt_recurrent_masks(rnnshimHandle_t handle, rnnshimRNNDescriptor_t rnn) {
    rnnshimDropoutConfig_t config = RNNSHIM_DROPOUT_CONFIG_INIT;
    rnnshimDropoutDescriptor_t dropout;
    config.rate = 0.5, config.seed = 3;
    OK(rnnshimCreateDropoutDescriptor(&dropout));
    OK(rnnshimSetDropoutDescriptor(dropout, handle, &config));
    OK(rnnshimAdoptRNNRecurrentDropout(rnn, dropout));
}

/* MIOpen's Set leaves the second slot alone, its calls apply what is there, and its Destroy frees that. */
static void recurrent_dropout_from_the_own_api(void) {
    network n = network_create(LSTM);
    twin t = twin_create(&n, PLAIN);
    adopt_recurrent_masks(t.handle, (rnnshimRNNDescriptor_t)n.rnn);
    adopt_recurrent_masks(t.handle, t.rnn);
    network_set(&n, NULL);
    steps_train(&n);
    CHECK(!agrees(&n, PLAIN));

    OK(rnnshimRNNForward(t.handle, t.rnn, RNNSHIM_TRAINING, &t.forward));
    OK(rnnshimRNNBackwardData(t.handle, t.rnn, &t.data));
    OK(rnnshimRNNBackwardWeights(t.handle, t.rnn, &t.weights));
    CHECK(all_near((float *)n.out, (float *)t.out, sizeof *t.out / sizeof(float)));
    twin_destroy(&t);
    network_destroy(&n);
}

MAIN(CASE(never_asked_for, ""), CASE(destroyed_before_each_set, ""), CASE(destroyed_before_set_v2, ""),
     CASE(asked_for_and_left, "leak dropout"), CASE(outlives_its_rnn, "double-destroy dropout"),
     CASE(refused_calls_transfer_nothing, "failed-call none"), CASE(the_link_is_live, ""),
     CASE(run_after_it_is_lost, "use-after-destroy dropout"), CASE(null_in_set_v2, "portability rnn"),
     CASE(recurrent_dropout_from_the_own_api, ""))
