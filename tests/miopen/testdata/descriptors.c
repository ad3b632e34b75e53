/* Setters, getters and the accessors of the weights. */
#include <miopen/version.h>

#include "network.h"

static void version_and_names(void) {
    size_t major, minor, patch;
    OK(miopenGetVersion(&major, &minor, &patch));
    CHECK(major == MIOPEN_VERSION_MAJOR && minor == MIOPEN_VERSION_MINOR && patch == MIOPEN_VERSION_PATCH);
    CHECK(strcmp(miopenGetErrorString(miopenStatusBadParm), "miopenStatusBadParm") == 0);
    CHECK(strcmp(miopenGetErrorString((miopenStatus_t)11), "Unknown error status") == 0);
    OK(miopenDestroy(NULL)), OK(miopenDestroyTensorDescriptor(NULL)), OK(miopenDestroySeqTensorDescriptor(NULL));
    OK(miopenDestroyRNNDescriptor(NULL)), OK(miopenDestroyDropoutDescriptor(NULL));
}

static void tensors(void) {
    miopenTensorDescriptor_t t;
    miopenDataType_t type;
    int rank, v[8];
    size_t bytes;
    OK(miopenCreateTensorDescriptor(&t));
    OK(miopenGetTensorDescriptorSize(t, &rank));
    CHECK(rank == 0);
    OK(miopenSet4dTensorDescriptor(t, miopenInt8, 2, 3, 4, 5));
    OK(miopenGetTensorDescriptor(t, &type, v, v + 4));
    CHECK(type == miopenInt8 && memcmp(v, (int[]){2, 3, 4, 5, 60, 20, 5, 1}, sizeof v) == 0);
    OK(miopenSet4dTensorDescriptorEx(t, miopenHalf, 2, 3, 4, 5, 100, 1, 20, 3));

    GIVES(InvalidValue, miopenSetTensorDescriptor(t, miopenFloat, 0, v, NULL));
    GIVES(InvalidValue, miopenSetTensorDescriptor(t, miopenFloat, 2, NULL, NULL));
    GIVES(BadParm, miopenSetTensorDescriptor(t, miopenFloat, 2, (int[]){2, 0}, NULL));
    GIVES(BadParm, miopenSetTensorDescriptor(t, miopenFloat, 2, (int[]){2, 2}, (int[]){2, 0}));
    GIVES(BadParm, miopenSetTensorDescriptor(t, (miopenDataType_t)4, 1, v, NULL));
    GIVES(BadParm, miopenSetTensorDescriptorV2(t, miopenFloat, 2, (size_t[]){(size_t)1 << 40, (size_t)1 << 40}, NULL));

    OK(miopenGet4dTensorDescriptor(t, &type, v, v + 1, v + 2, v + 3, v + 4, v + 5, v + 6, v + 7));
    CHECK(type == miopenHalf && memcmp(v, (int[]){2, 3, 4, 5, 100, 1, 20, 3}, sizeof v) == 0);
    OK(miopenGetTensorNumBytes(t, &bytes));
    CHECK(bytes == 2 * (1 + 100 + 2 + 60 + 12));

    OK(miopenSetTensorDescriptorV2(t, miopenDouble, 1, (size_t[]){(size_t)1 << 32}, NULL));
    OK(miopenGetTensorNumBytes(t, &bytes));
    CHECK(bytes == (size_t)8 << 32);
    GIVES(BadParm, miopenGetTensorDescriptor(t, &type, v, NULL));
    GIVES(BadParm, miopenGet4dTensorDescriptor(t, &type, v, v, v, v, v, v, v, v));
    CHECK(type == miopenHalf && v[0] == 2);
    OK(miopenDestroyTensorDescriptor(t));
}

