/* The face's own promises: layouts, statuses, what is refused and what only draws a warning. */
#include "net.h"

/* Observed on cuDNN 9.10.2, with hidden size 5 and 2 layers. Offsets are in floats, and -1 is absent. */
static void weight_offsets(void) {
    static const struct {
        cudnnRNNMode_t cell;
        cudnnRNNBiasMode_t bias;
        int directions, skip, projection, first_matrix_id, first_bias_id;
        size_t bytes;
        int matrices[4], biases[4];
    } vectors[] = {
        {CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS, 1, 0, 5, 0, 0, 1760, {0, 160}, {360, 400}},
        {CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS, 2, 0, 5, 0, 0, 4320, {0, 160, 320, 620}, {920, 960, 1000, 1040}},
        {CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS, 1, 0, 2, 0, 0, 1120, {0, 110}, {200, 240}},
        {CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS, 1, 0, 2, 8, 8, 1120, {100, 190}, {-1, -1}},
        {CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS, 2, 0, 2, 0, 0, 2560, {0, 110, 220, 350}, {480, 520, 560, 600}},
        {CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS, 1, 1, 5, 0, 0, 1520, {-1, 100}, {300, 340}},
        {CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS, 1, 1, 5, 4, 0, 1520, {0, 200}, {300, 340}},
        {CUDNN_GRU, CUDNN_RNN_DOUBLE_BIAS, 1, 0, 5, 0, 0, 1320, {0, 120}, {270, 300}},
        {CUDNN_GRU, CUDNN_RNN_SINGLE_INP_BIAS, 1, 0, 5, 0, 0, 1200, {0, 120}, {270, 285}},
        {CUDNN_GRU, CUDNN_RNN_SINGLE_REC_BIAS, 1, 0, 5, 0, 3, 1200, {0, 120}, {270, 285}},
        {CUDNN_GRU, CUDNN_RNN_NO_BIAS, 1, 0, 5, 0, 0, 1080, {0, 120}, {-1, -1}},
        {CUDNN_RNN_TANH, CUDNN_RNN_DOUBLE_BIAS, 2, 0, 5, 0, 0, 1080, {0, 40, 80, 155}, {230, 240, 250, 260}},
    };
    static float space[4320 / sizeof(float)];
    cudnnTensorDescriptor_t desc = new_tensor();
    net n = {.w = space};
    OK(cudnnCreateRNNDescriptor(&n.rnn));
    for (size_t i = 0; i < COUNT(vectors); i++) {
        OK(cudnnSetRNNDescriptor_v8(n.rnn, CUDNN_RNN_ALGO_STANDARD, vectors[i].cell, vectors[i].bias,
                                    vectors[i].directions == 2 ? CUDNN_BIDIRECTIONAL : CUDNN_UNIDIRECTIONAL,
                                    vectors[i].skip ? CUDNN_SKIP_INPUT : CUDNN_LINEAR_INPUT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
                                    CUDNN_DEFAULT_MATH, vectors[i].skip ? 5 : 3, 5, vectors[i].projection, 2, NULL, 0));
        OK(cudnnGetRNNWeightSpaceSize(handle, n.rnn, &n.w_bytes));
        REQUIRE(n.w_bytes == vectors[i].bytes);
        for (int layer = 0; layer < 2 * vectors[i].directions; layer++) {
            float *matrix = weight_at(&n, 0, layer, vectors[i].first_matrix_id, desc);
            float *bias = weight_at(&n, 1, layer, vectors[i].first_bias_id, desc);
            REQUIRE((matrix ? matrix - space : -1) == vectors[i].matrices[layer]);
            REQUIRE((bias ? bias - space : -1) == vectors[i].biases[layer]);
        }
    }
    OK(cudnnDestroyRNNDescriptor(n.rnn));
    OK(cudnnDestroyTensorDescriptor(desc));
}

static void versions_and_messages(void) {
    int major = 0;
    char cut[8] = "junk";
    cudnnGetLastErrorString(cut, sizeof cut);
    REQUIRE(cut[0] == '\0');
    OK(cudnnGetProperty(MAJOR_VERSION, &major));
    REQUIRE(major == 9 && cudnnGetVersion() == CUDNN_VERSION && cudnnGetCudartVersion() / 1000 == 12);
    REQUIRE(strcmp(cudnnGetErrorString(CUDNN_STATUS_BAD_PARAM), "CUDNN_STATUS_BAD_PARAM") == 0);
    REQUIRE(strcmp(cudnnGetErrorString((cudnnStatus_t)77), "CUDNN_UNKNOWN_STATUS") == 0);
    GIVES(BAD_PARAM, cudnnCreate(NULL));
    REQUIRE(last_error_has("cudnnCreate: handle is NULL"));
    cudnnGetLastErrorString(cut, sizeof cut);
    REQUIRE(strcmp(cut, "cudnnCr") == 0);
}

