/*
 * Trains a two-layer LSTM, with dropout between the layers, to predict the next character of a text.
 *
 *     train [-d DROPOUT] [-o MODELFILE] TEXTFILE [UPDATES]
 *
 * The library runs the LSTM forward and backward. The softmax layer on top and the optimiser are here.
 * -o saves both as safetensors, for `rnnshim run` or for a PyTorch module with lstm = nn.LSTM(96, 128, 2) and
 * fc = nn.Linear(128, 96). Built with MPI, the ranks share out each batch and sum their gradients.
 */
#define _POSIX_C_SOURCE 200809L

#include <math.h>
#include <unistd.h>

#include "example.h"
#include "ranks.h"

enum {
    SYMBOLS = 96, /* printable ASCII, and one symbol for all else */
    HIDDEN = 128,
    LAYERS = 2,
    STEPS = 32,
    BATCH = 16, /* of all ranks together */
    MAX_TEXT = 1 << 24,
    REPORTS = 10
};

static const float LEARNING_RATE = 0.01f;

typedef struct {
    const char *text_path, *model_path;
    long updates;
    double dropout_rate;
} Options;

/* The parameters are one flat buffer, and so are their gradients: the optimiser is a single loop, and the sum over ranks a
 * single call. */
typedef struct {
    float softmax[HIDDEN][SYMBOLS];
    float softmax_bias[SYMBOLS];
    float lstm[]; /* in the library's layout, which training need not know */
} Parameters;

