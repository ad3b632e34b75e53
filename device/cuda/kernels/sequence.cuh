// The whole-sequence path, for steps with one product. A block loads R once and takes its
// sequences through every step. It has a thread for each row of R; the first `hidden` of them also
// run the cells, and keep the states in registers.
//
// Shared memory holds a vector for each gate, padded with zeros, then the weights that do not fit in
// registers, then two elements for each thread.
#pragma once

#include "forms.cuh"

// One thread's share of R: a vector of `hidden` weights. It is padded with zeros, as the vectors that
// it multiplies are, so that no term needs a test.
template <class T, Form form> struct Resident {
    static constexpr int KEPT = form == FULL && sizeof(T) == sizeof(double) ? FEWER_KEPT_PACKS : KEPT_PACKS, CHAINS = 4;
    Pack<T> kept[KEPT];
    Pack<T> *rest; // interleaved with the other threads', so that a warp's reads do not conflict
    int packs;

    DEVICE Resident(const LayerArguments &a, Address r, int first, int stride) : packs(int(a.packs)) {
        const int depth = int(a.hidden), vectors = int(a.gates) * packs;
        for (int i = threadIdx.x; i < vectors; i += blockDim.x) shared_memory<Pack<T>>()[i] = {};
        rest = shared_memory<Pack<T>>() + vectors + threadIdx.x;
        const auto fill = [&](auto weight) {
            const auto pack_at = [&](int index) {
                Pack<T> pack;
                UNROLL for (int i = 0, k = index * pack.SIZE; i < pack.SIZE; i++, k++) pack.elements[i] = k < depth ? weight(first + k * stride) : T(0);
                return pack;
            };
            ROLLED for (int i = KEPT; i < packs; i++) rest[(i - KEPT) * blockDim.x] = pack_at(i);
            UNROLL for (int i = 0; i < KEPT; i++) kept[i] = pack_at(i);
        };
        if (sizeof(T) == sizeof(double) || a.matrixType == FLOAT32) fill([&](int i) { return at<T>(r, i); });
        else fill([&](int i) { return T(widen(at<uint16_t>(r, i), a.matrixType)); });
        __syncthreads();
    }

    DEVICE T *vector(int gate) const { return shared_memory<T>() + gate * packs * Pack<T>::SIZE; }

    // What follows the weights in shared memory.
    DEVICE T *beyond() const { return reinterpret_cast<T *>(rest - threadIdx.x + (packs > KEPT ? packs - KEPT : 0) * blockDim.x); }

    DEVICE T dot(const T *elements) const {
        const Pack<T> *vector = reinterpret_cast<const Pack<T> *>(elements);
        T sums[CHAINS] = {};
        const auto add = [&](int turn, const Pack<T> weights, const Pack<T> x) {
            UNROLL for (int i = 0; i < x.SIZE; i++) sums[(turn * x.SIZE + i) % CHAINS] += weights.elements[i] * x.elements[i];
        };
        UNROLL for (int i = 0; i < KEPT / 2; i++) add(i, kept[i], load_whole(vector[i]));
        if (packs > KEPT / 2) {
            UNROLL for (int i = KEPT / 2; i < KEPT; i++) add(i, kept[i], load_whole(vector[i]));
        }
        const Pack<T> *weights = rest;
        ROLLED for (int first = KEPT; first < packs; first += PACK_GROUP) {
            UNROLL for (int i = 0; i < PACK_GROUP; i++, weights += blockDim.x) add(i, load_whole(*weights), load_whole(vector[first + i]));
        }
        return (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
};

// Visits a sequence's rows within the pass's window. All threads of a block make the same visits. The second
// argument is the offset of the run's next row, or 0 at its last.
template <class Use> DEVICE void for_each_row(const Schedule &s, const Pass &p, int position, bool reverse, Use use) {
    for (int place = 0; place < s.runCount; place++) {
        const Run run = run_at(s, reverse ? s.runCount - 1 - place : place);
        if (position >= run.active) continue;
        const Word first = p.firstStep > run.firstStep ? p.firstStep - run.firstStep : 0;
        const Word end = p.endStep - run.firstStep < run.steps ? p.endStep - run.firstStep : run.steps;
        const int stride = int(reverse ? -run.active : run.active); // this path takes fewer than 2^31 rows
        Word row = run.firstRow + (reverse ? end - 1 : first) * run.active + position;
        for (Word left = end - first; left > 0; left--, row += stride) use(row, left > 1 ? stride : 0);
    }
}

template <class T, Form form> DEVICE void forward_sequence(const LayerArguments &a) {
    const Pass &p = a.passes[blockIdx.y];
    const Extras<T, form> extras{a, p};
    const int column = threadIdx.x, unit = column % int(a.hidden);
    const bool runs_cell = column < a.hidden;
    const Resident<T, form> weights(a, p.r, column * int(a.hidden), 1);
    Sides<T> *sides = reinterpret_cast<Sides<T> *>(weights.beyond());
    T *shared_h = weights.vector(0);
    const T bias_w = bias_at<T>(p.biasW, column), bias_r = bias_at<T>(p.biasR, column);

    for (int position = blockIdx.x; position < run_at(a.schedule, 0).active; position += gridDim.x) {
        T h = 0, c = 0;
        const T held = extras.held(position, unit);
        if (runs_cell) h = at<T>(p.h, position, unit), shared_h[unit] = h * held;
        if (runs_cell && a.hasC) c = at<T>(p.c, position, unit);
        T next_input = 0;
        bool has_next = false;
        for_each_row(a.schedule, p, position, extras.runs_in_reverse(false), [&](Word row, int to_next) {
            const T input = has_next ? next_input : input_sum<T>(a, p, row, column, unit);
            // A narrow layer's product is over before a load is. The other forms have no register for this.
            has_next = form == PLAIN && sizeof(T) == sizeof(float) && to_next != 0;
            if (has_next) next_input = input_sum<T>(a, p, row + to_next, column, unit);
            __syncthreads();
            const T recurrent = weights.dot(shared_h);
            sides[column] = {input + bias_w, recurrent + bias_r};
            __syncthreads();
            if (!runs_cell) return;
            if (a.training) at<T>(p.previous, row, unit) = h;
            const UnitOf<T, form> cell{a, p, row, unit};
            const T old_c = c, fresh = cell.forward([&](int gate) { return sides[cell.column(gate)]; }, cell.saver(), h, c);
            h = extras.renew(row, unit, fresh, h);
            if (a.hasC) c = extras.finish_c(row, unit, c, old_c);
            shared_h[unit] = h * held;
            at<T>(p.y, row, unit) = h;
        });
        if (runs_cell) at<T>(p.h, position, unit) = h;
        if (runs_cell && a.hasC) at<T>(p.c, position, unit) = c;
    }
}

// Here a thread holds one column of one gate's block of R, and gives that gate's share of dh.
template <class T, Form form> DEVICE void backward_sequence(const LayerArguments &a) {
    const Pass &p = a.passes[blockIdx.y];
    const Extras<T, form> extras{a, p};
    const int hidden = int(a.hidden), unit = threadIdx.x % hidden, place = threadIdx.x / hidden;
    const bool runs_cell = place == 0;
    const Resident<T, form> weights(a, p.r, place * hidden * hidden + unit, hidden);
    T *shares = weights.beyond();

    for (int position = blockIdx.x; position < run_at(a.schedule, 0).active; position += gridDim.x) {
        T dh = runs_cell ? at<T>(p.h, position, unit) : T(0);
        T dc = runs_cell && a.hasC ? at<T>(p.c, position, unit) : T(0);
        const T held = extras.held(position, unit);
        for_each_row(a.schedule, p, position, extras.runs_in_reverse(true), [&](Word row, int) {
            const auto give = [&](int gate, Sides<T> gradient) {
                Unit<T>{a, p, row, unit}.store(gate, gradient);
                weights.vector(int(a.gatePlace[gate]))[unit] = gradient.recurrent;
            };
            if (runs_cell) {
                const Recalled<T> recalled = extras.recall(row, unit);
                dh = extras.backward(row, unit, recalled, give, recalled.dy + dh, dc);
            }
            __syncthreads();
            shares[threadIdx.x] = weights.dot(weights.vector(place)) * held;
            __syncthreads();
            if (runs_cell)
                for (int gate = 0; gate < a.gates; gate++) dh += shares[gate * hidden + unit];
        });
        if (runs_cell) at<T>(p.h, position, unit) = dh;
        if (runs_cell && a.hasC) at<T>(p.c, position, unit) = dc;
    }
}
