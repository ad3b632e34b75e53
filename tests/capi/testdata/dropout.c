/* Stand-alone dropout, and the states buffer. */
#include "network.h"

enum { ELEMENTS = 4000 };

static rnnshimHandle_t handle;
static rnnshimDropoutDescriptor_t dropout;
static rnnshimDropoutConfig_t config = RNNSHIM_DROPOUT_CONFIG_INIT;
static rnnshimDropoutArgs_t args = RNNSHIM_DROPOUT_ARGS_INIT;
static float x[ELEMENTS], y[ELEMENTS];
static unsigned char mask[ELEMENTS];

static void set_up(rnnshimMaskFormat_t format) {
    const int64_t dims[] = {40, ELEMENTS / 40};
    fill(x, ELEMENTS, 1);
    config.rate = 0.75;
    config.seed = 5;
    OK(rnnshimCreate(&handle));
    OK(rnnshimCreateDropoutDescriptor(&dropout));
    OK(rnnshimSetDropoutDescriptor(dropout, NULL, &config));
    OK(rnnshimCreateTensorDescriptor(&args.inputDesc));
    OK(rnnshimSetTensorDescriptor(args.inputDesc, RNNSHIM_FLOAT32, COUNT(dims), dims, NULL));
    OK(rnnshimGetDropoutMaskSize(args.inputDesc, format, &args.maskBytes));
    CHECK(args.maskBytes == (format == RNNSHIM_BYTE_MASK ? ELEMENTS : ELEMENTS / 8));
    args.outputDesc = args.inputDesc;
    args.input = x;
    args.output = y;
    args.mask = mask;
    args.maskFormat = format;
}

static void tear_down(void) {
    OK(rnnshimDestroyTensorDescriptor(args.inputDesc));
    OK(rnnshimDestroyDropoutDescriptor(dropout));
    OK(rnnshimDestroy(handle));
}

/* Gives the number of elements kept. */
static int check_against_mask(void) {
    int kept = 0;
    for (int i = 0; i < ELEMENTS; i++) {
        int keep = args.maskFormat == RNNSHIM_BYTE_MASK ? mask[i] != 0 : mask[i / 8] >> i % 8 & 1;
        CHECK(y[i] == (keep ? 4 * x[i] : 0));
        kept += keep;
    }
    return kept;
}

static void forward_and_backward(rnnshimMaskFormat_t format) {
    set_up(format);
    OK(rnnshimDropoutForward(handle, dropout, &args));
    int kept = check_against_mask();
    CHECK_NEAR(kept, ELEMENTS / 4.0, 5 * sqrt(ELEMENTS * 0.25 * 0.75));
    fill(x, ELEMENTS, 2);
    OK(rnnshimDropoutBackward(handle, dropout, &args));
    CHECK(check_against_mask() == kept);
    args.maskBytes--;
    GIVES(BUFFER_TOO_SMALL, rnnshimDropoutBackward(handle, dropout, &args));
    tear_down();
}

static void bit_mask(void) { forward_and_backward(RNNSHIM_BIT_MASK); }

static void byte_mask(void) { forward_and_backward(RNNSHIM_BYTE_MASK); }

static void callers_mask(void) {
    set_up(RNNSHIM_BYTE_MASK);
    for (int i = 0; i < ELEMENTS; i++) mask[i] = i % 2;
    args.useMask = 1;
    OK(rnnshimDropoutForward(handle, dropout, &args));
    CHECK(check_against_mask() == ELEMENTS / 2);
    tear_down();
}

static void save_and_restore(void) {
    size_t bytes;
    uint64_t saved[8];
    unsigned char second[ELEMENTS];
    set_up(RNNSHIM_BYTE_MASK);
    config.ownStates = 1;
    OK(rnnshimSetDropoutDescriptor(dropout, handle, &config));
    OK(rnnshimDropoutForward(handle, dropout, &args));

    rnnshimDropoutConfig_t got = RNNSHIM_DROPOUT_CONFIG_INIT;
    OK(rnnshimGetDropoutDescriptor(dropout, &got));
    OK(rnnshimGetDropoutStatesSize(RNNSHIM_PHILOX, &bytes));
    CHECK(got.rate == 0.75 && got.seed == 5 && got.ownStates && got.statesBytes == bytes && bytes <= sizeof saved);
    GIVES(NOT_OWNER, rnnshimFree(handle, got.states));
    OK(rnnshimMemcpy(handle, saved, got.states, bytes));
    OK(rnnshimDropoutForward(handle, dropout, &args));
    memcpy(second, mask, sizeof mask);
    OK(rnnshimDropoutForward(handle, dropout, &args));
    CHECK(!SAME(second, mask));

    int64_t blocks = live(RNNSHIM_KIND_MEMORY);
    got.ownStates = 0;
    got.states = saved;
    OK(rnnshimRestoreDropoutDescriptor(dropout, handle, &got));
    CHECK(live(RNNSHIM_KIND_MEMORY) == blocks - 1);
    OK(rnnshimDropoutForward(handle, dropout, &args));
    CHECK(SAME(second, mask));
    tear_down();
}

MAIN(CASE(bit_mask), CASE(byte_mask), CASE(callers_mask), CASE(save_and_restore))
