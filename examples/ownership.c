/*
 * A dropout descriptor passes from an RNN to the caller, outlives that RNN, and serves a second one: a small LSTM
 * that was trained to add. At the end nothing is live.
 *
 *     ownership [A B]      also adds your own two numbers
 */
#include "adder_weights.h"
#include "example.h"

enum { BITS = 64 };

static void show(const char *call, rnnshimRNNDescriptor_t rnn) {
    static const char *const holds[] = {
        [RNNSHIM_OWNED] = "the RNN owns the dropout",
        [RNNSHIM_BORROWED] = "the caller owns the dropout; the RNN borrows it",
        [RNNSHIM_LOST] = "the RNN has lost its dropout",
    };
    printf("  %-36s live: %" PRId64 " RNN, %" PRId64 " dropout", call, live(RNNSHIM_KIND_RNN),
           live(RNNSHIM_KIND_DROPOUT));
    if (rnn != NULL) {
        rnnshimOwnership_t ownership;
        CHECK(rnnshimGetRNNDropoutOwnership(rnn, &ownership));
        printf("   %s", holds[ownership]);
    }
    printf("\n");
}

/* The LSTM reads a bit of each number at a step, lowest first. The sign of its first output is the sum's bit. */
static uint64_t add(rnnshimHandle_t handle, rnnshimRNNDescriptor_t adder, uint64_t a, uint64_t b) {
    float x[BITS][2], y[BITS][ADDER_HIDDEN];
    for (int bit = 0; bit < BITS; bit++) {
        x[bit][0] = a >> bit & 1 ? 1 : -1;
        x[bit][1] = b >> bit & 1 ? 1 : -1;
    }

    rnnshimRNNForwardArgs_t args = RNNSHIM_RNN_FORWARD_ARGS_INIT;
    args.xDesc = create_sequences(BITS, 1, 2);
    args.x = x;
    args.yDesc = create_sequences(BITS, 1, ADDER_HIDDEN);
    args.y = y;
    args.weights = adder_weights;
    args.weightBytes = sizeof adder_weights;
    CHECK(rnnshimRNNForward(handle, adder, RNNSHIM_INFERENCE, &args));
    CHECK(rnnshimDestroySequenceDescriptor(args.xDesc));
    CHECK(rnnshimDestroySequenceDescriptor(args.yDesc));

    uint64_t sum = 0;
    for (int bit = 0; bit < BITS; bit++) {
        sum |= (uint64_t)(y[bit][0] > 0) << bit;
    }
    return sum;
}

/* Gives the number of wrong sums. */
static int show_sums(rnnshimRNNDescriptor_t adder, uint64_t terms[][2], int count) {
    rnnshimHandle_t handle;
    CHECK(rnnshimCreate(&handle));
    int wrong = 0;
    for (int i = 0; i < count; i++) {
        uint64_t a = terms[i][0], b = terms[i][1], sum = add(handle, adder, a, b);
        printf("  %" PRIu64 " + %" PRIu64 " = %" PRIu64 "%s\n", a, b, sum, sum == a + b ? "" : " (wrong)");
        wrong += sum != a + b;
    }
    CHECK(rnnshimDestroy(handle));
    return wrong;
}

int main(int argc, char **argv) {
    uint64_t terms[][2] = {{19, 23}, {123456789, 987654321}, {999999999999999999, 1}, {0, 0}};
    int sums = 3;
    if (argc == 3) {
        terms[sums][0] = parse_count(argv[1]);
        terms[sums++][1] = parse_count(argv[2]);
    } else if (argc != 1) {
        fprintf(stderr, "usage: %s [A B]\n", argv[0]);
        return EXIT_FAILURE;
    }

    printf("An RNN descriptor owns its dropout descriptor until a Get hands that out:\n");
    rnnshimRNNDescriptor_t first;
    CHECK(rnnshimCreateRNNDescriptor(&first));
    show("create an RNN", first);

    rnnshimDropoutDescriptor_t dropout;
    CHECK(rnnshimGetRNNDescriptor(first, NULL, &dropout));
    show("get its dropout", first);

    CHECK(rnnshimDestroyRNNDescriptor(first));
    show("destroy the RNN", NULL);

    rnnshimRNNDescriptor_t adder;
    CHECK(rnnshimCreateRNNDescriptor(&adder));
    show("create another RNN", adder);

    rnnshimRNNConfig_t config = lstm_config(2, ADDER_HIDDEN, ADDER_LAYERS);
    CHECK(rnnshimSetRNNDescriptor(adder, &config, dropout));
    show("set it with the first one's dropout", adder);

    printf("\nIt is an LSTM with %zu weights, trained to add 8-bit numbers a bit at a time:\n",
           sizeof adder_weights / sizeof *adder_weights);
    int wrong = show_sums(adder, terms, sums);

    printf("\nThe RNN only borrowed the dropout, so the caller frees both:\n");
    CHECK(rnnshimDestroyRNNDescriptor(adder));
    show("destroy the RNN", NULL);
    CHECK(rnnshimDestroyDropoutDescriptor(dropout));
    show("destroy the dropout", NULL);

    printf("\n");
    return report_live_objects() == EXIT_SUCCESS && wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
