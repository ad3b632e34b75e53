/* A client is a list of cases. With no argument it prints a line for each: its name, then the findings that rnnshim
 * check must give for it. With a name it runs that case. */
#ifndef HARNESS_H
#define HARNESS_H

#include <math.h>
#include <miopen/miopen.h>
#include <rnnshim.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition), _Exit(1)))

#define GIVES(status, call) CHECK((call) == miopenStatus##status)

/* Success is 0 in MIOpen, HIP and rnnshim alike. */
#define OK(call) CHECK((int)(call) == 0)

/* The host can reach managed memory, so the cases need no copies. */
static inline float *new_floats(size_t count, uint32_t seed) {
    float *values;
    OK(hipMallocManaged((void **)&values, count * sizeof *values, hipMemAttachGlobal));
    for (size_t i = 0; i < count; i++) {
        seed = seed * 1664525u + 1013904223u;
        values[i] = (float)(seed >> 8) / (1 << 24) - 0.5f;
    }
    return values;
}

static inline void *new_bytes(size_t bytes) {
    void *block;
    OK(hipMallocManaged(&block, bytes, hipMemAttachGlobal));
    return block;
}

static inline bool all_near(const float *got, const float *want, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!(fabsf(got[i] - want[i]) <= 1e-5f)) return false;
    }
    return true;
}

static inline miopenTensorDescriptor_t new_tensor(int rank, const int *dims) {
    miopenTensorDescriptor_t tensor;
    OK(miopenCreateTensorDescriptor(&tensor));
    OK(miopenSetTensorDescriptor(tensor, miopenFloat, rank, dims, NULL));
    return tensor;
}

#define TENSOR(...) new_tensor(COUNT(((int[]){__VA_ARGS__})), (int[]){__VA_ARGS__})

static inline int64_t live(rnnshimKind_t kind) {
    int64_t count;
    OK(rnnshimGetLiveCount(kind, &count));
    return count;
}

typedef struct {
    const char *name, *findings;
    void (*run)(void);
} test_case;

/* The findings are "rule kind", separated by commas; repeats from different lines count once. */
#define CASE(function, findings) {#function, findings, function}

#define MAIN(...)                                                                      \
    int main(int argc, char **argv) {                                                  \
        static const test_case cases[] = {__VA_ARGS__};                                \
        for (int i = 0; i < COUNT(cases); i++) {                                       \
            if (argc == 1) printf("%s:%s\n", cases[i].name, cases[i].findings);        \
            else if (strcmp(argv[1], cases[i].name) == 0) return cases[i].run(), 0;    \
        }                                                                              \
        return argc != 1;                                                              \
    }

#endif
