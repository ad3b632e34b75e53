// A block's share of R in the persistent kernels, and its product with some sequences' vectors.
//
// The panel has `groups` of four outputs, and is as deep as a vector. A thread keeps, of one group, every so
// many tiles of four outputs by four terms. The four threads of a quad, which lie eight lanes apart, have the
// same group and neighbouring tiles, and add up their sums in the warp. The block has `parts` quads for each
// group, whose sums meet in shared memory.
//
// Each thread of a quad keeps its outputs in an order of its own: its place holds the output place ^ its
// number. So three shuffles, with no choosing, leave each thread the whole sum of one output.
#pragma once

#include "exchange.cuh"

DEVICE float *sums_in(const Team &team) { return shared_memory<float>() + team.sumsAt * Pack<float>::SIZE; }

// A thread's weights, in tiles of 16.
struct Tiles {
    static constexpr int KEPT = KEPT_TILES;
    struct Tile {
        Terms rows[QUAD];
    };

    const Team &team;
    Tile kept[KEPT];
    int tiles;

    DEVICE explicit Tiles(const Team &team) : team(team), tiles(pinned(team.tiles)) {}

    // The tiles beyond the registers are interleaved with the other threads', so that a warp's reads do not conflict.
    DEVICE Terms &rest(int tile, int row) const {
        return shared_memory<Terms>()[team.restAt + ((tile - KEPT) * QUAD + row) * BLOCK_THREADS + threadIdx.x];
    }

    // A weight is at start + offset_of(term) in R. An output that is padding starts at -1.
    struct Place {
        int start, term;
    };

    // Padding reads some other weight, since a branch would make each load wait for the one before.
    template <class OffsetOf, class PlaceOf> static DEVICE Tile load_tile(const LayerArguments &a, Address r, int depth, OffsetOf offset_of, PlaceOf place_of) {
        Tile tile;
        const auto fill = [&](auto weight) {
            UNROLL for (int i = 0; i < QUAD * Terms::SIZE; i++) {
                const Place place = place_of(i / Terms::SIZE, i % Terms::SIZE);
                const bool exists = place.start >= 0 && place.term < depth;
                const float found = weight(max(place.start, 0) + offset_of(exists ? place.term : 0));
                tile.rows[i / Terms::SIZE].elements[i % Terms::SIZE] = exists ? found : 0.f;
            }
        };
        if (a.matrixType == FLOAT32) fill([&](int i) { return at<float>(r, i); });
        else if (a.matrixType == FLOAT16) fill([&](int i) { return widen(at<uint16_t>(r, i), FLOAT16); });
        else fill([&](int i) { return widen(at<uint16_t>(r, i), BFLOAT16); });
        return tile;
    }

    DEVICE void keep(int index, const Tile &tile) {
        if (index >= KEPT) {
            UNROLL for (int row = 0; row < QUAD; row++) rest(index, row) = tile.rows[row];
            return;
        }
        // Registers cannot be indexed, so this chooses for each of them. The first tile fills them all, so that none is undefined.
        UNROLL for (int place = 0; place < KEPT; place++) {
            UNROLL for (int i = 0; i < QUAD * Terms::SIZE; i++) {
                float &weight = kept[place].rows[i / Terms::SIZE].elements[i % Terms::SIZE];
                weight = index == place || index == 0 ? tile.rows[i / Terms::SIZE].elements[i % Terms::SIZE] : weight;
            }
        }
    }

    // ask(tile, factors) loads what add(weights, factors) needs. Each tile's are asked for during the tile before
    // it, so the last vector has room after it.
    template <class Factors, class Ask, class Add> DEVICE void for_each_tile(Ask ask, Add add) const {
        Factors x[2];
        ask(0, x[0]);
        ROLLED for (int index = KEPT; index < tiles; index++) {
            ask(index, x[1]);
            add(Tile{{load_whole(rest(index, 0)), load_whole(rest(index, 1)), load_whole(rest(index, 2)), load_whole(rest(index, 3))}}, x[1]);
        }
        UNROLL for (int index = 0; index < KEPT; index++) {
            if (index + 1 < KEPT) ask(index + 1, x[(index + 1) % 2]);
            add(kept[index], x[index % 2]);
            if (index + 1 == tiles) break;
        }
    }
};

struct Panel : Tiles {
    static constexpr int LANES_APART = 32 / QUAD;

    int first_pack, tile_packs, row_packs; // the thread's first pack of a vector, and how far it is to its next and to the next vector's
    float *own_sum;

    static DEVICE int quad() { return threadIdx.x / 32 * LANES_APART + threadIdx.x % LANES_APART; }
    static DEVICE int number() { return threadIdx.x % 32 / LANES_APART; }

    // What a vector's element must become before it is sent.
    static DEVICE float rounded(float value) { return value; }

