/* A small RNN with one setting or another, forward and back. */
#ifndef ANSWERS_RNN_H
#define ANSWERS_RNN_H

#include "report.h"

enum { STEPS = 3, SEQUENCES = 3, HIDDEN = 2 };

typedef struct {
    cudnnRNNDescriptor_t rnn;
    cudnnRNNDataDescriptor_t x_desc, y_desc;
    cudnnTensorDescriptor_t h_desc, c_desc;
    cudnnForwardMode_t mode;
    cudnnWgradMode_t gradients;
    int *lengths;
    operand x, y, hx, hy, cx, cy, w, dx, dy, dhx, dhy, dcx, dcy, dw;
    size_t w_bytes, work_bytes, reserve_bytes;
    void *work, *reserve;
} network;

/* What is left at 0 gives one ReLU layer in float64, with no biases, on packed sequences of 3, 2 and 1 steps. */
typedef struct {
    const char *name;
    cudnnRNNMode_t cell;
    cudnnRNNBiasMode_t bias;
    cudnnDirectionMode_t direction;
    cudnnRNNInputMode_t input;
    cudnnRNNAlgo_t algorithm;
    enum { DOUBLE, FLOAT, HALF, HALF_SUMS, BFLOAT16 } precision;
    enum { PACKED, SEQUENCE_MAJOR, BATCH_MAJOR } layout;
    int is_stacked, projects, lacks_states, lacks_padding_flag;
    const int *lengths;
    double fill, clip;
    cudnnNanPropagation_t clipped_nan;
    float dropout;
    void (*bend)(network *), (*bend_back)(network *); /* before the forward call, and after it */
} rnn_case;

static cudnnRNNDataDescriptor_t sequences_of(const rnn_case *c, const int *lengths, int width) {
    static const cudnnRNNDataLayout_t layouts[] = {CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED, CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED,
                                                   CUDNN_RNN_DATA_LAYOUT_BATCH_MAJOR_UNPACKED};
    cudnnRNNDataDescriptor_t desc;
    OK(cudnnCreateRNNDataDescriptor(&desc));
    passes("SetData", cudnnSetRNNDataDescriptor(desc, type, layouts[c->layout], STEPS, SEQUENCES, width, lengths, c->fill ? fill_of(c->fill) : NULL));
    return desc;
}

static cudnnTensorDescriptor_t states_of(int count, int width) {
    cudnnTensorDescriptor_t desc = new_tensor();
    OK(cudnnSetTensorNdDescriptor(desc, type, 3, (int[]){count, SEQUENCES, width}, (int[]){SEQUENCES * width, width, 1}));
    return desc;
}

static void pass_through(network n, const rnn_case *c) {
    if (c->bend) c->bend(&n);
    if (!passes("Forward", cudnnRNNForward(handle, n.rnn, n.mode, n.lengths, n.x_desc, n.x.at, n.y_desc, n.y.at, n.h_desc, n.hx.at, n.hy.at, n.c_desc,
                                           n.cx.at, n.cy.at, n.w_bytes, n.w.at, n.work_bytes, n.work, n.reserve_bytes, n.reserve)))
        return;
    show("y", n.y), show("hy", n.hy), show("cy", n.cy);
    if (n.mode == CUDNN_FWD_MODE_INFERENCE) return;
    if (c->bend_back) c->bend_back(&n);
    if (!passes("BackwardData", cudnnRNNBackwardData_v8(handle, n.rnn, n.lengths, n.y_desc, n.y.at, n.dy.at, n.x_desc, n.dx.at, n.h_desc, n.hx.at, n.dhy.at,
                                                        n.dhx.at, n.c_desc, n.cx.at, n.dcy.at, n.dcx.at, n.w_bytes, n.w.at, n.work_bytes, n.work,
                                                        n.reserve_bytes, n.reserve)))
        return;
    show("dx", n.dx), show("dhx", n.dhx), show("dcx", n.dcx);
    if (passes("BackwardWeights", cudnnRNNBackwardWeights_v8(handle, n.rnn, n.gradients, n.lengths, n.x_desc, n.x.at, n.h_desc, n.hx.at, n.y_desc, n.y.at,
                                                             n.w_bytes, n.dw.at, n.work_bytes, n.work, n.reserve_bytes, n.reserve)))
        show("dw", n.dw);
}

