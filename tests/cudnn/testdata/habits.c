/* What well-known clients of cuDNN do, each case named for one of them. */
#include "net.h"

static void pytorch_new_descriptors_for_backward(void) {
    seeded first = open_seeded(), second = open_seeded(), plain = open_seeded();
    net n = open_net(CUDNN_LSTM, first.desc);
    OK(forward(&n));
    destroy_descriptors(&n);
    close_seeded(first);
    describe(&n, CUDNN_LSTM, second.desc);
    OK(backward_data(&n));
    OK(backward_weights(&n, CUDNN_WGRAD_MODE_ADD));
    close_as_plain(&n, CUDNN_LSTM, plain.desc);
    close_seeded(second), close_seeded(plain);
}

static void pytorch_new_work_space_for_each_call(void) {
    net n = open_net(CUDNN_GRU, NULL);
    OK(forward(&n));
    DROP(n.work), n.work = filled(n.work_bytes, 0xff);
    OK(backward_data(&n));
    DROP(n.work), n.work = filled(n.work_bytes, 0xff);
    OK(backward_weights(&n, CUDNN_WGRAD_MODE_ADD));
    close_as_plain(&n, CUDNN_GRU, NULL);
}

static void pytorch_restores_for_every_use(void) {
    seeded kept = open_seeded(), used = open_seeded();
    OK(cudnnDestroyDropoutDescriptor(used.desc));
    uint64_t previous = 0;
    for (int use = 1; use <= 3; use++) {
        float rate = 0.25f * (float)use;
        cudnnDropoutDescriptor_t desc = new_dropout();
        OK(cudnnRestoreDropoutDescriptor(desc, handle, rate, used.states, states_size(), 0));
        OK(cudnnRestoreDropoutDescriptor(kept.desc, handle, rate, kept.states, states_size(), 7));
        uint64_t mask = next_mask(desc);
        REQUIRE(mask == next_mask(kept.desc));
        REQUIRE(mask & ~previous); /* the same numbers at a higher rate would keep only a subset */
        previous = mask;
        OK(cudnnDestroyDropoutDescriptor(desc));
    }
    DROP(used.states), close_seeded(kept);
}

static void pytorch_sets_no_dropout_as_rate_zero(void) {
    cudnnDropoutDescriptor_t none = new_dropout();
    OK(cudnnSetDropoutDescriptor(none, handle, 0, NULL, 0, 0));
    net n = open_net(CUDNN_LSTM, none);
    train(&n);
    close_as_plain(&n, CUDNN_LSTM, NULL);
    OK(cudnnDestroyDropoutDescriptor(none));
}

static void pytorch_pads_states_and_passes_nulls(void) {
    net n = open_net(CUDNN_GRU, NULL);
    const int dims[] = {LAYERS, BATCH, WIDTH, 1, 1}, strides[] = {BATCH * WIDTH, WIDTH, 1, 1, 1};
    OK(cudnnSetTensorNdDescriptor(n.h_desc, CUDNN_DATA_FLOAT, 5, dims, strides));
    OK(cudnnDestroyTensorDescriptor(n.c_desc));
    n.c_desc = NULL, DROP(n.cx), DROP(n.cy), DROP(n.lengths);
    size_t work_bytes = 0;
    OK(cudnnGetRNNTempSpaceSizes(handle, n.rnn, CUDNN_FWD_MODE_TRAINING, n.x_desc, &work_bytes, NULL));
    REQUIRE(work_bytes == n.work_bytes);
    train(&n);
    close_as_plain(&n, CUDNN_GRU, NULL);
}

static void pytorch_needs_adjacent_gates(void) {
    net n = open_net(CUDNN_LSTM, NULL);
    cudnnTensorDescriptor_t desc = new_tensor();
    for (int layer = 0; layer < LAYERS; layer++) {
        for (int id = 1; id < 8; id++) {
            REQUIRE(weight_at(&n, 0, layer, id, desc) == weight_at(&n, 0, layer, id - 1, desc) + WIDTH * WIDTH);
            REQUIRE(weight_at(&n, 1, layer, id, desc) == weight_at(&n, 1, layer, id - 1, desc) + WIDTH);
        }
    }
    OK(cudnnDestroyTensorDescriptor(desc));
    close_net(&n);
}

