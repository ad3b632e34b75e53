// The exchanges of the solo kernels. A turn has one vector, of which every warp sends a part and needs all.
//
// Several lanes have the same unit, and all of them call send. A unit that is padding sends zeros.
#pragma once

#include "exchange.cuh"

// A lane's number among those that have its unit.
struct Twin {
    int number, count;
};

// Two vectors take turns, so one barrier in a turn is enough.
struct BlockRelay : NoExchange {
    int set_packs, set = 0;
    bool sends;

    DEVICE BlockRelay(const Team &team, int turns, int element, Twin twin) : NoExchange(team, turns, 0, element), set_packs(team.sumsAt / 2), sends(twin.number == 0) {}

    template <int COUNT> DEVICE void pass_on(const float (&values)[COUNT]) const {
        if (sends) store_whole(own + set * Terms::SIZE, values);
    }

    DEVICE const Terms *receive() {
        const Terms *received = NoExchange::receive(1) + set;
        set = set_packs - set;
        return received;
    }
};

// The warps do not wait for each other but through the vectors. None can fall two turns behind, since the others need its part.
struct ClusterRelay : ClusterExchange {
    Twin twin;

    DEVICE ClusterRelay(const Team &team, int turns, int element, Twin twin) : ClusterExchange(team, turns, 0, element), twin(twin) {}

    template <int COUNT> DEVICE void pass_on(const float (&values)[COUNT]) const {
        float *place = reinterpret_cast<float *>(set()) + own;
        if (twin.number < blocks) send_to_block(twin.number, place, values, arrivals[turn % 2]);
        if (twin.count >= blocks) return;
        ROLLED for (int block = twin.number + twin.count; block < blocks; block += twin.count) send_to_block(block, place, values, arrivals[turn % 2]);
    }

    DEVICE const Terms *receive() { return arrived(); }
};

struct GridRelay : GridExchange {
    bool sends;

    DEVICE GridRelay(const Team &team, int turns, int element, Twin twin) : GridExchange(team, turns, 0, element), sends(twin.number == 0) {}

    template <int COUNT> DEVICE void pass_on(const float (&values)[COUNT]) const {
        if (sends) send(0, values);
    }

    // A vector has at most a pack for each thread.
    DEVICE const Terms *receive() const {
        __syncthreads();
        gather<1>(team.depthPacks);
        __syncthreads();
        return vectors;
    }
};
