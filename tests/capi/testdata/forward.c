/* Inference in float32 against a plain loop in double. */
#include "network.h"

static const real *parameter(const network *n, int layer, int direction, rnnshimWeightPart_t part, int gate) {
    rnnshimWeightLocation_t at = RNNSHIM_WEIGHT_LOCATION_INIT;
    OK(rnnshimGetRNNWeightLocation(n->rnn, layer, direction, part, gate, &at));
    int cols = part == RNNSHIM_INPUT_MATRIX ? (layer ? OUTPUT : INPUT) : HIDDEN;
    CHECK(at.rows == (part >= RNNSHIM_INPUT_BIAS ? 1 : HIDDEN) && at.cols == cols);
    return n->weights + at.offset;
}

static double logistic(double value) { return 1 / (1 + exp(-value)); }

static void step(const network *n, int layer, int direction, const double *x, double *h, double *c) {
    int width = layer ? OUTPUT : INPUT;
    double sums[GATES][HIDDEN];
    for (int gate = 0; gate < GATES; gate++) {
        const real *w = parameter(n, layer, direction, RNNSHIM_INPUT_MATRIX, gate);
        const real *r = parameter(n, layer, direction, RNNSHIM_RECURRENT_MATRIX, gate);
        const real *bw = parameter(n, layer, direction, RNNSHIM_INPUT_BIAS, gate);
        const real *br = parameter(n, layer, direction, RNNSHIM_RECURRENT_BIAS, gate);
        for (int unit = 0; unit < HIDDEN; unit++) {
            sums[gate][unit] = (double)bw[unit] + br[unit];
            for (int k = 0; k < width; k++) sums[gate][unit] += w[unit * width + k] * x[k];
            for (int k = 0; k < HIDDEN; k++) sums[gate][unit] += r[unit * HIDDEN + k] * h[k];
        }
    }
    for (int unit = 0; unit < HIDDEN; unit++) {
        c[unit] = logistic(sums[1][unit]) * c[unit] + logistic(sums[0][unit]) * tanh(sums[2][unit]);
        h[unit] = logistic(sums[3][unit]) * tanh(c[unit]);
    }
}

static void check_sequence(const network *n, int sequence) {
    int length = (int)LENGTHS[sequence];
    double values[LAYERS + 1][STEPS][OUTPUT] = {{{0}}};
    for (int t = 0; t < length; t++)
        for (int k = 0; k < INPUT; k++) values[0][t][k] = n->x[(t * BATCH + sequence) * INPUT + k];

    for (int pass = 0; pass < PASSES; pass++) {
        int layer = pass / DIRECTIONS, direction = pass % DIRECTIONS, state = (pass * BATCH + sequence) * HIDDEN;
        double h[HIDDEN], c[HIDDEN];
        for (int unit = 0; unit < HIDDEN; unit++) h[unit] = n->hx[state + unit], c[unit] = n->cx[state + unit];
        for (int done = 0; done < length; done++) {
            int t = direction ? length - 1 - done : done;
            step(n, layer, direction, values[layer][t], h, c);
            memcpy(&values[layer + 1][t][direction * HIDDEN], h, sizeof h);
        }
        for (int unit = 0; unit < HIDDEN; unit++) {
            CHECK_NEAR(n->out.hy[state + unit], h[unit], 1e-5);
            CHECK_NEAR(n->out.cy[state + unit], c[unit], 1e-5);
        }
    }
    for (int t = 0; t < STEPS; t++)
        for (int k = 0; k < OUTPUT; k++) CHECK_NEAR(n->out.y[(t * BATCH + sequence) * OUTPUT + k], values[LAYERS][t][k], 1e-5);
}

static void infer_and_check(network *n) {
    memset(&n->out, 0xff, sizeof n->out);
    OK(infer(n));
    for (int sequence = 0; sequence < BATCH; sequence++) check_sequence(n, sequence);
}

static void matches_a_plain_loop(void) {
    network n;
    size_t bytes;
    network_create(&n, 0.5);
    OK(rnnshimGetRNNWeightSize(n.rnn, &bytes));
    CHECK(bytes == sizeof n.weights);
    infer_and_check(&n);
    network_destroy(&n);
}

