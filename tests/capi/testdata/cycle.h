#ifndef CYCLE_H
#define CYCLE_H

#include "harness.h"

static inline void create_set_destroy(long cycles) {
    const rnnshimRNNConfig_t config = lstm_config(128, 256, 2);
    for (long i = 0; i < cycles; i++) {
        rnnshimRNNDescriptor_t rnn;
        OK(rnnshimCreateRNNDescriptor(&rnn));
        OK(rnnshimSetRNNDescriptor(rnn, &config, NULL));
        OK(rnnshimDestroyRNNDescriptor(rnn));
    }
}

#endif
