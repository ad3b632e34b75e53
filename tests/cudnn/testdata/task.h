/* What train.c and train_own.c both learn: to repeat the input of the step before. */
#ifndef TASK_H
#define TASK_H

#include <math.h>
#include <stdio.h>

enum { STEPS = 8, BATCH = 4, INPUT = 3, HIDDEN = 12, LAYERS = 2, GATES = 4, EPOCHS = 150, SEED = 42 };
enum { ROWS = STEPS * BATCH, X_COUNT = ROWS * INPUT, Y_COUNT = ROWS * HIDDEN };

static const float DROPOUT = 0.125f, LEARNING_RATE = 0.05f;

static inline float input_at(int i) { return 0.6f * sinf((float)(i * i % 101)); }

/* id counts the four input matrices and then the four recurrent ones. Biases start at zero. */
static inline float initial_weight(int layer, int id, int i) { return 0.4f * sinf((float)((layer * 8 + id) * 37 + i * i % 89)); }

/* Prints the squared error, and gives its gradient. */
static inline void report_loss(const float *y, float *dy) {
    double loss = 0;
    for (int i = 0; i < Y_COUNT; i++) {
        int row = i / HIDDEN, unit = i % HIDDEN;
        dy[i] = row >= BATCH && unit < INPUT ? y[i] - input_at((row - BATCH) * INPUT + unit) : 0;
        loss += dy[i] * dy[i] / 2;
    }
    printf("%.9g\n", loss);
}

static inline void descend(float *w, const float *dw, size_t count) {
    for (size_t i = 0; i < count; i++) w[i] -= LEARNING_RATE * dw[i];
}

static inline void report_weights(const float *w, size_t count) {
    for (size_t i = 0; i < count; i++) printf("%.9g\n", w[i]);
}

#endif