static void answer_rnn(const rnn_case *c) {
    static const cudnnDataType_t types[] = {CUDNN_DATA_DOUBLE, CUDNN_DATA_FLOAT, CUDNN_DATA_HALF, CUDNN_DATA_HALF, CUDNN_DATA_BFLOAT16};
    type = types[c->precision];
    const cudnnDataType_t sums = c->precision == DOUBLE || c->precision == HALF_SUMS ? type : CUDNN_DATA_FLOAT;
    const int *lengths = c->lengths ? c->lengths : (const int[]){3, 2, 1};
    const int input = c->input == CUDNN_SKIP_INPUT ? HIDDEN : 3, hidden = HIDDEN + c->projects, layers = 1 + c->is_stacked;
    const int directions = 1 + (c->direction == CUDNN_BIDIRECTIONAL), states = layers * directions * SEQUENCES;
    const int rows = c->layout == PACKED ? lengths[0] + lengths[1] + lengths[2] : STEPS * SEQUENCES;

    cudnnDropoutDescriptor_t dropout = dropout_at(c->dropout, !c->lacks_states);
    network n = {
        .x_desc = sequences_of(c, lengths, input), .y_desc = sequences_of(c, lengths, directions * HIDDEN),
        .h_desc = states_of(layers * directions, HIDDEN), .c_desc = states_of(layers * directions, hidden),
        .mode = CUDNN_FWD_MODE_TRAINING, .gradients = CUDNN_WGRAD_MODE_ADD, .lengths = on_device(lengths, SEQUENCES),
        .x = drawn(rows * input, 1), .dx = constant(rows * input, UNTOUCHED),
        .y = constant(rows * directions * HIDDEN, UNTOUCHED), .dy = drawn(rows * directions * HIDDEN, 2),
        .hx = drawn(states * HIDDEN, 3), .dhx = constant(states * HIDDEN, UNTOUCHED),
        .hy = constant(states * HIDDEN, UNTOUCHED), .dhy = drawn(states * HIDDEN, 4),
    };
    if (c->cell == CUDNN_LSTM) {
        n.cx = drawn(states * hidden, 5), n.dcx = constant(states * hidden, UNTOUCHED);
        n.cy = constant(states * hidden, UNTOUCHED), n.dcy = drawn(states * hidden, 6);
    }
    OK(cudnnCreateRNNDescriptor(&n.rnn));
    if (passes("SetRNN", cudnnSetRNNDescriptor_v8(n.rnn, c->algorithm, c->cell, c->bias, c->direction, c->input, type, sums, CUDNN_FMA_MATH, input, hidden,
                                                  HIDDEN, layers, dropout, c->layout != PACKED && !c->lacks_padding_flag)) &&
        (!c->clip || passes("SetClip", cudnnRNNSetClip_v8(n.rnn, CUDNN_RNN_CLIP_MINMAX, c->clipped_nan, -c->clip, c->clip / 2))) &&
        passes("SpaceSizes", cudnnGetRNNTempSpaceSizes(handle, n.rnn, n.mode, n.x_desc, &n.work_bytes, &n.reserve_bytes))) {
        OK(cudnnGetRNNWeightSpaceSize(handle, n.rnn, &n.w_bytes));
        n.w = drawn(n.w_bytes / element_bytes(), 7), n.dw = constant(n.w.count, 1);
        n.work = block_of(n.work_bytes), n.reserve = block_of(n.reserve_bytes);
        pass_through(n, c);
    }
    OK(cudnnDestroyRNNDescriptor(n.rnn));
    OK(cudnnDestroyRNNDataDescriptor(n.x_desc)), OK(cudnnDestroyRNNDataDescriptor(n.y_desc));
    OK(cudnnDestroyTensorDescriptor(n.h_desc)), OK(cudnnDestroyTensorDescriptor(n.c_desc));
    if (dropout) OK(cudnnDestroyDropoutDescriptor(dropout));
}

