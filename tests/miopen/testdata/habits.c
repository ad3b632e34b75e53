/* What PyTorch, XLA, JAX and DeepBench do with MIOpen. */
#include "network.h"

static void pytorch_pads_descriptors(void) {
    for (int rank = 3; rank <= 5; rank += 2) {
        options o = LSTM;
        o.rank = rank;
        network n = network_create(o);
        OK(miopenSetTensorDescriptor(n.w_desc, miopenFloat, 3, (int[]){(int)(n.w_bytes / sizeof(float)), 1, 1}, (int[]){1, 1, 1}));
        network_size_by_steps(&n);
        steps_train(&n);
        CHECK(agrees(&n, PLAIN));
        network_destroy(&n);
    }
}

static void renew_descriptor(network *n) {
    OK(miopenDestroyRNNDescriptor(n->rnn));
    OK(miopenCreateRNNDescriptor(&n->rnn));
    network_set(n, NULL);
}

static void pytorch_builds_a_descriptor_for_each_call(void) {
    network n = network_create(LSTM);
    OK(steps_forward(&n)), renew_descriptor(&n), OK(steps_data(&n)), renew_descriptor(&n), OK(steps_weights(&n));
    CHECK(agrees(&n, PLAIN));
    network_destroy(&n);
}

/* The weights' block has no room for biases, so reading one would be an overrun. */
static void pytorch_declares_bias_in_backward_data(void) {
    options o = LSTM;
    o.bias = miopenRNNNoBias;
    network n = network_create(o);
    network_size_by_steps(&n);
    OK(steps_forward(&n));
    n.o.bias = miopenRNNwithBias, renew_descriptor(&n), OK(steps_data(&n));
    n.o.bias = miopenRNNNoBias, renew_descriptor(&n), OK(steps_weights(&n));
    CHECK(agrees(&n, PLAIN));
    network_destroy(&n);
}

static void pytorch_restores_with_use_mask(void) {
    network n = network_create(LSTM);
    masks m = masks_create(n.handle, 0.25f, 0, false, false);
    CHECK(m.bytes / 48 * 48 == m.bytes);
    OK(miopenRestoreDropoutDescriptor(m.desc, n.handle, 0.25f, m.states, m.bytes, 55, true, false, MIOPEN_RNG_PSEUDO_XORWOW));
    network_set(&n, m.desc);
    steps_train(&n);
    CHECK(agrees(&n, xorwow(0.25, 0)));
    masks_destroy(&m);
    network_destroy(&n);
}

static void pytorch_passes_no_cells_outside_lstm(void) {
    options o = LSTM;
    o.mode = miopenGRU;
    network n = network_create(o);
    OK(hipFree(n.cx)), OK(hipFree(n.dcy));
    n.cx = n.dcy = NULL;
    steps_train(&n);
    CHECK(agrees(&n, PLAIN) && n.out->cy[0] == UNWRITTEN);
    network_destroy(&n);
}

static const options EVEN = {
    miopenLSTM, miopenRNNlinear, miopenRNNunidirection, miopenRNNwithBias, 2, {4, 4, 4}, miopenRNNDataSeqMajorPadded, 2};

static void xla_repeats_one_descriptor(void) {
    network n = network_create(EVEN), repeated = n;
    for (int t = 0; t < n.steps; t++) repeated.x_steps[t] = n.x_steps[0], repeated.y_steps[t] = n.y_steps[0];
    miopenTensorDescriptor_t one_row = TENSOR(1, INPUT);
    size_t bytes;
    OK(miopenGetRNNParamsSize(n.handle, n.rnn, one_row, &bytes, miopenFloat));
    CHECK(bytes == n.w_bytes);
    steps_train(&repeated);
    CHECK(agrees(&n, PLAIN));
    OK(miopenDestroyTensorDescriptor(one_row));
    network_destroy(&n);
}

static void xla_attaches_an_unset_dropout_and_destroys_it_last(void) {
    network n = network_create(EVEN);
    miopenDropoutDescriptor_t dropout;
    OK(miopenCreateDropoutDescriptor(&dropout));
    network_set(&n, dropout);
    network_size_by_steps(&n);
    steps_train(&n);
    CHECK(agrees(&n, PLAIN));
    network_destroy(&n);
    OK(miopenDestroyDropoutDescriptor(dropout));
}

static void xla_sets_use_mask_without_states(void) {
    network n = network_create(EVEN);
    miopenDropoutDescriptor_t dropout;
    OK(miopenCreateDropoutDescriptor(&dropout));
    OK(miopenSetDropoutDescriptor(dropout, n.handle, 0.5f, NULL, 0, 3, true, false, MIOPEN_RNG_PSEUDO_XORWOW));
    network_set(&n, dropout);
    steps_train(&n);
    CHECK(agrees(&n, (extras){.rate = 0.5, .seed = 3, .generator = RNNSHIM_PHILOX}));
    network_destroy(&n);
    OK(miopenDestroyDropoutDescriptor(dropout));
}

static void xla_leaves_state_descriptors(void) {
    network n = network_create(EVEN);
    steps_train(&n);
    n.state = NULL;
    network_destroy(&n);
}

