// The whole-sequence path, for steps with one product. A block loads R once and takes its
// sequences through every step. It has a thread for each row of R; the first `hidden` of them also
// run the cells, and keep the states in registers.
//
// Shared memory holds two elements for each thread, then `hidden` more, then the weights that do
// not fit in registers.
#pragma once

#include "forms.cuh"

// One thread's share of R: a vector of `depth` weights.
template <class T> struct Resident {
    static constexpr int KEPT = REGISTER_BYTES / sizeof(T), GROUP = 4;
    T kept[KEPT];
    T *rest; // interleaved with the other threads', so that a warp's reads do not conflict
    int depth;

    DEVICE Resident(const LayerArguments &a, Address r, Word first, Word stride)
        : rest(shared_memory<T>() + 2 * blockDim.x + a.hidden + threadIdx.x), depth(int(a.hidden)) {
        UNROLL for (int k = 0; k < KEPT; k++) kept[k] = k < depth ? at<T>(r, first + k * stride) : T(0);
        for (int k = KEPT; k < depth; k++) rest[(k - KEPT) * blockDim.x] = at<T>(r, first + k * stride);
    }

    DEVICE T dot(const T *vector) const {
        T sums[GROUP] = {};
        UNROLL for (int k = 0; k < KEPT; k++)
            if (k < depth) sums[k % GROUP] += kept[k] * vector[k];
        for (int first = KEPT; first < depth; first += GROUP) {
            UNROLL for (int i = 0; i < GROUP; i++)
                if (first + i < depth) sums[i] += rest[(first + i - KEPT) * blockDim.x] * vector[first + i];
        }
        return (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
};

// Visits a sequence's rows within the pass's window. All threads of a block make the same visits.
template <class Use> DEVICE void for_each_row(const Schedule &s, const Pass &p, Word position, bool reverse, Use use) {
    for (Word place = 0; place < s.runCount; place++) {
        const Run run = run_at(s, reverse ? s.runCount - 1 - place : place);
        if (position >= run.active) continue;
        const Word first = p.firstStep > run.firstStep ? p.firstStep - run.firstStep : 0;
        const Word end = p.endStep - run.firstStep < run.steps ? p.endStep - run.firstStep : run.steps;
        for (Word done = 0; done < end - first; done++)
            use(run.firstRow + (reverse ? end - 1 - done : first + done) * run.active + position);
    }
}

template <class T, Form form> DEVICE void forward_sequence(const LayerArguments &a) {
    const Pass &p = a.passes[blockIdx.y];
    const Extras<T, form> extras{a, p};
    const int column = threadIdx.x, unit = column % int(a.hidden);
    const bool runs_cell = column < a.hidden;
    Sides<T> *sides = shared_memory<Sides<T>>();
    T *shared_h = shared_memory<T>() + 2 * blockDim.x;
    const Resident<T> weights(a, p.r, column * a.hidden, 1);
    const T bias_w = bias_at<T>(p.biasW, column), bias_r = bias_at<T>(p.biasR, column);

    for (Word position = blockIdx.x; position < a.schedule.batch; position += gridDim.x) {
        T h = 0, c = 0;
        const T held = extras.held(position, unit);
        if (runs_cell) h = at<T>(p.h, position, unit), shared_h[unit] = h * held;
        if (runs_cell && a.hasC) c = at<T>(p.c, position, unit);
        for_each_row(a.schedule, p, position, blockIdx.y == 1 || extras.is_reversed(), [&](Word row) {
            const T input = input_sum<T>(a, p, row, column, unit); // in flight during the product
            __syncthreads();
            const T recurrent = weights.dot(shared_h);
            sides[column] = {input + bias_w, recurrent + bias_r};
            __syncthreads();
            if (!runs_cell) return;
            if (a.training) at<T>(p.previous, row, unit) = h;
            const T old_c = c, fresh = UnitOf<T, form>{a, p, row, unit}.forward([&](Word gate_column) { return sides[gate_column]; }, h, c);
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
    const int hidden = int(a.hidden), unit = threadIdx.x % hidden, gate_start = threadIdx.x - unit;
    const bool runs_cell = gate_start == 0;
    T *gradients = shared_memory<T>(), *shares = gradients + blockDim.x;
    const Resident<T> weights(a, p.r, gate_start * a.hidden + unit, a.hidden);

    for (Word position = blockIdx.x; position < a.schedule.batch; position += gridDim.x) {
        T dh = runs_cell ? at<T>(p.h, position, unit) : T(0);
        T dc = runs_cell && a.hasC ? at<T>(p.c, position, unit) : T(0);
        const T held = extras.held(position, unit);
        for_each_row(a.schedule, p, position, blockIdx.y == 0 && !extras.is_reversed(), [&](Word row) {
            const auto keep = [&](Word column, T gradient) { gradients[column] = gradient; };
            if (runs_cell) dh = extras.backward(row, unit, keep, at<T>(p.y, row, unit) + dh, dc);
            __syncthreads();
            shares[threadIdx.x] = weights.dot(gradients + gate_start) * held;
            __syncthreads();
            if (runs_cell)
                for (int gate = 0; gate < a.gates; gate++) dh += shares[gate * hidden + unit];
        });
        if (runs_cell) at<T>(p.h, position, unit) = dh;
        if (runs_cell && a.hasC) at<T>(p.c, position, unit) = dc;
    }
}
