// A warp's share of R in the solo kernels, and its product with one vector.
//
// A warp has whole outputs, in one, two, four or eight groups of four, so its sums need no other warp. A group's
// lanes share the depth: each keeps two, four or eight packs of every output, and the group's next lane the packs
// after those. As in a Panel, lanes that lie eight apart keep the four outputs in orders of their own.
#pragma once

#include "panel.cuh"

// On one side of R are the gates. There a unit takes a whole pack, unless its cell has only one gate.
DEVICE int elements_of_unit(const LayerArguments &a) { return a.gates == 1 ? 1 : Terms::SIZE; }

struct Band {
    Terms kept[KEPT_TILES][QUAD];
    int packs, groups, lanes, part; // the last two are a group's lanes, and this one's place among them

    DEVICE int output() const { return (threadIdx.x / 32 * groups + threadIdx.x % groups) * QUAD + Panel::number(); }

    // Going forward the outputs are the gates of the block's units. Going back they are those units' columns.
    DEVICE Band(const LayerArguments &a, Address r, bool backward) : packs(pinned(a.team.tiles)), groups(pinned(a.team.groups)), lanes(32 / groups), part(threadIdx.x % 32 / groups) {
        const int row_packs = packs * lanes + 1;
        if (a.matrixType == FLOAT32) stage(a, backward, row_packs, [&](int i) { return at<float>(r, i); });
        else stage(a, backward, row_packs, [&](int i) { return widen(at<uint16_t>(r, i), a.matrixType); });
        __syncthreads();
        const Terms *staged = shared_memory<Terms>() + a.team.restAt + part;
        UNROLL for (int pack = 0; pack < KEPT_TILES; pack++) {
            UNROLL for (int row = 0; row < QUAD; row++) kept[pack][row] = load_whole(staged[(output() ^ row) * row_packs + (pack & (packs - 1)) * lanes]);
        }
    }

    // The weights pass through shared memory, a row for each output, so that R is read along its rows either way.
    template <class Weight> DEVICE void stage(const LayerArguments &a, bool backward, int row_packs, Weight weight) const {
        constexpr int AT_ONCE = 16;
        const int hidden = int(a.hidden), width = elements_of_unit(a), first_unit = blockIdx.x % a.team.blocks * a.team.units;
        const int outputs = blockDim.x / 32 * groups * QUAD, depth = packs * lanes * Terms::SIZE, columns = backward ? outputs : depth;
        const unsigned per_column = ~0u / columns + 1;
        int places = 0;
        UNROLL for (int gate = 0; gate < MAX_GATES; gate++) places |= int(a.gatePlace[gate]) << 2 * gate;
        float *staged = reinterpret_cast<float *>(shared_memory<Terms>() + a.team.restAt);
        ROLLED for (int first = 0; first < packs * QUAD * Terms::SIZE; first += AT_ONCE) {
            float found[AT_ONCE];
            int to[AT_ONCE];
            UNROLL for (int i = 0; i < AT_ONCE; i++) {
                const int index = (first + i) * blockDim.x + threadIdx.x, row = int(uint64_t(index) * per_column >> 32), column = index - row * columns;
                const int gate = row & (width - 1), unit = (width == 1 ? row : row / Terms::SIZE) + (backward ? 0 : first_unit);
                const int from = column + (backward ? first_unit : 0);
                const bool exists = gate < int(a.gates) && unit < hidden && from < hidden;
                // Padding reads the first weight, since a branch would make each load wait for the one before.
                const float value = weight(exists ? ((places >> 2 * gate & 3) * hidden + unit) * hidden + from : 0);
                found[i] = exists ? value : 0.f;
                to[i] = backward ? column * row_packs * Terms::SIZE + row : row * row_packs * Terms::SIZE + column;
            }
            UNROLL for (int i = 0; i < AT_ONCE; i++) staged[to[i]] = found[i];
        }
    }

    template <int PACKS> DEVICE void add(float (&sums)[QUAD], const Terms *own) const {
        Terms x[PACKS];
        UNROLL for (int pack = 0; pack < PACKS; pack++) load_early(x[pack].elements, own + pack * lanes);
        UNROLL for (int i = 0; i < PACKS * Terms::SIZE; i++) {
            UNROLL for (int row = 0; row < QUAD; row++) sums[row] += kept[i / Terms::SIZE][row].elements[i % Terms::SIZE] * x[i / Terms::SIZE].elements[i % Terms::SIZE];
        }
    }

    // All the warp's lanes call this. Each gets the whole sum of its output.
    // It chooses its loop before it waits for the vector.
    template <class Relay> DEVICE float multiply(Relay &relay) const {
        float sums[QUAD] = {};
        if (packs == 2) add<2>(sums, relay.receive() + part);
        else if (packs == 4) add<4>(sums, relay.receive() + part);
        else add<KEPT_TILES>(sums, relay.receive() + part);
        constexpr int APART = Panel::LANES_APART;
        // Three shuffles at once take little longer than one.
        float sum = (sums[0] + swap_with_lane(sums[1], APART)) + (swap_with_lane(sums[2], 2 * APART) + swap_with_lane(sums[3], 3 * APART));
        if (groups == 8) return sum;
        if (groups == 4) return sum + swap_with_lane(sum, 4);
        sum = (sum + swap_with_lane(sum, 2)) + (swap_with_lane(sum, 4) + swap_with_lane(sum, 6));
        return groups == 2 ? sum : sum + swap_with_lane(sum, 1);
    }
};
