/* A small attention layer with one setting or another, forward and back. */
#ifndef ANSWERS_ATTENTION_H
#define ANSWERS_ATTENTION_H

#include <limits.h>

#include "report.h"

enum { Q, K, V, O, HEADS = 2, ENTRIES = 2, QUERY_STEPS = 3, KEY_STEPS = 4 };

/* What is left at 0 gives float64 with all four projections, on whole sequences that lie step by step. */
typedef struct {
    const char *name;
    int is_float, has_biases, has_residual, has_beams, is_by_batch, is_ragged, infers, overwrites;
    int unprojected; /* a bit for each of Q, K, V and O */
    int only_step;   /* counted from 1 */
    const int *first, *end, *key_lengths;
    double fill;
    float weight_dropout, output_dropout;
} attention_case;

static void answer_attention(const attention_case *c) {
    type = c->is_float ? CUDNN_DATA_FLOAT : CUDNN_DATA_DOUBLE;
    int projections[4], widths[4] = {2, 2, 3};
    for (int p = Q; p <= O; p++) projections[p] = c->unprojected >> p & 1 ? 0 : 2;
    widths[O] = projections[O] ? projections[O] : HEADS * (projections[V] ? projections[V] : widths[V]);
    const int beams = 1 + c->has_beams;
    const int *first = c->first ? c->first : (const int[]){0, 0, 0}, *end = c->end ? c->end : (const int[]){KEY_STEPS, KEY_STEPS, KEY_STEPS};
    const int query_lengths[] = {c->is_ragged ? 2 : 3, 3, 3, c->is_ragged ? 1 : 3};
    const int *key_lengths = c->key_lengths ? c->key_lengths : (const int[]){4, c->is_ragged ? 2 : 4};
    const int *device_queries = on_device(query_lengths, ENTRIES * beams), *device_keys = on_device(key_lengths, ENTRIES);

    cudnnSeqDataDescriptor_t descs[4];
    operand data[4], gradients[4];
    for (int p = Q; p <= O; p++) {
        const int is_key = p == K || p == V, dims[] = {is_key ? KEY_STEPS : QUERY_STEPS, ENTRIES, is_key ? 1 : beams, widths[p]};
        const cudnnSeqDataAxis_t by_step[] = {CUDNN_SEQDATA_TIME_DIM, CUDNN_SEQDATA_BATCH_DIM, CUDNN_SEQDATA_BEAM_DIM, CUDNN_SEQDATA_VECT_DIM};
        const cudnnSeqDataAxis_t by_batch[] = {CUDNN_SEQDATA_BATCH_DIM, CUDNN_SEQDATA_BEAM_DIM, CUDNN_SEQDATA_TIME_DIM, CUDNN_SEQDATA_VECT_DIM};
        const size_t count = dims[0] * dims[1] * dims[2] * dims[3];
        OK(cudnnCreateSeqDataDescriptor(&descs[p]));
        passes("SetSeqData", cudnnSetSeqDataDescriptor(descs[p], type, 4, dims, c->is_by_batch ? by_batch : by_step, ENTRIES * dims[2],
                                                       is_key ? key_lengths : query_lengths, c->fill && p == O ? fill_of(c->fill) : NULL));
        data[p] = p == O ? constant(count, UNTOUCHED) : drawn(count, 1 + p);
        gradients[p] = p == O ? drawn(count, 4) : constant(count, UNTOUCHED);
    }

    cudnnDropoutDescriptor_t dropouts[] = {dropout_at(c->weight_dropout, 1), dropout_at(c->output_dropout, 1)};
    cudnnAttnDescriptor_t attention;
    size_t w_bytes, work_bytes, reserve_bytes = 0;
    OK(cudnnCreateAttnDescriptor(&attention));
    if (passes("SetAttention", cudnnSetAttnDescriptor(attention, CUDNN_ATTN_QUERYMAP_ALL_TO_ONE | (c->has_biases ? CUDNN_ATTN_ENABLE_PROJ_BIASES : 0), HEADS,
                                                      0.75, type, type, CUDNN_DEFAULT_MATH, dropouts[0], dropouts[1], widths[Q], widths[K], widths[V],
                                                      projections[Q], projections[K], projections[V], projections[O], QUERY_STEPS, KEY_STEPS, ENTRIES, beams)) &&
        passes("Buffers", cudnnGetMultiHeadAttnBuffers(handle, attention, &w_bytes, &work_bytes, c->infers ? NULL : &reserve_bytes))) {
        const operand w = drawn(w_bytes / element_bytes(), 5), dw = constant(w.count, 1);
        void *work = block_of(work_bytes), *reserve = block_of(reserve_bytes);
        const int went_forward = passes(
            "Forward", cudnnMultiHeadAttnForward(handle, attention, c->only_step - 1, first, end, device_queries, device_keys, descs[Q], data[Q].at,
                                                 c->has_residual ? drawn(data[Q].count, 6).at : NULL, descs[K], data[K].at, descs[V], data[V].at, descs[O],
                                                 data[O].at, w_bytes, w.at, work_bytes, work, reserve_bytes, reserve));
        if (went_forward) show("out", data[O]);
        if (went_forward && !c->infers &&
            passes("BackwardData", cudnnMultiHeadAttnBackwardData(handle, attention, first, end, device_queries, device_keys, descs[O], gradients[O].at, descs[Q],
                                                                  gradients[Q].at, data[Q].at, descs[K], gradients[K].at, data[K].at, descs[V], gradients[V].at,
                                                                  data[V].at, w_bytes, w.at, work_bytes, work, reserve_bytes, reserve))) {
            show("dq", gradients[Q]), show("dk", gradients[K]), show("dv", gradients[V]);
            if (passes("BackwardWeights", cudnnMultiHeadAttnBackwardWeights(handle, attention, c->overwrites ? CUDNN_WGRAD_MODE_SET : CUDNN_WGRAD_MODE_ADD, descs[Q],
                                                                            data[Q].at, descs[K], data[K].at, descs[V], data[V].at, descs[O], gradients[O].at,
                                                                            w_bytes, w.at, dw.at, work_bytes, work, reserve_bytes, reserve)))
                show("dw", dw);
        }
    }
    OK(cudnnDestroyAttnDescriptor(attention));
    for (int p = Q; p <= O; p++) OK(cudnnDestroySeqDataDescriptor(descs[p]));
    for (size_t i = 0; i < COUNT(dropouts); i++)
        if (dropouts[i]) OK(cudnnDestroyDropoutDescriptor(dropouts[i]));
}

