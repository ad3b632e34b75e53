// The kernels of solo teams, which take one sequence at a time and only the usual cells.
//
// Such a step is one chain of latencies, and these kernels keep it short. A warp has whole units, so their sums
// meet by shuffles, and every lane that helped runs its unit's cell. Each cell has its own loop, which tests
// nothing about it. What a step reads from global memory is fetched some steps before.
#pragma once

#include "band.cuh"
#include "persistent.cuh"
#include "relay.cuh"

// A thread's way down its unit's column of a matrix, through the rows of a leg.
struct Walk {
    Address place;
    Word step;

    DEVICE Walk(const Matrix &m, Word column, const Leg &leg)
        : place(m.at + (leg.row * m.stride + column) * sizeof(float)), step(Word(pinned(leg.row_stride)) * pinned(int(m.stride * sizeof(float)))) {}

    DEVICE float &operator[](int offset) const { return at<float>(place, unsigned(offset)); }
    DEVICE void put(int offset, float value) const { store_global((*this)[offset], value); }
    DEVICE void go_on() { place += step; }
};

// So many elements for each of a leg's next steps, on their way to shared memory. A load into a register could
// run only one step ahead, since a loop cannot move a register on until it has been filled.
template <int COUNT> struct Fetched {
    static constexpr int SLOT = COUNT * BLOCK_THREADS;
    float *own;
    int unasked, slot = 0;

    DEVICE Fetched(const Team &team, const Leg &leg) : own(shared_memory<float>() + team.fetchedAt * Terms::SIZE + threadIdx.x), unasked(leg.steps) {}

    // Fills the slot that was taken last. The walks give source(element), and then go on.
    template <class Source, class... Walks> DEVICE void ask(Source source, Walks &...walks) {
        if (unasked-- > 0) {
            UNROLL for (int i = 0; i < COUNT; i++) start_fetch(own[slot + i * BLOCK_THREADS], source(i));
        }
        close_fetches();
        (walks.go_on(), ...);
        slot = slot == (FETCHED_STEPS - 1) * SLOT ? 0 : slot + SLOT;
    }

    DEVICE void take(float (&into)[COUNT]) const {
        wait_for_fetches<FETCHED_STEPS - 1>();
        UNROLL for (int i = 0; i < COUNT; i++) into[i] = own[slot + i * BLOCK_THREADS];
    }
};

template <int CELL> struct UsualCell {
    static constexpr bool IS_LSTM = CELL == LSTM_KERNEL, IS_GRU = CELL == GRU_KERNEL;
    static constexpr int CODE = CELL, GATES = IS_LSTM ? 4 : IS_GRU ? 3 : 1, SAVED = IS_LSTM ? 5 : IS_GRU ? 4 : 1;

    // Each lane has applied its own gate's function, if there are several gates and it can come before the reset.
    template <class Save> static DEVICE float forward(const Unit<float> &unit, float result, Save save, float previous, float &c) {
        if (GATES == 1) return unit.forward_as(CELL, [&](int) { return Sides<float>{-0.f, result}; }, save, previous, c); // adding -0 takes no instruction
        const auto of = [&](int gate) { return take_from_lane(result, gate * Panel::LANES_APART + threadIdx.x % Panel::LANES_APART); };
        const float all[] = {of(0), of(1), of(2), of(3)};
        return IS_LSTM ? unit.end_lstm(all[0], all[1], all[2], all[3], save, c) : unit.end_gru(all[0], all[1], {all[3], all[2]}, save, previous);
    }
};

template <class Use> DEVICE void with_cell(const LayerArguments &a, Use use) {
    switch (a.kernel) {
    case RELU_KERNEL: return use(UsualCell<RELU_KERNEL>{});
    case TANH_KERNEL: return use(UsualCell<TANH_KERNEL>{});
    case LSTM_KERNEL: return use(UsualCell<LSTM_KERNEL>{});
    case GRU_KERNEL: return use(UsualCell<GRU_KERNEL>{});
    default: trap();
    }
}

