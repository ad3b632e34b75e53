/* Batched matrix products. */
#include "network.h"

/* A is [GROUPS][ROWS][DEPTH], B is [COPIES][GROUPS][COLS][DEPTH] and transposed, and C has a gap after each row. */
enum { COPIES = 5, GROUPS = 3, ROWS = 7, COLS = 2, DEPTH = 9, GAP = 1, UNTOUCHED = 99 };

static rnnshimHandle_t handle;
static rnnshimMatMulArgs_t args = RNNSHIM_MATMUL_ARGS_INIT;
static float a[GROUPS][ROWS][DEPTH], b[COPIES][GROUPS][COLS][DEPTH], c[COPIES][GROUPS][ROWS][COLS + GAP];

#define FLOATS(array) ((int)(sizeof(array) / sizeof(float)))

static void describe(rnnshimTensorDescriptor_t *desc, int rank, const int64_t *dims, const int64_t *strides) {
    if (!*desc) OK(rnnshimCreateTensorDescriptor(desc));
    OK(rnnshimSetTensorDescriptor(*desc, RNNSHIM_FLOAT32, rank, dims, strides));
}

static void set_c(float value) {
    for (int i = 0; i < FLOATS(c); i++) ((float *)c)[i] = i % (COLS + GAP) < COLS ? value : UNTOUCHED;
}

static void set_up(void) {
    const int64_t strides[] = {FLOATS(c[0]), FLOATS(c[0][0]), FLOATS(c[0][0][0]), 1};
    int64_t dims[RNNSHIM_MAX_RANK];
    int rank;
    fill((float *)a, FLOATS(a), 1);
    fill((float *)b, FLOATS(b), 2);
    OK(rnnshimCreate(&handle));
    describe(&args.aDesc, 3, (int64_t[]){GROUPS, ROWS, DEPTH}, NULL);
    describe(&args.bDesc, 4, (int64_t[]){COPIES, GROUPS, COLS, DEPTH}, NULL);
    args.transposeB = 1;
    OK(rnnshimGetMatMulOutputDims(&args, NULL, NULL));
    OK(rnnshimGetMatMulOutputDims(&args, &rank, dims));
    CHECK(rank == 4 && dims[0] == COPIES && dims[1] == GROUPS && dims[2] == ROWS && dims[3] == COLS);
    describe(&args.cDesc, rank, dims, strides);
    args.a = a;
    args.b = b;
    args.c = c;
}

static void tear_down(void) {
    OK(rnnshimDestroyTensorDescriptor(args.aDesc));
    OK(rnnshimDestroyTensorDescriptor(args.bDesc));
    OK(rnnshimDestroyTensorDescriptor(args.cDesc));
    OK(rnnshimDestroy(handle));
}

static void check_c(double alpha, double added) {
    for (int copy = 0; copy < COPIES; copy++)
        for (int group = 0; group < GROUPS; group++)
            for (int row = 0; row < ROWS; row++) {
                for (int col = 0; col < COLS; col++) {
                    double sum = 0;
                    for (int k = 0; k < DEPTH; k++) sum += (double)a[group][row][k] * b[copy][group][col][k];
                    CHECK_NEAR(c[copy][group][row][col], alpha * sum + added, 1e-5);
                }
                CHECK(c[copy][group][row][COLS] == UNTOUCHED);
            }
}

static void broadcast(void) {
    set_up();
    set_c(NAN);
    OK(rnnshimMatMul(handle, 1, 0, &args));
    check_c(1, 0);
    set_c(3);
    OK(rnnshimMatMul(handle, -2, 0.5, &args));
    check_c(-2, 1.5);
    tear_down();
}

static void refusals(void) {
    int rank = -1;
    set_up();
    set_c(3);
    GIVES(BAD_PARAMETER, rnnshimMatMul(handle, 1, 0, NULL));
    args.b = NULL;
    GIVES(BAD_PARAMETER, rnnshimMatMul(handle, 1, 0, &args));
    MESSAGE_HAS("B is NULL");
    args.b = c;
    GIVES(BAD_PARAMETER, rnnshimMatMul(handle, 1, 0, &args));
    MESSAGE_HAS("overlap");
    args.b = b;
    describe(&args.aDesc, 3, (int64_t[]){2, ROWS, DEPTH}, NULL);
    GIVES(BAD_PARAMETER, rnnshimMatMul(handle, 1, 0, &args));
    MESSAGE_HAS("A is [2 7 9] and B is [5 3 2 9] transposed, which do not broadcast");
    GIVES(BAD_PARAMETER, rnnshimGetMatMulOutputDims(&args, &rank, NULL));
    CHECK(rank == -1);
    check_c(0, 3);
    tear_down();
}

static void short_input(void) {
    set_up();
    args.b = cut_short(sizeof b - sizeof(float), PAGE);
    GIVES(MEMORY_FAULT, rnnshimMatMul(handle, 1, 0, &args));
    args.b = memcpy(cut_short(sizeof b, PAGE), b, sizeof b);
    set_c(NAN);
    OK(rnnshimMatMul(handle, 1, 0, &args));
    check_c(1, 0);
    tear_down();
}

MAIN(CASE(broadcast), CASE(refusals), CASE(short_input))
