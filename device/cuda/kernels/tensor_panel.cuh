// A Panel whose products are made by the tensor cores, in TF32, which holds float16 and bfloat16 exactly.
//
// Here a warp has 16 outputs, and a tile is 32 of their terms. That is four instructions, each for eight sequences.
// An instruction wants of a lane, whose number is 4g + t, two terms of the outputs g and g + 8, and the same two of
// the sequence g. Any two will do, so a lane takes its eight from the packs t and t + 4, which it can load whole.
#pragma once

#include "panel.cuh"

struct TensorPanel : Tiles {
    static constexpr int OUTPUTS = TENSOR_OUTPUTS, SEQUENCES = TENSOR_SEQUENCES, PACKS = TENSOR_PACKS;

    int first_pack, tile_packs;
    float *own_sums;

    static DEVICE int g() { return threadIdx.x % 32 / 4; }
    static DEVICE int t() { return threadIdx.x % 4; }

    static DEVICE float rounded(float value) { return round_to_tf32(value); }

    template <class StartOf, class OffsetOf>
    DEVICE TensorPanel(const LayerArguments &a, Address r, int depth, StartOf start_of, OffsetOf offset_of)
        : Tiles(a.team), tile_packs(team.parts * PACKS), own_sums(sums_in(team) + threadIdx.x / 32 * OUTPUTS + g()) {
        const int warp = threadIdx.x / 32, warps_in_part = team.groups * QUAD / OUTPUTS, part = warp / warps_in_part;
        const int output = warp % warps_in_part * OUTPUTS + g(), starts[] = {start_of(output), start_of(output + OUTPUTS / 2)};
        first_pack = (part < team.parts ? part * PACKS : 0) + t();
        ROLLED for (int index = 0; index < tiles; index++) {
            Tile tile = load_tile(a, r, depth, offset_of, [&](int row, int i) {
                return Place{starts[i % 2], (first_pack + index * tile_packs + row / 2 * 4) * Terms::SIZE + row % 2 * 2 + i / 2};
            });
            UNROLL for (Terms &row : tile.rows) {
                UNROLL for (float &weight : row.elements) weight = rounded(weight);
            }
            keep(index, tile);
        }
    }

    // A lane beyond the last sequence takes that one again.
    template <int EIGHTS> DEVICE void multiply_some(const Terms *vectors, int first, int count) const {
        const Terms *terms[EIGHTS];
        UNROLL for (int e = 0; e < EIGHTS; e++) terms[e] = vectors + min(first + e * SEQUENCES + g(), count - 1) * team.rowPacks + first_pack;
        using Factors = Terms[EIGHTS][2];
        float sums[EIGHTS][2][4] = {}; // two chains for each
        const auto ask = [&](int tile, Factors &x) {
            UNROLL for (int i = 0; i < 2 * EIGHTS; i++) load_early(x[i / 2][i % 2].elements, terms[i / 2] + tile * tile_packs + i % 2 * 4);
        };
        for_each_tile<Factors>(ask, [&](const Tile &tile, const Factors &x) {
            UNROLL for (int row = 0; row < QUAD; row++) {
                UNROLL for (int e = 0; e < EIGHTS; e++) {
                    const float *two = x[e][row / 2].elements + row % 2 * 2;
                    add_tf32_product(sums[e][row % 2], tile.rows[row].elements, two[0], two[1]);
                }
            }
        });
        UNROLL for (int i = 0; i < 4 * EIGHTS; i++) {
            const int e = i / 4, sequence = first + e * SEQUENCES + 2 * t() + i % 2;
            if (sequence < count) own_sums[sequence * team.sumsStride + i % 4 / 2 * (OUTPUTS / 2)] = sums[e][0][i % 4] + sums[e][1][i % 4];
        }
    }

    DEVICE void multiply(const Terms *vectors, int count) const {
        int done = 0;
        ROLLED for (; done + SEQUENCES < count; done += 2 * SEQUENCES) multiply_some<2>(vectors, done, count);
        if (done < count) multiply_some<1>(vectors, done, count);
        __syncthreads();
    }
};
