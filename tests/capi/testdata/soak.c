/* Repeats one kind of work on the device that RNNSHIM_DEVICE names, and samples after each tenth of the rounds. It
 * fails if a gauge grows beyond the first sample, or if anything is live at the end. */
#include "soak_rounds.h"

#include <dlfcn.h>
#include <unistd.h>

#define USAGE \
    "usage: soak descriptors|attention|lstm|dropout|attention-calls ROUNDS [objects|managed|resident|gpu]\n" \
    "ROUNDS is a multiple of 10, from 20. The last word makes each round leak, so that this gauge must fail."

enum { SAMPLES = 10, SLACK_BYTES = 4 << 20, LEAKED_BYTES = 64 << 10, NOT_MEASURED = -1 };
/* Go's heap takes some megabytes to reach its steady size. */
enum { WARM_UP_CYCLES = 100000 };

static rnnshimHandle_t handle; /* lasts the whole run */

static rnnshimMemoryStats_t device_stats(void) {
    rnnshimMemoryStats_t stats = RNNSHIM_MEMORY_STATS_INIT;
    OK(rnnshimGetMemoryStats(handle, &stats));
    return stats;
}

static int64_t live_objects(void) { return live(RNNSHIM_KIND_ALL); }

static int64_t managed_bytes(void) {
    rnnshimMemoryStats_t stats = device_stats();
    return stats.liveBytes + stats.pooledBytes;
}

static int64_t resident_bytes(void) {
    long pages;
    FILE *statm = fopen("/proc/self/statm", "r");
    CHECK(statm && fscanf(statm, "%*d %ld", &pages) == 1 && fclose(statm) == 0);
    return pages * sysconf(_SC_PAGESIZE);
}

static int64_t gpu_bytes(void) {
    rnnshimMemoryStats_t stats = device_stats();
    return stats.name[0] ? stats.processBytes : NOT_MEASURED;
}

/* Each leak is one that the gauges before its own do not see. */

static void leak_object(void) {
    rnnshimTensorDescriptor_t forgotten;
    OK(rnnshimCreateTensorDescriptor(&forgotten));
}

static void leak_managed(void) {
    static void *growing;
    static size_t bytes;
    OK(rnnshimFree(handle, growing));
    OK(rnnshimMalloc(handle, &growing, ++bytes, "growing"));
}

static void leak_resident(void) { memset(map_pages(LEAKED_BYTES, PROT_READ | PROT_WRITE), 1, LEAKED_BYTES); }

/* Takes memory of the first GPU straight from the driver. */
static void leak_gpu(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), *context;
    if (!driver) FAIL("a leak of GPU memory needs RNNSHIM_DEVICE=cuda");
    int (*retain)(void **, int) = dlsym(driver, "cuDevicePrimaryCtxRetain");
    int (*push)(void *) = dlsym(driver, "cuCtxPushCurrent_v2");
    int (*allocate)(uint64_t *, size_t) = dlsym(driver, "cuMemAlloc_v2");
    int (*pop)(void **) = dlsym(driver, "cuCtxPopCurrent_v2");
    uint64_t forgotten;
    CHECK(!retain(&context, 0) && !push(context) && !allocate(&forgotten, LEAKED_BYTES) && !pop(&context));
}

static const struct {
    const char *name;
    int64_t (*read)(void);
    int64_t slack;
    void (*leak)(void);
} GAUGES[] = {
    {"objects", live_objects, 0, leak_object},
    {"managed", managed_bytes, 0, leak_managed},
    {"resident", resident_bytes, SLACK_BYTES, leak_resident},
    {"gpu", gpu_bytes, SLACK_BYTES, leak_gpu},
};

/* Prints a row of the table, and ends the program if a gauge has grown. */
static void sample(long round, int is_first) {
    static int64_t first[COUNT(GAUGES)];
    int64_t growth[COUNT(GAUGES)];
    printf("%12ld", round);
    for (int g = 0; g < COUNT(GAUGES); g++) {
        int64_t value = GAUGES[g].read();
        if (is_first) first[g] = value;
        growth[g] = first[g] == NOT_MEASURED ? 0 : value - first[g];
        value == NOT_MEASURED ? printf("%12s", "-") : printf("%12lld", (long long)value);
    }
    puts("");
    fflush(stdout);
    int failed = 0;
    for (int g = 0; g < COUNT(GAUGES); g++) {
        if (growth[g] <= GAUGES[g].slack) continue;
        fprintf(stderr, "soak: %s grew by %lld, want at most %lld\n", GAUGES[g].name, (long long)growth[g],
                (long long)GAUGES[g].slack);
        failed = 1;
    }
    if (failed) _Exit(1);
}

static attention transformer; /* lasts the whole run */

static void attention_call(rnnshimHandle_t on) {
    if (!transformer.desc) transformer = new_attention(on, 512, 16, 10, 15);
    infer(&transformer);
}

typedef struct {
    const char *name;
    void (*round)(rnnshimHandle_t);
    /* Every other round has a handle of its own. That shows what a handle leaves behind, and the others what one hoards. */
    int makes_handles;
} work;

static const work WORKS[] = {
    {"descriptors", descriptors_round, 0},
    {"attention", attention_round, 1},
    {"lstm", lstm_round, 1},
    {"dropout", dropout_round, 1},
    {"attention-calls", attention_call, 0},
};

static void soak(const work *w, long rounds, void (*leak)(void)) {
    printf("%s\n%12s", w->name, "round");
    for (int g = 0; g < COUNT(GAUGES); g++) printf("%12s", GAUGES[g].name);
    puts("");
    for (long round = 1; round <= rounds; round++) {
        rnnshimHandle_t own = NULL;
        if (w->makes_handles && round % 2 == 0) OK(rnnshimCreateOnDevice(&own, NULL));
        w->round(own ? own : handle);
        if (own) OK(rnnshimDestroy(own));
        if (leak) leak();
        if (round % (rounds / SAMPLES) == 0) sample(round, round == rounds / SAMPLES);
    }
}

int main(int argc, char **argv) {
    if (argc != 3 && argc != 4) FAIL("%s", USAGE);
    const work *w = NULL;
    void (*leak)(void) = NULL;
    for (int i = 0; i < COUNT(WORKS); i++)
        if (strcmp(argv[1], WORKS[i].name) == 0) w = &WORKS[i];
    for (int g = 0; g < COUNT(GAUGES) && argc == 4; g++)
        if (strcmp(argv[3], GAUGES[g].name) == 0) leak = GAUGES[g].leak;
    char *end;
    long rounds = strtol(argv[2], &end, 10);
    if (!w || *end || rounds < 2 * SAMPLES || rounds % SAMPLES != 0 || (argc == 4 && !leak)) FAIL("%s", USAGE);

    OK(rnnshimCreateOnDevice(&handle, NULL));
    create_set_destroy(WARM_UP_CYCLES);
    soak(w, rounds, leak);
    if (transformer.desc) destroy_attention(&transformer);
    OK(rnnshimDestroy(handle));
    CHECK_NOTHING_LIVE();
    puts("no growth, and nothing is live");
    return 0;
}