static void sequences(void) {
    miopenSeqTensorDescriptor_t s;
    int lengths[] = {2, 0, 3}, got[] = {-1, -1, -1}, steps, batch, width;
    uint16_t marker = 0x7d01, got_marker[] = {1, 1}; /* a NaN, whose bits a conversion would change */
    miopenDataType_t type;
    miopenRNNBaseLayout_t layout;
    OK(miopenCreateSeqTensorDescriptor(&s));
    OK(miopenSetRNNDataSeqTensorDescriptor(s, miopenFloat, miopenRNNDataSeqMajorPadded, 4, 3, 7, lengths, NULL));
    OK(miopenGetRNNDataSeqTensorDescriptor(s, NULL, NULL, NULL, NULL, NULL, 3, NULL, got_marker));
    CHECK(got_marker[0] == 1);
    OK(miopenSetRNNDataSeqTensorDescriptor(s, miopenHalf, miopenRNNDataBatchMajorPadded, 4, 3, 7, lengths, &marker));

    GIVES(BadParm, miopenSetRNNDataSeqTensorDescriptor(s, miopenFloat, miopenRNNDataUnknownLayout, 4, 3, 7, lengths, NULL));
    GIVES(BadParm, miopenSetRNNDataSeqTensorDescriptor(s, miopenFloat, miopenRNNDataSeqMajorNotPadded, 4, 3, 7, lengths, NULL));
    GIVES(BadParm, miopenSetRNNDataSeqTensorDescriptor(s, miopenFloat, miopenRNNDataSeqMajorPadded, 2, 3, 7, lengths, NULL));
    GIVES(BadParm, miopenSetRNNDataSeqTensorDescriptor(s, miopenFloat, miopenRNNDataSeqMajorPadded, 4, 0, 7, lengths, NULL));
    GIVES(BadParm, miopenSetRNNDataSeqTensorDescriptor(s, miopenFloat, miopenRNNDataSeqMajorPadded, 4, 3, 7, got, NULL));
    GIVES(BadParm, miopenSetRNNDataSeqTensorDescriptor(s, miopenFloat, miopenRNNDataSeqMajorPadded, 4, 3, 7, NULL, NULL));

    lengths[0] = marker = 0;
    OK(miopenGetRNNDataSeqTensorDescriptor(s, &type, &layout, &steps, &batch, &width, 2, got, got_marker));
    CHECK(type == miopenHalf && layout == miopenRNNDataBatchMajorPadded && steps == 4 && batch == 3 && width == 7);
    CHECK(got[0] == 2 && got[1] == 0 && got[2] == -1 && got_marker[0] == 0x7d01 && got_marker[1] == 1);
    OK(miopenDestroySeqTensorDescriptor(s));
}

static miopenStatus_t set_from(miopenRNNDescriptor_t rnn, const int v[8]) {
    return miopenSetRNNDescriptor(rnn, v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]);
}

static bool holds(miopenRNNDescriptor_t rnn, const int want[8]) {
    int hidden, layers;
    miopenRNNInputMode_t input;
    miopenRNNDirectionMode_t direction;
    miopenRNNMode_t mode;
    miopenRNNBiasMode_t bias;
    miopenRNNAlgo_t algo;
    miopenDataType_t type;
    OK(miopenGetRNNDescriptor_V2(rnn, &hidden, &layers, NULL, &input, &direction, &mode, &bias, &algo, &type));
    const int second[] = {hidden, layers, input, direction, mode, bias, algo, type};
    OK(miopenGetRNNDescriptor(rnn, &mode, &algo, &input, &direction, &bias, &hidden, &layers));
    const int first[] = {hidden, layers, input, direction, mode, bias, algo, type};
    return memcmp(first, want, sizeof first) == 0 && memcmp(second, want, sizeof second) == 0;
}

static void rnn_settings(void) {
    network n = network_create(LSTM);
    OK(miopenDestroyRNNDescriptor(n.rnn)), OK(miopenCreateRNNDescriptor(&n.rnn));
    CHECK(holds(n.rnn, (int[]){0, 1, miopenRNNlinear, miopenRNNunidirection, miopenRNNTANH, miopenRNNNoBias, miopenRNNdefault, miopenFloat}));
    const int good[8] = {6, 4, miopenRNNskip, miopenRNNunidirection, miopenGRU, miopenRNNwithBias, miopenRNNroundedDynamic, miopenHalf};
    const int bad[8] = {-1, -1, 2, 2, 4, 2, 3, miopenDouble};
    OK(set_from(n.rnn, good));
    for (int i = 0; i < 8; i++) {
        int settings[8];
        memcpy(settings, good, sizeof good), settings[i] = bad[i];
        GIVES(BadParm, set_from(n.rnn, settings));
        CHECK(holds(n.rnn, good));
    }
    const int empty[8] = {[7] = miopenFloat};
    OK(set_from(n.rnn, empty));
    CHECK(holds(n.rnn, empty));
    GIVES(BadParm, miopenGetRNNParamsSize(n.handle, n.rnn, n.x_steps[0], &n.w_bytes, miopenFloat));
    GIVES(BadParm, steps_infer(&n));
    network_destroy(&n);
}