static void streams(void) {
    cudaStream_t made, got;
    CUDA(cudaStreamCreate(&made));
    OK(cudnnSetStream(handle, made));
    OK(cudnnGetStream(handle, &got));
    REQUIRE(got == made);
    OK(cudnnSetStream(handle, NULL));
    CUDA(cudaStreamDestroy(made));
    GIVES(BAD_PARAM, cudnnSetStream(handle, made));
    OK(cudnnGetStream(handle, &got));
    REQUIRE(got == NULL);
}

static void stream_destroyed_before_a_compute_call(void) {
    net n = open_net(CUDNN_LSTM, NULL);
    cudnnDropoutDescriptor_t dropout = new_dropout();
    cudaStream_t stream;
    CUDA(cudaStreamCreate(&stream));
    OK(cudnnSetStream(handle, stream));
    train(&n);
    CUDA(cudaStreamDestroy(stream));
    GIVES(BAD_PARAM, forward(&n));
    GIVES(BAD_PARAM, backward_data(&n));
    GIVES(BAD_PARAM, backward_weights(&n, CUDNN_WGRAD_MODE_ADD));
    GIVES(BAD_PARAM, cudnnDropoutForward(handle, dropout, n.h_desc, n.hx, n.h_desc, n.hy, n.cy, STATE));
    GIVES(BAD_PARAM, cudnnDropoutBackward(handle, dropout, n.h_desc, n.hx, n.h_desc, n.hy, n.cy, STATE));
    OK(cudnnSetStream(handle, NULL));
    OK(cudnnDestroyDropoutDescriptor(dropout));
    close_as_plain(&n, CUDNN_LSTM, NULL);
}

static void null_states_change_the_rate_without_reseeding(void) {
    seeded changed = open_seeded(), plain = open_seeded();
    float rate;
    void *states;
    unsigned long long seed;
    REQUIRE(next_mask(changed.desc) == next_mask(plain.desc));
    OK(cudnnSetDropoutDescriptor(changed.desc, handle, 0.1f, NULL, 0, 8));
    OK(cudnnGetDropoutDescriptor(changed.desc, handle, &rate, &states, &seed));
    REQUIRE(rate == 0.1f && states == changed.states && seed == 8);
    OK(cudnnSetDropoutDescriptor(changed.desc, handle, 0.5f, NULL, 0, 9));
    REQUIRE(next_mask(changed.desc) == next_mask(plain.desc));
    DROP(changed.states);
    OK(cudnnSetDropoutDescriptor(changed.desc, handle, 0, NULL, 0, 0));
    close_seeded(changed), close_seeded(plain);
}

static void dropout_takes_any_dimensions_of_one_count(void) {
    seeded s = open_seeded();
    cudnnTensorDescriptor_t flat = new_tensor(), grid = new_tensor();
    OK(cudnnSetTensor4dDescriptor(flat, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 32, 1, 1, 1));
    OK(cudnnSetTensor4dDescriptor(grid, CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT, 1, 2, 4, 4));
    float *x = noise(32), *y = noise(32), *dx = noise(32), *mask = filled(4, 0);
    OK(cudnnDropoutForward(handle, s.desc, flat, x, grid, y, mask, 4));
    OK(cudnnDropoutBackward(handle, s.desc, grid, y, flat, dx, mask, 4));
    int kept = 0;
    for (int i = 0; i < 32; i++) {
        float out = element(y, i % 16 * 2 + i / 16);
        REQUIRE((out == 0 || out == 2 * element(x, i)) && element(dx, i) == 2 * out);
        kept += out != 0;
    }
    REQUIRE(kept > 0 && kept < 32);
    DROP(x), DROP(y), DROP(dx), DROP(mask);
    OK(cudnnDestroyTensorDescriptor(flat));
    OK(cudnnDestroyTensorDescriptor(grid));
    close_seeded(s);
}

