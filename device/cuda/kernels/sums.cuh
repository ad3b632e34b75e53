// Sums whose order depends on the shapes alone.
#pragma once

#include "access.cuh"

template <class T> DEVICE void add(const CopyArguments &a) {
    for_each(a.rows, a.cols, [&](Word row, Word col) { at<T>(a.dst, row, col) += at<T>(a.src, row, col); });
}

// Adds every row of src to the one row of dst. Shared memory holds a T for each thread.
template <class T> DEVICE void sum_rows(const CopyArguments &a) {
    constexpr int lanes = BLOCK_THREADS / SUM_COLUMNS;
    const int lane = threadIdx.x / SUM_COLUMNS;
    T *partial = shared_memory<T>();
    for (Word first = Word(blockIdx.x) * SUM_COLUMNS; first < a.cols; first += Word(gridDim.x) * SUM_COLUMNS) {
        const Word col = first + threadIdx.x % SUM_COLUMNS;
        T sum = 0;
        if (col < a.cols)
            for (Word row = lane; row < a.rows; row += lanes) sum += at<T>(a.src, row, col);
        partial[threadIdx.x] = sum;
        __syncthreads();
        if (lane == 0 && col < a.cols) {
            for (int other = 1; other < lanes; other++) sum += partial[other * SUM_COLUMNS + threadIdx.x];
            at<T>(a.dst, 0, col) += sum;
        }
        __syncthreads();
    }
}

// For products too small to repay a call of cuBLAS.
template <class T> DEVICE void product(const ProductArguments &a) {
    for_each(a.rows, a.cols, [&](Word row, Word col) {
        T sum = 0;
        for (Word k = 0; k < a.depth; k++)
            sum += at<T>(a.a, row * a.aRowStride + k * a.aDepthStride) * at<T>(a.b, k * a.bDepthStride + col * a.bColStride);
        T &c = at<T>(a.c, row, col);
        c = a.accumulate ? c + sum : sum;
    });
}