/* Lays out W0, R0, W1, R1 and then their biases, and computes the first step by hand. */
static void jax_never_asks_for_addresses(void) {
    net n = open_net(CUDNN_RNN_TANH, NULL);
    OK(forward(&n));
    float below[WIDTH], above[WIDTH];
    for (int i = 0; i < WIDTH; i++) below[i] = element(n.x, i);
    for (int layer = 0; layer < LAYERS; layer++) {
        const float *w = n.w + 2 * layer * WIDTH * WIDTH, *r = w + WIDTH * WIDTH;
        const float *biases = n.w + 2 * LAYERS * WIDTH * WIDTH + 2 * layer * WIDTH, *h = n.hx + layer * BATCH * WIDTH;
        for (int i = 0; i < WIDTH; i++) {
            float sum = element(biases, i) + element(biases, WIDTH + i);
            for (int j = 0; j < WIDTH; j++) sum += element(w, i * WIDTH + j) * below[j] + element(r, i * WIDTH + j) * element(h, j);
            above[i] = tanhf(sum);
        }
        memcpy(below, above, sizeof below);
    }
    for (int i = 0; i < WIDTH; i++) REQUIRE(fabsf(element(n.y, i) - above[i]) < 1e-5f);
    close_net(&n);
}

static void jax_sets_a_rate_without_states(void) {
    cudnnDropoutDescriptor_t stateless = new_dropout();
    OK(cudnnSetDropoutDescriptor(stateless, handle, 0.5f, NULL, states_size(), 7));
    seeded plain = open_seeded();
    net n = open_net(CUDNN_LSTM, stateless);
    train(&n);
    close_as_plain(&n, CUDNN_LSTM, plain.desc);
    close_seeded(plain);
    OK(cudnnDestroyDropoutDescriptor(stateless));
}

static void jax_destroys_the_dropout_first(void) {
    seeded s = open_seeded();
    net n = open_net(CUDNN_LSTM, s.desc);
    train(&n);
    close_seeded(s);
    close_net(&n);
}

static void jax_returns_early_on_an_error(void) {
    cudnnRNNDescriptor_t rnn;
    cudnnHandle_t pooled;
    OK(cudnnCreate(&pooled));
    OK(cudnnCreateRNNDescriptor(&rnn));
    GIVES(BAD_PARAM, set_rnn(rnn, (cudnnRNNMode_t)9, NULL));
}

static void xla_never_sets_its_dropout(void) {
    cudnnDropoutDescriptor_t unset = new_dropout();
    net n = open_net(CUDNN_LSTM, unset);
    train(&n);
    close_as_plain(&n, CUDNN_LSTM, NULL);
    OK(cudnnDestroyDropoutDescriptor(unset));
}

static void xla_asks_for_offsets(void) {
    net n = open_net(CUDNN_LSTM, NULL), baseless = n;
    baseless.w = NULL;
    cudnnTensorDescriptor_t desc = new_tensor();
    for (int i = 0; i < 2 * LAYERS * 8; i++) {
        uintptr_t offset = (uintptr_t)weight_at(&baseless, i % 2, i / 16, i / 2 % 8, desc);
        REQUIRE((uintptr_t)n.w + offset == (uintptr_t)weight_at(&n, i % 2, i / 16, i / 2 % 8, desc));
    }
    OK(cudnnDestroyTensorDescriptor(desc));
    close_net(&n);
}

static void xla_gets_the_dropout_back(void) {
    cudnnDropoutDescriptor_t given = new_dropout(), got = NULL;
    net n = open_net(CUDNN_LSTM, given);
    OK(get_dropout(n.rnn, &got));
    REQUIRE(got == given);
    OK(set_rnn(n.rnn, CUDNN_LSTM, NULL));
    OK(get_dropout(n.rnn, &got));
    REQUIRE(got == NULL);
    close_net(&n);
    OK(cudnnDestroyDropoutDescriptor(given));
}

static void xla_fills_every_type_with_a_float(void) {
    float zero = 0;
    net n = open_net(CUDNN_LSTM, NULL);
    uint16_t fill[2] = {1, 1};
    cudnnDataType_t type;
    cudnnRNNDataLayout_t layout;
    int size;
    OK(cudnnSetRNNDataDescriptor(n.y_desc, CUDNN_DATA_HALF, CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED, STEPS, BATCH, WIDTH, ragged, &zero));
    OK(cudnnGetRNNDataDescriptor(n.y_desc, &type, &layout, &size, &size, &size, 0, NULL, fill));
    REQUIRE(fill[0] == 0 && fill[1] == 1);
    OK(set_data(n.y_desc, ragged, &zero));
    OK(cudnnSetRNNDescriptor_v8(n.rnn, CUDNN_RNN_ALGO_STANDARD, CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS, CUDNN_UNIDIRECTIONAL,
                                CUDNN_LINEAR_INPUT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_TENSOR_OP_MATH, WIDTH, WIDTH, WIDTH,
                                LAYERS, NULL, CUDNN_RNN_PADDED_IO_ENABLED));
    train(&n);
    close_as_plain(&n, CUDNN_LSTM, NULL);
}

