/* One mistake to a case. A comment marks the line that each stack of its finding must begin with. */
#include "either.h"

static void *block;
static char host[64];
static GPU(Stream_t) stream;
static GPU(Event_t) event;

static void leak(void) {
    for (int i = 0; i < 3; i++) OK(Malloc(&block, 100)); /* leak: created */
}

static void leak_pinned(void) { OK(MallocHost(&block, 10)); /* leak_pinned: created */ }

static void leak_stream(void) { OK(StreamCreateWithFlags(&stream, 0)); /* leak_stream: created */ }

static void leak_event(void) { OK(EventCreate(&event)); /* leak_event: created */ }

static void double_free(void) {
    OK(Malloc(&block, 8));            /* double_free: created */
    OK(Free(block));                  /* double_free: destroyed */
    FAILS(InvalidValue, Free(block)); /* double_free: call */
}

static void stale_block(void) {
    OK(Malloc(&block, 8));
    OK(Free(block));                          /* stale_block: destroyed */
    FAILS(InvalidValue, Memset(block, 0, 8)); /* stale_block: call */
}

static void stale_stream(void) {
    OK(StreamCreate(&stream));
    OK(StreamDestroy(stream));                               /* stale_stream: destroyed */
    FAILS(InvalidResourceHandle, StreamSynchronize(stream)); /* stale_stream: call */
}

static void event_as_stream(void) {
    OK(EventCreate(&event));
    FAILS(InvalidResourceHandle, StreamDestroy((GPU(Stream_t))event)); /* event_as_stream: call */
    OK(EventDestroy(event));
}

static void wrong_free(void) {
    OK(Malloc(&block, 8));
    FAILS(InvalidValue, FreeHost(block)); /* wrong_free: call */
    OK(Free(block));
}

static void foreign_free(void) { FAILS(InvalidValue, Free(host)); /* foreign_free: call */ }

static void overrun(void) {
    OK(Malloc(&block, 60));                                                /* overrun: created */
    FAILS(InvalidValue, Memcpy(block, host, 64, GPU(MemcpyHostToDevice))); /* overrun: call */
    OK(Free(block));
}

static void swapped_copy(void) {
    OK(Malloc(&block, 64));
    OK(Memcpy(host, block, 64, GPU(MemcpyHostToDevice))); /* swapped_copy: call */
    OK(Free(block));
}

static void device_as_host(void) {
    OK(Malloc(&block, 64));
    OK(Memcpy(host, block, 64, GPU(MemcpyHostToHost))); /* device_as_host: call */
    OK(Free(block));
}

static void fill_host(void) { OK(Memset(host, 0, 64)); /* fill_host: call */ }

static void launch(void) {
    const dim3 one = {1, 1, 1};
    (void)GPU(LaunchKernel)(host, one, one, NULL, 0, 0); /* launch: call */
}

MAIN(CASE(leak), CASE(leak_pinned), CASE(leak_stream), CASE(leak_event), CASE(double_free), CASE(stale_block), CASE(stale_stream),
     CASE(event_as_stream), CASE(wrong_free), CASE(foreign_free), CASE(overrun), CASE(swapped_copy), CASE(device_as_host),
     CASE(fill_host), CASE(launch))
