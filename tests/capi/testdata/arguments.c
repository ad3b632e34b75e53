/* What goes into a descriptor comes out, and a bad argument gives a status, a message and no change. */
#include "network.h"

static void names_and_messages(void) {
    CHECK(strcmp(rnnshimGetVersion(), RNNSHIM_VERSION) == 0);
    CHECK(strcmp(rnnshimGetErrorString(RNNSHIM_STATUS_NOT_OWNER), "RNNSHIM_STATUS_NOT_OWNER") == 0);
    CHECK(strcmp(rnnshimGetErrorString((rnnshimStatus_t)99), "unknown status") == 0);
    CHECK(strcmp(rnnshimGetLastErrorMessage(), "") == 0);

    rnnshimRNNDescriptor_t rnn;
    rnnshimRNNConfig_t config = lstm_config(1, -3, 1);
    size_t bytes;
    OK(rnnshimCreateRNNDescriptor(&rnn));
    GIVES(BAD_PARAMETER, rnnshimGetRNNWeightSize(rnn, &bytes));
    MESSAGE_HAS("rnnshimGetRNNWeightSize: the RNN descriptor rnn#1 has not been set");
    GIVES(BAD_PARAMETER, rnnshimSetRNNDescriptor(rnn, &config, NULL));
    OK(rnnshimDestroyRNNDescriptor(rnn));
    MESSAGE_HAS("rnnshimSetRNNDescriptor: the hidden size is -3, want 1 or more");
}

static void handle_settings(void) {
    rnnshimHandle_t handle;
    rnnshimDeviceInfo_t info = RNNSHIM_DEVICE_INFO_INIT;
    int threads;
    OK(rnnshimCreate(&handle));
    OK(rnnshimSetThreads(handle, 3));
    GIVES(BAD_PARAMETER, rnnshimSetThreads(handle, -1));
    OK(rnnshimGetThreads(handle, &threads));
    OK(rnnshimGetDeviceInfo(handle, &info));
    CHECK(threads == 3 && strcmp(info.device, "cpu") == 0 && info.kernels[0]);
    OK(rnnshimDestroy(handle));
}

static void tensor_round_trip(void) {
    rnnshimTensorDescriptor_t tensor;
    rnnshimDataType_t type;
    int rank;
    const int64_t given[] = {2, 3, INT64_C(1) << 33};
    int64_t dims[RNNSHIM_MAX_RANK] = {0}, strides[RNNSHIM_MAX_RANK];
    OK(rnnshimCreateTensorDescriptor(&tensor));
    OK(rnnshimGetTensorDescriptor(tensor, NULL, &rank, dims, NULL));
    CHECK(rank == 0);
    OK(rnnshimSetTensorDescriptor(tensor, RNNSHIM_BFLOAT16, 3, given, NULL));
    GIVES(BAD_PARAMETER, rnnshimSetTensorDescriptor(tensor, RNNSHIM_FLOAT32, 1 << 30, given, NULL));
    GIVES(BAD_PARAMETER, rnnshimSetTensorDescriptor(tensor, RNNSHIM_FLOAT32, 3, NULL, NULL));
    GIVES(MEMORY_FAULT, rnnshimSetTensorDescriptor(tensor, RNNSHIM_FLOAT32, 3, given, cut_short(16, PAGE)));
    GIVES(MEMORY_FAULT, rnnshimGetTensorDescriptor(tensor, NULL, &rank, dims, cut_short(16, PAGE)));
    CHECK(rank == 0 && dims[0] == 0);
    OK(rnnshimGetTensorDescriptor(tensor, &type, &rank, dims, strides));
    CHECK(type == RNNSHIM_BFLOAT16 && rank == 3 && SAME(given, dims));
    CHECK(strides[0] == 3 * given[2] && strides[1] == given[2] && strides[2] == 1);
    OK(rnnshimDestroyTensorDescriptor(tensor));
}

static void sequence_round_trip(void) {
    static const rnnshimSequenceConfig_t given = {sizeof given, RNNSHIM_FLOAT16, RNNSHIM_BATCH_MAJOR, 4, BATCH, 9, 1, -2.5, 0};
    rnnshimSequenceConfig_t got = RNNSHIM_SEQUENCE_CONFIG_INIT, huge = given;
    rnnshimSequenceDescriptor_t sequence = new_sequence(RNNSHIM_FLOAT32, 7, BATCH, 1, NULL);
    int64_t lengths[BATCH];
    OK(rnnshimGetSequenceDescriptor(sequence, NULL, lengths, BATCH));
    CHECK(lengths[0] == 7 && lengths[BATCH - 1] == 7);
    OK(rnnshimSetSequenceDescriptor(sequence, &given, LENGTHS));
    huge.batch = 1 << 20;
    GIVES(MEMORY_FAULT, rnnshimSetSequenceDescriptor(sequence, &huge, cut_short(8, PAGE)));
    GIVES(BUFFER_TOO_SMALL, rnnshimGetSequenceDescriptor(sequence, &got, lengths, BATCH - 1));
    CHECK(got.width == 0);
    OK(rnnshimGetSequenceDescriptor(sequence, &got, lengths, BATCH));
    CHECK(got.dataType == given.dataType && got.layout == given.layout && got.steps == 4 && got.batch == BATCH);
    CHECK(got.width == 9 && got.keepPadding && got.paddingFill == -2.5 && SAME(lengths, LENGTHS));
    OK(rnnshimDestroySequenceDescriptor(sequence));
}

