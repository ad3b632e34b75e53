/* The problem in `want`, set up as a cuDNN client does it, and compared with the plain loop. */
#ifndef ATTENTION_H
#define ATTENTION_H

#include <limits.h>

#include "../../capi/testdata/plain_attention.h"
#include "elements.h"

enum { TIME, BATCH, BEAM, VECTOR, ENTRIES = 2, BEAMS = 3, QUERY_STEPS = 4, KEY_STEPS = 5 };

/* Step 1 sees no key. Nor does step 2 in a sequence of length 1. */
static plain_attention want = {
    .heads = 2, .size = {5, 4, 3}, .projection = {3, 3, 2, 5}, .bias = 1, .residual = 1, .scale = 0.7,
    .queries = ENTRIES * BEAMS, .keys = ENTRIES, .query_lengths = {3, 4, 1, 2, 4, 3}, .key_lengths = {5, 2, 3, 1, 4, 5},
    .first = {0, 2, 1, -1}, .end = {1, 2, 4, INT_MAX},
};
static int axes[4] = {TIME, BATCH, BEAM, VECTOR};
static double tolerance = 1e-7;

static cudnnAttnDescriptor_t attention;
static cudnnDropoutDescriptor_t dropouts[2];
static cudnnSeqDataDescriptor_t descs[4]; /* this and the next three by Q, K, V and O */
static int dims[4][4];
static void *data[4], *gradients[4];
static void *weights, *dweights, *work, *reserve;
static size_t weight_bytes, work_bytes, reserve_bytes;
static int *device_query_lengths, *device_key_lengths, *first, *end;

/* A finite difference of the library's results can be infinite, and would then allow anything. */
static int near(double got, double wanted) {
    return isfinite(wanted) && fabs(got - wanted) <= tolerance * fmax(1, fabs(wanted));
}

static int *lengths_of(int p) { return p == K || p == V ? want.key_lengths : want.query_lengths; }

static size_t bytes_of(int p) { return element_bytes() * dims[p][TIME] * dims[p][BATCH] * dims[p][BEAM] * dims[p][VECTOR]; }

static size_t index_of(int p, int sequence, int step, int i) {
    const int at[4] = {step, sequence / dims[p][BEAM], sequence % dims[p][BEAM], i};
    size_t index = 0;
    for (int n = 0; n < 4; n++) index = index * dims[p][axes[n]] + at[axes[n]];
    return index;
}

#define EACH_ELEMENT(p)                                      \
    for (int s = 0; s < dims[p][BATCH] * dims[p][BEAM]; s++) \
        for (int step = 0; step < dims[p][TIME]; step++)     \
            for (int i = 0; i < dims[p][VECTOR]; i++)

static cudnnStatus_t set_sequences(int p, void *fill) {
    return cudnnSetSeqDataDescriptor(descs[p], type, CUDNN_SEQDATA_DIM_COUNT, dims[p], (cudnnSeqDataAxis_t *)axes,
                                     dims[p][BATCH] * dims[p][BEAM], lengths_of(p), fill);
}

/* The maxima are in the order of the axes, with the keys' steps last. */
static int maxima[4] = {QUERY_STEPS, ENTRIES, BEAMS, KEY_STEPS};

static cudnnStatus_t set_attention(void) {
    unsigned mode = (want.keys > ENTRIES ? CUDNN_ATTN_QUERYMAP_ONE_TO_ONE : CUDNN_ATTN_QUERYMAP_ALL_TO_ONE) |
                    (want.bias ? CUDNN_ATTN_ENABLE_PROJ_BIASES : CUDNN_ATTN_DISABLE_PROJ_BIASES);
    return cudnnSetAttnDescriptor(attention, mode, want.heads, want.scale, type, type == CUDNN_DATA_DOUBLE ? type : CUDNN_DATA_FLOAT,
                                  CUDNN_DEFAULT_MATH, dropouts[0], dropouts[1], want.size[Q], want.size[K], want.size[V],
                                  want.projection[Q], want.projection[K], want.projection[V], want.projection[O], maxima[TIME],
                                  maxima[3], maxima[BATCH], maxima[BEAM]);
}