// A lane whose unit is padding works on the last one, and keeps what it gets to itself.
struct SoloSeat : Seat {
    int element;
    Twin twin;
    bool is_padding;

    DEVICE SoloSeat(const LayerArguments &a, const Band &band, int outputs_each) : Seat(a) {
        const int twins = band.lanes * outputs_each / QUAD;
        sequence = 0, own_unit = band.output() / outputs_each, element = unit(), is_padding = !has_cell();
        own_unit = min(own_unit, int(a.hidden) - 1 - first_unit), twin = {band.part % twins, twins};
    }

    DEVICE bool stores() const { return twin.number == 0 && !is_padding; }
    DEVICE float sent(float value) const { return is_padding ? 0.f : value; }
};

template <class Relay> DEVICE void forward_solo(const LayerArguments &a) {
    const Pass &p = a.passes[blockIdx.y];
    const Band band(a, p.r, false);
    const SoloSeat seat(a, band, elements_of_unit(a));
    Relay relay(a.team, seat.rounds() * int(p.endStep - p.firstStep), seat.element, seat.twin);
    const int hidden = pinned(int(a.hidden)), unit = seat.unit(), vector = a.team.blocks * a.team.units;
    const bool stores = seat.stores(), saves = stores && a.training;

    // A GRU needs its last gate's two sides apart. Its spare output has no weights, and takes the input side.
    const int own = band.output() % elements_of_unit(a), gate = min(own, int(a.gates) - 1), column = int(a.gatePlace[gate]) * hidden;
    const SigmoidOrTanh squash(own == 2);
    const bool has_input = a.kernel != GRU_KERNEL || own != 2;
    const float bias = (has_input ? bias_at<float>(p.biasW, column + unit) : 0.f) + (own == gate ? bias_at<float>(p.biasR, column + unit) : 0.f);

    ROLLED for (int round = 0; round < seat.rounds(); round++) {
        const int position = seat.position(round);
        float h = 0, c = 0;
        if (position < seat.batch()) h = at<float>(p.h, position, unit);
        if (position < seat.batch() && a.hasC) c = at<float>(p.c, position, unit);
        seat.for_each_leg(p, round, blockIdx.y == 1, relay, [&](Leg leg) {
            Walk input_sums(p.inputSums, unit + (a.skipInput ? 0 : column) - p.firstRow * p.inputSums.stride, leg);
            Walk y(p.y, unit, leg), previous(p.previous, unit, leg), saved(p.saved, unit, leg);
            Fetched<1> inputs(a.team, leg);
            const auto ask = [&] { inputs.ask([&](int) -> float & { return input_sums[0]; }, input_sums); };
            ROLLED for (int step = 0; step < FETCHED_STEPS; step++) ask();
            const auto begin_turn = [&] { relay.begin(vector), relay.pass_on({seat.sent(h)}); };
            begin_turn();
            with_cell(a, [&](auto cell) {
                ROLLED for (; leg.steps > 0; leg.steps--) {
                    float input[1], planes[Extras<float, PLAIN>::SAVED];
                    inputs.take(input);
                    const float addend = has_input ? input[0] + bias : bias, product = band.multiply(relay), old_h = h;
                    const float sum = cell.IS_GRU && own == 3 ? addend : product + addend, gated = sigmoid(sum);
                    const float result = cell.IS_LSTM ? squash(sum) : cell.IS_GRU && own < 2 ? gated : sum;
                    h = cell.forward(Unit<float>{a, p, 0, 0}, result, [&](int plane, float value) { planes[plane] = value; }, h, c);
                    if (leg.steps > 1) begin_turn();
                    ask();
                    if (stores) y.put(0, h);
                    y.go_on();
                    if (!saves) continue;
                    previous.put(0, old_h);
                    UNROLL for (int plane = 0; plane < cell.SAVED; plane++) saved.put(plane * hidden, planes[plane]);
                    previous.go_on(), saved.go_on();
                }
            });
        });
        __syncthreads(); // so that every lane has read the states, even in a round with no steps
        if (position < seat.batch() && stores) at<float>(p.h, position, unit) = h;
        if (position < seat.batch() && stores && a.hasC) at<float>(p.c, position, unit) = c;
    }
    relay.end();
}