static bool has_dims(miopenTensorDescriptor_t t, int rows, int cols) {
    int dims[2] = {0, 0};
    OK(miopenGetTensorDescriptor(t, NULL, dims, NULL));
    return dims[0] == rows && dims[1] == cols;
}

/* These numbers come from MIOpen's host code. */
static void offsets(void) {
    network n = network_create(LSTM);
    OK(set_from(n.rnn, (int[]){3, 2, miopenRNNlinear, miopenRNNbidirection, miopenLSTM, miopenRNNwithBias, 0, miopenFloat}));
    miopenTensorDescriptor_t x = TENSOR(1, 2), block = TENSOR(1);
    const size_t matrix_at[2][4] = {{0, 24, 120, 192}, {48, 84, 264, 300}}, bias_at[2][4] = {{336, 348, 384, 396}, {360, 372, 408, 420}};
    size_t got;
    for (int layer = 0; layer < 4; layer++) {
        for (int id = 0; id < 8; id++) {
            const int cols = id >= 4 ? 3 : layer < 2 ? 2 : 6;
            OK(miopenGetRNNLayerParamOffset(n.rnn, layer, x, id, block, &got));
            CHECK(got == matrix_at[id / 4][layer] + id % 4 * 3 * cols && has_dims(block, 3, cols));
            OK(miopenGetRNNLayerParamSize(n.handle, n.rnn, layer, x, id, &got));
            CHECK(got == 3 * cols * sizeof(float));
            OK(miopenGetRNNLayerBiasOffset(n.rnn, layer, x, id, block, &got));
            CHECK(got == bias_at[id / 4][layer] + id % 4 * 3 && has_dims(block, 3, 0));
            OK(miopenGetRNNLayerBiasSize(n.handle, n.rnn, layer, id, &got));
            CHECK(got == 3 * sizeof(float));
        }
    }
    OK(miopenGetRNNParamsSize(n.handle, n.rnn, x, &got, miopenFloat));
    CHECK(got == 432 * sizeof(float));
    OK(miopenGetRNNParamsDescriptor(n.handle, n.rnn, x, block, miopenFloat));
    CHECK(has_dims(block, 2 + 3 + 9 + 4, 24));
    OK(miopenDestroyTensorDescriptor(x)), OK(miopenDestroyTensorDescriptor(block));
    network_destroy(&n);
}

