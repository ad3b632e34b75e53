/* Models and their files, against what PyTorch computed for the same fixtures. */
#include "harness.h"

#include <pthread.h>
#include <sys/resource.h>

#define FIXTURES "../../model/testdata/"
#define ZOO FIXTURES "zoo.safetensors"

enum { STEPS = 5, BATCH = 3, INPUT = 4, ROOM = 4096 };

typedef double values[ROOM];

static const int64_t lengths[BATCH] = {2, 4, 1};

static rnnshimModelOptions_t named(const char *name) {
    return (rnnshimModelOptions_t){sizeof(rnnshimModelOptions_t), .name = name, .dataType = RNNSHIM_FLOAT64};
}

static rnnshimModel_t load(const char *path, const char *name) {
    rnnshimModel_t model;
    rnnshimModelOptions_t options = named(name);
    OK(rnnshimLoadModel(&model, path, &options));
    return model;
}

static rnnshimModelInfo_t info_of(rnnshimModel_t model) {
    rnnshimModelInfo_t info = RNNSHIM_MODEL_INFO_INIT;
    OK(rnnshimGetModelInfo(model, &info));
    return info;
}

static int64_t read_tensor(const char *path, const char *name, values into) {
    rnnshimModelFile_t file;
    rnnshimFileTensorInfo_t info = RNNSHIM_FILE_TENSOR_INFO_INIT;
    OK(rnnshimOpenModelFile(&file, path));
    OK(rnnshimGetFileTensorInfo(file, name, &info));
    OK(rnnshimReadFileTensor(file, name, RNNSHIM_ELEMENT_FLOAT64, into, sizeof(values)));
    OK(rnnshimDestroyModelFile(file));
    return info.elements;
}

static int64_t expected(const char *name, values into) { return read_tensor(FIXTURES "expected.safetensors", name, into); }

static void check_is(const char *name, const double *got) {
    values want;
    int64_t count = expected(name, want);
    CHECK(count > 0);
    for (int64_t i = 0; i < count; i++) CHECK_NEAR(got[i], want[i], 1e-12);
}

static rnnshimModelRunArgs_t whole_batch(const void *x, void *y) {
    return (rnnshimModelRunArgs_t){sizeof(rnnshimModelRunArgs_t), .steps = STEPS, .batch = BATCH, .x = x, .y = y};
}

static void check_output(rnnshimModel_t model, const char *name) {
    values x, y;
    expected("x", x);
    rnnshimModelRunArgs_t args = whole_batch(x, y);
    OK(rnnshimRunModel(model, &args));
    check_is(name, y);
}

static int has(const char **list, const char *name) {
    while (*list && strcmp(*list, name) != 0) list++;
    return *list != NULL;
}

static size_t read_file(const char *path, void *into, size_t room) {
    FILE *file = fopen(path, "rb");
    CHECK(file != NULL);
    size_t bytes = fread(into, 1, room, file);
    CHECK(feof(file) && fclose(file) == 0);
    return bytes;
}

static char folder[] = "/tmp/rnnshim-model-XXXXXX", saved[sizeof folder + 8];

static void make_folder(void) {
    CHECK(mkdtemp(folder) != NULL);
    sprintf(saved, "%s/saved", folder);
}

/* Fails if anything else was left there. */
static void remove_folder(void) { CHECK(unlink(saved) == 0 && rmdir(folder) == 0); }

static void runs_with_lengths_and_states(void) {
    rnnshimModel_t model = load(ZOO, "projected_both_ways");
    values x, y, h, c;
    expected("x", x);
    for (int with_y = 0; with_y < 2; with_y++) {
        expected("projected_both_ways/h0", h), expected("projected_both_ways/c0", c);
        rnnshimModelRunArgs_t args = whole_batch(x, with_y ? y : NULL);
        args.lengths = lengths;
        args.hx = args.hy = h;
        args.cx = args.cy = c;
        OK(rnnshimRunModel(model, &args));
        check_is("projected_both_ways/hn", h), check_is("projected_both_ways/cn", c);
    }
    check_is("projected_both_ways/ragged_y", y);

    rnnshimModelInfo_t info = info_of(model);
    CHECK(info.directions == 2 && info.hSize < info.cSize && info.outputSize == 2 * info.hSize && info.inputSize == INPUT);
    CHECK(expected("projected_both_ways/cn", c) == info.layers * 2 * BATCH * info.cSize);
    CHECK(info.cell == RNNSHIM_CELL_LSTM && info.dataType == RNNSHIM_FLOAT64 && info.savedType == RNNSHIM_FLOAT32);
    OK(rnnshimDestroyModel(model));
}

