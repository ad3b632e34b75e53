/*
 * Trains a two-layer LSTM, with dropout between the layers, to predict the next character of a text.
 *
 *     train TEXTFILE [UPDATES]
 *
 * The library runs the LSTM forward and backward. The softmax layer on top and the optimiser are here.
 */
#include <math.h>

#include "example.h"

enum {
    SYMBOLS = 96, /* printable ASCII, and one symbol for all else */
    HIDDEN = 128,
    LAYERS = 2,
    STEPS = 32,
    BATCH = 16,
    ROWS = STEPS * BATCH,
    MAX_TEXT = 1 << 24,
    REPORTS = 10
};

static const double DROPOUT_RATE = 0.1;
static const float LEARNING_RATE = 0.01f;

/* The parameters are one flat buffer, and so are their gradients, so the optimiser is a single loop. */
typedef struct {
    float softmax[HIDDEN][SYMBOLS];
    float softmax_bias[SYMBOLS];
    float lstm[]; /* in the library's layout, which training need not know */
} Parameters;

typedef struct {
    rnnshimHandle_t handle;
    rnnshimRNNDescriptor_t lstm;
    rnnshimSequenceDescriptor_t x_desc, y_desc;
    size_t lstm_bytes, reserve_bytes, parameter_count;
    Parameters *weights, *gradients;
    float *mean, *variance; /* Adam's averages of each gradient and of its square */
    float (*x)[SYMBOLS], (*y)[HIDDEN], (*dy)[HIDDEN];
    void *reserve;
} Network;

/* The library checks every call against the bounds of its own blocks, and `rnnshim check` finds those that leak. */
static void *allocate_zeros(rnnshimHandle_t handle, size_t bytes, const char *label) {
    void *block;
    CHECK(rnnshimMalloc(handle, &block, bytes, label));
    CHECK(rnnshimMemset(handle, block, 0, bytes));
    return block;
}

static rnnshimRNNDescriptor_t create_lstm(rnnshimHandle_t handle) {
    rnnshimDropoutDescriptor_t dropout;
    rnnshimDropoutConfig_t dropout_config = RNNSHIM_DROPOUT_CONFIG_INIT;
    dropout_config.rate = DROPOUT_RATE;
    dropout_config.seed = 1;
    CHECK(rnnshimCreateDropoutDescriptor(&dropout));
    CHECK(rnnshimSetDropoutDescriptor(dropout, handle, &dropout_config));

    rnnshimRNNDescriptor_t lstm;
    rnnshimRNNConfig_t config = lstm_config(SYMBOLS, HIDDEN, LAYERS);
    CHECK(rnnshimCreateRNNDescriptor(&lstm));
    CHECK(rnnshimSetRNNDescriptor(lstm, &config, NULL));
    CHECK(rnnshimAdoptRNNDropout(lstm, dropout)); /* from now on it is freed with the LSTM */
    return lstm;
}

static Network create_network(void) {
    Network net;
    CHECK(rnnshimCreate(&net.handle));
    net.lstm = create_lstm(net.handle);
    net.x_desc = create_sequences(STEPS, BATCH, SYMBOLS);
    net.y_desc = create_sequences(STEPS, BATCH, HIDDEN);
    CHECK(rnnshimGetRNNWeightSize(net.lstm, &net.lstm_bytes));
    CHECK(rnnshimGetRNNTempSizes(net.lstm, RNNSHIM_TRAINING, net.x_desc, NULL, &net.reserve_bytes));

    size_t bytes = sizeof(Parameters) + net.lstm_bytes;
    net.parameter_count = bytes / sizeof(float);
    net.weights = allocate_zeros(net.handle, bytes, "weights");
    net.gradients = allocate_zeros(net.handle, bytes, "gradients");
    net.mean = allocate_zeros(net.handle, bytes, "optimiser");
    net.variance = allocate_zeros(net.handle, bytes, "optimiser");
    net.x = allocate_zeros(net.handle, ROWS * sizeof *net.x, "x");
    net.y = allocate_zeros(net.handle, ROWS * sizeof *net.y, "y");
    net.dy = allocate_zeros(net.handle, ROWS * sizeof *net.dy, "dy");
    net.reserve = allocate_zeros(net.handle, net.reserve_bytes, "reserve space");

    float *weights = (float *)net.weights;
    for (size_t i = 0; i < net.parameter_count; i++) {
        weights[i] = 0.5 * rand() / RAND_MAX - 0.25;
    }
    return net;
}

static void destroy_network(Network *net) {
    void *blocks[] = {net->weights, net->gradients, net->mean, net->variance, net->x, net->y, net->dy, net->reserve};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        CHECK(rnnshimFree(net->handle, blocks[i]));
    }
    CHECK(rnnshimDestroySequenceDescriptor(net->x_desc));
    CHECK(rnnshimDestroySequenceDescriptor(net->y_desc));
    CHECK(rnnshimDestroyRNNDescriptor(net->lstm));
    CHECK(rnnshimDestroy(net->handle));
}

static int symbol(unsigned char character) { return character >= ' ' && character <= '~' ? character - ' ' + 1 : 0; }

/* Fills x with random stretches of the text, one-hot, and next with the symbols that follow. */
static void draw_batch(Network *net, int next[ROWS], const unsigned char *text, size_t length) {
    CHECK(rnnshimMemset(net->handle, net->x, 0, ROWS * sizeof *net->x));
    for (int sequence = 0; sequence < BATCH; sequence++) {
        const unsigned char *stretch = text + rand() % (length - STEPS);
        for (int step = 0; step < STEPS; step++) {
            net->x[step * BATCH + sequence][symbol(stretch[step])] = 1;
            next[step * BATCH + sequence] = symbol(stretch[step + 1]);
        }
    }
}

