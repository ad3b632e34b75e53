/* The cells' variants, recurrent dropout and c at every step, through the C API. */
#define IN_FLOAT64
#include "network.h"

#include <stddef.h>

static rnnshimOwnership_t recurrent_ownership(rnnshimRNNDescriptor_t rnn) {
    rnnshimOwnership_t ownership;
    OK(rnnshimGetRNNRecurrentDropoutOwnership(rnn, &ownership));
    return ownership;
}

static void the_second_slot_is_empty_until_it_is_asked_for(void) {
    rnnshimRNNConfig_t config = network_config();
    rnnshimRNNDescriptor_t rnn;
    rnnshimDropoutDescriptor_t dropout, again;
    OK(rnnshimCreateRNNDescriptor(&rnn));
    OK(rnnshimSetRNNDescriptor(rnn, &config, NULL));
    GIVES(BAD_PARAMETER, rnnshimGetRNNRecurrentDropout(rnn, NULL));
    CHECK(recurrent_ownership(rnn) == RNNSHIM_EMPTY && live(RNNSHIM_KIND_DROPOUT) == 1);

    OK(rnnshimGetRNNRecurrentDropout(rnn, &dropout));
    OK(rnnshimGetRNNRecurrentDropout(rnn, &again));
    CHECK(again == dropout && recurrent_ownership(rnn) == RNNSHIM_BORROWED && live(RNNSHIM_KIND_DROPOUT) == 2);
    OK(rnnshimAdoptRNNRecurrentDropout(rnn, dropout));
    OK(rnnshimSetRNNDescriptor(rnn, &config, NULL));
    CHECK(recurrent_ownership(rnn) == RNNSHIM_OWNED);
    GIVES(NOT_OWNER, rnnshimDestroyDropoutDescriptor(dropout));
    GIVES(NOT_OWNER, rnnshimSetRNNDescriptor(rnn, &config, dropout));

    OK(rnnshimSetRNNRecurrentDropout(rnn, NULL));
    GIVES(DOUBLE_DESTROY, rnnshimDestroyDropoutDescriptor(dropout));
    OK(rnnshimDestroyRNNDescriptor(rnn));
}

static rnnshimRNNConfig_t after_set_and_get(const rnnshimRNNConfig_t *config) {
    rnnshimRNNConfig_t got = RNNSHIM_RNN_CONFIG_INIT;
    rnnshimRNNDescriptor_t rnn;
    OK(rnnshimCreateRNNDescriptor(&rnn));
    OK(rnnshimSetRNNDescriptor(rnn, config, NULL));
    OK(rnnshimGetRNNDescriptor(rnn, &got, NULL));
    OK(rnnshimDestroyRNNDescriptor(rnn));
    return got;
}

static void settings_come_back(void) {
    rnnshimRNNConfig_t config = network_config();
    config.peepholes = config.zoneout = 1;
    config.gateClip = 2.5;
    config.activations.gate = (rnnshimActivation_t){RNNSHIM_FUNCTION_HARD_SIGMOID, 0.2, 0.5};
    config.reverseActivations.output.function = RNNSHIM_FUNCTION_SOFTSIGN;
    rnnshimRNNConfig_t got = after_set_and_get(&config);
    CHECK(got.peepholes && got.zoneout && !got.reverse && !got.resetBefore && !got.coupledGates && !got.holdMasks);
    CHECK(got.gateClip == 2.5 && got.activations.gate.alpha == 0.2 && got.activations.gate.beta == 0.5);
    CHECK(got.activations.gate.function == RNNSHIM_FUNCTION_HARD_SIGMOID);
    CHECK(got.activations.output.function == RNNSHIM_FUNCTION_USUAL);
    CHECK(got.reverseActivations.output.function == RNNSHIM_FUNCTION_SOFTSIGN);

    config.structSize = offsetof(rnnshimRNNConfig_t, reverse); /* as a program built before the variants has it */
    got = after_set_and_get(&config);
    CHECK(!got.peepholes && got.gateClip == 0 && got.activations.gate.function == RNNSHIM_FUNCTION_USUAL);

    config = lstm_config(INPUT, HIDDEN, 1);
    config.clip = config.clipOnRead = 1;
    CHECK(after_set_and_get(&config).clipOnRead);

    config = lstm_config(INPUT, HIDDEN, 1);
    config.reverse = config.coupledGates = 1;
    got = after_set_and_get(&config);
    CHECK(got.reverse && got.coupledGates && !got.peepholes && !got.zoneout);
    config.cell = RNNSHIM_CELL_GRU;
    config.reverse = config.coupledGates = 0;
    config.resetBefore = config.holdMasks = 1;
    got = after_set_and_get(&config);
    CHECK(got.resetBefore && got.holdMasks && !got.reverse);
}

/* The loss is c at every step times dy, so that its gradient goes in through dcSteps alone. */
static double loss_on_c(network *n, real *c_steps) {
    double loss = 0;
    network_seed(n, 0.4);
    OK(rnnshimRNNForward(n->handle, n->rnn, RNNSHIM_TRAINING, &n->forward));
    for (int i = 0; i < Y_SIZE; i++) loss += c_steps[i] * n->dy[i];
    return loss;
}

static void check_gradients(int zoneout) {
    static network n;
    static real c_steps[Y_SIZE], zeros[Y_SIZE];
    rnnshimRNNConfig_t config = network_config();
    network_create(&n, 0.4);
    config.zoneout = zoneout;
    config.holdMasks = config.coupledGates = 1;
    OK(rnnshimGetRNNDescriptor(n.rnn, NULL, &n.dropout));
    OK(rnnshimSetRNNDescriptor(n.rnn, &config, n.dropout));
    OK(rnnshimAdoptRNNRecurrentDropout(n.rnn, n.dropout));

    size_t bytes;
    OK(rnnshimFree(NULL, n.forward.reserve));
    OK(rnnshimGetRNNTempSizes(n.rnn, RNNSHIM_TRAINING, n.forward.xDesc, NULL, &bytes));
    OK(rnnshimMalloc(n.handle, &n.forward.reserve, bytes, "reserve"));
    n.gradients.reserve = n.data.reserve = n.forward.reserve;
    n.gradients.reserveBytes = n.data.reserveBytes = n.forward.reserveBytes = bytes;
    n.forward.cSteps = c_steps;
    n.data.dcSteps = n.dy, n.data.dy = zeros, n.data.dhy = n.data.dcy = NULL;

    loss_on_c(&n, c_steps);
    OK(rnnshimRNNBackwardData(n.handle, n.rnn, &n.data));
    OK(rnnshimRNNBackwardWeights(n.handle, n.rnn, &n.gradients));
    double largest = 0;
    for (int i = 0; i < WEIGHTS; i += 7) {
        const double step = 1e-6, weight = n.weights[i];
        n.weights[i] = weight + step;
        double above = loss_on_c(&n, c_steps);
        n.weights[i] = weight - step;
        double below = loss_on_c(&n, c_steps);
        n.weights[i] = weight;
        CHECK_NEAR(n.out.dweights[i], (above - below) / (2 * step), 1e-7);
        largest = fmax(largest, fabs(n.out.dweights[i]));
    }
    CHECK(largest > 0.01);
    network_destroy(&n);
}

static void held_masks_have_the_gradients_of_finite_differences(void) { check_gradients(0); }

static void zoneout_has_the_gradients_of_finite_differences(void) { check_gradients(1); }

MAIN(CASE(the_second_slot_is_empty_until_it_is_asked_for), CASE(settings_come_back),
     CASE(held_masks_have_the_gradients_of_finite_differences), CASE(zoneout_has_the_gradients_of_finite_differences))