static void with_own_workspace_and_state_descriptors(void) {
    network n;
    const int64_t dims[] = {PASSES, BATCH, HIDDEN};
    network_create(&n, 0);
    OK(rnnshimCreateTensorDescriptor(&n.forward.hDesc));
    n.forward.cDesc = n.forward.hDesc;
    GIVES(BAD_PARAMETER, infer(&n));
    OK(rnnshimSetTensorDescriptor(n.forward.hDesc, REAL_TYPE, COUNT(dims), dims, NULL));
    OK(rnnshimGetRNNTempSizes(n.rnn, RNNSHIM_INFERENCE, n.forward.xDesc, &n.forward.workspaceBytes, &n.forward.reserveBytes));
    CHECK(n.forward.reserveBytes == 0);
    n.forward.workspace = cut_short(n.forward.workspaceBytes, PAGE);
    infer_and_check(&n);
    n.forward.workspaceBytes -= 4;
    GIVES(BUFFER_TOO_SMALL, infer(&n));
    OK(rnnshimDestroyTensorDescriptor(n.forward.hDesc));
    network_destroy(&n);
}

static void converted_weights_give_the_same(void) {
    network n;
    real original[WEIGHTS];
    network_create(&n, 0);
    OK(infer(&n));
    outputs want = n.out;
    memcpy(original, n.weights, sizeof original);
    OK(rnnshimConvertRNNWeights(n.handle, n.rnn, n.weights, RNNSHIM_WEIGHTS_MIOPEN, original, RNNSHIM_WEIGHTS_CUDNN, sizeof original));
    CHECK(!SAME(original, n.weights));

    rnnshimRNNConfig_t config = network_config();
    config.weightLayout = RNNSHIM_WEIGHTS_MIOPEN;
    OK(rnnshimSetRNNDescriptor(n.rnn, &config, NULL));
    infer_and_check(&n);
    for (int i = 0; i < Y_SIZE; i++) CHECK_NEAR(n.out.y[i], want.y[i], 1e-5);
    network_destroy(&n);
}

static void prepared_weights_give_the_same(void) {
    network n;
    size_t bytes;
    network_create(&n, 0);
    OK(rnnshimGetRNNPreparedSize(n.handle, n.rnn, &bytes));
    void *prepared = cut_short(bytes, 0);
    GIVES(BUFFER_TOO_SMALL, rnnshimPrepareRNNWeights(n.handle, n.rnn, prepared, bytes - 1, n.weights, sizeof n.weights));
    OK(rnnshimPrepareRNNWeights(n.handle, n.rnn, prepared, bytes, n.weights, sizeof n.weights));
    n.forward.weights = prepared;
    n.forward.weightBytes = bytes;
    n.forward.isPrepared = 1;
    infer_and_check(&n);
    network_destroy(&n);
}

static void weights_in_parts_give_the_same(void) {
    enum { PARTS = RNNSHIM_PEEPHOLE_VECTOR + 1 };
    network n;
    const void *parts[PASSES * PARTS] = {0};
    network_create(&n, 0);
    for (int pass = 0; pass < PASSES; pass++)
        for (int part = 0; part <= RNNSHIM_RECURRENT_BIAS; part++)
            if (part != RNNSHIM_PROJECTION_MATRIX)
                parts[pass * PARTS + part] = parameter(&n, pass / DIRECTIONS, pass % DIRECTIONS, part, 0);
    n.forward.weightParts = parts;
    n.forward.weightPartCount = PASSES * PARTS;
    GIVES(BAD_PARAMETER, infer(&n));
    MESSAGE_HAS("want one form");
    n.forward.weights = NULL;
    infer_and_check(&n);
    OK(rnnshimYieldProcessors(n.handle));
    infer_and_check(&n);
    n.forward.weightPartCount--;
    GIVES(BAD_PARAMETER, infer(&n));
    MESSAGE_HAS("want 6 for each layer and direction");
    network_destroy(&n);
}

MAIN(CASE(matches_a_plain_loop), CASE(with_own_workspace_and_state_descriptors), CASE(converted_weights_give_the_same),
     CASE(prepared_weights_give_the_same), CASE(weights_in_parts_give_the_same))
