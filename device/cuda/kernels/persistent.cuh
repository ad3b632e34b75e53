// The persistent paths, for float32 steps with one product. A team of blocks loads R once, a panel each, and
// takes its sequences through every step. A thread runs the cell of one unit of one sequence, and keeps its states
// in registers. Positions are dealt to the teams in turn, so each team's longest sequences come first.
//
// A small layer's step is one chain of latencies: sums, cell, exchange, product. So a thread sends its result
// before it stores anything, and loads what its cell needs two steps ahead.
#pragma once

#include "exchange.cuh"
#include "forms.cuh"
#include "panel.cuh"

// A thread's unit of a matrix. These kernels take fewer than 2^31 rows.
struct Column {
    Address first;
    unsigned stride; // in bytes

    DEVICE Column(const Matrix &m, int unit, Word first_row = 0) : first(m.at + (unit - first_row * m.stride) * sizeof(float)), stride(unsigned(m.stride * sizeof(float))) {}

    DEVICE float &operator()(int row, int offset = 0) const { return at<float>(first + uint64_t(unsigned(row)) * stride, unsigned(offset)); }
};

// Some steps that have the same sequences, as one thread meets them.
struct Leg {
    int row, row_stride, steps;
    int sequences; // of the team
    bool is_active;
};

// What a cell reads from memory in this step and in the next.
template <class Load> struct Ahead {
    Load load;
    decltype(load(0)) now = {}, next = {};

    DEVICE Ahead(const Leg &leg, Load load) : load(load) {
        if (leg.is_active) now = load(leg.row);
        if (leg.is_active && leg.steps > 1) next = load(leg.row + leg.row_stride);
    }

    // The leg is at the step that has just ended.
    DEVICE void advance(const Leg &leg) {
        now = next;
        if (leg.steps > 2) next = load(leg.row + 2 * leg.row_stride);
    }
};

// A thread's place in its team.
struct Seat {
    const LayerArguments &a;
    int teams, first_unit, own_unit, sequence; // own_unit counts from the block's first

    DEVICE explicit Seat(const LayerArguments &a)
        : a(a), teams(gridDim.x / a.team.blocks), first_unit(blockIdx.x % a.team.blocks * a.team.units),
          own_unit(threadIdx.x % a.team.units), sequence(threadIdx.x / a.team.units) {}

    DEVICE int unit() const { return first_unit + own_unit; }
    DEVICE bool has_cell() const { return sequence < a.team.sequences && unit() < int(a.hidden); }
    DEVICE int batch() const { return int(run_at(a.schedule, 0).active); }

    // A round is as many sequences as all teams take at a time.
    DEVICE int rounds() const { return (batch() - 1) / (teams * a.team.sequences) + 1; }
    DEVICE int first_position(int round) const { return round * teams * a.team.sequences + blockIdx.x / a.team.blocks; }

    // A thread with no cell is beyond every sequence.
    DEVICE int position(int round) const { return has_cell() ? first_position(round) + sequence * teams : INT32_MAX; }

    // Visits the legs of a pass's window in which the team has a sequence, and sits out the turns of the others.
    template <class Exchange, class Use> DEVICE void for_each_leg(const Pass &p, int round, bool reverse, Exchange &exchange, Use use) const {
        const Schedule &s = a.schedule;
        ROLLED for (int place = 0; place < s.runCount; place++) {
            const Run run = run_at(s, reverse ? s.runCount - 1 - place : place);
            const int first = max(int(p.firstStep - run.firstStep), 0), end = min(int(p.endStep - run.firstStep), int(run.steps));
            const int active = int(run.active), from_first = active - first_position(round);
            if (from_first > 0 && first < end) {
                const bool is_active = position(round) < active;
                const int row = int(run.firstRow) + (reverse ? end - 1 : first) * active + (is_active ? position(round) : 0);
                use(Leg{row, reverse ? -active : active, end - first, min((from_first - 1) / teams + 1, a.team.sequences), is_active});
            } else {
                ROLLED for (int step = first; step < end; step++) exchange.begin(0);
            }
        }
    }
};

// The elements that fill up a vector's last pack, if the thread has its last unit.
DEVICE int padding_after(int unit, int hidden, int depth) { return unit == hidden - 1 ? -depth & (Terms::SIZE - 1) : 0; }

