/* Dropout by itself. Masks depend on the generator, so these cases show only what does not. */
#ifndef ANSWERS_DROPOUT_H
#define ANSWERS_DROPOUT_H

#include "report.h"

typedef struct {
    const char *name;
    float rate;
    int lacks_states, has_short_reserve, input_is_nan;
} dropout_case;

/* Shows the least and the greatest of 64 elements. */
static void show_range(const char *name, operand o) {
    double least = INFINITY, greatest = -INFINITY;
    int nans = 0;
    for (size_t i = 0; i < o.count; i++) least = fmin(least, fetch(o.at, i)), greatest = fmax(greatest, fetch(o.at, i)), nans += isnan(fetch(o.at, i)) != 0;
    printf("%s %s %.6g %.6g %d\n", current, name, least, greatest, nans);
}

static void answer_dropout(const dropout_case *c) {
    type = CUDNN_DATA_FLOAT;
    cudnnDropoutDescriptor_t dropout = dropout_at(c->rate, !c->lacks_states);
    cudnnTensorDescriptor_t desc = new_tensor();
    size_t bytes;
    OK(cudnnSetTensor4dDescriptor(desc, CUDNN_TENSOR_NCHW, type, 1, 1, 8, 8));
    OK(cudnnDropoutGetReserveSpaceSize(desc, &bytes));
    const operand x = constant(64, c->input_is_nan ? NAN : 3), y = constant(64, UNTOUCHED), dx = constant(64, UNTOUCHED);
    void *reserve = block_of(bytes);
    if (passes("Forward", cudnnDropoutForward(handle, dropout, desc, x.at, desc, y.at, reserve, bytes - c->has_short_reserve))) {
        show_range("y", y);
        if (passes("Backward", cudnnDropoutBackward(handle, dropout, desc, x.at, desc, dx.at, reserve, bytes))) show_range("dx", dx);
    }
    OK(cudnnDestroyTensorDescriptor(desc));
    OK(cudnnDestroyDropoutDescriptor(dropout));
}

static const dropout_case dropout_cases[] = {
    {.name = "dropout_scales", .rate = 0.4f},
    {.name = "dropout_at_one", .rate = 1},
    {.name = "dropout_of_nan", .rate = NEARLY_ALL, .input_is_nan = 1},
    {.name = "dropout_with_no_states", .rate = 0.4f, .lacks_states = 1},
    {.name = "dropout_with_short_reserve", .rate = 0.4f, .has_short_reserve = 1},
};

#endif