static void runs_float32_batch_first_from_memory(void) {
    static char content[1 << 16];
    size_t bytes = read_file(FIXTURES "lstm.safetensors", content, sizeof content);
    rnnshimModel_t model;
    OK(rnnshimLoadModelFromMemory(&model, content, bytes, NULL));
    memset(content, 0, bytes);

    enum { OUTPUT = 6 };
    values given, want;
    float x[BATCH][STEPS][INPUT], y[BATCH][STEPS][OUTPUT];
    expected("x", given), expected("encoder.lstm/y", want);
    for (int i = 0; i < STEPS * BATCH * INPUT; i++) x[i / INPUT % BATCH][i / INPUT / BATCH][i % INPUT] = given[i];
    rnnshimModelRunArgs_t args = whole_batch(x, y);
    args.batchFirst = 1;
    OK(rnnshimRunModel(model, &args));
    for (int i = 0; i < STEPS * BATCH * OUTPUT; i++) CHECK_NEAR(y[i / OUTPUT % BATCH][i / OUTPUT / BATCH][i % OUTPUT], want[i], 1e-6);

    rnnshimModelInfo_t info = info_of(model);
    CHECK(strcmp(info.name, ".") == 0 && info.unappliedCount == 0 && info.unapplied[0] == NULL && info.warnings[0] == NULL);
    OK(rnnshimDestroyModel(model));
}

static void a_stepper_borrows_the_model(void) {
    rnnshimModel_t model = load(ZOO, "encoder.lstm"), both_ways = load(ZOO, "projected_both_ways");
    rnnshimStepper_t stepper;
    values x, y, h;
    expected("x", x);
    GIVES(NOT_SUPPORTED, rnnshimCreateModelStepper(&stepper, both_ways, 1));
    GIVES(BAD_PARAMETER, rnnshimCreateModelStepper(&stepper, model, 0));
    OK(rnnshimCreateModelStepper(&stepper, model, BATCH));
    for (int round = 0; round < 2; round++) {
        for (int step = 0; step < STEPS; step++) {
            OK(rnnshimStep(stepper, 1, x + step * BATCH * INPUT, y + step * BATCH * info_of(model).outputSize));
        }
        check_is("encoder.lstm/y", y);
        OK(rnnshimResetStepper(stepper));
    }
    OK(rnnshimDestroyModel(model));
    OK(rnnshimDestroyModel(both_ways));
    GIVES(USE_AFTER_DESTROY, rnnshimStep(stepper, 1, x, y));
    OK(rnnshimSaveStepper(stepper, h, NULL));
    OK(rnnshimDestroyStepper(stepper));
    GIVES(DOUBLE_DESTROY, rnnshimDestroyStepper(stepper));
}