template <class Exchange, class Weights, Form form> DEVICE void forward_persistent(const LayerArguments &a) {
    const Pass &p = a.passes[blockIdx.y];
    const Extras<float, form> extras{a, p};
    const Seat seat(a);
    const int hidden = int(a.hidden), gates = int(a.gates), unit = seat.unit(), padding = padding_after(unit, hidden, hidden);
    Exchange exchange(a.team, seat.rounds() * int(p.endStep - p.firstStep), seat.sequence, unit);
    const auto start_of = [&](int output) {
        const int own = output / gates, of = seat.first_unit + own;
        return own < a.team.units && of < hidden ? (int(a.gatePlace[output % gates]) * hidden + of) * hidden : -1;
    };
    const Weights panel(a, p.r, hidden, start_of, [](int term) { return term; });
    const Sums sums(a.team, gates, seat.sequence, seat.own_unit);
    const Column input_sums(p.inputSums, unit, p.firstRow), y(p.y, unit), previous(p.previous, unit), saved(p.saved, unit);
    Sides<float> biases[MAX_GATES] = {};
    int input_offsets[MAX_GATES];
    UNROLL for (int gate = 0; gate < MAX_GATES; gate++) {
        const int column = int(a.gatePlace[min(gate, gates - 1)]) * hidden;
        if (seat.has_cell()) biases[gate] = {bias_at<float>(p.biasW, column + unit), bias_at<float>(p.biasR, column + unit)};
        input_offsets[gate] = a.skipInput ? 0 : column;
    }

    ROLLED for (int round = 0; round < seat.rounds(); round++) {
        const int position = seat.position(round);
        float h = 0, c = 0, held = 0;
        if (position < seat.batch()) h = at<float>(p.h, position, unit), held = extras.held(position, unit);
        if (position < seat.batch() && a.hasC) c = at<float>(p.c, position, unit);
        seat.for_each_leg(p, round, extras.runs_in_reverse(false), exchange, [&](Leg leg) {
            const auto begin_turn = [&] {
                exchange.begin(leg.sequences * hidden);
                if (leg.is_active) exchange.send(0, {panel.rounded(extras.holds_masks() ? h * held : h)}), exchange.send_padding(0, padding);
            };
            Ahead inputs(leg, [&](int row) {
                Terms of_gates;
                UNROLL for (int gate = 0; gate < MAX_GATES; gate++) of_gates.elements[gate] = input_sums(row, input_offsets[gate]);
                return of_gates;
            });
            begin_turn();
            ROLLED for (; leg.steps > 0; leg.steps--, leg.row += leg.row_stride) {
                panel.multiply(exchange.receive(leg.sequences), leg.sequences);
                const float old_h = h, old_c = c;
                float planes[extras.SAVED] = {};
                if (leg.is_active) {
                    Terms recurrent;
                    UNROLL for (int gate = 0; gate < MAX_GATES; gate++) recurrent.elements[gate] = biases[gate].recurrent;
                    sums.add_to(recurrent);
                    const auto sides = [&](int gate) { return Sides<float>{inputs.now.elements[gate] + biases[gate].input, recurrent.elements[gate]}; };
                    const auto save = [&](int plane, float value) { planes[plane] = value; };
                    h = extras.renew(leg.row, unit, UnitOf<float, form>{a, p, leg.row, unit}.forward(sides, save, h, c), h);
                }
                if (leg.steps > 1) begin_turn();
                if (!leg.is_active) continue;
                inputs.advance(leg);
                if (a.hasC) c = extras.finish_c(leg.row, unit, c, old_c);
                y(leg.row) = h;
                if (!a.training) continue;
                previous(leg.row) = old_h;
                UNROLL for (int plane = 0; plane < extras.SAVED; plane++)
                    if (plane < int(a.savedPlanes)) saved(leg.row, plane * hidden) = planes[plane];
            }
        });
        if (position < seat.batch()) at<float>(p.h, position, unit) = h;
        if (position < seat.batch() && a.hasC) at<float>(p.c, position, unit) = c;
    }
    exchange.end();
}

