/* Stand-alone dropout. The draws and the mask come from rocRAND and MIOpen's host code. */
#include "network.h"

enum { SIZE = 32 };

typedef struct {
    miopenHandle_t handle;
    masks m;
    miopenTensorDescriptor_t noise, x_desc, y_desc;
    float *x, *y;
    unsigned char *mask;
    size_t mask_bytes;
} layer;

static layer layer_create(int size, float rate, unsigned long long seed, bool use_mask, bool state_evo) {
    layer l = {.noise = TENSOR(size), .x_desc = TENSOR(size), .y_desc = TENSOR(size), .x = new_floats(size, 1), .y = new_floats(size, 2)};
    OK(miopenCreate(&l.handle));
    l.m = masks_create(l.handle, rate, seed, use_mask, state_evo);
    OK(miopenDropoutGetReserveSpaceSize(l.x_desc, &l.mask_bytes));
    CHECK(l.mask_bytes == (size_t)size && l.m.bytes == 786432);
    l.mask = new_bytes(l.mask_bytes);
    return l;
}

static void layer_destroy(layer *l) {
    masks_destroy(&l->m);
    OK(miopenDestroyTensorDescriptor(l->noise)), OK(miopenDestroyTensorDescriptor(l->x_desc)), OK(miopenDestroyTensorDescriptor(l->y_desc));
    OK(hipFree(l->x)), OK(hipFree(l->y)), OK(hipFree(l->mask)), OK(miopenDestroy(l->handle));
}

static miopenStatus_t forward(layer l) {
    return miopenDropoutForward(l.handle, l.m.desc, l.noise, l.x_desc, l.x, l.y_desc, l.y, l.mask, l.mask_bytes);
}

static miopenStatus_t backward(layer l) {
    return miopenDropoutBackward(l.handle, l.m.desc, l.noise, l.x_desc, l.x, l.y_desc, l.y, l.mask, l.mask_bytes);
}

static miopenStatus_t restore(layer *l, float rate, size_t bytes) {
    return miopenRestoreDropoutDescriptor(l->m.desc, l->handle, rate, l->m.states, bytes, 99, false, false, MIOPEN_RNG_PSEUDO_XORWOW);
}

static layer without_mask(layer l) { return l.mask = NULL, l.mask_bytes = 0, l; }

static const char FIRST_MASK[] = "01011111001001010110001010001100";

/* Also spoils y for the next call. */
static bool has_first_mask(layer *l) {
    bool same = true;
    for (int i = 0; i < SIZE; i++) same &= l->y[i] == (FIRST_MASK[i] == '1' ? 2 * l->x[i] : 0), l->y[i] = NAN;
    return same;
}

static void the_first_mask_repeats(void) {
    layer l = layer_create(SIZE, 0.5f, 0, false, false);
    CHECK(forward(l) == 0 && has_first_mask(&l));
    for (int i = 0; i < SIZE; i++) CHECK(l.mask[i] == FIRST_MASK[i] - '0');
    CHECK(backward(l) == 0 && has_first_mask(&l));
    CHECK(forward(without_mask(l)) == 0 && has_first_mask(&l));
    CHECK(backward(without_mask(l)) == 0 && has_first_mask(&l));
    OK(restore(&l, 0.5f, l.m.bytes));
    CHECK(forward(l) == 0 && has_first_mask(&l));
    layer_destroy(&l);
}

/* An element is kept at a rate just below its draw, and dropped at that draw. */
static void draws(void) {
    enum { LANES = 16384 };
    const struct { unsigned seed, lane; uint32_t draws[3]; } vectors[] = {
        {0, 0, {1658062815, 633775184, 2811841078}},      {0, 1, {2775040388, 1406973819, 1872917533}},
        {0, 16383, {4095422071, 2838379241, 3598202330}}, {123, 0, {2008776621, 1792947181, 505228643}},
        {123, 1, {1048137452, 686345437, 1285600313}},
    };
    for (int v = 0; v < COUNT(vectors); v++) {
        layer l = layer_create(3 * LANES, 0, vectors[v].seed, false, false);
        for (int k = 0; k < 3; k++) {
            const float uniform = 0x1p-32f + (float)vectors[v].draws[k] * 0x1p-32f;
            OK(restore(&l, nextafterf(uniform, 0), l.m.bytes)), OK(forward(l));
            CHECK(l.mask[k * LANES + vectors[v].lane] == 1);
            OK(restore(&l, uniform, l.m.bytes)), OK(forward(l));
            CHECK(l.mask[k * LANES + vectors[v].lane] == 0);
        }
        layer_destroy(&l);
    }
}