#define FIRST(...) .first = (const int[]){__VA_ARGS__}
#define END(...) .end = (const int[]){__VA_ARGS__}

static const attention_case attention_cases[] = {
    {.name = "attention"},
    {.name = "attention_in_float", .is_float = 1, .is_by_batch = 1, .overwrites = 1},
    {.name = "attention_residual", .has_residual = 1},
    {.name = "attention_biases", .has_biases = 1},
    {.name = "attention_biases_in_inference", .has_biases = 1, .has_residual = 1, .infers = 1},
    {.name = "attention_unprojected", .unprojected = 1 << Q | 1 << K | 1 << V | 1 << O},
    {.name = "attention_unprojected_queries", .unprojected = 1 << Q, .has_residual = 1},
    {.name = "attention_unprojected_keys", .unprojected = 1 << K},
    {.name = "attention_unprojected_values", .unprojected = 1 << V},
    {.name = "attention_unprojected_output", .unprojected = 1 << O},
    {.name = "attention_beams", .has_beams = 1},
    {.name = "attention_ragged_beams", .has_beams = 1, .is_by_batch = 1, .is_ragged = 1},
    {.name = "attention_ragged", .is_ragged = 1},
    {.name = "attention_ragged_in_inference", .is_ragged = 1, .has_biases = 1, .has_residual = 1, .infers = 1},
    {.name = "attention_filled", .is_ragged = 1, .fill = -5},
    {.name = "attention_causal", END(1, 2, 3)},
    {.name = "attention_window_past_the_end", .is_ragged = 1, FIRST(0, 1, 1), END(INT_MAX, 9, 5)},
    {.name = "attention_window_before_the_start", FIRST(-2, -1, 0), END(1, 2, 3)},
    {.name = "attention_empty_window", FIRST(0, 2, 3), END(2, 2, 1)},
    {.name = "attention_empty_window_with_biases", FIRST(0, 2, 3), END(2, 2, 1), .has_biases = 1, .has_residual = 1, .infers = 1},
    {.name = "attention_window_beyond_the_keys", .is_ragged = 1, FIRST(0, 2, 3)},
    {.name = "attention_without_keys", .key_lengths = (const int[]){4, 0}},
    {.name = "attention_one_step", .only_step = 2, .infers = 1, .has_residual = 1},
    {.name = "attention_one_ragged_step", .only_step = 3, .infers = 1, .is_ragged = 1},
    {.name = "attention_one_step_in_training", .only_step = 2},
    {.name = "attention_drops_weights", .weight_dropout = NEARLY_ALL, .has_residual = 1},
    {.name = "attention_drops_biased_weights", .weight_dropout = NEARLY_ALL, .has_biases = 1},
    {.name = "attention_drops_outputs", .output_dropout = NEARLY_ALL, .has_residual = 1},
    {.name = "attention_drops_biased_outputs", .output_dropout = NEARLY_ALL, .has_biases = 1},
    {.name = "attention_dropout_in_inference", .weight_dropout = NEARLY_ALL, .output_dropout = NEARLY_ALL, .infers = 1},
};

#endif