static void hands_over_the_rest_of_a_file(void) {
    static char content[1 << 18];
    size_t bytes = read_file(ZOO, content, sizeof content);
    rnnshimModelFile_t file;
    OK(rnnshimOpenModelFileFromMemory(&file, content, bytes));
    memset(content, 0, bytes);
    rnnshimModelFileInfo_t listing = RNNSHIM_MODEL_FILE_INFO_INIT;
    OK(rnnshimGetModelFileInfo(file, &listing));
    CHECK(listing.rnnCount == 14 && strcmp(listing.rnns[13], "tanh") == 0 && listing.rnns[14] == NULL);
    CHECK(has(listing.tensors, "relu.weight_hh_l0") && listing.tensors[listing.tensorCount] == NULL);

    rnnshimFileTensorInfo_t tensor = RNNSHIM_FILE_TENSOR_INFO_INIT;
    OK(rnnshimGetFileTensorInfo(file, "float16.weight_ih_l0", &tensor));
    CHECK(strcmp(tensor.type, "float16") == 0 && tensor.rank == 2 && tensor.dims[1] == INPUT && tensor.elements == tensor.dims[0] * INPUT);
    int64_t count = 0;
    OK(rnnshimReadFileTensor(file, "norm.num_batches_tracked", RNNSHIM_ELEMENT_INT64, &count, sizeof count));
    CHECK(count == 7);
    OK(rnnshimReadFileTensor(file, "unused", RNNSHIM_ELEMENT_FLOAT32, NULL, 0));
    values room;
    GIVES(BUFFER_TOO_SMALL, rnnshimReadFileTensor(file, "float16.weight_ih_l0", RNNSHIM_ELEMENT_FLOAT32, room, 4 * tensor.elements - 1));
    GIVES(BAD_PARAMETER, rnnshimReadFileTensor(file, "float16.weight_ih_l0", RNNSHIM_ELEMENT_INT64, room, sizeof room));
    GIVES(BAD_PARAMETER, rnnshimReadFileTensor(file, "unused", (rnnshimElement_t)2, room, sizeof room));
    GIVES(BAD_PARAMETER, rnnshimGetFileTensorInfo(file, "zebra", &tensor));
    MESSAGE_HAS("rnnshimGetFileTensorInfo: the model's data: it has no tensor named \"zebra\"");

    rnnshimModel_t model;
    GIVES(BAD_PARAMETER, rnnshimLoadModelFromFile(&model, file, NULL));
    MESSAGE_HAS("choose one with options->name");
    rnnshimModelOptions_t options = named("relu");
    options.relu = 1;
    OK(rnnshimLoadModelFromFile(&model, file, &options));
    OK(rnnshimDestroyModelFile(file));
    check_output(model, "relu/y");
    rnnshimModelInfo_t info = info_of(model);
    CHECK(has(info.unapplied, "norm.num_batches_tracked") && !has(info.unapplied, "relu.weight_hh_l0"));
    CHECK(info.unapplied[info.unappliedCount - 1] != NULL && info.unapplied[info.unappliedCount] == NULL && info.cSize == 0);
    OK(rnnshimDestroyModel(model));
}

static void goes_round_through_a_descriptor_and_a_file(void) {
    rnnshimModel_t original = load(ZOO, "deep"), cell = load(ZOO, "gru_cell"), made, tuned;
    rnnshimRNNDescriptor_t rnn;
    rnnshimModelFile_t zoo;
    values weights;
    OK(rnnshimCreateRNNDescriptor(&rnn));
    OK(rnnshimSetRNNDescriptorFromModel(rnn, original, NULL));
    GIVES(BUFFER_TOO_SMALL, rnnshimGetModelWeights(original, weights, info_of(original).weightBytes - 1));
    OK(rnnshimGetModelWeights(original, weights, sizeof weights));
    rnnshimModelOptions_t options = named("net.rnn");
    OK(rnnshimCreateModel(&made, rnn, weights, sizeof weights, &options));
    OK(rnnshimGetModelWeights(cell, weights, sizeof weights));
    OK(rnnshimCreateModelWithWeights(&tuned, cell, weights, sizeof weights));
    OK(rnnshimOpenModelFile(&zoo, ZOO));

    const float bias[] = {1, 2, 3, 4, 5, 6};
    const rnnshimSaveItem_t items[] = {
        {sizeof *items, .name = "fc.bias", .values = bias, .rank = 2, .dims = {3, 2}},
        {sizeof *items, .name = "decoder", .model = tuned},
        {sizeof *items, .name = "norm.num_batches_tracked", .file = zoo},
    };
    make_folder();
    OK(rnnshimSaveModel(made, saved, items, COUNT(items)));
    rnnshimModel_t all[] = {load(saved, "net.rnn"), load(saved, "decoder"), original, cell, made, tuned};
    check_output(all[0], "deep/y");
    check_output(all[1], "gru_cell/y");
    CHECK(has(info_of(all[0]).unapplied, "decoder.weight_hh"));
    CHECK(read_tensor(saved, "fc.bias", weights) == 6 && weights[5] == 6);
    CHECK(read_tensor(saved, "norm.num_batches_tracked", weights) == 1 && weights[0] == 7);

    for (int i = 0; i < COUNT(all); i++) OK(rnnshimDestroyModel(all[i]));
    OK(rnnshimDestroyModelFile(zoo));
    OK(rnnshimDestroyRNNDescriptor(rnn));
    remove_folder();
}

static void initialises_as_pytorch_does(void) {
    rnnshimModel_t seeded = load(FIXTURES "seeded.safetensors", "gru");
    rnnshimRNNDescriptor_t rnn;
    values want, got;
    OK(rnnshimCreateRNNDescriptor(&rnn));
    GIVES(BAD_PARAMETER, rnnshimInitRNNWeights(rnn, 7, got, sizeof got));
    OK(rnnshimSetRNNDescriptorFromModel(rnn, seeded, NULL));
    OK(rnnshimInitRNNWeights(rnn, 7, got, sizeof got));
    OK(rnnshimGetModelWeights(seeded, want, sizeof want));
    CHECK(memcmp(got, want, info_of(seeded).weightBytes) == 0);
    OK(rnnshimDestroyRNNDescriptor(rnn));
    OK(rnnshimDestroyModel(seeded));
}

