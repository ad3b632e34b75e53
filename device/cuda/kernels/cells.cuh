// The usual cells' elementwise kernels, as internal/kernels/portable_cells.go defines them. Both paths use
// these. A plan refuses a cell whose kernel is not here, and a launch that names one all the same fails.
#pragma once

#include "functions.cuh"

template <class T> DEVICE T bias_at(Address bias, Word column) { return bias ? at<T>(bias, column) : T(0); }

// W·x for one of the gates' columns, without its bias.
template <class T> DEVICE T input_sum(const LayerArguments &a, const Pass &p, Word row, Word column, Word unit) {
    return at<T>(p.inputSums, row - p.firstRow, a.skipInput ? unit : column);
}

// The two sides of a gate's sum, biases included.
template <class T> struct Sides {
    T input, recurrent;
    DEVICE T sum() const { return input + recurrent; }
};

// One hidden unit of one row.
template <class T> struct Unit {
    const LayerArguments &a;
    const Pass &p;
    Word row, index;

    DEVICE Word column(int gate) const { return a.gatePlace[gate] * a.hidden + index; }

    DEVICE T &saved(int plane) const { return at<T>(p.saved, row, plane * a.hidden + index); }

    template <class... Values> DEVICE void save(Values... values) const {
        int plane = 0;
        if (a.training) ((saved(plane++) = values), ...);
    }

    DEVICE T save_output(T h) const {
        save(h);
        return h;
    }

    // The gradient compares this with its clipped value, so it must round alike in both directions.
    static DEVICE T unclipped_state(T i, T f, T g, T before) { return fma(f, before, i * g); }

    DEVICE T clip(T c) const {
        if (!a.clip) return c;
        if (a.clampNaN && c != c) return T(a.low);
        return c < T(a.low) ? T(a.low) : c > T(a.high) ? T(a.high) : c;
    }

    // Gives the cell's output and advances c. sides(column) gives a gate's Sides.
    template <class SidesAt> DEVICE T forward(SidesAt sides, T previous, T &c) const {
        const T first = sides(column(0)).sum();
        switch (a.kernel) {
        case RELU_KERNEL: return save_output(first <= 0 ? T(0) : first);
        case TANH_KERNEL: return save_output(tanh(first));
        case LSTM_KERNEL: {
            const T i = sigmoid(first), f = sigmoid(sides(column(1)).sum());
            const T g = tanh(sides(column(2)).sum()), o = sigmoid(sides(column(3)).sum());
            save(i, f, g, o, c);
            c = clip(unclipped_state(i, f, g, c));
            return o * tanh(c);
        }
        case GRU_KERNEL: {
            const T r = sigmoid(first), z = sigmoid(sides(column(1)).sum());
            const Sides<T> candidate = sides(column(2));
            const T n = tanh(candidate.input + r * candidate.recurrent);
            save(r, z, n, candidate.recurrent);
            return n + z * (previous - n);
        }
        default: trap();
        }
    }

    template <class Keep> DEVICE void store(Keep keep, int gate, T input, T recurrent) const {
        at<T>(p.dInput, row, column(gate)) = input;
        if (a.splitsGradient) at<T>(p.dRecurrent, row, column(gate)) = recurrent;
        keep(a.gatePlace[gate], recurrent);
    }

    // Stores the gates' gradients, hands those of the recurrent side to keep(gate's place, gradient) and
    // takes dc back a step. Gives the part of dh that reaches the previous h without passing through R.
    template <class Keep> DEVICE T backward(Keep keep, T dh, T &dc) const {
        const auto store_both = [&](int gate, T gradient) { store(keep, gate, gradient, gradient); };
        switch (a.kernel) {
        case RELU_KERNEL: store_both(0, saved(0) <= 0 ? T(0) : dh); return 0;
        case TANH_KERNEL: store_both(0, dh * (1 - saved(0) * saved(0))); return 0;
        case LSTM_KERNEL: {
            const T i = saved(0), f = saved(1), g = saved(2), o = saved(3), before = saved(4);
            const T unclipped = unclipped_state(i, f, g, before), c = clip(unclipped), t = tanh(c);
            const bool bites = a.clip && c != unclipped;
            const T total = bites ? T(0) : dc + dh * o * (1 - t * t);
            dc = total * f;
            store_both(0, total * g * i * (1 - i));
            store_both(1, bites ? T(0) : total * before * f * (1 - f)); // before may be the NaN that was clamped
            store_both(2, total * i * (1 - g * g));
            store_both(3, dh * t * o * (1 - o));
            return 0;
        }
        case GRU_KERNEL: {
            const T r = saved(0), z = saved(1), n = saved(2), q = saved(3), previous = at<T>(p.previous, row, index);
            const T dn = dh * (1 - z) * (1 - n * n);
            store_both(0, dn * q * r * (1 - r));
            store_both(1, dh * (previous - n) * z * (1 - z));
            store(keep, 2, dn, dn * r);
            return dh * z;
        }
        default: trap();
        }
    }
};
