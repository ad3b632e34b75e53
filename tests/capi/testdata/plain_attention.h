/* Attention as a plain loop in double, with no library in it, and its gradients by central differences. */
#ifndef PLAIN_ATTENTION_H
#define PLAIN_ATTENTION_H

#include <math.h>
#include <string.h>

enum { Q, K, V, O };
enum { MOST_SEQUENCES = 6, MOST_STEPS = 5, MOST_WIDTH = 16, MOST_WEIGHTS = 256 };

typedef double sequences[MOST_SEQUENCES][MOST_STEPS][MOST_WIDTH];

typedef struct {
    int heads, size[3], projection[4]; /* by Q, K, V and O */
    int bias, residual, row_per_output;
    double scale;
    int queries, keys; /* numbers of sequences: neighbouring queries share keys that are fewer */
    int query_lengths[MOST_SEQUENCES], key_lengths[MOST_SEQUENCES];
    int first[MOST_STEPS], end[MOST_STEPS];
    sequences input[3], dout;
    double weights[MOST_WEIGHTS];
} plain_attention;

static inline int head_width(const plain_attention *a, int p) { return a->projection[p] ? a->projection[p] : a->size[p]; }

static inline int width_in(const plain_attention *a, int p) { return p == O ? a->heads * head_width(a, V) : a->size[p]; }

static inline int width_out(const plain_attention *a, int p) {
    if (p != O) return a->heads * head_width(a, p);
    return a->projection[O] ? a->projection[O] : width_in(a, O);
}

/* The weights are the four matrices, which are parts 0 to 3, and then the four biases. Part 8 is their end. */
static inline int part_offset(const plain_attention *a, int part) {
    int offset = 0;
    for (int i = 0; i < part; i++) {
        if (a->projection[i % 4]) offset += width_out(a, i % 4) * (i < 4 ? width_in(a, i) : a->bias);
    }
    return offset;
}

static inline void plain_project(const plain_attention *a, int p, const double *x, double *y) {
    const double *matrix = a->weights + part_offset(a, p), *bias = a->weights + part_offset(a, 4 + p);
    int in = width_in(a, p), out = width_out(a, p);
    for (int j = 0; j < out; j++) {
        y[j] = !a->projection[p] ? x[j % in] : a->bias ? bias[j] : 0;
        for (int i = 0; a->projection[p] && i < in; i++) y[j] += x[i] * matrix[a->row_per_output ? j * in + i : i * out + j];
    }
}

static inline void plain_output(const plain_attention *a, int sequence, int step, double *out) {
    int keys = sequence / (a->queries / a->keys), key_width = head_width(a, K), value_width = head_width(a, V);
    double q[MOST_WIDTH], k[MOST_WIDTH], v[MOST_WIDTH], results[MOST_WIDTH] = {0}, totals[MOST_WIDTH] = {0};
    plain_project(a, Q, a->input[Q][sequence][step], q);
    for (int j = a->first[step] > 0 ? a->first[step] : 0; j < a->end[step] && j < a->key_lengths[keys]; j++) {
        plain_project(a, K, a->input[K][keys][j], k);
        plain_project(a, V, a->input[V][keys][j], v);
        for (int h = 0; h < a->heads; h++) {
            double logit = 0;
            for (int i = h * key_width; i < (h + 1) * key_width; i++) logit += a->scale * q[i] * k[i];
            totals[h] += exp(logit);
            for (int i = h * value_width; i < (h + 1) * value_width; i++) results[i] += exp(logit) * v[i];
        }
    }
    for (int i = 0; i < a->heads * value_width; i++) results[i] /= totals[i / value_width] ? totals[i / value_width] : 1;
    plain_project(a, O, results, out);
    for (int i = 0; a->residual && i < width_out(a, O); i++) out[i] += a->input[Q][sequence][step][i];
}

/* The loss is the output times dout. */
static inline double plain_loss(const plain_attention *a) {
    double loss = 0, out[MOST_WIDTH];
    for (int s = 0; s < a->queries; s++) {
        for (int step = 0; step < a->query_lengths[s]; step++) {
            plain_output(a, s, step, out);
            for (int i = 0; i < width_out(a, O); i++) loss += out[i] * a->dout[s][step][i];
        }
    }
    return loss;
}

/* The loss's derivative by one of a's own inputs or weights, to about 1e-9. */
static inline double plain_gradient(plain_attention *a, double *value) {
    const double was = *value, step = 1e-5;
    *value = was + step;
    double above = plain_loss(a);
    *value = was - step;
    double below = plain_loss(a);
    *value = was;
    return (above - below) / (2 * step);
}

/* Gives the inputs, dout and the weights values within 1 of 0, which every data type holds exactly. */
static inline void plain_fill(plain_attention *a) {
    double values[4 * sizeof(sequences) / sizeof(double) + MOST_WEIGHTS];
    unsigned seed = 1;
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        seed = seed * 1664525u + 1013904223u;
        values[i] = (double)(seed >> 25) / 64 - 1;
    }
    memcpy(a->input, values, sizeof a->input);
    memcpy(a->dout, (char *)values + sizeof a->input, sizeof a->dout);
    memcpy(a->weights, (char *)values + sizeof a->input + sizeof a->dout, sizeof a->weights);
}

#endif