template <class Relay> DEVICE void backward_solo(const LayerArguments &a) {
    const Pass &p = a.passes[blockIdx.y];
    const Band band(a, p.r, true);
    const SoloSeat seat(a, band, 1);
    Relay relay(a.team, seat.rounds() * int(p.endStep), seat.element * elements_of_unit(a), seat.twin);
    const int hidden = pinned(int(a.hidden)), unit = seat.unit(), vector = a.team.blocks * a.team.units * elements_of_unit(a);
    const bool stores = seat.stores();
    int columns[MAX_GATES];
    UNROLL for (int gate = 0; gate < MAX_GATES; gate++) columns[gate] = pinned(int(a.gatePlace[gate]) * hidden);

    ROLLED for (int round = 0; round < seat.rounds(); round++) {
        const int position = seat.position(round);
        float dh = 0, dc = 0;
        if (position < seat.batch()) dh = at<float>(p.h, position, unit);
        if (position < seat.batch() && a.hasC) dc = at<float>(p.c, position, unit);
        seat.for_each_leg(p, round, blockIdx.y == 0, relay, [&](Leg leg) {
            Walk dy(p.y, unit, leg), previous(p.previous, unit, leg), saved(p.saved, unit, leg), d_input(p.dInput, unit, leg), d_recurrent(p.dRecurrent, unit, leg);
            with_cell(a, [&](auto cell) {
                constexpr int SAVED = cell.SAVED, COUNT = SAVED + 1 + cell.IS_GRU, GATES = cell.GATES;
                Fetched<COUNT> fetched(a.team, leg);
                const auto source = [&](int i) -> float & { return i < SAVED ? saved[i * hidden] : i == SAVED ? dy[0] : previous[0]; };
                ROLLED for (int step = 0; step < FETCHED_STEPS; step++) fetched.ask(source, saved, dy, previous);
                float found[COUNT];
                fetched.take(found);
                ROLLED for (; leg.steps > 0; leg.steps--, d_input.go_on(), d_recurrent.go_on()) {
                    Recalled<float> recalled = {found[SAVED], found[COUNT - 1], {}};
                    UNROLL for (int plane = 0; plane < SAVED; plane++) recalled.saved[plane] = found[plane];
                    float inputs[MAX_GATES], recurrent[MAX_GATES] = {}, sent[GATES == 1 ? 1 : Terms::SIZE];
                    const auto give = [&](int gate, Sides<float> gradient) { inputs[gate] = gradient.input, recurrent[gate] = gradient.recurrent; };
                    dh = Unit<float>{a, p, 0, 0}.backward_as(cell.CODE, recalled, give, recalled.dy + dh, dc);
                    UNROLL for (int i = 0; i < (GATES == 1 ? 1 : Terms::SIZE); i++) sent[i] = seat.sent(recurrent[i]);
                    relay.begin(vector), relay.pass_on(sent);
                    fetched.ask(source, saved, dy, previous);
                    UNROLL for (int gate = 0; gate < GATES; gate++) {
                        if (stores) d_input.put(columns[gate], inputs[gate]);
                        if (stores && cell.IS_GRU) d_recurrent.put(columns[gate], recurrent[gate]);
                    }
                    fetched.take(found);
                    dh += band.multiply(relay);
                }
            });
        });
        __syncthreads();
        if (position < seat.batch() && stores) at<float>(p.h, position, unit) = dh;
        if (position < seat.batch() && stores && a.hasC) at<float>(p.c, position, unit) = dc;
    }
    relay.end();
}

#define SOLO_KERNELS(name, Relay)                         \
    TEAM_KERNEL(solo_forward_##name, forward_solo<Relay>) \
    TEAM_KERNEL(solo_backward_##name, backward_solo<Relay>)