typedef struct {
    rnnshimHandle_t handle;
    rnnshimRNNDescriptor_t lstm;
    rnnshimSequenceDescriptor_t x_desc, y_desc;
    int first, batch, rows; /* this rank has `batch` sequences, starting at `first`, and a row for each of their steps */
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

static rnnshimRNNDescriptor_t create_lstm(rnnshimHandle_t handle, double dropout_rate) {
    rnnshimDropoutDescriptor_t dropout;
    rnnshimDropoutConfig_t dropout_config = RNNSHIM_DROPOUT_CONFIG_INIT;
    dropout_config.rate = dropout_rate;
    dropout_config.seed = 1 + this_rank();
    CHECK(rnnshimCreateDropoutDescriptor(&dropout));
    CHECK(rnnshimSetDropoutDescriptor(dropout, handle, &dropout_config));

    rnnshimRNNDescriptor_t lstm;
    rnnshimRNNConfig_t config = lstm_config(SYMBOLS, HIDDEN, LAYERS);
    CHECK(rnnshimCreateRNNDescriptor(&lstm));
    CHECK(rnnshimSetRNNDescriptor(lstm, &config, NULL));
    CHECK(rnnshimAdoptRNNDropout(lstm, dropout)); /* from now on it is freed with the LSTM */
    return lstm;
}

static Network create_network(double dropout_rate) {
    Network net;
    net.first = BATCH * this_rank() / rank_count();
    net.batch = BATCH * (this_rank() + 1) / rank_count() - net.first;
    net.rows = STEPS * net.batch;
    CHECK(rnnshimCreate(&net.handle));
    net.lstm = create_lstm(net.handle, dropout_rate);
    net.x_desc = create_sequences(STEPS, net.batch, SYMBOLS);
    net.y_desc = create_sequences(STEPS, net.batch, HIDDEN);
    CHECK(rnnshimGetRNNWeightSize(net.lstm, &net.lstm_bytes));
    CHECK(rnnshimGetRNNTempSizes(net.lstm, RNNSHIM_TRAINING, net.x_desc, NULL, &net.reserve_bytes));

    size_t bytes = sizeof(Parameters) + net.lstm_bytes;
    net.parameter_count = bytes / sizeof(float);
    net.weights = allocate_zeros(net.handle, bytes, "weights");
    net.gradients = allocate_zeros(net.handle, bytes, "gradients");
    net.mean = allocate_zeros(net.handle, bytes, "optimiser");
    net.variance = allocate_zeros(net.handle, bytes, "optimiser");
    net.x = allocate_zeros(net.handle, net.rows * sizeof *net.x, "x");
    net.y = allocate_zeros(net.handle, net.rows * sizeof *net.y, "y");
    net.dy = allocate_zeros(net.handle, net.rows * sizeof *net.dy, "dy");
    net.reserve = allocate_zeros(net.handle, net.reserve_bytes, "reserve space");

    float *weights = (float *)net.weights; /* rand has no seed, so every rank starts with the same */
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

/* Draws random stretches of the text. Fills x with this rank's, one-hot, and next with the symbols that follow. */
static void draw_batch(Network *net, int next[], const unsigned char *text, size_t length) {
    CHECK(rnnshimMemset(net->handle, net->x, 0, net->rows * sizeof *net->x));
    const unsigned char *stretches[BATCH];
    for (int sequence = 0; sequence < BATCH; sequence++) {
        stretches[sequence] = text + rand() % (length - STEPS);
    }
    for (int sequence = 0; sequence < net->batch; sequence++) {
        const unsigned char *stretch = stretches[net->first + sequence];
        for (int step = 0; step < STEPS; step++) {
            net->x[step * net->batch + sequence][symbol(stretch[step])] = 1;
            next[step * net->batch + sequence] = symbol(stretch[step + 1]);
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

static void fail_on(const char *path) {
    perror(path);
    exit(EXIT_FAILURE);
}

static size_t read_text(const char *path, unsigned char text[MAX_TEXT]) {
    FILE *file = fopen(path, "rb");
    size_t length = file == NULL ? 0 : fread(text, 1, MAX_TEXT, file);
    if (file == NULL || ferror(file)) fail_on(path);
    fclose(file);
    if (length <= STEPS) {
        fprintf(stderr, "%s: the text has %zu characters, want more than %d\n", path, length, STEPS);
        exit(EXIT_FAILURE);
    }
    return length;
}

static void save_model(const Network *net, const char *path) {
    static float weight[SYMBOLS][HIDDEN]; /* as nn.Linear has it */
    for (int s = 0; s < SYMBOLS; s++) {
        for (int h = 0; h < HIDDEN; h++) weight[s][h] = net->weights->softmax[h][s];
    }
    rnnshimSaveItem_t softmax[] = {
        {sizeof *softmax, .name = "fc.weight", .values = weight, .rank = 2, .dims = {SYMBOLS, HIDDEN}},
        {sizeof *softmax, .name = "fc.bias", .values = net->weights->softmax_bias, .rank = 1, .dims = {SYMBOLS}},
    };
    rnnshimModelOptions_t options = {sizeof options, .name = "lstm", .device = "cpu"};
    rnnshimModel_t model;
    CHECK(rnnshimCreateModel(&model, net->lstm, net->weights->lstm, net->lstm_bytes, &options));
    CHECK(rnnshimSaveModel(model, path, softmax, 2));
    CHECK(rnnshimDestroyModel(model));
}

static double parse_rate(const char *text) {
    char *end;
    double rate = strtod(text, &end);
    if (end == text || *end != '\0') {
        fprintf(stderr, "the rate is \"%s\", want a number\n", text);
        exit(EXIT_FAILURE);
    }
    return rate;
}

static Options parse_options(int argc, char **argv) {
    Options options = {.updates = 200, .dropout_rate = 0.1};
    int flag;
    while ((flag = getopt(argc, argv, "d:o:")) == 'd' || flag == 'o') {
        if (flag == 'd') options.dropout_rate = parse_rate(optarg);
        if (flag == 'o') options.model_path = optarg;
    }
    if (flag != -1 || argc - optind < 1 || argc - optind > 2) {
        fprintf(stderr, "usage: %s [-d DROPOUT] [-o MODELFILE] TEXTFILE [UPDATES]\n", argv[0]);
        exit(EXIT_FAILURE);
    }
    options.text_path = argv[optind];
    if (argc - optind == 2) options.updates = parse_count(argv[optind + 1]);
    return options;
}

/* Makes one update, and gives this rank's part of the mean loss. */
static float train(Network *net, long update, const unsigned char *text, size_t length) {
    int next[STEPS * BATCH];
    draw_batch(net, next, text, length);
    lstm_forward(net);
    double loss = 0;
    for (int row = 0; row < net->rows; row++) {
        loss += softmax_loss(net, row, next[row]);
    }
    lstm_backward(net);
    sum_over_ranks((float *)net->gradients, net->parameter_count);
    adam(net, update);
    return loss / (STEPS * BATCH);
}

int main(int argc, char **argv) {
    start_ranks(BATCH);
    Options options = parse_options(argc, argv);
    static unsigned char text[MAX_TEXT];
    size_t length = read_text(options.text_path, text);

    Network net = create_network(options.dropout_rate);
    if (this_rank() == 0) {
        printf("Training %d LSTM layers of %d units, with dropout %g, on the %zu characters of %s:\n", LAYERS, HIDDEN,
               options.dropout_rate, length, options.text_path);
    }
    for (long update = 1; update <= options.updates; update++) {
        float loss = train(&net, update, text, length);
        if (update == 1 || options.updates < REPORTS || update % (options.updates / REPORTS) == 0) {
            sum_over_ranks(&loss, 1);
            if (this_rank() == 0) printf("  update %4ld: loss %.2f bits per character\n", update, loss);
            fflush(stdout);
        }
    }
    if (options.model_path != NULL && this_rank() == 0) save_model(&net, options.model_path);
    destroy_network(&net);
    stop_ranks();
    return report_live_objects();
}
