// The general path: the gates of one step, fused, between the products with R.
// The states are updated in place, each element by the one thread that reads it.
#pragma once

#include "cells.cuh"

template <class T> DEVICE void forward_step(const LayerArguments &a) {
    const Pass &p = a.passes[blockIdx.y];
    for_each(p.active, a.hidden, [&](Word rank, Word unit) {
        const Word row = p.row + rank;
        const T previous = unit < a.output ? at<T>(p.h, rank, unit) : T(0);
        if (a.training && unit < a.output) at<T>(p.previous, row, unit) = previous;

        const auto sides = [&](Word column) {
            return Sides<T>{input_sum<T>(a, p, row, column, unit) + bias_at<T>(p.biasW, column),
                            at<T>(p.products, rank, column) + bias_at<T>(p.biasR, column)};
        };
        T c = a.cell == LSTM ? at<T>(p.c, rank, unit) : T(0);
        const T h = Unit<T>{a, p, row, unit}.forward(sides, previous, c);
        if (a.cell == LSTM) at<T>(p.c, rank, unit) = c;

        if (a.output != a.hidden) {
            at<T>(p.unprojected, a.training ? row : rank, unit) = h;
        } else {
            at<T>(p.h, rank, unit) = h;
            at<T>(p.y, row, unit) = h;
        }
    });
}

template <class T> DEVICE void backward_step(const LayerArguments &a) {
    const Pass &p = a.passes[blockIdx.y];
    for_each(p.active, a.hidden, [&](Word rank, Word unit) {
        const Word row = p.row + rank;
        const T dh = a.output != a.hidden ? at<T>(p.products, rank, unit) : at<T>(p.y, row, unit) + at<T>(p.h, rank, unit);
        T dc = a.cell == LSTM ? at<T>(p.c, rank, unit) : T(0);
        const T direct = Unit<T>{a, p, row, unit}.backward([](Word, T) {}, dh, dc);
        if (a.cell == LSTM) at<T>(p.c, rank, unit) = dc;
        if (a.cell == GRU) at<T>(p.h, rank, unit) = direct;
    });
}
