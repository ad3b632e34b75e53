/* The shape of MIOpen's own driver without -U: it destroys neither the dropout descriptor that it creates, nor the
 * one that it gets. */
#include "network.h"

int main(void) {
    miopenDropoutDescriptor_t created, got;
    network n = network_create(LSTM);
    OK(miopenCreateDropoutDescriptor(&created)); /* leak: created */
    steps_train(&n);
    int hidden, layers;
    OK(miopenGetRNNDescriptor_V2(n.rnn, &hidden, &layers, &got, NULL, NULL, NULL, NULL, NULL, NULL)); /* leak: transferred */
    network_destroy(&n);
    return 0;
}