/* Padding, outputs and both spaces start as NaNs. */
static void set_up(void) {
    plain_fill(&want);
    first = want.first, end = want.end;
    OK(cudnnCreateAttnDescriptor(&attention));
    OK(set_attention());
    OK(cudnnGetMultiHeadAttnBuffers(handle, attention, &weight_bytes, &work_bytes, &reserve_bytes));
    REQUIRE(weight_bytes == part_offset(&want, CUDNN_ATTN_WKIND_COUNT) * element_bytes() && reserve_bytes > 0);
    weights = filled(weight_bytes, 0), dweights = filled(weight_bytes, 0xff);
    work = filled(work_bytes, 0xff), reserve = filled(reserve_bytes, 0xff);
    device_query_lengths = filled(sizeof want.query_lengths, 0), device_key_lengths = filled(sizeof want.key_lengths, 0);
    CUDA(cudaMemcpy(device_query_lengths, want.query_lengths, sizeof want.query_lengths, cudaMemcpyHostToDevice));
    CUDA(cudaMemcpy(device_key_lengths, want.key_lengths, sizeof want.key_lengths, cudaMemcpyHostToDevice));
    for (size_t i = 0; i < weight_bytes / element_bytes(); i++) put(weights, i, want.weights[i]);
    for (int p = Q; p <= O; p++) {
        int is_key = p == K || p == V;
        dims[p][TIME] = is_key ? KEY_STEPS : QUERY_STEPS, dims[p][BATCH] = ENTRIES;
        dims[p][BEAM] = (is_key ? want.keys : want.queries) / ENTRIES, dims[p][VECTOR] = p == O ? width_out(&want, O) : want.size[p];
        OK(cudnnCreateSeqDataDescriptor(&descs[p]));
        OK(set_sequences(p, NULL));
        data[p] = filled(bytes_of(p), 0xff), gradients[p] = filled(bytes_of(p), 0xff);
        EACH_ELEMENT(p) {
            if (step >= lengths_of(p)[s]) continue;
            put(p == O ? gradients[O] : data[p], index_of(p, s, step, i), (p == O ? want.dout : want.input[p])[s][step][i]);
        }
    }
}

static void tear_down(void) {
    void *const buffers[] = {weights, dweights, work, reserve, device_query_lengths, device_key_lengths};
    for (size_t i = 0; i < COUNT(buffers); i++) CUDA(cudaFree(buffers[i]));
    for (int p = Q; p <= O; p++) {
        CUDA(cudaFree(data[p]));
        CUDA(cudaFree(gradients[p]));
        OK(cudnnDestroySeqDataDescriptor(descs[p]));
    }
    OK(cudnnDestroyAttnDescriptor(attention));
}

enum { INFERENCE, TRAINING, ALL_STEPS = -1 };

static cudnnStatus_t forward(int mode, int step) {
    return cudnnMultiHeadAttnForward(handle, attention, step, first, end, device_query_lengths, device_key_lengths, descs[Q], data[Q],
                                     want.residual ? data[Q] : NULL, descs[K], data[K], descs[V], data[V], descs[O], data[O],
                                     weight_bytes, weights, work_bytes, work, mode == TRAINING ? reserve_bytes : 0,
                                     mode == TRAINING ? reserve : NULL);
}

static cudnnStatus_t backward_data(void) {
    return cudnnMultiHeadAttnBackwardData(handle, attention, first, end, device_query_lengths, device_key_lengths, descs[O], gradients[O],
                                          descs[Q], gradients[Q], data[Q], descs[K], gradients[K], data[K], descs[V], gradients[V],
                                          data[V], weight_bytes, weights, work_bytes, work, reserve_bytes, reserve);
}

static cudnnStatus_t backward_weights(cudnnWgradMode_t mode) {
    return cudnnMultiHeadAttnBackwardWeights(handle, attention, mode, descs[Q], data[Q], descs[K], data[K], descs[V], data[V], descs[O],
                                             gradients[O], weight_bytes, weights, dweights, work_bytes, work, reserve_bytes, reserve);
}

/* Steps from first_untouched on must still be NaN. */
static void check_output(int first_untouched, double padding) {
    EACH_ELEMENT(O) {
        double out[MOST_WIDTH], got = fetch(data[O], index_of(O, s, step, i));
        plain_output(&want, s, step, out);
        REQUIRE(step >= first_untouched ? isnan(got) : near(got, step < want.query_lengths[s] ? out[i] : padding));
    }
}

/* The residual's gradient is left to the caller. */
static void check_input_gradients(void) {
    plain_attention without_residual = want;
    without_residual.residual = 0;
    for (int p = Q; p < O; p++) {
        EACH_ELEMENT(p) {
            REQUIRE(near(fetch(gradients[p], index_of(p, s, step, i)), plain_gradient(&without_residual, &without_residual.input[p][s][step][i])));
        }
    }
}

static void check_weight_gradients(int times) {
    for (size_t i = 0; i < weight_bytes / element_bytes(); i++) REQUIRE(near(fetch(dweights, i), times * plain_gradient(&want, &want.weights[i])));
}

#endif