static void rnn_round_trip(void) {
    const rnnshimRNNConfig_t given[] = {
        {sizeof given[0], RNNSHIM_CELL_LSTM, RNNSHIM_FLOAT64, 3, 8, 2, 5, 1, 0, RNNSHIM_BIAS_RECURRENT, RNNSHIM_WEIGHTS_CUDNN, 1, 0, -1.5, 2.5,
         .peepholes = 1, .zoneout = 1, .gateClip = 3, .activations.gate = {RNNSHIM_FUNCTION_HARD_SIGMOID, 0.2, 0.5}},
        {sizeof given[0], RNNSHIM_CELL_GRU, RNNSHIM_FLOAT16, 4, 4, 7, 0, 0, 1, RNNSHIM_BIAS_NONE, RNNSHIM_WEIGHTS_MIOPEN, 0, 1, 0, 0,
         .resetBefore = 1},
    };
    rnnshimRNNDescriptor_t rnn;
    OK(rnnshimCreateRNNDescriptor(&rnn));
    for (int i = 0; i < COUNT(given); i++) {
        rnnshimRNNConfig_t got = RNNSHIM_RNN_CONFIG_INIT;
        OK(rnnshimSetRNNDescriptor(rnn, &given[i], NULL));
        OK(rnnshimGetRNNDescriptor(rnn, &got, NULL));
        CHECK(SAME(got, given[i]));
    }
    OK(rnnshimDestroyRNNDescriptor(rnn));
}

static void structs_of_other_versions(void) {
    rnnshimRNNDescriptor_t rnn;
    rnnshimRNNConfig_t config = network_config();
    OK(rnnshimCreateRNNDescriptor(&rnn));
    OK(rnnshimSetRNNDescriptor(rnn, &config, NULL));

    struct {
        rnnshimRNNConfig_t known;
        int64_t added;
    } newer = {network_config(), 1};
    newer.known.structSize = sizeof newer;
    GIVES(NOT_SUPPORTED, rnnshimSetRNNDescriptor(rnn, &newer.known, NULL));
    OK(rnnshimGetRNNDescriptor(rnn, &newer.known, NULL));
    CHECK(newer.added == 0 && newer.known.structSize == sizeof newer);
    OK(rnnshimSetRNNDescriptor(rnn, &newer.known, NULL));

    /* No release had these sizes. The first had 88 bytes. */
    const size_t junk[] = {0, sizeof &config, 80, 93, SIZE_MAX - 7};
    for (int i = 0; i < COUNT(junk); i++) {
        config.structSize = junk[i];
        GIVES(BAD_PARAMETER, rnnshimSetRNNDescriptor(rnn, &config, NULL));
        GIVES(BAD_PARAMETER, rnnshimGetRNNDescriptor(rnn, &config, NULL));
        MESSAGE_HAS("config->structSize");
    }
    OK(rnnshimDestroyRNNDescriptor(rnn));
}

static void null_pointers(void) {
    network n;
    network_create(&n, 0);
    GIVES(BAD_PARAMETER, rnnshimCreateRNNDescriptor(NULL));
    MESSAGE_HAS("rnnshimCreateRNNDescriptor: rnnDesc is NULL");
    GIVES(BAD_PARAMETER, rnnshimCreate(NULL));
    GIVES(BAD_PARAMETER, rnnshimMalloc(NULL, NULL, 8, NULL));
    GIVES(BAD_PARAMETER, rnnshimSetRNNDescriptor(n.rnn, NULL, NULL));
    GIVES(BAD_PARAMETER, rnnshimRNNForward(n.handle, n.rnn, RNNSHIM_INFERENCE, NULL));
    GIVES(BAD_PARAMETER, rnnshimRNNForward(NULL, n.rnn, RNNSHIM_INFERENCE, &n.forward));
    n.forward.x = NULL;
    GIVES(BAD_PARAMETER, infer(&n));
    network_destroy(&n);
}