static void xla_clears_buffers_and_renews_the_workspace(void) {
    network n = network_create(EVEN);
    OK(hipMemset(n.work, 0, n.work_bytes)), OK(hipMemset(n.reserve, 0, n.reserve_bytes));
    OK(steps_forward(&n));
    OK(hipFree(n.work));
    n.work = new_bytes(n.work_bytes);
    OK(hipMemset(n.out->dw, 0, n.w_bytes));
    OK(steps_data(&n)), OK(steps_weights(&n));
    CHECK(agrees(&n, PLAIN));
    network_destroy(&n);
}

static void jax_sizes_once_and_destroys_dropout_first(void) {
    network n = network_create(EVEN);
    hipStream_t stream;
    OK(hipStreamCreate(&stream));
    OK(miopenSetStream(n.handle, stream));
    const int lengths[][BATCH] = {{4, 4, 4}, {1, 4, 2}, {2, 1, 3}};
    for (int i = 0; i < COUNT(lengths); i++) {
        masks m = masks_create(n.handle, 0.5f, 123, false, false);
        network_set(&n, m.desc);
        memcpy(n.o.lengths, lengths[i], sizeof n.o.lengths);
        network_describe(&n, &(float){0});
        sequences_train(&n);
        OK(hipStreamSynchronize(stream));
        CHECK(agrees(&n, xorwow(0.5, 123)));
        masks_destroy(&m);
    }
    network_destroy(&n);
    OK(hipStreamDestroy(stream));
}

static void jax_once_left_the_states_and_a_descriptor(void) {
    network n = network_create(EVEN);
    masks m = masks_create(n.handle, 0, 123, false, false);
    network_set(&n, m.desc);
    OK(miopenGetRNNParamsSize(n.handle, n.rnn, TENSOR(BATCH, INPUT), &n.w_bytes, miopenFloat));
    sequences_train(&n);
    OK(miopenDestroyDropoutDescriptor(m.desc));
    network_destroy(&n);
}

static void deepbench_runs_backward_after_inference(void) {
    for (miopenRNNMode_t mode = miopenRNNRELU; mode <= miopenGRU; mode++) {
        network n = network_create((options){mode, miopenRNNskip, miopenRNNunidirection, miopenRNNNoBias, 1, {4, 4, 4}, miopenRNNDataSeqMajorPadded, 2});
        network_size_by_steps(&n);
        CHECK(n.w_bytes % 4 == 0 && n.work_bytes % 4 == 0 && n.reserve_bytes % 4 == 0);
        OK(hipMemset(n.reserve, 0, n.reserve_bytes));
        OK(steps_infer(&n));
        for (int i = 0; i < 101; i++) OK(steps_data(&n));
        CHECK(isfinite(n.out->dx[0]) && n.out->dx[0] != UNWRITTEN);
        network_destroy(&n);
    }
}

static void deepbench_destroys_the_stream_first(void) {
    hipStream_t stream, got;
    miopenHandle_t handle;
    OK(hipStreamCreate(&stream));
    OK(miopenCreateWithStream(&handle, stream));
    OK(miopenGetStream(handle, &got));
    CHECK(got == stream);
    OK(hipStreamDestroy(stream));
    OK(miopenDestroy(handle));
    OK(hipFree(NULL));
}

static void deepbench_has_sizes_beyond_31_bits(void) {
    network n = network_create(EVEN);
    miopenTensorDescriptor_t steps[2] = {TENSOR(1 << 20, 1 << 10)};
    size_t bytes;
    steps[1] = steps[0];
    OK(miopenGetRNNInputTensorSize(n.handle, n.rnn, 2, steps, &bytes));
    CHECK(bytes == (size_t)4 << 31);
    OK(miopenGetRNNWorkspaceSize(n.handle, n.rnn, 2, steps, &bytes));
    CHECK(bytes > (size_t)1 << 32);
    OK(miopenDestroyTensorDescriptor(steps[0]));
    network_destroy(&n);
}

static void deepbench_declares_convolutions(void) {
    miopenConvolutionDescriptor_t convolution = NULL;
    GIVES(NotImplemented, miopenCreateConvolutionDescriptor(&convolution));
    GIVES(NotImplemented, miopenInitConvolutionDescriptor(convolution, miopenConvolution, 0, 0, 1, 1, 1, 1));
    GIVES(NotImplemented, miopenDestroyConvolutionDescriptor(convolution));
}

MAIN(CASE(pytorch_pads_descriptors, ""), CASE(pytorch_builds_a_descriptor_for_each_call, ""),
     CASE(pytorch_declares_bias_in_backward_data, ""), CASE(pytorch_restores_with_use_mask, "portability dropout"),
     CASE(pytorch_passes_no_cells_outside_lstm, ""), CASE(xla_repeats_one_descriptor, ""),
     CASE(xla_attaches_an_unset_dropout_and_destroys_it_last, ""), CASE(xla_sets_use_mask_without_states, "portability dropout"),
     CASE(xla_leaves_state_descriptors, "leak tensor"), CASE(xla_clears_buffers_and_renews_the_workspace, ""),
     CASE(jax_sizes_once_and_destroys_dropout_first, ""), CASE(jax_once_left_the_states_and_a_descriptor, "leak memory,leak tensor"),
     CASE(deepbench_runs_backward_after_inference, "unfilled-reserve rnn"), CASE(deepbench_destroys_the_stream_first, ""),
     CASE(deepbench_has_sizes_beyond_31_bits, ""), CASE(deepbench_declares_convolutions, "failed-call none"))