static void refused_sets_change_nothing(void) {
    seeded s = open_seeded(), plain = open_seeded();
    net n = open_net(CUDNN_LSTM, s.desc);
    const int too_long[BATCH] = {1, STEPS + 1, 1}, dims[9] = {1, 2, 0};
    GIVES(BAD_PARAM, set_rnn(n.rnn, (cudnnRNNMode_t)4, NULL));
    GIVES(NOT_SUPPORTED, cudnnSetRNNDescriptor_v8(n.rnn, CUDNN_RNN_ALGO_STANDARD, CUDNN_GRU, CUDNN_RNN_DOUBLE_BIAS,
                                                  CUDNN_UNIDIRECTIONAL, CUDNN_LINEAR_INPUT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
                                                  CUDNN_DEFAULT_MATH, 3, 5, 4, 1, NULL, 0));
    GIVES(BAD_PARAM, cudnnRNNSetClip_v9(n.rnn, CUDNN_RNN_CLIP_MINMAX, 0.1, -0.1));
    GIVES(BAD_PARAM, set_data(n.x_desc, too_long, NULL));
    GIVES(BAD_PARAM, set_data(n.x_desc, NULL, NULL));
    GIVES(BAD_PARAM, cudnnSetRNNDataDescriptor(n.x_desc, CUDNN_DATA_FLOAT, CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED, STEPS, BATCH,
                                               WIDTH, ragged, NULL));
    GIVES(BAD_PARAM, cudnnSetTensorNdDescriptor(n.h_desc, CUDNN_DATA_FLOAT, 3, dims, ragged));
    GIVES(BAD_PARAM, cudnnSetTensorNdDescriptor(n.h_desc, CUDNN_DATA_FLOAT, 3, NULL, NULL));
    GIVES(NOT_SUPPORTED, cudnnSetTensorNdDescriptor(n.h_desc, CUDNN_DATA_FLOAT, 9, dims, dims));
    GIVES(BAD_PARAM, cudnnSetDropoutDescriptor(s.desc, handle, 1.5f, NULL, 0, 1));
    GIVES(BAD_PARAM, cudnnSetDropoutDescriptor(s.desc, handle, 0.1f, s.states, states_size() - 1, 1));
    GIVES(BAD_PARAM, cudnnSetDropoutDescriptor(s.desc, NULL, 0.1f, NULL, 0, 1));
    GIVES(BAD_PARAM, cudnnRestoreDropoutDescriptor(s.desc, handle, 0.1f, n.reserve, n.reserve_bytes, 1));
    void *matrix = NULL, *bias = NULL;
    GIVES(BAD_PARAM, cudnnGetRNNWeightParams(handle, n.rnn, 0, n.w_bytes, n.w, 0, n.h_desc, &matrix, NULL, &bias));
    REQUIRE(matrix == NULL);
    train(&n);
    close_as_plain(&n, CUDNN_LSTM, plain.desc);
    close_seeded(s), close_seeded(plain);
}

#define REFUSES(change, call)    \
    do {                         \
        net bent = n;            \
        bent.change;             \
        GIVES(BAD_PARAM, call);  \
    } while (0)

static void refused_computes_write_nothing(void) {
    net n = open_net(CUDNN_LSTM, NULL), other = open_net(CUDNN_LSTM, NULL);
    const int wrong_batch[] = {LAYERS, BATCH + 1, WIDTH};
    OK(cudnnSetTensorNdDescriptorEx(other.h_desc, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 3, wrong_batch));
    OK(cudnnSetRNNDataDescriptor(other.y_desc, CUDNN_DATA_FLOAT, CUDNN_RNN_DATA_LAYOUT_BATCH_MAJOR_UNPACKED, STEPS, BATCH, WIDTH,
                                 ragged, NULL));
    REFUSES(w = NULL, forward(&bent));
    REFUSES(w_bytes -= 4, forward(&bent));
    REFUSES(work = NULL, forward(&bent));
    REFUSES(work_bytes = 0, forward(&bent));
    REFUSES(reserve = NULL, forward(&bent));
    REFUSES(x = NULL, forward(&bent));
    REFUSES(h_desc = NULL, forward(&bent));
    REFUSES(c_desc = NULL, forward(&bent));
    REFUSES(h_desc = other.h_desc, forward(&bent));
    REFUSES(y_desc = other.y_desc, forward(&bent));
    REFUSES(work = NULL, backward_data(&bent));
    REFUSES(work = NULL, backward_weights(&bent, CUDNN_WGRAD_MODE_ADD));
    OK(set_data(other.x_desc, (const int[]){STEPS, 1, 1}, NULL));
    REFUSES(y_desc = other.x_desc, backward_weights(&bent, CUDNN_WGRAD_MODE_ADD));
    GIVES(BAD_PARAM, forward_as(&n, (cudnnForwardMode_t)2));
    GIVES(BAD_PARAM, backward_weights(&n, (cudnnWgradMode_t)2));
    for (int skip = 0; skip < 2; skip++) {
        OK(cudnnSetRNNDescriptor_v8(n.rnn, CUDNN_RNN_ALGO_STANDARD, CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS, CUDNN_UNIDIRECTIONAL,
                                    (cudnnRNNInputMode_t)skip, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_DEFAULT_MATH, WIDTH + skip,
                                    WIDTH, WIDTH, LAYERS, NULL, (uint32_t)skip));
        GIVES(BAD_PARAM, forward(&n));
        REQUIRE(last_error_has(skip ? "skip-input" : "CUDNN_RNN_PADDED_IO_ENABLED"));
    }
    for (int i = 0; i < DATA; i++) REQUIRE(isnan(element(n.y, i)) && isnan(element(n.dx, i)) && element(n.dw, i) == 0);
    close_net(&n), close_net(&other);
}