    template <class StartOf, class OffsetOf>
    DEVICE Panel(const LayerArguments &a, Address r, int depth, StartOf start_of, OffsetOf offset_of)
        : Tiles(a.team), tile_packs(team.parts * QUAD), row_packs(team.rowPacks), own_sum(sums_in(team) + quad() * QUAD + number()) {
        const int part = quad() / team.groups;
        first_pack = part < team.parts ? part * QUAD + number() : 0; // a spare thread's sums are never read
        int starts[QUAD];
        UNROLL for (int row = 0; row < QUAD; row++) starts[row] = start_of(quad() % team.groups * QUAD + row);
        ROLLED for (int index = 0; index < tiles; index++) {
            const auto place_of = [&](int row, int i) { return Place{starts[row], (first_pack + index * tile_packs) * Terms::SIZE + i}; };
            keep(index, in_own_order(in_own_order(load_tile(a, r, depth, offset_of, place_of), 1), 2));
        }
    }

    static DEVICE Tile in_own_order(const Tile &tile, int bit) {
        Tile swapped;
        UNROLL for (int row = 0; row < QUAD; row++) {
            UNROLL for (int i = 0; i < Terms::SIZE; i++) {
                const float own = tile.rows[row].elements[i], other = tile.rows[row ^ bit].elements[i];
                swapped.rows[row].elements[i] = number() & bit ? other : own;
            }
        }
        return swapped;
    }

    template <int COUNT> static DEVICE void add(float (&sums)[COUNT][QUAD], const Tile &tile, const Terms (&x)[COUNT]) {
        UNROLL for (int i = 0; i < Terms::SIZE; i++) {
            UNROLL for (int s = 0; s < COUNT; s++) {
                UNROLL for (int row = 0; row < QUAD; row++) sums[s][row] += tile.rows[row].elements[i] * x[s].elements[i];
            }
        }
    }

    template <int COUNT> DEVICE void multiply_some(const Terms *vectors, int first) const {
        const Terms *terms = vectors + first * row_packs + first_pack;
        float sums[COUNT][QUAD] = {};
        const auto ask = [&](int tile, Terms (&x)[COUNT]) {
            UNROLL for (int s = 0; s < COUNT; s++) load_early(x[s].elements, terms + s * row_packs + tile * tile_packs);
        };
        for_each_tile<Terms[COUNT]>(ask, [&](const Tile &tile, const Terms (&x)[COUNT]) { add(sums, tile, x); });
        UNROLL for (int s = 0; s < COUNT; s++) {
            sums[s][0] += swap_with_lane(sums[s][1], LANES_APART);
            sums[s][2] += swap_with_lane(sums[s][3], LANES_APART);
        }
        UNROLL for (int s = 0; s < COUNT; s++) sums[s][0] += swap_with_lane(sums[s][2], 2 * LANES_APART);
        UNROLL for (int s = 0; s < COUNT; s++) own_sum[(first + s) * team.sumsStride] = sums[s][0];
    }

    // All the block's threads call this. The sums are then ready for a Sums.
    DEVICE void multiply(const Terms *vectors, int count) const {
        if (count & 1) multiply_some<1>(vectors, count - 1);
        if (count > 1) {
            if (count & 2) multiply_some<2>(vectors, count & ~3);
            ROLLED for (int done = 0; done + 4 <= count; done += 4) multiply_some<4>(vectors, done);
        }
        __syncthreads();
    }
};

// Where a cell finds the parts of the sums of its outputs, which are neighbours.
struct Sums {
    const float *first_part;
    int outputs, parts, stride;

    DEVICE Sums(const Team &team, int outputs, int sequence, int unit)
        : first_part(sums_in(team) + sequence * team.sumsStride + unit * outputs), outputs(outputs), parts(pinned(team.parts)), stride(team.groups * QUAD) {}

    // Several parts are loaded before any is added, so that the loads overlap.
    template <int AT_ONCE, class Load> DEVICE void add_some(Terms &totals, int count, Load load) const {
        int first = 0;
        ROLLED do {
            Terms found[AT_ONCE] = {};
            UNROLL for (int j = 0; j < AT_ONCE; j++)
                if (j == 0 || first + j < parts) found[j] = load(first_part + (first + j) * stride);
            UNROLL for (int i = 0; i < count; i++) {
                UNROLL for (int j = 0; j < AT_ONCE; j += 2) totals.elements[i] += found[j].elements[i] + found[j + 1].elements[i];
            }
        } while ((first += AT_ONCE) < parts);
    }

    DEVICE void add_to(Terms &totals) const {
        if (outputs == 4) add_some<4>(totals, 4, [](const float *part) { return load_whole(*reinterpret_cast<const Terms *>(part)); });
        else if (outputs == 3) add_some<4>(totals, 3, [](const float *part) { return Terms{{part[0], part[1], part[2]}}; });
        else add_some<8>(totals, 1, [](const float *part) { return Terms{{*part}}; });
    }
};