static void lstm_forward(Network *net) {
    rnnshimRNNForwardArgs_t args = RNNSHIM_RNN_FORWARD_ARGS_INIT;
    args.xDesc = net->x_desc;
    args.x = net->x;
    args.yDesc = net->y_desc;
    args.y = net->y;
    args.weights = net->weights->lstm;
    args.weightBytes = net->lstm_bytes;
    args.reserve = net->reserve;
    args.reserveBytes = net->reserve_bytes;
    CHECK(rnnshimRNNForward(net->handle, net->lstm, RNNSHIM_TRAINING, &args));
}

static void lstm_backward(Network *net) {
    rnnshimRNNBackwardDataArgs_t data = RNNSHIM_RNN_BACKWARD_DATA_ARGS_INIT;
    data.xDesc = net->x_desc;
    data.yDesc = net->y_desc;
    data.dy = net->dy;
    data.weights = net->weights->lstm;
    data.weightBytes = net->lstm_bytes;
    data.reserve = net->reserve;
    data.reserveBytes = net->reserve_bytes;
    CHECK(rnnshimRNNBackwardData(net->handle, net->lstm, &data));

    rnnshimRNNBackwardWeightsArgs_t weights = RNNSHIM_RNN_BACKWARD_WEIGHTS_ARGS_INIT;
    weights.xDesc = net->x_desc;
    weights.x = net->x;
    weights.dweights = net->gradients->lstm;
    weights.weightBytes = net->lstm_bytes;
    weights.reserve = net->reserve;
    weights.reserveBytes = net->reserve_bytes;
    CHECK(rnnshimRNNBackwardWeights(net->handle, net->lstm, &weights));
}

static void add_scaled(float *restrict sum, float scale, const float *restrict term) {
    for (int s = 0; s < SYMBOLS; s++) {
        sum[s] += scale * term[s];
    }
}

/* Gives the loss of one row's prediction, in bits. Sets the row's dy, and adds to the softmax layer's gradients. */
static double softmax_loss(Network *net, int row, int next) {
    float p[SYMBOLS] = {0}, total = 0;
    add_scaled(p, 1, net->weights->softmax_bias);
    for (int h = 0; h < HIDDEN; h++) {
        add_scaled(p, net->y[row][h], net->weights->softmax[h]);
    }
    for (int s = 0; s < SYMBOLS; s++) {
        total += p[s] = expf(p[s]);
    }

    float error[SYMBOLS] = {0};
    add_scaled(error, 1 / total, p);
    error[next] -= 1;
    add_scaled(net->gradients->softmax_bias, 1, error);
    for (int h = 0; h < HIDDEN; h++) {
        add_scaled(net->gradients->softmax[h], net->y[row][h], error);
        float dy = 0;
        for (int s = 0; s < SYMBOLS; s++) {
            dy += net->weights->softmax[h][s] * error[s];
        }
        net->dy[row][h] = dy;
    }
    return -log2(p[next] / total);
}

/* Moves every weight against its gradient, and clears the gradient. Updates count from 1. */
static void adam(Network *net, long update) {
    float *weights = (float *)net->weights, *gradients = (float *)net->gradients;
    float rate = LEARNING_RATE * sqrt(1 - pow(0.99, update)) / (1 - pow(0.9, update));
    for (size_t i = 0; i < net->parameter_count; i++) {
        net->mean[i] += 0.1f * (gradients[i] - net->mean[i]);
        net->variance[i] += 0.01f * (gradients[i] * gradients[i] - net->variance[i]);
        weights[i] -= rate * net->mean[i] / (sqrtf(net->variance[i]) + 1e-6f);
        gradients[i] = 0;
    }
}

static size_t read_text(const char *path, unsigned char text[MAX_TEXT]) {
    FILE *file = fopen(path, "rb");
    size_t length = file == NULL ? 0 : fread(text, 1, MAX_TEXT, file);
    if (file == NULL || ferror(file)) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    fclose(file);
    if (length <= STEPS) {
        fprintf(stderr, "%s: the text has %zu characters, want more than %d\n", path, length, STEPS);
        exit(EXIT_FAILURE);
    }
    return length;
}

int main(int argc, char **argv) {
    if (argc < 2 || argc > 3) {
        fprintf(stderr, "usage: %s TEXTFILE [UPDATES]\n", argv[0]);
        return EXIT_FAILURE;
    }
    static unsigned char text[MAX_TEXT];
    size_t length = read_text(argv[1], text);
    long updates = argc == 3 ? parse_count(argv[2]) : 200;

    Network net = create_network();
    printf("Training %d LSTM layers of %d units, with dropout %g, on the %zu characters of %s:\n", LAYERS, HIDDEN,
           DROPOUT_RATE, length, argv[1]);
    for (long update = 1; update <= updates; update++) {
        int next[ROWS];
        draw_batch(&net, next, text, length);
        lstm_forward(&net);
        double loss = 0;
        for (int row = 0; row < ROWS; row++) {
            loss += softmax_loss(&net, row, next[row]) / ROWS;
        }
        lstm_backward(&net);
        adam(&net, update);

        if (update == 1 || updates < REPORTS || update % (updates / REPORTS) == 0) {
            printf("  update %4ld: loss %.2f bits per character\n", update, loss);
            fflush(stdout);
        }
    }
    destroy_network(&net);
    return report_live_objects();
}