static void get_before_set(void) {
    cudnnRNNDescriptor_t rnn;
    cudnnDropoutDescriptor_t untouched = (cudnnDropoutDescriptor_t)&rnn;
    size_t bytes = 1;
    OK(cudnnCreateRNNDescriptor(&rnn));
    GIVES(NOT_INITIALIZED, get_dropout(rnn, &untouched));
    OK(cudnnGetRNNWeightSpaceSize(handle, rnn, &bytes));
    REQUIRE(untouched == (cudnnDropoutDescriptor_t)&rnn && bytes == 0);
    OK(cudnnDestroyRNNDescriptor(rnn));
}

static void lost_dropout(void) {
    cudnnDropoutDescriptor_t lost = new_dropout(), got = NULL;
    net n = open_net(CUDNN_LSTM, lost);
    OK(cudnnDestroyDropoutDescriptor(lost)); /* lost_dropout: destroyed */
    OK(cudnnGetRNNWeightSpaceSize(handle, n.rnn, &n.w_bytes));
    OK(get_dropout(n.rnn, NULL));
    GIVES(BAD_PARAM, cudnnGetRNNTempSpaceSizes(handle, n.rnn, CUDNN_FWD_MODE_TRAINING, n.x_desc, NULL, NULL)); /* lost_dropout: call */
    GIVES(BAD_PARAM, get_dropout(n.rnn, &got));
    GIVES(BAD_PARAM, forward(&n));
    OK(set_rnn(n.rnn, CUDNN_LSTM, NULL));
    train(&n);
    close_as_plain(&n, CUDNN_LSTM, NULL);
}

static void wrong_destroys(void) {
    cudnnFilterDescriptor_t filter;
    OK(cudnnCreateFilterDescriptor(&filter));
    GIVES(BAD_PARAM, cudnnDestroyTensorDescriptor((cudnnTensorDescriptor_t)filter));
    OK(cudnnDestroyFilterDescriptor(filter));
    GIVES(BAD_PARAM, cudnnDestroyFilterDescriptor(filter));
    GIVES(BAD_PARAM, cudnnDestroyRNNDescriptor((cudnnRNNDescriptor_t)&filter));
    OK(cudnnDestroyRNNDescriptor(NULL));
}

static void output_freed_before_backward(void) {
    net n = open_net(CUDNN_LSTM, NULL);
    OK(forward(&n));
    CUDA(cudaFree(n.y));
    GIVES(BAD_PARAM, backward_data(&n));
    n.y = NULL;
    close_net(&n);
}

static void overwrites_gradients(void) {
    net n = open_net(CUDNN_LSTM, NULL);
    train(&n);
    OK(backward_weights(&n, CUDNN_WGRAD_MODE_SET));
    close_as_plain(&n, CUDNN_LSTM, NULL);
}

static void passes_vendor_limits(void) {
    net n = open_net(CUDNN_LSTM, NULL);
    cudnnDropoutDescriptor_t stateless = new_dropout();
    OK(cudnnSetRNNDataDescriptor(n.x_desc, CUDNN_DATA_FLOAT, CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED, 65536, BATCH, 1, ragged, NULL));
    OK(cudnnSetTensor4dDescriptor(n.h_desc, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 65536, 65536, 1, 1));
    OK(cudnnSetRNNDescriptor_v8(n.rnn, CUDNN_RNN_ALGO_PERSIST_STATIC, CUDNN_LSTM, CUDNN_RNN_NO_BIAS, CUDNN_UNIDIRECTIONAL,
                                CUDNN_LINEAR_INPUT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_DEFAULT_MATH, 3, 5, 5, 1, NULL, 0));
    REQUIRE(next_mask(stateless) == UINT64_MAX);
    OK(cudnnDestroyDropoutDescriptor(stateless));
    close_net(&n);
}

