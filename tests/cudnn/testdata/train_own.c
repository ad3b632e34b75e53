/* What train.c does, in rnnshim's own API. */
#include "own.h"
#include "task.h"

int main(void) {
    static own_net n;
    open_own(&n, STEPS, BATCH, INPUT, HIDDEN, LAYERS, DROPOUT, SEED);
    size_t count = n.forward.weightBytes / sizeof(float);
    for (int i = 0; i < X_COUNT; i++) n.x[i] = input_at(i);
    for (int layer = 0; layer < LAYERS; layer++) {
        for (int id = 0; id < 2 * GATES; id++) {
            rnnshimWeightLocation_t at = RNNSHIM_WEIGHT_LOCATION_INIT;
            OWN(rnnshimGetRNNWeightLocation(n.rnn, layer, 0, id < GATES ? RNNSHIM_INPUT_MATRIX : RNNSHIM_RECURRENT_MATRIX, id % GATES, &at));
            for (int i = 0; i < at.rows * at.cols; i++) n.w[at.offset + i] = initial_weight(layer, id, i);
        }
    }
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        OWN(rnnshimRNNForward(n.handle, n.rnn, RNNSHIM_TRAINING, &n.forward));
        report_loss(n.y, n.dy);
        OWN(rnnshimRNNBackwardData(n.handle, n.rnn, &n.data));
        OWN(rnnshimRNNBackwardWeights(n.handle, n.rnn, &n.weights));
        descend(n.w, n.dw, count);
    }
    report_weights(n.w, count);
    return 0;
}
