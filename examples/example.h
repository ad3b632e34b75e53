/* What the examples share. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <rnnshim.h>

/* Ends the program if a call fails. The library's message names the function, the argument and what it wanted. */
#define CHECK(call) check((call), __FILE__, __LINE__)

static inline void check(rnnshimStatus_t status, const char *file, int line) {
    if (status != RNNSHIM_STATUS_SUCCESS) {
        fprintf(stderr, "%s:%d: %s\n", file, line, rnnshimGetLastErrorMessage());
        exit(EXIT_FAILURE);
    }
}

static inline int64_t live(rnnshimKind_t kind) {
    int64_t count;
    CHECK(rnnshimGetLiveCount(kind, &count));
    return count;
}

/* Prints how many objects are live, and gives the exit code: success if there are none. */
static inline int report_live_objects(void) {
    int64_t count = live(RNNSHIM_KIND_ALL);
    printf("live objects: %" PRId64 "\n", count);
    return count == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static inline rnnshimRNNConfig_t lstm_config(int64_t input_size, int64_t hidden_size, int64_t layers) {
    rnnshimRNNConfig_t config = RNNSHIM_RNN_CONFIG_INIT;
    config.cell = RNNSHIM_CELL_LSTM;
    config.inputSize = input_size;
    config.hiddenSize = hidden_size;
    config.layers = layers;
    return config;
}

/* Describes float data that is [steps][batch][width]. The caller destroys the descriptor. */
static inline rnnshimSequenceDescriptor_t create_sequences(int64_t steps, int64_t batch, int64_t width) {
    rnnshimSequenceConfig_t config = RNNSHIM_SEQUENCE_CONFIG_INIT;
    config.steps = steps;
    config.batch = batch;
    config.width = width;
    rnnshimSequenceDescriptor_t sequences;
    CHECK(rnnshimCreateSequenceDescriptor(&sequences));
    CHECK(rnnshimSetSequenceDescriptor(sequences, &config, NULL));
    return sequences;
}

/* Reads a command-line argument that counts something. */
static inline long parse_count(const char *text) {
    char *end;
    long count = strtol(text, &end, 10);
    if (*end != '\0' || count < 1) {
        fprintf(stderr, "the count is \"%s\", want a whole number above 0\n", text);
        exit(EXIT_FAILURE);
    }
    return count;
}

#endif
