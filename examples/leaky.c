/*
 * The three classic leaks around an RNN call. Find them, and then see them gone:
 *
 *     rnnshim check -- leaky [LOOPS]
 *     rnnshim check -- leaky --mended [LOOPS]
 */
#include <stdbool.h>
#include <string.h>

#include "example.h"

enum { WIDTH = 16, LAYERS = 2 };

static bool mended;

/* Leak 1: the descriptor is destroyed, but the states buffer was never the descriptor's to free. */
static void set_up_dropout(rnnshimHandle_t handle) {
    rnnshimDropoutConfig_t config = RNNSHIM_DROPOUT_CONFIG_INIT;
    config.rate = 0.5;
    CHECK(rnnshimGetDropoutStatesSize(config.generator, &config.statesBytes));
    CHECK(rnnshimMalloc(handle, &config.states, config.statesBytes, "dropout states"));

    rnnshimDropoutDescriptor_t dropout;
    CHECK(rnnshimCreateDropoutDescriptor(&dropout));
    CHECK(rnnshimSetDropoutDescriptor(dropout, handle, &config));
    CHECK(rnnshimDestroyDropoutDescriptor(dropout));
    if (mended) {
        CHECK(rnnshimFree(handle, config.states));
    }
}

/* Leak 2: a buffer for the gradients is made at each call and forgotten. */
static void clear_gradients(rnnshimHandle_t handle, rnnshimRNNDescriptor_t rnn) {
    size_t bytes;
    void *gradients;
    CHECK(rnnshimGetRNNWeightSize(rnn, &bytes));
    CHECK(rnnshimMalloc(handle, &gradients, bytes, "weight gradients"));
    CHECK(rnnshimMemset(handle, gradients, 0, bytes));
    if (mended) {
        CHECK(rnnshimFree(handle, gradients));
    }
}

/* Leak 3: a Get that asks for the dropout descriptor makes it the caller's. */
static void look_at_dropout(rnnshimRNNDescriptor_t rnn) {
    rnnshimDropoutDescriptor_t dropout;
    rnnshimDropoutConfig_t config = RNNSHIM_DROPOUT_CONFIG_INIT;
    CHECK(rnnshimGetRNNDescriptor(rnn, NULL, &dropout));
    CHECK(rnnshimGetDropoutDescriptor(dropout, &config));
    if (mended) {
        CHECK(rnnshimAdoptRNNDropout(rnn, dropout)); /* gives it back */
    }
}

static void call_layer(rnnshimHandle_t handle) {
    rnnshimRNNDescriptor_t rnn;
    rnnshimRNNConfig_t config = lstm_config(WIDTH, WIDTH, LAYERS);
    CHECK(rnnshimCreateRNNDescriptor(&rnn));
    CHECK(rnnshimSetRNNDescriptor(rnn, &config, NULL));
    set_up_dropout(handle);
    clear_gradients(handle, rnn);
    look_at_dropout(rnn);
    CHECK(rnnshimDestroyRNNDescriptor(rnn));
}

int main(int argc, char **argv) {
    long loops = 1000;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--mended") == 0) {
            mended = true;
        } else {
            loops = parse_count(argv[i]);
        }
    }

    rnnshimHandle_t handle;
    CHECK(rnnshimCreate(&handle));
    for (long i = 0; i < loops; i++) {
        call_layer(handle);
    }
    CHECK(rnnshimDestroy(handle));
    return EXIT_SUCCESS;
}