static void onnxruntime_sizes_the_weights_itself(void) {
    net n = open_net(CUDNN_GRU, NULL);
    size_t single_bias_bytes, bytes;
    OK(cudnnSetRNNDescriptor_v8(n.rnn, CUDNN_RNN_ALGO_STANDARD, CUDNN_GRU, CUDNN_RNN_SINGLE_INP_BIAS, CUDNN_UNIDIRECTIONAL,
                                CUDNN_LINEAR_INPUT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_DEFAULT_MATH, WIDTH, WIDTH, WIDTH,
                                LAYERS, NULL, CUDNN_RNN_PADDED_IO_ENABLED));
    OK(cudnnGetRNNWeightSpaceSize(handle, n.rnn, &single_bias_bytes));
    REQUIRE(single_bias_bytes < n.w_bytes);
    train(&n);
    cudnnTensorDescriptor_t desc = new_tensor();
    for (int is_bias = 0; is_bias < 2; is_bias++) {
        cudnnDataType_t type;
        int rank, dims[3], strides[3];
        weight_at(&n, is_bias, 1, 2, desc);
        OK(cudnnGetTensorNdDescriptor(desc, 3, &type, &rank, dims, strides));
        OK(cudnnGetTensorSizeInBytes(desc, &bytes));
        REQUIRE(rank == 3 && strides[0] == dims[0] * dims[1] * dims[2] && bytes == strides[0] * sizeof(float));
    }
    OK(cudnnDestroyTensorDescriptor(desc));
    close_net(&n);
}

static void onnxruntime_makes_a_filter_and_no_states(void) {
    net n = open_net(CUDNN_LSTM, NULL), zeros = open_net(CUDNN_LSTM, NULL);
    cudnnFilterDescriptor_t filter;
    const int dims[] = {(int)(n.w_bytes / sizeof(float)), 1, 1};
    OK(cudnnCreateFilterDescriptor(&filter));
    OK(cudnnSetFilterNdDescriptor(filter, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 3, dims));
    DROP(n.hx), DROP(n.hy), DROP(n.cx), DROP(n.cy);
    CUDA(cudaMemset(zeros.hx, 0, STATE * sizeof(float)));
    CUDA(cudaMemset(zeros.cx, 0, STATE * sizeof(float)));
    OK(forward_as(&n, CUDNN_FWD_MODE_INFERENCE));
    OK(forward_as(&zeros, CUDNN_FWD_MODE_INFERENCE));
    REQUIRE(same(n.y, zeros.y, DATA));
    OK(cudnnDestroyFilterDescriptor(filter));
    close_net(&n), close_net(&zeros);
}

/* The second descriptor stays in its cache at exit. */
static void cudajl_shares_one_states_buffer(void) {
    REQUIRE(states_size() > 0);
    seeded alone = open_seeded(), shared = open_seeded();
    cudnnDropoutDescriptor_t cached = new_dropout();
    OK(cudnnSetDropoutDescriptor(cached, handle, 0.5f, shared.states, states_size(), 7));
    REQUIRE(next_mask(shared.desc) == next_mask(alone.desc));
    REQUIRE(next_mask(cached) == next_mask(alone.desc));
    close_seeded(alone), close_seeded(shared);
}

static void cudajl_asks_for_an_absent_projection(void) {
    net n = open_net(CUDNN_LSTM, NULL);
    const int state[] = {LAYERS, BATCH, WIDTH};
    OK(cudnnSetTensorNdDescriptorEx(n.h_desc, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 3, state));
    cudnnTensorDescriptor_t desc = new_tensor();
    cudnnDataType_t type;
    int rank, dims[CUDNN_DIM_MAX], strides[CUDNN_DIM_MAX];
    REQUIRE(weight_at(&n, 0, 0, 7, desc) != NULL && weight_at(&n, 0, 0, 8, desc) == NULL);
    OK(cudnnGetTensorNdDescriptor(desc, CUDNN_DIM_MAX, &type, &rank, dims, strides));
    REQUIRE(rank == 0);
    OK(cudnnDestroyTensorDescriptor(desc));
    train(&n);
    close_as_plain(&n, CUDNN_LSTM, NULL);
}