static void bad_output_pointers(void) {
    size_t *read_only = map_pages(PAGE, PROT_READ | PROT_WRITE), *straddling = cut_short(4, PAGE);
    *read_only = 16;
    CHECK(mprotect(read_only, PAGE, PROT_READ) == 0);
    void *const bad[] = {(void *)8, (void *)0xdeadbeefdeadbee8, (void *)-8, map_pages(PAGE, PROT_NONE), read_only, straddling};

    network n;
    network_create(&n, 0);
    int64_t before = live(RNNSHIM_KIND_ALL);
    for (int i = 0; i < COUNT(bad); i++) {
        GIVES(MEMORY_FAULT, rnnshimCreate(bad[i]));
        GIVES(MEMORY_FAULT, rnnshimCreateTensorDescriptor(bad[i]));
        GIVES(MEMORY_FAULT, rnnshimCreateSequenceDescriptor(bad[i]));
        GIVES(MEMORY_FAULT, rnnshimCreateDropoutDescriptor(bad[i]));
        GIVES(MEMORY_FAULT, rnnshimCreateRNNDescriptor(bad[i]));
        GIVES(MEMORY_FAULT, rnnshimCreateCheckpoint(bad[i]));
        GIVES(MEMORY_FAULT, rnnshimMalloc(NULL, bad[i], 8, NULL));
        GIVES(MEMORY_FAULT, rnnshimGetMemoryStats(NULL, bad[i]));

        size_t bytes = 1;
        GIVES(MEMORY_FAULT, rnnshimGetRNNTempSizes(n.rnn, RNNSHIM_TRAINING, n.forward.xDesc, &bytes, bad[i]));
        rnnshimRNNConfig_t config = RNNSHIM_RNN_CONFIG_INIT;
        rnnshimDropoutDescriptor_t dropout = NULL;
        GIVES(MEMORY_FAULT, rnnshimGetRNNDescriptor(n.rnn, bad[i], &dropout));
        GIVES(MEMORY_FAULT, rnnshimGetRNNDescriptor(n.rnn, &config, bad[i]));
        MESSAGE_HAS("dropoutDesc is 0x");
        CHECK(bytes == 1 && dropout == NULL && config.layers == 0 && live(RNNSHIM_KIND_ALL) == before);
    }
    network_destroy(&n); /* which would leave the dropout descriptor, had a Get transferred it */
}

static void bad_input_pointers(void) {
    size_t *truncated = cut_short(16, PAGE);
    *truncated = sizeof(rnnshimRNNBackwardDataArgs_t); /* the largest of the three */
    const void *const bad[] = {(void *)8, (void *)0xdeadbeefdeadbee8, map_pages(PAGE, PROT_NONE), truncated};

    network n;
    network_create(&n, 0);
    for (int i = 0; i < COUNT(bad); i++) {
        GIVES(MEMORY_FAULT, rnnshimSetRNNDescriptor(n.rnn, bad[i], NULL));
        GIVES(MEMORY_FAULT, rnnshimSetDropoutDescriptor(n.dropout, n.handle, bad[i]));
        GIVES(MEMORY_FAULT, rnnshimRNNBackwardData(n.handle, n.rnn, bad[i]));
        MESSAGE_HAS("args is 0x");
    }

    void *block;
    char *label = memcpy(cut_short(4, PAGE), "edge", 4);
    GIVES(MEMORY_FAULT, rnnshimMalloc(NULL, &block, 8, label));
    label[3] = 0;
    OK(rnnshimMalloc(NULL, &block, 8, label));
    OK(rnnshimFree(NULL, block));
    network_destroy(&n);
}

static void values_out_of_range(void) {
    network n;
    network_create(&n, 0);
    int64_t count;
    size_t bytes;
    rnnshimWeightLocation_t at = RNNSHIM_WEIGHT_LOCATION_INIT;
    GIVES(BAD_PARAMETER, rnnshimGetLiveCount((rnnshimKind_t)16, &count));
    GIVES(BAD_PARAMETER, rnnshimGetLiveCount((rnnshimKind_t)-1, &count));
    GIVES(BAD_PARAMETER, rnnshimGetDropoutStatesSize((rnnshimGenerator_t)3, &bytes));
    GIVES(BAD_PARAMETER, rnnshimGetRNNWeightLocation(n.rnn, LAYERS, 0, RNNSHIM_INPUT_MATRIX, 0, &at));
    GIVES(BAD_PARAMETER, rnnshimRNNForward(n.handle, n.rnn, (rnnshimMode_t)3, &n.forward));
    n.forward.weightBytes--;
    GIVES(BUFFER_TOO_SMALL, infer(&n));
    MESSAGE_HAS("has 4319 bytes, want 4320");
    n.forward.weightBytes = SIZE_MAX;
    OK(infer(&n));
    network_destroy(&n);
}

MAIN(CASE(names_and_messages), CASE(handle_settings), CASE(tensor_round_trip), CASE(sequence_round_trip),
     CASE(rnn_round_trip), CASE(structs_of_other_versions), CASE(null_pointers), CASE(bad_output_pointers),
     CASE(bad_input_pointers), CASE(values_out_of_range))