static void infer(network *n) { n->mode = CUDNN_FWD_MODE_INFERENCE; }
static void infer_without_reserve(network *n) { infer(n), n->reserve = NULL, n->reserve_bytes = 0; }
static void omit_inputs(network *n) { n->hx.at = n->cx.at = n->dhy.at = n->dcy.at = NULL; }
static void omit_outputs(network *n) { n->hy.at = n->cy.at = n->dhx.at = n->dcx.at = NULL; }
static void omit_device_lengths(network *n) { n->lengths = NULL; }
static void omit_c_descriptor(network *n) { n->c_desc = NULL; }
static void omit_h_descriptor(network *n) { n->h_desc = NULL; }
static void omit_state_descriptors(network *n) { omit_inputs(n), omit_outputs(n), n->h_desc = n->c_desc = NULL; }
static void omit_dx(network *n) { n->dx.at = NULL; }
static void omit_y(network *n) { n->y.at = NULL; }
static void omit_weights(network *n) { n->w.at = NULL; }
static void omit_work(network *n) { n->work = NULL; }
static void omit_reserve(network *n) { n->reserve = NULL; }
static void shorten_weights(network *n) { n->w_bytes -= element_bytes(); }
static void shorten_work(network *n) { n->work_bytes = 0; }
static void shorten_reserve(network *n) { n->reserve_bytes = 8; }
static void mistake_y(network *n) { n->y_desc = n->x_desc; }
static void overwrite_gradients(network *n) { n->gradients = CUDNN_WGRAD_MODE_SET; }
static void update_states_in_place(network *n) { infer(n), n->hy = n->hx, n->cy = n->cx; }
static void poison_x(network *n) { put(n->x.at, 0, NAN); }
static void poison_c(network *n) { put(n->cx.at, 0, NAN); }
static void poison_padding(network *n) { put(n->x.at, n->x.count - 1, NAN), put(n->dy.at, n->dy.count - 1, NAN); }
static void zero_sums(network *n) { n->x = constant(n->x.count, 0), n->hx.at = NULL; }

#define BIASED .bias = CUDNN_RNN_DOUBLE_BIAS
#define LSTM .cell = CUDNN_LSTM, BIASED
#define GRU .cell = CUDNN_GRU, BIASED
#define TANH .cell = CUDNN_RNN_TANH, BIASED
#define BOTH_WAYS .direction = CUDNN_BIDIRECTIONAL
#define LENGTHS(...) .lengths = (const int[]){__VA_ARGS__}

