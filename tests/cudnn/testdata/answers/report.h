/* How a case makes its operands, and prints what a call gave: one line of case, subject and answer. */
#ifndef REPORT_H
#define REPORT_H

#include "../elements.h"

static const char *current;

/* An output starts as this, so that the answer shows what a call leaves alone. */
enum { UNTOUCHED = 77 };

typedef struct {
    void *at;
    size_t count;
} operand;

static void *blocks[64];
static size_t block_count;

/* The block lasts until the case ends. */
static void *block_of(size_t bytes) {
    REQUIRE(block_count < COUNT(blocks));
    return blocks[block_count++] = filled(bytes, 0);
}

static void free_blocks(void) {
    while (block_count > 0) CUDA(cudaFree(blocks[--block_count]));
}

static operand constant(size_t count, double value) {
    operand made = {block_of(count * element_bytes()), count};
    for (size_t i = 0; i < count; i++) put(made.at, i, value);
    return made;
}

/* Multiples of 1/128 within 1 of 0, which every type holds exactly. */
static operand drawn(size_t count, uint32_t seed) {
    operand made = {block_of(count * element_bytes()), count};
    for (size_t i = 0; i < count; i++) {
        seed = seed * 1664525 + 1013904223;
        seed ^= seed >> 15;
        put(made.at, i, ((int)(seed >> 24) - 128) / 128.0);
    }
    return made;
}

static int *on_device(const int *values, size_t count) {
    int *copy = block_of(count * sizeof *values);
    CUDA(cudaMemcpy(copy, values, count * sizeof *values, cudaMemcpyHostToDevice));
    return copy;
}

/* A padding fill in the case's type. */
static void *fill_of(double value) {
    static any_element fill;
    CUDA(cudaMemcpy(&fill, constant(1, value).at, element_bytes(), cudaMemcpyDeviceToHost));
    return &fill;
}

/* Prints a call's status unless it succeeded. */
static int passes(const char *call, cudnnStatus_t status) {
    if (status != CUDNN_STATUS_SUCCESS) printf("%s %s %s\n", current, call, cudnnGetErrorString(status));
    CUDA(cudaDeviceSynchronize());
    return status == CUDNN_STATUS_SUCCESS;
}

static void show(const char *name, operand o) {
    if (!o.at) return;
    printf("%s %s", current, name);
    for (size_t i = 0; i < o.count; i++) {
        double value = fetch(o.at, i);
        printf(" %.6g", isnan(value) ? NAN : value);
    }
    puts("");
}

/* At this rate a case's few elements are all dropped, whatever the generator. */
#define NEARLY_ALL 0.999999f

/* A rate of 0 gives no descriptor. */
static cudnnDropoutDescriptor_t dropout_at(float rate, int has_states) {
    if (rate == 0) return NULL;
    cudnnDropoutDescriptor_t desc = new_dropout();
    passes("SetDropout", cudnnSetDropoutDescriptor(desc, handle, rate, has_states ? block_of(states_size()) : NULL, has_states ? states_size() : 0, 7));
    return desc;
}

#endif
