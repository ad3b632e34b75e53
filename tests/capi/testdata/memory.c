#include "network.h"

static void *allocate(size_t bytes, const char *label) {
    void *block;
    OK(rnnshimMalloc(NULL, &block, bytes, label));
    return block;
}

static void copy_and_fill(void) {
    char *block = allocate(8, NULL), text[8];
    CHECK((uintptr_t)block % 256 == 0 && allocate(0, "nothing") == NULL && live(RNNSHIM_KIND_MEMORY) == 1);
    OK(rnnshimMemset(NULL, block, 0x100 + '.', 8));
    OK(rnnshimMemcpy(NULL, block + 5, "ab", 3));
    OK(rnnshimMemcpy(NULL, text, block, 8));
    CHECK(strcmp(text, ".....ab") == 0);
    OK(rnnshimFree(NULL, block));
}

static void statistics_by_label(void) {
    void *blocks[] = {allocate(100, "weights"), allocate(20, "weights"), allocate(7, "gradient")};
    OK(rnnshimFree(NULL, blocks[0]));
    rnnshimMemoryStats_t all = memory_stats();
    CHECK(all.liveBytes == 27 && all.pooledBytes == 100 && all.peakBytes == 127 && all.allocations == 3 && all.labels == 2);
    rnnshimLabelStats_t one = RNNSHIM_LABEL_STATS_INIT;
    OK(rnnshimGetLabelStats(NULL, 1, &one));
    CHECK(strcmp(one.label, "weights") == 0 && one.liveBytes == 20 && one.pooledBytes == 100 && one.peakBytes == 120);
    GIVES(BAD_PARAMETER, rnnshimGetLabelStats(NULL, 2, &one));
    OK(rnnshimFree(NULL, blocks[1]));
    OK(rnnshimFree(NULL, blocks[2]));
}

static void pool(void) {
    void *block = allocate(1000, NULL);
    OK(rnnshimFree(NULL, block));
    CHECK(memory_stats().pooledBlocks == 1 && allocate(1000, NULL) == block && memory_stats().reuses == 1);
    OK(rnnshimFree(NULL, block));
    OK(rnnshimTrimPool(NULL, 1000));
    CHECK(memory_stats().pooledBytes == 1000);
    OK(rnnshimTrimPool(NULL, 0));
    CHECK(memory_stats().pooledBytes == 0 && memory_stats().poolLimit == 256 << 20);
    OK(rnnshimSetPoolLimit(NULL, 0));
    OK(rnnshimFree(NULL, allocate(1000, NULL)));
    CHECK(memory_stats().pooledBytes == 0);
}

static void exhaustion(void) {
    void *refused = &refused;
    GIVES(OUT_OF_MEMORY, rnnshimMalloc(NULL, &refused, SIZE_MAX, NULL));
    OK(rnnshimSetMemoryLimit(NULL, 1000));
    OK(rnnshimFree(NULL, allocate(900, NULL)));
    void *block = allocate(600, NULL);
    GIVES(OUT_OF_MEMORY, rnnshimMalloc(NULL, &refused, 401, "too much"));
    MESSAGE_HAS("401 bytes for \"too much\"");
    CHECK(refused == &refused && memory_stats().failures == 2 && memory_stats().limit == 1000);
    OK(rnnshimFree(NULL, block));
}

static void overrun_and_use_after_free(void) {
    network n;
    network_create(&n, 0);
    char *y = n.forward.y = allocate(sizeof n.out.y - 1, "short y");
    OK(rnnshimMemset(n.handle, y, 1, sizeof n.out.y - 1));
    GIVES(BUFFER_OVERRUN, infer(&n));
    MESSAGE_HAS("short y");
    GIVES(BUFFER_OVERRUN, rnnshimMemset(NULL, y + 1, 0, sizeof n.out.y - 1));
    GIVES(BUFFER_OVERRUN, rnnshimMemcpy(NULL, y, n.out.y, sizeof n.out.y));
    CHECK(y[0] == 1 && y[1] == 1 && n.out.hy[0] == 0);

    GIVES(UNKNOWN_HANDLE, rnnshimFree(NULL, y + 4));
    GIVES(UNKNOWN_HANDLE, rnnshimFree(NULL, &n));
    OK(rnnshimFree(n.handle, y));
    GIVES(USE_AFTER_DESTROY, infer(&n));
    GIVES(DOUBLE_DESTROY, rnnshimFree(NULL, y));
    network_destroy(&n);
    GIVES(USE_AFTER_DESTROY, rnnshimTrimPool(n.handle, 0));
}

MAIN(CASE(copy_and_fill), CASE(statistics_by_label), CASE(pool), CASE(exhaustion), CASE(overrun_and_use_after_free))