static const rnn_case rnn_cases[] = {
    {.name = "relu", BIASED, .is_stacked = 1},
    {.name = "tanh", TANH, BOTH_WAYS, .is_stacked = 1},
    {.name = "lstm", LSTM, BOTH_WAYS, .is_stacked = 1},
    {.name = "gru", GRU, BOTH_WAYS, .is_stacked = 1},
    {.name = "lstm_without_bias", .cell = CUDNN_LSTM},
    {.name = "lstm_recurrent_bias", .cell = CUDNN_LSTM, .bias = CUDNN_RNN_SINGLE_REC_BIAS},
    {.name = "gru_input_bias", .cell = CUDNN_GRU, .bias = CUDNN_RNN_SINGLE_INP_BIAS},
    {.name = "gru_recurrent_bias", .cell = CUDNN_GRU, .bias = CUDNN_RNN_SINGLE_REC_BIAS},
    {.name = "tanh_skips_input", TANH, .input = CUDNN_SKIP_INPUT, BOTH_WAYS},
    {.name = "lstm_skips_input", LSTM, .input = CUDNN_SKIP_INPUT, .is_stacked = 1},
    {.name = "gru_skips_input", GRU, .input = CUDNN_SKIP_INPUT},
    {.name = "gru_skips_input_with_its_bias", .cell = CUDNN_GRU, .bias = CUDNN_RNN_SINGLE_INP_BIAS, .input = CUDNN_SKIP_INPUT},
    {.name = "projection", LSTM, BOTH_WAYS, .projects = 1},
    {.name = "float", GRU, .precision = FLOAT},
    {.name = "half", LSTM, .precision = HALF},
    {.name = "half_sums", GRU, .precision = HALF_SUMS},
    {.name = "bfloat16", LSTM, .precision = BFLOAT16},
    {.name = "persistent", LSTM, .precision = FLOAT, .algorithm = CUDNN_RNN_ALGO_PERSIST_STATIC, LENGTHS(3, 3, 3)},
    {.name = "dynamic_without_a_build", LSTM, .precision = FLOAT, .algorithm = CUDNN_RNN_ALGO_PERSIST_DYNAMIC, LENGTHS(3, 3, 3)},

    {.name = "clip", LSTM, .clip = 0.25},
    {.name = "clip_one_step", LSTM, .clip = 0.25, .layout = BATCH_MAJOR, .fill = -5, LENGTHS(1, 1, 1)},
    {.name = "clip_whole_sequences", LSTM, .clip = 0.25, .precision = FLOAT, LENGTHS(3, 3, 3)},
    {.name = "clip_in_inference", LSTM, .clip = 0.25, .bend = infer},
    {.name = "clip_with_projection", LSTM, .clip = 0.25, .projects = 1},
    {.name = "clip_of_nan", LSTM, .clip = 0.25, .bend = poison_c},
    {.name = "clip_passes_nan", LSTM, .clip = 0.25, .clipped_nan = CUDNN_PROPAGATE_NAN, .bend = poison_c},
    {.name = "clip_of_gru", GRU, .clip = 0.25},
    {.name = "relu_at_zero", .bend = zero_sums},
    {.name = "relu_of_nan", .bend = poison_x},

    {.name = "sequence_major", GRU, BOTH_WAYS, .layout = SEQUENCE_MAJOR, LENGTHS(1, 3, 2)},
    {.name = "batch_major", LSTM, BOTH_WAYS, .layout = BATCH_MAJOR, LENGTHS(1, 3, 2)},
    {.name = "sequence_major_filled", GRU, .layout = SEQUENCE_MAJOR, .fill = -5, LENGTHS(1, 3, 2)},
    {.name = "batch_major_filled", TANH, .layout = BATCH_MAJOR, .fill = -5, LENGTHS(2, 1, 2)},
    {.name = "filled_in_inference", TANH, .layout = BATCH_MAJOR, .fill = -5, LENGTHS(2, 1, 2), .bend = infer},
    {.name = "half_filled", TANH, .precision = HALF, .layout = SEQUENCE_MAJOR, .fill = -5},
    {.name = "nan_in_padding", LSTM, BOTH_WAYS, .layout = SEQUENCE_MAJOR, .fill = -5, .bend = poison_padding},
    {.name = "empty_sequence", LSTM, BOTH_WAYS, .layout = SEQUENCE_MAJOR, .fill = -5, LENGTHS(2, 0, 3)},
    {.name = "empty_sequence_of_gru", GRU, .is_stacked = 1, .layout = BATCH_MAJOR, .fill = -5, LENGTHS(0, 3, 1)},
    {.name = "empty_packed_sequence", TANH, LENGTHS(3, 2, 0)},
    {.name = "all_empty", TANH, .layout = SEQUENCE_MAJOR, .fill = -5, LENGTHS(0, 0, 0)},
    {.name = "padding_not_enabled", TANH, .layout = SEQUENCE_MAJOR, .lacks_padding_flag = 1},
    {.name = "no_padding_not_enabled", TANH, .layout = SEQUENCE_MAJOR, .lacks_padding_flag = 1, LENGTHS(3, 3, 3)},
    {.name = "no_padding_by_batch_not_enabled", TANH, .layout = BATCH_MAJOR, .lacks_padding_flag = 1, LENGTHS(3, 3, 3)},

    {.name = "dropout_between_layers", TANH, .is_stacked = 1, .dropout = NEARLY_ALL},
    {.name = "dropout_of_all", TANH, .is_stacked = 1, .dropout = 1},
    {.name = "dropout_in_inference", TANH, .is_stacked = 1, .dropout = NEARLY_ALL, .bend = infer},
    {.name = "dropout_of_one_layer", TANH, .dropout = NEARLY_ALL},
    {.name = "dropout_without_states", TANH, .is_stacked = 1, .dropout = NEARLY_ALL, .lacks_states = 1},

    {.name = "no_input_states", LSTM, .bend = omit_inputs},
    {.name = "no_output_states", LSTM, .bend = omit_outputs},
    {.name = "states_in_place", LSTM, .is_stacked = 1, .bend = update_states_in_place},
    {.name = "inference_without_reserve", TANH, .bend = infer_without_reserve},
    {.name = "no_device_lengths", TANH, .layout = SEQUENCE_MAJOR, .fill = -5, .bend = omit_device_lengths},
    {.name = "gru_without_c_descriptor", GRU, .bend = omit_c_descriptor},
    {.name = "lstm_without_c_descriptor", LSTM, .bend = omit_c_descriptor},
    {.name = "no_h_descriptor", TANH, .bend = omit_h_descriptor},
    {.name = "no_state_descriptors", LSTM, .bend = omit_state_descriptors},
    {.name = "no_dx", TANH, .bend = omit_dx},
    {.name = "no_y", TANH, .bend = omit_y},
    {.name = "no_y_going_back", TANH, .bend_back = omit_y},
    {.name = "no_weights", TANH, .bend = omit_weights},
    {.name = "no_work", TANH, .bend = omit_work},
    {.name = "no_reserve", TANH, .bend = omit_reserve},
    {.name = "short_weights", TANH, .bend = shorten_weights},
    {.name = "short_work", TANH, .bend = shorten_work},
    {.name = "short_reserve", TANH, .bend = shorten_reserve},
    {.name = "short_reserve_going_back", TANH, .bend_back = shorten_reserve},
    {.name = "wrong_y_width", TANH, .bend = mistake_y},
    {.name = "overwritten_gradients", TANH, .bend = overwrite_gradients},
};

#endif
