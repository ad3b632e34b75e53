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

template <class Save, class... Values> DEVICE void save_all(Save save, Values... values) {
    int plane = 0;
    (save(plane++, values), ...);
}

// What the gradient of one unit of one row reads. It is loaded apart, so that a kernel can ask for it early.
template <class T> struct Recalled {
    T dy, previous, saved[MAX_RECALLED];
};

// One hidden unit of one row.
template <class T> struct Unit {
    const LayerArguments &a;
    const Pass &p;
    Word row, index;

    DEVICE Word column(int gate) const { return a.gatePlace[gate] * a.hidden + index; }

    DEVICE T &saved(int plane) const { return at<T>(p.saved, row, plane * a.hidden + index); }

    // The usual ways to take what forward saves and what backward gives. A kernel in a hurry has its own, and stores later.
    DEVICE auto saver() const {
        return [this](int plane, T value) {
            if (a.training) saved(plane) = value;
        };
    }

    DEVICE void store(int gate, Sides<T> gradient) const {
        at<T>(p.dInput, row, column(gate)) = gradient.input;
        if (a.splitsGradient) at<T>(p.dRecurrent, row, column(gate)) = gradient.recurrent;
    }

    // The gradient compares this with its clipped value, so it must round alike in both directions.
    static DEVICE T unclipped_state(T i, T f, T g, T before) { return fma(f, before, i * g); }

    // Bounds c if the layer clips it at that place.
    DEVICE T clip(T c, Word place = CLIP_RESULT) const {
        if (a.clip != place) return c;
        if (a.clampNaN && c != c) return T(a.low);
        return c < T(a.low) ? T(a.low) : c > T(a.high) ? T(a.high) : c;
    }

    template <class Save> DEVICE T end_lstm(T i, T f, T g, T o, Save save, T &c) const {
        save_all(save, i, f, g, o, c);
        T read = unclipped_state(i, f, g, c);
        if (a.clip == NO_CLIP) c = read;
        else c = clip(unclipped_state(i, f, g, clip(c, CLIP_ON_READ))), read = clip(c, CLIP_ON_READ);
        return o * tanh(read);
    }

    template <class Save> static DEVICE T end_gru(T r, T z, Sides<T> candidate, Save save, T previous) {
        const T n = tanh(candidate.input + r * candidate.recurrent);
        save_all(save, r, z, n, candidate.recurrent);
        return n + z * (previous - n);
    }

    // Gives the cell's output and advances c. sides(gate) gives a gate's Sides, and save(plane, value) takes what the gradient needs.
    template <class SidesAt, class Save> DEVICE T forward(SidesAt sides, Save save, T previous, T &c) const { return forward_as(a.kernel, sides, save, previous, c); }

    // For a loop that knows its cell.
    template <class SidesAt, class Save> DEVICE T forward_as(Word kernel, SidesAt sides, Save save, T previous, T &c) const {
        const auto save_output = [&](T h) { return save(0, h), h; };
        const T first = sides(0).sum();
        switch (kernel) {
        case RELU_KERNEL: return save_output(first <= 0 ? T(0) : first);
        case TANH_KERNEL: return save_output(tanh(first));
        case LSTM_KERNEL: return end_lstm(sigmoid(first), sigmoid(sides(1).sum()), tanh(sides(2).sum()), sigmoid(sides(3).sum()), save, c);
        case GRU_KERNEL: return end_gru(sigmoid(first), sigmoid(sides(1).sum()), sides(2), save, previous);
        default: trap();
        }
    }

    // Leaves dy alone, which has other units if the layer projects.
    template <int RECALLED> DEVICE void recall(Recalled<T> &r) const {
        UNROLL for (int plane = 0; plane < RECALLED; plane++) r.saved[plane] = plane < a.savedPlanes ? saved(plane) : T(0);
        r.previous = a.bypassesR ? at<T>(p.previous, row, index) : T(0);
    }

    // Hands each gate's gradient to give(gate, Sides), and takes dc back a step.
    // Gives the part of dh that reaches the previous h without passing through R.
    template <class Give> DEVICE T backward(const Recalled<T> &recalled, Give give, T dh, T &dc) const { return backward_as(a.kernel, recalled, give, dh, dc); }

    template <class Give> DEVICE T backward_as(Word kernel, const Recalled<T> &recalled, Give give, T dh, T &dc) const {
        const auto &kept = recalled.saved;
        const auto give_both = [&](int gate, T gradient) { give(gate, Sides<T>{gradient, gradient}); };
        switch (kernel) {
        case RELU_KERNEL: give_both(0, kept[0] <= 0 ? T(0) : dh); return 0;
        case TANH_KERNEL: give_both(0, dh * (1 - kept[0] * kept[0])); return 0;
        case LSTM_KERNEL: {
            const T i = kept[0], f = kept[1], g = kept[2], o = kept[3], before = clip(kept[4], CLIP_ON_READ);
            const T unclipped = unclipped_state(i, f, g, before), c = clip(clip(unclipped), CLIP_ON_READ), t = tanh(c);
            const bool bites = a.clip == CLIP_RESULT && c != unclipped;
            const T total = bites ? T(0) : a.clip && c != unclipped ? dc : dc + dh * o * (1 - t * t);
            dc = a.clip == CLIP_ON_READ && before != kept[4] ? T(0) : total * f;
            give_both(0, total * g * i * (1 - i));
            give_both(1, bites ? T(0) : total * before * f * (1 - f)); // before may be the NaN that was clamped
            give_both(2, total * i * (1 - g * g));
            give_both(3, dh * t * o * (1 - o));
            return 0;
        }
        case GRU_KERNEL: {
            const T r = kept[0], z = kept[1], n = kept[2], q = kept[3], previous = recalled.previous;
            const T dn = dh * (1 - z) * (1 - n * n);
            give_both(0, dn * q * r * (1 - r));
            give_both(1, dh * (previous - n) * z * (1 - z));
            give(2, Sides<T>{dn, dn * r});
            return dh * z;
        }
        default: trap();
        }
    }
};