static void empty_sequences_get_the_fills(void) {
    net n = open_net(CUDNN_LSTM, NULL);
    float x_fill = 3, y_fill = 5, *dhx = filled(STATE * sizeof(float), 0);
    const int lengths[BATCH] = {2, 0, STEPS};
    OK(set_data(n.x_desc, lengths, &x_fill));
    OK(set_data(n.y_desc, lengths, &y_fill));
    OK(forward(&n));
    OK(cudnnRNNBackwardData_v8(handle, n.rnn, NULL, n.y_desc, n.y, n.dy, n.x_desc, n.dx, n.h_desc, n.hx, NULL, dhx, n.c_desc, n.cx, NULL, NULL,
                               n.w_bytes, n.w, n.work_bytes, n.work, n.reserve_bytes, n.reserve));
    for (int i = 0; i < STATE; i++) {
        const int is_empty = lengths[i / WIDTH % BATCH] == 0;
        REQUIRE((element(n.hy, i) == y_fill) == is_empty && (element(n.cy, i) == y_fill) == is_empty && (element(dhx, i) == x_fill) == is_empty);
    }
    DROP(dhx), close_net(&n);
}

/* Neither draws a warning: the algorithm is built, and inference draws no masks. */
static void infers_with_a_build_and_without_dropout_states(void) {
    cudnnDropoutDescriptor_t stateless = new_dropout();
    OK(cudnnSetDropoutDescriptor(stateless, handle, 0.5f, NULL, 0, 7));
    net n = open_net(CUDNN_LSTM, stateless);
    OK(cudnnSetRNNDescriptor_v8(n.rnn, CUDNN_RNN_ALGO_PERSIST_DYNAMIC, CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS, CUDNN_UNIDIRECTIONAL,
                                CUDNN_LINEAR_INPUT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_DEFAULT_MATH, WIDTH, WIDTH, WIDTH, LAYERS,
                                stateless, CUDNN_RNN_PADDED_IO_ENABLED));
    OK(cudnnBuildRNNDynamic(handle, n.rnn, BATCH));
    OK(forward_as(&n, CUDNN_FWD_MODE_INFERENCE));
    close_net(&n);
    OK(cudnnDestroyDropoutDescriptor(stateless));
}

static void only_an_lstm_clips(void) {
    net gru = open_net(CUDNN_GRU, NULL), lstm = open_net(CUDNN_LSTM, NULL);
    OK(cudnnRNNSetClip_v9(gru.rnn, CUDNN_RNN_CLIP_MINMAX, 0.25, 0.25));
    OK(cudnnRNNSetClip_v9(lstm.rnn, CUDNN_RNN_CLIP_MINMAX, 0.25, 0.25));
    OK(forward(&lstm));
    for (int i = 0; i < STATE; i++) REQUIRE(element(lstm.hy, i) > 0 && element(lstm.hy, i) < tanhf(0.25f));
    OK(set_rnn(lstm.rnn, CUDNN_LSTM, NULL));
    train(&lstm), train(&gru);
    close_as_plain(&lstm, CUDNN_LSTM, NULL), close_as_plain(&gru, CUDNN_GRU, NULL);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        CASE(weight_offsets),
        CASE(versions_and_messages),
        CASE(streams),
        CASE(stream_destroyed_before_a_compute_call),
        CASE(null_states_change_the_rate_without_reseeding),
        CASE(dropout_takes_any_dimensions_of_one_count),
        CASE(refused_sets_change_nothing),
        CASE(refused_computes_write_nothing),
        CASE(get_before_set),
        CASE(lost_dropout),
        CASE(wrong_destroys),
        CASE(output_freed_before_backward),
        CASE(overwrites_gradients),
        CASE(passes_vendor_limits),
        CASE(empty_sequences_get_the_fills),
        CASE(infers_with_a_build_and_without_dropout_states),
        CASE(only_an_lstm_clips),
    };
    return run_case(cases, COUNT(cases), argc > 1 ? argv[1] : NULL);
}