static void blocks_round_trip(void) {
    options o = LSTM;
    o.mode = miopenGRU;
    network n = network_create(o);
    enum { COLS = 2 * HIDDEN, SIZE = HIDDEN * COLS };
    miopenTensorDescriptor_t x = n.x_steps[0], block = TENSOR(1);
    float *given = new_floats(SIZE, 11), *got = new_floats(SIZE, 12);
    size_t at, first;
    OK(miopenGetRNNLayerParamOffset(n.rnn, 3, x, 0, block, &first));
    for (int id = 0; id < 3; id++) {
        OK(miopenGetRNNLayerParam(n.handle, n.rnn, 3, x, n.w_desc, n.w, id, block, NULL));
        OK(miopenSetRNNLayerParam(n.handle, n.rnn, 3, x, n.w_desc, n.w, id, block, given));
        CHECK(memcmp(n.w + first + id * SIZE, given, SIZE * sizeof(float)) == 0);
        OK(miopenGetRNNLayerParam(n.handle, n.rnn, 3, x, n.w_desc, n.w, id, block, got));
        CHECK(memcmp(got, given, SIZE * sizeof(float)) == 0);
    }
    OK(miopenSetTensorDescriptor(block, miopenFloat, 2, (int[]){HIDDEN, COLS}, (int[]){1, HIDDEN}));
    OK(miopenSetRNNLayerParam(n.handle, n.rnn, 3, x, n.w_desc, n.w, 0, block, given));
    for (int i = 0; i < SIZE; i++) CHECK(n.w[first + i] == given[i / COLS + i % COLS * HIDDEN]);

    OK(miopenGetRNNLayerBiasOffset(n.rnn, 1, x, 4, block, &at));
    OK(miopenSetTensorDescriptor(block, miopenFloat, 1, (int[]){HIDDEN}, (int[]){2}));
    OK(miopenSetRNNLayerBias(n.handle, n.rnn, 1, x, n.w_desc, n.w, 4, block, given));
    OK(miopenGetRNNLayerBias(n.handle, n.rnn, 1, x, n.w_desc, n.w, 4, block, got));
    for (int i = 0; i < HIDDEN; i++) CHECK(n.w[at + i] == given[2 * i] && got[i] == given[2 * i]);
    OK(hipFree(given)), OK(hipFree(got)), OK(miopenDestroyTensorDescriptor(block));
    network_destroy(&n);
}

static void absent_and_bad_blocks(void) {
    options o = LSTM;
    o.input = miopenRNNskip, o.bias = miopenRNNNoBias;
    network n = network_create(o);
    miopenTensorDescriptor_t x = n.x_steps[0], block = TENSOR(9);
    size_t got = 99;
    OK(miopenGetRNNLayerBiasOffset(n.rnn, 0, x, 0, block, &got));
    OK(miopenGetRNNLayerBias(n.handle, n.rnn, 0, x, n.w_desc, n.w, 0, block, n.out->y));
    GIVES(BadParm, miopenGetRNNLayerParamOffset(n.rnn, 1, x, 3, block, &got));
    GIVES(BadParm, miopenGetRNNLayerParamOffset(n.rnn, 4, x, 4, block, &got));
    GIVES(BadParm, miopenGetRNNLayerParamOffset(n.rnn, 0, x, 8, block, &got));
    GIVES(BadParm, miopenGetRNNLayerParamSize(n.handle, n.rnn, -1, x, 4, &got));
    GIVES(BadParm, miopenGetRNNParamsSize(n.handle, n.rnn, x, &got, miopenHalf));
    GIVES(BadParm, miopenGetRNNParamsSize(n.handle, n.rnn, n.y_steps[0], &got, miopenFloat));
    GIVES(BadParm, miopenSetRNNLayerParam(n.handle, n.rnn, 0, x, n.w_desc, n.w, 4, block, n.x));
    GIVES(BadParm, miopenGetRNNLayerParam(n.handle, n.rnn, 0, x, n.w_desc, NULL, 4, block, n.out->y));
    CHECK(got == 99 && has_dims(block, 9, 0) && n.out->y[0] == UNWRITTEN);

    OK(miopenGetRNNLayerParamSize(n.handle, n.rnn, 1, x, 3, &got));
    CHECK(got == 0);
    OK(miopenGetRNNLayerBiasSize(n.handle, n.rnn, 0, 0, &got));
    CHECK(got == HIDDEN * sizeof(float));
    OK(miopenGetRNNLayerParamOffset(n.rnn, 0, x, 4, block, NULL));
    GIVES(BadParm, miopenSetRNNLayerParam(n.handle, n.rnn, 0, x, n.w_desc, n.w, 4, block, NULL));
    OK(miopenDestroyTensorDescriptor(block));
    network_destroy(&n);
}

MAIN(CASE(version_and_names, ""), CASE(tensors, "failed-call none"), CASE(sequences, "failed-call none"),
     CASE(rnn_settings, "failed-call none,failed-call rnn"), CASE(offsets, ""), CASE(blocks_round_trip, "portability rnn"),
     CASE(absent_and_bad_blocks, "failed-call none,failed-call rnn,no-effect rnn"))
