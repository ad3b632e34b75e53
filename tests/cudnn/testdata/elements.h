/* Single elements of the device's memory, in the type that a case chooses. */
#ifndef ELEMENTS_H
#define ELEMENTS_H

#include <stdint.h>

#include "client.h"

static cudnnDataType_t type = CUDNN_DATA_DOUBLE;

static inline size_t element_bytes(void) { return type == CUDNN_DATA_DOUBLE ? 8 : type == CUDNN_DATA_FLOAT ? 4 : 2; }

/* A bfloat16 is the upper half of a float. A half has the bits of a float 2^112 times smaller, less 3 of the exponent's
 * and the last 13. */
typedef union {
    double wide;
    float narrow;
    uint32_t bits;
    uint16_t short_bits;
} any_element;

static inline void put(void *buffer, size_t index, double value) {
    any_element e = {.wide = value};
    if (type != CUDNN_DATA_DOUBLE) e.narrow = (float)ldexp(value, type == CUDNN_DATA_HALF ? -112 : 0);
    if (type == CUDNN_DATA_BFLOAT16) e.short_bits = e.bits >> 16;
    if (type == CUDNN_DATA_HALF) e.short_bits = (e.bits >> 16 & 0x8000) | (e.bits >> 13 & 0x7fff);
    CUDA(cudaMemcpy((char *)buffer + index * element_bytes(), &e, element_bytes(), cudaMemcpyHostToDevice));
}

static inline double fetch(const void *buffer, size_t index) {
    any_element e;
    CUDA(cudaMemcpy(&e, (const char *)buffer + index * element_bytes(), element_bytes(), cudaMemcpyDeviceToHost));
    if (type == CUDNN_DATA_BFLOAT16) e.bits = (uint32_t)e.short_bits << 16;
    if (type != CUDNN_DATA_HALF) return type == CUDNN_DATA_DOUBLE ? e.wide : e.narrow;
    if ((e.short_bits & 0x7c00) == 0x7c00) return NAN;
    e.bits = (e.short_bits & 0x8000u) << 16 | (e.short_bits & 0x7fffu) << 13;
    return ldexp(e.narrow, 112);
}

#endif