// Here a panel is the columns of R for the block's units, and a vector is all the gates' gradients: one gate after
// another or, if a unit's gates fill a pack, one unit after another.
template <class Exchange, class Weights, Form form> DEVICE void backward_persistent(const LayerArguments &a) {
    const Pass &p = a.passes[blockIdx.y];
    const Extras<float, form> extras{a, p};
    const Seat seat(a);
    const int hidden = int(a.hidden), gates = int(a.gates), depth = gates * hidden, unit = seat.unit(), padding = padding_after(unit, hidden, depth);
    const bool by_units = gates == Terms::SIZE;
    Exchange exchange(a.team, seat.rounds() * int(p.endStep), seat.sequence, by_units ? unit * gates : unit);
    const auto start_of = [&](int output) { return output < a.team.units && seat.first_unit + output < hidden ? seat.first_unit + output : -1; };
    const Weights panel(a, p.r, depth, start_of, [&](int term) {
        const int gate = by_units ? term % Terms::SIZE : (term >= hidden) + (term >= 2 * hidden);
        return (int(a.gatePlace[gate]) * hidden + (by_units ? term / Terms::SIZE : term - gate * hidden)) * hidden;
    });
    const Sums sums(a.team, 1, seat.sequence, seat.own_unit);
    const Column dy(p.y, unit), previous(p.previous, unit), saved(p.saved, unit), d_input(p.dInput, unit), d_recurrent(p.dRecurrent, unit);

    ROLLED for (int round = 0; round < seat.rounds(); round++) {
        const int position = seat.position(round);
        float dh = 0, dc = 0, held = 0;
        if (position < seat.batch()) dh = at<float>(p.h, position, unit), held = extras.held(position, unit);
        if (position < seat.batch() && a.hasC) dc = at<float>(p.c, position, unit);
        seat.for_each_leg(p, round, extras.runs_in_reverse(true), exchange, [&](Leg leg) {
            Ahead recalled(leg, [&](int row) {
                Recalled<float> r = {dy(row), a.bypassesR ? previous(row) : 0.f, {}};
                UNROLL for (int plane = 0; plane < extras.RECALLED; plane++) r.saved[plane] = saved(row, min(plane, int(a.savedPlanes) - 1) * hidden);
                return r;
            });
            ROLLED for (; leg.steps > 0; leg.steps--, leg.row += leg.row_stride) {
                exchange.begin(leg.sequences * depth);
                if (leg.is_active) {
                    float inputs[MAX_GATES] = {}, recurrent[MAX_GATES] = {};
                    const auto give = [&](int gate, Sides<float> gradient) { inputs[gate] = gradient.input, recurrent[gate] = gradient.recurrent; };
                    dh = extras.backward(leg.row, unit, recalled.now, give, recalled.now.dy + dh, dc);
                    const float sent[] = {panel.rounded(recurrent[0]), panel.rounded(recurrent[1]), panel.rounded(recurrent[2]), panel.rounded(recurrent[3])};
                    if (by_units) {
                        exchange.send(0, sent);
                    } else {
                        UNROLL for (int gate = 0; gate < MAX_GATES - 1; gate++)
                            if (gate < gates) exchange.send(gate * hidden, {sent[gate]});
                        exchange.send_padding(depth - hidden, padding);
                    }
                    recalled.advance(leg);
                    UNROLL for (int gate = 0; gate < MAX_GATES; gate++) {
                        const int column = int(a.gatePlace[gate]) * hidden;
                        if (gate < gates) d_input(leg.row, column) = inputs[gate];
                        if (gate < gates && a.splitsGradient) d_recurrent(leg.row, column) = recurrent[gate];
                    }
                }
                panel.multiply(exchange.receive(leg.sequences), leg.sequences);
                if (!leg.is_active) continue;
                Terms through_r = {};
                sums.add_to(through_r);
                dh += extras.holds_masks() ? through_r.elements[0] * held : through_r.elements[0];
            }
        });
        if (position < seat.batch()) at<float>(p.h, position, unit) = dh;
        if (position < seat.batch() && a.hasC) at<float>(p.c, position, unit) = dc;
    }
    exchange.end();
}

#define PERSISTENT_KERNELS(name, Exchange, Weights)                                                           \
    KERNEL(forward_##name, LayerArguments, BLOCK_THREADS, (forward_persistent<Exchange, Weights, PLAIN>))     \
    KERNEL(backward_##name, LayerArguments, BLOCK_THREADS, (backward_persistent<Exchange, Weights, PLAIN>))   \
    KERNEL(full_forward_##name, LayerArguments, BLOCK_THREADS, (forward_persistent<Exchange, Weights, FULL>)) \
    KERNEL(full_backward_##name, LayerArguments, BLOCK_THREADS, (backward_persistent<Exchange, Weights, FULL>))
