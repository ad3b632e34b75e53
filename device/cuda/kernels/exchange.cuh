// How a team's blocks give each other their parts of a step's vectors. In a turn every thread calls begin,
// those that have a part send it, and every thread calls receive, which gives all the vectors in shared memory.
// The rows there are padded with zeros.
//
// An exchange is made with the thread's sequence, and its first element in a vector. It sends one element at some
// offset from there, or a whole pack.
#pragma once

#include "access.cuh"

using Terms = Pack<float>;

DEVICE void clear_vectors(const Team &team) {
    for (int i = threadIdx.x; i < team.sumsAt; i += blockDim.x) shared_memory<Terms>()[i] = {};
}

// For a team of one block.
struct NoExchange {
    Terms *vectors;
    float *own;

    DEVICE NoExchange(const Team &team, int, int sequence, int element)
        : vectors(shared_memory<Terms>()), own(shared_memory<float>() + sequence * team.rowPacks * Terms::SIZE + element) {
        clear_vectors(team);
        __syncthreads();
    }

    DEVICE void begin(int) const {}

    template <int COUNT> DEVICE void send(int offset, const float (&values)[COUNT]) const {
        UNROLL for (int i = 0; i < COUNT; i++) own[offset + i] = values[i];
    }

    DEVICE void send_padding(int, int) const {}

    DEVICE const Terms *receive(int) const {
        __syncthreads();
        return vectors;
    }

    DEVICE void end() const {}
};

// Through global memory, for a grid whose blocks all run at once.
//
// A flag would cost a fence and a second trip to the L2 cache, so the data is its own flag. Each turn has a slot
// in the mail, which is blank until then, and a block reads the slot until no element is blank. The mail holds two
// periods of turns. At the start of one the whole grid meets, and then blanks the other.
struct GridExchange {
    static constexpr uint32_t BLANK = ~0u; // a NaN, like the number below it, which is sent in its place
    // Some seconds' worth. Only a program that runs one graph twice at once can get there.
    static constexpr int MOST_TRIES = 1 << 24;

    const Team &team;
    Terms *vectors;
    int unblanked_turns, left_in_period = 0;
    int slot_packs, start; // the second is where the team's vectors are in this turn, in packs
    int own;               // the elements from there to the thread's

    DEVICE GridExchange(const Team &team, int turns, int sequence, int element)
        : team(team), vectors(shared_memory<Terms>()), unblanked_turns(turns),
          slot_packs(pinned(gridDim.x / team.blocks * gridDim.y * team.sequences * team.depthPacks)),
          own(sequence * team.depthPacks * Terms::SIZE + element) {
        start = (blockIdx.y * gridDim.x + blockIdx.x) / team.blocks * team.sequences * team.depthPacks - slot_packs;
        clear_vectors(team);
        blank_period(0);
    }

    DEVICE void blank_period(int first) {
        const int turns = min(unblanked_turns, team.periodTurns), end = first + turns * slot_packs;
        ROLLED for (int i = first + (blockIdx.y * gridDim.x + blockIdx.x) * BLOCK_THREADS + threadIdx.x; i < end; i += gridDim.x * gridDim.y * BLOCK_THREADS)
            at<Pack<uint32_t>>(team.mail, i) = {{BLANK, BLANK, BLANK, BLANK}};
        unblanked_turns -= turns;
    }

    // Every team begins every turn, even if it has no sequence in it.
    DEVICE void begin(int) {
        start += slot_packs;
        if (--left_in_period > 0) return;
        const int period_packs = team.periodTurns * slot_packs;
        if (start >= 2 * period_packs) start -= 2 * period_packs;
        left_in_period = team.periodTurns;
        sync_grid();
        blank_period(start < period_packs ? period_packs : 0);
    }

    template <int COUNT> DEVICE void send(int offset, const float (&values)[COUNT]) const {
        uint32_t bits[COUNT];
        UNROLL for (int i = 0; i < COUNT; i++) bits[i] = min(__float_as_uint(values[i]), BLANK - 1);
        store_for_others(at<uint32_t>(team.mail, start * Terms::SIZE + own + offset), bits);
    }