static void use_mask_reads_the_reserve(void) {
    layer l = layer_create(SIZE, 0.5f, 7, true, false);
    for (int i = 0; i < SIZE; i++) l.mask[i] = (FIRST_MASK[i] - '0') * (i + 1);
    CHECK(forward(l) == 0 && has_first_mask(&l));
    OK(miopenRestoreDropoutDescriptor(l.m.desc, l.handle, 0.5f, NULL, 0, 0, true, false, MIOPEN_RNG_PSEUDO_XORWOW));
    CHECK(forward(l) == 0 && has_first_mask(&l));
    GIVES(UnknownError, forward(without_mask(l)));
    GIVES(UnknownError, backward(without_mask(l)));
    layer_destroy(&l);
}

static void state_evo_advances(void) {
    layer l = layer_create(SIZE, 0.5f, 0, false, true);
    CHECK(forward(l) == 0 && has_first_mask(&l));
    CHECK(forward(l) == 0 && !has_first_mask(&l));
    GIVES(BadParm, backward(without_mask(l)));
    layer_destroy(&l);
}

static void get_gives_the_settings(void) {
    layer l = layer_create(SIZE, 0.1f, 1ull << 40, true, false);
    float rate;
    void *states;
    unsigned long long seed;
    bool use_mask, state_evo;
    miopenRNGType_t generator;
    GIVES(UnknownError, restore(&l, 1.5f, l.m.bytes));
    GIVES(UnknownError, restore(&l, NAN, l.m.bytes));
    GIVES(BadParm, miopenGetDropoutDescriptor(l.m.desc, l.handle, &rate, NULL, &seed, &use_mask, &state_evo, &generator));
    OK(miopenGetDropoutDescriptor(l.m.desc, l.handle, &rate, &states, &seed, &use_mask, &state_evo, &generator));
    CHECK(rate == 0.1f && states == l.m.states && seed == 1ull << 40 && use_mask && !state_evo && generator == MIOPEN_RNG_PSEUDO_XORWOW);
    OK(miopenDestroyDropoutDescriptor(l.m.desc)), OK(miopenCreateDropoutDescriptor(&l.m.desc));
    OK(miopenGetDropoutDescriptor(l.m.desc, l.handle, &rate, &states, &seed, &use_mask, &state_evo, &generator));
    CHECK(rate == 0 && states == NULL && seed == 0 && !use_mask && !state_evo);
    layer_destroy(&l);
}

#define REFUSED(status, change) \
    do { layer bad = l; change; GIVES(status, forward(bad)); GIVES(status, backward(bad)); } while (0)

static void refusals(void) {
    layer l = layer_create(SIZE, 0.5f, 0, false, false);
    miopenTensorDescriptor_t other = TENSOR(SIZE - 1);
    l.y[0] = UNWRITTEN;
    REFUSED(BadParm, bad.x = NULL);
    REFUSED(BadParm, bad.y = NULL);
    REFUSED(UnknownError, bad.mask_bytes--);
    REFUSED(UnknownError, bad.noise = other);
    REFUSED(UnknownError, bad.y_desc = other);
    REFUSED(UnknownError, OK(miopenSetTensorDescriptor(bad.y_desc = other, miopenHalf, 1, (int[]){SIZE}, NULL)));
    REFUSED(UnknownError, OK(miopenSetTensorDescriptor(bad.noise = bad.x_desc = bad.y_desc = other, miopenFloat, 6, (int[]){1, 1, 1, 1, 1, 2}, NULL)));
    OK(restore(&l, 0.5f, 255 * 48));
    GIVES(UnknownError, forward(l));
    CHECK(l.y[0] == UNWRITTEN);
    OK(restore(&l, 0.5f, 256 * 48));
    CHECK(forward(l) == 0 && has_first_mask(&l));
    OK(miopenDestroyTensorDescriptor(other));
    layer_destroy(&l);
}

static void the_innermost_stride_is_honoured(void) {
    layer l = layer_create(2 * SIZE, 0.5f, 0, false, false);
    OK(miopenSetTensorDescriptor(l.noise, miopenFloat, 1, (int[]){SIZE}, NULL));
    OK(miopenSetTensorDescriptor(l.y_desc, miopenFloat, 1, (int[]){SIZE}, NULL));
    OK(miopenSetTensorDescriptor(l.x_desc, miopenFloat, 1, (int[]){SIZE}, (int[]){2}));
    OK(forward(l));
    for (int i = 0; i < SIZE; i++) l.x[i] = l.x[2 * i];
    CHECK(has_first_mask(&l));
    layer_destroy(&l);
}

MAIN(CASE(the_first_mask_repeats, ""), CASE(draws, ""), CASE(use_mask_reads_the_reserve, "failed-call none"),
     CASE(state_evo_advances, "failed-call none,portability dropout"),
     CASE(get_gives_the_settings, "failed-call none,portability dropout"), CASE(refusals, "failed-call none"),
     CASE(the_innermost_stride_is_honoured, "portability dropout"))
