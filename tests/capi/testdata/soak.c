/* soak CYCLES fails unless that many Create, Set and Destroy cycles leave nothing live and resident memory flat. */
#include "cycle.h"

/* Go's heap takes some megabytes to reach its steady size. */
enum { WARM_UP_CYCLES = 100000, SLACK_KIB = 4096 };

static long resident_kib(void) {
    long pages;
    FILE *statm = fopen("/proc/self/statm", "r");
    CHECK(statm && fscanf(statm, "%*d %ld", &pages) == 1 && fclose(statm) == 0);
    return pages * (PAGE / 1024);
}

int main(int argc, char **argv) {
    long cycles = argc == 2 ? atol(argv[1]) : 0;
    if (cycles < 1) FAIL("usage: soak CYCLES");
    create_set_destroy(WARM_UP_CYCLES);
    long before = resident_kib();
    create_set_destroy(cycles);
    long after = resident_kib();
    printf("%ld cycles: %ld live objects, resident %ld KiB before and %ld KiB after\n", cycles, (long)live(RNNSHIM_KIND_ALL), before, after);
    fflush(stdout);
    CHECK_NOTHING_LIVE();
    CHECK(after - before < SLACK_KIB);
    return 0;
}