static void sample_sums_all_gradients_and_frees_states_first(void) {
    seeded s = open_seeded();
    net n = open_net(CUDNN_LSTM, s.desc);
    train(&n);
    cudnnTensorDescriptor_t desc = new_tensor();
    size_t parts = 0, bytes;
    for (int i = 0; i < 2 * LAYERS * 8; i++) {
        weight_at(&n, i % 2, i / 16, i / 2 % 8, desc);
        OK(cudnnGetTensorSizeInBytes(desc, &bytes));
        parts += bytes;
    }
    REQUIRE(parts == n.w_bytes);
    for (size_t i = 0; i < n.w_bytes / sizeof(float); i++) REQUIRE(isfinite(element(n.dw, i)));
    OK(cudnnDestroyTensorDescriptor(desc));
    DROP(s.states);
    OK(cudnnDestroyDropoutDescriptor(s.desc));
    close_net(&n);
}

static void sample_keeps_its_handle_and_sets_twice(void) {
    net n = open_net(CUDNN_LSTM, NULL);
    OK(set_rnn(n.rnn, CUDNN_LSTM, NULL));
    OK(set_data(n.x_desc, ragged, NULL));
    train(&n);
    close_as_plain(&n, CUDNN_LSTM, NULL);
    handle = NULL;
}

static void sample_fills_the_reserve_with_ones(void) {
    net n = open_net(CUDNN_LSTM, NULL);
    REQUIRE(n.reserve_bytes > 0);
    CUDA(cudaMemset(n.reserve, 0xff, n.reserve_bytes));
    train(&n);
    close_as_plain(&n, CUDNN_LSTM, NULL);
}

static void deepbench_goes_backward_after_inference(void) {
    net n = open_net(CUDNN_LSTM, NULL);
    OK(cudnnSetRNNDescriptor_v8(n.rnn, CUDNN_RNN_ALGO_STANDARD, CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS, CUDNN_UNIDIRECTIONAL,
                                CUDNN_SKIP_INPUT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_DEFAULT_MATH, WIDTH, WIDTH, WIDTH,
                                LAYERS, NULL, CUDNN_RNN_PADDED_IO_ENABLED));
    OK(cudnnGetRNNTempSpaceSizes(handle, n.rnn, CUDNN_FWD_MODE_TRAINING, n.x_desc, &n.work_bytes, &n.reserve_bytes));
    n.work_bytes -= n.work_bytes % 4, n.reserve_bytes -= n.reserve_bytes % 4;
    OK(forward_as(&n, CUDNN_FWD_MODE_INFERENCE));
    OK(backward_data(&n));
    close_net(&n);
}

static void haste_ignores_statuses(void) {
    net n = open_net(CUDNN_LSTM, NULL);
    n.work_bytes = 4;
    forward(&n);
    close_net(&n);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        CASE(pytorch_new_descriptors_for_backward),
        CASE(pytorch_new_work_space_for_each_call),
        CASE(pytorch_restores_for_every_use),
        CASE(pytorch_sets_no_dropout_as_rate_zero),
        CASE(pytorch_pads_states_and_passes_nulls),
        CASE(pytorch_needs_adjacent_gates),
        CASE(jax_never_asks_for_addresses),
        CASE(jax_sets_a_rate_without_states),
        CASE(jax_destroys_the_dropout_first),
        CASE(jax_returns_early_on_an_error),
        CASE(xla_never_sets_its_dropout),
        CASE(xla_asks_for_offsets),
        CASE(xla_gets_the_dropout_back),
        CASE(xla_fills_every_type_with_a_float),
        CASE(onnxruntime_sizes_the_weights_itself),
        CASE(onnxruntime_makes_a_filter_and_no_states),
        CASE(cudajl_shares_one_states_buffer),
        CASE(cudajl_asks_for_an_absent_projection),
        CASE(sample_sums_all_gradients_and_frees_states_first),
        CASE(sample_keeps_its_handle_and_sets_twice),
        CASE(sample_fills_the_reserve_with_ones),
        CASE(deepbench_goes_backward_after_inference),
        CASE(haste_ignores_statuses),
    };
    return run_case(cases, COUNT(cases), argc > 1 ? argv[1] : NULL);
}