static void a_refused_save_leaves_the_old_file(void) {
    rnnshimModel_t model = load(ZOO, "deep"), clipped;
    rnnshimRNNDescriptor_t rnn;
    rnnshimRNNConfig_t config = lstm_config(1, 1, 1);
    config.clip = 1;
    const float weights[16] = {0};
    OK(rnnshimCreateRNNDescriptor(&rnn));
    OK(rnnshimSetRNNDescriptor(rnn, &config, NULL));
    OK(rnnshimCreateModel(&clipped, rnn, weights, sizeof weights, NULL));
    make_folder();
    rnnshimSaveItem_t item = {sizeof item, .name = "old", .values = weights};
    OK(rnnshimSaveModel(NULL, saved, &item, 1));

    GIVES(NOT_SUPPORTED, rnnshimSaveModel(clipped, saved, NULL, 0));
    MESSAGE_HAS("cannot express Clip");
    GIVES(BAD_PARAMETER, rnnshimSaveModel(NULL, saved, NULL, 0));
    GIVES(BAD_PARAMETER, rnnshimSaveModel(model, NULL, NULL, 0));
    GIVES(BAD_PARAMETER, rnnshimSaveModel(model, saved, NULL, 1));
    GIVES(BAD_PARAMETER, rnnshimSaveModel(model, saved, &item, -1));
    item.rank = 9;
    GIVES(BAD_PARAMETER, rnnshimSaveModel(model, saved, &item, 1));
    item.rank = 1, item.dims[0] = -1;
    GIVES(BAD_PARAMETER, rnnshimSaveModel(model, saved, &item, 1));
    item.dims[0] = PAGE, item.values = cut_short(8, 4 * PAGE);
    GIVES(MEMORY_FAULT, rnnshimSaveModel(model, saved, &item, 1));
    /* Writing past this limit would end the process. */
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_FSIZE, &limit) == 0 && setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, limit.rlim_max}) == 0);
    rnnshimStatus_t too_large = rnnshimSaveModel(model, saved, NULL, 0);
    CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
    GIVES(BAD_PARAMETER, too_large);
    MESSAGE_HAS("file too large");

    values old;
    CHECK(read_tensor(saved, "old", old) == 1);
    remove_folder();
    OK(rnnshimDestroyModel(model));
    OK(rnnshimDestroyModel(clipped));
    OK(rnnshimDestroyRNNDescriptor(rnn));
}

static void bad_arguments_have_their_statuses(void) {
    rnnshimModel_t model = load(ZOO, "tanh"), other = NULL;
    rnnshimModelOptions_t options = named("tanh");
    GIVES(BAD_PARAMETER, rnnshimLoadModel(NULL, ZOO, &options));
    GIVES(BAD_PARAMETER, rnnshimLoadModel(&other, NULL, NULL));
    GIVES(BAD_PARAMETER, rnnshimLoadModel(&other, "absent", NULL));
    MESSAGE_HAS("rnnshimLoadModel: absent: no such file");
    GIVES(BAD_PARAMETER, rnnshimLoadModelFromMemory(&other, "junk", 4, NULL));
    GIVES(MEMORY_FAULT, rnnshimLoadModelFromMemory(&other, cut_short(8, PAGE), 16, NULL));
    options.dataType = RNNSHIM_FLOAT16;
    GIVES(NOT_SUPPORTED, rnnshimLoadModel(&other, ZOO, &options));
    options.dataType = RNNSHIM_FLOAT32, options.name = map_pages(PAGE, PROT_NONE);
    GIVES(MEMORY_FAULT, rnnshimLoadModel(&other, ZOO, &options));
    CHECK(other == NULL);

    values x = {0}, y = {42};
    void *block;
    OK(rnnshimMalloc(NULL, &block, 8, "short"));
#define RUN_GIVES(want, change)                         \
    do {                                                \
        rnnshimModelRunArgs_t args = whole_batch(x, y); \
        args.change;                                    \
        GIVES(want, rnnshimRunModel(model, &args));     \
    } while (0)
    RUN_GIVES(BAD_PARAMETER, steps = 0);
    RUN_GIVES(BAD_PARAMETER, steps = INT64_MAX);
    RUN_GIVES(BAD_PARAMETER, batch = -1);
    RUN_GIVES(BAD_PARAMETER, x = NULL);
    RUN_GIVES(BAD_PARAMETER, y = NULL);
    RUN_GIVES(BAD_PARAMETER, x = (char *)x + 1);
    RUN_GIVES(BAD_PARAMETER, lengths = ((int64_t[]){1, STEPS + 1, 1}));
    RUN_GIVES(BUFFER_OVERRUN, hy = block);
    RUN_GIVES(MEMORY_FAULT, hy = map_pages(PAGE, PROT_READ));
    RUN_GIVES(MEMORY_FAULT, lengths = map_pages(PAGE, PROT_NONE));
    CHECK(y[0] == 42);
    OK(rnnshimFree(NULL, block));

    GIVES(WRONG_KIND, rnnshimDestroyRNNDescriptor((rnnshimRNNDescriptor_t)model));
    GIVES(WRONG_KIND, rnnshimDestroyModelFile((rnnshimModelFile_t)model));
    CHECK(live(RNNSHIM_KIND_MODEL) == 1);
    OK(rnnshimDestroyModel(NULL));
    OK(rnnshimDestroyModelFile(NULL));
    OK(rnnshimDestroyModel(model));
    GIVES(DOUBLE_DESTROY, rnnshimDestroyModel(model));
    RUN_GIVES(USE_AFTER_DESTROY, steps = 1);
}

