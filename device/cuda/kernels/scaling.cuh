// Multiplying matrices element by element.
#pragma once

#include "access.cuh"

DEVICE Word position_of(const Schedule &s, Word row) {
    const Run run = run_at(s, last_at_most(row, s.runCount, [&](Word i) { return run_at(s, i).firstRow; }));
    return (row - run.firstRow) % run.active;
}

template <class T> DEVICE void multiply(const ScalingArguments &a) {
    for_each(a.rows, a.cols, [&](Word row, Word col) {
        const T factor = at<T>(a.factors, a.byPosition ? position_of(a.schedule, row) : row, col);
        at<T>(a.dst, row, col) = at<T>(a.src, row, col) * factor;
    });
}