    // Whoever sends a vector's last element also fills up its pack.
    DEVICE void send_padding(int last_offset, int count) const {
        ROLLED for (int i = 1; i <= count; i++) send(last_offset + i, {0.f});
    }

    static DEVICE bool has_blank(const Pack<uint32_t> &pack) {
        const auto &e = pack.elements;
        return max(max(e[0], e[1]), max(e[2], e[3])) == BLANK;
    }

    template <int AT_ONCE> DEVICE void gather(int packs) const {
        ROLLED for (int first = threadIdx.x; first < packs; first += AT_ONCE * BLOCK_THREADS) {
            Pack<uint32_t> found[AT_ONCE];
            UNROLL for (int i = 0; i < AT_ONCE; i++) found[i] = {{first + i * BLOCK_THREADS < packs ? BLANK : 0}};
            ROLLED for (int tries = 1;; tries++) {
                bool waits = false;
                UNROLL for (int i = 0; i < AT_ONCE; i++) load_from_others_if(has_blank(found[i]), found[i], team.mail, start + first, i * BLOCK_THREADS);
                UNROLL for (int i = 0; i < AT_ONCE; i++) waits |= has_blank(found[i]);
                if (!waits) break;
                if (tries == MOST_TRIES) trap();
                let_others_run();
            }
            UNROLL for (int i = 0; i < AT_ONCE; i++) {
                const int pack = first + i * BLOCK_THREADS, sequence = int(uint64_t(pack) * team.perDepthPack >> 31);
                if (pack < packs) reinterpret_cast<Pack<uint32_t> *>(vectors)[pack + sequence * (team.rowPacks - team.depthPacks)] = found[i];
            }
        }
    }

    DEVICE const Terms *receive(int sequences) const {
        const int packs = sequences * team.depthPacks;
        __syncthreads(); // asking before the block has sent its own part would only get in the way
        if (packs <= 2 * BLOCK_THREADS) gather<2>(packs);
        else gather<8>(packs);
        __syncthreads();
        return vectors;
    }

    DEVICE void end() const {}
};

#ifdef IS_HOPPER
// Straight into the shared memory of each block of a cluster, where a barrier counts the bytes as they arrive.
//
// Two sets of vectors, each with its barrier, take turns. That is enough: a block sends for the turn after next
// only once it has every block's part of the next, and they send those when they have done with this one.
struct ClusterExchange {
    Terms *vectors;
    uint64_t *arrivals;
    int blocks, set_packs, own;
    unsigned turn = 0;

    DEVICE ClusterExchange(const Team &team, int, int sequence, int element)
        : vectors(shared_memory<Terms>()), arrivals(reinterpret_cast<uint64_t *>(shared_memory<Terms>() + team.arrivalsAt)),
          blocks(pinned(team.blocks)), set_packs(team.sumsAt / 2), own(sequence * team.rowPacks * Terms::SIZE + element) {
        clear_vectors(team);
        if (threadIdx.x == 0) start_counting(arrivals[0]), start_counting(arrivals[1]);
        sync_cluster();
    }

    DEVICE Terms *set() const { return vectors + turn % 2 * set_packs; }

    // The last thread is the least likely to have a cell.
    DEVICE void begin(int elements) const {
        if (elements > 0 && threadIdx.x == blockDim.x - 1) expect_bytes(arrivals[turn % 2], elements * int(sizeof(float)));
    }

    template <int COUNT> DEVICE void send(int offset, const float (&values)[COUNT]) const {
        float *place = reinterpret_cast<float *>(set()) + own + offset;
        UNROLL for (int block = 0; block < MAX_CLUSTER; block++) {
            send_to_block(block, place, values, arrivals[turn % 2]);
            if (block % 2 == 1 && block + 1 == blocks) break; // a branch takes longer than a store, so clusters are even
        }
    }

    DEVICE void send_padding(int, int) const {}

    DEVICE const Terms *receive(int) {
        __syncthreads();
        return arrived();
    }

    DEVICE const Terms *arrived() {
        const Terms *received = set();
        wait_for_bytes(arrivals[turn % 2], turn / 2 % 2);
        turn++;
        return received;
    }

    // A block's shared memory must outlast what is sent from it.
    DEVICE void end() const { sync_cluster(); }
};
#endif