static void a_failed_allocation_leaves_nothing(void) {
    static char content[1 << 16];
    size_t bytes = read_file(FIXTURES "lstm.safetensors", content, sizeof content);
    for (int nth = 1;; nth++) {
        rnnshimModelFile_t file = NULL;
        rnnshimModel_t model = NULL;
        rnnshimStepper_t stepper = NULL;
        OK(rnnshimFailAllocation(NULL, nth));
        rnnshimStatus_t status = rnnshimOpenModelFileFromMemory(&file, content, bytes);
        if (!status) status = rnnshimLoadModelFromFile(&model, file, NULL);
        if (!status) status = rnnshimCreateModelStepper(&stepper, model, 1);
        OK(rnnshimFailAllocation(NULL, 0));
        OK(rnnshimDestroyModelFile(file));
        OK(rnnshimDestroyModel(model));
        OK(rnnshimDestroyStepper(stepper));
        CHECK_NOTHING_LIVE();
        if (!status) {
            CHECK(nth > 5);
            return;
        }
        GIVES(OUT_OF_MEMORY, status);
    }
}

static pthread_barrier_t all_have_run;

static void *run_until_destroyed(void *model) {
    values x, want, y;
    int64_t count = (expected("x", x), expected("deep/y", want));
    rnnshimModelRunArgs_t args = whole_batch(x, y);
    rnnshimStatus_t status;
    for (int runs = 0; (status = rnnshimRunModel(model, &args)) == RNNSHIM_STATUS_SUCCESS; runs++) {
        for (int64_t i = 0; i < count; i++) CHECK_NEAR(y[i], want[i], 1e-12);
        if (runs == 20) pthread_barrier_wait(&all_have_run);
    }
    GIVES(USE_AFTER_DESTROY, status);
    return NULL;
}

static void threads_share_a_model_until_it_is_destroyed(void) {
    rnnshimModel_t model = load(ZOO, "deep");
    pthread_t threads[3];
    pthread_barrier_init(&all_have_run, NULL, COUNT(threads) + 1);
    for (int i = 0; i < COUNT(threads); i++) CHECK(pthread_create(&threads[i], NULL, run_until_destroyed, model) == 0);
    pthread_barrier_wait(&all_have_run);
    usleep(1000);
    OK(rnnshimDestroyModel(model));
    for (int i = 0; i < COUNT(threads); i++) pthread_join(threads[i], NULL);
}

MAIN(CASE(runs_with_lengths_and_states), CASE(runs_float32_batch_first_from_memory), CASE(a_stepper_borrows_the_model),
     CASE(hands_over_the_rest_of_a_file), CASE(goes_round_through_a_descriptor_and_a_file), CASE(initialises_as_pytorch_does),
     CASE(a_refused_save_leaves_the_old_file), CASE(bad_arguments_have_their_statuses), CASE(a_failed_allocation_leaves_nothing),
     CASE(threads_share_a_model_until_it_is_destroyed))
